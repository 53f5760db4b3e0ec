"""What a training costs in time and memory."""

import sys
from statistics import fmean

import psutil
import torch

from ...files.records import Record


def peak_memory(device: torch.device) -> Record:
    """Return the most bytes that this process has held on the host, and that its tensors took on its GPU."""
    if sys.platform == "win32":
        host = psutil.Process().memory_info().peak_wset
    else:
        import resource

        host = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"host_memory": host, "gpu_memory": torch.cuda.max_memory_allocated() if device.type == "cuda" else None}


def generations_per_step(config: Record) -> float:
    """Return how many batches of completions a step generates: 1, unless several steps share a batch."""
    return config["gradient_accumulation_steps"] / (config["steps_per_generation"] * config["num_iterations"])


def step_cost(log: list[Record], config: Record) -> Record:
    """Return a mean step's seconds, the tokens generated a second, and the share of a step spent in our rewards."""
    if not (batches := [entry for entry in log if "reward" in entry]):
        return {}
    seconds = fmean(entry["step_time"] for entry in log if "step_time" in entry)
    batches_per_second = generations_per_step(config) / seconds
    tokens = fmean(entry["completions/mean_length"] for entry in batches) * config["generation_batch_size"]
    reward_seconds = fmean(sum(entry[key] for key in entry if key.endswith("/seconds")) for entry in batches)
    return {
        "step_seconds": seconds,
        "tokens_per_second": tokens * batches_per_second,
        "reward_share": reward_seconds * batches_per_second,
    }


def duration(seconds: float) -> str:
    """Write a time for a reader, such as `2.5 h`."""
    unit, size = ("h", 3600) if seconds >= 5400 else ("min", 60) if seconds >= 90 else ("s", 1)
    return f"{seconds / size:.1f} {unit}"


def gigabytes(size: float) -> str:
    """Write a number of bytes for a reader."""
    return f"{size / 1e9:.1f} GB"
