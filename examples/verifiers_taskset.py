"""A taskset for verifiers that trains on the `gated` mix. With examples/ on the path, its id is `verifiers-taskset`."""

import asyncio
from collections.abc import Iterator

import verifiers.v1 as vf

from trace_reward import Rollout, TraceScorer, reward_mix

__all__ = ["PensTaskset"]

# Give the mix the sampler's `max_tokens`, so that the length reward falls where completions are cut off.
mix = reward_mix("gated", max_completion_length=512, scorer=TraceScorer("compact"))


class PensData(vf.TaskData):
    answer: int


class PensTask(vf.Task[PensData]):
    @vf.reward
    async def gated(self, trace: vf.Trace) -> float:
        # The completion starts at the model's first message, and holds any tool calls and their results.
        nodes = trace.branches[-1].nodes
        start = next((index for index, node in enumerate(nodes) if node.sampled), len(nodes))
        rollout = Rollout.from_completion(
            trace.messages[start:],
            prompt=trace.messages[:start],
            gold=self.data.answer,
            tokens=trace.num_output_tokens,
            cut_off=trace.is_truncated,
        )
        [result] = await asyncio.to_thread(mix.evaluate, [rollout])  # Other rollouts go on meanwhile.
        # TRACE is not computed for a wrong answer. Its figures are then 0, and would drag their averages down.
        is_right = result.terms["accuracy_reward"] > 0
        behind_gate = "gated_guarded_trace_reward/"
        trace.record_metrics({key: term for key, term in result.terms.items() if is_right or behind_gate not in key})
        return result.value or 0.0


class PensTaskset(vf.Taskset[PensTask, vf.TasksetConfig]):
    def load(self) -> Iterator[PensTask]:
        for boxes in range(4, 36):
            question = f"Ann has {boxes} boxes of 6 pens, and gives 3 pens away. How many pens are left?"
            yield PensTask(PensData(prompt=question, answer=boxes * 6 - 3), self.config.task)
