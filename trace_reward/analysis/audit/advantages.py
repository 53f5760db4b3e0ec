"""GRPO's advantages as TRL computes them, split into the part that each reward contributes."""

from collections.abc import Mapping

import pandas as pd

_EPSILON = 1e-4  # TRL's.


def advantage_parts(
    rewards: pd.DataFrame,
    weights: Mapping[str, float],
    groups: pd.Series,
    batches: pd.Series,
    scale_rewards: str = "group",
    aggregation: str = "sum_then_normalize",
) -> pd.DataFrame:
    """Return a column for each reward, such that each row sums to that rollout's advantage.

    Both aggregations centre a sum and divide it by one deviation, so centring each term and dividing it by that same
    deviation splits the advantage exactly. A missing value counts as 0, and a row with no value at all is left out
    of every mean and deviation.
    """
    terms, baseline = rewards, groups
    if aggregation == "normalize_then_sum":
        terms = centred(rewards, groups) / (rewards.groupby(groups).transform("std") + _EPSILON)
        baseline, scale_rewards = batches, "batch"  # TRL ignores scale_rewards here.
    terms = (terms * pd.Series(weights)).fillna(0.0)[list(rewards)]
    terms.loc[rewards.isna().all(axis=1)] = float("nan")
    parts = centred(terms, baseline)
    if scale_rewards != "none":
        totals = terms.sum(axis=1, min_count=1)
        deviation = totals.groupby(groups if scale_rewards == "group" else batches).transform("std")
        parts = parts.div(deviation + _EPSILON, axis=0)
    return parts.fillna(0.0)


def centred(values: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """Subtract each group's mean. A tied group gets exactly 0, though its mean may be off by a rounding error."""
    shifted = values - values.groupby(groups).transform("min")
    return shifted - shifted.groupby(groups).transform("mean")
