"""Find a reply's final answer, and compare it with a gold one. `grader.py` tells how a verdict is reached."""

from .agreement import AnswerComparison
from .answer_types import Verdict
from .gold import Gold, read_gold
from .grader import Grade, final_answer, grade
from .symbolic import batch_budget

__all__ = ["AnswerComparison", "Gold", "Grade", "Verdict", "batch_budget", "final_answer", "grade", "read_gold"]
