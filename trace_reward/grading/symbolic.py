"""Symbolic comparison in a child process, where a power tower cannot hang or exhaust the trainer."""

import atexit
import contextlib
import json
import os
import selectors
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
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
                reply = b""
                try:
                    reply = self._ask(json.dumps([gold, answer, budget.limit]))
                finally:
                    # Also after an interrupt: the late reply would answer the next question.
                    exit_code = None if reply else self.stop()
                if reply:
                    equal, seconds = json.loads(reply)
                    budget.spend(seconds)
                    return equal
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
        with contextlib.suppress(BrokenPipeError), process:
            process.kill()
        return process.wait()

    def _ask(self, request: str) -> bytes:
        """Return the reply to one request; empty if the child has died or stopped."""
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = _start()
            if not self._became_ready():
                return b""
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(f"{request}\n".encode())
        return self._read_line(_SILENCE_SECONDS)

    def _became_ready(self) -> bool:
        assert self._process
        while line := self._read_line(_START_SECONDS):
            if line.endswith(b"ready\n"):
                return True
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        if (self.stop() or 0) > 0:  # It failed by itself, and was not killed.
            raise RuntimeError("The symbolic grader did not start; its error is above. It needs math-verify and POSIX.")
        return False

    def _read_line(self, seconds: float) -> bytes:
        assert self._process and self._process.stdout
        line, deadline = b"", time.monotonic() + seconds
        with selectors.DefaultSelector() as selector:
            selector.register(self._process.stdout, selectors.EVENT_READ)
            while not line.endswith(b"\n"):
                if not selector.select(deadline - time.monotonic()) or not (part := self._process.stdout.read(4096)):
                    return b""
                line += part
        return line


def _start() -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-P", "-W", "ignore", str(Path(__file__).with_name("symbolic_worker.py"))]
    env = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    return subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)


_WORKER = _Worker()
atexit.register(_WORKER.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_WORKER.forget)


class _GaveUpError(Exception):
    """Raised through the cache, so that only verdicts are remembered."""


@lru_cache(maxsize=4096)
def _cached_verdict(gold: str, answer: str) -> bool:
    with batch_budget() as budget:
        if (equal := _WORKER.compare(gold, answer, budget)) is None:
            raise _GaveUpError
    return equal


def symbolically_equal(gold: str, answer: str) -> bool | None:
    """Return math-verify's verdict on two LaTeX expressions, or None if it ran out of time or memory."""
    try:
        return _cached_verdict(gold, answer)
    except _GaveUpError:
        return None
