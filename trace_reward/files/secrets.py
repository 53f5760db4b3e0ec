"""Keep tokens and passwords out of every file that holds settings."""

import os
import re
from collections.abc import Mapping
from typing import Any

_SECRET_NAME = re.compile(r"token|.*(hub_token|hf_token|auth_token|access_token|api_key|password)", re.IGNORECASE)
_LOGIN = re.compile(r"\A(\w+://)[^/\s]+@")  # As in https://user:password@host.


def without_secrets(value: Any) -> Any:
    """Return settings without their secrets, at any depth."""
    if isinstance(value, dict):
        secrets = [key for key in value if _SECRET_NAME.fullmatch(str(key)) and isinstance(value[key], str)]
        return {key: None if key in secrets else without_secrets(value[key]) for key in value}
    if isinstance(value, list):
        return [without_secrets(item) for item in value]
    return _LOGIN.sub(r"\1", value) if isinstance(value, str) and _LOGIN.match(value) else value


def secret_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of the settings that hold a secret."""
    public = without_secrets(dict(settings))
    return {key: value for key, value in settings.items() if isinstance(value, str | dict) and value != public[key]}


def forget_secrets(arguments: Any) -> None:
    """Empty the secrets in a built trainer's arguments, which it pickles into each checkpoint and upload."""
    if arguments.hub_token:
        os.environ["HF_TOKEN"] = arguments.hub_token  # The hub's client looks here next.
    holding_secrets = secret_settings(vars(arguments))
    vars(arguments).update(without_secrets(holding_secrets))
