"""ms-swift's reward classes. They need nothing of ms-swift; `plugins.swift_rewards` registers them."""

import re
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any, ClassVar

from ..chat.templates import ChatFormat
from ..ranks import check_ranks_agree, gather_lists
from ..rewards.mixes import MIXES
from ..rewards.registry import REWARD_NAMES
from ..rewards.rollout import Rollout, with_groups
from ..user_code.calling import is_number
from .adapter import Adapter, AdapterResult, Trainer
from .options import Options

MS_SWIFT = Trainer(
    "ms-swift",
    gives_group=True,
    question_hint="Put it in a user turn of `messages`.",
    gold_hint="Put it in a column named `solution`: ms-swift takes `answer` for a reply, and drops it.",
    tokens_hint="A multi-turn scheduler must return `response_token_ids`.",
    unscaled_advantages="--scale_rewards none",
)
_EMPTY_THOUGHT = re.compile(r"(?:(?:<think[^<>]*>\s*)?</think[^<>]*>\s*|<\|channel>thought\n<channel\|>)?")


class SwiftReward:
    """Gives the `gated` mix, or the one in `$TRACE_REWARD_MIX`. ms-swift logs a reward under the name of its class.

    Args:
        args: The trainer's config, for its limit, its scaling of advantages and its dynamic sampling.
    """

    options: ClassVar[Mapping[str, Any]] = {}

    def __init__(self, args: Any = None) -> None:
        self.trainer: Any = None  # Set by the plug-in's callback, since ms-swift passes a reward no logger or template.
        self._limit = getattr(args, "max_completion_length", None)
        self._adapter = Adapter(MS_SWIFT, Options.read(self.options))
        self._adapter.check_advantages(scaled_by_group=getattr(args, "scale_rewards", None) in ("group", "gdpo"))
        hint = "ms-swift cannot filter by accuracy: leave out --dynamic_sample, or train on accuracy_reward alone."
        self._adapter.check_group_filter(getattr(args, "dynamic_sample", False), hint)
        self._gold_columns = self._adapter.summed.gold_columns
        self._ranks_agree = False

    def __call__(self, completions: Sequence[str], trainer_state: Any = None, **columns: Any) -> list[float]:
        """Return each completion's reward. Where a gold is unusable, the rewards that need it give 0."""
        if not self._ranks_agree:
            check_ranks_agree(type(self).__name__, self._adapter.mix.signature)
            self._ranks_agree = True
        if self._gold_columns and completions and all(columns.get(name) is None for name in self._gold_columns):
            raise ValueError(f"{type(self).__name__} finds no gold among {', '.join(columns)}. {MS_SWIFT.gold_hint}")
        chat_format = self.trainer and ChatFormat(self.trainer.template.tokenizer)
        rollouts = [
            self._read_row(completion, _row(columns, index, len(completions)), chat_format)
            for index, completion in enumerate(completions)
        ]
        if self._adapter.summed.needs_group:
            rollouts = with_groups(rollouts, size=self._group_size(), across_ranks=True)
        results = self._adapter.evaluate(rollouts)
        if self.trainer is not None:
            self._log(results)
        return [result.reward for result in results]

    def _read_row(self, completion: str, row: Mapping[str, Any], chat_format: ChatFormat | None) -> Rollout:
        prefix = self._prefix(completion, row)
        ids = row.get("response_token_ids") or None
        # A rollout of several turns has tokens for each, and the text of the last.
        tokens = {"tokens": sum(map(len, ids))} if ids and isinstance(ids[0], list) else {"ids": ids}
        return self._adapter.rollout(
            completion.removeprefix(prefix),
            question=row.get("question"),
            prompt=_prompt_in(row.get("messages") or []),
            rendered_prompt=prefix,
            gold={name: row[name] for name in self._gold_columns if row.get(name) is not None} or None,
            token_limit=self._limit,
            cut_off=row.get("is_truncated", row.get("finish_reason")),
            columns=row,
            chat_format=chat_format,
            **tokens,
        )

    def _prefix(self, completion: str, row: Mapping[str, Any]) -> str:
        """Return the end of the prompt that ms-swift put before the policy's text, such as an empty thought."""
        if self.trainer is None:  # Without the template, an empty thought is taken for the template's.
            return next(_EMPTY_THOUGHT.finditer(completion))[0]
        inputs = SimpleNamespace(chat_template_kwargs=row.get("chat_template_kwargs") or {})
        prefix = self.trainer.template._get_response_prefix(inputs)
        return prefix if completion.startswith(prefix) else ""

    def _group_size(self) -> int | None:
        """Return None where it is unknown or varies, so that prompts tell the groups."""
        if self.trainer is None or self.trainer.dynamic_num_samples:
            return None
        return self.trainer.num_generations if self.trainer.model.training else self.trainer.num_generations_eval

    def _log(self, results: Sequence[AdapterResult]) -> None:
        """Add the figures of all ranks' results to the trainer's metrics, but no mean over nothing."""
        everyones = gather_lists([each.result for each in results])
        metrics = self.trainer._metrics["train" if self.trainer.model.training else "eval"]
        for name, figure in self._adapter.summed.summarize(everyones).items():
            if is_number(figure):
                metrics[name].append(figure)


def reward_classes() -> dict[str, type[SwiftReward]]:
    """Return the classes by their names in `--reward_funcs`: `trace_mix`, `<mix>_mix` and `<reward>_reward`."""
    options: dict[str, dict[str, Any]] = {"trace_mix": {}}
    options |= {f"{name}_mix": {"mix": name} for name in MIXES}
    options |= {f"{name}_reward": {"weights": {name: 1.0}} for name in REWARD_NAMES}
    return {name: type(name, (SwiftReward,), {"options": given}) for name, given in options.items()}


def _row(columns: Mapping[str, Any], index: int, count: int) -> dict[str, Any]:
    """Return one completion's values. A column that only other rows have holds None."""
    return {name: cells[index] for name, cells in columns.items() if isinstance(cells, list) and len(cells) == count}


def _prompt_in(messages: list[Any]) -> list[Any] | None:
    """ms-swift appends the completion to the prompt's messages."""
    return (messages[:-1] if messages and messages[-1].get("role") == "assistant" else messages) or None
