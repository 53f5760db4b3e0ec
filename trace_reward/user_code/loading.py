"""Read the rewards that a user names in a config or on the command line, and import the user's own."""

import math
import os
import pkgutil
import sys
from collections.abc import Callable, Iterable
from typing import Any


def import_object(path: str) -> Any:
    """Import `package.module.name` or `package.module:name`. As in TRL, it may lie in the working directory."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        return pkgutil.resolve_name(with_colon(path))
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise ValueError(
            f"Cannot import {path!r}: {error}. Write it as package.module.name, for a module that is installed or "
            "lies in the working directory."
        ) from error


def with_colon(name: str) -> str:
    return name if ":" in name else ":".join(name.rsplit(".", 1))


def parse_weights(entries: Iterable[str], checked_name: Callable[[str], str]) -> dict[str, float]:
    """Read a command line's entries, such as `trace=0.1` and `accuracy`, as weights by name."""
    weights: dict[str, float] = {}
    for entry in entries:
        spelling, given, weight = entry.partition("=")
        if (name := checked_name(spelling)) in weights:
            raise ValueError(f"The reward {name!r} is listed twice. List it once, with its weight.")
        try:
            weights[name] = float(weight) if given else 1.0
        except ValueError:
            weights[name] = math.nan
        if not name or not math.isfinite(weights[name]):
            raise ValueError(f"Give each reward by itself, as NAME or NAME=WEIGHT (trace=0.1), not {entry!r}.")
    return weights
