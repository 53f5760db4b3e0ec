"""Time a served tagger, called with one text each by many callers, against one local batch of the same texts."""

import json
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from timeit import timeit

from trace_reward.scorer import TraceScorer
from trace_reward.tagging.remote import TAG_ROUTE, RemoteTagger

from .measuring import seconds
from .setting import Setting

CALLERS = 32
_SENTENCE, _LATENCY_ROUNDS = "So he has 4 * 6 = 24 apples.", 10
_IN_A_ROW = 30  # After a local call torch's threads spin for a while, and slow down the request that follows.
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
    """Print one sentence's latency, and the rates on the shortest texts and on the longest."""
    texts, local = sorted(dict.fromkeys(setting.texts), key=len), TraceScorer(setting.tagger, cache_size=0)
    options = ("--tagger", setting.name, "--device", str(setting.tagger.device), "--dtype", setting.options.dtype)
    with running_server(*options, "--cache-size", "0") as address:
        _print_latency(setting, address)
        print("\n| texts | method | completions/s | share of the local batch's rate |\n| --- | --- | --- | --- |")
        for batch in (texts[:CALLERS], texts[-CALLERS:]):
            times = _median_seconds(local, TraceScorer(address), batch, setting.options.repeats)
            load = f"{len(batch)} of {statistics.mean(map(len, batch)):,.0f} characters"
            for method, time in times.items():
                print(f"| {load} | {method} | {len(batch) / time:.1f} | {times[_BASELINE] / time:.0%} |", flush=True)


def _print_latency(setting: Setting, address: str) -> None:
    with closing(HTTPConnection(address.removeprefix("http://"))) as connection:

        def ask_on_open_connection() -> None:
            connection.request("POST", TAG_ROUTE, json.dumps({"sentences": [_SENTENCE]}).encode())
            connection.getresponse().read()

        methods: dict[str, Callable[[], object]] = {
            "local": partial(setting.tagger.tag, [_SENTENCE]),
            "served, our client": partial(RemoteTagger(address).tag, [_SENTENCE]),
            "served, a connection kept open": ask_on_open_connection,
        }
        blocks = {name: partial(timeit, method, number=_IN_A_ROW) for name, method in methods.items()}
        times = {name: time / _IN_A_ROW for name, time in _medians(blocks, _LATENCY_ROUNDS).items()}
    print("\n| one sentence | ms | ms added |\n| --- | --- | --- |")
    for method, time in times.items():
        print(f"| {method} | {1000 * time:.1f} | {1000 * (time - times['local']):.1f} |")


def _median_seconds(local: TraceScorer, client: TraceScorer, texts: list[str], repeats: int) -> dict[str, float]:
    singles = [[text] for text in texts]
    with ThreadPoolExecutor(CALLERS) as callers:
        methods: dict[str, Callable[[], object]] = {
            _BASELINE: partial(local.score, texts),
            "served, a caller for each text": lambda: list(callers.map(client.score, singles)),
            "local, a call for each text": lambda: list(map(local.score, singles)),
        }
        return _medians(methods, repeats)


def _medians(methods: Mapping[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """Time the methods in turn, so that a slow spell hits each. The median counts: requests form batches by chance."""
    _warm_up, *rounds = ({name: seconds(method) for name, method in methods.items()} for _ in range(repeats + 1))
    return {name: statistics.median(times[name] for times in rounds) for name in methods}
