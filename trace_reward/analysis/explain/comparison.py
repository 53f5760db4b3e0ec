"""Explain the chosen traces of one model or two, with the rewards that they were given."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...files.columns import logged_note
from ...files.fields import is_blank
from ...files.traces import Trace
from ...rewards.base import Reward
from ...rewards.batch import Batch
from ...rewards.guard_report import GuardReport
from ...rewards.rollout import Rollout
from ...rules import Rules
from ...runs.settings import RunSettings
from ...scorer import TraceResult, TraceScorer
from ..numbers import counted
from ..penalties import FalseCalculation, Penalty, doubts_in_words, false_calculations, guard_penalties
from ..saved import logged_rewards, rewards_alone, saved_rollout
from .explanation import Explanation, explain_result

_TOLERANCE = 0.005  # Half the last place that a logged reward is shown with.
LEGEND = (
    "Validity is 1 where a sentence's labels form an allowed state, and lower the less they resemble one.",
    "A sentence's transitions come from the last labelled one before it. Coherence is (good - bad) / all transitions.",
    "Cost is the sentence's share of what the score falls short of 1. The costliest sentences are red.",
)


@dataclass(frozen=True)
class ExplainedTrace:
    """One trace's score sentence by sentence, and what the rewards made of it.

    Attributes:
        rewards: Each reward's value, as logged or else computed.
        weights: Those of the run that gave them; empty if unknown.
        guards: What the guards make of it now, if one of the rewards is guarded.
        grading: In words, the answer that the grader read beside the gold; empty with no gold.
    """

    question: str
    step: object
    explanation: Explanation
    false_calculations: list[FalseCalculation]
    rewards: dict[str, float | None]
    weights: dict[str, float]
    guards: GuardReport | None
    grading: str

    @property
    def result(self) -> TraceResult:
        return self.explanation.result

    @property
    def score(self) -> float:
        """The guarded score where there are guards, and else TRACE."""
        return self.guards.value if self.guards else self.result.score

    @property
    def headline(self) -> str:
        plain = f"TRACE {self.result.score:.3f}"
        return f"guarded {self.score:.3f}, from {plain}" if self.guards else plain

    @property
    def terms(self) -> str:
        """The score's two terms, and the number of sentences."""
        result, sentences = self.result, counted(len(self.explanation.steps), "sentence")
        return f"validity {result.state_validity:.2f}, coherence {result.transition_coherence:+.2f}, {sentences}"

    @property
    def reward_line(self) -> str:
        """The rewards in one line, as their weighted sum if the weights are known; empty with no rewards."""
        shown = {name: "none" if value is None else f"{value:.3f}" for name, value in self.rewards.items()}
        when = "" if self.step is None else f" at step {self.step}"
        if not self.weights:
            return f"Rewards{when}: " + ", ".join(f"{name} {value}" for name, value in shown.items()) if shown else ""
        total = sum(self.weights[name] * (value or 0) for name, value in self.rewards.items())
        terms = " + ".join(f"{self.weights[name]:g} × {name} {value}" for name, value in shown.items())
        return f"Reward{when}: {total:.3f} = {terms}"

    @property
    def penalties(self) -> list[Penalty]:
        return guard_penalties(self.guards, self.result) if self.guards else []

    @property
    def sentence_penalties(self) -> dict[int, list[str]]:
        """The guards' penalties on each sentence, by its number."""
        shares: dict[int, list[str]] = {}
        for penalty in self.penalties:
            for number in penalty.sentences:
                shares.setdefault(number, []).append(f"{penalty.guard} {penalty.amount / len(penalty.sentences):.3f}")
        return shares

    @property
    def faults(self) -> list[str]:
        """In words, the guards' penalties, and each false calculation."""
        return [str(fault) for fault in (*self.penalties, *self.false_calculations)]

    @property
    def remarks(self) -> list[str]:
        """In words, which checks were skipped, and whether the guarded reward now differs from the logged one."""
        if self.guards is None:
            return []
        remarks = doubts_in_words(self.guards)
        if not self.penalties:
            remarks.append("The guards applied no penalty.")
        if self.guards.question_unseen:
            remarks.append("The question cannot be read, so the relevance check is skipped.")
        if self.guards.not_computed:
            remarks.append("The question asks for no computed answer, so the derivation check is skipped.")
        logged = self.rewards.get("guarded_trace", self.rewards.get("gated_guarded_trace") or None)
        if logged is not None and abs(logged - self.score) > _TOLERANCE:
            remarks.append(
                f"The logged reward is {logged:.3f}. It came from another tagger, release or setting, or from a "
                "completion that the log does not show to be cut off."
            )
        return remarks


@dataclass(frozen=True)
class Side:
    """One model's traces."""

    name: str
    traces: list[ExplainedTrace]

    @property
    def means(self) -> str:
        """The mean scores in words. Traces without a sentence are left out, as `score` leaves them."""
        scored = [trace for trace in self.traces if trace.explanation.steps]
        plain, guarded = np.mean([(trace.result.score, trace.score) for trace in scored] or [(0, 0)], axis=0)
        return f"{plain:.3f}, guarded {guarded:.3f}" if self.traces[0].guards else f"{plain:.3f}"

    @property
    def counts(self) -> NDArray[np.int64]:
        """Transitions, [from, to]."""
        return np.sum([trace.explanation.counts for trace in self.traces], axis=0)


@dataclass(frozen=True)
class Comparison:
    """Every side has one trace for each of `ids`, and these answer the same question."""

    ids: list[str]
    sides: list[Side]
    signature: str
    rules: Rules

    def question(self, index: int) -> str:
        """Return the question of the nth traces, in its barest form; empty if unknown."""
        return min(filter(None, (side.traces[index].question for side in self.sides)), key=len, default="")


def explain_side(name: str, traces: list[Trace], run: RunSettings, asked: Sequence[str], scorer: TraceScorer) -> Side:
    """Explain one model's traces under the rewards `asked` for, or else those that they were given."""
    rollouts = list(map(saved_rollout, traces))
    names = list(asked or run.weights or logged_rewards(traces[0].row))
    builder, rewards = rewards_alone(rollouts[0], run, scorer, asked, names)
    batch = Batch(rollouts)
    given = {name: reward.results(batch) for name, reward in rewards.items()}
    guarded = builder.guarded(names)
    reports = guarded.explain(rollouts) if guarded else [None] * len(rollouts)
    results = scorer.score(trace.reasoning for trace in traces)

    def explained(index: int, rollout: Rollout) -> ExplainedTrace:
        return ExplainedTrace(
            rollout.question,
            traces[index].row.get("step"),
            explain_result(results[index], scorer.alpha, scorer.rules),
            false_calculations(rollout.reasoning, results[index]),
            {name: values[index].value for name, values in given.items()},
            {} if asked else run.weights,
            reports[index],
            _grading(traces[index], rollout, builder.verdicts.grader),
        )

    return Side(name, [explained(index, rollout) for index, rollout in enumerate(rollouts)])


def _grading(trace: Trace, rollout: Rollout, grader: Reward) -> str:
    """Say what the grader read from a reply. A run's log has that, unless an earlier release wrote it."""
    if rollout.gold is None:
        return ""
    with warnings.catch_warnings(action="ignore"):  # The grader's warnings give advice on training.
        [result] = grader.evaluate([rollout])
    logged = logged_note(trace.row, "answer")
    answer = trace.row[logged] if logged else result.notes["answer"]
    read = "no answer" if is_blank(answer) else f'"{answer}"'
    return "" if result.value is None else f'The grader read {read}, and the gold is "{result.notes["gold"]}".'
