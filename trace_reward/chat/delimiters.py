"""The markers with which model families set apart thoughts, tool use and the end of a turn."""

import re
from collections.abc import Iterable

Pair = tuple[str, str]
Tag = str | Pair  # The name in `<name>` and in a vendor's spellings of that, or any opening and closing marker.

REASONING_TAGS: tuple[Tag, ...] = (
    "think",
    "thinking",
    "reasoning",
    "thought",  # EXAONE
    ("[THINK]", "[/THINK]"),  # Mistral
    ("◁think▷", "◁/think▷"),  # Kimi
    ("<|channel>thought", "<channel|>"),  # Gemma
    ("<start_working_out>", "<end_working_out>"),  # Unsloth
    ("<|begin_of_thought|>", "<|end_of_thought|>"),  # OpenThinker
    ("<|START_THINKING|>", "<|END_THINKING|>"),  # Cohere
    ("<|inner_prefix|>", "<|inner_suffix|>"),  # Apertus
)
END_TOKENS = (
    *("<|im_end|>", "<|endoftext|>", "<|end_of_text|>", "<|eot_id|>", "<|end|>", "<|return|>", "<|eot|>", "</s>"),
    *("<｜end▁of▁sentence｜>", "<end_of_turn>", "<turn|>", "<eos>", "<seed:eos>", "<|END_OF_TURN_TOKEN|>", "[EOS]"),
    *("<|user|>", "[|endofturn|]", "<|im_start|>user", "<end_of_utterance>", "</assistant>", "<|END_RESPONSE|>"),
    *("<|eom|>", "<|end_message|>", "<|content_model_end_sampling|>"),
)
PADDING_TOKENS = ("<pad>", "<|pad|>", "[PAD]", "<｜▁pad▁｜>", "<|finetune_right_pad_id|>")
TOOL_CALLS: tuple[Tag, ...] = (
    *("tool_call", "function_calls", "search"),
    ("<|tool_call>", "<tool_call|>"),
    ("<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"),
    ("<|begin_of_query|>", "<|end_of_query|>"),
)
TOOL_OUTPUTS: tuple[Tag, ...] = (
    *("tool_response", "tool_result", "tool_output", "function_results", "information", "observation", "interpreter"),
    ("[TOOL_RESULTS]", "[/TOOL_RESULTS]"),
    ("<|tool_response>", "<tool_response|>"),
    ("<｜tool▁output▁begin｜>", "<｜tool▁output▁end｜>"),
    ("<|begin_of_documents|>", "<|end_of_documents|>"),
    ("```output", "```"),
)
# These hold a tool's output right after a call or code, and the model's answer anywhere else.
OUTPUTS_AFTER_A_CALL = ("result", "output")

_NAME = re.compile(r"</?(\w[\w:. -]*)/?>|(\w[\w:. -]*)")
_BRACKETED = re.compile(r"([\[◁])/?(\w[\w:. -]*[\]▷])")
_START_WORD = re.compile(r"(?<=[<|\[_])(?:start|begin)(?=_)|(?<=_)(?:start|begin)(?=[>|\]])", re.IGNORECASE)


def tag_names(tags: str | Iterable[str | Iterable[str]]) -> tuple[Tag, ...]:
    """Check a `reasoning_tags` argument, and return it as names and (opening, closing) pairs.

    An entry is a name, a pair, or an opening marker whose closing one is known or follows from it.

    >>> tag_names(["<think>", "[PLAN]", ("Thought:", "Reply:")])
    ('think', ('[PLAN]', '[/PLAN]'), ('Thought:', 'Reply:'))
    """
    if tags == REASONING_TAGS:  # Every completion passes through here.
        return REASONING_TAGS
    found: list[Tag] = []
    for entry in [tags] if isinstance(tags, str) else tags:
        if not any(entry == as_pair(tag)[1] for tag in found):  # As in ["[THINK]", "[/THINK]"].
            found.append(_read_marker(entry) if isinstance(entry, str) else _read_pair(entry))
    if not found:
        raise ValueError(f"reasoning_tags must name at least one tag, such as ['think'], got {tags!r}.")
    return tuple(dict.fromkeys(found))


def as_pair(tag: Tag) -> Pair:
    """Return a tag's opening and closing markers."""
    return (f"<{tag}>", f"</{tag}>") if isinstance(tag, str) else tag


def any_of(markers: Iterable[str]) -> str:
    """Return a pattern that matches any of the markers, and the longer where one starts another."""
    return f"(?:{'|'.join(map(re.escape, sorted(set(markers), key=len, reverse=True)))})"


def _read_marker(marker: str) -> Tag:
    for tag in REASONING_TAGS:
        if not isinstance(tag, str) and marker in tag:
            return tag
    if _START_WORD.search(marker):
        return marker, _START_WORD.sub(lambda word: "END" if word[0].isupper() else "end", marker)
    if name := _NAME.fullmatch(marker):
        return name[1] or name[2]
    if parts := _BRACKETED.fullmatch(marker):
        return f"{parts[1]}{parts[2]}", f"{parts[1]}/{parts[2]}"
    raise ValueError(
        f"reasoning_tags must name at least one tag, and it is not known what closes {marker!r}. Give both markers as "
        f"a pair: reasoning_tags=[({marker!r}, CLOSING)]."
    )


def _read_pair(entry: object) -> Pair:
    markers = list(entry) if isinstance(entry, list | tuple) else []
    if len(markers) != 2 or not all(isinstance(marker, str) and marker.strip() for marker in markers):
        raise ValueError(
            f"An entry of reasoning_tags is a name, or a pair of an opening and a closing marker such as "
            f"('[THINK]', '[/THINK]'); got {entry!r}."
        )
    return markers[0], markers[1]
