"""The base class of the rewards, which holds the one path from a trainer's call to values and logs."""

import re
import time
import warnings
import weakref
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, ClassVar

from ..chat.completions import REASONING_TAGS, tag_names
from ..chat.templates import text_tokenizer
from ..grading.gold import GOLD_COLUMNS
from ..user_code import class_fields
from .call import Call
from .ranks import check_ranks_agree, gather
from .rollout import Rollout, call_of

PARSER_VERSION = 4  # Part of the signatures: raise it with any change in what a completion's Rollout holds.
_WINDOW = 8  # A rank's slice can be tiny, so "most" is judged over at least this many completions.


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
    needs_whole_batch: bool = False  # A gate may not leave the wrong answers out, since that could move a value.
    gold_columns: tuple[str, ...] = ()
    gates: Sequence["Reward"] = ()  # The rewards that this one reads, and whose figures are not among its own.
    _ranks_agree: bool

    def __init__(
        self, name: str | None = None, reasoning_tags: Iterable[Any] = REASONING_TAGS, tokenizer: Any = None
    ) -> None:
        if tokenizer is not None and not hasattr(text_tokenizer(tokenizer), "eos_token_id"):
            raise TypeError(f"tokenizer must be the policy's, from AutoTokenizer.from_pretrained; got {tokenizer!r}.")
        self.__name__ = name or re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", type(self).__name__).lower()
        self.reasoning_tags, self.tokenizer = tag_names(reasoning_tags), tokenizer
        self._forget_calls()

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        """Return each rollout's reward with its terms."""
        raise NotImplementedError(f"{type(self).__name__} must implement evaluate(rollouts).")

    def __call__(self, completions: Any = None, **kwargs: Any) -> list[Any]:
        """Return each completion's reward, given the keywords that TRL's trainers pass."""
        if completions is None and not self.needs_text and "completion_ids" in kwargs:
            completions = [None] * len(kwargs["completion_ids"])
        started, call = time.perf_counter(), Call(completions, kwargs, caller=self)
        if call.is_on_all_ranks and not self._ranks_agree:
            check_ranks_agree(self.__name__, self.signature)
            self._ranks_agree = True
        rollouts = self._rollouts(call)
        results = self._evaluate_once(rollouts)
        if log_metric := kwargs.get("log_metric"):
            log_metric(f"{self.__name__}/seconds", time.perf_counter() - started)
        self._log(call, self.__name__, results)
        for gate in self.gates:
            if not call.is_listed(gate):  # Else the trainer's own call of it logs its figures.
                gate._log(call, f"{self.__name__}/{gate.__name__}", gate.results(rollouts), unless_logged=True)
        if getattr(call.trainer, "eval_dataset", None) is not None and (log_extra := kwargs.get("log_extra")):
            is_evaluation = not call.trainer.model.training  # An evaluation logs into the same table.
            log_extra(f"{self.__name__}/evaluation", [str(is_evaluation).lower()] * len(results))
        return [result.value for result in results]

    def results(self, rollouts: Sequence[Rollout], wanted: Sequence[bool] | None = None) -> list[RewardResult]:
        """Evaluate rollouts for another reward or a command, or return what this reward has already given them.

        A gate says which are `wanted`. The others get 0, with terms of 0 and no notes but `cut_off`.
        """
        if call := call_of(rollouts):  # Each reward reads a call with its own tags, tokenizer and gold columns.
            own = self._rollouts(call)
            rollouts = [own[rollout.origin.row] for rollout in rollouts]
        if wanted is None or self.needs_whole_batch:
            return self._evaluate_once(rollouts)
        results = iter(self._evaluate_once(list(compress(rollouts, wanted)), is_gated=True))
        return [next(results) if flag else self._skipped(each) for each, flag in zip(rollouts, wanted, strict=True)]

    def summarize(self, results: Sequence[RewardResult]) -> dict[str, float]:
        """Reduce a batch's terms to one figure each, for a trainer's log."""
        names = self.term_names or dict.fromkeys(name for result in results for name in result.terms)
        columns = {name: [result.terms[name] for result in results if name in result.terms] for name in names}
        return {name: sum(values) if name in self.counted_terms else mean(values) for name, values in columns.items()}

    def tabulate(self, results: Sequence[RewardResult]) -> dict[str, list[Any]]:
        """Turn a batch's notes into columns, for a trainer's table of completions."""
        names = self.note_names or dict.fromkeys(name for result in results for name in result.notes)
        return {name: [result.notes.get(name, "") for result in results] for name in names}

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
        return "|".join(f"{key}:{value}" for key, value in (fields | class_fields(type(self))).items())

    def __repr__(self) -> str:
        return f"{type(self).__name__}(name={self.__name__!r})"

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what past calls left, and add the signature: `datasets` caches by a hash of the pickle."""
        fresh = object.__new__(type(self))
        vars(fresh).update(vars(self), _pickled_as=self._fingerprint())
        fresh._forget_calls()
        return vars(fresh)

    def _fingerprint(self) -> str:
        return self.signature

    def _forget_calls(self) -> None:
        self._ranks_agree = False
        self._warned: set[str] = set()
        self._windows: dict[str, list[bool]] = {}

    def _evaluate_once(self, rollouts: Sequence[Rollout], is_gated: bool = False) -> list[RewardResult]:
        def evaluate() -> list[RewardResult]:
            results = list(self.evaluate(rollouts))
            if len(results) != len(rollouts) or not all(isinstance(result, RewardResult) for result in results):
                raise ValueError(
                    f"{type(self).__name__}.evaluate must return one RewardResult for each of its {len(rollouts)} "
                    f"rollouts, and returned {results!r:.80}."
                )
            if not ((call := call_of(rollouts)) and call.is_watched):
                self._warn_of_gaming(results, is_gated)
            return results

        if not rollouts:
            return []
        key = (weakref.ref(self), self.signature, [rollout.origin.row for rollout in rollouts])
        return list(rollouts[0].origin.batch.once(key, evaluate))

    def _log(self, call: Call, name: str, results: list[RewardResult], unless_logged: bool = False) -> None:
        """Log the figures of all ranks' results, since a mean of the ranks' means may be over unequal counts."""
        if call.batch.once(("logged", weakref.ref(self)), lambda: name) != name and unless_logged:
            return
        if log_metric := call.keywords.get("log_metric"):
            slices = gather(results)[0] if call.is_on_all_ranks else [results]
            for key, value in self.summarize([result for part in slices for result in part]).items():
                log_metric(f"{name}/{key}", float(value))
        if log_extra := call.keywords.get("log_extra"):
            for key, column in self.tabulate(results).items():
                log_extra(f"{name}/{key}", column)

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
            return call.rollouts(None, self.tokenizer, (), with_group=False)
        if self.gold_columns and not any(map(call.has, self.gold_columns)):
            raise ValueError(
                f"{self.__name__} needs the gold answers in a column named "
                f"{' or '.join(map(repr, self.gold_columns))}. The columns present are: "
                f"{', '.join(call.column_names) or 'none'}. Rename one, or use AccuracyReward(gold_column=...)."
            )
        from_trainer = call.has("completion_ids") and (not call.has("log_metric") or "trainer_state" in call.keywords)
        shows_cut_off = call.trainer is not None or self.tokenizer is not None or call.has("truncated")
        if self.needs_cut_off and from_trainer and not shows_cut_off:
            self._warn_once(
                "cut_off",
                "This trainer does not say which completions were cut off, so a guess in an unfinished thought may "
                f"be rewarded. Give the reward the policy's tokenizer: {type(self).__name__}(tokenizer=...).",
            )
        golds = self.gold_columns or [name for name in GOLD_COLUMNS if isinstance(call.keywords.get(name), list)]
        return call.rollouts(self.reasoning_tags, self.tokenizer, golds, self.needs_group)

    def _warn_of_gaming(self, results: Sequence[RewardResult], is_gated: bool) -> None:
        """Look for the signs that the policy games this reward. It is called in a run that has no RewardWatch."""

    def _warn_once(self, topic: str, message: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            warnings.warn(f"{self.__name__}: {message}", stacklevel=2)

    def _warn_if_most(self, flags: Iterable[bool], problem: str, hint: str) -> None:
        window = [*self._windows.pop(problem, ()), *flags]
        if len(window) < _WINDOW:
            self._windows[problem] = window
        elif 2 * sum(window) > len(window):
            self._warn_once(problem, f"{sum(window)} of {len(window)} completions {problem}. {hint}")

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
