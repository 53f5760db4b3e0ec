"""Turn the keywords with which TRL's trainers call a reward into Rollouts."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..chat.templates import ChatFormat, text_tokenizer
from ..chat.truncation import token_count
from .batch import Batch, batch_for, copied
from .ranks import grouped, is_distributed
from .rollout import Origin, Rollout

LOGGERS = ("log_metric", "log_extra")
_OF_THE_TRAINER = ("trainer_state", *LOGGERS)
_NOT_COLUMNS = {"completions", "prompts", "completion_ids", "environments", "truncated", *_OF_THE_TRAINER}


class Call:
    """One call of a reward: a batch of completions, and the trainer's keywords.

    Args:
        caller: The reward that is called. It shares its work with the others that get the same batch.
    """

    def __init__(self, completions: Sequence[Any], keywords: Mapping[str, Any], caller: object = None) -> None:
        if not hasattr(completions, "__len__") or isinstance(completions, str | Mapping):
            raise TypeError("`completions` must be a list with one entry per rollout. Wrap a single one in a list.")
        self.completions, self.keywords = completions, {**keywords, "completions": completions}
        # TRL tells a reward neither its limit nor its template, but the logger is a method of the trainer.
        owner = getattr(keywords.get("log_metric"), "__self__", None)
        self.trainer: Any = owner if hasattr(owner, "processing_class") else None
        # A batch outlives the call, so it must not hold the trainer, and with it the policy.
        contents = {name: value for name, value in self.keywords.items() if name not in _OF_THE_TRAINER}
        step = (id(self.trainer), getattr(keywords.get("trainer_state"), "global_step", None))
        self.batch = Batch() if caller is None else batch_for(caller, contents, step)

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
        return is_distributed() and (self.trainer is not None or "trainer_state" in self.keywords)

    @property
    def is_watched(self) -> bool:
        """Whether the trainer has a callback, RewardWatch, that warns of gaming."""
        callbacks = getattr(getattr(self.trainer, "callback_handler", None), "callbacks", ())
        return any(getattr(callback, "warns_of_gaming", False) for callback in callbacks)

    def is_listed(self, reward: object) -> bool:
        """Whether the trainer itself calls this reward or function."""
        return reward in getattr(self.trainer, "reward_funcs", ())

    def column(self, name: str) -> Sequence[Any]:
        """Return a keyword's value for each completion, all None if it is absent."""
        count = len(self.completions)
        if (column := self.keywords.get(name)) is None:
            return [None] * count
        if not self._is_column(column):
            raise ValueError(f"`{name}` must be a list with one entry for each of the {count} completions.")
        return list(column)

    def rollouts(
        self, reasoning_tags: Iterable[Any] | None, tokenizer: Any, gold_columns: Sequence[str], with_group: bool
    ) -> list[Rollout]:
        """Return each completion's Rollout.

        Args:
            reasoning_tags: None leaves the text unread.
            tokenizer: The policy's, for a trainer that does not show its own.
        """
        tokenizer = text_tokenizer(getattr(self.trainer, "processing_class", tokenizer))
        limit = getattr(getattr(self.trainer, "args", None), "max_completion_length", None)
        parsed, columns = [Rollout()] * len(self.completions), {}
        if reasoning_tags is not None:
            parsed = self.batch.once((reasoning_tags, tokenizer), lambda: self._parsed(reasoning_tags, tokenizer))
            names = [name for name in self.column_names if self._is_column(self.keywords[name])]
            columns = copied({name: self.column(name) for name in names})
        golds = {name: self.column(name) for name in gold_columns if self.has(name)}
        rollouts = [
            rollout.with_facts(
                gold={name: column[row] for name, column in golds.items()} or None,
                columns={name: column[row] for name, column in columns.items()},
                tokens=None if ids is None else token_count(ids, tokenizer),
                token_limit=limit,
            )
            for row, (rollout, ids) in enumerate(zip(parsed, self.column("completion_ids"), strict=True))
        ]
        if with_group and (self.has("prompts") or self.has("question")):
            rollouts = grouped(rollouts, size=self._group_size(), across_ranks=self.is_on_all_ranks)
        for row, rollout in enumerate(rollouts):
            vars(rollout)["origin"] = Origin(self.batch, row, self)
        return rollouts

    def _is_column(self, value: Any) -> bool:
        is_list = hasattr(value, "__len__") and not isinstance(value, str | Mapping)
        return is_list and len(value) == len(self.completions)

    def _parsed(self, reasoning_tags: Iterable[Any], tokenizer: Any) -> list[Rollout]:
        chat_format = None if tokenizer is None else ChatFormat.of_trainer(self.trainer, tokenizer)
        texts = copied({name: self.column(name) for name in ("completions", "prompts")})
        rows = zip(*texts.values(), *map(self.column, ("question", "truncated", "completion_ids")), strict=True)
        return [
            Rollout.from_completion(
                completion,
                reasoning_tags=reasoning_tags,
                question=question,
                prompt=prompt,
                cut_off=cut_off,
                ids=ids.tolist() if hasattr(ids, "tolist") else ids,
                chat_format=chat_format,
            )
            for completion, prompt, question, cut_off, ids in rows
        ]

    def _group_size(self) -> int | None:
        size = getattr(self.trainer, "num_generations", None)
        evaluating = size is not None and not self.trainer.model.training  # TRL's own test.
        return getattr(self.trainer, "num_generations_eval", size) if evaluating else size
