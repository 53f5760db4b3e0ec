"""For verl's `reward.reward_manager`: its own manager, which here also passes on the prompt, tokens and columns."""

from functools import partial
from typing import Any

import numpy as np
import ray
import torch
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
from verl import DataProto
from verl.experimental.reward_loop.reward_manager.naive import NaiveRewardManager

from ...chat.templates import ChatFormat, text_tokenizer
from ...scorer import default_tagger
from ...tagging.remote import RemoteTagger, is_address
from ..adapter import adapter_for
from ..verl import FACTS_KEY, VERL, compute_score

_PROMPT_ENDING_TOKENS = 32  # Enough to show whether the template opened a thought.


class TraceRewardManager(NaiveRewardManager):
    """Calls `compute_score`, with the options in `reward.custom_reward_function.reward_kwargs`.

    A `custom_reward_function` of the user's is called instead. It may pass its arguments on to `compute_score`.
    """

    def __init__(self, config: Any, tokenizer: Any, **kwargs: Any) -> None:
        custom, algorithm = config.reward.custom_reward_function, config.algorithm
        if custom.get("path") in (None, "", f"pkg://{compute_score.__module__}"):
            options = dict(custom.get("reward_kwargs") or {})
            adapter, group_filter = adapter_for(VERL, options), algorithm.get("filter_groups") or {}
            adapter.check_advantages(scaled_by_group=_scales_by_group(algorithm))
            by_reward = group_filter.get("enable") and group_filter.get("metric") in ("reward", "score")
            adapter.check_group_filter(bool(by_reward), "Set algorithm.filter_groups.metric=acc.")
            kwargs["compute_score"] = partial(compute_score, **options)
        super().__init__(config, tokenizer, **kwargs)
        self._chat_format = ChatFormat(text_tokenizer(tokenizer))

    async def run_single(self, data: Any) -> dict[str, Any]:
        data = data[-1:]  # As verl does: of several sequences, the last is scored.
        row, (prompt, response) = data[0].non_tensor_batch, _unpadded(data[0])
        facts = {
            "rendered_prompt": self.tokenizer.decode(prompt[-_PROMPT_ENDING_TOKENS:]),
            "token_limit": self.config.actor_rollout_ref.rollout.response_length,
            "ids": response.tolist(),
            "chat_format": self._chat_format,
            "columns": row,
        }
        if row.get("raw_prompt") is not None:
            facts["prompt"] = list(row["raw_prompt"])
        # A copy, since the rollouts of a problem share one dictionary.
        info = np.array([{**(row.get("extra_info") or {}), FACTS_KEY: facts}], dtype=object)
        tensors = {"responses": response[None], "attention_mask": torch.ones_like(response)[None]}
        return await super().run_single(DataProto.from_dict(tensors, {**data.non_tensor_batch, "extra_info": info}))


def _unpadded(sample: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Return a sample's prompt and response. An agent loop states their lengths, and its mask fits neither."""
    prompt, response, row = sample.batch["prompts"], sample.batch["responses"], sample.non_tensor_batch
    if "response_len" in row:
        return prompt[: row["prompt_len"]], response[: row["response_len"]]
    mask = sample.batch["attention_mask"].bool()
    return prompt[mask[: len(prompt)]], response[mask[len(prompt) :]]


def _scales_by_group(algorithm: Any) -> bool:
    """verl does not pass `norm_adv_by_std_in_grpo` to two of these estimators, so they always scale."""
    if algorithm.adv_estimator in ("grpo", "grpo_passk"):
        return bool(algorithm.norm_adv_by_std_in_grpo)
    return algorithm.adv_estimator in ("grpo_vectorized", "gdpo")


def _check_tagger_from_every_node(address: str) -> None:
    task = ray.remote(lambda: RemoteTagger(address).name)
    for node in (node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")):
        on_node = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
        try:
            ray.get(task.options(num_cpus=0, scheduling_strategy=on_node).remote())
        except ConnectionError as error:
            raise ConnectionError(
                f"The node {node['NodeManagerAddress']} cannot reach the tagger at {address}, so verl would "
                "drop its rollouts. Start `trace-reward serve`; on several nodes, give an address that all can reach."
            ) from error


# verl's driver imports this file and builds no manager. Only an error there stops the run: a worker's is just logged.
if ray.is_initialized() and is_address(default_tagger()):
    _check_tagger_from_every_node(default_tagger())
