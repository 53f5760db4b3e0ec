"""Compare the answers of rollouts with each other, where there is no gold."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial

from .answer_types import ANSWER_TYPES, EXPRESSION, NUMBER, type_of
from .answer_types.base import NO_VALUE, Verdict
from .answer_types.expression import compare_symbolically
from .extraction import Reply
from .markers import Candidate
from .symbolic import batch_budget


class AnswerComparison:
    """Compares the answers of one batch with each other, each pair once and in one order, so that agreement is mutual.

    Attributes:
        given_up: The formulas that are too large or too slow to work out. They equal only those spelled alike, so each
            costs time once, and not once for every other answer.
    """

    def __init__(self) -> None:
        self.given_up: set[str] = set()
        self._verdict, self._try_alone = cache(_compare_answers), cache(partial(compare_symbolically, "1"))

    def equal(self, first: str, second: str) -> bool:
        """Whether two results of `final_answer` are equal."""
        types = {type_of(first), type_of(second)}
        if first == second or (len(types) > 1 and types != {NUMBER, EXPRESSION}):
            return first == second
        formulas = {each for each in (first, second) if type_of(each) is EXPRESSION and not NUMBER.matches(each, each)}
        # Each is first tried against a plain number, so that an honest formula is not given up for its partner.
        self.given_up |= {formula for formula in formulas if self._try_alone(formula) is Verdict.GAVE_UP}
        if formulas & self.given_up:
            return EXPRESSION.matches(first, second)
        if (verdict := self._verdict(*sorted((first, second)))) is Verdict.GAVE_UP:
            self.given_up |= formulas
        return verdict is Verdict.RIGHT

    def majority(self, answers: Sequence[str | None]) -> str | None:
        """Return the answer that more of a group give than any other; None for a tie, or where nobody answers."""
        counts = Counter(answer for answer in answers if answer is not None)
        votes = {answer: sum(counts[other] for other in counts if self.equal(answer, other)) for answer in counts}
        most = max(votes.values(), default=0)
        leaders = sorted(answer for answer in votes if votes[answer] == most)
        return leaders[0] if leaders and all(self.equal(leaders[0], other) for other in leaders) else None


def majority_answer(answers: Sequence[str | None]) -> str | None:
    """Return the majority among one group's results of `final_answer`, within the time that a batch may take.

    >>> majority_answer(["1/2", "3", "0.5", None])
    '0.5'
    """
    with batch_budget():
        return AnswerComparison().majority(answers)


def _compare_answers(first: str, second: str) -> Verdict:
    """Grade one answer with the other, of the narrower type, as its gold."""
    gold, other = sorted((first, second), key=lambda answer: (ANSWER_TYPES.index(type_of(answer)), answer))
    answer_type = type_of(gold)
    values = answer_type.parse(Candidate(other, "box"))
    return answer_type.compare(values, gold, Reply()) if values and NO_VALUE not in values else Verdict.WRONG
