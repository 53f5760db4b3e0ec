"""Reward the right final answer."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..chat.completions import REASONING_TAGS
from ..grading import Gold, Grade, Verdict, batch_budget, grade, read_gold
from ..grading.gold import GOLD_COLUMNS
from ..grading.grader import columns_disagree
from ..surrogates import scrubbed
from .base import Reward, RewardResult, cut_off_note
from .rollout import Rollout


class AccuracyReward(Reward):
    """Gives 1.0 for the right final answer, 0.0 for any other, and None where the gold is unusable.

    The gold's type decides how a reply is read: a number, a choice, yes or no, a time or date, text or an expression.

    Args:
        strict: Accept only marked answers: a box, `#### x`, `<answer>x</answer>` or "the answer is x". By default what
            a finished reply concludes with counts too, such as its last number.
        gold_column: By default `solution`, `answer` or `reward_model`, whichever gives the answer most plainly. Beside
            a `choices` column, a whole number is the index of the right choice.
        reasoning_tags: What lies inside these is never an answer.
        name: The name in the trainer's logs.
        tokenizer: The policy's. It tells which completions were cut off where the trainer does not.

    Examples:
        >>> AccuracyReward()(["So she pays $1,200.", "\\\\boxed{12}"], solution=["1200", "#### 17"])
        [1.0, 0.0]
    """

    kind = "accuracy"
    version = 5
    note_names = ("gold", "answer", "cut_off")  # The gold and the cut-off let a logged run be graded again.
    term_names = ("unreadable", "truncated", "unusable_gold", "gave_up", "over_limit")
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
        self.strict = strict
        self.gold_column = gold_column
        self.gold_columns = GOLD_COLUMNS if gold_column is None else (gold_column,)

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        golds = [read_gold(rollout.gold, rollout.columns.get("choices")) for rollout in rollouts]
        with batch_budget():
            grades = list(map(self._grade, rollouts, golds))
        self._warn_about(rollouts, [each and each.verdict for each in grades])
        return list(map(_result, rollouts, golds, grades))

    def settings(self) -> dict[str, object]:
        return {**super().settings(), "strict": self.strict, "gold_column": self.gold_column or "default"}

    def _grade(self, rollout: Rollout, gold: Gold | None) -> Grade | None:
        if gold is None:
            return None
        return grade(rollout.reply, gold, question=rollout.question, strict=self.strict, cut_off=rollout.cut_off)

    def _warn_about(self, rollouts: Sequence[Rollout], verdicts: list[Verdict | None]) -> None:
        self._warn_of_answers(rollouts, [verdict is Verdict.UNREADABLE for verdict in verdicts])
        if None in verdicts:
            self._warn_once(
                "gold",
                f"{_problem(rollouts[verdicts.index(None)])} has an unusable gold answer, so it is not graded. "
                "`unusable_gold` in the logs is the share of such problems. A gold must be a number, a short "
                "expression, or a solution that marks its answer with #### or \\boxed{}. For unit tests, a checker's "
                "arguments or a list of booleans, write a verifier.",
            )
        if disputed := next((rollout for rollout in rollouts if columns_disagree(rollout.gold)), None):
            self._warn_once(
                "columns",
                f"{_problem(disputed)} has gold columns that disagree. Choose between `solution` and `answer` with "
                "AccuracyReward(gold_column=...).",
            )
        if gave_up := verdicts.count(Verdict.GAVE_UP):
            self._warn_once(
                "gave_up",
                f"The grader gave up on {gave_up} of {len(verdicts)} answers, which ran out of time or memory, and "
                "gave them 0. If `gave_up` stays high in the logs, read the completions: look for huge powers.",
            )


def _result(rollout: Rollout, gold: Gold | None, graded: Grade | None) -> RewardResult:
    verdict, answer = graded or (None, "")
    terms = {
        "unreadable": verdict is Verdict.UNREADABLE,
        "truncated": bool(rollout.cut_off),
        "unusable_gold": gold is None,
        "gave_up": verdict is Verdict.GAVE_UP,
        "over_limit": rollout.over_limit,
    }
    notes = {"gold": gold.text if gold else "", "answer": scrubbed(answer), "cut_off": cut_off_note(rollout)}
    return RewardResult(None if gold is None else float(verdict is Verdict.RIGHT), terms, notes)


def _problem(rollout: Rollout) -> str:
    return f"The problem {rollout.question[:60]!r}" if rollout.question else "A problem"
