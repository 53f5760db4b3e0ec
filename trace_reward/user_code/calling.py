"""Call a TRL reward function, plain or async, on copies of its input, and check what it returns."""

import asyncio
import math
import os
import threading
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from copy import deepcopy
from functools import cache, partial
from typing import Any, TypeGuard

_COPIED_LEVELS = 4  # A column, its chats, their messages and those messages' blocks.
_LOOP_THREAD = "async rewards"


def name_of(function: object) -> str:
    """Return the name under which TRL logs a reward function."""
    while isinstance(function, partial) and not hasattr(function, "__name__"):
        function = function.func
    return getattr(function, "__name__", type(function).__name__)


def copied(keywords: Mapping[str, Any], copy_array: Callable[[Any], Any] = deepcopy) -> dict[str, Any]:
    """Copy a call's lists, dictionaries and arrays, so that whoever gets them changes nothing for others."""

    def copy(value: Any, levels: int) -> Any:
        if type(value) is str:  # Most are.
            return value
        if levels and type(value) in (list, tuple):
            return type(value)([copy(item, levels - 1) for item in value])
        if levels and type(value) is dict:
            return {key: copy(item, levels - 1) for key, item in value.items()}
        if hasattr(value, "tolist"):
            return copy_array(value)
        return value.copy() if type(value) in (list, dict, set) else value

    # Token ids are too many to visit one by one.
    return {name: copy(value, 1 if name == "completion_ids" else _COPIED_LEVELS) for name, value in keywords.items()}


def checked_values(name: str, values: Any, count: int) -> list[float | None]:
    """Return a reward function's result as floats and None."""
    listed = values.tolist() if hasattr(values, "tolist") else values
    if not isinstance(listed, list | tuple) or len(listed) != count:
        found = f"{len(listed)} values" if isinstance(listed, list | tuple) else f"{listed!r:.80}"
        raise ValueError(f"{name} returned {found} for {count} completions. It must return a list with one for each.")
    for value in listed:
        if value is not None and not hasattr(value, "__float__"):
            raise ValueError(f"{name} returned {value!r:.80} for a completion. Each value must be a number or None.")
    return [float(value) if is_number(value) else None for value in listed]


def check_unit_interval(name: str, values: list[float | None]) -> list[float | None]:
    """Return a verifier's or a gate's values, or raise if one lies outside [0, 1]."""
    for index, value in enumerate(values):
        if value is not None and not 0 <= value <= 1:
            raise ValueError(
                f"{name} returned {value:g} for completion {index}. It stands for accuracy, so each value must lie in "
                "[0, 1], or be None to skip the rollout. Rescale it."
            )
    return values


def is_number(value: float | None) -> TypeGuard[float]:
    """Whether a reward or a term has a value. As in TRL, NaN means None."""
    return value is not None and not math.isnan(value)


def in_background(values: Awaitable[Any]) -> Future[Any]:
    """Start awaiting an async function's values on this process's loop."""

    async def awaited() -> Any:
        return await values

    # An async function may itself call a reward with one. It blocks its own loop meanwhile, so that gets another.
    caller = threading.current_thread()
    loop = _event_loop(os.getpid(), caller if caller.name == _LOOP_THREAD else None)
    return asyncio.run_coroutine_threadsafe(awaited(), loop)


@cache
def _event_loop(process_id: int, caller: threading.Thread | None) -> asyncio.AbstractEventLoop:
    """Start a loop for this process. It stays open, since a verifier's HTTP client or semaphore is bound to it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=_LOOP_THREAD, daemon=True).start()
    return loop
