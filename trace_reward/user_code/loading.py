"""Import what a user names in a config or on the command line."""

import os
import pkgutil
import sys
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
