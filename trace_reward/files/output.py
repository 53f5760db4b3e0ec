"""Write a file, or each line of one that grows, whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ..surrogates import SPELL_OUT


@contextmanager
def replacing(path: Path, binary: bool = False) -> Iterator[IO[Any]]:
    """Open a draft that takes the place of `path` when the block ends well. Until then the old file stays as it is."""
    how: dict[str, Any] = {"mode": "wb"} if binary else {"mode": "w", "encoding": "utf-8", "errors": SPELL_OUT}
    if path.exists() and not path.is_file():  # A device or a pipe has nothing to lose, and must not be replaced.
        with path.open(**how) as file:
            yield file
        return
    target = path.resolve()  # A link stays a link.
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}.draft")
    try:
        with draft.open(**how) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # A network disk may report only now that it is full.
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        error.add_note(f"{path} was not written{', and is as it was' if target.exists() else ''}.")
        raise
    finally:
        draft.unlink(missing_ok=True)


def drop_unfinished_line(path: Path) -> int:
    """Cut off a last line that a kill left without its end, so that more can be added. Return the number of lines."""
    with path.open("a+b") as file:
        file.seek(0)
        lengths = [len(line) for line in file if line.endswith(b"\n")]
        file.truncate(sum(lengths))
    return len(lengths)
