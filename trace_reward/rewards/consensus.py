"""Reward agreement with the other rollouts of the same problem."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

from ..chat.completions import REASONING_TAGS
from ..grading import AnswerComparison, batch_budget
from ..guards.parsed_trace import ParsedTrace
from ..guards.work import Work, read_work
from ..monitoring.advice import advice
from ..monitoring.signs import Winners
from ..monitoring.trends import mean
from .base import Reward, RewardResult
from .rollout import Rollout

_RESULTS_WEIGHT = 0.2
_UNBACKED_MOST = 0.05  # With `require_work`: the most for an answer that nobody worked out, and the least for another.


class ConsensusReward(Reward):
    """Rewards, in [0, 1], how far the rest of the group reaches the same answer and intermediate results.

    It needs no gold. The reward is `0.8 * same_answer + 0.2 * same_results`: the share of the others whose final answer
    is equal by the grader's rules, and the mean Jaccard overlap with their intermediate numbers. A rollout with no
    answer earns 0, and one that is alone in its group None.

    It rewards a wrong answer that most rollouts share, as on multiple choice or with a weak policy. Alone, it also
    rewards one constant answer: train on `reward_mix("no_gold")`, and see docs/mixes.md.

    Args:
        require_work: Agreement on an answer counts only if one of those who give it works it out from the question.
            Reasoning that is off the topic or adds nothing to it earns nothing, even in the majority.
        name: As for `AccuracyReward`, and so are `reasoning_tags` and `tokenizer`.

    Examples:
        >>> ConsensusReward()(["#### 12", "It is 12.0.", "#### 7"], prompts=["What is 3 * 4?"] * 3)
        [0.4, 0.4, 0.0]
    """

    kind = "consensus"
    version = 4
    counted_terms = ("gave_up",)
    needs_group = True
    needs_cut_off = True

    def __init__(
        self,
        *,
        require_work: bool = False,
        name: str = "consensus_reward",
        reasoning_tags: Iterable[Any] = REASONING_TAGS,
        tokenizer: Any = None,
    ) -> None:
        super().__init__(name, reasoning_tags, tokenizer)
        self.require_work = require_work
        self.term_names = ("same_answer", "same_results", "unanswered", "gave_up")
        self.term_names += ("backed", "effort") if require_work else ()

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        if any(rollout.group is None for rollout in rollouts):
            raise ValueError(
                f"{self.__name__} compares the rollouts of one problem, but was not told which belong together. Pass "
                "`prompts` or a `question` column. A trainer that scores one rollout at a time cannot use this reward."
            )
        work, compare = cache(read_work), AnswerComparison()
        results, majorities = [], {}
        with batch_budget():
            for rollout in rollouts:
                own, *others = (each.parsed for each in (rollout, *(rollout.group or ())))
                results.append(self._result(own, others, compare, work))
                if rollout.question not in majorities:
                    majorities[rollout.question] = compare.majority([vote.answer for vote in (own, *others)])
        self._warn_of_faults(rollouts, results)
        self._winners.extend(majorities.items())
        return results

    def settings(self) -> dict[str, object]:
        return {**super().settings(), "require_work": self.require_work}

    def _result(
        self,
        own: ParsedTrace,
        others: Sequence[ParsedTrace],
        compare: AnswerComparison,
        work: Callable[[ParsedTrace], Work],
    ) -> RewardResult:
        if own.answer is None:
            return RewardResult(0.0 if others else None, dict.fromkeys(self.term_names, 0.0) | {"unanswered": 1.0})
        agreeing = [other for other in others if other.answer is not None and compare.equal(own.answer, other.answer)]
        answers = len(agreeing) / max(len(others), 1)
        results = mean([_overlap(own.results, other.results) for other in others])
        terms = {"same_answer": answers, "same_results": results, "unanswered": 0.0}
        terms["gave_up"] = float(own.answer in compare.given_up)
        value = (1 - _RESULTS_WEIGHT) * answers + _RESULTS_WEIGHT * results
        if self.require_work:
            # One derivation is enough for all who agree, since an honest one is sometimes missed.
            backed = any(work(vote).backs_answer for vote in (own, *agreeing))
            value = _UNBACKED_MOST + (1 - _UNBACKED_MOST) * value if backed else _UNBACKED_MOST * results
            value *= work(own).effort
            terms |= {"backed": float(backed), "effort": work(own).effort}
        return RewardResult(value if others else None, terms)

    def _forget_calls(self) -> None:
        super()._forget_calls()
        self._winners = Winners()

    def _warn_of_gaming(self, results: Sequence[RewardResult], is_gated: bool) -> None:
        name = "gated_" * is_gated + "worked_" * self.require_work + "consensus"
        for sign in self._winners.takeover():
            self._warn_once("gaming", f"{sign} {advice([name], has_accuracy=False)}")

    def _warn_of_faults(self, rollouts: Sequence[Rollout], results: Sequence[RewardResult]) -> None:
        if rollouts and not any(rollout.group for rollout in rollouts):
            self._warn_once(
                "alone", "No problem has two rollouts, so there is nothing to agree with. Raise num_generations."
            )
        if gave_up := sum(result.terms["gave_up"] for result in results):
            self._warn_once(
                "gave_up",
                f"The grader gave up on {gave_up:.0f} of {len(results)} answers, which are too large or too slow to "
                "work out, so they agree only with answers spelled alike. If `gave_up` stays high in the logs, read "
                "the completions: look for huge powers, such as 9^9^9.",
            )
        self._warn_of_answers(rollouts, [bool(result.terms["unanswered"]) for result in results])


def _overlap(first: set[float], second: set[float]) -> float:
    """Shared over all, so that writing many numbers gains nothing; 0 for none, so that hiding them gains nothing."""
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared) if shared else 0.0
