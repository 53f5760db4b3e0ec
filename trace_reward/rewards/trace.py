"""Reward the structure of the reasoning, as the paper defines it."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from ..chat.completions import REASONING_TAGS
from ..elements import label_sequence
from ..guards.repetition import looping_share
from ..monitoring.advice import advice
from ..monitoring.collapse import CollapseWatch
from ..monitoring.trends import mean
from ..scorer import TraceResult, TraceScorer, default_scorer, default_tagger, signature_on_cpu
from ..signature import Signature
from .base import Reward, RewardResult
from .rollout import Rollout

VERY_SHORT = 2  # Sentences: the most that the formula needs for a perfect score.
_REPETITION_SAMPLE = 128


class TraceReward(Reward):
    """Gives the TRACE score, in [0, 1], of each completion's reasoning (https://huggingface.co/papers/2605.29656).

    Args:
        scorer: By default a `TraceScorer()`, loaded at the first call.
        name: The name in the trainer's logs.
        reasoning_tags: The tags that enclose reasoning. A completion with none is scored whole.
        tokenizer: The policy's. It tells which completions were cut off where the trainer does not.

    Examples:
        >>> reward = TraceReward(TraceScorer("compact"))
        >>> reward(["<think>There are 4 bags of 6 apples. So there are 24 apples.</think>24"])
        [1.0]
    """

    kind = "trace"
    term_names: tuple[str, ...] = (
        *("state_validity", "transition_coherence", "sentences", "unlabelled"),
        *("repetition", "very_short", "over_limit"),
    )
    note_names: tuple[str, ...] = ("labels",)
    counted_terms = ("over_limit",)

    def __init__(
        self,
        scorer: TraceScorer | None = None,
        name: str = "trace_reward",
        *,
        reasoning_tags: Iterable[Any] = REASONING_TAGS,
        tokenizer: Any = None,
    ) -> None:
        if scorer is not None and not hasattr(scorer, "score"):
            raise TypeError(f"scorer must be a TraceScorer, such as TraceScorer('compact'), got {scorer!r}.")
        super().__init__(name, reasoning_tags, tokenizer)
        self._scorer = scorer

    @property
    def scorer(self) -> TraceScorer:
        """The scorer. Reading it loads the default one: do so before training to fail early."""
        return default_scorer() if self._scorer is None else self._scorer

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        results = self.scorer.score([rollout.parsed.text for rollout in rollouts])
        repetitions = self._repetitions(results, rollouts)
        rewards = []
        for result, rollout, repetition in zip(results, rollouts, repetitions, strict=True):
            value, own_terms = self._value(result, rollout)
            terms = {
                "state_validity": result.state_validity,
                "transition_coherence": result.transition_coherence,
                "sentences": len(result.sentences),
                "unlabelled": mean([not sentence.labels for sentence in result.sentences]),
                "repetition": repetition,
                "very_short": len(result.sentences) <= VERY_SHORT,
                "over_limit": rollout.over_limit,
            }
            rewards.append(RewardResult(value, terms | own_terms, self._notes(result, rollout)))
            rollout.parsed.release()
        self._warn_if_truncated(rollouts)
        self._warn_if_unscorable([rollout.reasoning for rollout in rollouts if not rollout.over_limit])
        return rewards

    def summarize(self, results: Sequence[RewardResult]) -> dict[str, float]:
        """As for any reward, but `unlabelled` is a share of all the batch's sentences."""
        sentences = sum(result.terms["sentences"] for result in results)
        unlabelled = sum(result.terms["unlabelled"] * result.terms["sentences"] for result in results)
        return super().summarize(results) | {"unlabelled": unlabelled / sentences if sentences else math.nan}

    @property
    def signature(self) -> Signature:
        return super().signature.followed_by(getattr(self.scorer, "signature", type(self.scorer).__name__))

    def _repetitions(self, results: Sequence[TraceResult], rollouts: Sequence[Rollout]) -> Iterable[float]:
        """Return each rollout's share of repeated sentences. In a large batch, each gets a sample's mean."""
        step = max(1, math.ceil(len(rollouts) / _REPETITION_SAMPLE))
        shares = list(map(repetition_of, results[::step], rollouts[::step]))
        return shares if step == 1 else [mean(shares)] * len(rollouts)

    def _value(self, result: TraceResult, rollout: Rollout) -> tuple[float, dict[str, float]]:
        """Return a scored rollout's reward, and any further terms behind it."""
        return result.score, {}

    def _notes(self, result: TraceResult, rollout: Rollout) -> dict[str, str]:
        return {"labels": label_sequence([sentence.labels for sentence in result.sentences])}

    def _fingerprint(self) -> str:
        if self._scorer is not None:
            return self.signature
        return super().signature.followed_by(signature_on_cpu(default_tagger()))

    def _forget_calls(self) -> None:
        super()._forget_calls()
        self._watch = CollapseWatch()

    def _warn_of_gaming(self, results: Sequence[RewardResult], is_gated: bool) -> None:
        scores = [result.terms.get("plain", result.value or 0.0) for result in results]
        signs = ([result.terms[term] for result in results] for term in ("sentences", "repetition"))
        if collapse := self._watch.update(scores, *signs):
            self._warn_once("gaming", f"{collapse} {advice(['gated_' * is_gated + self.kind], has_accuracy=None)}")


def repetition_of(result: TraceResult, rollout: Rollout) -> float:
    trace = rollout.parsed.split_as(result.sentences)
    return looping_share(trace.sentences, trace.question)
