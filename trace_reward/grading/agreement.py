"""Read and compare answers where there is no gold."""

from .extraction import MAX_ANSWER_CHARACTERS, find_answers, stated_values
from .grader import Verdict, grade


def final_answer(reply: str, *, cut_off: bool | None = False) -> str | None:
    """The one answer that a reply commits to; None for a hedge, or where there is none."""
    answers = find_answers(reply, strict=False, cut_off=bool(cut_off))
    short = [answer for answer in answers if len(answer.text) <= MAX_ANSWER_CHARACTERS]
    values = {value for answer in short for value in stated_values(answer) or [answer.text]}
    return values.pop() if len(values) == 1 else None


def same_answer(first: str, second: str) -> bool:
    """Whether two results of `final_answer` are equal, as the grader sees it."""
    return first == second or grade(f"\\boxed{{{second}}}", first) is Verdict.RIGHT
