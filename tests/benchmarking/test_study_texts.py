import numpy as np
import pytest
from scipy import stats

from benchmarks.studies import texts
from trace_reward.experiments.evaluation.outputs import append_outputs
from trace_reward.files.records import write_record

QUESTION = "How many apples are in 4 bags of 6?"
WORKED, BARE = "There are 4 bags of 6 apples. So there are 4 * 6 = 24 apples.", "So there are 25 apples."


def evaluation(folder, completions):
    (folder / "eval").mkdir(parents=True)
    shared = {"question": QUESTION, "truncated": False, "false_calculation": False, "trace": 0.5}
    rows = [{"completion": text, "accuracy": float(text == WORKED), "tokens": len(text)} for text in completions]
    append_outputs(folder / "eval", [shared | row for row in rows])


def test_the_figures_are_paired_by_seed(tmp_path, compact, capsys):
    right = {"control": {1: 0, 2: 1, 3: 4}, "shaped": {2: 3, 1: 1}}  # The third seed has no partner.
    evaluation(tmp_path / "untrained", [BARE] * 4)
    for arm, runs in right.items():
        for seed, count in runs.items():
            evaluation(tmp_path / arm / f"seed-{seed}", [WORKED] * count + [BARE] * (4 - count))
    arms = {arm: {"runs": [{"seed": seed} for seed in runs]} for arm, runs in right.items()}
    write_record(tmp_path / "results.json", {"baseline": "control", "arms": arms})
    texts.main(tmp_path, compact)
    lines = capsys.readouterr().out.splitlines()
    for figure in ("Accuracy, %", "Writes a calculation, %"):
        assert f"| {figure} | 0.0 | 41.7 | 50.0 | +37.5 (-121.3 to +196.3) |" in lines
    assert "| Sentences | 1.00 | 1.42 | 1.50 | +0.38 (-1.21 to +1.96) |" in lines
    assert any(line.startswith("| Claim, % | 100.0 | 76.7 | 68.6 |") for line in lines)


def test_the_detectable_gain_is_shown_as_often_as_stated():
    gaps = np.random.default_rng(0).normal(texts.detectable_gain(3.0, 8), 3.0, (20_000, 8))
    shown = stats.ttest_1samp(gaps, 0, axis=1).confidence_interval().low > 0
    assert shown.mean() == pytest.approx(texts.POWER, abs=0.01)
