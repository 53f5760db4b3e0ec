"""Measure in each rollout the things that can drift over a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...elements import ELEMENTS
from ...rewards.base import RewardResult
from ...rewards.guard_report import FACTORS
from ...rewards.guarded import GuardedTraceReward
from ...scorer import TraceScorer
from ...tagging import Probabilities
from ..saved import logged_note

REWARDS, ROLLOUTS, GUARDS, LABELS, SHARES = "Rewards", "Rollouts", "Guards", "Labels", "Share of advantage"
ACCURACY, CUT_OFF, TIED = "accuracy", "share cut off", "share of groups with no advantage"
_GUARDED_ROLLOUTS = 4000  # The guards read a sample of about so many, in whole groups.


@dataclass(frozen=True)
class Measure:
    """A quantity whose value over some rollouts is the sum of their `amounts` over the sum of their `bases`.

    `unit` is "share" for a value in [0, 1] that reads as a percentage, "count" for a length, and else "reward".
    """

    family: str
    name: str
    unit: str
    amounts: pd.Series
    bases: pd.Series


class _NoLabels:
    """Stands in for a tagger where only the guards' findings are wanted, which no label decides."""

    def tag(self, sentences: Sequence[str]) -> Probabilities:
        return np.zeros((len(sentences), len(ELEMENTS)), dtype=np.float32)


def run_measures(
    table: pd.DataFrame,
    rewards: pd.DataFrame,
    parts: pd.DataFrame,
    results: Mapping[str, Sequence[RewardResult]],
    length_unit: str,
    min_sentences: int,
) -> list[Measure]:
    """Return every measure that the rollouts allow. `parts` are the rewards' parts of the advantage."""
    advantage = parts.sum(axis=1)
    tied = advantage.abs().groupby(table.group).transform("max") < 1e-9
    measures = [
        _mean(REWARDS, ACCURACY, "share", table.correct),
        *(_mean(REWARDS, name, "reward", rewards[name]) for name in rewards if name != ACCURACY),
        _mean(ROLLOUTS, f"length in {length_unit}", "count", table.length),
        _mean(ROLLOUTS, CUT_OFF, "share", table.rollout.map(lambda rollout: bool(rollout.cut_off))),
        _mean(ROLLOUTS, TIED, "share", tied),
        *_guards(table, min_sentences),
        *_labels(table, results),
        *(
            Measure(SHARES, name, "share", parts[name] * advantage, advantage**2)
            for name in parts
            if parts.shape[1] > 1
        ),
    ]
    return [measure for measure in measures if measure.bases.sum() > 0]


def _mean(family: str, name: str, unit: str, values: pd.Series) -> Measure:
    values = values.astype(float)
    return Measure(family, name, unit, values.fillna(0.0), values.notna().astype(float))


def _guards(table: pd.DataFrame, min_sentences: int) -> list[Measure]:
    """Measure how much each guard would take, whether or not the run was guarded."""
    sample = table[table.group % -(-len(table) // _GUARDED_ROLLOUTS) == 0]
    reports = GuardedTraceReward(TraceScorer(_NoLabels()), min_sentences=min_sentences).explain(list(sample.rollout))
    terms = pd.DataFrame([report.terms for report in reports], sample.index).reindex(table.index)
    taken = {name: terms[name] for name in ("repeated", "ungrounded")}
    taken |= {name: 1 - terms[f"{name}_factor"] for name in FACTORS}
    return [_mean(GUARDS, name, "share", values) for name, values in taken.items()]


def _labels(table: pd.DataFrame, results: Mapping[str, Sequence[RewardResult]]) -> list[Measure]:
    """Measure each label's share of the sentences, from the initials that the TRACE rewards note."""
    noted = [(own, key) for own in results.values() for key in own[0].notes if key.rpartition("/")[2] == "labels"]
    if column := logged_note(table.rollout.iloc[0].row, "labels"):
        sequences = [str(rollout.row.get(column) or "") for rollout in table.rollout]
    elif noted:
        own, key = noted[0]
        sequences = [result.notes[key] for result in own]
    else:
        return []
    sentences = pd.Series([len(sequence.removesuffix("...").split()) for sequence in sequences], dtype=float)
    initials = {str(element): element[0] for element in ELEMENTS} | {"no label": "-"}
    return [
        Measure(LABELS, name, "share", pd.Series([sequence.count(initial) for sequence in sequences]), sentences)
        for name, initial in initials.items()
    ]
