"""Time a served tagger, called with one text each by many callers, against one local batch of the same texts."""

import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from ...scorer import TraceScorer
from .measuring import seconds

CALLERS = 32


@contextmanager
def running_server(*options: str) -> Iterator[str]:
    """Run `trace-reward serve` on a free port of loopback, and yield its address."""
    command = [sys.executable, "-m", "trace_reward.cli", "serve", "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            if server.stdout is None or not (banner := server.stdout.readline()):
                raise OSError("`trace-reward serve` did not start. Its message is above.")
            yield banner.split()[-1]
        finally:
            server.terminate()


def served(name: str, device: str, dtype: str, texts: Sequence[str], repeats: int) -> None:
    """Print the rates of a local batch, of callers who share a server, and of local calls with one text each."""
    if len(texts := list(dict.fromkeys(texts))[:CALLERS]) < CALLERS:
        print(f"\nThere are only {len(texts)} texts for {CALLERS} callers. Raise --characters.")
    local = TraceScorer(name, device=device, dtype=dtype, cache_size=0)
    options = ("--tagger", name, "--device", device, "--dtype", dtype, "--cache-size", "0")
    with running_server(*options) as address, ThreadPoolExecutor(CALLERS) as callers:
        client, singles = TraceScorer(address), [[text] for text in texts]
        methods = {
            "one local batch": partial(local.score, texts),
            f"{len(texts)} callers of a server": lambda: list(callers.map(client.score, singles)),
            "local, one text a call": lambda: list(map(local.score, singles)),
        }
        # Interleaved, so that a slow spell of the machine hits every method. The first round warms up.
        rounds = [[seconds(method) for method in methods.values()] for _ in range(repeats + 1)][1:]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    print(f"\n| {sum(map(len, texts)):,} characters | completions/s | share of the local batch's rate |")
    print("| --- | --- | --- |")
    for label, time in zip(methods, medians, strict=True):
        print(f"| {label} | {len(texts) / time:.1f} | {medians[0] / time:.0%} |")
