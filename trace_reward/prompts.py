"""Find the question in a prompt."""

from .completions import question_text

__all__ = ["question_text"]
