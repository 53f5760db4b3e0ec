"""The one check of whether stored work may resume: a training, an evaluation, or a job of an ablation."""

import re
from pathlib import Path
from typing import Any

from ..files.records import Record, differences, read_record
from ..rewards.mixes import MIXES

# What a record holds beside its `config` that decides a result.
_INPUTS = ("signature", "problems", "columns", "weights", "processes")
_RELEASE_NUMBERS = re.compile(r"(?<=parser:)\d+|@\d{1,3}\b")
_SAMPLING_MODE = "vllm_importance_sampling_mode"
_UNRECORDED_MIXES = {"gated": {"gated_guarded_trace": 0.25}}  # Release 0.3 recorded none, and differed in this.


def folder_mixes(record_path: Path | None) -> Record:
    """Return each mix's weights as they were when a folder's work began. A new folder gets today's."""
    record = record_path and read_record(record_path)
    stored = record.get("mixes", _UNRECORDED_MIXES) if record else {}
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
            of each of the `rewards`, and the settings, which stand beside those or under `config`.
        free: Settings, by how their names start, that decide no result.
        finished: Whether the stored work is complete.
        allow_changes: The user's leave to finish the work although a reward has changed.
        any_change: Whether that leave covers the settings too, and reopens finished work, as for a training.
    """
    before, now = _comparable(stored, current, free)
    new_default = _take_new_default(stored, before, now)
    settings = differences(before, now)
    changes = settings or _changed_rewards(stored, current, finished) + ([] if finished else new_default)
    may_allow = any_change or not (settings or finished)
    if changes and not (allow_changes and may_allow):
        hint = ", or pass --allow_changes to go on all the same" if may_allow else ""
        raise ValueError(
            f"{folder} holds work under other settings: {'; '.join(changes)}. Choose another output_dir{hint}."
        )
    return bool(changes)


def _comparable(stored: Record, current: Record, free: tuple[str, ...]) -> tuple[Record, Record]:
    """Return the settings and inputs of each side that decide a result."""
    if "config" in stored:
        shared = stored["config"].keys() & current["config"].keys()  # A release of ours or of TRL may add a setting.
        stored, current = (
            {key: side[key] for key in side.keys() & _INPUTS} | {key: side["config"][key] for key in shared}
            for side in (stored, current)
        )
    ignored = (*free, "signature") if _same_choices(stored.get("signature"), current.get("signature")) else free
    if "columns" not in stored:  # Release 0.3 showed a user's reward none.
        ignored += ("columns",)
    before, now = (
        {key: value for key, value in side.items() if key != "rewards" and not key.startswith(ignored)}
        for side in (stored, current)
    )
    return before, now


def _take_new_default(stored: Record, before: Record, now: Record) -> list[str]:
    """Give work of release 0.3, which left it to TRL, today's sampling mode. Return that change if it matters."""
    is_earlier_run = "config" in stored and "wording" not in stored  # It recorded TRL's default, and a job nothing.
    left_to_trl = before.get(_SAMPLING_MODE) == ("sequence_mask" if is_earlier_run else None)
    if not left_to_trl or now.get(_SAMPLING_MODE) != "token_truncate":
        return []
    before[_SAMPLING_MODE] = now[_SAMPLING_MODE]
    return [f"{_SAMPLING_MODE} was 'sequence_mask' and is now 'token_truncate'"] if now.get("use_vllm") else []


def _changed_rewards(stored: Record, current: Record, finished: bool) -> list[str]:
    """List in words the rewards that no longer mean what they did. For finished work, only a user's edits count."""
    changes = []
    for name, signature in current["rewards"].items():
        earlier = stored.get("rewards", {}).get(name)
        if finished and not (earlier and "|code:" in earlier and not _same_choices(earlier, signature)):
            continue
        if "rewards" not in stored:
            # The first release recorded no such signatures, and read completions by an earlier parser.
            if "|parser:" in signature:
                changes.append(f"the reward {name} has changed meaning since release 0.1")
        elif earlier != signature:
            changes.append(f"the reward {name} has changed meaning: it was {earlier!r} and is now {signature!r}")
    return changes


def _same_choices(earlier: Any, signature: Any) -> bool:
    """Whether a signature differs from an earlier one only as a release makes it: by versions and added fields."""
    if isinstance(earlier, list) and isinstance(signature, list):  # An ablation lists the scorer's beside its dtype.
        return all(map(_same_choices, earlier, signature))
    before, now = (set(re.split(r"[|()]", _RELEASE_NUMBERS.sub("", str(each)))) for each in (earlier, signature))
    return before <= now
