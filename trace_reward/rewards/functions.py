"""Use a TRL reward function, plain or async, as a Reward or as the verifier that stands for accuracy."""

import asyncio
import hashlib
import inspect
import math
import os
import threading
import weakref
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from functools import cache, partial
from typing import Any

from ..locks import ProcessLock
from .base import WANTED, Reward, RewardResult
from .call import Call
from .rollout import Rollout

RewardFunction = Callable[..., Any]
READER = "_reader"  # A keyword that names the gate which asks for a verifier's values.
NO_COLUMN = "A logged run lacks the data set's columns, so there give a reward that needs one by its logged name."
_REMEMBERED_BATCHES = 1024  # AsyncGRPOTrainer has many groups in flight.


class FunctionReward(Reward):
    """Calls a TRL reward function, under any trainer, and checks what it returns."""

    kind = "function"
    needs_text = False

    def __init__(self, function: RewardFunction) -> None:
        if not callable(function) or inspect.isclass(function):
            raise TypeError(f"Expected a reward function such as f(completions, **kwargs), got {function!r}.")
        super().__init__(name_of(function))
        self.function = function

    def __call__(self, completions: Sequence[Any], **kwargs: Any) -> list[float | None]:
        keywords = {name: value for name, value in kwargs.items() if name not in (WANTED, READER)}
        values = self.function(completions=completions, **keywords)
        if inspect.isawaitable(values):
            values = asyncio.run_coroutine_threadsafe(_awaited(values), _event_loop(os.getpid())).result()
        return checked_values(self.__name__, values, len(completions))

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        if isinstance(self.function, Reward):
            values = [result.value for result in self.function.evaluate(rollouts)]
        else:
            values = FunctionReward.__call__(self, **self._checked(_keywords_of(rollouts))) if rollouts else []
        return [RewardResult(value) for value in values]

    def _checked(self, keywords: dict[str, Any]) -> dict[str, Any]:
        try:
            inspect.signature(self.function, follow_wrapped=False).bind(**keywords)
        except TypeError as error:
            raise ValueError(
                f"{self.__name__} cannot take these rollouts: {error}. They have {', '.join(keywords)}. {NO_COLUMN}"
            ) from error
        return keywords

    def settings(self) -> dict[str, object]:
        return {"function": getattr(self.function, "signature", self.__name__)}


class Verifier(FunctionReward):
    """A function of the user's that says how right each rollout is: a value in [0, 1], or None to skip the rollout.

    The rewards that read one batch share one run of it. A reward that asks again for the same batch gets a new run.
    """

    kind = "verifier"
    note_names = ("verifier",)  # It shows `audit` which column of a logged run stands for accuracy.

    def __init__(self, function: RewardFunction) -> None:
        super().__init__(function)
        self._lock = ProcessLock()
        self._runs: dict[bytes, tuple[set[str], Future[list[float | None]]]] = {}

    def __call__(self, completions: Sequence[Any], **kwargs: Any) -> list[float | None]:
        call = Call(completions, kwargs)
        if any(reward is self.function for reward in getattr(call.trainer, "reward_funcs", ())):
            self._warn_once(
                "twice",
                "This function runs twice a step, once for the trainer and once for a gate. In reward_funcs, replace "
                "it with the gate's `.accuracy`, or use reward_mix(name, verifier=...).",
            )
        columns = {name: kwargs.get(name) for name in ("prompts", *call.column_names)}
        batch = (completions, columns, getattr(kwargs.get("trainer_state"), "global_step", None))
        values = self._shared(batch, kwargs.get(READER, ""), partial(super().__call__, completions, **kwargs))
        if log_extra := kwargs.get("log_extra"):
            log_extra(f"{self.__name__}/verifier", list(map(_verdict, values)))
        return values

    def evaluate(self, rollouts: Sequence[Rollout], reader: str = "") -> list[RewardResult]:
        run = partial(super().evaluate, rollouts)
        values = self._shared((rollouts, _keywords_of(rollouts)), reader, lambda: [result.value for result in run()])
        return [RewardResult(value, notes={"verifier": _verdict(value)}) for value in values]

    def _shared(self, batch: object, reader: str, run: Callable[[], list[float | None]]) -> list[float | None]:
        key = hashlib.blake2b(repr((os.getpid(), batch)).encode(errors="replace")).digest()
        with self._lock:
            if is_first := key not in self._runs or reader in self._runs[key][0]:
                self._runs[key] = (set(), Future())
            readers, values = self._runs[key]
            readers.add(reader)
            if len(self._runs) > _REMEMBERED_BATCHES:
                del self._runs[next(iter(self._runs))]
        if is_first:
            try:
                values.set_result(check_unit_interval(self.__name__, run()))
            except BaseException as error:  # Those who wait for this run get it too, and a later call tries again.
                self._runs.pop(key, None)
                values.set_exception(error)
        return list(values.result())

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_runs": {}}


_verifiers: weakref.WeakValueDictionary[int, Verifier] = weakref.WeakValueDictionary()


def as_verifier(function: RewardFunction) -> Verifier:
    """Return the process's one Verifier for this function, so that every gate on it shares its runs."""
    return function if isinstance(function, Verifier) else _verifiers.setdefault(id(function), Verifier(function))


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
