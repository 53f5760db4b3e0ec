"""What the rewards read from one rollout's text. Each part is worked out once, when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property

from ..chat.completions import Completion
from ..grading import final_answer


@dataclass(eq=False)
class Reading:
    """One rollout's texts, and what has been read from them. All the rewards of a mix share it."""

    question_text: str
    prompt: Completion
    reasoning: str
    reply: str
    cut_off: bool | None

    @cached_property
    def answer(self) -> str | None:
        """The one answer that the reply commits to."""
        return final_answer(self.reply, cut_off=self.cut_off)
