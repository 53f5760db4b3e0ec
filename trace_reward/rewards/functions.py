"""Use a TRL reward function, plain or async, as a Reward or as the verifier that stands for accuracy."""

import asyncio
import inspect
import math
import os
import threading
from collections.abc import Awaitable, Callable, Sequence
from functools import cache, partial
from typing import Any

from ..user_code import code_fields
from .base import Reward, RewardResult
from .batch import copied
from .call import LOGGERS
from .rollout import Rollout, call_of

RewardFunction = Callable[..., Any]
NO_COLUMN = "A logged run lacks the data set's columns, so there give a reward that needs one by its logged name."


class FunctionReward(Reward):
    """Calls a TRL reward function, under any trainer, and checks what it returns.

    Two of these on one function are equal, so that they share its run on a batch.
    """

    kind = "function"
    needs_text = False
    needs_whole_batch = True

    def __init__(self, function: RewardFunction) -> None:
        if not callable(function) or inspect.isclass(function):
            raise TypeError(f"Expected a reward function such as f(completions, **kwargs), got {function!r}.")
        super().__init__(name_of(function))
        self.function = function
        self._code = {} if isinstance(function, Reward) else code_fields(function)

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        values = self.function(**copied(self._keywords(rollouts))) if rollouts else []
        if inspect.isawaitable(values):
            values = asyncio.run_coroutine_threadsafe(_awaited(values), _event_loop(os.getpid())).result()
        return list(map(RewardResult, checked_values(self.__name__, values, len(rollouts))))

    def settings(self) -> dict[str, object]:
        return {"function": getattr(self.function, "signature", self.__name__), **self._code}

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and bool(other.function == self.function)

    def __hash__(self) -> int:
        return hash(self.__name__)

    def _keywords(self, rollouts: Sequence[Rollout]) -> dict[str, Any]:
        """Return the keywords of the trainer's call, or else those that TRL would pass."""
        if (call := call_of(rollouts)) and [each.origin.row for each in rollouts] == [*range(len(call.completions))]:
            logs_elsewhere = call.is_listed(self.function)  # A column that is logged twice breaks TRL's table.
            return call.keywords | {name: _log_nothing for name in LOGGERS if logs_elsewhere and call.has(name)}
        keywords = _keywords_of(rollouts)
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
        super().__init__(function)
        self._check = as_reward(function)

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        if (call := call_of(rollouts)) and self._check is not self.function and call.is_listed(self.function):
            self._warn_once(
                "twice",
                "This function runs twice a step, once for the trainer and once for a gate. In reward_funcs, replace "
                "it with the gate's `.accuracy`, or use reward_mix(name, verifier=...).",
            )
        values = check_unit_interval(self.__name__, [result.value for result in self._check.results(rollouts)])
        return [RewardResult(value, notes={"verifier": _verdict(value)}) for value in values]


def as_verifier(function: RewardFunction) -> Verifier:
    """Return a Verifier as it is, and wrap any other reward or function."""
    return function if isinstance(function, Verifier) else Verifier(function)


def as_reward(function: RewardFunction) -> Reward:
    """Return a Reward as it is, and wrap any other TRL reward function."""
    return function if isinstance(function, Reward) else FunctionReward(function)


def name_of(function: object) -> str:
    """Return the name under which TRL logs a reward function."""
    while isinstance(function, partial) and not hasattr(function, "__name__"):
        function = function.func
    return getattr(function, "__name__", type(function).__name__)


def checked_values(name: str, values: Any, count: int) -> list[float | None]:
    """Return a reward function's result as floats. As in TRL, NaN means None."""
    listed = values.tolist() if hasattr(values, "tolist") else values
    if not isinstance(listed, list | tuple) or len(listed) != count:
        found = f"{len(listed)} values" if isinstance(listed, list | tuple) else f"{listed!r:.80}"
        raise ValueError(f"{name} returned {found} for {count} completions. It must return a list with one for each.")
    for value in listed:
        if value is not None and not hasattr(value, "__float__"):
            raise ValueError(f"{name} returned {value!r:.80} for a completion. Each value must be a number or None.")
    return [None if value is None or math.isnan(value) else float(value) for value in listed]


def check_unit_interval(name: str, values: list[float | None]) -> list[float | None]:
    """Return a verifier's or a gate's values, or raise if one lies outside [0, 1]."""
    for index, value in enumerate(values):
        if value is not None and not 0 <= value <= 1:
            raise ValueError(
                f"{name} returned {value:g} for completion {index}. It stands for accuracy, so each value must lie in "
                "[0, 1], or be None to skip the rollout. Rescale it."
            )
    return values


def _log_nothing(name: str, value: object) -> None:
    pass


def _verdict(value: float | None) -> str:
    return "skipped" if value is None else {0.0: "wrong", 1.0: "right"}.get(value, "partly right")


def _keywords_of(rollouts: Sequence[Rollout]) -> dict[str, Any]:
    """Return the keywords that TRL would pass. It answers a chat with a list of messages, and plain text with text."""
    names = dict.fromkeys(name for rollout in rollouts for name in rollout.columns)
    completions = [
        [{"role": "assistant", "content": rollout.completion}]
        if isinstance(rollout.completion, str) and isinstance(rollout.prompt, list)
        else rollout.completion
        for rollout in rollouts
    ]
    return {
        "completion_ids": [None] * len(rollouts),
        **{name: [rollout.columns.get(name) for rollout in rollouts] for name in names},
        "prompts": [rollout.prompt for rollout in rollouts],
        "completions": completions,
    }


async def _awaited(values: Awaitable[Any]) -> Any:
    return await values


@cache
def _event_loop(process_id: int) -> asyncio.AbstractEventLoop:
    """Start this process's loop. It stays open, since a verifier's HTTP client or semaphore is bound to one loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="verifier", daemon=True).start()
    return loop
