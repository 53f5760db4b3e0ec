"""A dry run: two real steps in a temporary folder, and what they say about the whole training."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from accelerate.utils import broadcast_object_list
from transformers import AutoTokenizer
from trl import GRPOConfig

from ...runs.folder import RunFolder
from ...terminal import printable
from ..problems import Problem, rendered_prompt
from .cost import duration, generations_per_step, gigabytes
from .display import show_rewards

# The first step also compiles kernels, so only the second shows what a step costs.
TRIAL_STEPS = {
    **{"max_steps": 2, "logging_strategy": "steps", "logging_steps": 1, "log_completions": True},
    **{"save_strategy": "no", "resume_from_checkpoint": None, "report_to": [], "push_to_hub": False},
}


@contextmanager
def dry_run(training: GRPOConfig, problem: Problem) -> Iterator[None]:
    """Make the block train for two steps in a temporary folder, and then print what to expect of the whole run."""
    planned_steps = training.max_steps
    # Beside output_dir, since every rank and a vLLM server must be able to read the adapter.
    beside = next(path for path in Path(training.output_dir).absolute().parents if path.is_dir())
    with TemporaryDirectory(prefix="dry-run-", dir=beside) as own_folder:
        [folder] = broadcast_object_list([own_folder])
        vars(training).update(TRIAL_STEPS, output_dir=folder)
        yield
        if training.process_index == 0:
            seconds = time.time() - psutil.Process().create_time()
            expected = review_step(Path(folder), problem, planned_steps, seconds)
            print(f"Expect the whole run to take {duration(expected)}. This dry run has kept nothing.")


def review_step(folder: Path, problem: Problem, max_steps: int, seconds: float) -> float:
    """Show a trial that took `seconds`, loading included. Return the seconds that the whole run would take."""
    run = RunFolder(folder)
    record, config, log = run.record or {}, run.settings, run.log
    tokenizer = AutoTokenizer.from_pretrained(folder)
    prompt, _ = rendered_prompt(tokenizer, problem["prompt"], config["chat_template_kwargs"])
    print(f"\nThe first prompt, as the policy reads it:\n{printable(prompt)}\n")
    show_rewards(folder)
    print(f"{log[0]['completions/clipped_ratio']:.0%} of the first step's completions reached max_completion_length.")

    epoch_steps = round(log[0]["step"] / log[0]["epoch"])
    steps = max_steps if max_steps > 0 else math.ceil(config["num_train_epochs"] * epoch_steps)
    first, second = (entry["step_time"] for entry in log if "step_time" in entry)
    training, memory = log[-1]["train_runtime"], record["peak_memory"]
    generating = generations_per_step(config)  # Where steps share a batch, only the first has generated one.
    step = second if generating >= 1 else generating * first + (1 - generating) * second
    step += (training - first - second) / 2  # The optimizer and the logs.
    on_gpu = f", and {gigabytes(memory['gpu_memory'])} on the GPU" if memory["gpu_memory"] else ""
    print(f"Loading took {duration(seconds - training)}, and each of {steps:,} steps should take {duration(step)}.")
    print(f"Peak memory was {gigabytes(memory['host_memory'])} on the host{on_gpu}.")
    return seconds + (steps - 2) * step
