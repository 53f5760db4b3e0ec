"""The base class of the rewards, and what they return."""

import re
import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, ClassVar

from ..chat.completions import REASONING_TAGS, tag_names
from ..chat.templates import text_tokenizer
from ..grading.gold import GOLD_COLUMNS
from .call import Call
from .ranks import check_ranks_agree, gather
from .rollout import Rollout

PARSER_VERSION = 3  # Part of the signatures: raise it with any change in what a completion's Rollout holds.
_WINDOW = 8  # A rank's slice can be tiny, so "most" is judged over at least this many completions.
WANTED = "_wanted"  # A keyword with a flag for each completion. A gate clears it where the value cannot matter.


@dataclass(frozen=True)
class RewardResult:
    """One rollout's reward.

    Attributes:
        value: The reward, or None to skip the rollout.
        terms: The named numbers behind the value. The trainer logs the mean of each, as `<reward>/<term>`.
        notes: Named texts for the trainer's table of completions.
    """

    value: float | None
    terms: Mapping[str, float] = field(default_factory=dict)
    notes: Mapping[str, str] = field(default_factory=dict)


class Reward:
    """Base class of the rewards. Call one with a batch; it returns a float, or None to skip, for each completion.

    A subclass implements `evaluate`. It sets `needs_group = True` if it reads `Rollout.group`, and lists its terms in
    `term_names` if it does not give each of them for every rollout. A reward is a plain object, because trainers pickle
    it, log it under `__name__`, and would take an `nn.Module` for a reward model.

    Args:
        name: The name in the trainer's logs. By default it is the class's name in snake case.
        reasoning_tags: The markers that enclose reasoning.
        tokenizer: The policy's tokenizer. It tells which completions were cut off where the trainer does not.

    Examples:
        >>> class ShortReply(Reward):
        ...     def evaluate(self, rollouts):
        ...         counts = [len(rollout.reply.split()) for rollout in rollouts]
        ...         return [RewardResult(float(count <= 3), {"words": count}) for count in counts]
        >>> ShortReply()(["<think>Four bags of six make 24.</think>It is 24."])
        [1.0]
    """

    kind: ClassVar[str] = ""  # Names the reward in its signature. By default the class's name does.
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
    # What a reward's own warning of gaming must know: whether a gate holds it, and whether RewardWatch warns instead.
    is_gated: bool = False
    is_watched: bool = False

    def __init__(
        self, name: str | None = None, reasoning_tags: Iterable[Any] = REASONING_TAGS, tokenizer: Any = None
    ) -> None:
        if tokenizer is not None and not hasattr(text_tokenizer(tokenizer), "eos_token_id"):
            raise TypeError(f"tokenizer must be the policy's, from AutoTokenizer.from_pretrained; got {tokenizer!r}.")
        self.__name__ = name or re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", type(self).__name__).lower()
        self.reasoning_tags, self.tokenizer = tag_names(reasoning_tags), tokenizer
        self._ranks_agree = False
        self._warned: set[str] = set()
        self._windows: dict[str, list[bool]] = {}

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        """Return each rollout's reward with its terms."""
        raise NotImplementedError(f"{type(self).__name__} must implement evaluate(rollouts).")

    def __call__(self, completions: Sequence[Any], **kwargs: Any) -> list[Any]:
        """Return each completion's reward, given the keywords that TRL's trainers pass."""
        call = Call(completions, kwargs, self.tokenizer)
        if call.is_on_all_ranks and not self._ranks_agree:
            check_ranks_agree(self.__name__, self.signature)
            self._ranks_agree = True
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
            for key in self.note_names or dict.fromkeys(key for result in results for key in result.notes):
                log_extra(f"{self.__name__}/{key}", [result.notes.get(key, "") for result in results])
            if getattr(call.trainer, "eval_dataset", None) is not None:  # An evaluation logs into the same table.
                log_extra(f"{self.__name__}/evaluation", [str(not call.trainer.model.training).lower()] * len(results))
        return [result.value for result in results]

    def evaluate_where(self, rollouts: Sequence[Rollout], wanted: Sequence[bool]) -> list[RewardResult]:
        """Evaluate only the wanted rollouts. The others get 0, with terms of 0 and no notes but `cut_off`."""
        chosen = list(compress(rollouts, wanted))
        results = list(self.evaluate(chosen))
        if len(results) != len(chosen) or not all(isinstance(result, RewardResult) for result in results):
            raise ValueError(
                f"{type(self).__name__}.evaluate must return one RewardResult for each of its {len(chosen)} rollouts, "
                f"and returned {results!r:.80}."
            )
        remaining = iter(results)
        return [next(remaining) if flag else self._skipped(each) for each, flag in zip(rollouts, wanted, strict=True)]

    def summarize(self, results: Sequence[RewardResult]) -> dict[str, float]:
        """Reduce a batch's terms to one figure each, for a trainer's log."""
        names = self.term_names or dict.fromkeys(name for result in results for name in result.terms)
        columns = {name: [result.terms[name] for result in results if name in result.terms] for name in names}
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
        fields = {"reward": f"{self.kind or type(self).__name__}@{self.version}", **self.settings()}
        return "|".join(f"{key}:{value}" for key, value in fields.items())

    def __repr__(self) -> str:
        return f"{type(self).__name__}(name={self.__name__!r})"

    def _skipped(self, rollout: Rollout) -> RewardResult:
        notes = {name: cut_off_note(rollout) if name == "cut_off" else "" for name in self.note_names}
        return RewardResult(0.0, dict.fromkeys(self.term_names, 0.0), notes)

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
        golds = self.gold_columns or [name for name in GOLD_COLUMNS if isinstance(call.keywords.get(name), list)]
        return call.rollouts(self.reasoning_tags, golds, self.needs_group)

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


def cut_off_note(rollout: Rollout) -> str:
    """Say whether a rollout was cut off. Without that, its rewards could not be worked out again from a log."""
    return "" if rollout.cut_off is None else str(rollout.cut_off).lower()


def mean(values: Sequence[float]) -> float:
    """Return the mean, or 0 for no values."""
    return sum(values) / max(len(values), 1)
