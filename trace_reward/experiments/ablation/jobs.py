"""One training or evaluation of an ablation: a process of the real recipe, with its settings and log beside it."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from ...files.records import Record, as_json, model_digests, previous_record, read_record, write_record
from ...files.secrets import secret_settings, without_secrets
from ...runs.folder import EVAL_RECORD, RunFolder
from ...runs.resume import check_resume
from ..evaluation.arguments import EvalArguments
from ..evaluation.from_run import FROM_RUN
from ..evaluation.outputs import FREE_TO_CHANGE, read_outputs
from ..settings import SECRET_FLAGS
from ..training import run_folder
from . import watchdog


@dataclass(frozen=True)
class Job:
    """One training or evaluation. `inputs` identifies what the settings merely name: problems, rewards and weights."""

    folder: Path
    settings: Record
    inputs: Record
    launch: list[str] | None = None  # A training's flags for accelerate, which it needs only if there are any.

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
        if self.trains:
            return RunFolder(self.folder).finished
        record = read_record(self.folder / EVAL_RECORD)
        if record is None or not record["finished"]:
            return False
        digests = model_digests(self.settings["model_name_or_path"])
        return all(record[key] == value for key, value in digests.items() if key not in record["unchecked"])

    def check(self, finished: bool, allow_changes: bool) -> None:
        """Raise if the folder holds work that this job would not continue as it began. `finished` is the ablation's."""
        if not self._holds_work():
            return
        if (stored := read_record(self.folder.with_suffix(".json"))) is None:
            raise ValueError(f"{self.folder}.json, which says what it was started with, is missing. Restore it.")
        # An evaluated model is known by its weights, so that the ablation's folder can be moved.
        free = run_folder.FREE_TO_CHANGE if self.trains else (*FREE_TO_CHANGE, "model_name_or_path")
        own = previous_record(RunFolder(self.folder).record_path if self.trains else self.folder / EVAL_RECORD) or {}
        stored["problems"] = own["problems"]["digest"]  # Those that the job read, since their file may have changed.
        check_resume(self.folder, stored, self._record(), free=free, finished=finished, allow_changes=allow_changes)

    @contextmanager
    def attempt(self, allow_changes: bool) -> Iterator[None]:
        """Write the job's config and the record of what it starts with, and add the block's time to that record."""
        earlier = (wall_seconds(self.folder) or 0.0) if self._holds_work() else 0.0
        record = self._record() | {"seconds": earlier}
        write_record(self.folder.with_suffix(".json"), record)
        settings = {**self.settings, "output_dir": str(self.folder), "allow_changes": allow_changes}
        if not self.trains:  # The plan says how all the arms are evaluated, so a run adds only its base's commit.
            settings = {key: getattr(EvalArguments, key) for key in FROM_RUN if key != "model_revision"} | settings
        self.config.write_text(yaml.safe_dump(without_secrets(settings)), encoding="utf-8")
        started = time.monotonic()
        try:
            yield
        finally:
            write_record(self.folder.with_suffix(".json"), record | {"seconds": earlier + time.monotonic() - started})

    def _record(self) -> Record:
        return as_json({"config": self.settings, **self.inputs, "unchecked": []})

    def _holds_work(self) -> bool:
        return RunFolder(self.folder).holds_work if self.trains else bool(read_outputs(self.folder))


def wall_seconds(folder: Path) -> float | None:
    """Return how long the job in this folder ran, loading included, if that is known."""
    return (read_record(folder.with_suffix(".json")) or {}).get("seconds") or None


def execute(job: Job) -> bool:
    """Run a job and return whether it succeeded. Its processes end with this one, and so give the GPU back."""
    launcher = ["-m", "accelerate.commands.launch", *job.launch] if job.launch else []
    recipe = ["-m", "trace_reward.cli", "train" if job.trains else "evaluate", "--config", str(job.config)]
    secrets = secret_settings(job.settings).items()
    flags = [f"--{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in secrets]
    environment = {**os.environ, "PYTHONUNBUFFERED": "1", SECRET_FLAGS: json.dumps(flags)}
    with (
        job.log.open("ab") as log,
        subprocess.Popen([sys.executable, *launcher, *recipe], stdout=log, stderr=log, env=environment) as process,
        # In a session of its own, the watchdog outlives a signal to the whole process group.
        subprocess.Popen(
            [sys.executable, "-P", watchdog.__file__, str(process.pid)], stdin=subprocess.PIPE, start_new_session=True
        ),
    ):
        return process.wait() == 0
