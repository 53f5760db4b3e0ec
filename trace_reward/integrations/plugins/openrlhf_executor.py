"""For OpenRLHF's `--train.agent_func_path`: its single-turn rollout, scored from the sampled tokens."""

import asyncio
from typing import Any

from openrlhf.utils.agent import SingleTurnAgentExecutor

from trace_reward.chat.templates import ChatFormat, text_tokenizer
from trace_reward.integrations.adapter import adapter_for
from trace_reward.integrations.openrlhf import OPENRLHF, read_sample, warn_of_validation


class AgentExecutor(SingleTurnAgentExecutor):
    """Returns what `reward_func` does, but knows each length, limit and truncation.

    An error stops the run with its message. From a `reward_func`, OpenRLHF only logs it and goes on with no reward.
    """

    def __init__(self) -> None:
        super().__init__()
        self._adapter = adapter_for(OPENRLHF, {})
        self._chat_format: ChatFormat | None = None
        if self._adapter.options.eval_temperature is None:
            warn_of_validation(self._adapter)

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
        adapter = self._adapter
        # Its temperature is all that tells a validation sample from a training one.
        is_validation = adapter.options.eval_temperature == getattr(sampling_params, "temperature", "unknown")
        if self._chat_format is None:
            if is_validation:
                adapter.warn_once(
                    "The first sample has `eval_temperature`, and so gets accuracy alone. It must differ from "
                    "--rollout.temperature, or training gets no shaping."
                )
            self._chat_format = ChatFormat(text_tokenizer(hf_tokenizer))
        output = await super().execute(prompt, label, sampling_params, max_length, hf_tokenizer, *args, **kwargs)
        [(start, end)] = output["action_ranges"]
        ids, limit = output["observation_tokens"][start:end], sampling_params.max_tokens or max(1, max_length - start)
        facts = {"ids": ids, "token_limit": limit, "cut_off": output["truncated"], "chat_format": self._chat_format}
        rollout = read_sample(adapter, prompt, hf_tokenizer.decode(ids, skip_special_tokens=True), label, **facts)
        [scores] = await asyncio.to_thread(adapter.evaluate, [rollout])
        reward = scores.accuracy if is_validation else scores.reward
        return output | {"reward": reward, "scores": scores.accuracy, "extra_logs": scores.terms}
