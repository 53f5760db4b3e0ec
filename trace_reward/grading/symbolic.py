"""Symbolic comparison in a child process, where a power tower cannot hang or exhaust the trainer."""

import atexit
import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from multiprocessing import Pipe
from pathlib import Path

# In processor seconds. A comparison always gets its allowance, so an honest answer behind hostile ones is graded. It
# may draw on the batch's reserve, which quick comparisons fill again. So n take at most reserve + n * allowance.
_ALLOWANCE, _RESERVE, _MAX_SECONDS = 0.25, 5.0, 1.5
_MAX_LOST_WORKERS = 4  # In one batch. Each costs a start; past this, the batch's other formulas are given up.
_SILENCE_SECONDS = 10.0  # A worker that says nothing for so long has been stopped.
_START_SECONDS = 120.0


@dataclass
class Budget:
    """The time that the comparisons of one batch have left, and the workers that they have lost."""

    reserve: float = _RESERVE
    lost_workers: int = 0

    @property
    def limit(self) -> float:
        """The processor seconds that the next comparison gets."""
        return min(_ALLOWANCE + self.reserve, _MAX_SECONDS)

    def spend(self, seconds: float) -> None:
        """Record one comparison."""
        self.reserve = min(max(self.reserve + _ALLOWANCE - seconds, 0.0), _RESERVE)


_budget: ContextVar[Budget | None] = ContextVar("budget", default=None)


@contextlib.contextmanager
def batch_budget() -> Iterator[Budget]:
    """Bound the time of all the comparisons inside, as one batch. An inner use shares the outer budget."""
    budget = _budget.get() or Budget()
    token = _budget.set(budget)
    try:
        yield budget
    finally:
        _budget.reset(token)


class _Worker:
    """One child, started at first need and again after it dies. Threads take turns."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def compare(self, gold: str, answer: str, budget: Budget) -> bool | None:
        """Return the worker's verdict. If the worker is lost through no fault of the answer, a new one is asked."""
        with self._lock:
            while budget.lost_workers < _MAX_LOST_WORKERS:
                reply = None
                try:
                    with contextlib.suppress(EOFError, ConnectionError):
                        reply = self._ask((gold, answer, budget.limit))
                finally:
                    # Also after an interrupt: the late reply would answer the next question.
                    exit_code = None if reply else self.stop()
                if reply:
                    budget.spend(reply[1])
                    return reply[0]
                budget.lost_workers += 1
                if exit_code == -signal.SIGVTALRM:  # Its own timer ended it.
                    budget.spend(budget.limit)
                    break
            return None

    def stop(self) -> int | None:
        """End the child, and return its exit code."""
        process, self._process = self._process, None
        if process is None:
            return None
        process.kill()
        return process.wait()

    def _ask(self, request: tuple[str, str, float]) -> tuple[bool | None, float] | None:
        """Return the verdict and its seconds; None if the child has stopped. Raise EOFError if it has died."""
        if self._process is None or self._process.poll() is not None:
            self._process = self._start()
            if not self._pipe.poll(_START_SECONDS):
                return None
            try:
                self._pipe.recv()
            except EOFError:
                if self._process.wait() > 0:  # It failed by itself, and was not killed.
                    raise RuntimeError(
                        "The symbolic grader did not start; its error is above. It needs POSIX."
                    ) from None
        self._pipe.send(request)
        return self._pipe.recv() if self._pipe.poll(_SILENCE_SECONDS) else None

    def _start(self) -> "subprocess.Popen[bytes]":
        command = [sys.executable, "-P", "-W", "ignore", str(Path(__file__).with_name("symbolic_worker.py"))]
        env = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        self._pipe, theirs = Pipe()
        with theirs:
            return subprocess.Popen(command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, env=env)


_WORKER = _Worker()
atexit.register(_WORKER.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_WORKER.forget)


@lru_cache(maxsize=4096)
def _cached_verdict(gold: str, answer: str) -> bool:
    with batch_budget() as budget:
        if (equal := _WORKER.compare(gold, answer, budget)) is None:
            raise TimeoutError  # Through the cache, so that only verdicts are remembered.
    return equal


def symbolically_equal(gold: str, answer: str) -> bool | None:
    """Return math-verify's verdict on two LaTeX expressions, or None if it ran out of time or memory."""
    with contextlib.suppress(TimeoutError):
        return _cached_verdict(gold, answer)
    return None
