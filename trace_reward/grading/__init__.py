"""Find a reply's final answer, and compare it with a gold one. Nothing here knows about trainers."""

from .agreement import final_answer, same_answer
from .gold import Gold, read_gold
from .symbolic import batch_budget

__all__ = ["Gold", "batch_budget", "final_answer", "read_gold", "same_answer"]
