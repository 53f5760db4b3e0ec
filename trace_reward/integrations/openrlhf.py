"""OpenRLHF's `reward_func`. It needs nothing of OpenRLHF; `plugins.openrlhf_executor` also sees the tokens."""

from collections.abc import Sequence
from typing import Any

# Absolute, since OpenRLHF loads this file by its path.
from trace_reward.chat.rendered import chat_in, response_in, was_cut_off
from trace_reward.integrations.adapter import Adapter, Trainer, adapter_for, encode
from trace_reward.integrations.options import MIX_VARIABLE
from trace_reward.rewards.rollout import Rollout

OPENRLHF = Trainer(
    "OpenRLHF",
    gives_group=False,
    question_hint="Name its column with --data.input_key.",
    gold_hint="Name its column with --data.label_key.",
    tokens_hint=(
        "Use our executor with --train.agent_func_path (docs/trainers.md), or set `tokenizer` and "
        f"`max_completion_length` in {MIX_VARIABLE}."
    ),
    unscaled_advantages="--algo.advantage.estimator dr_grpo",
)


def reward_func(queries: Sequence[str], prompts: Sequence[str], labels: Sequence[Any], **_: Any) -> dict[str, Any]:
    """Score with the `gated` mix, or the one in `$TRACE_REWARD_MIX`.

    Args:
        queries: Each a rendered prompt and its response, with special tokens.
        prompts: The rendered prompts.
        labels: The golds. Where one is unusable, the rewards that need it give 0.

    Returns:
        `rewards`, the weighted sum; `scores`, the accuracy by which groups are filtered; and `extra_logs`, each
        reward's value and terms. Each is a float for the one sample that OpenRLHF passes, and a list for several.
    """
    adapter = adapter_for(OPENRLHF, {})
    warn_of_validation(adapter)
    rows = adapter.evaluate([_read_query(adapter, *sample) for sample in zip(queries, prompts, labels, strict=True)])
    if len(rows) == 1:
        return {"rewards": rows[0].reward, "scores": rows[0].accuracy, "extra_logs": rows[0].terms}
    return {
        "rewards": [row.reward for row in rows],
        "scores": [row.accuracy for row in rows],
        "extra_logs": {name: [row.terms[name] for row in rows] for name in (rows[0].terms if rows else ())},
    }


def warn_of_validation(adapter: Adapter) -> None:
    if adapter.is_shaped:
        adapter.warn_once(
            "Validation reports the shaped reward as pass@k, and picks the best checkpoint by it. For accuracy, use "
            f"our executor, and set `eval_temperature` in {MIX_VARIABLE} to your --eval.temperature."
        )


def read_sample(adapter: Adapter, prompt: str, response: str, label: Any, **facts: Any) -> Rollout:
    facts |= {"gold": label, "columns": {"label": label, "solution": label}}
    return adapter.rollout(response, prompt=chat_in(prompt), rendered_prompt=prompt, **facts)


def _read_query(adapter: Adapter, query: str, prompt: str, label: Any) -> Rollout:
    response = response_in(query, prompt)
    if adapter.chat_format is None:
        return read_sample(adapter, prompt, response, label, cut_off=was_cut_off(response, prompt))
    ids = encode(response, adapter.chat_format.tokenizer)
    text = adapter.chat_format.tokenizer.decode(ids, skip_special_tokens=True)
    return read_sample(adapter, prompt, text, label, ids=ids)
