"""A training run's folder. No other module names its files."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open

from ..files.migration import renamed
from ..files.records import Record, digest, read_record
from ..signature import Signature
from ..tagging.remote import is_address
from ..tagging.sources import PAPER_REPOSITORY

EVAL_RECORD = "eval.json"  # These two are in an evaluation's folder.
OUTPUTS = "outputs.jsonl"

_STATE = "trainer_state.json"
_TABLES = "completions"
_WEIGHTS = ("*.safetensors", "*model*.bin")
# What a checkpoint must hold, by the patterns that may stand for it. DeepSpeed keeps most in `global_step*`.
_PARTS = {
    "weights": (*_WEIGHTS, "pytorch_model_fsdp*", "global_step*"),
    "optimizer.pt": ("optimizer*", "global_step*"),
    "scheduler.pt": ("scheduler.pt", "global_step*"),
}
_ZIP_END = b"PK\5\6"
_ZIP_END_BYTES = 22


@dataclass(frozen=True)
class Checkpoint:
    """A folder `checkpoint-<step>` of a run."""

    path: Path

    @property
    def step(self) -> int:
        return int(self.path.name.removeprefix("checkpoint-"))

    @property
    def state(self) -> Record | None:
        """The trainer's state. It is written last, so None means that the save was cut short."""
        return _read_state(self.path)

    @property
    def damage(self) -> str | None:
        """Say why training cannot resume from here, or None. The trainer itself would skip a missing file."""
        faults = [part for part, patterns in _PARTS.items() if not _holds(self.path, patterns)]
        # A shard that FSDP's index does not list is empty by design.
        present = (file for file in self.path.rglob("*") if file.suffix != ".distcp")
        files = sorted({*present, *self._random_states(), *self._shards()})
        faults += [file.relative_to(self.path).as_posix() for file in files if not _is_whole(file)]
        if self.state is None:
            faults.append(_STATE)
        return f"{self.path} is damaged: it has no whole {', '.join(faults)}" if faults else None

    def _random_states(self) -> list[Path]:
        """Return a file for each process that the run had when it saved this checkpoint."""
        record = RunFolder(self.path.parent).record or {"processes": 1, "earlier": []}
        stages = (stage for stage in record["earlier"] if Checkpoint(Path(stage["until"])).step >= self.step)
        processes = next(stages, record)["processes"]
        if processes == 1:
            return [self.path / "rng_state.pth"]
        return [self.path / f"rng_state_{rank}.pth" for rank in range(processes)]

    def _shards(self) -> Iterator[Path]:
        """Yield the index of each of FSDP's folders, such as `optimizer_0`, and the shards that it lists."""
        for folder in filter(Path.is_dir, self.path.glob("*_0")):
            index = folder / ".metadata"
            yield index
            listing = index.read_text("latin-1") if index.is_file() else ""  # It is a pickle, so it is not loaded.
            yield from (folder / name for name in re.findall(r"__\d+_\d+\.distcp", listing))


@dataclass(frozen=True)
class RunFolder:
    """The `output_dir` of a TRL trainer. Only a run of our recipe has a record; any run has the rest."""

    path: Path

    @classmethod
    def around(cls, source: Path) -> "RunFolder | None":
        """Return the run that `source` is, or whose checkpoint, `completions/` or logged table it is."""
        inner = source.resolve() if source.is_dir() else source.resolve().parent
        if inner.name == _TABLES or (source.is_dir() and inner.name.startswith("checkpoint-")):
            source = inner.parent
        run = cls(source)
        return run if run.record_path.is_file() or (source / _TABLES).is_dir() or run.checkpoints else None

    @property
    def record_path(self) -> Path:
        return self.path / "run.json"

    @property
    def record(self) -> Record | None:
        """What the run was started with. docs/training.md says what it holds."""
        return read_record(self.record_path)

    @property
    def finished(self) -> bool:
        return bool((self.record or {}).get("finished"))

    @property
    def settings(self) -> Record:
        """Every setting that the run trained with, by its flag. Chats give their own instruction and system prompt."""
        record = self.record
        return record["config"] | record["wording"] if record else {}

    @property
    def base_model(self) -> Record:
        """The base model's `name`, `class` and `revision`."""
        return (self.record or {})["base_model"]

    @property
    def tagger(self) -> str | None:
        """The run's tagger, by a name that loads. A server is long gone, but the signature names what it served."""
        record = self.record or {}
        if (given := record.get("tagger") or self.settings.get("tagger")) and not is_address(given):
            return given
        named = Signature(record.get("signature") or "").fields.get("tagger", "").partition("@")[0]
        return {"compact": "compact", PAPER_REPOSITORY: "paper"}.get(named)

    def trained_on(self, questions: Iterable[str]) -> list[str] | None:
        """Return those of the questions that the run's data held. None if the run did not record its questions."""
        if (recorded := (self.record or {}).get("questions")) is None:
            return None
        seen = set(recorded.split())
        return [question for question in questions if question_key(question) in seen]

    @property
    def checkpoints(self) -> list[Checkpoint]:
        """All the checkpoints, whole or not, in the order of their steps."""
        folders = (path for path in self.path.glob("checkpoint-*") if path.name.partition("-")[2].isdecimal())
        return sorted((Checkpoint(path) for path in folders if path.is_dir()), key=lambda each: each.step)

    @property
    def last_whole_checkpoint(self) -> Checkpoint | None:
        return next((each for each in reversed(self.checkpoints) if each.damage is None), None)

    @property
    def holds_model(self) -> bool:
        """Whether the folder itself holds an adapter or a model, saved whole."""
        weights = [file for pattern in _WEIGHTS for file in self.path.glob(pattern)]
        return bool(weights) and all(map(_is_whole, weights))

    @property
    def holds_work(self) -> bool:
        """Whether any training was kept. None was by a run that stopped before its first checkpoint was whole."""
        if self.finished or self.holds_model or self.last_whole_checkpoint:
            return True
        every = self.settings.get("save_steps", 0) if self.settings.get("save_strategy") == "steps" else 0
        # A lone damaged checkpoint counts if an earlier one was due: that was saved whole, and later deleted.
        return len(self.checkpoints) > 1 or any(1 <= every < each.step for each in self.checkpoints)

    def check_trained(self, model: Path) -> None:
        """Raise unless `model`, this folder or a checkpoint, holds weights of its own step that can be loaded."""
        if self.path.samefile(model) and not self.finished:
            last = self.last_whole_checkpoint
            hint = f", or name its checkpoint {last.path}" if last and RunFolder(last.path).holds_model else ""
            raise ValueError(f"The run in {self.path} has not finished, so its weights are not there. Resume it{hint}.")
        if not RunFolder(model).holds_model:
            raise ValueError(f"{model} holds no whole weights, or only shards to resume from. Name the finished run.")

    @property
    def state(self) -> Record:
        """The trainer's latest state, or {}. A run that was extended has a later one in a checkpoint."""
        last = next(filter(None, (each.state for each in reversed(self.checkpoints))), None)
        states = filter(None, (_read_state(self.path), last))
        return max(states, key=lambda state: state["global_step"], default={})

    @property
    def log(self) -> list[Record]:
        """The logged metrics, one entry for each logged step."""
        return self.state.get("log_history") or []

    def tables_after(self, step: int) -> list[Path]:
        """Return the tables of logged rollouts from later steps than this one."""
        steps = {table: int(re.sub(r"\D", "", table.stem) or 0) for table in self.tables}
        return [table for table in steps if steps[table] > step]

    @property
    def tables(self) -> list[Path]:
        """The tables of logged rollouts, in the order of their steps."""
        return sorted((self.path / _TABLES).glob("*.parquet"), key=lambda file: (len(file.name), file.name))


def question_key(question: str) -> str:
    """Identify a question in a run's record, whatever its spacing and letter case."""
    return digest(question.casefold().split())


def _read_state(folder: Path) -> Record | None:
    try:
        state = json.loads((folder / _STATE).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return renamed(state) if isinstance(state, dict) and "global_step" in state else None


def _holds(folder: Path, patterns: Iterable[str]) -> bool:
    return any(any(folder.glob(pattern)) for pattern in patterns)


def _is_whole(file: Path) -> bool:
    """Whether a file has its end. torch saves zip archives, a shard is several, and safetensors states its length."""
    try:
        if file.suffix == ".safetensors":
            with safe_open(file, "numpy"):
                return True
        if file.suffix in (".pt", ".pth", ".bin", ".distcp"):
            with file.open("rb") as archive:
                archive.seek(-_ZIP_END_BYTES, os.SEEK_END)
                return archive.read().startswith(_ZIP_END)
    except (OSError, SafetensorError):
        return False
    return file.exists()
