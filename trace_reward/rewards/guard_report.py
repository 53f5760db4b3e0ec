"""Apply the guards to one scored trace, and report the penalty of each."""

import math
from dataclasses import dataclass

from ..guards.arithmetic import Calculation
from ..guards.checks import FACTORS, IDLE, Guards
from ..rules import label_matrix, score_matrix
from ..scorer import TraceResult, TraceScorer
from .base import mean
from .rollout import Rollout

TERMS = (*IDLE, *(f"{name}_factor" for name in FACTORS), "question_unseen", "not_computed")


@dataclass(frozen=True)
class GuardReport:
    """What the guards made of one rollout: `value` is `score` times all the `factors`.

    Attributes:
        plain: The TRACE score.
        score: The same with idle sentences unlabelled.
        idle: For each sentence, the guards that unlabelled it: "repeated", "ungrounded", both or none.
        factors: Each of `FACTORS`, in [0, 1].
        false_calculations: Those that the trace did not correct, with their places in the reasoning.
        question_unseen: The question is missing, in an image, or not found for sure. Guards that need it are skipped.
        not_computed: The question asks for no computed answer. The derivation check is skipped.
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
        shares = {guard: mean([guard in guards for guards in self.idle]) for guard in IDLE}
        factors = {f"{name}_factor": factor for name, factor in self.factors.items()}
        skipped = {"question_unseen": float(self.question_unseen), "not_computed": float(self.not_computed)}
        return {**shares, **factors, **skipped}


def guard_report(guards: Guards, rollout: Rollout, result: TraceResult, scorer: TraceScorer) -> GuardReport:
    """Return the report without its `false_calculations`, of which a reward needs only the first few."""
    trace = rollout.parsed.split_as(result.sentences)
    idle, score = guards.idle(trace), result.score
    if any(idle):
        labels = label_matrix(() if flags else each.labels for each, flags in zip(result.sentences, idle, strict=True))
        # Unlabelling can also remove bad transitions, which must not raise the score.
        score = min(score, score_matrix(labels, scorer.alpha, scorer.rules).score)
    factors = guards.factors(trace, idle, has_thought=rollout.has_thought)
    return GuardReport(result.score, score, idle, factors, [], not trace.question.terms, trace.derivation is None)
