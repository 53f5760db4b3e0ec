"""Turn the keywords with which TRL's trainers call a reward into Rollouts."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

from ..chat.templates import ChatFormat, text_tokenizer
from ..chat.truncation import token_count
from .ranks import grouped, is_distributed
from .rollout import Rollout

LOGGERS = ("log_metric", "log_extra")
_NOT_COLUMNS = {"prompts", "completion_ids", "trainer_state", "environments", "truncated", *LOGGERS}


class Call:
    """One call of a reward: a batch of completions, and the trainer's keywords.

    Args:
        tokenizer: The policy's, for a trainer that does not show its own.
    """

    # A trainer calls its rewards one after another with the same batch, so each finds it parsed here.
    _last_parsed: ClassVar[dict[Hashable, Rollout]] = {}

    def __init__(self, completions: Sequence[Any], keywords: Mapping[str, Any], tokenizer: Any = None) -> None:
        if isinstance(completions, str | Mapping):
            raise TypeError("`completions` must be a list with one entry per rollout. Wrap a single one in a list.")
        self.completions, self.keywords = completions, keywords
        # TRL tells a reward neither its limit nor its template, but the logger is a method of the trainer.
        owner = getattr(keywords.get("log_metric"), "__self__", None)
        self.trainer: Any = owner if hasattr(owner, "processing_class") else None
        self.tokenizer = text_tokenizer(getattr(self.trainer, "processing_class", tokenizer))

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

    def column(self, name: str) -> Sequence[Any]:
        """Return a keyword's value for each completion, all None if it is absent."""
        count = len(self.completions)
        if (column := self.keywords.get(name)) is None:
            return [None] * count
        if not self._is_column(column):
            raise ValueError(f"`{name}` must be a list with one entry for each of the {count} completions.")
        return list(column)

    def lengths(self) -> list[Rollout]:
        """Return Rollouts that hold only each completion's length and its limit."""
        limit = getattr(getattr(self.trainer, "args", None), "max_completion_length", None)
        counts = (None if ids is None else token_count(ids, self.tokenizer) for ids in self.column("completion_ids"))
        return [Rollout(tokens=count, token_limit=limit) for count in counts]

    def rollouts(self, reasoning_tags: Iterable[Any], gold_columns: Sequence[str], with_group: bool) -> list[Rollout]:
        """Return each completion's Rollout."""
        golds = {name: self.column(name) for name in gold_columns if self.has(name)}
        columns = {name: self.column(name) for name in self.column_names if self._is_column(self.keywords[name])}
        rollouts = [
            parsed.with_facts(
                gold={name: column[row] for name, column in golds.items()} or None,
                columns={name: column[row] for name, column in columns.items()},
                tokens=length.tokens,
                token_limit=length.token_limit,
            )
            for row, (parsed, length) in enumerate(zip(self._parsed(reasoning_tags), self.lengths(), strict=True))
        ]
        if not with_group or not (self.has("prompts") or self.has("question")):
            return rollouts
        return grouped(rollouts, size=self._group_size(), across_ranks=self.is_on_all_ranks)

    def _is_column(self, value: Any) -> bool:
        is_list = hasattr(value, "__len__") and not isinstance(value, str | Mapping)
        return is_list and len(value) == len(self.completions)

    def _parsed(self, reasoning_tags: Iterable[Any]) -> list[Rollout]:
        chat_format, source, all_ids = None, None, [None] * len(self.completions)
        if self.tokenizer is not None:
            settings = [getattr(self.trainer, name, None) for name in ("chat_template_kwargs", "eos_token_ids")]
            chat_format = ChatFormat(self.tokenizer, *settings)
            templates = [getattr(self.tokenizer, name, None) for name in ("chat_template", "response_template")]
            source = (id(self.tokenizer), repr((settings, templates)))
            all_ids = [ids.tolist() if hasattr(ids, "tolist") else ids for ids in self.column("completion_ids")]
        parsed: dict[Hashable, Rollout] = {}
        earlier, keys = Call._last_parsed, []
        rows = zip(self.completions, all_ids, *map(self.column, ("prompts", "question", "truncated")), strict=True)
        for completion, ids, prompt, question, cut_off in rows:
            facts = {"reasoning_tags": reasoning_tags, "question": question, "prompt": prompt, "cut_off": cut_off}
            keys.append(key := (repr((completion, facts)), source, None if ids is None else hash(tuple(ids))))
            if key not in parsed:
                parsed[key] = earlier.get(key) or Rollout.from_completion(
                    completion, ids=ids, chat_format=chat_format, **facts
                )
        Call._last_parsed = parsed
        return [parsed[key] for key in keys]

    def _group_size(self) -> int | None:
        size = getattr(self.trainer, "num_generations", None)
        evaluating = size is not None and not self.trainer.model.training  # TRL's own test.
        return getattr(self.trainer, "num_generations_eval", size) if evaluating else size
