"""Measure what a mix rewards, on rollouts whose rewards are known."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...files.records import Record
from ..ranking import Ranking
from .advantages import centred


def audit_rewards(
    table: pd.DataFrame, values: pd.DataFrame, weights: Mapping[str, float], parts: pd.DataFrame
) -> Record:
    """Describe the groups, each reward and the whole `mix`, given the rewards' values and parts of the advantage.

    The keys are those of `audit --json`. A figure that the rollouts do not define is NaN.
    """
    advantage, groups = parts.sum(axis=1), table.group
    accuracy = table.correct.groupby(groups).transform("mean")
    kinds = np.select([accuracy == 0, accuracy == 1, accuracy.isna()], ["all wrong", "all right", "ungraded"], "mixed")
    right, wrong = table.correct.eq(1).astype(float), table.correct.eq(0).astype(float)

    def describe(name: str, own: pd.Series, judged: pd.Series, part: pd.Series) -> Record:
        known = judged.notna()
        counts = Ranking(judged[known], groups[known]).count(right[known].to_numpy(), wrong[known].to_numpy())
        return {
            "name": name,
            "weight": weights.get(name, np.nan),
            "mean": own.mean(),
            "share": _ratio(part @ advantage, advantage @ advantage),
            "length_correlation": _correlation_in_groups(judged, table.length, groups),
            "correctness_correlation": _correlation_in_groups(judged, table.correct, groups),
            "wrong_outranks_right": _ratio(counts.wrong_ahead, counts.pairs),
            "tied": _ratio(counts.tied, counts.pairs),
        }

    return {
        "rollouts": len(table),
        "groups": groups.groupby(kinds).nunique().to_dict(),
        "advantage_by_group_kind": (advantage.abs().groupby(kinds).sum() / advantage.abs().sum()).to_dict(),
        "right_wrong_pairs": int(right.groupby(groups).sum() @ wrong.groupby(groups).sum()),
        "rewards": [describe(name, values[name], before_gate(values, name), parts[name]) for name in weights],
        "mix": describe("advantage", advantage, advantage, advantage),
        "logged_advantage_error": float((advantage - table.logged_advantage).abs().max()),
    }


def before_gate(rewards: pd.DataFrame, name: str) -> pd.Series:
    """Return a reward's values without its gate, which by itself tells right from wrong; NaN where unknown."""
    return rewards.get(name.removeprefix("gated_"), rewards[name] * np.nan)


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else float("nan")


def _correlation_in_groups(first: pd.Series, second: pd.Series, groups: pd.Series) -> float:
    """Return Pearson's r with each group's mean taken out, since GRPO sees nothing else."""
    both = pd.DataFrame({"x": first, "y": second}).dropna()
    x, y = centred(both, groups[both.index]).to_numpy(float).T
    return _ratio(x @ y, np.sqrt((x @ x) * (y @ y)))
