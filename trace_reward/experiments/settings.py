"""Config files, by path or by a shipped one's name, and how a command line ends on a mistake in them."""

import json
import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from ..files.migration import renamed
from ..terminal import printable

CONFIGS = Path(__file__).parent / "configs"
SECRET_FLAGS = "TRACE_REWARD_SECRET_FLAGS"  # How an ablation gives a job what its config file must not hold.

Settings = dict[str, Any]


def find_config(name: str | Path) -> Path:
    """Return the file at this path, or else the shipped config of this name, such as `demo`."""
    shipped = {path.stem: path for path in sorted(CONFIGS.glob("*.yaml"))}
    if Path(name).exists() and not Path(name).is_dir():
        return Path(name)
    if (path := shipped.get(str(name).removesuffix(".yaml"))) is None:
        raise FileNotFoundError(f"There is no config at {name}. Give a YAML file, or one of: {', '.join(shipped)}.")
    return path


def read_config(name: str | Path) -> Settings:
    """Read a config's `key: value` lines. An empty file has none."""
    path = find_config(name)
    try:
        with path.open("rb") as file:
            config = yaml.load(file, _NoRepeatedKeys)
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(config, dict | None):
        raise ValueError(f"{path} must hold `key: value` lines, got {str(config)[:80]!r}.")
    return renamed(config or {})


def with_config_path(argv: Sequence[str] | None) -> tuple[list[str], Settings]:
    """Return the flags with `--config` spelled as TRL's parser needs it, and that config's checked settings."""
    flags = [
        part
        for word in (sys.argv[1:] if argv is None else argv)
        for part in (word.split("=", 1) if word.startswith("--config=") else [word])
    ]
    if "--config" not in flags:
        return flags, {}
    if (index := flags.index("--config") + 1) == len(flags):
        raise ValueError("--config needs a YAML file, or a shipped config's name, such as cpu.")
    flags[index] = str(find_config(flags[index]))
    return flags + json.loads(os.environ.pop(SECRET_FLAGS, "[]")), read_config(flags[index])


@contextmanager
def exit_on_mistake() -> Iterator[None]:
    """End the process with a mistake's message alone. What fails inside a trainer keeps its traceback."""
    try:
        yield
    except (ValueError, OSError) as error:
        if any(frame.name == "train" for frame in traceback.extract_tb(error.__traceback__)):
            raise
        sys.exit("error: " + printable("\n".join([str(error), *getattr(error, "__notes__", [])])))


class _NoRepeatedKeys(yaml.SafeLoader):
    """Refuses a key that is given twice, since the second would replace the first unseen."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise ValueError(
                    f"{self.name}: {key.value!r} is given twice, again on line {key.start_mark.line + 1}. Keep one."
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)
