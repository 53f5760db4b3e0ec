"""The names that earlier releases stored, and today's for them."""

from typing import Any

_SETTINGS = {"guard_min_sentences": "guard_min_contribution"}
_GUARDS = {"length": "min_contribution", "conclusion": "stated_answer"}


def migrated(stored: Any) -> Any:
    """Return a config, a record or a trainer's log under today's names, at any depth."""
    if isinstance(stored, list):
        return [migrated(item) for item in stored]
    if not isinstance(stored, dict):
        return stored
    renames = dict(_SETTINGS)
    for key in map(str, stored):
        if key.endswith("/conclusion_factor"):  # It marks a guarded reward: another's `length_factor` is its own.
            reward = key.rpartition("/")[0]
            renames |= {f"{reward}/{old}_factor": f"{reward}/{new}_factor" for old, new in _GUARDS.items()}
    return {renames.get(key, key): migrated(value) for key, value in stored.items()}
