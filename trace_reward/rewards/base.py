"""The base class of the rewards, which holds the one path from a trainer's call to values and logs."""

import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, ClassVar

from ..chat.completions import REASONING_TAGS, tag_names
from ..chat.templates import ChatFormat, text_tokenizer
from ..grading.gold import GOLD_COLUMNS
from ..monitoring.trends import known_mean
from ..monitoring.warner import Warner
from ..ranks import check_ranks_agree, gather_lists
from ..signature import Signature
from ..user_code.calling import is_number, name_of
from ..user_code.digest import CodeDigest, digest_class
from .batch import Batch, BatchCache
from .call import Call
from .rollout import Rollout, with_groups

PARSER_VERSION = 5  # Part of the signatures: raise it with any change in what a completion's Rollout holds.


@dataclass(frozen=True)
class RewardResult:
    """One rollout's reward.

    Attributes:
        value: The reward, or None to skip the rollout. NaN counts as None.
        terms: The named numbers behind the value. The trainer logs the mean of each, as `<reward>/<term>`.
        notes: Named texts for the trainer's table of completions.
    """

    value: float | None
    terms: Mapping[str, float] = field(default_factory=dict)
    notes: Mapping[str, str] = field(default_factory=dict)


class Reward(Warner):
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
    needs_tokens: bool = False
    needs_cut_off: bool = False
    needs_group: bool = False
    gold_columns: tuple[str, ...] = ()
    gates: Sequence["Reward"] = ()  # The rewards that this one reads, and whose figures are not among its own.
    _ranks_agree: bool

    def __init__(
        self, name: str | None = None, reasoning_tags: Iterable[Any] = REASONING_TAGS, tokenizer: Any = None
    ) -> None:
        if tokenizer is not None and not hasattr(text_tokenizer(tokenizer), "eos_token_id"):
            raise TypeError(f"tokenizer must be the policy's, from AutoTokenizer.from_pretrained; got {tokenizer!r}.")
        self.__name__ = name or re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", type(self).__name__).lower()
        self.reasoning_tags = tag_names(reasoning_tags)
        self.tokenizer = tokenizer
        self._cache: BatchCache | None = None  # That of the mix or the gate that this reward belongs to.
        self._mix_results: Callable[..., list[RewardResult]] | None = None  # `MixRules.results`, in a mix.
        self._forget_calls()

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        """Return each rollout's reward with its terms."""
        raise NotImplementedError(f"{type(self).__name__} must implement evaluate(rollouts).")

    def __call__(self, completions: Any = None, **kwargs: Any) -> list[Any]:
        """Return each completion's reward, given the keywords that TRL's trainers pass."""
        if completions is None and self.needs_tokens and "completion_ids" in kwargs:
            completions = [None] * len(kwargs["completion_ids"])
        call = Call(completions, kwargs)
        if self._meets_other_ranks(call) and not self._ranks_agree:
            check_ranks_agree(self.__name__, self.signature)
            self._ranks_agree = True
        batch = self._batch_of(call)
        results = self._final_results(batch)
        self._log(batch, call)
        return [result.value for result in results]

    def results(self, batch: Batch, wanted: Sequence[bool] | None = None) -> list[RewardResult]:
        """Return this reward's results for a batch. They are computed once, however many rewards ask.

        A gate says which rollouts are `wanted`. The others get 0, with terms of 0 and no notes but `cut_off`.
        """

        def compute() -> list[RewardResult]:
            started = time.perf_counter()
            results = self._compute(batch, wanted)
            batch.seconds[self.__name__] = time.perf_counter() - started
            return results

        return list(batch.once(("results", self, wanted), compute))

    def summarize(self, results: Sequence[RewardResult]) -> dict[str, float]:
        """Reduce a batch's terms to one figure each, for a trainer's log."""
        figures = {}
        for name in self.term_names or dict.fromkeys(name for result in results for name in result.terms):
            terms = [result.terms[name] for result in results if name in result.terms]
            figures[name] = sum(terms) if name in self.counted_terms else known_mean(terms)
        return figures

    def tabulate(self, results: Sequence[RewardResult]) -> dict[str, list[Any]]:
        """Turn a batch's notes into columns, for a trainer's table of completions."""
        names = self.note_names or dict.fromkeys(name for result in results for name in result.notes)
        return {name: [result.notes.get(name, "") for result in results] for name in names}

    def settings(self) -> dict[str, object]:
        """Return the settings that decide a value, for the signature."""
        default_tags = self.reasoning_tags == tag_names(REASONING_TAGS)
        return {"parser": PARSER_VERSION, "reasoning_tags": "default" if default_tags else list(self.reasoning_tags)}

    @property
    def signature(self) -> Signature:
        """One line that names all that decides this reward. Compare rewards only under equal signatures."""
        code = self._code_digest()
        if code.uncovered:
            self._warn_once(
                "signature",
                f"The signature cannot cover {', '.join(code.uncovered)}, so `train` and `ablate` will not notice if "
                "you change it. After such a change, train into a new folder.",
            )
        name = f"{self.kind or type(self).__name__}@{self.version}"
        return Signature.of({"reward": name, **self.settings(), **code.fields})

    def __repr__(self) -> str:
        return f"{type(self).__name__}(name={self.__name__!r})"

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what past calls left, and add the signature: `datasets` caches by a hash of the pickle."""
        fresh = object.__new__(type(self))
        vars(fresh).update(vars(self), _pickled_as=self._fingerprint())
        fresh._forget_calls()
        return vars(fresh)

    def _code_digest(self) -> CodeDigest:
        return digest_class(type(self))

    def _fingerprint(self) -> str:
        return self.signature

    def _forget_calls(self) -> None:
        super()._forget_calls()
        self._ranks_agree = False

    def _batch_of(self, call: Call) -> Batch:
        return self._cache.join(self, call) if self._cache else Batch(call=call)

    def _final_results(self, batch: Batch, wanted: Sequence[bool] | None = None) -> list[RewardResult]:
        """Return the results to train on. In a mix, they are None for a rollout that has no verdict."""
        return self._mix_results(self, batch, wanted) if self._mix_results else self.results(batch, wanted)

    def _start(self, batch: Batch) -> None:
        """Start any async function behind this reward, so that it runs beside the others."""

    def _compute(self, batch: Batch, wanted: Sequence[bool] | None) -> list[RewardResult]:
        """Evaluate the wanted rollouts. A gate, a sum and a plain function override this: they need the batch."""
        rollouts = batch.once(("rollouts", self), lambda: self._rollouts(batch))
        flags = [True] * len(rollouts) if wanted is None else wanted
        chosen = list(compress(rollouts, flags))
        results = list(self.evaluate(chosen)) if chosen else []
        if len(results) != len(chosen) or not all(isinstance(result, RewardResult) for result in results):
            raise ValueError(
                f"{type(self).__name__}.evaluate must return one RewardResult for each of its {len(chosen)} "
                f"rollouts, and returned {results!r:.80}."
            )
        if results and not (batch.call and batch.call.trainer.is_watched):
            self._warn_of_gaming(results, is_gated=wanted is not None)
        given = (result if is_number(result.value) else replace(result, value=None) for result in results)
        return [next(given) if flag else self._unwanted(each) for each, flag in zip(rollouts, flags, strict=True)]

    def _unwanted(self, rollout: Rollout) -> RewardResult:
        notes = {name: cut_off_note(rollout) if name == "cut_off" else "" for name in self.note_names}
        return RewardResult(0.0, dict.fromkeys(self.term_names, 0.0), notes)

    def _rollouts(self, batch: Batch) -> Sequence[Rollout]:
        """Return the batch's Rollouts. Those of a call are read with this reward's tags, tokenizer and gold columns."""
        call = batch.call
        if call is None:
            return batch.rollouts
        self._check_inputs(call)
        chat_format = call.trainer.chat_format
        if chat_format is None and self.tokenizer is not None:
            chat_format = ChatFormat(text_tokenizer(self.tokenizer))
        shared_key = ("parsed", self.reasoning_tags, chat_format and chat_format.tokenizer)
        rollouts = batch.once(shared_key, lambda: call.parse(self.reasoning_tags, chat_format))
        golds = self.gold_columns or [name for name in GOLD_COLUMNS if isinstance(call.keywords.get(name), list)]
        rollouts = call.with_columns(rollouts, golds)
        if self.needs_group and (call.has("prompts") or call.has("question")):
            return with_groups(rollouts, size=call.trainer.group_size, across_ranks=call.is_on_all_ranks)
        return rollouts

    def _check_inputs(self, call: Call) -> None:
        if self.needs_tokens and not call.has("completion_ids"):
            raise ValueError(
                f"{self.__name__} counts tokens, so it needs `completion_ids`. TRL's trainers pass them; elsewhere, "
                'pass completion_ids=tokenizer(completions)["input_ids"].'
            )
        if self.gold_columns and not any(map(call.has, self.gold_columns)):
            raise ValueError(
                f"{self.__name__} needs the gold answers in a column named "
                f"{' or '.join(map(repr, self.gold_columns))}. The columns present are: "
                f"{', '.join(call.column_names) or 'none'}. Rename one, or use AccuracyReward(gold_column=...)."
            )
        is_logged_by_hand = call.has("log_metric") and "trainer_state" not in call.keywords
        from_trainer = call.has("completion_ids") and not is_logged_by_hand
        shows_cut_off = call.trainer.is_known or self.tokenizer is not None or call.has("truncated")
        if self.needs_cut_off and from_trainer and not shows_cut_off:
            self._warn_once(
                "cut_off",
                "This trainer does not say which completions were cut off, so a guess in an unfinished thought may "
                f"be rewarded. Give the reward the policy's tokenizer: {type(self).__name__}(tokenizer=...).",
            )

    def _meets_other_ranks(self, call: Call) -> bool:
        """Whether every rank surely calls this reward. A user's function may call one on some ranks alone."""
        return call.is_on_all_ranks and (self in call.trainer.rewards or not call.trainer.is_known)

    def _log(self, batch: Batch, call: Call) -> None:
        """Log this reward's figures and its gates', once for a batch: a column logged twice shifts TRL's table."""
        name = self.__name__
        trainer = call.trainer
        has_listed_namesake = self not in trainer.rewards and name in map(name_of, trainer.rewards)
        if has_listed_namesake or f"{name}/seconds" in trainer.logged:
            return
        call.log_metric(f"{name}/seconds", batch.seconds.get(name, 0.0))
        if trainer.is_evaluating is not None:  # An evaluation logs into the same table.
            call.log_extra(f"{name}/evaluation", [str(trainer.is_evaluating).lower()] * len(batch))
        by_prefix = {name: self}
        batch.once(("logged by", self), lambda: self)
        for gate in self.gates:
            # A gate that the trainer lists logs itself. Any other is logged by the first reward that gets to it.
            logged_by = batch.once(("logged by", gate), lambda: self)
            if logged_by is self and gate not in trainer.rewards:
                by_prefix[f"{name}/{gate.__name__}"] = gate
        for prefix, reward in by_prefix.items():
            results = reward.results(batch)
            # A mean of the ranks' means could be over unequal counts.
            everyones = gather_lists(results) if self._meets_other_ranks(call) else results
            for key, value in reward.summarize(everyones).items():
                call.log_metric(f"{prefix}/{key}", float(value))
            for key, column in reward.tabulate(results).items():
                call.log_extra(f"{prefix}/{key}", column)

    def _warn_of_gaming(self, results: Sequence[RewardResult], is_gated: bool) -> None:
        """Look for the signs that the policy games this reward. It is called in a run that has no RewardWatch."""


def cut_off_note(rollout: Rollout) -> str:
    """Say whether a rollout was cut off. Without that, its rewards could not be worked out again from a log."""
    return "" if rollout.cut_off is None else str(rollout.cut_off).lower()
