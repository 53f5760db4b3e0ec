"""The paper's rules: a sequence of label sets in, a score out."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .elements import ELEMENTS, Element
from .locks import cached_property

Labels = NDArray[np.bool_]  # [sentences, 8], columns in the order of ELEMENTS


@dataclass(frozen=True)
class Score:
    """`score` and `state_validity` lie in [0, 1], `transition_coherence` in [-1, 1]."""

    score: float
    state_validity: float
    transition_coherence: float


@dataclass(frozen=True)
class Rules:
    """The tables that turn labels into a score. Change one with `dataclasses.replace(Rules.paper(), ...)`.

    Args:
        states: The allowed states: the sets of labels that a well-formed sentence may carry.
        good: The good transitions: for each label, the labels that should follow it in the next labelled sentence.
        bad: The bad transitions: for each label, the labels that should not follow it. Any other is neutral.
    """

    states: Iterable[Iterable[str]]
    good: Mapping[str, Iterable[str]]
    bad: Mapping[str, Iterable[str]]

    def __post_init__(self) -> None:
        object.__setattr__(self, "states", tuple(_label_set(state) for state in self.states))
        for name in ("good", "bad"):
            table = {Element(label): _label_set(targets) for label, targets in getattr(self, name).items()}
            object.__setattr__(self, name, table)
        if not self.states or not all(self.states):
            raise ValueError("Rules need at least one allowed state, and each state needs at least one label.")
        for label, targets in self.good.items():
            if both := set(targets) & set(self.bad.get(label, ())):
                raise ValueError(f"{label} -> {min(both)} is listed as both good and bad. Remove it from one table.")

    @classmethod
    def paper(cls) -> "Rules":
        """Return the tables of Kim and Yang (2026), as in their released scorer."""
        c, d, w, b, q, r, m, e = ELEMENTS
        return cls(
            states=[{c}, {d}, {w}, {b}, {e}, {c, d}, {c, e}, {d, w}, {w, b}, {b, e}],
            good={c: {b, e}, d: {c, w}, w: {c}, b: {c, e}, r: {c, b}, m: {c, d, b, e}},
            bad={q: {q, m, r}, r: {r, q}, m: {m, q}},
        )

    @cached_property
    def _state_matrix(self) -> NDArray[np.int64]:
        return label_matrix(self.states).astype(np.int64)

    @cached_property
    def _transition_values(self) -> NDArray[np.int64]:
        good, bad = (label_matrix(table.get(label, ()) for label in ELEMENTS) for table in (self.good, self.bad))
        return good.astype(np.int64) - bad

    @cached_property
    def _digest(self) -> str:
        content = np.unique(self._state_matrix, axis=0).tobytes() + self._transition_values.tobytes()
        return hashlib.sha256(content).hexdigest()[:8]

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Pickle to the same bytes in every process, which sets do not: `datasets` caches by them."""
        good, bad = ({label: sorted(targets) for label, targets in table.items()} for table in (self.good, self.bad))
        return Rules, (list(map(sorted, self.states)), good, bad)


def _label_set(labels: Iterable[str]) -> frozenset[Element]:
    if isinstance(labels, str):
        raise TypeError(f"Expected a set of labels, got the string {labels!r}. Write [{labels!r}].")
    return frozenset(map(Element, labels))


def label_matrix(label_sets: Iterable[Iterable[str]]) -> Labels:
    rows = [[element in labels for element in ELEMENTS] for labels in map(_label_set, label_sets)]
    return np.array(rows, dtype=bool).reshape(-1, len(ELEMENTS))


PAPER_RULES = Rules.paper()


def rules_name(rules: Rules) -> str:
    """`paper`, or a digest of the tables."""
    return "paper" if rules._digest == PAPER_RULES._digest else rules._digest


def transition_values(rules: Rules) -> NDArray[np.int64]:
    """[from, to]: 1 for a good transition, -1 for a bad one, 0 for a neutral one."""
    return rules._transition_values.copy()


def sentence_validity(labels: Labels, rules: Rules) -> NDArray[np.float64]:
    """Each sentence's best Jaccard similarity with an allowed state."""
    states = rules._state_matrix
    shared = labels @ states.T
    return (shared / (labels.sum(1)[:, None] + states.sum(1) - shared)).max(1)


def transition_counts(labels: Labels) -> NDArray[np.int64]:
    """[from, to]: how often each transition occurs between neighbouring labelled sentences."""
    labelled = labels[labels.any(1)].astype(np.int64)
    return labelled[:-1].T @ labelled[1:]


def check_alpha(alpha: float) -> None:
    if not 0 <= alpha <= 1:
        raise ValueError(f"alpha weighs state validity against coherence and must lie in [0, 1], got {alpha}.")


def score_matrix(labels: Labels, alpha: float, rules: Rules) -> Score:
    if not len(labels):
        return Score(0.0, 0.0, 0.0)
    validity = float(sentence_validity(labels, rules).mean())
    counts = transition_counts(labels)
    coherence = float((counts * rules._transition_values).sum() / max(counts.sum(), 1))
    return Score(alpha * validity + (1 - alpha) * (coherence + 1) / 2, validity, coherence)


def score_labels(label_sets: Iterable[Iterable[str]], alpha: float = 0.7, *, rules: Rules = PAPER_RULES) -> Score:
    """Score sentences whose labels are known, by the formula of https://huggingface.co/papers/2605.29656.

    The score is `alpha * V + (1 - alpha) * (T + 1) / 2`, or 0 with no sentences. State validity `V` is the mean of
    each sentence's best Jaccard similarity with an allowed state. Transition coherence `T` is `(good - bad) / all`,
    counted over the pairs of labels of neighbouring labelled sentences.

    Args:
        label_sets: The labels of each sentence, as `Element` members or their values.
        alpha: The weight of state validity.
        rules: The tables of states and transitions. By default the paper's.

    Returns:
        The `score`, with its terms `state_validity` and `transition_coherence`.

    Examples:
        >>> score_labels([["Data/Evidence"], ["Claim"]]).score
        1.0
    """
    check_alpha(alpha)
    return score_matrix(label_matrix(label_sets), alpha, rules)
