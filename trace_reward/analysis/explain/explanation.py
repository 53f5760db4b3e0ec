"""Share out what a trace lost among its sentences."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from ...elements import ELEMENTS, Element
from ...rules import Rules, label_matrix, sentence_validity, transition_counts, transition_values
from ...scorer import TraceResult
from ...terminal import printable
from ..numbers import counted

_STRETCHES = 3
TRANSITION_KINDS = {1: "good", 0: "neutral", -1: "bad"}


@dataclass(frozen=True)
class Transition:
    """A label of one sentence followed by a label of the next."""

    source: Element
    target: Element
    kind: str  # good, neutral or bad

    def __str__(self) -> str:
        return f"{self.source[0]}→{self.target[0]}"


@dataclass(frozen=True)
class Step:
    """A sentence, with the transitions into it and the part of the score that the two cost."""

    number: int
    text: str
    labels: list[Element]
    validity: float
    transitions: list[Transition]
    cost: float


@dataclass(frozen=True)
class CostlyStretch:
    """A run of costly sentences."""

    steps: list[Step]

    @property
    def cost(self) -> float:
        return sum(step.cost for step in self.steps)

    def __str__(self) -> str:
        first, last = self.steps[0].number, self.steps[-1].number
        where = f"Sentence {first} costs" if first == last else f"Sentences {first} to {last} cost"
        kinds = [transition.kind for step in self.steps for transition in step.transitions]
        causes = {
            "unlabelled sentence": sum(not step.labels for step in self.steps),
            "disallowed label set": sum(bool(step.labels) and step.validity < 1 for step in self.steps),
            "bad transition": kinds.count("bad"),
            "neutral transition": kinds.count("neutral"),
        }
        return f"{where} {self.cost:.3f}: " + ", ".join(counted(n, cause) for cause, n in causes.items() if n)


@dataclass(frozen=True)
class Explanation:
    """A score, sentence by sentence. The steps' costs and `unassigned` add up to `1 - result.score`."""

    result: TraceResult
    steps: list[Step]
    stretches: list[CostlyStretch]
    unassigned: float
    counts: NDArray[np.int64]  # Transitions, [from, to].

    @property
    def findings(self) -> list[str]:
        if not self.steps:
            return ["It has no sentences, so it scores 0."]
        lines = [f"{stretch}." for stretch in self.stretches]
        if self.unassigned:
            lines.append(f"Fewer than two sentences have labels, which costs {self.unassigned:.3f}.")
        return lines or ["Nothing is lost."]

    @property
    def costly(self) -> set[int]:
        return {step.number for stretch in self.stretches for step in stretch.steps}


def explain_result(result: TraceResult, alpha: float, rules: Rules) -> Explanation:
    """Give each sentence its share of what the trace lost."""
    matrix = label_matrix(sentence.labels for sentence in result.sentences)
    counts, values = transition_counts(matrix), transition_values(rules)
    total = int(counts.sum())
    steps: list[Step] = []
    previous: list[int] = []
    for sentence, row, validity in zip(
        result.sentences, matrix, sentence_validity(matrix, rules).tolist(), strict=True
    ):
        current = np.flatnonzero(row).tolist()
        pairs = [(source, target) for source in previous for target in current]
        # Against a good transition, a neutral one falls short by 1 and a bad one by 2.
        shortfall = sum(1 - int(values[pair]) for pair in pairs)
        cost = alpha * (1 - validity) / len(matrix) + (1 - alpha) / 2 * shortfall / max(total, 1)
        transitions = [Transition(ELEMENTS[i], ELEMENTS[j], TRANSITION_KINDS[values[i, j]]) for i, j in pairs]
        labels = [ELEMENTS[index] for index in current]
        steps.append(Step(len(steps) + 1, printable(sentence.text), labels, validity, transitions, cost))
        previous = current or previous
    unassigned = 1.0 if not steps else 0.0 if total else (1 - alpha) / 2
    return Explanation(result, steps, _costliest_stretches(steps), unassigned, counts)


def _costliest_stretches(steps: list[Step]) -> list[CostlyStretch]:
    """Find the runs of sentences that each cost at least the mean. Nearly every sentence costs something."""
    floor = sum(step.cost for step in steps) / max(len(steps), 1) * (1 - 1e-9)
    runs = groupby(steps, key=lambda step: step.cost > 0 and step.cost >= floor)
    stretches = [CostlyStretch(list(run)) for costly, run in runs if costly]
    return sorted(stretches, key=lambda stretch: -stretch.cost)[:_STRETCHES]
