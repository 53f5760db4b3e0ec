"""What the adapters of verl, OpenRLHF and ms-swift share: a mix that gives one finite number for each sample."""

import logging
import os
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from ..chat.completions import Completion
from ..chat.prompts import has_media
from ..chat.templates import ChatFormat
from ..locks import ProcessLock
from ..monitoring.warner import Warner
from ..rewards.base import RewardResult
from ..rewards.composite import SummedReward
from ..rewards.guarded import GuardedTraceReward
from ..rewards.rollout import Rollout
from ..scorer import default_tagger
from ..surrogates import scrubbed
from ..user_code.calling import is_number
from .options import MIX_VARIABLE, Options

logger = logging.getLogger(__name__)

_adapters: dict[tuple[object, ...], "Adapter"] = {}
_adapters_lock = ProcessLock()


@dataclass(frozen=True)
class Trainer:
    """A trainer's name, whether it shows a rollout's group, and what its user can do about a missing fact."""

    name: str
    gives_group: bool
    question_hint: str
    gold_hint: str
    tokens_hint: str
    unscaled_advantages: str  # Its equivalent of TRL's scale_rewards="none".


@dataclass(frozen=True)
class AdapterResult:
    """One rollout's results, as the plain floats that trainers can stack and dump."""

    reward: float
    accuracy: float  # Trainers report a run and filter its groups by this. It is the reward if the mix has none.
    terms: dict[str, float]
    result: RewardResult  # It keeps the None that those floats give as 0.


class Adapter(Warner):
    """Evaluates a mix under one trainer. It loads at once, so that a mistake shows before training starts.

    Trainers call with one sample from each of many threads. Calls that wait together are evaluated as one batch.
    """

    def __init__(self, trainer: Trainer, options: Options) -> None:
        self.__name__ = f"trace_reward under {trainer.name}"
        self.trainer = trainer
        self.options = options
        self.mix = options.build_mix()
        self.summed = self.mix.summed  # It needs what any of the rewards does.
        self._without_length = _without_length(self.summed)
        if self.summed.needs_group and not trainer.gives_group:
            needy = next(reward.__name__ for reward in self.mix.reward_funcs if reward.needs_group)
            raise ValueError(
                f"{needy} compares a rollout with the rest of its group, and {trainer.name} scores each alone. "
                "Choose a mix or weights without it, or train under TRL or ms-swift."
            )
        self.chat_format = ChatFormat(_load_tokenizer(options.tokenizer)) if options.tokenizer else None
        logger.info("The reward is %s", self.mix.signature)  # Reading the signature loads or reaches the tagger.
        parts = [part for reward in self.mix.reward_funcs for part in getattr(reward, "parts", [reward])]
        self._needs_question = any(isinstance(reward, GuardedTraceReward) for reward in parts)
        self._forget_calls()
        self._waiting: deque[tuple[Sequence[Rollout], Future[list[AdapterResult]]]] = deque()
        self._lock = ProcessLock()

    def rollout(self, completion: Completion, **facts: Any) -> Rollout:
        """Parse a completion. The `facts` are keywords of `Rollout.from_completion`."""
        known: dict[str, Any] = {"token_limit": self.options.max_completion_length, "chat_format": self.chat_format}
        if (ids := facts.get("ids")) is not None:
            known["tokens"] = len(ids)
            facts["columns"] = {**facts["columns"], "completion_ids": ids}  # A verifier gets them, as under TRL.
        return Rollout.from_completion(completion, reasoning_tags=self.options.reasoning_tags, **known | facts)

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[AdapterResult]:
        """Return each rollout's weighted sum, with every reward's value and terms."""
        answer: Future[list[AdapterResult]] = Future()
        self._waiting.append((rollouts, answer))
        with self._lock:
            if not answer.done():
                self._evaluate_waiting()
        return answer.result()

    def check_advantages(self, scaled_by_group: bool) -> None:
        """Warn if the trainer undoes the weights of a mix that was made for unscaled advantages."""
        if scaled_by_group and self.mix.config.get("scale_rewards") == "none":
            self.warn_once(
                "Advantages are scaled by each group's spread, so among right answers a small shaping weight trains "
                f"at full strength. This mix is meant for {self.trainer.unscaled_advantages}."
            )

    def check_group_filter(self, filters_by_reward: bool, hint: str) -> None:
        """Warn if the trainer drops only the groups whose whole reward ties."""
        if filters_by_reward and self.is_shaped:
            self.warn_once(
                "Dynamic sampling drops a group only if its rewards tie, and shaping breaks ties, so groups that are "
                f"all right or all wrong are kept. {hint}"
            )

    @property
    def is_shaped(self) -> bool:
        """Whether the reward holds more than accuracy."""
        return any(reward.__name__ != self.mix.accuracy_name for reward in self.mix.reward_funcs)

    def warn_once(self, message: str) -> None:
        self._warn_once(message, message)

    def _evaluate_waiting(self) -> None:
        calls = [self._waiting.popleft() for _ in range(len(self._waiting))]
        try:
            results = self._evaluate([each for rollouts, _ in calls for each in rollouts])
        except BaseException as error:  # Raised in each caller's own thread.
            for _, answer in calls:
                answer.set_exception(error)
            return
        for rollouts, answer in calls:
            answer.set_result(results[: len(rollouts)])
            results = results[len(rollouts) :]

    def _evaluate(self, rollouts: list[Rollout]) -> list[AdapterResult]:
        for rollout in rollouts:
            self._warn_of_missing_facts(rollout)
        counted = iter(self.summed.evaluate([each for each in rollouts if each.tokens is not None]))
        uncounted = iter(self._without_length.evaluate([each for each in rollouts if each.tokens is None]))
        return [self._scores(each, next(uncounted if each.tokens is None else counted)) for each in rollouts]

    def _scores(self, rollout: Rollout, result: RewardResult) -> AdapterResult:
        if result.value is None and self.options.verifier:
            self.warn_once(
                "The verifier skipped a sample. This trainer takes a number for each, so that sample gets 0, and is "
                "trained against. Have the verifier try again before it gives up."
            )
        left_out = [part.__name__ for part in self.summed.parts if part.needs_tokens and rollout.tokens is None]
        terms = {
            key: float(term) if is_number(term) else 0.0 for key, term in result.terms.items() if key not in left_out
        }
        reward = float(result.value or 0.0)
        return AdapterResult(reward, terms.get(self.mix.accuracy_name or "", reward), terms, result)

    def _warn_of_missing_facts(self, rollout: Rollout) -> None:
        needs = self.summed
        trainer = self.trainer
        lacks = []
        if needs.needs_tokens and rollout.tokens is None:
            lacks.append("its length in tokens, so the length reward is left out")
        elif needs.needs_tokens and not (self.options.max_completion_length or rollout.token_limit):
            lacks.append("the limit on its length, so the length reward takes nothing from a long one")
        if needs.needs_cut_off and rollout.cut_off is None:
            lacks.append("a sign of whether it was truncated, so a guess in unfinished working may be rewarded")
        for lack in lacks:
            self.warn_once(f"A sample came without {lack}. {trainer.tokens_hint}")
        if self._needs_question and not (rollout.question or has_media(rollout.prompt)):
            self.warn_once(
                "A sample came without its question, so the guards cannot tell its working from another problem's. "
                + trainer.question_hint
            )
        is_blank = isinstance(rollout.gold, str) and not rollout.gold.strip()
        if needs.gold_columns and (rollout.gold is None or is_blank):
            self.warn_once(f"A sample came without a gold, so the rewards that need one give 0. {trainer.gold_hint}")


def adapter_for(trainer: Trainer, given: Mapping[str, Any]) -> Adapter:
    """Return the process's one adapter for these options, since trainers pass them anew with every sample."""
    key = (trainer.name, repr(given), os.environ.get(MIX_VARIABLE), default_tagger())
    with _adapters_lock:
        if key not in _adapters:
            _adapters[key] = Adapter(trainer, Options.read(given))
        return _adapters[key]


def encode(text: str, tokenizer: Any) -> list[int]:
    """Return a text's tokens. They may differ a little from those that the policy sampled to write it."""
    return tokenizer.encode(scrubbed(text), add_special_tokens=False, verbose=False)


def _load_tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(name)


def _without_length(mix: SummedReward) -> SummedReward:
    weights = [0 if part.needs_tokens else weight for part, weight in zip(mix.parts, mix.weights, strict=True)]
    # With no other reward, the length reward stays, and raises.
    return SummedReward(mix.__name__, mix.parts, weights) if any(weights) else mix
