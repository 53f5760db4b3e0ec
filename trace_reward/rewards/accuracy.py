"""Pay for the right final answer."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..completions import REASONING_TAGS
from ..grading.gold import read_gold
from ..grading.grader import Verdict, grade
from .base import Reward, RewardResult
from .rollout import Rollout


class AccuracyReward(Reward):
    """Pays 1.0 for the right final answer, 0.0 for any other, None where the gold is unusable.

    Args:
        strict: Accept only marked answers: a box, `#### x`, `<answer>x</answer>` or "the answer is x". By default a
            finished reply's last number counts too.
        gold_column: By default `solution`, and `answer` where that is absent or unusable.
        reasoning_tags: What lies inside these is never an answer.
        name: The name in the trainer's logs.
        tokenizer: The policy's. It tells which completions were cut off where the trainer does not.

    Example:
        >>> AccuracyReward()(["So she pays $1,200.", "\\\\boxed{12}"], solution=["1200", "#### 17"])
        [1.0, 0.0]
    """

    kind = "accuracy"
    term_names = ("unreadable", "truncated", "gave_up", "over_limit")
    counted_terms = ("gave_up", "over_limit")
    needs_cut_off = True

    def __init__(
        self,
        *,
        strict: bool = False,
        gold_column: str | None = None,
        reasoning_tags: Iterable[Any] = REASONING_TAGS,
        name: str = "accuracy_reward",
        tokenizer: Any = None,
    ) -> None:
        super().__init__(name, reasoning_tags, tokenizer)
        self.strict, self.gold_column = strict, gold_column
        self.gold_columns = ("solution", "answer", "reward_model") if gold_column is None else (gold_column,)
        self._last: tuple[object, list[Verdict | None]] = (None, [])

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        verdicts = self._verdicts(rollouts)
        self._warn_if_truncated(rollouts)
        self._warn_if_most(
            (v is Verdict.UNREADABLE and not rollout.cut_off for v, rollout in zip(verdicts, rollouts, strict=True)),
            "have no readable answer",
            "Ask in the prompt for the final answer in \\boxed{}.",
        )
        self._warn_if_most(
            (verdict is None for verdict in verdicts),
            "have an unusable gold",
            "A gold is a number, a short expression, or a solution that marks its answer with #### or \\boxed{}.",
        )
        return [
            RewardResult(
                None if verdict is None else float(verdict is Verdict.RIGHT),
                {
                    "unreadable": verdict is Verdict.UNREADABLE,
                    "truncated": bool(rollout.cut_off),
                    "gave_up": verdict is Verdict.GAVE_UP,
                    "over_limit": rollout.over_limit,
                },
            )
            for verdict, rollout in zip(verdicts, rollouts, strict=True)
        ]

    def settings(self) -> dict[str, object]:
        return {**super().settings(), "strict": self.strict, "gold_column": self.gold_column or "default"}

    def _verdicts(self, rollouts: Sequence[Rollout]) -> list[Verdict | None]:
        """Grade a batch. The last one is remembered, so that a gate on this reward grades nothing twice."""
        batch = [(rollout.reply, bool(rollout.cut_off), read_gold(rollout.gold)) for rollout in rollouts]
        key, verdicts = self._last
        if key != (self.strict, batch):
            verdicts = [
                None if gold is None else grade(reply, gold.text, strict=self.strict, cut_off=cut_off)
                for reply, cut_off, gold in batch
            ]
            self._last = ((self.strict, batch), verdicts)
        return verdicts
