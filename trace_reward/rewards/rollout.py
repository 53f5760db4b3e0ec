"""The Rollout: all that a reward may know about one sample, whichever trainer or file it came from."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from ..chat.completions import REASONING_TAGS, Completion, opens_thought, split_completion
from ..chat.messages import character_count
from ..chat.prompts import question_text, without_media
from ..chat.templates import ChatFormat
from ..chat.truncation import is_cut_off
from ..grading.turns import answering_turns
from ..guards.parsed_trace import ParsedTrace
from ..locks import cached_property
from ..ranks import others_in_group, problem_key
from ..scorer import MAX_CHARACTERS


@dataclass(frozen=True)
class Rollout:
    """One sample of a policy, parsed.

    Attributes:
        reasoning: The thought, or the whole completion if it has none.
        reply: What follows the thought, or the whole completion if it has none.
        has_thought: Whether the completion sets its reasoning apart from its reply.
        question: The problem's text; empty if unknown.
        prompt: The prompt as the trainer gave it.
        gold: The reference answer as the data set holds it, or a mapping of its gold columns.
        tokens: The completion's length in tokens.
        token_limit: The length at which the trainer stops a completion.
        cut_off: Whether a limit ended the completion; None if unknown.
        over_limit: Whether the completion was too long to read. Its texts are then empty.
        group: The other rollouts of the same problem; None if unknown.
        completion: The completion as the trainer gave it.
        columns: The values of the problem's data set row, by column.
        tool_steps: The arguments and the result of each call that a tool answered, such as `("48 / 2", "24.0")`.
        may_be_thinking: It was cut off with no thought in sight, and its chat template, which may open one, is unknown.
    """

    reasoning: str = ""
    reply: str = ""
    has_thought: bool = False
    question: str = ""
    prompt: Completion = None
    gold: object = None
    tokens: int | None = None
    token_limit: int | None = None
    cut_off: bool | None = None
    over_limit: bool = False
    group: tuple["Rollout", ...] | None = field(default=None, repr=False)
    completion: Completion = field(default=None, repr=False, compare=False)
    columns: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    tool_steps: tuple[tuple[str, str], ...] = ()
    may_be_thinking: bool = field(default=False, repr=False, compare=False)

    @classmethod
    def from_completion(
        cls,
        completion: Completion,
        *,
        reasoning_tags: Iterable[Any] = REASONING_TAGS,
        question: object = None,
        prompt: Completion = None,
        rendered_prompt: str | None = None,
        gold: object = None,
        tokens: int | None = None,
        token_limit: int | None = None,
        cut_off: bool | str | None = None,
        columns: Mapping[str, Any] | None = None,
        ids: Sequence[int] | None = None,
        chat_format: ChatFormat | None = None,
    ) -> "Rollout":
        """Parse a string or a list of messages, which may be dictionaries or objects.

        `question` is used if it is text, and else found in `prompt`. `rendered_prompt` shows how the chat template
        ends a prompt, and so whether the completion starts inside a thought. `cut_off` is a flag or a finish reason.
        Leave `ids` and `chat_format` to our adapters, which find a cut-off and stripped markers with them.
        """
        cut_off = is_cut_off(cut_off)
        if cut_off is None and chat_format and ids is not None:
            cut_off = chat_format.is_cut_off(completion, ids)
        if rendered_prompt is None and isinstance(prompt, str):
            rendered_prompt = prompt
        elif rendered_prompt is None and prompt is not None and chat_format:
            rendered_prompt = chat_format.generation_prompt
        if not isinstance(question, str) or not question.strip():
            question = "" if prompt is None else question_text(prompt)
        known = cls(
            question=question,
            prompt=prompt,
            gold=gold,
            tokens=tokens,
            token_limit=token_limit,
            cut_off=cut_off,
            completion=completion,
            columns=columns or {},
        )
        if character_count(completion) > MAX_CHARACTERS:
            return replace(known, over_limit=True)
        if chat_format:
            parts = chat_format.split(completion, ids or (), rendered_prompt or "", reasoning_tags)
        else:
            parts = split_completion(completion, reasoning_tags=reasoning_tags)
        if len(parts.reasoning) > MAX_CHARACTERS:
            return replace(known, over_limit=True)
        reply = answering_turns(parts, question, cut_off)
        has_thought = parts.has_thought
        # A completion that is known to have ended by itself may have lost its closing tag as a special token.
        if not has_thought and cut_off is not False and opens_thought(rendered_prompt or prompt, reasoning_tags):
            reply = ""
            has_thought = True
        if cut_off is None and parts.reasoning and not reply:
            cut_off = True
        known = replace(known, reasoning=parts.reasoning, tool_steps=tuple(parts.tool_steps))
        may_be_thinking = bool(cut_off and prompt) and rendered_prompt is None and not has_thought
        return replace(known, reply=reply, has_thought=has_thought, cut_off=cut_off, may_be_thinking=may_be_thinking)

    @cached_property
    def parsed(self) -> ParsedTrace:
        """What the built-in rewards read from the texts. Its attributes are not public, and may change."""
        return ParsedTrace(
            self.question, self.prompt, self.reasoning, self.reply, self.cut_off, tool_steps=self.tool_steps
        )

    def with_facts(self, **facts: Any) -> Self:
        """Return a copy that shares this one's `parsed`. The facts, such as `gold` or `group`, must not be texts."""
        copy = replace(self, **facts)
        vars(copy)["parsed"] = self.parsed
        return copy

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "parsed"}


def with_groups(rollouts: Sequence[Rollout], keys: Sequence[Hashable] | None = None, **grouping: Any) -> list[Rollout]:
    """Give each rollout its `group`. The `keys` are by default the prompts, and `grouping` is for `others_in_group`."""
    if keys is None:
        keys = [problem_key(rollout.prompt, rollout.question) for rollout in rollouts]
    groups = others_in_group(rollouts, keys, to_send=_for_other_ranks, **grouping)
    return [rollout.with_facts(group=group) for rollout, group in zip(rollouts, groups, strict=True)]


def _for_other_ranks(rollout: Rollout) -> Rollout:
    """Leave out what may be large and is not read: the data set's columns, and the images in the prompt."""
    return replace(rollout, prompt=without_media(rollout.prompt), gold=None, completion=None, columns={})
