"""The one check of whether stored work may resume: a training, an evaluation, or a job of an ablation."""

from collections.abc import Collection
from pathlib import Path

from ..files.records import Record, differences, read_record
from ..files.secrets import without_secrets
from ..rewards.mixes import MIXES
from ..signature import Signature

# What a record holds beside its `config` that decides a result.
_INPUTS = ("signature", "problems", "columns", "weights", "model_files", "base_files", "commits", "processes")


def folder_mixes(record_path: Path | None) -> Record:
    """Return each mix's weights as they were when a folder's work began. A new folder gets today's."""
    record = record_path and read_record(record_path)
    stored = record.get("mixes", {}) if record else {}
    return {  # Only today's names are read, since a stored name must never choose what is imported.
        name: {reward: stored.get(name, {}).get(reward, weight) for reward, weight in mix.weights.items()}
        for name, mix in MIXES.items()
    }


def check_resume(
    folder: Path,
    stored: Record,
    current: Record,
    *,
    free: tuple[str, ...],
    finished: bool,
    allow_changes: bool,
    any_change: bool = False,
) -> bool:
    """Raise unless the work in a folder may go on, or stand as finished. Return whether it goes on under changes.

    A later release alone never reopens finished work, though it corrects a reward. A user's edit does.

    Args:
        stored, current: The work as it was started, and as it would be now: the scorer's `signature`, the signature
            of each of the `rewards`, the settings under `config`, and the digests of the data and the model.
        free: Settings, by how their names start, that decide no result.
        finished: Whether the stored work is complete.
        allow_changes: The user's leave to finish the work although a reward has changed.
        any_change: Whether that leave covers the settings too, and reopens finished work, as for a training.
    """
    if Signature(current["signature"] or "").has_same_choices(stored["signature"] or ""):
        free += ("signature",)
    settings = differences(*(_deciding(side, free, stored["unchecked"]) for side in (stored, current)))
    changes = settings or _changed_rewards(stored, current, finished)
    may_allow = any_change or not (settings or finished)
    if changes and not (allow_changes and may_allow):
        hint = ", or pass --allow_changes to continue anyway" if may_allow else ""
        raise ValueError(
            f"{folder} holds work under other settings: {'; '.join(changes)}. Choose another output_dir{hint}."
        )
    return bool(changes)


def _deciding(record: Record, free: tuple[str, ...], unchecked: Collection[str]) -> Record:
    """Return the settings and inputs that decide a result."""
    values = without_secrets(record["config"]) | {key: record.get(key) for key in _INPUTS}
    return {key: value for key, value in values.items() if key not in unchecked and not key.startswith(free)}


def _changed_rewards(stored: Record, current: Record, finished: bool) -> list[str]:
    """List in words the rewards that no longer mean what they did. For finished work, only a user's edits count."""
    changes = []
    for name, signature in current["rewards"].items():
        earlier = Signature(stored["rewards"].get(name, ""))
        is_edited = earlier.values_of("code") and not Signature(signature).has_same_choices(earlier)
        if earlier != signature and (is_edited or not finished):
            changes.append(f"the reward {name} has changed meaning: it was {earlier!r} and is now {signature!r}")
    return changes
