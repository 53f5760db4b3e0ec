"""What the types of answer share."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from ..marks import Mark


class Verdict(Enum):
    """What the grader makes of a reply."""

    RIGHT = auto()
    WRONG = auto()
    UNREADABLE = auto()
    GAVE_UP = auto()  # The symbolic comparison ran out of time or memory.


class Value(NamedTuple):
    """One value that a reply offers, and the words that follow it."""

    text: str
    unit: str = ""


# What is read in a text that speaks of a value without stating it, such as "not 18" or "more than 18".
NO_VALUE = Value("")


@dataclass(frozen=True)
class Context:
    """The texts around an answer, on which a comparison may depend."""

    question: str = ""
    reply: str = ""


class AnswerType:
    """A type of gold answer. It decides how values are read from a reply, and when they equal the gold.

    What is read never depends on the gold's value, so a reply that lists candidates cannot be right for each.
    """

    may_be_a_step = True  # Whether working can go on from such a value, in a reply that then breaks off.

    def recognises(self, gold: str) -> bool:
        """Whether a gold is of this type."""
        raise NotImplementedError

    def read(self, mark: Mark) -> list[Value]:
        """Return the values of this type in a mark. More than one is a hedge or a list."""
        raise NotImplementedError

    def read_unmarked(self, text: str) -> list[Value]:
        """Return the values with which a text concludes, where it marks no answer."""
        raise NotImplementedError

    def matches(self, value: str, gold: str) -> bool:
        """Whether one value equals the gold."""
        raise NotImplementedError

    def is_answer(self, mark: Mark) -> bool:
        """Whether a mark can be the final answer. A phrase with no value of this type is only a remark."""
        return mark.kind != "phrase" or bool(self.read(mark))

    def compare(self, values: list[Value], gold: str, context: Context) -> Verdict:
        """Grade the values on offer. All must be right, so that a hedge earns nothing."""
        return Verdict.RIGHT if all(self.matches(value.text, gold) for value in values) else Verdict.WRONG
