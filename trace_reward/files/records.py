"""The JSON records that say what a folder of results holds, and that keep other settings out of it."""

import hashlib
import json
import platform
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..tagging.hub import TOKENIZER_FILES
from .migration import FORMAT_VERSION, Record, upgrade
from .output import replacing
from .secrets import without_secrets

_MODEL_FILES = ("*config*.json", "chat_template*", "*model*.bin", "*.index.json", *TOKENIZER_FILES)
_PACKAGES = ("trace-reward", "torch", "transformers", "trl", "peft", "accelerate", "datasets", "spacy", "vllm")


def write_record(path: Path, record: Mapping[str, Any]) -> None:
    """Write a record with its format version and no secret: whole or not at all, whenever the process is killed."""
    with replacing(path) as file:
        file.write(json.dumps(without_secrets({"format_version": FORMAT_VERSION, **record}), indent=2) + "\n")


def read_record(path: Path) -> Record | None:
    """Read a record of any release in today's format, or return None if there is none."""
    if not path.exists():
        return None
    try:
        record = without_secrets(upgrade(json.loads(path.read_text(encoding="utf-8-sig"))))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged ({error!r}). Restore it, or choose another output_dir.") from error
    if record.get("format_version") != FORMAT_VERSION:
        raise ValueError(f"{path} is in no format that this release reads. Upgrade, or choose another output_dir.")
    return record


def previous_record(path: Path) -> Record | None:
    """Read the record of earlier work in a folder. Files with no record are someone else's, and are refused."""
    if (record := read_record(path)) is None and any(path.parent.glob("[!.]*")):
        raise FileExistsError(f"{path.parent} holds files but no {path.name}. Choose a new or empty output_dir.")
    return record


def differences(before: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """List each setting that changed. Those inside mappings get dotted names."""
    changes = []
    for key in sorted({*before, *now}):
        old, new = before.get(key), now.get(key)
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            changes += [f"{key}.{change}" for change in differences(old, new)]
        elif old != new:
            changes.append(f"{key} was {old!r} and is now {new!r}")
    return changes


def as_json(value: Any) -> Any:
    """Return the value as it will read back, so that it compares equal with its stored self."""
    return json.loads(json.dumps(value, default=str))


def without_nan(value: Any) -> Any:
    """Put null for NaN and the infinities, which JSON lacks. TRL logs a reward of None as NaN."""
    return json.loads(json.dumps(value, default=str), parse_constant=lambda _: None)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def model_digests(model: str) -> Record:
    """Digest a folder's safetensors as `weights`, and each other file that decides how its model answers."""
    weights = list(_file_hashes(model, "*.safetensors").values())
    files = {name: value[:8] for name, value in _file_hashes(model, *_MODEL_FILES).items()}
    return {"weights": digest(weights) if weights else None, "model_files": files}


def _file_hashes(model: str, *patterns: str) -> dict[str, str]:
    paths = sorted(path for pattern in patterns for path in Path(model).absolute().glob(pattern) if path.is_file())
    return {path.name: _file_hash(path, path.stat().st_ctime_ns) for path in paths}


@cache
def _file_hash(path: Path, last_change: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def versions() -> dict[str, str]:
    found = {name: metadata.version(name) for name in _PACKAGES if any(metadata.distributions(name=name))}
    return {"python": platform.python_version(), **found}


@contextmanager
def sole_writer(output: Path, lock: Path | None = None) -> Iterator[None]:
    """Lock a folder, or a file by its `lock`. The operating system drops the lock of a process that is killed."""
    lock = lock or output / ".lock"
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock).acquire(blocking=False)
    except Timeout:
        raise BlockingIOError(f"Another process is writing to {output}. Wait for it, or write elsewhere.") from None
    with held:
        yield
