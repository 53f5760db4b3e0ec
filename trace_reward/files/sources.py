"""Read a file or a folder as rows of one sample each, whichever tool wrote it."""

import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from .columns import THOUGHT_REMOVED, UNFINISHED
from .row import Row
from .tables import TRL_LOGS, read_rows, step_files
from .tools import TOOLS, Sample, Tool

_DATE = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]T"
# An evaluation's, lm-eval's, lighteval's, and Inspect's two.
_EVALUATION_FILES = ("outputs.jsonl", "samples_*.jsonl", "details_*.parquet", "*.eval", f"{_DATE}*.json")
CAVEATS = {
    THOUGHT_REMOVED: "The tool that wrote this file has stripped thoughts from it, as lm-eval does with "
    "think_end_token. The scores of those rows are of the reply or a summary, and not of the reasoning.",
    UNFINISHED: "The evaluation is unfinished, so these rows are only a part of it. Run it again to finish it.",
}


@dataclass
class ReadLog:
    """What a reader met on its way, so that a command can say what it read."""

    tools: set[str] = field(default_factory=set)
    columns: Counter[str] = field(default_factory=Counter)  # How many traces came from each.
    without_text: int = 0
    caveats: set[str] = field(default_factory=set)  # Sentences that change what every figure means.
    interrupted: bool = False
    runs: str = ""  # If the folder holds several training runs, a message that lists them.
    notes: list[str] = field(default_factory=list)

    def describe(self) -> list[str]:
        """Return a sentence for each thing that the user should know."""
        tools = f" of {' and '.join(sorted(self.tools))}" if self.tools else ""
        counted = len(self.columns) > 1
        columns = [f"{name!r}{f' ({count:,})' if counted else ''}" for name, count in self.columns.most_common()]
        lines = [f"Read {self.columns.total():,} rows{tools}, with traces in the column {' or else '.join(columns)}."]
        if self.without_text:
            lines.append(
                f"Left out {self.without_text:,} rows with no text: they failed, or were scored by likelihood."
            )
        if self.interrupted:
            lines.append("These are only the first rows: their scoring was interrupted. Run `score` again to finish.")
        return lines + self.notes + sorted(self.caveats)


def read_samples(path: Path, log: ReadLog, split: bool = True) -> Iterator[Row]:
    """Yield the rows under `path`. Another tool's rows keep their columns and gain ours.

    A row that holds several samples gives a row for each or, without `split`, one row with what they share.
    """
    for file in _files(path, log) if path.is_dir() else [path]:
        rows = read_rows(file)
        if (first := next(rows, None)) is None:
            continue
        log.interrupted |= is_scored(first) and first.get("interrupted") is True
        tool = None if is_scored(first) else next((tool for tool in TOOLS if tool.wrote(first)), None)
        rows = chain([first], rows)
        yield from rows if tool is None else _tool_rows(tool, file, rows, log, split)


def is_scored(row: Row) -> bool:
    """Whether `score`, ours or the authors', wrote this row."""
    return {"label", "num_sentences", "score"} <= row.values.keys()


def _files(folder: Path, log: ReadLog) -> list[Path]:
    if files := step_files(folder, log.notes):
        return files if files[0].suffix == ".parquet" else [folder]  # All of verl's steps decide what `acc` means.
    if runs := sorted({table.parent.parent for table in folder.rglob("completions/*.parquet")}):
        listing = "".join(f"\n  {shlex.quote(str(run))}" for run in runs)
        log.runs = f"{folder} is not a training run. Pass one of the runs in it as --input:{listing}"
    if files := sorted(file for pattern in _EVALUATION_FILES for file in folder.rglob(pattern)):
        return files
    tools = "TRL, verl, lm-eval, Inspect, lighteval or an evaluation"
    raise FileNotFoundError(log.runs or f"{folder} holds no files of {tools}. Name a file. {TRL_LOGS}")


def _tool_rows(tool: Tool, path: Path, rows: Iterator[Row], log: ReadLog, split: bool) -> Iterator[Row]:
    log.tools.add(tool.name)
    place = str(path)

    def tracked() -> Iterator[Row]:
        nonlocal place
        for row in rows:
            place = row.place
            yield row

    try:
        for row, samples in tool.samples(path, tracked()):
            if not split:
                samples = [_shared(samples)]
            log.without_text += not samples
            yield from (_merged(row, sample) for sample in samples)
    except (AttributeError, LookupError, TypeError) as error:
        raise ValueError(f"{place} began like {tool.name}, but does not keep to that layout ({error!r}).") from error


def _shared(samples: list[Sample]) -> Sample:
    first = samples[0] if samples else {}
    return {name: value for name, value in first.items() if all(other[name] == value for other in samples)}


def _merged(row: Row, sample: Sample) -> Row:
    """Add a sample's columns to its row. One of the row's own of the same name gets the prefix `input_`."""
    added = {name: value for name, value in sample.items() if value is not None or name == "completion"}
    own = {
        f"input_{name}" if name in added and added[name] != value else name: value for name, value in row.values.items()
    }
    return Row(row.place, own | added)
