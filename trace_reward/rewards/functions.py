"""Use a TRL reward function, plain or async, as a Reward or as the verifier that stands for accuracy."""

import inspect
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

from ..chat.messages import as_dicts
from ..user_code.calling import check_unit_interval, checked_values, copied, in_background, name_of
from ..user_code.digest import CodeDigest, digest_code
from .base import Reward, RewardResult
from .batch import Batch
from .call import log_nothing
from .rollout import Rollout

RewardFunction = Callable[..., Any]
NO_COLUMN = "A run's log lacks the data set's columns. To use this reward's logged values, give its logged name."


class FunctionReward(Reward):
    """Calls a TRL reward function, under any trainer, and checks what it returns.

    Two of these on one function are equal, so that they share its run on a batch.
    """

    kind = "function"

    def __init__(self, function: RewardFunction) -> None:
        if not callable(function) or inspect.isclass(function):
            raise TypeError(f"Expected a reward function such as f(completions, **kwargs), got {function!r}.")
        super().__init__(name_of(function))
        self.function = function
        self._code = CodeDigest({}, []) if isinstance(function, Reward) else digest_code(function)

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        return self.results(Batch(rollouts))

    def settings(self) -> dict[str, object]:
        return {"function": str(getattr(self.function, "signature", self.__name__))}

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and bool(other.function == self.function)

    def __hash__(self) -> int:
        return hash(self.__name__)

    def _code_digest(self) -> CodeDigest:
        return self._code  # As it was before any call could change what it binds.

    def _start(self, batch: Batch) -> None:
        if any(map(inspect.iscoroutinefunction, (self.function, type(self.function).__call__))):
            self._returned(batch)

    def _compute(self, batch: Batch, wanted: Sequence[bool] | None) -> list[RewardResult]:
        """Give the function every completion, as TRL does: its value for one may depend on the others."""
        values = self._returned(batch)
        values = values.result() if isinstance(values, Future) else values
        return list(map(RewardResult, checked_values(self.__name__, values, len(batch))))

    def _returned(self, batch: Batch) -> Any:
        """Call the function, once for a batch. An async one goes on running, and returns a Future."""

        def call() -> Any:
            values = self.function(**copied(self._keywords(batch))) if len(batch) else []
            return in_background(values) if inspect.isawaitable(values) else values

        return batch.once(("returned", self), call)

    def _keywords(self, batch: Batch) -> dict[str, Any]:
        """Return the keywords of the trainer's call, or else those that TRL would pass."""
        if call := batch.call:
            logs_elsewhere = self.function in call.trainer.rewards  # A column logged twice shifts TRL's table.
            return call.keywords | ({"log_extra": log_nothing} if logs_elsewhere else {})
        keywords = _keywords_of(batch.rollouts)
        try:
            inspect.signature(self.function, follow_wrapped=False).bind(**keywords)
        except TypeError as error:
            raise ValueError(
                f"{self.__name__} cannot take these rollouts: {error}. They have {', '.join(keywords)}. {NO_COLUMN}"
            ) from error
        return keywords


class Verifier(FunctionReward):
    """A function of the user's that says how right each rollout is: a value in [0, 1], or None to skip the rollout."""

    kind = "verifier"
    note_names = ("verifier",)  # It shows `audit` which column of a logged run stands for accuracy.

    def __init__(self, function: RewardFunction) -> None:
        super().__init__(function.function if isinstance(function, Verifier) else function)
        self._check = as_reward(self.function)

    def _start(self, batch: Batch) -> None:
        self._check._start(self._shared(batch))

    def _compute(self, batch: Batch, wanted: Sequence[bool] | None) -> list[RewardResult]:
        is_listed_too = batch.call and self.function in batch.call.trainer.rewards
        if is_listed_too and not isinstance(self.function, Reward):
            self._warn_once(
                "twice",
                "This function runs twice a step, once for the trainer and once for a gate. In reward_funcs, replace "
                "it with the gate's `.accuracy`, or use reward_mix(name, verifier=...).",
            )
        values = [result.value for result in self._check.results(self._shared(batch))]
        check_unit_interval(self.__name__, values)
        return [RewardResult(value, notes={"verifier": _verdict(value)}) for value in values]

    def _shared(self, batch: Batch) -> Batch:
        """Return the batch of the trainer's first verifier on this function. Two gates on one judge must agree."""
        if call := batch.call:
            for listed in call.trainer.rewards:
                for reward in (listed, *getattr(listed, "gates", ())):
                    if self == reward:
                        return reward._batch_of(call)
        return batch


def as_reward(function: RewardFunction) -> Reward:
    """Return a Reward as it is, and wrap any other TRL reward function."""
    return function if isinstance(function, Reward) else FunctionReward(function)


def _verdict(value: float | None) -> str:
    return "skipped" if value is None else {0.0: "wrong", 1.0: "right"}.get(value, "partly right")


def _keywords_of(rollouts: Sequence[Rollout]) -> dict[str, Any]:
    """Return the keywords that TRL would pass. It answers a chat with a list of messages, and plain text with text."""
    names = dict.fromkeys(name for rollout in rollouts for name in rollout.columns)
    completions = [
        [{"role": "assistant", "content": rollout.completion}]
        if isinstance(rollout.completion, str) and isinstance(rollout.prompt, list)
        else as_dicts(rollout.completion)
        for rollout in rollouts
    ]
    return {
        "completion_ids": [None] * len(rollouts),
        **{name: [rollout.columns.get(name) for rollout in rollouts] for name in names},
        "prompts": [as_dicts(rollout.prompt) for rollout in rollouts],
        "completions": completions,
    }
