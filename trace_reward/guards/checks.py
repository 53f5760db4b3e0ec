"""What the guards check. Two of them find idle sentences, which lose their labels; the others give a factor.

| guard | applies a penalty where | decided in |
| --- | --- | --- |
| repetition | sentences loop | repetition.py |
| grounding | a stretch is off the topic, or there is too much filler | grounding.py |
| min_contribution | the reasoning adds too little to the question | grounding.py |
| relevance | the reasoning shares few terms with the question | grounding.py |
| stated_answer | the reasoning never writes the answer | derivation.py |
| derivation | the answer is not worked out from the question's numbers | derivation.py, ledger.py, prose.py |
| arithmetic | a false calculation is not corrected | arithmetic.py, doubts.py |
| loop | a sentence loops within itself | repetition.py |
| decoy | the thought leaves the work to the reply | this file |

Four of them see missing work: derivation, stated_answer, min_contribution and decoy. Only the strictest applies.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, islice

from ..text.sentences import ParsedSentence, read_sentences
from .arithmetic import Calculation, false_calculations
from .derivation import Derivation, is_written
from .grounding import contributions, effort, relevance, ungrounded
from .parsed_trace import ParsedTrace

IDLE = ("repeated", "ungrounded")
FACTORS = ("min_contribution", "relevance", "stated_answer", "derivation", "arithmetic", "loop", "decoy")

_UNWRITTEN = 0.75  # The answer, or the step that gives it.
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

    def idle(self, trace: ParsedTrace) -> list[tuple[str, ...]]:
        """Return, for each sentence, which of `IDLE` it is."""
        none = [False] * len(trace.sentences)
        repeated = trace.repetition.repeated if self.repetition else none
        off_topic = ungrounded(trace.sentences, trace.question) if self.grounding else none
        return [
            tuple(compress(IDLE, flags)) if True in flags else () for flags in zip(repeated, off_topic, strict=True)
        ]

    def factors(self, trace: ParsedTrace, idle: Sequence[tuple[str, ...]], *, has_thought: bool) -> dict[str, float]:
        """Return each of `FACTORS`, in [0, 1]."""
        question, derivation = trace.question, trace.derivation
        active = [sentence for sentence, guards in zip(trace.sentences, idle, strict=True) if not guards]
        active += trace.tool_sentences
        factors = dict.fromkeys(FACTORS, 1.0)
        if missing_work := self._missing_work(trace, active, has_thought):
            strictest = min(missing_work, key=missing_work.__getitem__)
            factors[strictest] = missing_work[strictest]
        # Steps that lead from the question to the answer are to the point, in whatever language.
        if self.relevance and not (derivation and derivation.is_beyond_chance):
            factors["relevance"] = relevance(active, question)
        if self.arithmetic:
            false = list(islice(uncorrected_calculations(trace), _MOST_FALSE_CALCULATIONS))
            factors["arithmetic"] = _FALSE_CALCULATION ** len(false)
        if self.loops:
            factors["loop"] = _loop_factor(trace)
        return factors

    def _missing_work(
        self, trace: ParsedTrace, active: Sequence[ParsedSentence], has_thought: bool
    ) -> dict[str, float]:
        factors, written = {}, [*trace.sentences, *trace.tool_sentences]
        if self.derivation and trace.derivation:
            factors["derivation"] = _derivation_factor(trace.derivation)
        if self.stated_answer and not is_written(trace.answer_sentence, written):
            factors["stated_answer"] = _UNWRITTEN
        if self.min_contribution and not trace.is_derived:
            factors["min_contribution"] = effort(active, trace.question, self.min_contribution)
        if self.decoy and has_thought and not trace.is_derived and _is_decoy(active, trace):
            factors["decoy"] = _DECOY
        return factors


def uncorrected_calculations(trace: ParsedTrace) -> Iterator[Calculation]:
    return (step for step in false_calculations(trace.equations) if not step.corrected)


def _derivation_factor(derivation: Derivation) -> float:
    low, high = _UNDERIVED
    if not derivation.reaches_answer:
        return low + (high - low) * derivation.progress
    is_shown = (derivation.by_formula or derivation.by_algebra) and derivation.followed == 1
    return 1.0 if is_shown else max(high, min(_UNWRITTEN, derivation.followed))


def _loop_factor(trace: ParsedTrace) -> float:
    """The penalty grows with the loop's length, since losing its labels costs one sentence however long that is."""
    lengths = [len(sentence.words) for sentence in trace.sentences]
    return (1 - sum(compress(lengths, trace.repetition.within)) / max(sum(lengths), 1)) ** 2


def _is_decoy(thought: Sequence[ParsedSentence], trace: ParsedTrace) -> bool:
    """Whether the reply does the work that the thought did not. Code in a reply is its answer, and not its working."""
    added = contributions(read_sentences(_CODE_BLOCK.sub("", trace.reply)), trace.question)
    return added >= _DECOY_LEAST and added >= _DECOY_RATIO * contributions(thought, trace.question)
