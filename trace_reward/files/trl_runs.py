"""What the folder of a TRL run says about its tables of completions."""

import shlex
from collections.abc import Callable
from pathlib import Path

from .tables import read_rows


def evaluated_steps(source: Path) -> Callable[[int], bool]:
    """Return a test of whether an evaluation wrote over a step's table, going by the run's `trainer_state.json`."""
    folder = (source if source.is_dir() else source.parent).resolve()
    folder = folder.parent if folder.name == "completions" else folder
    checkpoints = sorted(folder.glob("checkpoint-*/trainer_state.json"), key=lambda path: (len(str(path)), path))
    latest = [*folder.glob("trainer_state.json"), *checkpoints[-1:]] if (folder / "completions").is_dir() else []
    states = [state for path in latest for state in read_rows(path)]
    history = [entry for state in states for entry in state.get("log_history") or []]
    steps = {entry.get("step") for entry in history if any(key.startswith("eval_") for key in entry)}
    if not steps:
        return lambda step: step == 0  # No training step has that number.
    # The run may have continued after its last checkpoint.
    saved, every = max((state["global_step"], state.get("eval_steps")) for state in states)
    return lambda step: step in steps or (step > saved and every in steps and step % every == 0)


def runs_under(folder: Path) -> str:
    """Return a message that lists the training runs under a folder, such as an ablation's; empty if there are none."""
    runs = sorted(logs.parent for logs in folder.rglob("completions") if any(logs.glob("*.parquet")))
    listing = "".join(f"\n  {shlex.quote(str(run))}" for run in runs)
    return listing and f"{folder} is not a training run. Pass one of the runs in it as --input:{listing}"
