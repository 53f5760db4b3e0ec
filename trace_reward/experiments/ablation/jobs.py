"""One training or evaluation of an ablation: a process of the real recipe, with its settings and log beside it."""

import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import yaml

from ...files.records import Record, as_json, read_record, weights_digest, write_record
from ...files.resume import changed_rewards, changes_since
from ..evaluation import arguments as eval_arguments
from ..evaluation.outputs import EVAL_RECORD, read_outputs
from ..training import run_folder


@dataclass(frozen=True)
class Job:
    """One training or evaluation. `inputs` identifies what the settings merely name: problems, rewards and weights."""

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
        record = read_record(self.folder / (run_folder.RUN_RECORD if self.trains else EVAL_RECORD))
        if record is None or not record["finished"]:
            return False
        return self.trains or record["weights"] == weights_digest(self.settings["model_name_or_path"])

    def changes(self) -> list[str]:
        """List how this job's settings and inputs differ from those of the work in its folder."""
        if not self._holds_work():
            return []
        if (stored := self._stored_identity()) is None:
            return [f"{self.folder.name}.json, which says what it was started with, is missing"]
        # An evaluated model is known by its weights, so that the ablation's folder can be moved.
        free = run_folder.FREE_TO_CHANGE if self.trains else (*eval_arguments.FREE_TO_CHANGE, "model_name_or_path")
        return changes_since(stored, self._identity(), free=free, finished=True)

    def changed_rewards(self) -> list[str]:
        """List the rewards that have changed meaning since the work in this job's folder was done."""
        stored = self._stored_identity()
        return changed_rewards(stored, self._identity()) if stored and self._holds_work() else []

    def prepare(self, allow_changes: bool) -> None:
        """Write the job's config, and the record of what it starts with."""
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        write_record(self.folder.with_suffix(".json"), {"identity": self._identity()})
        settings = {**self.settings, "output_dir": str(self.folder), "allow_changes": allow_changes}
        self.config.write_text(yaml.safe_dump(settings), encoding="utf-8")

    def _holds_work(self) -> bool:
        if self.trains:
            return self.finished() or run_folder.last_checkpoint(self.folder) is not None
        return bool(read_outputs(self.folder))

    def _stored_identity(self) -> Record | None:
        record = read_record(self.folder.with_suffix(".json"))
        return record and record["identity"]

    def _identity(self) -> Record:
        return as_json(self.settings | self.inputs)


def execute(job: Job) -> bool:
    """Run a job and return whether it succeeded. In a process of its own, it gives the GPU back however it ends."""
    if job.launch is None:
        recipe = ["-m", "trace_reward.cli", "evaluate"]
    else:
        recipe = ["-m", "accelerate.commands.launch", *job.launch, "-m", "trace_reward.cli", "train"]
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
