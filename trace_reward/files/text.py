"""Read a text file's lines and parse JSON, with errors that name the place."""

import gzip
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MAX_DEPTH = 100  # Of nested lists and objects. Far deeper ones overflow the stack of any code that walks them.


def read_lines(path: Path) -> Iterator[str]:
    """Yield the lines of a UTF-8 file, which may be gzipped."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    number = 0
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(file, start=1):  # noqa: B007
                yield line
    except UnicodeDecodeError as error:
        number += 1 + error.object.count(b"\n", 0, error.start)  # The decoder reads ahead.
        raise ValueError(f"{path}, line {number}: this is not UTF-8 text. Save the file as UTF-8.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} cannot be unzipped after line {number}: {error}") from error


def parse_json(text: str, place: str) -> Any:
    """Parse JSON that nests at most `MAX_DEPTH` deep. A `JSONDecodeError` is left for the caller to word."""
    too_deep = f"{place}: lists or objects are nested more than {MAX_DEPTH} deep. Flatten or drop that value."
    try:
        value = json.loads(text)
    except RecursionError:
        raise ValueError(too_deep) from None
    except json.JSONDecodeError:
        raise
    except ValueError as error:
        raise ValueError(f"{place}: a number has too many digits. Put it in quotes.") from error
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = [
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
        ]
        if not containers:
            return value
        level = [item for container in containers for item in container]
    raise ValueError(too_deep)
