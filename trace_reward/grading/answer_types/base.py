"""What the types of answer share."""

from abc import ABC, abstractmethod
from enum import Enum, auto
from typing import NamedTuple

from ..extraction import OFFER, Reply, last_sentences
from ..markers import Candidate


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


# What is parsed from a text that speaks of a value without stating it, such as "not 18" or "more than 18".
NO_VALUE = Value("")


class AnswerType(ABC):
    """A type of gold answer. It decides how values are parsed from a reply, and when they equal the gold."""

    @abstractmethod
    def recognises(self, gold: str) -> bool:
        """Whether a gold is of this type."""

    @abstractmethod
    def parse(self, span: Candidate) -> list[Value]:
        """Return the values of this type in a span. More than one is a hedge or a list."""

    def matches(self, value: str, gold: str) -> bool:
        """Whether one value equals the gold."""
        return [Value(value)] == self.parse(Candidate(gold, "box"))

    def surely_differ(self, first: str, second: str) -> bool:
        """Whether two golds of this type cannot be one answer in two forms."""
        return self.parse(Candidate(first, "box")) != self.parse(Candidate(second, "box"))

    def is_answer(self, span: Candidate) -> bool:
        """Whether a marked span can be the final answer. A phrase with no value of this type is only a remark."""
        return span.kind != "phrase" or bool(self.parse(span))

    def parse_unmarked(self, text: str, reply: Reply) -> list[Value]:
        """Return the values of the last sentence that has any, in a finished text that marks no answer."""
        values: list[Value] = []
        for sentence in last_sentences(text) if reply.is_finished(text) else ():
            values = self.parse(Candidate(sentence, "sentence", question=reply.question)) + values
            offer = OFFER.match(sentence.strip())  # "It is 5. Or maybe 18." offers both.
            if values and not (offer and sentence.strip()[offer.end() :].lstrip("$*\\(").startswith(values[0].text)):
                break
        return values

    def compare(self, values: list[Value], gold: str, reply: Reply) -> Verdict:
        """Grade the values on offer. All must be right, so that a hedge is wrong."""
        return Verdict.RIGHT if all(self.matches(value.text, gold) for value in values) else Verdict.WRONG

    def only_answer(self, values: list[Value]) -> str | None:
        """Return the answer on which the values agree; None if they differ."""
        last = values[-1].text
        return last.rstrip(".") if all(v.text == last or self.matches(v.text, last) for v in values) else None
