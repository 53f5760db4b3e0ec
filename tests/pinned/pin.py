"""Store each reward's values on fixed texts, under its signature: `python tests/pinned/pin.py`.

It adds the signatures that values.json lacks, and never changes a stored one. To move a value, raise a version first.
"""

import json
import warnings
import zlib
from pathlib import Path

import numpy as np

from trace_reward import AccuracyReward, TraceReward, TraceScorer
from trace_reward.rewards.registry import REWARD_NAMES, RewardBuilder

TEXTS, VALUES = (Path(__file__).with_name(name) for name in ("texts.jsonl", "values.json"))


class ChecksumTagger:
    """Labels a sentence by its checksum, so that a change in any sentence shows, alike on every CPU."""

    def tag(self, sentences):
        sums = np.array([zlib.crc32(sentence.encode(errors="replace")) for sentence in sentences])
        return np.eye(8, dtype=np.float32)[sums % 8]


def rewards():
    builder = RewardBuilder(lambda: TraceScorer(ChecksumTagger()))
    compact = TraceReward(TraceScorer("compact", device="cpu", dtype="float32"), "compact")
    return [*map(builder.build, REWARD_NAMES), AccuracyReward(strict=True, name="strict"), compact]


def values_of(reward):
    rows = [json.loads(line) for line in TEXTS.read_text("utf-8").splitlines()]
    columns = {name: [row.get(name) for row in rows] for name in ("completions", "prompts", "solution", "truncated")}
    with warnings.catch_warnings(action="ignore"):
        values = reward(**columns, completion_ids=[[7] * len(str(text)) for text in columns["completions"]])
    return [value and round(value, 6) for value in values]


def stored_values():
    return json.loads(VALUES.read_text())


if __name__ == "__main__":
    stored = stored_values()
    stored |= {reward.signature: values_of(reward) for reward in rewards() if reward.signature not in stored}
    lines = (f"{json.dumps(key)}: {json.dumps(values, separators=(',', ':'))}" for key, values in stored.items())
    VALUES.write_text("{\n" + ",\n".join(lines) + "\n}\n")
