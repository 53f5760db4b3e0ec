"""Read a chat back from the text that its template rendered, for a trainer that keeps nothing else."""

import re

from .completions import Completion
from .delimiters import END_TOKENS, any_of

# How the common templates open a turn. The first line has ChatML, Llama, Granite, gpt-oss and Gemma; the second has
# Phi, GLM, DeepSeek and Mistral.
_OPENING = re.compile(
    r"(?:<\|(?:im_start|start_header_id|header_start|start_of_role|start)\|>|<start_of_turn>|<\|turn>)"
    r"(?:system|developer|user|assistant|model)(?:<\|(?:im_sep|end_header_id|header_end|end_of_role|message)\|>)?"
    r"|<\|(?:system|user|assistant)\|>|<｜(?:User|Assistant|begin▁of▁sentence)｜>|\[/?INST\]|\[SYSTEM_PROMPT\]"
)
_PLAIN_OPENING = re.compile(r"\b(?:User|Assistant):")  # As in the prompts of base models.
_END_OF_TURN = re.compile(any_of([*END_TOKENS, "[/SYSTEM_PROMPT]"]))
# Llama's template adds these lines, whose numbers would pass for the problem's.
_DATE_LINES = re.compile(r"^(?:Cutting Knowledge|Today) Date: .*", re.MULTILINE)
_TAIL_LENGTHS = (64, 16, 4)


def chat_in(prompt: str) -> Completion:
    """Return the system's and the user's turns of a rendered prompt, or the prompt itself if it shows no turns."""
    pattern = _OPENING if _OPENING.search(prompt) else _PLAIN_OPENING
    before, *texts = pattern.split(prompt)
    turns = list(zip(map(_role, pattern.findall(prompt)), texts, strict=True))
    if {"user", "assistant"} - {role for role, _ in turns}:
        return prompt
    if pattern is _PLAIN_OPENING:
        turns.insert(0, ("system", before))
    chat = []
    for role, text in turns:
        content = _DATE_LINES.sub("", _END_OF_TURN.split(text, maxsplit=1)[0]).strip()
        if role != "assistant" and content:
            chat.append({"role": role, "content": content})
    return chat


def _role(opening: str) -> str:
    if "user" in opening.lower() or opening == "[INST]":
        return "user"
    return "assistant" if re.search(r"assistant|model|/INST", opening, re.IGNORECASE) else "system"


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


def was_cut_off(response: str, prompt: str) -> bool | None:
    """Return whether a response lacks its end token; None where the prompt's template, and so the token, is unknown."""
    if response.rstrip().endswith(END_TOKENS):
        return False
    return True if _OPENING.search(prompt) else None
