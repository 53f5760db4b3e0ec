import math

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from trace_reward.analysis.validate.studies import (
    ALL,
    AUROC,
    CELLS,
    CONTROLLED,
    GAP,
    SAME_GROUP,
    SAME_PROBLEM,
    TRACE,
    Validation,
)


def study(score, correct, words=10, **columns):
    defaults = {"model": "m", "benchmark": "b", "domain": "d", "problem": range(len(score))}
    parts = dict.fromkeys(["state_validity", "transition_coherence", "num_sentences"], np.nan)
    traces = pd.DataFrame({"score": score, "correct": np.array(correct, float), **defaults, **parts, **columns})
    findings = Validation(traces, pd.DataFrame({"words": words}, traces.index), None, 300, seed=0).findings()
    return {(f.study, f.scope, f.measure if f.alpha is None else f.alpha): f for f in findings}


def noisy(count):
    rng = np.random.default_rng(0)
    correct = rng.random(count) < 0.5
    return rng.normal(correct * 0.5), correct


def test_one_cell_gives_the_usual_auroc_and_the_usual_interval_of_a_difference():
    score, correct = noisy(400)
    found = study(score, correct)
    assert found[AUROC, ALL, TRACE].value == pytest.approx(roc_auc_score(correct, score))
    gap, sides = found[GAP, ALL, TRACE], (score[correct], score[~correct])
    assert gap.value == pytest.approx(sides[0].mean() - sides[1].mean())
    assert gap.high - gap.low == pytest.approx(3.92 * math.sqrt(sum(s.var() / len(s) for s in sides)), rel=0.15)


def test_copies_of_a_problem_do_not_narrow_the_interval():
    score, correct = noisy(60)
    once = study(score, correct)[AUROC, ALL, TRACE]
    copied = study(score.repeat(5), correct.repeat(5), problem=np.arange(60).repeat(5))[AUROC, ALL, TRACE]
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


def test_a_score_that_only_knows_the_model_follows_cells_and_not_answers():
    model, problem = np.arange(5).repeat(10), np.tile(np.arange(10), 5)
    found = study(model / 5, problem < 2 * model + 1, model=model, problem=problem)
    assert found[CELLS, ALL, TRACE].value == pytest.approx(1)
    assert found[AUROC, SAME_PROBLEM, TRACE].value == 1
    assert found[AUROC, ALL, TRACE].value == 0.5
    assert (AUROC, SAME_GROUP, TRACE) not in found


@pytest.mark.parametrize("scope", [ALL, SAME_GROUP])
def test_controlling_for_length_removes_what_length_explains_and_keeps_the_rest(scope):
    rng = np.random.default_rng(0)
    correct, problem = rng.random(1200) < 0.5, np.arange(400).repeat(3)
    noise, size = rng.normal(0, 0.2, 1200), rng.normal(5, 0.5, 1200)
    by_length = study(noise - (size - correct), correct, np.exp(size - correct), problem=problem)
    assert by_length[AUROC, scope, TRACE].low > 0.8
    assert by_length[AUROC, scope, CONTROLLED].value == pytest.approx(0.5, abs=0.06)
    assert study(noise - size + correct, correct, np.exp(size), problem=problem)[AUROC, scope, CONTROLLED].low > 0.95


def test_the_sweep_runs_from_coherence_to_validity():
    correct = np.arange(20) % 2
    found = study(np.zeros(20), correct, state_validity=correct, transition_coherence=-correct, num_sentences=3)
    assert [found[AUROC, ALL, alpha].value for alpha in (0.0, 0.3, 0.4, 1.0)] == [0, 0, 1, 1]


def test_two_wrong_answers_give_no_interval():
    finding = study(np.arange(30.0), np.arange(30) > 1)[AUROC, ALL, TRACE]
    assert finding.value == 1
    assert math.isnan(finding.low)
