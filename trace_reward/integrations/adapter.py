"""What the adapters of verl, OpenRLHF and ms-swift share: a mix that pays one finite number for each sample."""

import logging
import os
import threading
import warnings
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from ..chat.completions import Completion
from ..chat.prompts import has_media
from ..chat.templates import ChatFormat
from ..rewards.base import RewardResult
from ..rewards.gated import GatedReward
from ..rewards.guarded import GuardedTraceReward
from ..rewards.mixes import RewardMix
from ..rewards.rollout import Rollout
from ..scorer import default_tagger
from .options import MIX_VARIABLE, Options

logger = logging.getLogger(__name__)

_adapters: dict[tuple[object, ...], "Adapter"] = {}
_adapters_lock = threading.Lock()


@dataclass(frozen=True)
class Trainer:
    """A trainer's name, whether it shows a rollout's group, and what its user can do about a missing fact."""

    name: str
    gives_group: bool
    question_cure: str
    gold_cure: str
    tokens_cure: str
    unscaled_advantages: str  # Its equivalent of TRL's scale_rewards="none".


class Adapter:
    """Pays a mix under one trainer. It loads at once, so that a mistake shows before training starts.

    Trainers call with one sample from each of many threads. Calls that wait together are evaluated as one batch.
    """

    def __init__(self, trainer: Trainer, options: Options) -> None:
        self.trainer, self.options, self.mix = trainer, options, options.build_mix()
        self.needs_group = any(reward.needs_group for reward in self.mix.reward_funcs)
        if self.needs_group and not trainer.gives_group:
            needy = next(reward.__name__ for reward in self.mix.reward_funcs if reward.needs_group)
            raise ValueError(
                f"{needy} compares a rollout with the rest of its group, and {trainer.name} scores each alone. "
                "Choose a mix or weights without it, or train under TRL or ms-swift."
            )
        self.chat_format = ChatFormat(_load_tokenizer(options.tokenizer)) if options.tokenizer else None
        logger.info("Paying %s", self.mix.signature)  # Reading the signature loads the tagger.
        paid = [reward.reward if isinstance(reward, GatedReward) else reward for reward in self.mix.reward_funcs]
        self._guarded = [reward for reward in paid if isinstance(reward, GuardedTraceReward)]
        for reward in self._guarded:
            reward._warned.add("prompts")  # Its cure for a missing question is TRL's; the trainer's is given here.
        self._warned: set[str] = set()
        self._waiting: deque[tuple[Sequence[Rollout], Future[list[RewardResult]]]] = deque()
        self._lock = threading.Lock()

    def rollout(self, completion: Completion, **facts: Any) -> Rollout:
        """Parse a completion. The `facts` are keywords of `Rollout.from_completion`."""
        facts = {"token_limit": self.options.max_completion_length, "chat_format": self.chat_format, **facts}
        return Rollout.from_completion(completion, reasoning_tags=self.options.reasoning_tags, **facts)

    def pay(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        """Return each rollout's weighted sum, with every reward's value and terms."""
        answer: Future[list[RewardResult]] = Future()
        self._waiting.append((rollouts, answer))
        with self._lock:
            if not answer.done():
                self._pay_waiting()
        return answer.result()

    def check_advantages(self, scaled_by_group: bool) -> None:
        """Warn if the trainer undoes the weights of a mix that was made for unscaled advantages."""
        if scaled_by_group and self.mix.config.get("scale_rewards") == "none":
            self._warn_once(
                "advantages",
                "Advantages are scaled by each group's spread, so among right answers a small shaping weight trains "
                f"at full strength. This mix is meant for {self.trainer.unscaled_advantages}.",
            )

    def _pay_waiting(self) -> None:
        calls = [self._waiting.popleft() for _ in range(len(self._waiting))]
        try:
            results = self._evaluate([rollout for rollouts, _ in calls for rollout in rollouts])
        except BaseException as error:  # Raised in each caller's own thread.
            for _, answer in calls:
                answer.set_exception(error)
            return
        for rollouts, answer in calls:
            answer.set_result(results[: len(rollouts)])
            results = results[len(rollouts) :]

    def _evaluate(self, rollouts: list[Rollout]) -> list[RewardResult]:
        self._say_what_is_missing(rollouts)
        counted = self.mix.evaluate([rollout for rollout in rollouts if rollout.tokens is not None])
        uncounted = _without_length(self.mix).evaluate([rollout for rollout in rollouts if rollout.tokens is None])
        results = {True: iter(counted), False: iter(uncounted)}
        return [next(results[rollout.tokens is not None]) for rollout in rollouts]

    def _say_what_is_missing(self, rollouts: list[Rollout]) -> None:
        rewards, trainer = self.mix.reward_funcs, self.trainer
        lacks = []
        if any(reward.needs_tokens for reward in rewards):
            if any(rollout.tokens is None for rollout in rollouts):
                lacks.append("its length in tokens, so the length reward is left out")
            elif not self.options.max_completion_length and any(not rollout.token_limit for rollout in rollouts):
                lacks.append("the limit on its length, so the length reward assumes its default")
        if any(reward.needs_cut_off for reward in rewards) and any(rollout.cut_off is None for rollout in rollouts):
            lacks.append("a sign of whether it was truncated, so a guess in unfinished working may be paid")
        if lacks:
            self._warn_once("tokens", f"A sample came without {'; and without '.join(lacks)}. {trainer.tokens_cure}")
        if self._guarded and not all(rollout.question or has_media(rollout.prompt) for rollout in rollouts):
            self._warn_once(
                "question",
                "A sample came without its question, so the guards cannot tell its working from another problem's. "
                + trainer.question_cure,
            )
        if any(reward.gold_columns for reward in rewards) and any(_is_blank(rollout.gold) for rollout in rollouts):
            self._warn_once(
                "gold", f"A sample came without a gold, so the rewards that need one pay 0. {trainer.gold_cure}"
            )

    def _warn_once(self, topic: str, message: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            warnings.warn(f"trace_reward under {self.trainer.name}: {message}", stacklevel=2)


def adapter_for(trainer: Trainer, given: Mapping[str, Any]) -> Adapter:
    """Return the process's one adapter for these options, since trainers pass them anew with every sample."""
    key = (trainer.name, repr(given), os.environ.get(MIX_VARIABLE), default_tagger())
    with _adapters_lock:
        if key not in _adapters:
            _adapters[key] = Adapter(trainer, Options.read(given))
        return _adapters[key]


def accuracy_of(result: RewardResult) -> float:
    """The figure by which trainers report a run and filter its groups: accuracy, or the reward if none is paid."""
    return float(result.terms.get("accuracy_reward", result.value or 0.0))


def logged_terms(result: RewardResult) -> dict[str, float]:
    """Each reward's value and terms, as the plain floats that trainers can stack and dump."""
    return {name: float(term) for name, term in result.terms.items()}


def encode(text: str, tokenizer: Any) -> list[int]:
    """A text's tokens. They may differ a little from those that the policy sampled to write it."""
    return tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False, verbose=False)


def _load_tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(name)


def _without_length(mix: RewardMix) -> RewardMix:
    parts = zip(mix.reward_funcs, mix.config["reward_weights"], strict=True)
    weights = {reward: weight for reward, weight in parts if not reward.needs_tokens}
    # With nothing else to pay, the length reward stays, and raises.
    return RewardMix(list(weights), {"reward_weights": list(weights.values())}) if weights else mix


def _is_blank(gold: object) -> bool:
    return gold is None or (isinstance(gold, str) and not gold.strip())
