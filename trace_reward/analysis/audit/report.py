"""Put an audit together, and word it once for both the terminal and the page."""

import math
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import pandas as pd

from ...rewards.registry import REWARD_NAMES
from ..numbers import figure
from ..run_settings import RunSettings
from ..saved import ColumnReward, SavedRewards
from .advantages import advantage_parts
from .figures import Audit, audit_rewards
from .majority import Majority, measure_majority
from .measures import run_measures
from .mix import GUESSED, Mix
from .saved_rollouts import SavedRollouts, values_of
from .timeline import Timeline, follow, logged_steps

_TOLERANCE = 0.01  # TRL computes in float32, and dividing by a small deviation magnifies the rounding.
_REWARD_COLUMNS = {
    "weight": ("weight", "g"),
    "mean": ("mean", "z.3f"),
    "share": ("share", "z.1%"),
    "r length": ("length_correlation", "+z.2f"),
    "r correct": ("correctness_correlation", "+z.2f"),
    "wrong>right": ("wrong_outranks_right", ".1%"),
    "tied": ("tied", ".1%"),
    "AUROC": ("auroc", ".3f"),
}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    legend: list[str]


@dataclass(frozen=True)
class Report:
    """All that `audit` shows. `sources` says where the verdicts and each reward came from."""

    settings: dict[str, str]
    sources: dict[str, str]
    notes: list[str]
    repeats: int
    audit: Audit
    majority: Majority | None
    timeline: Timeline | None

    def as_dict(self) -> dict[str, Any]:
        """Return the figures for `--json`."""
        timeline = self.timeline and {"verdict": self.timeline.verdict, **asdict(self.timeline)}
        majority = self.majority and asdict(self.majority)
        extras = {"notes": self.notes, "logged_twice": self.repeats, "majority": majority, "timeline": timeline}
        return {**self.settings, "sources": self.sources, **asdict(self.audit), **extras}

    @property
    def provenance(self) -> list[str]:
        """A line with the settings, and one for each source."""
        settings = (
            "The mix comes from {mix_from}, with scale_rewards={scale_rewards} and multi_objective_aggregation="
            "{multi_objective_aggregation}. Lengths are in {length_unit}."
        )
        return [settings.format(**self.settings), *(f"Source of {name}: {at}" for name, at in self.sources.items())]

    @property
    def tables(self) -> list[Table]:
        """The tables of groups and of rewards."""
        audit = self.audit
        groups = Table(
            f"{audit.rollouts:,} rollouts in {sum(audit.groups.values()):,} groups",
            ["groups", "count", "share of |advantage|"],
            [[kind, f"{n:,}", figure(audit.advantage_by_group_kind[kind], ".1%")] for kind, n in audit.groups.items()],
            ["A group is the rollouts of one prompt. A mixed group holds both right and wrong answers."],
        )
        rewards = Table(
            f"Within groups ({audit.right_wrong_pairs:,} pairs of a right and a wrong answer)",
            ["reward", *_REWARD_COLUMNS],
            [
                [row.name, *(figure(getattr(row, field), spec) for field, spec in _REWARD_COLUMNS.values())]
                for row in [*audit.rewards, audit.mix]
            ],
            [
                "share: the part of the advantage that comes from the reward. The row advantage is the whole mix.",
                "r length, r correct: the reward's correlation with length, and with being right.",
                "wrong>right, tied: the pairs in which the wrong answer gets more than the right one, or the same.",
                "AUROC: the pairs in which the right answer gets more, with a tie counted as half. Chance is 0.5.",
            ],
        )
        return [groups, rewards]


def build_report(
    saved: SavedRollouts, builder: SavedRewards, mix: Mix, run: RunSettings, suspects: int, vote: bool
) -> Report:
    """Audit the rollouts under a mix. With `vote`, or a reward of consensus, also judge the groups' majorities."""
    table = saved.table
    table["correct"] = values_of(saved.evaluate(builder.verdicts))
    rewards = {name: builder.build(name) for name in mix.weights}  # Every mistake shows before a slow reward starts.
    for name, reward in rewards.items():
        if reward.gold_columns and table.correct.isna().all():
            raise ValueError(f"The reward {name} needs verdicts. Pass --correct-column, or --gold-column to grade.")
    results = {name: saved.evaluate(reward) for name, reward in rewards.items()}
    values = pd.DataFrame({name: values_of(own) for name, own in results.items()})
    parts = advantage_parts(values, mix.weights, table.group, table.batch, mix.scale_rewards, mix.aggregation)
    audit = audit_rewards(table, values, mix.weights, parts, suspects)

    timeline = None
    if (steps := logged_steps(table)) is not None:
        measures = run_measures(table, values, parts, results, saved.length_unit, run.min_contribution)
        # Where the weights are only a guess, the logged advantages show what the run was taught.
        taught = table.logged_advantage if mix.origin == GUESSED else pd.Series(math.nan, table.index)
        history = table.assign(step=steps, advantage=taught.fillna(parts.sum(axis=1)))
        verdicts = saved.first.row.find(*builder.verdicts.columns)
        trained = ["accuracy" if name == verdicts else name for name, weight in mix.weights.items() if weight]
        timeline = follow(history, measures, trained, advise=mix.origin != GUESSED and {*trained} <= {*REWARD_NAMES})
    voted = vote or any(map(builder.compares_groups, rewards))
    settings = {
        "mix_from": mix.origin,
        "scale_rewards": mix.scale_rewards,
        "multi_objective_aggregation": mix.aggregation,
        "length_unit": saved.length_unit,
    }
    return Report(
        settings,
        {"verdicts": _verdict_source(saved, builder), **builder.sources},
        [*builder.verdicts.notes, *_notes(saved, audit, run)],
        saved.repeats,
        audit,
        measure_majority(table) if voted else None,
        timeline,
    )


def _verdict_source(saved: SavedRollouts, builder: SavedRewards) -> str:
    if column := saved.first.row.find(*builder.verdicts.columns):
        return f"column {column}"
    golds = next((rollout.gold for rollout in saved.rollouts if rollout.gold), None)
    return f"graded against column {next(iter(golds))}" if isinstance(golds, dict) else "none"


def _notes(saved: SavedRollouts, audit: Audit, run: RunSettings) -> list[str]:
    notes = []
    if saved.repeats:
        notes.append(f"{saved.repeats:,} rows repeat rollouts of an earlier step. Each rollout counts once.")
    if run.changed_after:
        notes.append(f"The run's mix changed after {', '.join(run.changed_after)}. The last mix is audited.")
    if column := saved.first.row.find("accuracy_reward"):
        logged = values_of(saved.evaluate(ColumnReward("accuracy", column)))
        if differing := int(((logged - saved.table.correct).abs() > 0).sum()):
            notes.append(f"{differing:,} verdicts differ from the logged accuracy reward.")
    if not math.isnan(error := audit.logged_advantage_error):
        differ = (
            f"differ from the logged ones by up to {error:.2f}, so this is not the run's mix, settings or grouping. "
            "To audit the run as it was trained, give its mix with --mix or --reward NAME=WEIGHT"
        )
        notes.append(f"These advantages {'match the logged ones' if error < _TOLERANCE else differ}.")
    return notes
