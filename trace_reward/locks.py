"""Locks that survive a fork. A child has only the thread that forked, so no other would ever release one."""

import functools
import os
import threading
import weakref
from typing import TYPE_CHECKING, Any


class ProcessLock:
    """A re-entrant lock that a forked child finds free. So does whoever unpickles it."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        _locks.add(self)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *error: object) -> None:
        self._lock.release()

    def __reduce__(self) -> tuple[Any, ...]:
        return ProcessLock, ()


_locks: weakref.WeakSet[ProcessLock] = weakref.WeakSet()


def _free_locks_of_lost_threads() -> None:
    for lock in _locks:
        if lock._lock.acquire(blocking=False):  # It is free, or this thread holds it and will release it.
            lock._lock.release()
        else:
            lock._lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_locks_of_lost_threads)

if TYPE_CHECKING:
    cached_property = functools.cached_property
else:

    class cached_property(functools.cached_property):
        """`functools.cached_property` as Python 3.12 has it. In 3.11 it holds one lock for all instances."""

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            value = vars(instance)[self.attrname] = self.func(instance)
            return value
