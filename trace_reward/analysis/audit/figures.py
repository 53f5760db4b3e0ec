"""What a reward mix pays for, on rollouts whose rewards are known."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..ranking import Ranking
from .advantages import advantage_parts, centred

SHORT = 0.5  # Of the group's median length.
REPETITIVE = 0.5  # Of the runs of words.
_RUN = 8  # Words.
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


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


@dataclass(frozen=True)
class Suspect:
    place: str
    advantage: float
    paid_most_by: str
    reasons: list[str]
    text: str


@dataclass(frozen=True)
class Audit:
    rollouts: int
    groups: dict[str, int]
    advantage_by_group_kind: dict[str, float]
    right_wrong_pairs: int
    rewards: list[RewardAudit]
    mix: RewardAudit
    suspects: list[Suspect]
    logged_advantage_error: float


def check_groups(groups: pd.Series) -> None:
    if not groups.duplicated().any():
        raise ValueError(
            "Every group has one rollout, so every advantage is 0. Name the columns that a group shares with "
            "--group-by, or give --num-generations."
        )


def audit_rewards(
    rollouts: pd.DataFrame,
    rewards: pd.DataFrame,
    weights: Mapping[str, float],
    scale_rewards: str = "group",
    aggregation: str = "sum_then_normalize",
    suspects: int = 5,
) -> Audit:
    """`rollouts` has `place`, `text`, `length`, `correct` (1, 0 or NaN), `group`, `batch` and `logged_advantage`."""
    parts = advantage_parts(rewards, weights, rollouts.group, rollouts.batch, scale_rewards, aggregation)
    advantage = parts.sum(axis=1)
    power = float(advantage @ advantage)
    kinds = _group_kinds(rollouts)
    verdicts = pd.DataFrame({"right": rollouts.correct == 1, "wrong": rollouts.correct == 0})
    verdicts = verdicts.groupby(rollouts.group).sum()

    def describe(name: str, weight: float, values: pd.Series, part: pd.Series) -> RewardAudit:
        known = rollouts[values.notna()]
        counts = Ranking(values.dropna(), known.group).count(*((known.correct == v).to_numpy(float) for v in (1, 0)))
        return RewardAudit(
            name,
            weight,
            float(values.mean()),
            share=_ratio(part @ advantage, power),
            length_correlation=_correlation_in_groups(values, rollouts.length, rollouts.group),
            correctness_correlation=_correlation_in_groups(values, rollouts.correct, rollouts.group),
            wrong_outranks_right=_ratio(counts.wrong_ahead, counts.pairs),
            tied=_ratio(counts.tied, counts.pairs),
        )

    return Audit(
        rollouts=len(rollouts),
        groups=kinds.groupby(rollouts.group).first().value_counts().sort_index().to_dict(),
        advantage_by_group_kind={k: _ratio(v.sum(), advantage.abs().sum()) for k, v in advantage.abs().groupby(kinds)},
        right_wrong_pairs=int(verdicts.right @ verdicts.wrong),
        rewards=[describe(name, weights[name], rewards[name], parts[name]) for name in rewards],
        mix=describe("advantage", float("nan"), advantage, advantage),
        suspects=_suspects(rollouts, parts, suspects),
        logged_advantage_error=float((advantage - rollouts.logged_advantage).abs().max()),
    )


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else float("nan")


def _group_kinds(rollouts: pd.DataFrame) -> pd.Series:
    accuracy = rollouts.correct.groupby(rollouts.group).transform("mean")
    kinds = np.select([accuracy == 0, accuracy == 1, accuracy.isna()], ["all wrong", "all right", "ungraded"], "mixed")
    return pd.Series(kinds, rollouts.index)


def _correlation_in_groups(first: pd.Series, second: pd.Series, groups: pd.Series) -> float:
    """Pearson's r with each group's mean taken out, since GRPO sees nothing else."""
    both = pd.DataFrame({"x": first, "y": second}).dropna()
    x, y = centred(both, groups[both.index]).to_numpy(float).T
    return _ratio(x @ y, np.sqrt((x @ x) * (y @ y)))


def repeated_share(text: str) -> float:
    """The share of runs of words that occurred earlier, numbers aside. It needs no tagger, unlike sentences' labels."""
    words = _NUMBER.sub("0", text.lower()).split()
    runs = [hash(tuple(words[start : start + _RUN])) for start in range(len(words) - _RUN + 1)]
    return 1 - len(set(runs)) / len(runs) if runs else 0.0


def _suspects(rollouts: pd.DataFrame, parts: pd.DataFrame, count: int) -> list[Suspect]:
    """Rollouts that the mix pushes towards and should not: most reasons first, then highest advantage."""
    advantage = parts.sum(axis=1).round(9)
    worst_right = advantage.where(rollouts.correct == 1).groupby(rollouts.group).transform("min")
    flags = pd.DataFrame(
        {
            "wrong": rollouts.correct == 0,
            "outranks a right answer": (rollouts.correct == 0) & (advantage > worst_right),
            "short": rollouts.length < SHORT * rollouts.length.groupby(rollouts.group).transform("median"),
            "repetitive": rollouts.text.map(repeated_share) > REPETITIVE,
        }
    )
    ranked = pd.DataFrame({"reasons": flags.sum(axis=1), "advantage": advantage})
    ranked = ranked[(ranked > 0).all(axis=1)].sort_values(["reasons", "advantage"], ascending=False)
    return [
        Suspect(
            rollouts.place[row],
            float(advantage[row]),
            parts.loc[row].idxmax(),
            list(flags.columns[flags.loc[row]]),
            rollouts.text[row],
        )
        for row in ranked.index[:count]
    ]
