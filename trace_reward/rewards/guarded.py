"""TRACE with guards against the ways in which a policy games it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, fields, replace
from typing import Any

from ..chat.completions import REASONING_TAGS, Completion
from ..guards.checks import Guards, uncorrected_calculations
from ..scorer import TraceResult, TraceScorer
from .base import cut_off_note
from .call import Call
from .guard_report import TERMS, GuardReport, guard_report
from .rollout import Rollout
from .trace import TraceReward

MIN_CONTRIBUTION = 5


class GuardedTraceReward(TraceReward):
    """Gives the TRACE score to reasoning that does work, and less to reasoning that only looks like it.

    Doubts and checks are left out of the score, unless they go on and on, so it can be higher than plain TRACE. Then
    the guards apply: repeated and off-topic sentences lose their labels, and the score is multiplied by factors in
    [0, 1]. Of `derivation`, `stated_answer`, `min_contribution` and `decoy`, only the strictest applies.
    The reward needs no gold answer, but reads the question from `prompts` or a `question` column.

    Args:
        scorer: As for `TraceReward`, and so are `name`, `reasoning_tags` and `tokenizer`.
        repetition: Sentences that loop, exactly or with new numbers, lose their labels.
        grounding: Stretches that use nothing of the question lose their labels, and so does an excess of filler.
        min_contribution: How much the reasoning must add to the question, unless it works its answer out; by default 5.
            A new word counts 1, and a formula 4. Less multiplies the score by `(count / min_contribution) ** 2`.
            0 switches this off.
        relevance: Reasoning that shares few terms with the question is scaled towards 0.
        stated_answer: A thought that ends on another answer than its reply keeps 25%, and one that never writes the
            reply's number 75%.
        derivation: A computed answer to which no steps lead keeps 10 to 30%.
        arithmetic: Each false calculation that the trace does not correct keeps 40%.
        decoy: A thought that leaves the work to the reply keeps 30%.
        loops: A loop inside a sentence is penalized by its length. By default it follows `repetition`.
        answer_checks: The default of `stated_answer`, `derivation`, `arithmetic` and `decoy`, which is True.

    Examples:
        >>> guarded = GuardedTraceReward(TraceScorer("compact"))
        >>> guarded(["So there are 24 apples."], prompts=["How many apples are in 4 bags of 6?"])[0] < 0.1
        True
    """

    kind = "guarded_trace"
    version = 5
    term_names = (*TraceReward.term_names, *TERMS)
    note_names = (*TraceReward.note_names, "cut_off")

    def __init__(
        self,
        scorer: TraceScorer | None = None,
        name: str = "guarded_trace_reward",
        *,
        reasoning_tags: Iterable[Any] = REASONING_TAGS,
        tokenizer: Any = None,
        repetition: bool = True,
        grounding: bool = True,
        min_contribution: int = MIN_CONTRIBUTION,
        relevance: bool = True,
        stated_answer: bool | None = None,
        derivation: bool | None = None,
        arithmetic: bool | None = None,
        decoy: bool | None = None,
        loops: bool | None = None,
        answer_checks: bool = True,
    ) -> None:
        if min_contribution < 0:
            raise ValueError(f"min_contribution must be 0 (no such guard) or more, got {min_contribution}.")
        super().__init__(scorer, name, reasoning_tags=reasoning_tags, tokenizer=tokenizer)
        stated_answer, derivation, arithmetic, decoy = (
            answer_checks if switch is None else switch for switch in (stated_answer, derivation, arithmetic, decoy)
        )
        loops = repetition if loops is None else loops
        self._guards = Guards(
            repetition, grounding, min_contribution, relevance, stated_answer, derivation, arithmetic, loops, decoy
        )

    def explain(
        self, rollouts: Sequence[Rollout] | Sequence[Completion], prompts: Sequence[Completion] | None = None
    ) -> list[GuardReport]:
        """Return, for each rollout or completion, the penalty of each guard and the sentences that it applies to.

        `prompts` holds one prompt for each completion. A `Rollout` has its own.
        """
        given = Call(rollouts, {"prompts": prompts}).column("prompts")
        parsed = [
            each
            if isinstance(each, Rollout)
            else Rollout.from_completion(each, prompt=prompt, reasoning_tags=self.reasoning_tags)
            for each, prompt in zip(rollouts, given, strict=True)
        ]
        reports = []
        for rollout, result in zip(parsed, self.scorer.score([each.parsed.text for each in parsed]), strict=True):
            report = guard_report(self._guards, rollout, result, self.scorer)
            if report.factors["arithmetic"] < 1:
                false = uncorrected_calculations(rollout.parsed.split_as(result.sentences))
                report = replace(report, false_calculations=list(false))
            reports.append(report)
        return reports

    def settings(self) -> dict[str, object]:
        return super().settings() | asdict(self._guards)

    def _value(self, result: TraceResult, rollout: Rollout) -> tuple[float, dict[str, float]]:
        report = guard_report(self._guards, rollout, result, self.scorer)
        needs_question = self._guards.grounding or self._guards.relevance or self._guards.derivation
        if needs_question and report.question_unseen and not rollout.parsed.has_media:
            self._warn_once(
                "question",
                "No question was found in a completion's prompt, so the guards grounding, relevance and derivation "
                "were skipped. `question_unseen` in the logs is the share of such completions. Beside `prompts`, give "
                "the problem without instructions in a `question` column, or switch those three guards off.",
            )
        return report.value, report.terms

    def _notes(self, result: TraceResult, rollout: Rollout) -> dict[str, str]:
        return super()._notes(result, rollout) | {"cut_off": cut_off_note(rollout)}


def guard_arguments(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the guarded reward's arguments for a config's `guards_off` and `guard_min_contribution`."""
    switches = [*(guard.name for guard in fields(Guards)), "answer_checks"]
    off = config.get("guards_off") or []
    if not isinstance(off, list) or any(name not in switches for name in off):
        raise ValueError(f"guards_off must be a list of guards, got {off!r}. The guards are: {', '.join(switches)}.")
    least = config.get("guard_min_contribution", MIN_CONTRIBUTION)
    if type(least) is not int or least < 0:
        raise ValueError(f"guard_min_contribution must be a whole number from 0, got {least!r}.")
    return dict.fromkeys(off, False) | {"min_contribution": 0 if "min_contribution" in off else least}
