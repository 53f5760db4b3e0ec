"""The base class of the rewards, and what they return."""

import time
import warnings
import weakref
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, ClassVar

from ..chat.completions import REASONING_TAGS, tag_names
from ..chat.templates import text_tokenizer
from .call import Call
from .ranks import check_ranks_agree, gather
from .rollout import Rollout

PARSER_VERSION = 2  # Part of the signatures: raise it with any change in what a completion's Rollout holds.
_WINDOW = 8  # A rank's slice can be tiny, so "most" is judged over at least this many completions.
WANTED = "_wanted"  # A keyword with a flag for each completion. A gate clears it where the value cannot matter.

_agreed_across_ranks: weakref.WeakSet["Reward"] = weakref.WeakSet()


@dataclass(frozen=True)
class RewardResult:
    """One rollout's reward (None to skip it), the named numbers behind it, and text for a table of completions."""

    value: float | None
    terms: Mapping[str, float] = field(default_factory=dict)
    notes: Mapping[str, str] = field(default_factory=dict)


class Reward:
    """Base class of the rewards. Call one with a batch; it returns a float, or None to skip, for each completion.

    A subclass implements `evaluate`, on Rollouts. A reward is a plain object, because trainers pickle it, log it under
    `__name__`, and would take an `nn.Module` for a reward model.

    Args:
        name: The name in the trainer's logs.
        reasoning_tags: The markers that enclose reasoning.
        tokenizer: The policy's tokenizer. It tells which completions were cut off where the trainer does not.
    """

    kind: ClassVar[str]
    version: ClassVar[int] = 1  # Part of the signature: raise it with any change that moves a value.
    # Every result has these keys, since some TRL releases hang when ranks log different ones.
    term_names: tuple[str, ...] = ()
    note_names: tuple[str, ...] = ()
    counted_terms: tuple[str, ...] = ()  # Summed over a batch; the other terms are averaged.
    # What a trainer has to supply.
    needs_text: bool = True
    needs_tokens: bool = False
    needs_cut_off: bool = False
    needs_group: bool = False
    gold_columns: tuple[str, ...] = ()

    def __init__(self, name: str, reasoning_tags: Iterable[Any] = REASONING_TAGS, tokenizer: Any = None) -> None:
        if tokenizer is not None and not hasattr(text_tokenizer(tokenizer), "eos_token_id"):
            raise TypeError(f"tokenizer must be the policy's, from AutoTokenizer.from_pretrained; got {tokenizer!r}.")
        self.__name__, self.reasoning_tags, self.tokenizer = name, tag_names(reasoning_tags), tokenizer
        self._warned: set[str] = set()
        self._windows: dict[str, list[bool]] = {}

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        """Return each rollout's reward with its terms."""
        raise NotImplementedError

    def __call__(self, completions: Sequence[Any], **kwargs: Any) -> list[Any]:
        """Return each completion's reward, given the keywords that TRL's trainers pass."""
        call = Call(completions, kwargs, self.tokenizer)
        if call.is_on_all_ranks and self not in _agreed_across_ranks:
            check_ranks_agree(self.__name__, self.signature)
            _agreed_across_ranks.add(self)
        started = time.perf_counter()
        wanted = kwargs.get(WANTED) or [True] * len(completions)
        results = self.evaluate_where(self._rollouts(call), wanted)
        if log_metric := kwargs.get("log_metric"):
            seconds, evaluated = time.perf_counter() - started, list(compress(results, wanted))
            if WANTED in kwargs and call.is_on_all_ranks:  # The ranks' means would be over unequal counts.
                evaluated = [result for part in gather(evaluated)[0] for result in part]
            for key, value in {**self.summarize(evaluated), "seconds": seconds}.items():
                log_metric(f"{self.__name__}/{key}", float(value))
        if log_extra := kwargs.get("log_extra"):
            for key in self.note_names:
                log_extra(f"{self.__name__}/{key}", [result.notes[key] for result in results])
        return [result.value for result in results]

    def evaluate_where(self, rollouts: Sequence[Rollout], wanted: Sequence[bool]) -> list[RewardResult]:
        """Evaluate only the wanted rollouts. The others get 0, with terms of 0 and empty notes."""
        results = iter(self.evaluate(list(compress(rollouts, wanted))))
        skipped = RewardResult(0.0, dict.fromkeys(self.term_names, 0.0), dict.fromkeys(self.note_names, ""))
        return [next(results) if flag else skipped for flag in wanted]

    def summarize(self, results: Sequence[RewardResult]) -> dict[str, float]:
        """Reduce a batch's terms to one figure each, for a trainer's log."""
        columns = {name: [result.terms[name] for result in results] for name in self.term_names}
        return {name: sum(values) if name in self.counted_terms else mean(values) for name, values in columns.items()}

    def settings(self) -> dict[str, object]:
        """Return the settings that decide a value, for the signature."""
        if not self.needs_text:
            return {}
        default_tags = self.reasoning_tags == tag_names(REASONING_TAGS)
        return {"parser": PARSER_VERSION, "reasoning_tags": "default" if default_tags else list(self.reasoning_tags)}

    @property
    def signature(self) -> str:
        """One line that names all that decides this reward. Compare rewards only under equal signatures."""
        fields = {"reward": f"{self.kind}@{self.version}", **self.settings()}
        return "|".join(f"{key}:{value}" for key, value in fields.items())

    def __repr__(self) -> str:
        return f"{type(self).__name__}(name={self.__name__!r})"

    def _rollouts(self, call: Call) -> list[Rollout]:
        """Check that the call holds what this reward needs, and return its Rollouts."""
        if self.needs_tokens and not call.has("completion_ids"):
            raise ValueError(
                f"{self.__name__} counts tokens, so it needs `completion_ids`. TRL's trainers pass them; elsewhere, "
                'pass completion_ids=tokenizer(completions)["input_ids"].'
            )
        if not self.needs_text:
            return call.lengths()
        if self.gold_columns and not any(map(call.has, self.gold_columns)):
            raise ValueError(
                f"{self.__name__} needs the gold answers in a column named "
                f"{' or '.join(map(repr, self.gold_columns))}. The columns present are: "
                f"{', '.join(call.column_names) or 'none'}. Rename one, or use AccuracyReward(gold_column=...)."
            )
        from_trainer = call.has("completion_ids") and (not call.has("log_metric") or "trainer_state" in call.keywords)
        if self.needs_cut_off and from_trainer and call.tokenizer is None and not call.has("truncated"):
            self._warn_once(
                "cut_off",
                "This trainer does not say which completions were cut off, so a guess in an unfinished thought may "
                f"be rewarded. Give the reward the policy's tokenizer: {type(self).__name__}(tokenizer=...).",
            )
        return call.rollouts(self.reasoning_tags, self.gold_columns, self.needs_group)

    def _warn_once(self, topic: str, message: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            warnings.warn(f"{self.__name__}: {message}", stacklevel=2)

    def _warn_if_most(self, flags: Iterable[bool], problem: str, cure: str) -> None:
        window = [*self._windows.pop(problem, ()), *flags]
        if len(window) < _WINDOW:
            self._windows[problem] = window
        elif 2 * sum(window) > len(window):
            self._warn_once(problem, f"{sum(window)} of {len(window)} completions {problem}. {cure}")

    def _warn_if_truncated(self, rollouts: Iterable[Rollout]) -> None:
        self._warn_if_most(
            (bool(rollout.cut_off) for rollout in rollouts),
            "were truncated",
            "Raise max_completion_length, or ask for shorter reasoning.",
        )


def mean(values: Sequence[float]) -> float:
    """Return the mean, or 0 for no values."""
    return sum(values) / max(len(values), 1)
