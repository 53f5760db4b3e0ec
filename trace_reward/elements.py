"""The eight labels that a sentence can carry."""

from collections.abc import Iterable
from enum import StrEnum


class Element(StrEnum):
    """Toulmin's six argument elements and Flavell's two of metacognition, in the tagger's output order."""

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


def abbreviate(labels: Iterable[Element]) -> str:
    """Initials in the tagger's order, such as `CD`; `-` for no label."""
    present = set(labels)
    return "".join(element[0] for element in ELEMENTS if element in present) or "-"
