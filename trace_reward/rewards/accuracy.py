"""Pay for the right final answer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..completions import REASONING_TAGS, Completion, tag_names
from ..grading.grader import Verdict, grade, read_gold
from .base import Reward, check_batch, mean
from .rollouts import Rollout, read_rollouts

_NOT_COLUMNS = {"prompts", "completion_ids", "trainer_state", "log_metric", "log_extra", "environments", "truncated"}


class AccuracyReward(Reward):
    """1.0 for the right final answer, 0.0 for any other, None where the gold is unusable.

    Args:
        strict: Accept only marked answers: a box, `#### x`, `<answer>x</answer>` or "the answer is x". By default a
            finished reply's last number counts too.
        gold_column: By default `solution`, and `answer` where that is absent or unusable.
        reasoning_tags: What lies inside these is never an answer.
        name: The name in the trainer's logs.

    Example:
        >>> AccuracyReward()(["So she pays $1,200.", "\\\\boxed{12}"], solution=["1200", "#### 17"])
        [1.0, 0.0]
    """

    def __init__(
        self,
        *,
        strict: bool = False,
        gold_column: str | None = None,
        reasoning_tags: Iterable[str] = REASONING_TAGS,
        name: str = "accuracy_reward",
    ) -> None:
        super().__init__(name)
        self.strict, self.gold_column, self.reasoning_tags = strict, gold_column, tag_names(reasoning_tags)
        self._last: tuple[object, list[Verdict | None]] = (None, [])

    def __call__(self, completions: Sequence[Completion], **columns: Any) -> list[float | None]:
        rollouts = read_rollouts(completions, columns, self.reasoning_tags)
        verdicts = self._verdicts(rollouts, self._golds(completions, columns))
        unreadable = [verdict is Verdict.UNREADABLE for verdict in verdicts]
        cut_off = [rollout.cut_off for rollout in rollouts]
        metrics = {
            "unreadable": mean(unreadable),
            "truncated": mean(cut_off),
            "gave_up": verdicts.count(Verdict.GAVE_UP),
            "over_limit": sum(rollout.over_limit for rollout in rollouts),
        }
        self._log(columns, metrics)
        self._warn_if_truncated(cut_off)
        self._warn_if_most(
            (flag and not cut for flag, cut in zip(unreadable, cut_off, strict=True)),
            "have no readable answer",
            "Ask in the prompt for the final answer in \\boxed{}.",
        )
        self._warn_if_most(
            (verdict is None for verdict in verdicts),
            "have an unusable gold",
            "A gold is a number, a short expression, or a solution that marks its answer with #### or \\boxed{}.",
        )
        return [None if verdict is None else float(verdict is Verdict.RIGHT) for verdict in verdicts]

    def _verdicts(self, rollouts: list[Rollout], golds: list[str | None]) -> list[Verdict | None]:
        """The last batch is remembered, so that a gate on this reward grades nothing twice."""
        batch = [(rollout.answer, rollout.cut_off, gold) for rollout, gold in zip(rollouts, golds, strict=True)]
        key, verdicts = self._last
        if key != (self.strict, batch):
            verdicts = [
                None if gold is None else grade(reply, gold, strict=self.strict, cut_off=cut_off)
                for reply, cut_off, gold in batch
            ]
            self._last = ((self.strict, batch), verdicts)
        return verdicts

    def _golds(self, completions: Sequence[Completion], columns: Mapping[str, Any]) -> list[str | None]:
        names = ("solution", "answer") if self.gold_column is None else (self.gold_column,)
        found = {name: columns[name] for name in names if columns.get(name) is not None}
        if not found:
            raise ValueError(
                f"{self.__name__} needs the gold answers in a column named {' or '.join(map(repr, names))}. The "
                f"columns present are: {', '.join(sorted(set(columns) - _NOT_COLUMNS)) or 'none'}. Rename one, or use "
                "AccuracyReward(gold_column=...)."
            )
        check_batch(completions, **found)
        return [next(filter(None, map(read_gold, row)), None) for row in zip(*found.values(), strict=True)]
