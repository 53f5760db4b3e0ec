"""Read Inspect's `.eval` log, a zip archive with a header and one JSON file for each sample."""

import json
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .row import Row
from .text import parse_json


def inspect_archive_rows(path: Path) -> Iterator[Row]:
    """Yield each sample as a log of its own, in the shape of Inspect's JSON logs."""
    if sys.version_info >= (3, 14):
        from zipfile import BadZipFile, ZipFile

        from compression.zstd import ZstdError
    else:  # Inspect compresses with Zstandard, which an older `zipfile` does not know.
        from backports.zstd import ZstdError
        from backports.zstd.zipfile import BadZipFile, ZipFile

    def load(name: str) -> Any:
        return parse_json(archive.read(name).decode(), f"{path}, {name}")

    try:
        with ZipFile(path) as archive:
            names = dict.fromkeys(archive.namelist())  # A sample that was run again is stored twice.
            # A log gets its header when the evaluation ends.
            header = load("header.json" if "header.json" in names else "_journal/start.json")
            status = header.get("status", "started")
            for name in names:
                if name.startswith("samples/") and name.endswith(".json"):
                    yield Row(str(path), {"eval": header["eval"], "status": status, "samples": [load(name)]})
    except (BadZipFile, KeyError, OSError, UnicodeError, json.JSONDecodeError, zlib.error, ZstdError) as error:
        raise ValueError(f"{path} is not a readable Inspect log: {error}") from error
