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
    facts = "Its advantage is {advantage:+.2f}, mostly from {paid_most_by}. See explain --id {id} ({place})."
    return capitalized(f"{', '.join(example['reasons'])}. {facts.format(**example)}")


def provenance(report: Record) -> list[str]:
    """Return a line with the settings, one for each source, and the notes."""
    settings = (
        "The rewards and weights come from {mix_from}. Advantages are computed with scale_rewards={scale_rewards} and "
        "multi_objective_aggregation={multi_objective_aggregation}. Lengths are in {length_unit}."
    )
    sources = (f"Source of {name}: {source}" for name, source in report["sources"].items())
    return [settings.format(**report), *sources, *report["notes"]]


def tables(report: Record, drifts: bool = True) -> Iterator[Table]:
    """Yield the tables of groups, of rewards and, for a run, of its `drifts`."""
    shares = report["advantage_by_group_kind"]
    yield Table(
        f"{report['rollouts']:,} rollouts in {sum(report['groups'].values()):,} groups",
        ["groups", "count", "share of the absolute advantage"],
        [[kind, f"{count:,}", figure(shares[kind], ".1%")] for kind, count in report["groups"].items()],
        [
            "A group is the rollouts sampled for one prompt. A mixed group has both right and wrong answers.",
            *_majority(report),
        ],
    )
    yield Table(
        f"How each reward ranks {report['right_wrong_pairs']:,} pairs of a right and a wrong answer from one group",
        ["reward", *_REWARD_COLUMNS, "AUROC"],
        list(map(_reward_row, [*report["rewards"], report["mix"]])),
        [
            "share: how much of the training signal (the advantage) comes from this reward.",
            "r length, r correct: how the reward correlates, within groups, with length and with being right.",
            "wrong>right, tied: how often the wrong answer of a pair gets a higher reward, or the same one.",
            "AUROC: how often the right answer gets the higher reward, with a tie counted as half. Chance is 0.5.",
            "The row `advantage` is all the rewards together.",
            "A gated reward is 0 for wrong answers. So from `r length` on, its row shows the reward without the gate.",
        ],
    )
    if drifts and (timeline := report["timeline"]):
        yield Table(
            "The start of the run against its end",
            ["measure", "early", "late", "change"],
            [[f"{c.family.lower()}: {c.name}", c.format(c.early), c.format(c.late), c.drift] for c in timeline.curves],
            [
                "change: shown where the measure moved by enough to matter, and by more than chance would explain.",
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
                f"The majority answer is right in {right:,} of {decided:,} groups. Counted by problem, that is "
                f"{Estimate(vote['share'], *vote['interval']):.0%} of {counted(vote['problems'], 'problem')}. A single "
                f"rollout is right on {vote['rollout_accuracy']:.0%}."
            )
        if undecided := vote["groups"] - decided:
            yield f"There is no majority answer in {undecided:,} of the {vote['groups']:,} graded groups."
