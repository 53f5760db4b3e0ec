"""Measure a policy's completions with the rewards of training, which read them as they do there."""

from collections.abc import Sequence

from ...chat.delimiters import REASONING_TAGS
from ...chat.templates import ChatFormat
from ...files.records import Record
from ...guards.arithmetic import false_calculations
from ...rewards.accuracy import AccuracyReward
from ...rewards.registry import RewardBuilder
from ...rewards.rollout import Rollout
from ...scorer import TraceScorer
from ..problems import Problem
from .arguments import EvalArguments
from .policy import Generation


class Judge:
    """Turns generations into an evaluation's outputs. `rewards` holds each reward under its figure's name."""

    def __init__(self, args: EvalArguments, scorer: TraceScorer) -> None:
        self.tags = args.reasoning_tags or REASONING_TAGS
        builder = RewardBuilder(lambda: scorer, reasoning_tags=self.tags)
        self.rewards = {name: builder.build(name) for name in ("accuracy", "trace")}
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
                ids=generation.ids,
                chat_format=chat_format,
            )
            for generation, problem in zip(generations, problems, strict=True)
        ]
        outputs = list(map(self._output, generations, rollouts))
        for name, reward in self.rewards.items():
            for output, result in zip(outputs, reward.evaluate(rollouts), strict=True):
                output[name] = result.value
        return outputs

    def _output(self, generation: Generation, rollout: Rollout) -> Record:
        return {
            "question": rollout.question,
            "prompt": generation.prompt,
            "completion": generation.completion,
            "tokens": len(generation.ids),
            "truncated": generation.truncated,
            "solution": rollout.gold,
            "derived": rollout.parsed.is_derived,  # None where the question asks for no computed answer.
            "false_calculation": any(false_calculations(rollout.parsed.equations)),
        }
