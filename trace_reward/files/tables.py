"""Stream the rows of a user's table, each with the place that it came from."""

import csv
import gzip
import json
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

_PARQUET_BATCH_ROWS = 256
_MAX_CELL_CHARACTERS = 2**31 - 1  # The csv module's default is shorter than a long thought.


@dataclass(frozen=True)
class Row:
    """`place` reads like `a.jsonl, line 7`. The values of a CSV file are all strings."""

    place: str
    values: dict[str, Any]

    def find(self, *names: str) -> str | None:
        """This row's spelling of the first of `names` that it has, whatever the letter case."""
        for name in names:
            if name in self.values:
                return name
            matches = [column for column in self.values if column.strip().casefold() == name.strip().casefold()]
            if len(matches) > 1:
                raise ValueError(f"{self.place}: {name!r} could be {_listed(matches, ' or ')}. Rename one of them.")
            if matches:
                return matches[0]
        return None

    def column(self, *names: str, cure: str = "") -> str:
        """Like `find`, but a missing column is an error that lists those present and ends on `cure`."""
        if (column := self.find(*names)) is None:
            present = _listed(list(self.values), ", ") or "none"
            message = f"{self.place}: there is no column {_listed(list(names), ' or ')}. Its columns: {present}. {cure}"
            raise ValueError(message.strip())
        return column

    def __getitem__(self, name: str) -> Any:
        return self.values[self.column(name)]


def read_rows(path: Path) -> Iterator[Row]:
    """The rows of JSON Lines, JSON, CSV (each also gzipped), Parquet, or a folder of TRL's completion logs.

    A missing file or an unknown format is an error at once, and a bad row when it is reached.
    """
    if path.is_dir():
        return chain.from_iterable(map(_parquet_rows, _parquet_files(path)))
    if not path.exists():
        raise FileNotFoundError(f"There is no file or folder at {path}.")
    if (reader := _READERS.get(Path(path.name.lower().removesuffix(".gz")).suffix)) is None:
        raise ValueError(f"Cannot tell the format of {path}. Its name must end in one of: {', '.join(_READERS)}.")
    return reader(path)


def _listed(names: list[str], separator: str) -> str:
    return separator.join(repr(name[:60]) for name in names)


def _lines(path: Path) -> Iterator[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    number = 0
    try:
        # A strict decoder reads ahead, and so could not say which line is at fault.
        with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
            for number, line in enumerate(file, start=1):  # noqa: B007
                line.encode()
                yield line
    except UnicodeEncodeError:
        raise ValueError(f"{path}, line {number}: this is not UTF-8 text. Save the file as UTF-8.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} cannot be unzipped after line {number}: {error}") from error


def _object_row(place: str, value: object) -> Row:
    if not isinstance(value, dict):
        raise ValueError(f'{place}: a row must be an object, such as {{"think": "..."}}, not {json.dumps(value)[:40]}.')
    return Row(place, value)


def _json_lines_rows(path: Path) -> Iterator[Row]:
    for number, line in enumerate(_lines(path), start=1):
        if line := line.lstrip("\ufeff").rstrip():  # Joined files keep their byte-order marks.
            place = f"{path}, line {number}"
            try:
                value = json.loads(line)
            except json.JSONDecodeError as error:
                cure = "If the file is one array, name it .json" if line[0] == "[" else "Each line must be one object"
                raise ValueError(f"{place}: not valid JSON ({error.msg}, column {error.colno}). {cure}.") from error
            yield _object_row(place, value)


def _json_rows(path: Path) -> Iterator[Row]:
    try:
        document = json.loads("".join(_lines(path)))
    except json.JSONDecodeError as error:
        cure = " If it has one object per line, name it .jsonl." if error.msg == "Extra data" else ""
        raise ValueError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).{cure}") from error
    shared = {}
    if isinstance(document, dict) and "results" in document:  # As the authors' scorer and ours write it.
        shared = {key: document[key] for key in ("signature", "format_version") if key in document}
        document = document["results"]
    for number, value in enumerate(document if isinstance(document, list) else [document], start=1):
        row = _object_row(f"{path}, item {number}", value)
        yield Row(row.place, row.values | shared)


def _csv_records(path: Path) -> Iterator[tuple[str, list[str]]]:
    lines = _lines(path)
    leading = []
    for line in lines:
        leading.append(line)
        if line.strip():
            break
    # Only the header decides: a trace is full of commas and semicolons.
    separator = max(",;\t|", key="".join(leading[-1:]).count)
    csv.field_size_limit(_MAX_CELL_CHARACTERS)
    reader = csv.reader(chain(leading, lines), delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield f"{path}, line {number}", cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{path}, line {number}: not valid CSV ({error}). Check this row's quotes.") from error


def _csv_rows(path: Path) -> Iterator[Row]:
    records = _csv_records(path)
    header_place, header = next(records, ("", []))
    header = [name.strip() for name in header]
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise ValueError(f"{header_place}: the column {repeated[0]!r} occurs twice. Rename one.")
    for place, cells in records:
        if len(cells) < len(header) or any(cells[len(header) :]):
            raise ValueError(
                f"{place}: {len(cells)} cells under a header of {len(header)} ({_listed(header, ', ')}). The header "
                "must come first, and a cell that holds the separator or a line break must be in double quotes."
            )
        named = enumerate(zip(header, cells, strict=False), start=1)
        yield Row(place, {name or f"column {index}": cell for index, (name, cell) in named if name or cell})


def _parquet_files(folder: Path) -> list[Path]:
    """In the order of their steps, which outgrow TRL's five digits. `folder` may be the run's `output_dir`."""
    files = [*folder.glob("completions/*.parquet")] or [*folder.glob("*.parquet")]
    if not files:
        raise FileNotFoundError(
            f"{folder} holds no Parquet files. TRL writes them to completions/ when `log_completions` is true."
        )
    return sorted(files, key=lambda file: (len(file.name), file.name))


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
    """TRL stores messages whose fields differ, such as tool calls, as JSON text."""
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
    ".csv": _csv_rows,
    ".tsv": _csv_rows,
    ".parquet": _parquet_rows,
}
