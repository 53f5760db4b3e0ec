"""Measure in each rollout the things that can drift over a run."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import pandas as pd

from ...elements import ELEMENTS, Element
from ...files.traces import Trace
from ...guards.checks import FACTORS, IDLE
from ...monitoring.logged_step import all_wrong_or_right, is_tied
from ...monitoring.signs import ACCURACY, ALL_RIGHT, ALL_WRONG, CUT_OFF, GUARDS, LABELS, REWARDS, ROLLOUTS, TIED
from ...monitoring.trends import Measure
from ...rewards.guarded import GuardedTraceReward
from ...rewards.registry import RewardBuilder
from ...runs.settings import RunSettings
from ...scorer import TraceScorer
from ...tagging import Probabilities
from ..score.records import batches
from .table import Parse, sample_stride

SHARES = "Share of advantage"
CAPTIONS = {
    GUARDS: "the share of the sentences, or of the reward, that each guard would take away if it were applied",
    LABELS: "the share of a rollout's sentences that have each label. A gated reward labels only the right answers",
    SHARES: "how much of the training signal comes from each reward",
}
_INITIALS = {str(element): element[0] for element in ELEMENTS} | {"no label": "-"}


class _AllClaims:
    """Stands in for a tagger. The guards use labels only to pass over doubts and checks."""

    def tag(self, sentences: Sequence[str]) -> Probabilities:
        return np.tile([element is Element.CLAIM for element in ELEMENTS], (len(sentences), 1)).astype(np.float32)


def run_measures(
    table: pd.DataFrame, rewards: pd.DataFrame, parts: pd.DataFrame, guards: pd.DataFrame, length_unit: str
) -> dict[Measure, pd.Series]:
    """Return each measure's value for each rollout, or NaN. `parts` are the rewards' parts of the advantage."""
    advantage, sentences = parts.sum(axis=1), table.labels.str.removesuffix("...").str.split().str.len()
    power = (advantage**2).groupby(table.step).transform("mean")  # So that a step's mean is its share of the advantage.
    verdicts = table.credit.groupby(table.group)
    has_shares = parts.any().sum() > 1  # A lone reward has all of the advantage.
    measures = {
        ACCURACY: table.credit,
        **{Measure(REWARDS, name, "reward"): rewards[name] for name in parts if name != ACCURACY.name},
        Measure(ROLLOUTS, f"length in {length_unit}", "count"): table.length,
        CUT_OFF: table.cut_off,
        ALL_WRONG: verdicts.transform(lambda own: float(all_wrong_or_right(own)[0])),
        ALL_RIGHT: verdicts.transform(lambda own: float(all_wrong_or_right(own)[1])),
        TIED: advantage.groupby(table.group).transform(is_tied),
        **{Measure(GUARDS, name, "share"): guards[name].reindex(table.index) for name in guards},
        **{
            Measure(LABELS, name, "share"): table.labels.str.count(mark) / sentences for name, mark in _INITIALS.items()
        },
        **{Measure(SHARES, name, "share"): parts[name] * advantage / power for name in parts if has_shares},
    }
    return {measure: values.astype(float) for measure, values in measures.items() if values.count()}


def sample_guards(
    table: pd.DataFrame, traces: Sequence[Trace], parse: Parse, run: RunSettings, scorer: TraceScorer | None
) -> pd.DataFrame:
    """Measure in a sample the penalty that each guard would apply, whether or not the run was guarded."""
    sample = table.sample(frac=1 / sample_stride(table.characters), random_state=0).index
    builder = RewardBuilder(lambda: scorer or TraceScorer(_AllClaims(), cache_size=0), **run.for_builder)
    guarded = cast(GuardedTraceReward, builder.build("guarded_trace"))
    chunks = (list(map(parse, batch)) for batch in batches([traces[row]] for row in sample))
    terms = pd.DataFrame([report.terms for chunk in chunks for report in guarded.explain(chunk)], sample)
    return terms[[*IDLE, "stalled"]].assign(**{name: 1 - terms[f"{name}_factor"] for name in FACTORS})
