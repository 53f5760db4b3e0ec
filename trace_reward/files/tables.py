"""Stream the rows of a user's table, each with the place that it came from."""

import json
import re
import warnings
from collections.abc import Callable, Iterator
from itertools import chain, filterfalse
from pathlib import Path
from typing import Any

from .delimited import delimited_rows
from .inspect_archive import inspect_archive_rows
from .row import Row
from .text import parse_json, read_lines

TRL_LOGS = "TRL writes its rollouts to completions/ when `log_completions` is true."

_PARQUET_BATCH_ROWS = 256
_NUMBER_OR_BLANK = re.compile(r"[-−$€£%.,'\s\d]*")
_TOTAL = re.compile(r"\s*(((grand|sub) ?)?totals?|sum):?\s*", re.IGNORECASE)


def read_rows(path: Path, suffix: str | None = None) -> Iterator[Row]:
    """Return the rows of JSON Lines, JSON, CSV (each also gzipped), Parquet, or a folder of a trainer's logs.

    `suffix` names the format in place of the file's own. A missing file or an unknown format is an error at once,
    and a bad row when it is reached.
    """
    if path.is_dir():
        if not (files := step_files(path)):
            raise FileNotFoundError(f"{path} holds no Parquet files. {TRL_LOGS}")
        return chain.from_iterable(map(read_rows, files))
    if not path.exists():
        raise FileNotFoundError(f"There is no file or folder at {path}.")
    if (reader := _READERS.get(suffix or Path(path.name.lower().removesuffix(".gz")).suffix)) is None:
        raise ValueError(f"Cannot tell the format of {path}. Its name must end in one of: {', '.join(_READERS)}.")
    return filterfalse(_is_total, reader(path))


def step_files(folder: Path, notes: list[str] | None = None) -> list[Path]:
    """Return TRL's Parquet files or verl's `<step>.jsonl` files in a folder, in the order of their steps.

    A last file that was cut short is left out, and named in `notes`.
    """
    tables = [*folder.glob("completions/*.parquet")] or [*folder.glob("*.parquet")]
    dumps = [file for file in folder.glob("*.jsonl") if file.stem.isdigit()]
    files = sorted(tables or dumps, key=lambda file: (len(file.name), file.name))
    if len(files) > 1 and not _is_whole(files[-1]):
        skipped = files.pop()
        if notes is not None:
            notes.append(f"Skipped {skipped}, which is empty or cut short, as when a run is killed while it logs.")
    return files


def _is_total(row: Row) -> bool:
    """Whether a row is a spreadsheet's total: that word, and then only numbers. It warns of such a row."""
    first, *others = [cell for cell in row.values.values() if cell not in (None, "")] or [None]
    is_labelled = isinstance(first, str) and _TOTAL.fullmatch(first) and len(row.values) > 1
    if not is_labelled or not all(_NUMBER_OR_BLANK.fullmatch(str(cell)) for cell in others):
        return False
    warnings.warn(f"Left out {row.place}, which is a spreadsheet's total and not a problem.", stacklevel=1)
    return True


def _is_whole(file: Path) -> bool:
    content = file.read_bytes()
    if file.suffix == ".parquet":
        return len(content) > 4 and content.endswith(b"PAR1")  # It starts with that mark too.
    return content.rstrip(b" ").endswith((b"\n", b"}"))


def _object_row(place: str, value: object) -> Row:
    if not isinstance(value, dict):
        raise ValueError(f'{place}: a row must be an object, such as {{"think": "..."}}, not {json.dumps(value)[:40]}.')
    return Row(place, value)


def _json_lines_rows(path: Path) -> Iterator[Row]:
    for number, line in enumerate(read_lines(path), start=1):
        if line := line.lstrip("\ufeff").rstrip():  # Joined files keep their byte-order marks.
            place = f"{path}, line {number}"
            try:
                value = parse_json(line, place)
            except json.JSONDecodeError as error:
                hint = "If the file is one array, name it .json" if line[0] == "[" else "Each line must be one object"
                raise ValueError(f"{place}: not valid JSON ({error.msg}, column {error.colno}). {hint}.") from error
            yield _object_row(place, value)


def _json_rows(path: Path) -> Iterator[Row]:
    try:
        document = parse_json("".join(read_lines(path)), str(path))
    except json.JSONDecodeError as error:
        hint = " If it has one object per line, name it .jsonl." if error.msg == "Extra data" else ""
        raise ValueError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).{hint}") from error
    shared = {}
    if isinstance(document, dict) and isinstance(document.get("results"), list):  # The authors' scorer's, and ours.
        shared = {key: document[key] for key in ("signature", "format_version", "interrupted") if key in document}
        document = document["results"]
    for number, value in enumerate(document if isinstance(document, list) else [document], start=1):
        row = _object_row(f"{path}, item {number}", value)
        yield Row(row.place, row.values | shared)


def _parquet_rows(path: Path) -> Iterator[Row]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            columns = pyarrow.struct(file.schema_arrow)
            batches = file.iter_batches(_PARQUET_BATCH_ROWS)
            for number, values in enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), start=1):
                yield Row(f"{path}, row {number}", _decode_json(values, columns))
    except pyarrow.ArrowException as error:
        raise ValueError(f"{path} is not a readable Parquet file: {error}") from error


def _decode_json(value: Any, arrow_type: Any) -> Any:
    """Decode the JSON text as which TRL stores messages whose fields differ, such as tool calls."""
    if isinstance(value, dict):
        return {field.name: _decode_json(value[field.name], field.type) for field in arrow_type}
    if isinstance(value, list) and hasattr(arrow_type, "value_type"):
        return [_decode_json(item, arrow_type.value_type) for item in value]
    if isinstance(value, str) and getattr(arrow_type, "extension_name", None) == "arrow.json":
        return json.loads(value)
    return value


_READERS: dict[str, Callable[[Path], Iterator[Row]]] = {
    ".jsonl": _json_lines_rows,
    ".ndjson": _json_lines_rows,
    ".json": _json_rows,
    ".csv": delimited_rows,
    ".tsv": delimited_rows,
    ".parquet": _parquet_rows,
    ".eval": inspect_archive_rows,
}
