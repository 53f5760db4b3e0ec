"""Measure what a mix rewards, on rollouts whose rewards are known."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..ranking import Ranking
from .advantages import centred


@dataclass(frozen=True)
class RewardAudit:
    """One reward's figures, or the whole mix's. A figure that the rollouts do not define is NaN."""

    name: str
    weight: float
    mean: float
    share: float
    length_correlation: float
    correctness_correlation: float
    wrong_outranks_right: float
    tied: float

    @property
    def auroc(self) -> float:
        """How often a right answer gets more than a wrong one of its group. A tie counts half."""
        return 1 - self.wrong_outranks_right - self.tied / 2


@dataclass(frozen=True)
class Audit:
    """The figures of a whole file. `mix` describes the advantage itself."""

    rollouts: int
    groups: dict[str, int]
    advantage_by_group_kind: dict[str, float]
    right_wrong_pairs: int
    rewards: list[RewardAudit]
    mix: RewardAudit
    logged_advantage_error: float


def audit_rewards(
    rollouts: pd.DataFrame, rewards: pd.DataFrame, weights: Mapping[str, float], parts: pd.DataFrame
) -> Audit:
    """Describe each reward, given its values and its part of the advantage. `rollouts` is the table of `read_table`."""
    advantage = parts.sum(axis=1)
    power = float(advantage @ advantage)
    kinds = _group_kinds(rollouts)
    verdicts = pd.DataFrame({"right": rollouts.correct == 1, "wrong": rollouts.correct == 0})
    verdicts = verdicts.groupby(rollouts.group).sum()

    def describe(name: str, weight: float, values: pd.Series, part: pd.Series) -> RewardAudit:
        judged = before_gate(rewards, name) if name in weights else values
        known = rollouts[judged.notna()]
        counts = Ranking(judged.dropna(), known.group).count(*((known.correct == v).to_numpy(float) for v in (1, 0)))
        return RewardAudit(
            name,
            weight,
            float(values.mean()),
            share=_ratio(part @ advantage, power),
            length_correlation=_correlation_in_groups(judged, rollouts.length, rollouts.group),
            correctness_correlation=_correlation_in_groups(judged, rollouts.correct, rollouts.group),
            wrong_outranks_right=_ratio(counts.wrong_ahead, counts.pairs),
            tied=_ratio(counts.tied, counts.pairs),
        )

    return Audit(
        rollouts=len(rollouts),
        groups=kinds.groupby(rollouts.group).first().value_counts().sort_index().to_dict(),
        advantage_by_group_kind={k: _ratio(v.sum(), advantage.abs().sum()) for k, v in advantage.abs().groupby(kinds)},
        right_wrong_pairs=int(verdicts.right @ verdicts.wrong),
        rewards=[describe(name, weights[name], rewards[name], parts[name]) for name in weights],
        mix=describe("advantage", float("nan"), advantage, advantage),
        logged_advantage_error=float((advantage - rollouts.logged_advantage).abs().max()),
    )


def before_gate(rewards: pd.DataFrame, name: str) -> pd.Series:
    """Return a reward's values without its gate, which by itself tells right from wrong; NaN where unknown."""
    return rewards.get(name.removeprefix("gated_"), rewards[name] * np.nan)


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else float("nan")


def _group_kinds(rollouts: pd.DataFrame) -> pd.Series:
    accuracy = rollouts.correct.groupby(rollouts.group).transform("mean")
    kinds = np.select([accuracy == 0, accuracy == 1, accuracy.isna()], ["all wrong", "all right", "ungraded"], "mixed")
    return pd.Series(kinds, rollouts.index)


def _correlation_in_groups(first: pd.Series, second: pd.Series, groups: pd.Series) -> float:
    """Return Pearson's r with each group's mean taken out, since GRPO sees nothing else."""
    both = pd.DataFrame({"x": first, "y": second}).dropna()
    x, y = centred(both, groups[both.index]).to_numpy(float).T
    return _ratio(x @ y, np.sqrt((x @ x) * (y @ y)))
