"""The one resume check: whether the work stored in a folder was started as it would be now."""

from collections.abc import Mapping
from typing import Any

from .records import Record


def changes_since(stored: Record, current: Record, *, free: tuple[str, ...], finished: bool) -> list[str]:
    """List in words what differs between two descriptions of a piece of work.

    Args:
        stored, current: Settings, with the scorer's `signature` and the signature of each of the `rewards`.
        free: Settings, by how their names start, that decide no result.
        finished: Whether the stored work is complete. A later release alone does not reopen it, though it corrects a
            reward or adds a field to the scorer's signature.
    """
    before, now = (
        {key: value for key, value in side.items() if key != "rewards" and not key.startswith(free)}
        for side in (stored, current)
    )
    if finished:
        same_scorer = _extends(now.get("signature"), before.get("signature"))
        if not differences(before, now | ({"signature": before.get("signature")} if same_scorer else {})):
            return []
    return differences(before, now) or changed_rewards(stored, current)


def changed_rewards(stored: Record, current: Record) -> list[str]:
    """List in words the rewards that no longer mean what they did."""
    changes = []
    for name, signature in current["rewards"].items():
        if "rewards" not in stored:
            # The first release recorded no such signatures, and read completions by an earlier parser.
            if "|parser:" in signature:
                changes.append(f"the reward {name} has changed meaning since release 0.1")
        elif (earlier := stored["rewards"].get(name)) != signature:
            changes.append(f"the reward {name} has changed meaning: it was {earlier!r} and is now {signature!r}")
    return changes


def _extends(signature: Any, earlier: Any) -> bool:
    """Whether a scorer's signature only adds fields to an earlier one. An ablation lists it beside its dtype."""
    if isinstance(signature, list) and isinstance(earlier, list):
        return all(map(_extends, signature, earlier))
    return signature == earlier or str(signature).startswith(f"{earlier}|")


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
