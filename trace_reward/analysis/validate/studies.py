"""The paper's studies of whether a measure follows quality, each with a 95% interval."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats

from ..audit.advantages import centred
from ..intervals import against_length, mean_interval, resample, share_interval
from ..ranking import Floats, Ranking

TRACE, CONTROLLED = "TRACE", "TRACE, length controlled"
CELLS, AUROC, GAP, JUDGE = "cell_correlation", "auroc", "gap", "judge_agreement"
ALL, SAME_PROBLEM, SAME_GROUP = "all", "same problem", "same problem and model"
ALPHAS = [step / 10 for step in range(11)]

_MIN_CELLS = 4  # Fisher's interval needs as many.


@dataclass(frozen=True)
class Finding:
    """`count` is of cells, of traces that have a counterpart, or of judged pairs. Only the sweep sets `alpha`."""

    study: str
    scope: str
    measure: str
    value: float
    low: float
    high: float
    count: int
    alpha: float | None = None


def without_length(score: pd.Series, length: pd.Series, groups: pd.Series | None, one_slope: bool = False) -> pd.Series:
    """Return the score less its least-squares slope on log length, fitted within groups. It reads no verdict."""
    everything = pd.Series(0, score.index)
    groups = everything if groups is None else groups
    both = centred(pd.DataFrame({"x": np.log1p(length), "y": score}), groups)
    sums = both.mul(both.x, axis=0).groupby(everything if one_slope else groups).transform("sum")
    return score - (sums.y / sums.x).fillna(0.0) * both.x


def cell_means(traces: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    """Return the mean `value` and the `accuracy` of each model and benchmark."""
    graded = traces.assign(value=values)[traces.correct.notna()]
    return graded.groupby(["model", "benchmark"]).agg(value=("value", "mean"), accuracy=("correct", "mean")).dropna()


class Validation:
    """`traces` is a scored set, `baselines` has a column per baseline with length first, `pairs` is the judge's."""

    def __init__(
        self, traces: pd.DataFrame, baselines: pd.DataFrame, pairs: pd.DataFrame | None, resamples: int, seed: int
    ) -> None:
        self.traces, self._pairs, self._bootstrap = traces, pairs, (resamples, seed)
        self._length = baselines.iloc[:, 0]
        self._cells = traces.groupby(["model", "benchmark", "domain"]).ngroup()
        self._groups = traces.groupby(["model", "problem"]).ngroup()
        self.measures = {TRACE: traces.score, CONTROLLED: without_length(traces.score, self._length, None), **baselines}

    def conclusion(self) -> str:
        """Say whether TRACE tells apart one model's right and wrong answers to a problem, as GRPO needs it to."""
        rows = self.traces.assign(value=self.traces.score, length=self._length, group=self._groups)
        return against_length(TRACE, rows, *self._bootstrap)

    def findings(self) -> list[Finding]:
        """Run every study that the data can support."""
        found = [f for name, values in self.measures.items() for f in self._studies(name, values, by_domain=True)]
        traces = self.traces
        for alpha in ALPHAS:
            score = alpha * traces.state_validity + (1 - alpha) * (traces.transition_coherence + 1) / 2
            swept = self._studies(TRACE, score.mask(traces.num_sentences == 0, 0.0), by_domain=False)
            found += [replace(finding, alpha=alpha) for finding in swept if finding.study != GAP]
        return found

    def _studies(self, name: str, values: pd.Series, by_domain: bool) -> Iterator[Finding]:
        yield from self._across_cells(name, values)
        yield from self._right_against_wrong(name, values, by_domain)
        yield from self._judged(name, values)

    def cell_means(self, name: str) -> pd.DataFrame:
        if name != CONTROLLED:
            return cell_means(self.traces, self.measures[name])
        # A slope fitted to traces would leave the cells' means correlated with their lengths.
        cells, lengths = cell_means(self.traces, self.traces.score), cell_means(self.traces, self._length)
        return cells.assign(value=without_length(cells.value, lengths.value, None))

    def _across_cells(self, name: str, values: pd.Series) -> Iterator[Finding]:
        cells = self.cell_means(name) if name == CONTROLLED else cell_means(self.traces, values)
        if len(cells) >= _MIN_CELLS and cells.round(9).nunique().min() > 1:
            result = stats.pearsonr(cells.value, cells.accuracy)
            low, high = result.confidence_interval()
            yield Finding(CELLS, ALL, name, float(result.statistic), float(low), float(high), len(cells))

    def _right_against_wrong(self, name: str, values: pd.Series, by_domain: bool) -> Iterator[Finding]:
        """Compare pairs that share a model and benchmark, or a problem. Other pairs would show which set is easier."""
        traces = self.traces
        everything = traces.correct.notna()
        scopes = [(ALL, self._cells, everything)]
        if by_domain and traces.domain.nunique() > 1:
            scopes += [(f"in {d}", self._cells, everything & (traces.domain == d)) for d in sorted(set(traces.domain))]
        scopes += [(SAME_PROBLEM, traces.problem, everything), (SAME_GROUP, self._groups, everything)]
        for scope, strata, included in scopes:
            # A slope for each problem would fit its few traces exactly, so the problems share one.
            one_slope = strata is not self._cells
            scoped = without_length(traces.score, self._length, strata, one_slope) if name == CONTROLLED else values
            rows = traces.assign(value=scoped, stratum=strata)[included & scoped.notna()]
            rows = rows[rows.groupby("stratum").correct.transform("nunique") == 2]
            if len(rows):
                yield from self._compare(rows, scope, name)

    def _compare(self, rows: pd.DataFrame, scope: str, name: str) -> Iterator[Finding]:
        ranking, right = Ranking(rows.value, rows.stratum), rows.correct.to_numpy()
        same_problem = scope in (SAME_PROBLEM, SAME_GROUP)

        def statistic(draws: Floats) -> Sequence[float]:
            # A problem that is drawn twice has twice its own pairs, not four times.
            counts = ranking.count(right * draws, (1 - right) * (1 if same_problem else draws))
            return counts.auroc, counts.gap

        problems = rows.groupby("correct").problem.nunique().min()
        auroc, gap = resample(statistic, (share_interval, mean_interval), rows.problem, problems, *self._bootstrap)
        yield Finding(AUROC, scope, name, *auroc, count=len(rows))
        yield Finding(GAP, scope, name, *gap, count=len(rows))

    def _judged(self, name: str, values: pd.Series) -> Iterator[Finding]:
        if self._pairs is None:
            return
        winners, losers = self._pairs.winner.to_numpy(), self._pairs.loser.to_numpy()
        lead = values.to_numpy(float)[winners] - values.to_numpy(float)[losers]
        pairs = self.traces.iloc[winners].assign(agrees=(np.sign(lead.round(9)) + 1) / 2).dropna(subset="agrees")
        scopes = [(ALL, pairs)] if len(pairs) else []
        if pairs.domain.nunique() > 1:
            scopes += [(f"in {domain}", rows) for domain, rows in pairs.groupby("domain")]
        for scope, rows in scopes:
            yield Finding(JUDGE, scope, name, *self._mean(rows.agrees.to_numpy(), rows.problem), count=len(rows))

    def _mean(self, values: Floats, problems: pd.Series) -> tuple[float, float, float]:
        def statistic(draws: Floats) -> Sequence[float]:
            return [values @ draws / draws.sum()]

        return resample(statistic, [share_interval], problems, problems.nunique(), *self._bootstrap)[0]
