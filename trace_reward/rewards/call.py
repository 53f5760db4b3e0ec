"""Turn the keywords with which TRL's trainers call a reward into Rollouts."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..chat.templates import ChatFormat
from ..chat.truncation import token_count
from ..ranks import is_distributed
from ..trainer_info import TrainerInfo
from ..user_code.calling import copied
from .rollout import Rollout

_OF_THE_TRAINER = ("trainer_state", "log_metric", "log_extra")
_NOT_COLUMNS = {"completions", "prompts", "completion_ids", "environments", "truncated", *_OF_THE_TRAINER}


class Call:
    """One call of a reward: a batch of completions, the other keywords, and what the trainer tells."""

    def __init__(self, completions: Sequence[Any], keywords: Mapping[str, Any]) -> None:
        if not _is_list(completions):
            raise TypeError("`completions` must be a list with one entry per rollout. Wrap a single one in a list.")
        self.completions = completions
        self.keywords = {**keywords, "completions": completions}
        self.contents = {name: value for name, value in self.keywords.items() if name not in _OF_THE_TRAINER}
        self.log_metric = keywords.get("log_metric") or log_nothing
        self.log_extra = keywords.get("log_extra") or log_nothing
        self.trainer = TrainerInfo.behind(keywords.get("log_metric"))
        self.step: int | None = getattr(keywords.get("trainer_state"), "global_step", None)

    def has(self, name: str) -> bool:
        """Whether the call gives a value for this keyword."""
        return self.keywords.get(name) is not None

    @property
    def column_names(self) -> list[str]:
        """The data set's columns among the keywords."""
        return sorted(name for name in self.keywords if name not in _NOT_COLUMNS and not name.startswith("_"))

    @property
    def is_on_all_ranks(self) -> bool:
        """Whether every rank makes this call. Outside a trainer one rank may call alone, and must wait for no other."""
        return is_distributed() and (self.trainer.is_known or "trainer_state" in self.keywords)

    def column(self, name: str) -> Sequence[Any]:
        """Return a keyword's value for each completion, all None if it is absent."""
        count = len(self.completions)
        if not self.has(name):
            return [None] * count
        if not self._is_column(name):
            raise ValueError(f"`{name}` must be a list with one entry for each of the {count} completions.")
        return list(self.keywords[name])

    def parse(self, reasoning_tags: Iterable[Any], chat_format: ChatFormat | None) -> list[Rollout]:
        """Return each completion's Rollout, as yet with no gold and no group."""
        tokenizer = chat_format and chat_format.tokenizer
        texts = copied({name: self.column(name) for name in ("completions", "prompts")})
        rows = zip(*texts.values(), *map(self.column, ("question", "truncated", "completion_ids")), strict=True)
        return [
            Rollout.from_completion(
                completion,
                reasoning_tags=reasoning_tags,
                question=question,
                prompt=prompt,
                tokens=None if ids is None else token_count(ids, tokenizer),
                token_limit=self.trainer.token_limit,
                cut_off=cut_off,
                ids=ids.tolist() if hasattr(ids, "tolist") else ids,
                chat_format=chat_format,
            )
            for completion, prompt, question, cut_off, ids in rows
        ]

    def with_columns(self, rollouts: Sequence[Rollout], gold_columns: Sequence[str]) -> list[Rollout]:
        """Give each of the call's rollouts its row of the data set, and its gold."""
        columns = copied({name: self.column(name) for name in self.column_names if self._is_column(name)})
        golds = {name: self.column(name) for name in gold_columns if self.has(name)}
        return [
            rollout.with_facts(
                gold={name: column[row] for name, column in golds.items()} or None,
                columns={name: column[row] for name, column in columns.items()},
            )
            for row, rollout in enumerate(rollouts)
        ]

    def _is_column(self, name: str) -> bool:
        return _is_list(self.keywords[name]) and len(self.keywords[name]) == len(self.completions)


def log_nothing(name: str, value: object) -> None:
    """Stand in for one of the trainer's loggers."""


def _is_list(value: object) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | Mapping)
