"""The parts of the check. Each yields its figures as it gets them, and raises if something is wrong."""

import json
import math
import random
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch

from trace_reward import TraceScorer
from trace_reward.files.records import read_record, versions
from trace_reward.tagging.checkpoint import load_checkpoint
from trace_reward.tagging.devices import resolve_device
from trace_reward.tagging.model_tagger import ModelTagger

from ..speed.baselines import AuthorsMethod
from ..speed.host_worker import one_step
from ..speed.measuring import peak_growth, seconds
from ..speed.setting import sentences_of
from ..speed.workloads import generated_text, generated_trace
from .inputs import SIZES, Inputs

Figures = Iterator[tuple[str, Any]]

_PARITY_TESTS = [f"tests/tagging/test_{name}.py" for name in ("forward", "batching", "tokenizing", "isolation")]
_REPEATS = 3
_STEPS = 3  # The first compiles kernels, and is not counted.


def parity(inputs: Inputs) -> Figures:
    """Hold our forward to stock transformers, on every device present."""
    import pytest

    cuda = inputs.device.type == "cuda"
    yield "hardware", torch.cuda.get_device_name() if cuda else torch.cpu.get_capabilities()["cpu_name"]
    yield "versions", versions()
    reports = []

    class Recorder:
        def pytest_runtest_logreport(self, report: Any) -> None:
            if report.when == "call" or not report.passed:
                reports.append(report)

    flags = ["-q", "--tb=short", "-k", inputs.size.tests, "--basetemp", str(inputs.scratch / "tests")]
    status = pytest.main([*_PARITY_TESTS, *flags], plugins=[Recorder()])
    yield "tests", Counter(report.outcome for report in reports)
    if status:
        raise RuntimeError(f"pytest ended with {status!r}: {[report.nodeid for report in reports if report.failed]}")


def rewards(inputs: Inputs) -> Figures:
    """Time a step's rewards from text to values, and the authors' method. Every call gets new texts and no cache."""
    warnings.simplefilter("ignore")  # The rewards rightly take generated text for gaming.
    folder, size, rng = inputs.tagger(), inputs.size, random.Random(1)
    tagger = ModelTagger(folder, str(inputs.device), "auto")

    def count_tokens(texts: list[str]) -> int:
        return sum(len(ids) - 2 for ids in tagger.tokenize(sentences_of(texts)))  # Without [CLS] and [SEP].

    sample = generated_text(20_000, rng)
    characters = size.tokens * len(sample) // count_tokens([sample])

    def new_batch() -> list[dict[str, Any]]:
        return [generated_trace(characters, rng) for _ in range(size.completions)]

    texts = [trace["reasoning"] for trace in new_batch()]
    yield "signature", TraceScorer(tagger).signature
    yield "completions", len(texts)
    yield "tokens_each", round(count_tokens(texts) / len(texts))
    best = {}
    for name in ("trace_reward", "gated"):  # Every answer is right, so the gate skips nothing.
        with peak_growth(inputs.device) as peak:
            first, *later = (
                seconds(partial(one_step(name, TraceScorer(tagger)), new_batch())) for _ in range(_REPEATS + 1)
            )
        best[name] = min(later)
        yield name, {"seconds": best[name], "first_call_seconds": first, "peak_mb_over_weights": peak[0]}
    # It gets our segmenter, since spaCy may be missing. That flatters it.
    authors = AuthorsMethod(load_checkpoint(Path(folder)), None, inputs.device)
    authors(texts[:2])
    theirs = seconds(partial(authors, texts))
    yield "authors_method", {"seconds": theirs, "times_slower_than_trace_reward": theirs / best["trace_reward"]}


def training(inputs: Inputs) -> Figures:
    """Take real steps of the default recipe, and give the rewards' share of a step."""
    from trace_reward.experiments.training.cost import step_cost
    from trace_reward.experiments.training.gsm8k_grpo import run_from_command_line
    from trace_reward.runs.folder import RunFolder

    run, problems = RunFolder(inputs.scratch / "run"), inputs.size.problems_per_step
    flags = {"model_name_or_path": inputs.policy(), "output_dir": run.path, "bf16": inputs.device.type == "cuda"}
    flags |= {"max_steps": _STEPS, "gradient_accumulation_steps": 2 * problems}
    run_from_command_line(_command_line(inputs, dataset_name=inputs.problems(_STEPS * problems), **flags))
    steps = [entry for entry in run.log if "grad_norm" in entry]
    yield "gradient_norms", [str(step["grad_norm"]) for step in steps]  # JSON has no NaN.
    yield "sentences_each", steps[-1]["trace_reward/sentences"]
    yield "first_step_seconds", steps[0]["step_time"]
    yield from step_cost(steps[1:], run.settings).items()
    yield "peak_memory", (run.record or {})["peak_memory"]
    norms = [step["grad_norm"] for step in steps]
    if len(norms) != _STEPS or not any(norms) or not all(map(math.isfinite, norms)):
        raise RuntimeError(f"{_STEPS} steps should have finite gradients, and not all 0. Their norms are {norms}.")


def evaluation(inputs: Inputs) -> Figures:
    """Evaluate the trained adapter, or the policy itself if the training failed."""
    from trace_reward.experiments.evaluation.evaluate import run_from_command_line
    from trace_reward.runs.folder import RunFolder

    run, folder = RunFolder(inputs.scratch / "run"), inputs.scratch / "evaluation"
    yield "model", "the trained adapter" if run.finished else "the untrained policy"
    flags = {"model_name_or_path": run.path if run.finished else inputs.policy(), "output_dir": folder}
    problems = inputs.problems(4 * inputs.size.problems_per_step, first=100)
    run_from_command_line(_command_line(inputs, dataset_name=problems, **flags))
    record = read_record(folder / "eval.json") or {}
    yield "generating_and_judging_seconds", record["seconds"]
    yield from ((name, record["summary"][name]) for name in ("completions", "tokens", "trace"))


def _command_line(inputs: Inputs, **flags: object) -> list[str]:
    flags |= {"tagger": inputs.tagger(), "max_completion_length": inputs.size.generated_tokens}
    flags["use_cpu"] = inputs.device.type == "cpu"
    return [word for name, value in flags.items() for word in (f"--{name}", str(value))]


def main(name: str, device: str, size: str, scratch: str) -> None:
    """Run one part, and keep its figures so far, or its error, in `<name>.json`."""
    figures: dict[str, Any] = {}

    def keep(key: str, value: Any) -> None:
        figures[key] = value
        Path(scratch, f"{name}.json").write_text(json.dumps(figures))

    part = {part.__name__: part for part in (parity, rewards, training, evaluation)}[name]
    try:
        for key, value in part(Inputs(resolve_device(device), SIZES[size], Path(scratch))):
            keep(key, value)
    except (Exception, SystemExit) as error:
        keep("error", f"{type(error).__name__}: {error}")
        raise


if __name__ == "__main__":
    main(*sys.argv[1:])
