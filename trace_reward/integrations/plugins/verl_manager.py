"""For verl's `reward.reward_manager`: its own manager, which here also passes on the prompt, length and truncation."""

from functools import partial
from typing import Any

import numpy as np
from verl.experimental.reward_loop.reward_manager.naive import NaiveRewardManager

from ...chat.templates import ChatFormat, text_tokenizer
from ..adapter import adapter_for
from ..verl import FACTS_KEY, VERL, compute_score

_PROMPT_ENDING_TOKENS = 32  # Enough to show whether the template opened a thought.


class TraceRewardManager(NaiveRewardManager):
    """Pays `compute_score`, with the options in `reward.custom_reward_function.reward_kwargs`.

    A `custom_reward_function` of the user's is called instead. It may pass its arguments on to `compute_score`.
    """

    def __init__(self, config: Any, tokenizer: Any, **kwargs: Any) -> None:
        custom = config.reward.custom_reward_function
        if not custom.get("path"):
            options = dict(custom.get("reward_kwargs") or {})
            algorithm = config.algorithm
            scaled = algorithm.adv_estimator == "grpo" and algorithm.norm_adv_by_std_in_grpo
            adapter_for(VERL, options).check_advantages(scaled_by_group=scaled)
            kwargs["compute_score"] = partial(compute_score, **options)
        super().__init__(config, tokenizer, **kwargs)
        self._chat_format = ChatFormat(text_tokenizer(tokenizer))

    async def run_single(self, data: Any) -> dict[str, Any]:
        data = data[-1:]  # As verl does: of several sequences, the last is paid.
        columns = data.non_tensor_batch
        # A copy, since the rollouts of a problem share one dictionary.
        info = {**(data[0].non_tensor_batch.get("extra_info") or {}), FACTS_KEY: self._facts(data[0])}
        data.non_tensor_batch = {**columns, "extra_info": np.array([info], dtype=object)}
        return await super().run_single(data)

    def _facts(self, sample: Any) -> dict[str, Any]:
        prompt, response, mask = (sample.batch[key] for key in ("prompts", "responses", "attention_mask"))
        prompt_ids = prompt[mask[: len(prompt)].bool()].tolist()
        response_ids = response[mask[len(prompt) :].bool()].tolist()
        facts = {
            "rendered_prompt": self.tokenizer.decode(prompt_ids[-_PROMPT_ENDING_TOKENS:]),
            "token_limit": self.config.actor_rollout_ref.rollout.response_length,
            "tokens": len(response_ids),
            "ids": response_ids,
            "chat_format": self._chat_format,
        }
        if (messages := sample.non_tensor_batch.get("raw_prompt")) is not None:
            facts["prompt"] = list(messages)
        return facts
