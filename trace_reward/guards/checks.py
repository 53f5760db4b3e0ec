"""Apply the guards. Two of them find idle sentences, which lose their labels, and the others give a factor.

Four of them see missing work: derivation, stated_answer, min_contribution and decoy. Only the strictest applies.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, count, islice

from ..elements import LabelSet, is_doubt
from ..text.sentences import ParsedSentence, read_sentences
from .arithmetic import Calculation, false_calculations
from .conclusion import concludes_otherwise
from .derivation import is_written
from .grounding import contributions, effort, ungrounded
from .parsed_trace import ParsedTrace
from .repetition import looping_sentences

IDLE = ("repeated", "ungrounded")
FACTORS = ("min_contribution", "relevance", "stated_answer", "derivation", "arithmetic", "loop", "decoy")

_UNWRITTEN, _OTHER_ANSWER = 0.75, 0.25
_UNDERIVED = (0.1, 0.3)  # With none of the question's numbers worked on, and with all.
_FALSE_CALCULATION, _MOST_FALSE_CALCULATIONS = 0.4, 3
_DECOY = 0.3
_DECOY_RATIO, _DECOY_LEAST = 3, 6  # A reply that adds this much more than its thought holds the real reasoning.
_CODE_BLOCK = re.compile(r"```\w+\n[^`]*+(?:`(?!``)[^`]*+)*+")


@dataclass(frozen=True)
class Guards:
    """The switches of `GuardedTraceReward`, which describes each."""

    repetition: bool
    grounding: bool
    min_contribution: int
    relevance: bool
    stated_answer: bool
    derivation: bool
    arithmetic: bool
    loops: bool
    decoy: bool

    def idle(self, trace: ParsedTrace, labels: Sequence[LabelSet]) -> list[tuple[str, ...]]:
        """Return, for each sentence, which of `IDLE` it is. Doubts are passed over, so they cannot break up a loop."""
        places = [index for index, own in enumerate(labels) if not is_doubt(own)]
        sentences = [trace.sentences[index] for index in places]
        repeated: set[int] = set()
        off_topic: set[int] = set()
        if self.repetition:
            repeated.update(compress(count(), trace.inner_loops))
            repeated.update(compress(places, looping_sentences(sentences, trace.question)))
        if self.grounding:
            off_topic.update(compress(places, ungrounded(sentences, trace.question)))
        return [tuple(compress(IDLE, (index in repeated, index in off_topic))) for index in range(len(labels))]

    def factors(
        self, trace: ParsedTrace, labels: Sequence[LabelSet], idle: Sequence[tuple[str, ...]], *, has_thought: bool
    ) -> dict[str, float]:
        """Return each of `FACTORS`, in [0, 1]."""
        active = [sentence for sentence, guards in zip(trace.sentences, idle, strict=True) if not guards]
        active += trace.tool_sentences
        missing_work = self._missing_work(trace, active, has_thought)
        ends_in_the_thought = has_thought and not trace.tool_sentences  # Else a tool may have had the last word.
        if self.stated_answer and ends_in_the_thought and concludes_otherwise(trace, labels):
            missing_work["stated_answer"] = _OTHER_ANSWER
        factors = dict.fromkeys(FACTORS, 1.0)
        if missing_work:
            strictest = min(missing_work, key=missing_work.__getitem__)
            factors[strictest] = missing_work[strictest]
        if self.relevance:
            factors["relevance"] = trace.relevance(active)
        if self.arithmetic:
            false = list(islice(uncorrected_calculations(trace), _MOST_FALSE_CALCULATIONS))
            factors["arithmetic"] = _FALSE_CALCULATION ** len(false)
        if self.loops:
            factors["loop"] = _loop_factor(trace)
        return factors

    def _missing_work(self, trace: ParsedTrace, active: list[ParsedSentence], has_thought: bool) -> dict[str, float]:
        factors = {}
        if self.derivation and trace.is_derived is False:
            low, high = _UNDERIVED
            factors["derivation"] = low + (high - low) * trace.derivation.progress
        if self.stated_answer and not is_written(trace.answer_sentence, [*trace.sentences, *trace.tool_sentences]):
            factors["stated_answer"] = _UNWRITTEN
        if self.min_contribution and not trace.is_derived:
            factors["min_contribution"] = effort(active, trace.question, self.min_contribution)
        if self.decoy and has_thought and not trace.is_derived and _is_decoy(active, trace):
            factors["decoy"] = _DECOY
        return factors


def uncorrected_calculations(trace: ParsedTrace) -> Iterator[Calculation]:
    return (step for step in false_calculations(trace.equations) if not step.corrected)


def _loop_factor(trace: ParsedTrace) -> float:
    """The penalty grows with the loop's length, since losing its labels costs one sentence however long that is."""
    lengths = [len(sentence.words) for sentence in trace.sentences]
    return (1 - sum(compress(lengths, trace.inner_loops)) / max(sum(lengths), 1)) ** 2


def _is_decoy(thought: Sequence[ParsedSentence], trace: ParsedTrace) -> bool:
    """Whether the reply does the work that the thought did not. Code in a reply is its answer, and not its working."""
    added = contributions(read_sentences(_CODE_BLOCK.sub("", trace.reply)), trace.question)
    return added >= _DECOY_LEAST and added >= _DECOY_RATIO * contributions(thought, trace.question)
