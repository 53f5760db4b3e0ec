"""ms-swift's reward classes. They need nothing of ms-swift; `plugins.swift_rewards` registers them."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from ..rewards.base import RewardResult, mean
from ..rewards.mixes import MIXES
from ..rewards.ranks import check_ranks_agree, gather, grouped
from ..rewards.registry import REWARD_NAMES
from ..rewards.rollout import Rollout
from .adapter import Adapter, Trainer, logged_terms
from .options import Options

MS_SWIFT = Trainer(
    "ms-swift",
    gives_group=True,
    question_cure="Put it in a user turn of `messages`.",
    gold_cure="Put it in a column named `solution`: ms-swift takes `answer` for a reply, and drops it.",
    tokens_cure="A multi-turn scheduler must return `response_token_ids`.",
    unscaled_advantages="--scale_rewards none",
)


class SwiftReward:
    """Pays the `gated` mix, or the one in `$TRACE_REWARD_MIX`. ms-swift logs a reward under the name of its class.

    Args:
        args: The trainer's config, for its limit and its scaling of advantages.
    """

    options: ClassVar[Mapping[str, Any]] = {}

    def __init__(self, args: Any = None) -> None:
        self.trainer: Any = None  # Set by the plug-in's callback, since ms-swift passes a reward no logger.
        self._limit = getattr(args, "max_completion_length", None)
        self._adapter = Adapter(MS_SWIFT, Options.read(self.options))
        self._adapter.check_advantages(scaled_by_group=getattr(args, "scale_rewards", None) in ("group", "gdpo"))
        self._gold_columns = [name for reward in self._adapter.mix.reward_funcs for name in reward.gold_columns]
        self._ranks_agree = False

    def __call__(self, completions: Sequence[str], trainer_state: Any = None, **columns: Any) -> list[float]:
        """Return each completion's reward. Where a gold is unusable, the rewards that need it pay 0."""
        if not self._ranks_agree:
            check_ranks_agree(type(self).__name__, self._adapter.mix.signature)
            self._ranks_agree = True
        if self._gold_columns and completions and all(columns.get(name) is None for name in self._gold_columns):
            raise ValueError(f"{type(self).__name__} finds no gold among {', '.join(columns)}. {MS_SWIFT.gold_cure}")
        rollouts = [
            self._read_row(completion, _row(columns, index, len(completions)))
            for index, completion in enumerate(completions)
        ]
        if self._adapter.needs_group:
            rollouts = grouped(rollouts, size=self._group_size(), across_ranks=True)
        results = self._adapter.pay(rollouts)
        if self.trainer is not None:
            self._log(results)
        return [float(result.value or 0.0) for result in results]

    def _read_row(self, completion: str, row: Mapping[str, Any]) -> Rollout:
        golds = {name: row[name] for name in self._gold_columns if name in row}
        finish_reason = row.get("finish_reason")
        return self._adapter.rollout(
            completion,
            question=row.get("question"),
            prompt=_prompt_in(row.get("messages", [])),
            gold=golds or None,
            tokens=_token_count(row.get("response_token_ids")),
            token_limit=self._limit,
            cut_off=row.get("is_truncated", None if finish_reason is None else finish_reason == "length"),
        )

    def _group_size(self) -> int | None:
        """None where it is unknown or varies, so that prompts tell the groups."""
        if self.trainer is None or self.trainer.dynamic_num_samples:
            return None
        return self.trainer.num_generations if self.trainer.model.training else self.trainer.num_generations_eval

    def _log(self, results: Sequence[RewardResult]) -> None:
        """Add each term's mean over all ranks to the trainer's metrics."""
        rows = [row for part in gather([logged_terms(result) for result in results])[0] for row in part]
        metrics = self.trainer._metrics["train" if self.trainer.model.training else "eval"]
        for name in dict.fromkeys(name for row in rows for name in row):
            metrics[name].append(mean([row[name] for row in rows if name in row]))


def reward_classes() -> dict[str, type[SwiftReward]]:
    """The names for `--reward_funcs`: `trace_mix`, each mix as `<name>_mix`, and each reward as `<name>_reward`."""
    options: dict[str, dict[str, Any]] = {"trace_mix": {}}
    options |= {f"{name}_mix": {"mix": name} for name in MIXES}
    options |= {f"{name}_reward": {"weights": {name: 1.0}} for name in REWARD_NAMES}
    return {name: type(name, (SwiftReward,), {"options": given}) for name, given in options.items()}


def _row(columns: Mapping[str, Any], index: int, count: int) -> dict[str, Any]:
    """One completion's values. A column that only other rows have holds None here."""
    lists = {name: column for name, column in columns.items() if isinstance(column, list) and len(column) == count}
    return {name: column[index] for name, column in lists.items() if column[index] is not None}


def _prompt_in(messages: list[Any]) -> list[Any] | None:
    """ms-swift appends the completion to the prompt's messages."""
    return (messages[:-1] if messages and messages[-1].get("role") == "assistant" else messages) or None


def _token_count(ids: Sequence[Any] | None) -> int | None:
    """A rollout of several turns has a list of tokens for each."""
    if not ids:
        return None
    return sum(map(len, ids)) if isinstance(ids[0], list) else len(ids)
