"""Find a reply's final answer, and compare it with a gold one. `grader.py` tells how a verdict is reached."""

from .answer_types import Verdict
from .gold import Gold, read_gold
from .grader import final_answer, grade, same_answer
from .symbolic import batch_budget

__all__ = ["Gold", "Verdict", "batch_budget", "final_answer", "grade", "read_gold", "same_answer"]
