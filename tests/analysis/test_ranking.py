import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trace_reward.analysis.ranking import Ranking

ROW = st.tuples(st.integers(-2, 2), st.sampled_from("xyz"), st.booleans(), st.integers(0, 3))


@given(st.lists(ROW, min_size=1, max_size=12))
def test_counts_equal_those_of_listing_every_pair(rows):
    values, strata, right, draws = map(np.array, zip(*rows, strict=True))
    drawn = [row for row in rows for _ in range(row[3])]
    leads = np.array([a[0] - b[0] for a in drawn for b in drawn if a[1] == b[1] and a[2] and not b[2]])
    counts = Ranking(values, strata).count(right * draws, ~right * draws)
    assert (counts.right_ahead, counts.tied, counts.wrong_ahead) == (sum(leads > 0), sum(leads == 0), sum(leads < 0))
    assert counts.gap == pytest.approx(leads.mean() if len(leads) else np.nan, nan_ok=True)


def test_a_rounding_error_is_a_tie():
    assert Ranking([0.1 + 0.2, 0.3], [0, 0]).count(np.array([1, 0]), np.array([0, 1])).auroc == 0.5
