"""The eight labels that a sentence can carry."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import cache


class Element(StrEnum):
    """A label that a sentence can carry. A sentence usually has one or two, and may have none.

    The first six are the parts of an argument in Toulmin's model, and the last two are Flavell's kinds of
    metacognition. The definitions are our reading of the paper. The order is that of the tagger's outputs.

    Attributes:
        CLAIM: States a conclusion, a result or an answer: "So the train arrives at noon."
        DATA: States a given fact or carries out a calculation: "The trip takes 3 hours."
        WARRANT: Spells out why or how facts lead to a result: "To find the speed, divide distance by time."
        BACKING: Cites general knowledge, such as a definition or a theorem: "An hour has 60 minutes."
        QUALIFIER: Says how sure the writer is: "It is probably less than that."
        REBUTTAL: Objects, or raises an exception or a rival approach: "But that ignores the stop on the way."
        MONITORING: Plans, pauses or checks the writer's own work: "Let me read the question again."
        EVALUATION: Judges whether a step or a result is good: "That result is reasonable."
    """

    CLAIM = "Claim"
    DATA = "Data/Evidence"
    WARRANT = "Warrant"
    BACKING = "Backing"
    QUALIFIER = "Qualifier"
    REBUTTAL = "Rebuttal"
    MONITORING = "Monitoring"
    EVALUATION = "Evaluation"

    @classmethod
    def _missing_(cls, value: object) -> "Element":
        for element in cls:
            if str(value).strip().casefold() == element.casefold():
                return element
        raise ValueError(f"Unknown label {value!r}. The labels are: {', '.join(cls)}.")


ELEMENTS = tuple(Element)
HESITANT = frozenset({Element.QUALIFIER, Element.REBUTTAL, Element.MONITORING})  # The paper's formula gives them 0.
DOUBTING = HESITANT | {Element.EVALUATION}
_SHOWN_SENTENCES = 200

LabelSet = frozenset[Element]


def is_doubt(labels: LabelSet) -> bool:
    """Whether a sentence does nothing but doubt, object, plan or check."""
    return bool(labels) and labels <= DOUBTING


def is_self_check(labels: Iterable[Element]) -> bool:
    """Whether a sentence with these labels plans, checks or judges the writer's own work."""
    return not {Element.MONITORING, Element.EVALUATION}.isdisjoint(labels)


def label_sequence(labels: Sequence[LabelSet]) -> str:
    """Write the labels of a trace's first sentences on one line, such as `D CD -`, for a trainer's table."""
    line = " ".join(map(_initials, labels[:_SHOWN_SENTENCES]))
    return f"{line} ..." if len(labels) > _SHOWN_SENTENCES else line


@cache
def _initials(labels: LabelSet) -> str:
    return "".join(element[0] for element in ELEMENTS if element in labels) or "-"
