"""TRACE with guards against the ways in which a policy games it."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from ..completions import REASONING_TAGS
from ..rules import label_matrix, score_matrix
from ..scorer import MAX_CHARACTERS, TraceResult, TraceScorer
from . import guards
from .base import mean
from .rollout import Rollout
from .trace import TraceReward

_TERMS = ("repeated", "ungrounded", "length_factor", "relevance_factor", "conclusion_factor")
_UNSUPPORTED_ANSWER_FACTOR = 0.5
MIN_SENTENCES = 5
_read_question = lru_cache(maxsize=64)(guards.Question.read)


class GuardedTraceReward(TraceReward):
    """TRACE, never more, with idle sentences unlabelled and three factors in [0, 1]. It needs no gold answer.

    Args:
        scorer, name, reasoning_tags, tokenizer: As for `TraceReward`.
        repetition: Sentences that loop, exactly or with new numbers, earn nothing.
        grounding: Stretches that use nothing of the question earn nothing. Reads `prompts`.
        min_sentences: Fewer sentences that earn multiply by `(count / min_sentences) ** 2`. 0 switches this off.
        relevance: Reasoning that shares few terms with the question is scaled towards 0. Reads `prompts`.
        conclusion: A numeric answer that the reasoning never reaches halves the reward.

    Example:
        >>> guarded = GuardedTraceReward(TraceScorer("compact"))
        >>> guarded(["So there are 24 apples."], prompts=["How many apples are in 4 bags of 6?"])[0] < 0.1
        True
    """

    kind = "guarded_trace"
    term_names = (*TraceReward.term_names, "plain", *_TERMS)
    _COLLAPSE_CURE = "if the guarded reward rose too, gate it on accuracy"

    def __init__(
        self,
        scorer: TraceScorer | None = None,
        name: str = "guarded_trace_reward",
        *,
        reasoning_tags: Iterable[Any] = REASONING_TAGS,
        tokenizer: Any = None,
        repetition: bool = True,
        grounding: bool = True,
        min_sentences: int = MIN_SENTENCES,
        relevance: bool = True,
        conclusion: bool = True,
    ) -> None:
        if min_sentences < 0:
            raise ValueError(f"min_sentences must be 0 (no such guard) or more, got {min_sentences}.")
        super().__init__(scorer, name, reasoning_tags=reasoning_tags, tokenizer=tokenizer)
        self.repetition, self.grounding, self.min_sentences = repetition, grounding, min_sentences
        self.relevance, self.conclusion = relevance, conclusion

    def settings(self) -> dict[str, object]:
        switches = ("repetition", "grounding", "min_sentences", "relevance", "conclusion")
        return super().settings() | {name: getattr(self, name) for name in switches}

    def _pay(self, result: TraceResult, rollout: Rollout) -> tuple[float, dict[str, float]]:
        question = _read_question(rollout.question[-MAX_CHARACTERS:])
        if (self.grounding or self.relevance) and not question.terms:
            self._warn_once(
                "prompts",
                "A completion came without a question, so its grounding and relevance were not checked. Pass "
                "`prompts`, or set grounding=False and relevance=False.",
            )
        value, terms = self._guard(result, rollout.reply, question)
        return value, {"plain": result.score, **dict(zip(_TERMS, terms, strict=True))}

    def _guard(self, result: TraceResult, answer: str, question: guards.Question) -> tuple[float, tuple[float, ...]]:
        """The reward, and the value of each of `_TERMS`."""
        tokenize = cache(guards.tokenize)
        sentences = [tokenize(sentence.text) for sentence in result.sentences]
        clear = [False] * len(sentences)
        repeated = guards.repeated(sentences, question) if self.repetition else clear
        ungrounded = guards.ungrounded(sentences, question) if self.grounding and question.terms else clear
        idle = [any(flags) for flags in zip(repeated, ungrounded, strict=True)]
        score = result.score
        if any(idle):
            labels = label_matrix(sentence.labels for sentence in result.sentences)
            labels[idle] = False
            # Unlabelling can also remove bad transitions, which must not pay.
            score = min(score, score_matrix(labels, self.scorer.alpha, self.scorer.rules).score)

        earning = list({tokens for tokens, flag in zip(sentences, idle, strict=True) if not flag})
        length = min(1.0, len(earning) / self.min_sentences) ** 2 if self.min_sentences else 1.0
        relevance = guards.relevance(earning, question) if self.relevance and question.terms else 1.0
        supported = not self.conclusion or guards.reaches_answer(sentences, answer)
        conclusion = 1.0 if supported else _UNSUPPORTED_ANSWER_FACTOR
        return score * length * relevance * conclusion, (
            mean(repeated),
            mean(ungrounded),
            length,
            relevance,
            conclusion,
        )
