"""Read a chat back from the text that its template rendered, for a trainer that keeps nothing else."""

import re

from ..completions import Completion

# How the common templates open a user's turn: ChatML, Llama 3 and 4, Granite, Gemma, DeepSeek, Phi and GLM, gpt-oss,
# Mistral; and the plain "User: ... Assistant:" of base models.
_USER_TURN = re.compile(
    r"<\|im_start\|>user\b(?:<\|im_sep\|>)?|user<\|(?:end_header_id|header_end|end_of_role|message)\|>"
    r"|<start_of_turn>user\b|<\|turn>user\b|<｜User｜>|<\|user\|>|\[INST\]"
)
_PLAIN_USER_TURN, _PLAIN_REPLY = "User:", "Assistant:"
_END_TOKEN = (
    r"<\|(?:im_end|eot_id|eot|end_of_text|endoftext|end|return|user)\|>"
    r"|<end_of_turn>|<turn\|>|<｜end▁of▁sentence｜>|<eos>|</s>"
)
_END_OF_USER_TURN = re.compile(rf"{_END_TOKEN}|<｜Assistant｜>|<\|assistant\|>|\[/INST\]")
_END_OF_REPLY = re.compile(rf"(?:{_END_TOKEN})\Z")
_LONGEST_END_TOKEN = 32
_TAIL_LENGTHS = (64, 16, 4)


def last_user_turn(prompt: str) -> Completion:
    """Return a rendered prompt's last user turn as a chat, or the prompt itself if it shows no turns."""
    *before, turn = _USER_TURN.split(prompt)
    if before:
        turn = _END_OF_USER_TURN.split(turn, maxsplit=1)[0]
    elif _PLAIN_USER_TURN in prompt and _PLAIN_REPLY in (turn := prompt.rpartition(_PLAIN_USER_TURN)[2]):
        turn = turn.rpartition(_PLAIN_REPLY)[0]
    else:
        return prompt
    return [{"role": "user", "content": turn.strip()}]


def response_in(query: str, prompt: str) -> str:
    """Return what follows the prompt in `query`, where a tokenizer may have changed it or cut off its start."""
    if query.startswith(prompt):
        return query[len(prompt) :]
    letters = "".join(prompt.split())
    for length in _TAIL_LENGTHS:
        tail = re.compile(r"\s*".join(map(re.escape, letters[-length:])))
        # Worked examples may end as the prompt does; any further match is the policy's.
        if ends := [match.end() for match in tail.finditer(query)][: len(tail.findall(prompt))]:
            return query[ends[-1] :]
    raise ValueError(f"A query must be its prompt and then the response, but {query[:80]!r} lacks {prompt[-80:]!r}.")


def without_end_token(response: str, prompt: str) -> tuple[str, bool | None]:
    """Return the response's text, and whether it was cut off: None where the template's end token is unknown."""
    trimmed = response.rstrip()
    if end := _END_OF_REPLY.search(trimmed[-_LONGEST_END_TOKEN:]):
        return trimmed.removesuffix(end[0]), False
    return response, True if _USER_TURN.search(prompt) else None
