"""What the rewards cost on the host, apart from the tagger: the time that no GPU can hide."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np

from ..data.real_traces import Trace, load_traces

from .host_worker import GROUP
from .setting import Setting
from .workloads import generated_trace

ROOT = Path(__file__).parents[2]
_CHARACTERS = 3600  # About 1,000 tokens of mathematical reasoning.
_TIMED = ("scorer", "trace_reward", "gated", "no_gold")


def host_time(setting: Setting) -> None:
    """Time a step's rewards in this tree and, with `--against`, in an earlier release. Each gets a new process."""
    options, batch = setting.options, setting.scratch / "batch.json"
    traces = long_traces(options.traces, options.completions + GROUP)
    batch.write_text(json.dumps([{key: trace[key] for key in ("completion", "question", "gold")} for trace in traces]))
    trees = {"ours": ROOT}
    if options.against:
        trees[options.against] = _exported(options.against, setting.scratch / "release")
    size = sum(len(trace["completion"]) for trace in traces) / len(traces)
    print(f"\nCPU seconds for {len(traces) - GROUP} completions of {size:,.0f} characters, with a free tagger.")
    heads = ["reward", "counted", *trees, *(["times less"] if options.against else [])]
    print(f"| {' | '.join(heads)} |\n" + "| --- " * len(heads) + "|")
    for name in _TIMED:
        turns = [[_cpu_seconds(tree, batch, name) for tree in trees.values()] for _ in range(options.repeats)]
        own, child = np.min(turns, axis=0).T
        _print_row(name, "its process", own)
        if child.any():
            _print_row(name, "with math-verify's", own + child)


def _print_row(name: str, counted: str, seconds: np.ndarray) -> None:
    ours, *theirs = seconds
    cells = [name, counted, f"{ours:.2f}", *(f"{time:.2f} | {time / ours:.1f}" for time in theirs)]
    print(f"| {' | '.join(cells)} |", flush=True)


def long_traces(paths: list[Path] | None, count: int) -> list[Trace]:
    """Return the real completions whose length is nearest to 1,000 tokens; without paths, generated ones."""
    rng = random.Random(0)
    if not paths:
        return [generated_trace(_CHARACTERS, rng) for _ in range(count)]
    usable = [trace for trace in load_traces(paths) if trace.get("question") and trace.get("gold") is not None]
    nearest = sorted(usable, key=lambda trace: abs(len(trace["completion"]) - _CHARACTERS))[:count]
    return rng.sample(nearest, len(nearest))


def _exported(revision: str, folder: Path) -> Path:
    folder.mkdir()
    archive = subprocess.check_output(["git", "archive", revision, "trace_reward"], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return folder


def _cpu_seconds(tree: Path, batch: Path, name: str) -> list[float]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("host_worker.py")), str(batch), name]
    return list(map(float, subprocess.check_output(command, env={**os.environ, "PYTHONPATH": str(tree)}).split()))
