"""Measure in each rollout the things that can drift over a run."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...elements import ELEMENTS
from ...files.columns import logged_note
from ...rewards.base import RewardResult
from ...rewards.guard_report import FACTORS
from ...rewards.guarded import GuardedTraceReward
from ...scorer import TraceScorer
from ...tagging import Probabilities
from ...trouble.signs import ACCURACY, CUT_OFF, GUARDS, LABELS, REWARDS, ROLLOUTS, TIED
from ...trouble.trends import Measure

SHARES = "Share of advantage"
CAPTIONS = {
    GUARDS: "the penalty that each guard would apply, as a share of the sentences or of the reward, in any run",
    LABELS: "the share of sentences that carry each label; behind a gate, only right answers have labels",
    SHARES: "how much of what the policy learns comes from each reward",
}
_GUARDED_ROLLOUTS = 4000  # The guards read a sample of about so many, in whole groups.


class Ratio(NamedTuple):
    """A measure's value over some rollouts is the sum of their `amounts` over the sum of their `bases`."""

    amounts: pd.Series
    bases: pd.Series

    def by(self, keys: pd.Series) -> pd.Series:
        """Return the value for each key. Rollouts without a key are left out."""
        bases = self.bases.groupby(keys).sum()
        return self.amounts.groupby(keys).sum() / bases.where(bases > 0)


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
    min_contribution: int,
) -> dict[Measure, Ratio]:
    """Return every measure that the rollouts allow. `parts` are the rewards' parts of the advantage."""
    advantage = parts.sum(axis=1)
    shares = {Measure(SHARES, name, "share"): Ratio(parts[name] * advantage, advantage**2) for name in parts}
    measures = {
        ACCURACY: _mean(table.correct),
        **{Measure(REWARDS, name, "reward"): _mean(rewards[name]) for name in rewards if name != ACCURACY.name},
        Measure(ROLLOUTS, f"length in {length_unit}", "count"): _mean(table.length),
        CUT_OFF: _mean(table.rollout.map(lambda rollout: bool(rollout.cut_off))),
        TIED: _mean(advantage.abs().groupby(table.group).transform("max") < 1e-9),
        **_guards(table, min_contribution),
        **_labels(table, results),
        **(shares if len(shares) > 1 else {}),
    }
    return {measure: ratio for measure, ratio in measures.items() if ratio.bases.sum() > 0}


def _mean(values: pd.Series) -> Ratio:
    return Ratio(values.astype(float).fillna(0.0), values.notna().astype(float))


def _guards(table: pd.DataFrame, min_contribution: int) -> dict[Measure, Ratio]:
    """Measure the penalty that each guard would apply, whether or not the run was guarded."""
    sample = table[table.group % -(-len(table) // _GUARDED_ROLLOUTS) == 0]
    reports = GuardedTraceReward(TraceScorer(_NoLabels()), min_contribution=min_contribution).explain(list(sample.rollout))
    terms = pd.DataFrame([report.terms for report in reports], sample.index).reindex(table.index)
    penalties = {name: terms[name] for name in ("repeated", "ungrounded")}
    penalties |= {name: 1 - terms[f"{name}_factor"] for name in FACTORS}
    return {Measure(GUARDS, name, "share"): _mean(values) for name, values in penalties.items()}


def _labels(table: pd.DataFrame, results: Mapping[str, Sequence[RewardResult]]) -> dict[Measure, Ratio]:
    """Measure each label's share of the sentences, from the initials that a TRACE reward logged or has just noted."""
    sequences = [str(r.row.values.get(logged_note(r.row, "labels")) or "") for r in table.rollout]
    for own in results.values():
        if not any(sequences) and (key := next((k for k in own[0].notes if k.split("/")[-1] == "labels"), None)):
            sequences = [result.notes.get(key, "") for result in own]
    sentences = pd.Series([len(sequence.removesuffix("...").split()) for sequence in sequences], dtype=float)
    initials = {str(element): element[0] for element in ELEMENTS} | {"no label": "-"}
    return {
        Measure(LABELS, name, "share"): Ratio(pd.Series([sequence.count(initial) for sequence in sequences]), sentences)
        for name, initial in initials.items()
    }
