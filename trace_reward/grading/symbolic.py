"""Symbolic comparison in a child process, where a power tower cannot hang or exhaust the trainer."""

import atexit
import contextlib
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path


class _Worker:
    """One child, started at first need and again after it dies. Threads take turns."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[str] | None = None

    def compare(self, gold: str, answer: str) -> bool | None:
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self.stop()
                self._process = _start()
            assert self._process.stdin and self._process.stdout
            reply = ""
            try:
                with contextlib.suppress(BrokenPipeError):
                    print(json.dumps([gold, answer]), file=self._process.stdin, flush=True)
                    reply = self._process.stdout.readline()
            finally:
                if not reply:  # Also after an interrupt: the late reply would answer the next question.
                    self.stop()
            return json.loads(reply or "null")

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with contextlib.suppress(BrokenPipeError), process:
                process.kill()


def _start() -> "subprocess.Popen[str]":
    process = subprocess.Popen(
        [sys.executable, "-P", "-W", "ignore", str(Path(__file__).with_name("symbolic_worker.py"))],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )
    assert process.stdout
    if "ready\n" not in iter(process.stdout.readline, ""):
        process.communicate()
        raise RuntimeError("The symbolic grader did not start; its error is above. It needs math-verify and POSIX.")
    return process


_WORKER = _Worker()
atexit.register(_WORKER.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_WORKER.forget)


@lru_cache(maxsize=4096)
def symbolically_equal(gold: str, answer: str) -> bool | None:
    """math-verify's verdict on two LaTeX expressions, or None if it ran out of time or memory."""
    return _WORKER.compare(gold, answer)


@contextlib.contextmanager
def batch_budget() -> Iterator[None]:
    """Marks the comparisons inside as one batch."""
    yield
