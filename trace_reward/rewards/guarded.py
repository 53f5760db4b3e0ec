"""TRACE with guards against the ways in which a policy games it."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from typing import Any

from ..chat.completions import REASONING_TAGS
from ..chat.prompts import has_media
from ..guards.repetition import Reading
from ..scorer import TraceResult, TraceScorer
from .guard_report import TERMS, GuardReport, Guards
from .rollout import Rollout
from .trace import TraceReward

MIN_SENTENCES = 5


class GuardedTraceReward(TraceReward):
    """Pays the TRACE score to reasoning that does work, and less to reasoning that only looks like it.

    Idle sentences lose their labels, and the score is then multiplied by factors in [0, 1]. So it never pays more than
    plain TRACE. It needs no gold answer, but reads the question from `prompts` or a `question` column.

    Args:
        scorer, name, reasoning_tags, tokenizer: As for `TraceReward`.
        repetition: Sentences that loop, exactly or with new numbers, earn nothing.
        grounding: Stretches that use nothing of the question earn nothing, and nor does an excess of filler.
        min_sentences: How much reasoning must add to the prompt, unless it works its answer out. A new word counts 1,
            and a formula 4. Less multiplies by `(count / min_sentences) ** 2`. 0 switches this off.
        relevance: Reasoning that shares few terms with the question is scaled towards 0.
        conclusion: A numeric answer that the reasoning never reaches keeps 75%.
        derivation: A computed answer that was not worked out from the question's numbers keeps 10 to 30%,
            and one whose last step is not written out keeps 75%.
        arithmetic: Each false calculation that the trace does not correct keeps 40%.
        decoy: A thought that leaves the work to the reply keeps 30%. These three follow `conclusion` by default.
        loops: A loop inside a sentence costs by its length. It follows `repetition` by default.

    Example:
        >>> guarded = GuardedTraceReward(TraceScorer("compact"))
        >>> guarded(["So there are 24 apples."], prompts=["How many apples are in 4 bags of 6?"])[0] < 0.1
        True
    """

    kind = "guarded_trace"
    version = 2
    term_names = (*TraceReward.term_names, "plain", *TERMS)
    note_names = (*TraceReward.note_names, "cut_off")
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
        derivation: bool | None = None,
        arithmetic: bool | None = None,
        decoy: bool | None = None,
        loops: bool | None = None,
    ) -> None:
        if min_sentences < 0:
            raise ValueError(f"min_sentences must be 0 (no such guard) or more, got {min_sentences}.")
        super().__init__(scorer, name, reasoning_tags=reasoning_tags, tokenizer=tokenizer)
        self.repetition, self.grounding, self.min_sentences = repetition, grounding, min_sentences
        self.relevance, self.conclusion = relevance, conclusion
        self.derivation = conclusion if derivation is None else derivation
        self.arithmetic = conclusion if arithmetic is None else arithmetic
        self.decoy = conclusion if decoy is None else decoy
        self.loops = repetition if loops is None else loops

    def explain(self, rollouts: Sequence[Rollout]) -> list[GuardReport]:
        """Return, for each rollout, what each guard took and from which sentence."""
        results = self.scorer.score([rollout.reasoning for rollout in rollouts])
        return [
            self._guards.report(rollout, result, self._read(result, rollout), self.scorer)
            for rollout, result in zip(rollouts, results, strict=True)
        ]

    def settings(self) -> dict[str, object]:
        return super().settings() | asdict(self._guards)

    @property
    def _guards(self) -> Guards:
        return Guards(**{field.name: getattr(self, field.name) for field in fields(Guards)})

    def _pay(self, result: TraceResult, rollout: Rollout, reading: Reading) -> tuple[float, dict[str, float]]:
        needs_question = self.grounding or self.relevance or self.derivation
        if needs_question and not rollout.question.strip() and not has_media(rollout.prompt):
            self._warn_once(
                "prompts",
                "A completion came without a question, so its grounding, relevance and derivation were not checked. "
                "Pass `prompts` or a `question` column, or set grounding=False, relevance=False and derivation=False.",
            )
        report = self._guards.report(rollout, result, reading, self.scorer)
        return report.value, {"plain": report.plain, **report.terms}

    def _notes(self, result: TraceResult, rollout: Rollout) -> dict[str, str]:
        """A table of completions must say which were cut off, or their rewards cannot be worked out again from it."""
        cut_off = "" if rollout.cut_off is None else str(rollout.cut_off).lower()
        return super()._notes(result, rollout) | {"cut_off": cut_off}
