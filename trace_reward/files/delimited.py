"""Read CSV and TSV files as spreadsheets save them and as people type them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from . import columns
from .decimals import file_decimal_mark, with_decimal_points
from .row import Row, folded, listed
from .text import read_lines

_MAX_CELL_CHARACTERS = 2**31 - 1  # The csv module's default is shorter than a long thought.
_SNIFFED_CHARACTERS = 500  # The sniffer's time is more than linear.
_TITLE_LINES = 10
_USUAL = frozenset(map(folded, (*columns.TRACE, *columns.PROMPT, *columns.GOLD, "id", "choices")))
_EXCEL_SEPARATOR = re.compile(r"sep=[,;\t|]\n")


def delimited_rows(path: Path) -> Iterator[Row]:
    """Yield the rows under a header, with a decimal point in every number."""
    _refuse_title(path)
    separator = _separator(path)
    mark = file_decimal_mark(_rows(path, separator), separator)
    for row in _rows(path, separator):
        yield row if mark == "." else with_decimal_points(row, mark)


def _refuse_title(path: Path) -> None:
    """Raise if the first line names none of the usual columns, and one soon after it names several."""
    lines = enumerate(islice(read_lines(path), _TITLE_LINES), start=1)
    filled = [(number, line) for number, line in lines if line.strip()]
    if not filled or _usual_columns(filled[0][1]) or _EXCEL_SEPARATOR.fullmatch(filled[0][1]):
        return
    for number, line in filled:
        if len(_usual_columns(line)) > 1:
            raise ValueError(
                f"{path} has a title above its header, which is on line {number}. Delete the lines before it."
            )


def _usual_columns(line: str) -> set[str]:
    return {folded(cell.strip('"\n')) for cell in re.split("[,;\t|]", line)} & _USUAL


def _rows(path: Path, separator: str) -> Iterator[Row]:
    records = _records(path, separator)
    header_place, header = next(records, ("", []))
    header = [name.strip() for name in header]
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise ValueError(f"{header_place}: the column {repeated[0]!r} occurs twice. Rename one.")
    for place, cells in records:
        if len(cells) < len(header) or any(cells[len(header) :]):
            raise ValueError(
                f"{place}: {len(cells)} cells under a header of {len(header)} ({listed(header, ', ')}). The header "
                "must come first, and a cell that holds the separator or a line break must be in double quotes."
            )
        named = enumerate(zip(header, cells, strict=False), start=1)
        yield Row(place, {name or f"column {index}": cell for index, (name, cell) in named if name or cell})


def _records(path: Path, separator: str) -> Iterator[tuple[str, list[str]]]:
    """Yield the place and the cells of each record that is not blank."""
    record_lines: list[str] = []

    def remembered() -> Iterator[str]:
        for number, line in enumerate(read_lines(path), start=1):
            record_lines.append(line)
            yield "\n" if number == 1 and _EXCEL_SEPARATOR.fullmatch(line) else line

    csv.field_size_limit(_MAX_CELL_CHARACTERS)
    reader = csv.reader(remembered(), delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            place = f"{path}, line {number}"
            if separator == "\t" and _are_rows(record_lines, len(cells)):
                raise ValueError(
                    f"{place}: a cell begins with a double quote that only line {reader.line_num} closes, though each "
                    'line looks like a row. Put each cell that holds a quote in quotes, and double its own ("").'
                )
            # In a table of one column, "" is the only way to write an empty cell.
            if any(cell.strip() for cell in cells) or (len(cells) == 1 and '"' in record_lines[0]):
                yield place, cells
            number = reader.line_num + 1
            record_lines.clear()
    except csv.Error as error:
        raise ValueError(f"{path}, line {number}: not valid CSV ({error}). Check this row's quotes.") from error


def _separator(path: Path) -> str:
    """Return the separator. Only the header decides, because a trace is full of commas."""
    header = next((line for line in read_lines(path) if line.strip()), "")
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", ";", ","]  # A column's name may well hold a comma, and hardly a tab.
    try:
        return sniffer.sniff(header[:_SNIFFED_CHARACTERS], delimiters=",;\t|").delimiter
    except csv.Error:  # The table has one column.
        return "\t" if ".tsv" in path.name.lower() else ","


def _are_rows(lines: list[str], cells: int) -> bool:
    """Whether each line of one tab-separated record could be a row by itself, as when a stray quote joined them."""
    filled = [line for line in lines if line.strip()]
    if len(filled) < 2 or cells == len(filled[0].split("\t")) == 1:
        return False
    return len({line.count("\t") for line in filled}) == 1 and not any(line.startswith("\t") for line in filled[1:])
