"""Read Inspect's `.eval` log, a zip archive with a header and one JSON file for each sample."""

import json
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

from .row import Row
from .text import parse_json

_ZSTANDARD = 93
_NAME_LENGTH_OFFSET = 26  # In a member's header, where the lengths of its name and of its extra field stand.


def inspect_archive_rows(path: Path) -> Iterator[Row]:
    """Yield each sample as a log of its own, in the shape of Inspect's JSON logs."""
    try:
        with ZipFile(path) as archive:
            members = {member.filename: member for member in archive.infolist()}
            # A log gets its header when the evaluation ends.
            header = _load(path, archive, members.get("header.json") or members["_journal/start.json"])
            for name, member in members.items():
                if name.startswith("samples/") and name.endswith(".json"):
                    yield Row(str(path), {"eval": header["eval"], "samples": [_load(path, archive, member)]})
    except (BadZipFile, KeyError, OSError, UnicodeError, json.JSONDecodeError, zlib.error) as error:
        raise ValueError(f"{path} is not a readable Inspect log: {error}") from error


def _load(path: Path, archive: ZipFile, member: ZipInfo) -> Any:
    content = _read_zstandard(path, member) if member.compress_type == _ZSTANDARD else archive.read(member)
    return parse_json(content.decode(), f"{path}, {member.filename}")


def _read_zstandard(path: Path, member: ZipInfo) -> bytes:
    """Decompress a member with Arrow, since `zipfile` knows this method only from Python 3.14."""
    import pyarrow

    with path.open("rb") as file:
        file.seek(member.header_offset + _NAME_LENGTH_OFFSET)
        file.read(sum(struct.unpack("<HH", file.read(4))))
        compressed = pyarrow.py_buffer(file.read(member.compress_size))
    return pyarrow.input_stream(compressed, compression="zstd").read()
