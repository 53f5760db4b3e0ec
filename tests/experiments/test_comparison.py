import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from trace_reward.cli import app
from trace_reward.experiments.comparison.compare import compare_evaluations
from trace_reward.experiments.comparison.results import COMPARED, Evaluation, compare_arms, paired_differences
from trace_reward.experiments.evaluation.outputs import METRICS, append_outputs
from trace_reward.files.records import write_record


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """Writes an evaluation from the verdict on each question."""
    monkeypatch.chdir(tmp_path)

    def write(name, verdicts, config=None, **record):
        outputs = [
            dict.fromkeys(METRICS, right)
            | {"problem": i, "sample": sample, "question": f"Q{q}", "prompt": f"{name} {q}", "solution": "1"}
            | {"chance": 0.25}
            for i, (q, *samples) in enumerate(verdicts)
            for sample, right in enumerate(samples)
        ]
        write_record(tmp_path / name / "rows.json", {"rows": [{"Subject": q // 10} for q, *_ in verdicts]})
        usual = {"signature": "s", "rewards": {"accuracy_reward": "a@1"}, "weights": name, "finished": True}
        usual |= {"config": {"model_name_or_path": name, **(config or {})}, "versions": {"trl": "1.20"}}
        usual |= {"wording": {}, "earlier": [], "columns": None, "training": None, "trained_on": None}
        write_record(tmp_path / name / "eval.json", usual | {"summary": {"completions": len(outputs)}} | record)
        append_outputs(tmp_path / name, outputs)
        return name

    return write


def right(count, of=40):
    return [(question, question < count) for question in range(of)]


def test_one_run_a_side_gives_a_verdict_over_problems_and_says_so(stored):
    stored("a", right(10), trained_on=[]), stored("b", right(25)[::-1], {"temperature": 0.6}, trained_on=["Q3"])
    shown = CliRunner().invoke(app, ["compare", "a", "b", stored("c", right(9))]).output
    assert shown.split("\n")[1] == "The arms differ in model_name_or_path, temperature."
    # The 15 gains among 40 problems have this interval only if they are paired.
    assert "b is better than a: its accuracy differs by +37.5 points (95% interval: +19.1 to +52.3 over prob" in shown
    assert "(+150.0%)" in shown and "(-10.0%)" not in shown
    assert "c is not shown to be better or worse than a" in shown and "not their rewards" in shown
    assert "Q3: b" in shown and "unknown whether the training data of c held these" in shown and "trl 1.20" in shown


def test_weights_that_differ_are_shown_with_their_rewards_names(stored):
    for name, weight in (("a", 0), ("b", 1)):
        stored(name, right(10), training={"reward_funcs": ["accuracy", "trace"], "reward_weights": [1, weight]})
    weights = compare_evaluations(["a", "b"])["differing_settings"]["train.reward_weights"]
    assert weights == {"a": {"accuracy": 1, "trace": 0}, "b": {"accuracy": 1, "trace": 1}}


def test_a_comparison_shows_chance_pass_at_k_and_a_breakdown(stored):
    stored("a", [(q, q < 10, q < 5) for q in range(20)]), stored("b", [(q, q < 15, False) for q in range(20)][::-1])
    result = CliRunner().invoke(app, ["compare", "a", "b", "--group_by", "subject", "--output_dir", "out"])
    assert "Guessing among the options would get 25.0%." in result.output
    report = Path("out/report.md").read_text("utf-8")
    assert "| Arm | Seeds | pass@1, % | pass@2, % |" in report and "| `b` | 1 | 37.5 | 75.0 |" in report
    assert "| `0` | 10 | 75.0 | 50.0 |\n| `1` | 10 | 0.0 | 25.0 |" in report
    assert "| `b` | `a` | 1 | +25.0 |" in report.partition("### pass@2, percentage points")[2]
    assert [row["pass@2"] for row in csv.DictReader(Path("out/results.csv").read_text("utf-8").splitlines())] == [
        "0.5",
        "0.75",
    ]


def test_an_ablations_arms_are_paired_by_the_same_rule(stored):
    a, b, other = (
        Evaluation.read(Path(stored(*each)))
        for each in [("a", right(9)), ("b", right(9)[::-1]), ("c", right(9, 41)[1:])]
    )
    [pair] = compare_arms({"a": {0: a}, "b": {0: b}}, "a")["differences"]
    assert pair["tokens"]["mean"] == 0 and pair["tokens"]["interval_over_problems"] is None
    with pytest.raises(ValueError, match="cannot be paired: c lacks 1 of the problems of a"):
        compare_arms({"a": {0: a}, "b": {0: b}}, "a", untrained=other)


def test_copies_of_a_problem_do_not_narrow_a_difference(stored):
    once = compare_evaluations([stored("a", right(1, 6)), stored("b", right(3, 6))])
    copied = compare_evaluations([stored("c", right(1, 6) * 32), stored("d", right(3, 6) * 32)])
    assert copied["differences"][0]["accuracy"] == once["differences"][0]["accuracy"]
    assert once["differences"][0]["accuracy"]["verdict"] == "not shown"


def test_several_runs_a_side_need_the_interval_over_seeds_too(stored):
    for name, count in {"a0": 10, "a1": 10, "b0": 11, "b1": 35}.items():
        stored(name, right(count))
    [pair] = compare_evaluations(["a0,a1", "b0,b1"])["differences"]
    assert pair["accuracy"]["interval_over_problems"][0] > 0 and pair["accuracy"]["verdict"] == "not shown"


@pytest.mark.parametrize(
    ("sides", "changes", "message"),
    [
        ("a b", {"verdicts": right(5, 42)[1:]}, "b lacks 1 of the problems of a, such as 'Q0'.*a lacks 2 .*'Q40'"),
        ("a b", {"rewards": {"accuracy_reward": "a@2"}}, "accuracy_reward is 'a@1' in a and 'a@2' in b"),
        ("a b", {"signature": "t"}, "the scorer is 's' in a and 't' in b"),
        (
            "a b",
            {"earlier": [{"signature": "s", "rewards": {}, "columns": None, "versions": {}, "until": 7}]},
            "None in the first 7 outputs of b",
        ),
        ("a b", {"finished": False}, "no finished evaluation"),
        ("a b", {"summary": {"completions": 41}}, "lost outputs"),
        ("a nowhere", {}, "holds no eval.json"),
        ("a", {}, "at least two evaluations"),
        ("a ./a", {}, "only once"),
        ("a,b c", {}, "same number"),
        ("a,b c,d", {"weights": "a"}, "two evaluations of one model"),
    ],
)
def test_what_cannot_be_compared(stored, sides, changes, message):
    for name in "acd":
        stored(name, right(5))
    stored("b", **{"verdicts": right(5)} | changes)
    with pytest.raises((ValueError, OSError), match=message):
        compare_evaluations(sides.split())


def test_users_text_stays_text_in_every_file(stored, tmp_path):
    stored("a", right(10), {"instruction": "`<b>|x\n# y"}), stored("=b", right(5), {"instruction": " @SUM(1)"})
    command = ["compare", "a", "=b", "--output_dir", "out"]
    assert CliRunner().invoke(app, command).exit_code == 0
    _, row = csv.DictReader((tmp_path / "out/results.csv").read_text("utf-8").splitlines())
    assert (row["arm"], row["instruction"], row["accuracy_difference"]) == ("'=b", "' @SUM(1)", "-0.125")
    assert r"| `\x60<b>\|x\n# y` |" in (tmp_path / "out/report.md").read_text("utf-8")
    assert "<b>" not in (tmp_path / "out/report.html").read_text("utf-8")
    assert json.loads((tmp_path / "out/results.json").read_text())["verdicts_cover"] == ["problems"]
    assert "--overwrite" in CliRunner().invoke(app, command).output


def scores(*values):
    return pd.DataFrame(dict.fromkeys(COMPARED, values))


def test_differences_leave_out_the_problems_to_which_a_figure_does_not_apply():
    nan = float("nan")
    assert paired_differences({0: scores(1, nan, 1)}, {0: scores(0, nan, 1)})["derived"]["mean"] == 0.5
    assert set(paired_differences({0: scores(nan)}, {0: scores(nan)})["derived"].values()) == {None}


def test_differences_are_paired_by_seed_and_by_problem():
    runs = {0: scores(11, 22), 1: scores(52, 63), 2: scores(93, 104), 9: scores(0, 0)}
    result = paired_differences(runs, {2: scores(90, 100), 1: scores(50, 60), 0: scores(10, 20)})
    assert result["seeds"] == [0, 1, 2]
    assert result["tokens"] == {
        "mean": 2.5,
        "interval": pytest.approx(2.5 + np.array([-1, 1]) * np.hypot(4.3027 / 3**0.5, 12.706 / 2), abs=1e-3),
        "interval_over_seeds": pytest.approx([2.5 - 4.3027 / 3**0.5, 2.5 + 4.3027 / 3**0.5], abs=1e-3),
        "interval_over_problems": pytest.approx([2.5 - 12.706 / 2, 2.5 + 12.706 / 2], abs=1e-3),
    }
    assert paired_differences({0: scores(1, 2)}, {0: scores(0, 0)})["trace"]["interval_over_seeds"] is None


@pytest.mark.parametrize(
    ("gains", "verdict"),
    [
        ([15, 15, 14], "better"),
        ([15, 15, 15], "better"),
        ([-15, -15, -15], "worse"),
        ([15], "not shown"),
        ([1, 1, 1], "not shown"),
        ([0, 0, 0], "not shown"),
        ([0, 40, 20], "not shown"),
    ],
)
def test_a_verdict_covers_seeds_and_problems_and_only_a_shown_gain_is_relative(gains, verdict):
    runs = {seed: scores(*(problem < 100 + gain for problem in np.arange(200.0))) for seed, gain in enumerate(gains)}
    accuracy = paired_differences(runs, dict.fromkeys(runs, scores(*[1.0] * 100, *[0.0] * 100)))["accuracy"]
    assert accuracy["verdict"] == verdict
    assert accuracy["relative"] == (None if verdict == "not shown" else pytest.approx(np.mean(gains) / 100))
