"""verl's `custom_reward_function`. It needs nothing of verl; `plugins.verl_manager` passes it what verl leaves out."""

from collections.abc import Mapping
from typing import Any

from .adapter import Adapter, Trainer, adapter_for, encode

FACTS_KEY = "trace_reward"  # Where in `extra_info` the reward manager puts keywords of `Rollout.from_completion`.

_MANAGER = "Use TraceRewardManager (docs/trainers.md)"
VERL = Trainer(
    "verl",
    gives_group=False,
    question_hint=f"{_MANAGER}, or put it in the data set's extra_info, as `question`.",
    gold_hint="Put it in the data set's reward_model, as `ground_truth`.",
    tokens_hint=f"{_MANAGER}, or set `tokenizer` and `max_completion_length` in reward_kwargs.",
    unscaled_advantages="algorithm.adv_estimator=grpo algorithm.norm_adv_by_std_in_grpo=False",
)
_VERL_KEYWORDS = ("reward_router_address", "reward_model_tokenizer")


def compute_score(
    data_source: Any = None,
    solution_str: str = "",
    ground_truth: Any = None,
    extra_info: Mapping[str, Any] | None = None,
    **reward_kwargs: Any,
) -> dict[str, float]:
    """Score one sample with the `gated` mix, or the one in `reward_kwargs` or `$TRACE_REWARD_MIX`.

    Args:
        data_source: Passed to a verifier, as are the gold, `extra_info` and each of its entries.
        solution_str: The completion.
        ground_truth: The gold. Where it is unusable, the rewards that need it give 0.
        extra_info: Read for `question` or `problem`, and else for `prompt` or `raw_prompt`.
        reward_kwargs: The fields of `Options`.

    Returns:
        `score`, the weighted sum; `acc`; and each reward's value and terms.
    """
    adapter = adapter_for(VERL, {key: value for key, value in reward_kwargs.items() if key not in _VERL_KEYWORDS})
    info = dict(extra_info or {})
    facts = info.pop(FACTS_KEY, None) or _estimated_facts(solution_str, adapter)
    row = {"data_source": data_source, "extra_info": info, "ground_truth": ground_truth, "solution": ground_truth}
    facts = {
        "question": _first(info, "question", "problem"),
        "prompt": _first(info, "prompt", "raw_prompt"),
        **facts,
        "columns": {**info, **facts.get("columns", {}), **row},
    }
    [scores] = adapter.evaluate([adapter.rollout(solution_str, gold=ground_truth, **facts)])
    return {"score": scores.reward, "acc": scores.accuracy, **scores.terms}


def _first(info: Mapping[str, Any], *keys: str) -> Any:
    return next((info[key] for key in keys if info.get(key) is not None), None)


def _estimated_facts(text: str, adapter: Adapter) -> dict[str, Any]:
    """Count the tokens again. verl has stripped the end token, so only the limit shows a truncation."""
    if adapter.chat_format is None:
        return {}
    count = len(encode(text, adapter.chat_format.tokenizer))
    limit = adapter.options.max_completion_length
    cut_off = None if limit is None else count >= limit
    tokens = count if cut_off else count + 1
    return {"tokens": tokens, "cut_off": cut_off, "rendered_prompt": adapter.chat_format.generation_prompt}
