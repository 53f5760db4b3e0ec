"""What the rewards share when a trainer calls them with the same completions: each piece of work is done once."""

import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ..locks import ProcessLock

T = TypeVar("T")

_COPIED_LEVELS = 4  # A column, its chats, their messages and those messages' blocks.
_OPEN_COMPLETIONS = 2048  # AsyncGRPOTrainer has several groups in flight, and names no step that would close them.


@dataclass
class _Work:
    key: object
    lock: ProcessLock = field(default_factory=ProcessLock)
    result: Any = None


class Batch:
    """The work that has been done on one batch of completions."""

    def __init__(self) -> None:
        self._lock = ProcessLock()
        self._work: list[_Work] = []

    def once(self, key: object, compute: Callable[[], T]) -> T:
        """Return the result of the first `compute` under an equal key. Other threads wait for it."""
        with self._lock:
            if (work := next((each for each in self._work if each.key == key), None)) is None:
                self._work.append(work := _Work(key))
        with work.lock:
            if work.result is None:
                work.result = compute()
            return work.result


@dataclass(eq=False)
class _OpenBatch:
    completions: Any
    step: object
    contents: Mapping[str, Any]  # A copy, which shows a change that is made in place.
    batch: Batch = field(default_factory=Batch)
    callers: list[weakref.ref[Any]] = field(default_factory=list)

    def is_open_to(self, caller: object, contents: Mapping[str, Any]) -> bool:
        if any(earlier() is caller or earlier() is None for earlier in self.callers):
            return False
        with suppress(ValueError, RuntimeError):  # Arrays that are not the same object refuse to be compared.
            return self.contents == contents
        return False


_open: list[_OpenBatch] = []
_lock = ProcessLock()


def batch_for(caller: object, contents: Mapping[str, Any], step: object) -> Batch:
    """Return the batch that a reward is called with, which is new unless another reward was just given it.

    TRL gives every reward of a step the same list of completions, so that list tells the batch. A reward that is
    called with it again starts a new one, and so does any change in the `contents`, which are the call's keywords.
    """
    completions = contents["completions"]
    with _lock:
        found = next((each for each in _open if each.completions is completions and each.step == step), None)
        if found is None or not found.is_open_to(caller, contents):
            _open[:] = [each for each in _open if each is not found and each.step == step]
            while sum(1 + len(each.completions) for each in _open) > _OPEN_COMPLETIONS:
                del _open[0]
            _open.append(found := _OpenBatch(completions, step, copied(contents)))
        found.callers.append(weakref.ref(caller))
        return found.batch


def copied(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Copy the lists and dictionaries in a call's keywords, so that whoever gets them changes nothing for others."""
    return {
        name: [ids.copy() if type(ids) is list else ids for ids in value]  # Too many to visit one by one.
        if name == "completion_ids" and type(value) is list
        else _copied(value, _COPIED_LEVELS)
        for name, value in keywords.items()
    }


def _copied(value: Any, levels: int) -> Any:
    if levels and type(value) is list:
        return [_copied(item, levels - 1) for item in value]
    if levels and type(value) is dict:
        return {key: _copied(item, levels - 1) for key, item in value.items()}
    return value
