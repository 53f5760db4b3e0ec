"""One training or evaluation of an ablation: a process of the real recipe, with its settings and log beside it."""

import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import yaml

from ...files.records import Record, as_json, differences, read_record, weights_digest, write_record
from ..evaluation import arguments as eval_arguments
from ..evaluation.outputs import EVAL_RECORD, read_outputs
from ..training import run_folder as grpo_run


@dataclass(frozen=True)
class Job:
    """`inputs` identifies what the settings merely name: the problems, the tagger and the base model's weights."""

    folder: Path
    settings: Record
    inputs: Record
    launch: list[str] | None = None  # accelerate's flags. An evaluation has none.

    @property
    def trains(self) -> bool:
        return self.launch is not None

    @property
    def config(self) -> Path:
        return self.folder.with_suffix(".yaml")

    @property
    def log(self) -> Path:
        return self.folder.with_suffix(".log")

    def finished(self) -> bool:
        record = read_record(self.folder / (grpo_run.RUN_RECORD if self.trains else EVAL_RECORD))
        if record is None or not record["finished"]:
            return False
        return self.trains or record["weights"] == weights_digest(self.settings["model_name_or_path"])

    def changes(self) -> list[str]:
        """How this job differs from the one whose work is in its folder."""
        kept = (self.finished() or grpo_run.last_checkpoint(self.folder)) if self.trains else read_outputs(self.folder)
        if not kept:
            return []
        if (previous := read_record(self.folder.with_suffix(".json"))) is None:
            return [f"{self.folder.name}.json, which says what it was started with, is missing"]
        return differences(previous["identity"], self._identity())

    def prepare(self) -> None:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        write_record(self.folder.with_suffix(".json"), {"identity": self._identity()})
        self.config.write_text(yaml.safe_dump({**self.settings, "output_dir": str(self.folder)}), encoding="utf-8")

    def _identity(self) -> Record:
        # An evaluated model is known by its weights, so that the ablation's folder can be moved.
        free = grpo_run.FREE_TO_CHANGE if self.trains else (*eval_arguments.FREE_TO_CHANGE, "model_name_or_path")
        return as_json({key: value for key, value in self.settings.items() if not key.startswith(free)} | self.inputs)


def execute(job: Job) -> bool:
    """Whether the job's process succeeded. Its own process gives the GPU back whole, however the job ends."""
    if job.launch is None:
        recipe = ["-m", "trace_reward.experiments.evaluation.evaluate"]
    else:
        recipe = ["-m", "accelerate.commands.launch", *job.launch, "-m", "trace_reward.experiments.training.gsm8k_grpo"]
    command = [sys.executable, *recipe, "--config", str(job.config)]
    environment = {**os.environ, "PYTHONUNBUFFERED": "1"}
    with job.log.open("ab") as log, subprocess.Popen(command, stdout=log, stderr=log, env=environment) as process:
        try:
            return process.wait() == 0
        except BaseException:
            # accelerate's workers would outlive it, and keep the GPU.
            with suppress(psutil.NoSuchProcess):
                for worker in psutil.Process(process.pid).children(recursive=True):
                    with suppress(psutil.NoSuchProcess):
                        worker.kill()
            process.kill()
            raise
