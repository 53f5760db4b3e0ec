"""The file of scores, and the journal from which a stopped `score` resumes."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..surrogates import SPELL_OUT
from .migration import upgrade
from .output import drop_unfinished_line, replacing
from .records import FORMAT_VERSION, Record, differences, sole_writer, without_nan

PLACES = 6  # As in the authors' scorer.
SUFFIXES = (".json", ".jsonl")

_INTERRUPTED = {"interrupted": True}


class Journal:
    """Holds the finished rows in `<output>.partial`, under a line that says what they are the scores of."""

    def __init__(self, output: Path) -> None:
        self.output = output
        self.path = output.with_name(f"{output.name}.partial")

    def holds_output(self) -> bool:
        """Whether the output is no more than the rows that an interrupt published from this journal."""
        if not (self.path.is_file() and self.output.is_file()):
            return False
        ending = (_json(_INTERRUPTED)[1:] + "\n").encode()
        with self.output.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - len(ending) - 1))
            return file.read().replace(b"\r", b"").endswith(ending)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes from writing the same output."""
        lock = self.path.with_name(f".{self.path.name}.lock")
        with sole_writer(self.output, lock):
            yield
        lock.unlink(missing_ok=True)

    def start(self, work: Record, overwrite: bool) -> int:
        """Open the journal for this `work`, and return how many of its rows are done already."""
        header = {"format_version": FORMAT_VERSION, **work}
        if self.path.exists():
            if not (changes := differences(self._header(), header)):
                return drop_unfinished_line(self.path) - 1  # The header is no row.
            if not overwrite:
                raise FileExistsError(
                    f"{self.path} holds unfinished scores of other work: {'; '.join(changes)}. Repeat that command to "
                    "finish it, or pass --overwrite to start again."
                )
        with replacing(self.path) as file:
            file.write(_json(header) + "\n")
        return 0

    def append(self, records: Iterable[Record]) -> None:
        """Add finished rows. Their `score` is rounded only in the output, so that its mean is exact."""
        with self.path.open("a", encoding="utf-8", errors=SPELL_OUT) as file:
            file.write("".join(_json(record) + "\n" for record in records))

    def records(self) -> Iterator[Record]:
        """Yield the finished rows. A last line with no line end was cut short, and does not count."""
        with self.path.open("rb") as file:
            file.readline()
            for number, line in enumerate(file, start=2):
                if line.endswith(b"\n"):
                    try:
                        record = json.loads(line)
                    except ValueError as error:
                        raise ValueError(f"{self.path}, line {number} is damaged. Delete that file.") from error
                    yield record

    def publish(self, signature: str, interrupted: bool = False) -> None:
        """Write the output from the finished rows. If those are all, the journal is deleted."""
        mark = _INTERRUPTED if interrupted else {}
        with replacing(self.output) as file:
            if keeps_columns(self.output):
                file.writelines(_json(_rounded(record) | mark) + "\n" for record in self.records())
            else:
                file.writelines(_authors_document(self.records(), signature, mark))
        if not interrupted:
            self.path.unlink()

    def _header(self) -> Record:
        with self.path.open("rb") as file:
            try:
                return upgrade(dict(json.loads(file.readline())))
            except (ValueError, TypeError):
                return {}


def keeps_columns(output: Path) -> bool:
    """Whether a file of this name keeps the input's rows whole. The other kind has the authors' format."""
    return output.suffix.lower() == ".jsonl"


def _authors_document(records: Iterable[Record], signature: str, mark: Record) -> Iterator[str]:
    """Yield the authors' one JSON document, with its totals last so that it can be streamed."""
    rows, with_sentences, total = 0, 0, 0.0
    yield '{"results": [\n'
    for rows, record in enumerate(records, start=1):
        yield (",\n" if rows > 1 else "") + _json(_rounded(record))
        with_sentences += bool(record["num_sentences"])
        total += record["score"]
    mean = round(total / max(with_sentences, 1), PLACES)
    ending = {"total_samples": rows, "mean_score": mean, "signature": signature, "format_version": FORMAT_VERSION}
    yield f"\n], {_json(ending | mark).removeprefix('{')}\n"


def _rounded(record: Record) -> Record:
    return record | {"score": round(record["score"], PLACES)}


def _json(record: Record) -> str:
    return json.dumps(without_nan(record), ensure_ascii=False)
