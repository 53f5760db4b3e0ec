"""A batch of rollouts with the work that rewards have done on it, and the cache through which they share that work."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from ..locks import ProcessLock
from ..user_code.calling import copied
from .call import Call
from .rollout import Rollout

T = TypeVar("T")

_KEPT_COMPLETIONS = 2048  # AsyncGRPOTrainer has several groups in flight, and names no step that would close them.


@dataclass(frozen=True)
class Batch:
    """What a gate or a sum hands to its parts: `rollouts` that are already parsed, or else a trainer's `call`."""

    rollouts: Sequence[Rollout] = ()
    call: Call | None = None
    seconds: dict[str, float] = field(default_factory=dict)  # How long each reward took, by its name.
    _done: list[tuple[object, Any]] = field(default_factory=list)  # No dictionary: a user's reward may have no hash.
    _lock: ProcessLock = field(default_factory=ProcessLock)

    def __len__(self) -> int:
        return len(self.call.completions if self.call else self.rollouts)

    @property
    def has_tokens(self) -> bool:
        return self.call.has("completion_ids") if self.call else all(each.tokens is not None for each in self.rollouts)

    def once(self, key: object, compute: Callable[[], T]) -> T:
        """Return the result of the first `compute` under an equal key. Other threads wait for it."""
        with self._lock:
            for earlier, result in self._done:
                if earlier == key:
                    return result
            result = compute()
            self._done.append((key, result))
            return result


@dataclass(eq=False)
class _Entry:
    completions: Sequence[Any]
    step: object
    snapshot: object  # Of the call's contents. It shows a change that is made in place.
    batch: Batch = field(default_factory=Batch)  # It has no call, which would keep the trainer and its policy alive.
    callers: list[object] = field(default_factory=list)

    def serves(self, caller: object, call: Call, snapshot: object) -> bool:
        """Whether a later call with this list of completions still belongs to this batch."""
        if caller in self.callers and not call.trainer.is_known:
            return False  # Outside a trainer, only a reward's second call shows that a new batch has begun.
        try:
            return self.step == call.step and self.snapshot == snapshot
        except (ValueError, RuntimeError):  # Some objects refuse to be compared with another.
            return False


class BatchCache:
    """The latest batches of one mix, or of one gate and its accuracy, whose rewards a trainer calls one by one."""

    def __init__(self) -> None:
        self._lock = ProcessLock()
        self._entries: list[_Entry] = []

    def join(self, caller: object, call: Call) -> Batch:
        """Return the batch of a call. TRL gives every reward the same list of completions, so that list names it."""
        snapshot = call.trainer.identity, copied(call.contents, copy_array=pickle.dumps)
        with self._lock:
            entry = next((each for each in self._entries if each.completions is call.completions), None)
            if entry is None or not entry.serves(caller, call, snapshot):
                self._make_room(entry, call.step)
                entry = _Entry(call.completions, call.step, snapshot)
                self._entries.append(entry)
            entry.callers.append(caller)
            return replace(entry.batch, call=call)

    def clear(self) -> None:
        with self._lock:
            self._entries = []

    def _make_room(self, outdated: _Entry | None, step: object) -> None:
        """Drop the outdated batch, those of earlier steps, and the oldest while the others are enough to keep."""
        self._entries = [each for each in self._entries if each is not outdated]
        if step is not None:
            self._entries = [each for each in self._entries if each.step == step]
        # An empty batch counts as 1, or such batches would pile up.
        while sum(1 + len(each.completions) for each in self._entries[1:]) > _KEPT_COMPLETIONS:
            del self._entries[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return BatchCache, ()
