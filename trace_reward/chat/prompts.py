"""Find the question in a prompt."""

import re
from collections.abc import Mapping

from .instructions import asks_something, gives_numbers
from .messages import Completion, as_messages, message_content
from .rendered import chat_in

_MEDIA = ("image", "video", "audio")
_IMAGE_TOKEN = re.compile(r"<\|?(?:image|vision_start|start_of_image)")
_TEMPLATE_TOKEN = re.compile(r"<[|｜]|<start_of_turn>|\[INST\]")
_FOLLOW_UP = re.compile(
    r"\A\W*(?:now,? (?:what|suppose|if)|and|but|what if|no)\b|\b(?:instead|again|wrong|mistake|you sure|previous)\b",
    re.IGNORECASE,
)
_FOLLOW_UP_CHARACTERS = 100  # A longer turn is a problem of its own, whatever words it holds.
_MOST_TURNS = 20


def question_text(prompt: Completion) -> str:
    """Return the part that poses the problem: all of a plain prompt, or of a chat, rendered or not, its last user turn.

    A turn that only follows up, such as "Try again.", comes with the turns that it follows, back to the one that asks.
    A system turn counts where the user asks nothing, or gives none of the numbers.
    """
    if isinstance(prompt, str) and _TEMPLATE_TOKEN.search(prompt):
        prompt = chat_in(prompt)
    if isinstance(prompt, str):
        return prompt
    users = _texts(prompt, "user")[-_MOST_TURNS:]
    system = _texts(prompt, "system", "developer")
    if len(users) == 1 and not system:
        return users[0]
    start = next((index for index in reversed(range(len(users))) if _opens_problem(users[index])), None)
    if start is None:
        start = next((index for index in reversed(range(len(users))) if gives_numbers(users[index])), 0)
    turns = users[start:]
    if any(map(gives_numbers, turns)):
        return "\n\n".join(turns)
    is_needed = gives_numbers if any(map(asks_something, turns)) else asks_something
    return "\n\n".join([*filter(is_needed, system), *turns])


def prompt_text(prompt: Completion) -> str:
    """All that the system and the user say in a prompt."""
    return prompt if isinstance(prompt, str) else "\n\n".join(_texts(prompt, "system", "developer", "user"))


def has_media(prompt: Completion) -> bool:
    """Whether a prompt holds an image, a video or a sound."""
    if _IMAGE_TOKEN.search(prompt_text(prompt)):
        return True
    contents = [turn.get("content") for turn in as_messages(prompt)]
    blocks = [block for content in contents if isinstance(content, list | tuple) for block in content]
    kinds = [str(block.get("type")) for block in blocks if isinstance(block, Mapping)]
    return any(medium in kind for kind in kinds for medium in _MEDIA)


def without_media(prompt: Completion) -> Completion:
    """Return a prompt's text, with a placeholder where it holds an image, a video or a sound."""
    return prompt_text(prompt) + "<image>" * has_media(prompt)


def _texts(prompt: Completion, *roles: str) -> list[str]:
    return [message_content(turn)[0] for turn in as_messages(prompt) if turn.get("role") in roles]


def _opens_problem(turn: str) -> bool:
    follows_up = len(turn) <= _FOLLOW_UP_CHARACTERS and _FOLLOW_UP.search(turn)
    return asks_something(turn) and not follows_up
