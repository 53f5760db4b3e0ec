"""What one of TRL's trainers tells about itself. The rewards read a trainer nowhere else."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .chat.templates import ChatFormat, listed, text_tokenizer


@dataclass(frozen=True)
class TrainerInfo:
    """A trainer's settings at one call. Where no trainer can be seen, each field has its default."""

    identity: int | None = None
    chat_format: ChatFormat | None = None
    token_limit: int | None = None
    group_size: int | None = None
    rewards: Sequence[Any] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)  # Its config.
    logged: Collection[str] = ()  # The metrics that rewards have logged for this batch so far.
    is_watched: bool = False  # Whether it has a RewardWatch, which warns of gaming.
    is_evaluating: bool | None = None  # None if it has no evaluation set.

    @classmethod
    def behind(cls, log_metric: object) -> "TrainerInfo":
        """Read the trainer whose method `log_metric` is. TRL gives a reward no other way to its limit or tokenizer."""
        trainer: Any = getattr(log_metric, "__self__", None)
        if not hasattr(trainer, "processing_class"):
            return cls()
        settings = getattr(getattr(trainer, "args", None), "__dict__", {})
        callbacks = getattr(getattr(trainer, "callback_handler", None), "callbacks", ())
        is_evaluating = hasattr(trainer, "model") and not trainer.model.training  # TRL's own test.
        group_size = getattr(trainer, "num_generations", None)
        return cls(
            identity=id(trainer),
            chat_format=None if trainer.processing_class is None else _chat_format(trainer, settings),
            token_limit=settings.get("max_completion_length"),
            group_size=getattr(trainer, "num_generations_eval", group_size) if is_evaluating else group_size,
            rewards=getattr(trainer, "reward_funcs", ()),
            settings=settings,
            logged=getattr(trainer, "_pending_metrics", ()),
            is_watched=any(getattr(callback, "warns_of_gaming", False) for callback in callbacks),
            is_evaluating=None if getattr(trainer, "eval_dataset", None) is None else is_evaluating,
        )

    @property
    def is_known(self) -> bool:
        return self.identity is not None


def _chat_format(trainer: Any, settings: Mapping[str, Any]) -> ChatFormat:
    given = settings.get("generation_kwargs") or {}
    if ids := getattr(trainer, "eos_token_ids", None):
        ids = [*ids, *listed(given.get("stop_token_ids")), *listed(given.get("eos_token_id"))]
    strings = [*listed(given.get("stop")), *listed(given.get("stop_strings"))]  # vLLM's name, and transformers'.
    tokenizer = text_tokenizer(trainer.processing_class)
    return ChatFormat(tokenizer, getattr(trainer, "chat_template_kwargs", None), ids, strings)
