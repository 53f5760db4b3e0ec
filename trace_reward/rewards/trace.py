"""Pay for the structure of the reasoning, as the paper defines it."""

import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..completions import REASONING_TAGS, Completion, tag_names
from ..elements import abbreviate
from ..scorer import TraceResult, TraceScorer, default_tagger
from .base import Reward, mean
from .collapse import CollapseWatch, repetition
from .rollouts import Rollout, read_rollouts

VERY_SHORT = 2  # Sentences: the most that the formula needs for a perfect score.
_LOGGED_LABELS = 200

_default_scorers: dict[str, TraceScorer] = {}
_default_lock = threading.Lock()


def _default_scorer() -> TraceScorer:
    """One per process, so that the ready rewards share weights and cache."""
    with _default_lock:
        if (tagger := default_tagger()) not in _default_scorers:
            _default_scorers[tagger] = TraceScorer(tagger)
        return _default_scorers[tagger]


class TraceReward(Reward):
    """The TRACE score, in [0, 1], of each completion's reasoning (https://huggingface.co/papers/2605.29656).

    Args:
        scorer: By default a `TraceScorer()`, loaded at the first call.
        name: The name in the trainer's logs.
        reasoning_tags: The tags that enclose reasoning. A completion with none is scored whole.

    Example:
        >>> reward = TraceReward(TraceScorer("compact"))
        >>> reward(["<think>There are 4 bags of 6 apples. So there are 24 apples.</think>24"])
        [1.0]
    """

    _COLLAPSE_CURE = "train on guarded_trace_reward, or gate this reward on accuracy"

    def __init__(
        self,
        scorer: TraceScorer | None = None,
        name: str = "trace_reward",
        *,
        reasoning_tags: Iterable[str] = REASONING_TAGS,
    ) -> None:
        if scorer is not None and not hasattr(scorer, "score"):
            raise TypeError(f"scorer must be a TraceScorer, such as TraceScorer('compact'), got {scorer!r}.")
        super().__init__(name)
        self._scorer, self.reasoning_tags = scorer, tag_names(reasoning_tags)
        self._watch = CollapseWatch()

    @property
    def scorer(self) -> TraceScorer:
        """Reading it loads the default scorer: do so before training to fail early."""
        return _default_scorer() if self._scorer is None else self._scorer

    def __call__(self, completions: Sequence[Completion], **kwargs: Any) -> list[float]:
        scorer = self.scorer
        started = time.perf_counter()
        rollouts = read_rollouts(completions, kwargs, self.reasoning_tags)
        results = scorer.score([rollout.reasoning for rollout in rollouts])
        rewards = self._rewards(results, rollouts, kwargs)
        self._report(results, rollouts, kwargs)
        self._log(kwargs, {"seconds": time.perf_counter() - started})
        return rewards

    def _rewards(self, results: list[TraceResult], rollouts: list[Rollout], kwargs: Mapping[str, Any]) -> list[float]:
        return [result.score for result in results]

    def _report(self, results: list[TraceResult], rollouts: list[Rollout], kwargs: Mapping[str, Any]) -> None:
        repetitions = [repetition(result) for result in results]
        metrics = {
            "state_validity": mean([result.state_validity for result in results]),
            "transition_coherence": mean([result.transition_coherence for result in results]),
            "sentences": mean([len(result.sentences) for result in results]),
            "unlabelled": mean([not sentence.labels for result in results for sentence in result.sentences]),
            "repetition": mean(repetitions),
            "very_short": mean([len(result.sentences) <= VERY_SHORT for result in results]),
            "over_limit": sum(rollout.over_limit for rollout in rollouts),
        }
        self._log(kwargs, metrics)
        if log_extra := kwargs.get("log_extra"):
            log_extra(f"{self.__name__}/labels", [_label_sequence(result) for result in results])
        self._warn_if_truncated(rollout.cut_off for rollout in rollouts)
        self._warn_if_most(
            (not rollout.reasoning and not rollout.over_limit for rollout in rollouts),
            "have empty reasoning, which scores 0",
            "Turn on the chat template's thinking mode, or ask in the prompt for step-by-step reasoning.",
        )
        if collapse := self._watch.update(results, repetitions):
            self._warn_once("collapse", f"{collapse} Read the completions; {self._COLLAPSE_CURE}.")


def _label_sequence(result: TraceResult) -> str:
    shown = " ".join(abbreviate(sentence.labels) for sentence in result.sentences[:_LOGGED_LABELS])
    return shown + " ..." * (len(result.sentences) > _LOGGED_LABELS)
