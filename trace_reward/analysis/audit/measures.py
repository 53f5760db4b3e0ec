"""Measure in each rollout the things that can drift over a run."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...elements import ELEMENTS
from ...files.traces import Trace
from ...guards.checks import FACTORS, IDLE
from ...rewards.guarded import GuardedTraceReward
from ...scorer import TraceScorer
from ...tagging import Probabilities
from ...trouble.signs import ACCURACY, CUT_OFF, GUARDS, LABELS, REWARDS, ROLLOUTS, TIED
from ...trouble.trends import Measure
from .table import Parse, chunks, sample_stride

SHARES = "Share of advantage"
CAPTIONS = {
    GUARDS: "the penalty that each guard would apply, as a share of the sentences or of the reward, in any run",
    LABELS: "the share of sentences that carry each label; behind a gate, only right answers have labels",
    SHARES: "how much of what the policy learns comes from each reward",
}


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
    table: pd.DataFrame, rewards: pd.DataFrame, parts: pd.DataFrame, guards: pd.DataFrame, length_unit: str
) -> dict[Measure, Ratio]:
    """Return every measure that the rollouts allow. `parts` are the rewards' parts of the advantage."""
    advantage = parts.sum(axis=1)
    shares = {Measure(SHARES, name, "share"): Ratio(parts[name] * advantage, advantage**2) for name in parts}
    measures = {
        ACCURACY: _mean(table.credit),
        **{Measure(REWARDS, name, "reward"): _mean(rewards[name]) for name in parts if name != ACCURACY.name},
        Measure(ROLLOUTS, f"length in {length_unit}", "count"): _mean(table.length),
        CUT_OFF: _mean(table.cut_off),
        TIED: _mean(advantage.abs().groupby(table.group).transform("max") < 1e-9),
        **{Measure(GUARDS, name, "share"): _mean(guards[name].reindex(table.index)) for name in guards},
        **_labels(table.labels),
        **(shares if len(shares) > 1 else {}),
    }
    return {measure: ratio for measure, ratio in measures.items() if ratio.bases.sum() > 0}


def _mean(values: pd.Series) -> Ratio:
    return Ratio(values.astype(float).fillna(0.0), values.notna().astype(float))


def sample_guards(table: pd.DataFrame, traces: Sequence[Trace], parse: Parse, min_contribution: int) -> pd.DataFrame:
    """Measure in a sample the penalty that each guard would apply, whether or not the run was guarded."""
    sample = table.sample(frac=1 / sample_stride(table.characters), random_state=0).index
    guarded = GuardedTraceReward(TraceScorer(_NoLabels(), cache_size=0), min_contribution=min_contribution)
    reports = (
        report for chunk in chunks(([traces[row]] for row in sample), parse) for report in guarded.explain(chunk)
    )
    terms = pd.DataFrame([report.terms for report in reports], sample)
    return terms[list(IDLE)].assign(**{name: 1 - terms[f"{name}_factor"] for name in FACTORS})


def _labels(sequences: pd.Series) -> dict[Measure, Ratio]:
    """Measure each label's share of the sentences, from their initials."""
    sentences = sequences.str.removesuffix("...").str.split().str.len()
    initials = {str(element): element[0] for element in ELEMENTS} | {"no label": "-"}
    return {
        Measure(LABELS, name, "share"): Ratio(sequences.str.count(initial), sentences)
        for name, initial in initials.items()
    }
