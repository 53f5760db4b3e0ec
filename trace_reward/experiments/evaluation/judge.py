"""Measure a policy's completions with the rewards of training, which read them as they do there."""

from collections.abc import Sequence

from ...chat.delimiters import REASONING_TAGS
from ...chat.templates import ChatFormat
from ...elements import is_self_check
from ...files.questions import right_letters, row_options
from ...files.records import Record
from ...files.row import Row
from ...grading import read_gold
from ...grading.options import find_options
from ...guards.arithmetic import false_calculations
from ...rewards.accuracy import AccuracyReward
from ...rewards.registry import RewardBuilder
from ...rewards.rollout import Rollout
from ...scorer import TraceScorer
from ...user_code.loading import import_object
from ..problems import Problem
from ..training.dataset import reward_columns
from .arguments import EvalArguments
from .policy import Generation


class Judge:
    """Turns generations into an evaluation's outputs. `rewards` holds each reward under its figure's name."""

    def __init__(self, args: EvalArguments, scorer: TraceScorer) -> None:
        self.scorer = scorer
        self.tags = args.reasoning_tags or REASONING_TAGS
        verifier = import_object(args.verifier) if args.verifier else None
        builder = RewardBuilder(lambda: scorer, reasoning_tags=self.tags, verifier=verifier)
        self.rewards = {name: builder.build(name) for name in ("accuracy", "trace")}
        if verifier is None:
            self.rewards["strict_accuracy"] = AccuracyReward(strict=True, name="strict_accuracy", **builder.parsing)

    def __call__(
        self, generations: Sequence[Generation], problems: Sequence[Problem], chat_format: ChatFormat | None = None
    ) -> list[Record]:
        rollouts = [
            Rollout.from_completion(
                generation.completion,
                reasoning_tags=self.tags,
                question=problem["question"],
                prompt=problem["prompt"],
                rendered_prompt=generation.prompt,
                gold=problem["solution"],
                cut_off=generation.truncated,
                columns=reward_columns(problem) | {"completion_ids": generation.ids, "truncated": generation.truncated},
                ids=generation.ids,
                chat_format=chat_format,
            )
            for generation, problem in zip(generations, problems, strict=True)
        ]
        outputs = list(map(self._output, generations, problems, rollouts))
        for name, reward in self.rewards.items():
            for output, result in zip(outputs, reward.evaluate(rollouts), strict=True):
                output[name] = result.value
        for output, scored in zip(outputs, self.scorer.score(each.parsed.text for each in rollouts), strict=True):
            output["self_check"] = any(is_self_check(sentence.labels) for sentence in scored.sentences)
        return outputs

    def _output(self, generation: Generation, problem: Problem, rollout: Rollout) -> Record:
        return {
            "question": rollout.question,
            "prompt": generation.prompt,
            "completion": generation.completion,
            "tokens": len(generation.ids),
            "truncated": generation.truncated,
            "solution": rollout.gold,
            "chance": _chance(problem),
            "strict_accuracy": None,  # A verifier has no strict form.
            "derived": rollout.parsed.is_derived,  # None where the question asks for no computed answer.
            "false_calculation": any(false_calculations(rollout.parsed.equations)),
        }


def _chance(problem: Problem) -> float:
    """Return the accuracy of a guess among the options, be they the row's or in its question. It is 0 without any."""
    options = row_options(Row("", problem["columns"])) or find_options(problem["question"])
    right = right_letters(read_gold(problem["solution"]), problem["question"], len(options))
    return len(right) / len(options) if options else 0.0
