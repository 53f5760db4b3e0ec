"""Word an audit's figures, once for both the terminal and the page. A report has the keys of `audit --json`."""

from collections.abc import Iterator
from typing import NamedTuple

from ...files.records import Record
from ..intervals import Estimate
from ..numbers import capitalized, counted, figure
from .measures import CAPTIONS

_REWARD_COLUMNS = {
    "weight": ("weight", "g"),
    "mean": ("mean", "z.3f"),
    "share": ("share", "z.1%"),
    "r length": ("length_correlation", "+z.2f"),
    "r correct": ("correctness_correlation", "+z.2f"),
    "wrong>right": ("wrong_outranks_right", ".1%"),
    "tied": ("tied", ".1%"),
}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    legend: list[str]


def heading(example: Record) -> str:
    """Say why a rollout is shown, and name it as `explain` takes it."""
    facts = "--id {id} ({place}), advantage {advantage:+.2f}, mostly from {paid_most_by}".format(**example)
    return capitalized(f"{', '.join(example['reasons'])}: {facts}")


def provenance(report: Record) -> list[str]:
    """Return a line with the settings, one for each source, and the notes."""
    settings = (
        "The mix comes from {mix_from}, with scale_rewards={scale_rewards} and multi_objective_aggregation="
        "{multi_objective_aggregation}. Lengths are in {length_unit}."
    )
    return [
        settings.format(**report),
        *(f"Source of {name}: {at}" for name, at in report["sources"].items()),
        *report["notes"],
    ]


def tables(report: Record, drifts: bool = True) -> Iterator[Table]:
    """Yield the tables of groups, of rewards and, for a run, of its `drifts`."""
    shares = report["advantage_by_group_kind"]
    yield Table(
        f"{report['rollouts']:,} rollouts in {sum(report['groups'].values()):,} groups",
        ["groups", "count", "share of |advantage|"],
        [[kind, f"{count:,}", figure(shares[kind], ".1%")] for kind, count in report["groups"].items()],
        [
            "A group is the rollouts of one prompt. A mixed group holds both right and wrong answers.",
            *_majority(report),
        ],
    )
    yield Table(
        f"Within groups ({report['right_wrong_pairs']:,} pairs of a right and a wrong answer)",
        ["reward", *_REWARD_COLUMNS, "AUROC"],
        list(map(_reward_row, [*report["rewards"], report["mix"]])),
        [
            "share: the part of the advantage that comes from the reward. The row advantage is the whole mix.",
            "r length, r correct: the reward's correlation with length, and with being right.",
            "wrong>right, tied: the pairs in which the wrong answer gets more than the right one, or the same.",
            "AUROC: the pairs in which the right answer gets more, with a tie counted as half. Chance is 0.5.",
            "A gated reward's r, pairs and AUROC are taken before its gate.",
        ],
    )
    if drifts and (timeline := report["timeline"]):
        yield Table(
            "The first steps against the last",
            ["measure", "early", "late", "drift"],
            [[f"{c.family.lower()}: {c.name}", c.format(c.early), c.format(c.late), c.drift] for c in timeline.curves],
            [
                "drift: whether the measure rose or fell by enough to matter, and by more than chance would give.",
                *(f"{family.lower()}: {caption}." for family, caption in CAPTIONS.items()),
            ],
        )


def _reward_row(reward: Record) -> list[str]:
    auroc = 1 - reward["wrong_outranks_right"] - reward["tied"] / 2
    return [
        reward["name"],
        *(figure(reward[key], spec) for key, spec in _REWARD_COLUMNS.values()),
        figure(auroc, ".3f"),
    ]


def _majority(report: Record) -> Iterator[str]:
    if vote := report["majority"]:
        right, decided = vote["right"], vote["decided"]
        if decided:
            yield (
                f"The majority is right in {right:,} of {decided:,} groups. Over their "
                f"{counted(vote['problems'], 'problem')}, it is right {Estimate(vote['share'], *vote['interval']):.0%} "
                f"of the time, and a single rollout {vote['rollout_accuracy']:.0%}."
            )
        yield f"No answer leads in {vote['groups'] - decided:,} of the {vote['groups']:,} groups with verdicts."
