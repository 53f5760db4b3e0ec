"""Find a reply's final answer, and compare it with a gold one. Nothing here knows about trainers."""

from .agreement import final_answer, same_answer
from .answer_types import Verdict
from .gold import Gold, read_gold
from .grader import grade
from .symbolic import batch_budget

__all__ = ["Gold", "Verdict", "batch_budget", "final_answer", "grade", "read_gold", "same_answer"]
