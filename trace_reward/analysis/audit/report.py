"""What an audit found, worded once for both the terminal and the page."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from ..numbers import figure
from .figures import Audit
from .majority import Majority
from .measures import CAPTIONS
from .timeline import Timeline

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
class Example:
    """A rollout that is shown for some `reasons`. The fields' names are keys of `audit --json`."""

    id: object
    place: str
    advantage: float
    paid_most_by: str
    reasons: list[str]
    text: str
    question: str

    @property
    def heading(self) -> str:
        return f"--id {self.id} ({self.place}): advantage {self.advantage:+.2f}, mostly from {self.paid_most_by}"


@dataclass(frozen=True)
class Report:
    """All that `audit` shows.

    Attributes:
        findings: What the mix teaches, in plain sentences.
        examples: A right answer that the mix prefers, and one of the same group that it rejects.
        sources: Where the verdicts and each reward came from.
    """

    findings: list[str]
    examples: list[Example]
    suspects: list[Example]
    settings: dict[str, str]
    sources: dict[str, str]
    notes: list[str]
    logged_twice: int
    audit: Audit
    majority: Majority | None
    timeline: Timeline | None

    def as_dict(self) -> dict[str, Any]:
        """Return the figures for `--json`."""
        figures = asdict(self)
        figures["timeline"] = self.timeline and {"verdict": self.timeline.verdict, **figures["timeline"]}
        return {**figures.pop("settings"), **figures.pop("audit"), **figures}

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
        """The tables of groups, of rewards and, for a run, of drifts."""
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
                "A gated reward's r, pairs and AUROC are taken before its gate.",
            ],
        )
        if not self.timeline:
            return [groups, rewards]
        drifts = Table(
            "The first steps against the last",
            ["measure", "early", "late", "drift"],
            [
                [f"{c.family.lower()}: {c.name}", c.format(c.early), c.format(c.late), c.drift]
                for c in self.timeline.curves
            ],
            [
                "drift: whether the measure rose or fell by enough to matter, and by more than chance would give.",
                *(f"{family.lower()}: {caption}." for family, caption in CAPTIONS.items()),
            ],
        )
        return [groups, rewards, drifts]
