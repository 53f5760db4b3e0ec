"""Time a served tagger, called with one text each by many callers, against one local batch of the same texts."""

import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from trace_reward.scorer import TraceScorer

from .measuring import seconds
from .setting import Setting

CALLERS = 32
_BASELINE = "one local batch"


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


def served(setting: Setting) -> None:
    """Print the rates on the shortest texts, where a request's own cost weighs most, and on the longest."""
    texts, local = sorted(dict.fromkeys(setting.texts), key=len), TraceScorer(setting.tagger, cache_size=0)
    options = ("--tagger", setting.name, "--device", str(setting.tagger.device), "--dtype", setting.options.dtype)
    with running_server(*options, "--cache-size", "0") as address:
        print("\n| texts | method | completions/s | share of the local batch's rate |\n| --- | --- | --- | --- |")
        for batch in (texts[:CALLERS], texts[-CALLERS:]):
            times = _median_seconds(local, TraceScorer(address), batch, setting.options.repeats)
            load = f"{len(batch)} of {statistics.mean(map(len, batch)):,.0f} characters"
            for method, time in times.items():
                print(f"| {load} | {method} | {len(batch) / time:.1f} | {times[_BASELINE] / time:.0%} |", flush=True)


def _median_seconds(local: TraceScorer, client: TraceScorer, texts: list[str], repeats: int) -> dict[str, float]:
    """The median, and not the best: how requests fall into batches is chance, and a run meets every case."""
    singles = [[text] for text in texts]
    with ThreadPoolExecutor(CALLERS) as callers:
        methods: dict[str, Callable[[], object]] = {
            _BASELINE: partial(local.score, texts),
            "served, a caller for each text": lambda: list(callers.map(client.score, singles)),
            "local, a call for each text": lambda: list(map(local.score, singles)),
        }
        # Interleaved, so that a slow spell of the machine hits every method.
        _warm_up, *rounds = ({name: seconds(method) for name, method in methods.items()} for _ in range(repeats + 1))
    return {name: statistics.median(times[name] for times in rounds) for name in methods}
