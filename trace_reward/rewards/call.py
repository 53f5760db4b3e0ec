"""TRL's trainers: their call becomes Rollouts, and the results go to their logs."""

import random
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..chat.templates import end_token_ids, generation_prompt, text_tokenizer
from .base import Reward
from .gated import GatedReward, gated_value
from .ranks import check_ranks_agree, gather, grouped, is_distributed
from .rollout import Rollout

Keywords = Mapping[str, Any]

_LOGGERS = ("log_metric", "log_extra")
_NOT_COLUMNS = {"prompts", "completion_ids", "trainer_state", "environments", "truncated", *_LOGGERS}
_agreed_across_ranks: weakref.WeakSet[Reward] = weakref.WeakSet()


def call_reward(reward: Reward, completions: Sequence[Any], kwargs: Keywords) -> list[float | None]:
    """Evaluate a reward on a trainer's call, and log its terms under the reward's name."""
    if isinstance(reward, GatedReward):
        return _call_gated(reward, completions, kwargs)
    if reward not in _agreed_across_ranks and _runs_on_all_ranks(kwargs):
        check_ranks_agree(reward.__name__, reward.signature)
        _agreed_across_ranks.add(reward)
    started = time.perf_counter()
    results = reward.evaluate(read_rollouts(reward, completions, kwargs))
    if log_metric := kwargs.get("log_metric"):
        for key, value in {**reward.summarize(results), "seconds": time.perf_counter() - started}.items():
            log_metric(f"{reward.__name__}/{key}", float(value))
    if log_extra := kwargs.get("log_extra"):
        for key in reward.note_names:
            log_extra(f"{reward.__name__}/{key}", [result.notes[key] for result in results])
    return [result.value for result in results]


def read_rollouts(reward: Reward, completions: Sequence[Any], kwargs: Keywords) -> list[Rollout]:
    """Turn a trainer's call into the Rollouts that `reward` needs."""
    if isinstance(completions, str | Mapping):
        raise TypeError("`completions` must be a list with one entry per rollout. Wrap a single one in a list.")
    count, trainer = len(completions), _trainer(kwargs)
    if reward.needs_tokens and kwargs.get("completion_ids") is None:
        raise ValueError(
            f"{reward.__name__} counts tokens, so it needs `completion_ids`. TRL's trainers pass them; elsewhere, "
            'pass completion_ids=tokenizer(completions)["input_ids"].'
        )
    tokenizer = text_tokenizer(getattr(trainer, "processing_class", reward.tokenizer))
    limit = getattr(getattr(trainer, "args", None), "max_completion_length", None)
    tokens = [None if ids is None else _token_count(ids, tokenizer) for ids in _column(kwargs, "completion_ids", count)]
    if not reward.needs_text:
        return [Rollout(tokens=length, token_limit=limit) for length in tokens]

    prompts, questions = _column(kwargs, "prompts", count), _column(kwargs, "question", count)
    golds, cut_off = _golds(reward, kwargs, count), _cut_off(reward, kwargs, tokenizer, count)
    is_chat = [prompt is not None and not isinstance(prompt, str) for prompt in prompts]
    rendered = generation_prompt(tokenizer, getattr(trainer, "chat_template_kwargs", None)) if any(is_chat) else None
    rollouts = [
        Rollout.from_completion(
            completion,
            reasoning_tags=reward.reasoning_tags,
            question=questions[row],
            prompt=prompts[row],
            rendered_prompt=rendered if is_chat[row] else None,
            gold=golds[row],
            tokens=tokens[row],
            token_limit=limit,
            cut_off=cut_off[row],
        )
        for row, completion in enumerate(completions)
    ]
    if not reward.needs_group or (kwargs.get("prompts") is None and kwargs.get("question") is None):
        return rollouts
    return grouped(rollouts, size=_group_size(trainer), across_ranks=_runs_on_all_ranks(kwargs))


def shuffle_across_ranks(values: list[float], kwargs: Keywords, seed: int) -> list[float]:
    """Deal all ranks' values out at random, and return this rank's share."""
    slices, rank = gather(values) if _runs_on_all_ranks(kwargs) else ([values], 0)
    dealt = [value for part in slices for value in part]
    # Seeded by the step, so that all ranks agree and a resumed run deals the same hands.
    random.Random(f"{seed}/{kwargs['trainer_state'].global_step}").shuffle(dealt)
    return dealt[sum(map(len, slices[:rank])) :][: len(values)]


def _trainer(kwargs: Keywords) -> Any:
    """Find the trainer. TRL tells a reward neither its limit nor its template, but the logger is a method of it."""
    owner = getattr(kwargs.get("log_metric"), "__self__", None)
    return owner if hasattr(owner, "processing_class") else None


def _column(kwargs: Keywords, name: str, count: int) -> Sequence[Any]:
    """Return a keyword's value for each completion, all None if it is absent."""
    if (column := kwargs.get(name)) is None:
        return [None] * count
    if isinstance(column, str | Mapping) or not hasattr(column, "__len__") or len(column) != count:
        raise ValueError(f"`{name}` must be a list with one entry for each of the {count} completions.")
    return list(column)


def _golds(reward: Reward, kwargs: Keywords, count: int) -> list[dict[str, Any] | None]:
    if not reward.gold_columns:
        return [None] * count
    found = {name: _column(kwargs, name, count) for name in reward.gold_columns if kwargs.get(name) is not None}
    if not found:
        raise ValueError(
            f"{reward.__name__} needs the gold answers in a column named "
            f"{' or '.join(map(repr, reward.gold_columns))}. The columns present are: "
            f"{', '.join(sorted(set(kwargs) - _NOT_COLUMNS)) or 'none'}. Rename one, or use "
            "AccuracyReward(gold_column=...)."
        )
    return [{name: column[row] for name, column in found.items()} for row in range(count)]


def _token_count(ids: Sequence[int], tokenizer: Any) -> int:
    """Count a completion's tokens, without the padding that OnlineDPO leaves on."""
    count, padding = len(ids), getattr(tokenizer, "pad_token_id", None)
    while padding is not None and count and ids[count - 1] == padding:
        count -= 1
    if count < len(ids) and padding == tokenizer.eos_token_id:
        count += 1  # The first of them ended the completion.
    return count


def _cut_off(reward: Reward, kwargs: Keywords, tokenizer: Any, count: int) -> list[bool | None]:
    """Apply TRL's rule: a completion was cut off if its last token is neither an end token nor padding.

    Its length does not tell, because vLLM also stops at `max_model_len`.
    """
    if kwargs.get("truncated") is not None:
        return [None if flag is None else bool(flag) for flag in _column(kwargs, "truncated", count)]
    if kwargs.get("completion_ids") is None:
        return [None] * count
    if tokenizer is None:
        if reward.needs_cut_off and (kwargs.get("log_metric") is None or "trainer_state" in kwargs):
            reward._warn_once(
                "cut_off",
                "This trainer does not say which completions were cut off, so a guess in an unfinished thought may "
                f"be paid. Give the reward the policy's tokenizer: {type(reward).__name__}(tokenizer=...).",
            )
        return [None] * count
    ends = {*(getattr(_trainer(kwargs), "eos_token_ids", None) or end_token_ids(tokenizer)), tokenizer.pad_token_id}
    return [len(ids) > 0 and int(ids[-1]) not in ends for ids in kwargs["completion_ids"]]


def _group_size(trainer: Any) -> int | None:
    size = getattr(trainer, "num_generations", None)
    evaluating = size is not None and getattr(trainer, "is_in_train", False) and not trainer.model.training
    return getattr(trainer, "num_generations_eval", size) if evaluating else size


def _runs_on_all_ranks(kwargs: Keywords) -> bool:
    """Whether every rank makes this call. Outside a trainer one rank may call alone, and must not wait for others."""
    return is_distributed() and (_trainer(kwargs) is not None or "trainer_state" in kwargs)


def _call_gated(reward: GatedReward, completions: Sequence[Any], kwargs: Keywords) -> list[float | None]:
    """Call the two parts as TRL would, since either may be any TRL reward function."""
    loggers = {name: _PrefixedLogger(kwargs[name], reward.__name__) for name in _LOGGERS if kwargs.get(name)}
    gates, values = (
        part(completions=completions, **{**kwargs, **loggers}) for part in (reward.accuracy, reward.reward)
    )
    return [gated_value(gate, value) for gate, value in zip(gates, values, strict=True)]


class _PrefixedLogger:
    """Logs under a prefix. It keeps a gate's parts apart from their own logs: a column logged twice breaks TRL."""

    def __init__(self, log: Callable[[str, Any], None], prefix: str) -> None:
        self._log, self._prefix = log, prefix
        self.__self__ = getattr(log, "__self__", None)

    def __call__(self, key: str, value: Any) -> None:
        self._log(f"{self._prefix}/{key}", value)
