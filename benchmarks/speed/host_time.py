"""What the rewards cost on the host, tokenizing included: the time that no GPU can hide."""

import json
import random
import subprocess
import sys
from pathlib import Path

from ..data.real_traces import Trace, load_traces
from .host_worker import GROUP
from .setting import Setting
from .workloads import generated_trace

_CHARACTERS = 3600  # About 1,000 tokens of mathematical reasoning.
_TIMED = ("scorer", "trace_reward", "gated", "no_gold")


def host_time(setting: Setting) -> None:
    """Time a step's rewards. Each gets a new process."""
    options, batch = setting.options, setting.scratch / "batch.json"
    traces = long_traces(options.traces, options.completions + GROUP)
    batch.write_text(json.dumps([{key: trace[key] for key in ("completion", "question", "gold")} for trace in traces]))
    size = sum(len(trace["completion"]) for trace in traces) / len(traces)
    print(f"\nCPU seconds for {len(traces) - GROUP} completions of {size:,.0f} characters, without the forward pass.")
    print("| reward | its process | of which tokenizing | with math-verify's |\n| --- | --- | --- | --- |")
    for name in _TIMED:
        own, child, tokenizing = min(_cpu_seconds(batch, name, setting.name) for _ in range(options.repeats))
        print(f"| {name} | {own:.2f} | {tokenizing:.2f} | {own + child:.2f} |", flush=True)


def long_traces(paths: list[Path] | None, count: int) -> list[Trace]:
    """Return the real completions whose length is nearest to 1,000 tokens; without paths, generated ones."""
    rng = random.Random(0)
    if not paths:
        return [generated_trace(_CHARACTERS, rng) for _ in range(count)]
    usable = [trace for trace in load_traces(paths) if trace.get("question") and trace.get("gold") is not None]
    nearest = sorted(usable, key=lambda trace: abs(len(trace["completion"]) - _CHARACTERS))[:count]
    return rng.sample(nearest, len(nearest))


def _cpu_seconds(batch: Path, name: str, tagger: str) -> list[float]:
    command = [sys.executable, "-m", "benchmarks.speed.host_worker", str(batch), name, tagger]
    return list(map(float, subprocess.check_output(command).split()))
