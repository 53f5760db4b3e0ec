"""Apply the guards to one scored trace, and report the penalty of each."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..elements import DOUBTING, ELEMENTS, Element, LabelSet, is_doubt
from ..guards.arithmetic import Calculation
from ..guards.checks import FACTORS, IDLE, Guards
from ..guards.doubts import stalls
from ..monitoring.trends import mean
from ..rules import score_matrix
from ..scorer import TraceResult, TraceScorer
from .rollout import Rollout

_INTERJECTION = frozenset({Element.MONITORING})  # The taggers give no label to a bare "Hmm."
_FACTOR_TERMS = tuple(f"{name}_factor" for name in FACTORS)
TERMS = ("plain", "unguarded", *IDLE, "doubts", "stalled", *_FACTOR_TERMS, "question_unseen", "not_computed")


@dataclass(frozen=True)
class GuardReport:
    """What the guards made of one rollout: `value` is `score` times all the `factors`.

    Attributes:
        plain: The TRACE score.
        unguarded: The same with doubts and checks left out. No guard has lowered it.
        score: That score with the repeated and the ungrounded sentences unlabelled.
        set_aside: For each sentence, whether it was left out as a doubt or a check.
        stalled: For each sentence, whether it counts as unlabelled because it lies in a long run of hesitation.
        idle: For each sentence, the guards that unlabelled it: "repeated", "ungrounded", both or none.
        factors: By guard, the number in [0, 1] by which it multiplied the score.
        false_calculations: Those that the trace did not correct, with their places in the reasoning.
        question_unseen: The question is missing, in an image, or not found for sure. Guards that need it are skipped.
        not_computed: The question asks for no computed answer. The derivation check is skipped.
    """

    plain: float
    unguarded: float
    score: float
    set_aside: list[bool]
    stalled: list[bool]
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
        shares = {guard: mean([guard in guards for guards in self.idle]) for guard in IDLE}
        shares |= {"doubts": mean(self.set_aside), "stalled": mean(self.stalled)}
        factors = {f"{name}_factor": factor for name, factor in self.factors.items()}
        skipped = {"question_unseen": float(self.question_unseen), "not_computed": float(self.not_computed)}
        return {"plain": self.plain, "unguarded": self.unguarded, **shares, **factors, **skipped}


def guard_report(guards: Guards, rollout: Rollout, result: TraceResult, scorer: TraceScorer) -> GuardReport:
    """Return the report without its `false_calculations`, of which a reward needs only the first few."""
    trace = rollout.parsed.split_as(result.sentences)
    labels = [
        tagged.labels if tagged.labels or sentence.keywords else _INTERJECTION
        for tagged, sentence in zip(result.sentences, trace.sentences, strict=True)
    ]
    idle = guards.idle(trace, labels)
    is_idle = np.array(list(map(bool, idle)), dtype=bool)
    doubts = np.array(list(map(is_doubt, labels)), dtype=bool)
    stalled = np.array(stalls(trace, labels, is_idle.tolist()), dtype=bool)

    matrix = np.array([_without_doubt(own) for own in labels], dtype=bool).reshape(-1, len(ELEMENTS))
    counted = ~doubts | stalled | is_idle
    unguarded = score = score_matrix(matrix[counted], scorer.alpha, scorer.rules).score
    if is_idle.any():
        matrix[is_idle] = False
        # Unlabelling can also remove neutral transitions, which must not raise the score.
        score = min(unguarded, score_matrix(matrix[counted], scorer.alpha, scorer.rules).score)
    return GuardReport(
        plain=result.score,
        unguarded=unguarded,
        score=score,
        set_aside=(~counted).tolist(),
        stalled=stalled.tolist(),
        idle=idle,
        factors=guards.factors(trace, labels, idle, has_thought=rollout.has_thought),
        false_calculations=[],
        question_unseen=not trace.question.terms,
        not_computed=trace.is_derived is None,
    )


@cache
def _without_doubt(labels: LabelSet) -> list[bool]:
    return [element in labels and element not in DOUBTING for element in ELEMENTS]
