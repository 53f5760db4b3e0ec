"""OpenRLHF's `reward_func`. It needs nothing of OpenRLHF; `plugins.openrlhf_executor` pays the same from its tokens."""

from collections.abc import Sequence
from typing import Any

from trace_reward.chat.rendered import chat_in, response_in, was_cut_off

# Absolute, since OpenRLHF loads this file by its path.
from trace_reward.integrations.adapter import (
    Adapter,
    Trainer,
    accuracy_of,
    adapter_for,
    encode,
    logged_terms,
)
from trace_reward.integrations.options import MIX_VARIABLE
from trace_reward.rewards.base import RewardResult
from trace_reward.rewards.rollout import Rollout

OPENRLHF = Trainer(
    "OpenRLHF",
    gives_group=False,
    question_cure="Name its column with --data.input_key.",
    gold_cure="Name its column with --data.label_key.",
    tokens_cure=(
        "Use our executor with --train.agent_func_path (docs/trainers.md), or set `tokenizer` and "
        f"`max_completion_length` in {MIX_VARIABLE}."
    ),
    unscaled_advantages="--algo.advantage.estimator dr_grpo",
)


def reward_func(queries: Sequence[str], prompts: Sequence[str], labels: Sequence[Any], **_: Any) -> dict[str, Any]:
    """Pay the `gated` mix, or the one in `$TRACE_REWARD_MIX`.

    Args:
        queries: Each a rendered prompt and its response, with special tokens.
        prompts: The rendered prompts.
        labels: The golds. Where one is unusable, the rewards that need it pay 0.

    Returns:
        `rewards`, the weighted sum; `scores`, the accuracy by which groups are filtered; and `extra_logs`, each
        reward's value and terms. Each is a float for the one sample that OpenRLHF passes, and a list for several.
    """
    adapter = adapter_for(OPENRLHF, {})
    samples = zip(queries, prompts, labels, strict=True)
    rows = [reward_fields(result) for result in adapter.pay([_read_query(adapter, *sample) for sample in samples])]
    if len(rows) == 1:
        return rows[0]
    logs = [row["extra_logs"] for row in rows]
    return {
        "rewards": [row["rewards"] for row in rows],
        "scores": [row["scores"] for row in rows],
        "extra_logs": {name: [log[name] for log in logs] for name in (logs[0] if logs else ())},
    }


def read_sample(adapter: Adapter, prompt: str, response: str, label: Any, **facts: Any) -> Rollout:
    return adapter.rollout(response, prompt=chat_in(prompt), rendered_prompt=prompt, gold=label, **facts)


def reward_fields(result: RewardResult) -> dict[str, Any]:
    return {"rewards": float(result.value or 0.0), "scores": accuracy_of(result), "extra_logs": logged_terms(result)}


def _read_query(adapter: Adapter, query: str, prompt: str, label: Any) -> Rollout:
    response = response_in(query, prompt)
    if adapter.chat_format is None:
        return read_sample(adapter, prompt, response, label, cut_off=was_cut_off(response, prompt))
    ids = encode(response, adapter.chat_format.tokenizer)
    text = adapter.chat_format.tokenizer.decode(ids, skip_special_tokens=True)
    return read_sample(adapter, prompt, text, label, tokens=len(ids), ids=ids)
