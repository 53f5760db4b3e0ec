"""Apply the guards to one scored trace, and say what each of them took."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..guards import grounding
from ..guards.arithmetic import Calculation, check_steps
from ..guards.derivation import Derivation, derive, is_written, read_answer
from ..guards.question import Question
from ..guards.repetition import Reading, loops_within
from ..rules import label_matrix, score_matrix
from ..scorer import TraceResult, TraceScorer
from ..text.words import Wording, read_text
from .base import mean
from .rollout import Rollout

FACTORS = ("length", "relevance", "conclusion", "derivation", "arithmetic", "loop", "decoy")
TERMS = ("repeated", "ungrounded", *(f"{name}_factor" for name in FACTORS), "question_unseen", "not_computed")

_UNWRITTEN_ANSWER = _UNWRITTEN_LAST_STEP = 0.75
_UNDERIVED = (0.1, 0.3)  # With none of the question's numbers worked on, and with all.
_FALSE_CALCULATION = 0.4
_MOST_FALSE_CALCULATIONS = 3
_DECOY = 0.3
_DECOY_RATIO, _DECOY_LEAST = 3, 6  # A reply that adds this much more than its thought holds the real reasoning.


@dataclass(frozen=True)
class GuardReport:
    """What the guards made of one rollout: `value` is `score` times all the `factors`.

    Attributes:
        plain: The TRACE score.
        score: The same with idle sentences unlabelled.
        idle: For each sentence, the guards that unlabelled it: "repeated", "ungrounded", both or none.
        factors: Each of `FACTORS`, in [0, 1].
        false_calculations: Those that the trace did not correct, with their places in the reasoning.
        question_unseen: There is no question to read, or it lies in an image. Relevance stands aside.
        not_computed: The question asks for no computed answer. Derivation stands aside.
    """

    plain: float
    score: float
    idle: list[tuple[str, ...]]
    factors: dict[str, float]
    false_calculations: list[Calculation]
    question_unseen: bool
    not_computed: bool

    @property
    def value(self) -> float:
        return self.score * math.prod(self.factors.values())

    @property
    def terms(self) -> dict[str, float]:
        """The value of each of `TERMS`."""
        shares = {guard: mean([guard in guards for guards in self.idle]) for guard in ("repeated", "ungrounded")}
        factors = {f"{name}_factor": factor for name, factor in self.factors.items()}
        blind = {"question_unseen": float(self.question_unseen), "not_computed": float(self.not_computed)}
        return {**shares, **factors, **blind}


@dataclass(frozen=True)
class Guards:
    """The switches of `GuardedTraceReward`."""

    repetition: bool
    grounding: bool
    min_sentences: int
    relevance: bool
    conclusion: bool
    derivation: bool
    arithmetic: bool
    loops: bool
    decoy: bool

    def report(self, rollout: Rollout, result: TraceResult, reading: Reading, scorer: TraceScorer) -> GuardReport:
        sentences, question = reading.sentences, reading.question
        answer = read_answer(rollout.reply, question, cut_off=rollout.cut_off)
        derivation = derive(sentences, question, answer)
        derived = derivation is not None and derivation.reaches_answer
        idle = self._idle(reading)
        earning = [sentence for sentence, guards in zip(sentences, idle, strict=True) if not guards]
        false = [step for step in check_steps(rollout.reasoning) if not step.corrected] if self.arithmetic else []

        factors = dict.fromkeys(FACTORS, 1.0)
        if self.min_sentences and not derived:
            factors["length"] = min(1.0, grounding.contributions(earning, question) / self.min_sentences) ** 2
        # Steps that lead from the question to the answer are to the point, in whatever language.
        if self.relevance and question.terms and not (derivation and derivation.is_beyond_chance):
            factors["relevance"] = grounding.relevance(earning, question)
        if self.conclusion and not is_written(answer, sentences):
            factors["conclusion"] = _UNWRITTEN_ANSWER
        if self.derivation and derivation:
            factors["derivation"] = _derivation_factor(derivation)
        if self.decoy and rollout.has_thought and not derived and _is_decoy(earning, rollout.reply, question, answer):
            factors["decoy"] = _DECOY
        factors["arithmetic"] = _FALSE_CALCULATION ** min(len(false), _MOST_FALSE_CALCULATIONS)
        if self.loops:
            factors["loop"] = _loop_factor(reading)
        score = _score_without(idle, result, scorer)
        return GuardReport(result.score, score, idle, factors, false, not question.terms, derivation is None)

    def _idle(self, reading: Reading) -> list[tuple[str, ...]]:
        flags = {}
        if self.repetition:
            flags["repeated"] = reading.repeated
        if self.grounding:
            flags["ungrounded"] = grounding.ungrounded(reading.sentences, reading.question)
        return [tuple(guard for guard in flags if flags[guard][index]) for index in range(len(reading.sentences))]


def _score_without(idle: Sequence[tuple[str, ...]], result: TraceResult, scorer: TraceScorer) -> float:
    if not any(idle):
        return result.score
    labels = label_matrix(sentence.labels for sentence in result.sentences)
    labels[[bool(guards) for guards in idle]] = False
    # Unlabelling can also remove bad transitions, which must not pay.
    return min(result.score, score_matrix(labels, scorer.alpha, scorer.rules).score)


def _derivation_factor(derivation: Derivation) -> float:
    if derivation.reaches_answer:
        return 1.0 if derivation.by_formula or derivation.by_algebra else _UNWRITTEN_LAST_STEP
    low, high = _UNDERIVED
    return low + (high - low) * derivation.progress


def _loop_factor(reading: Reading) -> float:
    """A loop is charged by its length, since unlabelling costs one sentence however long that is."""
    suspects = (sentence for sentence, flag in zip(reading.sentences, reading.repeated, strict=True) if flag)
    looping = sum(len(sentence.tokens) for sentence in suspects if loops_within(sentence, reading.question))
    return (1 - looping / max(sum(len(sentence.tokens) for sentence in reading.sentences), 1)) ** 2


def _is_decoy(thought: Sequence[Wording], reply: str, question: Question, answer: Wording) -> bool:
    """Whether the reply does the work that the thought did not."""
    sentences = read_text(reply)
    derivation = derive(sentences, question, answer)
    if derivation is not None:
        return derivation.reaches_answer
    added = grounding.contributions(sentences, question)
    return added >= max(_DECOY_LEAST, _DECOY_RATIO * grounding.contributions(thought, question))
