"""For OpenRLHF's `--train.agent_func_path`: its single-turn rollout, paid from the tokens that were sampled."""

import asyncio
from typing import Any

from openrlhf.utils.agent import SingleTurnAgentExecutor

from trace_reward.integrations.adapter import adapter_for
from trace_reward.integrations.openrlhf import OPENRLHF, read_sample, reward_fields


class AgentExecutor(SingleTurnAgentExecutor):
    """Pays what `reward_func` does, but knows each length, limit and truncation.

    An error stops the run with its message. From a `reward_func`, OpenRLHF only logs it and goes on with no reward.
    """

    def __init__(self) -> None:
        super().__init__()
        self._adapter = adapter_for(OPENRLHF, {})

    async def execute(
        self,
        prompt: str,
        label: Any,
        sampling_params: Any,
        max_length: int,
        hf_tokenizer: Any,
        *args: Any,
        **kwargs: Any,
    ) -> dict[str, Any]:
        output = await super().execute(prompt, label, sampling_params, max_length, hf_tokenizer, *args, **kwargs)
        [(start, end)] = output["action_ranges"]
        response = hf_tokenizer.decode(output["observation_tokens"][start:end], skip_special_tokens=True)
        limit = sampling_params.max_tokens or max(1, max_length - start)
        facts = {"tokens": end - start, "token_limit": limit, "cut_off": output["truncated"]}
        rollout = read_sample(self._adapter, prompt, response, label, **facts)
        [result] = await asyncio.to_thread(self._adapter.pay, [rollout])
        fields = reward_fields(result)
        return output | {"reward": fields["rewards"], "scores": fields["scores"], "extra_logs": fields["extra_logs"]}
