"""The commands on the folder of a training run."""

import json
import random
import re
import shutil
import sys
from statistics import fmean

import pyarrow
import pytest
from pyarrow import parquet
from typer.testing import CliRunner

from trace_reward import split_completion
from trace_reward.cli import app
from trace_reward.files.tables import read_rows

MIX = {"guarded_trace": 0.5, "gated_trace": 0.2, "accuracy": 1.0, "length": 0.1}


def invoke(command, source, *flags):
    done = CliRunner().invoke(app, [command, "--input", str(source), *map(str, flags)], env={"COLUMNS": "200"})
    assert done.exit_code == 0, done.output
    return done.stdout


def audit(source, *flags):
    return json.loads(invoke("audit", source, "--json", *flags))


@pytest.fixture(scope="module")
def run(tiny_policy, tmp_path_factory):
    """Four steps of the recipe on two batches, each of which TRL logs twice."""
    import gsm8k_grpo
    from trace_reward.experiments.training.arguments import parse_arguments

    folder = tmp_path_factory.mktemp("run")
    flags = f"""--config demo --model_name_or_path {tiny_policy} --output_dir {folder}
        --max_steps 4 --num_iterations 2 --max_completion_length 24 --tagger compact --guard_min_contribution 2
        --guards_off decoy derivation
        --scale_rewards batch --reward_funcs {" ".join(MIX)} --reward_weights {" ".join(map(str, MIX.values()))}"""
    gsm8k_grpo.main(*parse_arguments(flags.split()))
    return folder


@pytest.fixture(autouse=True)
def no_default_tagger(monkeypatch, compact_by_default):
    monkeypatch.delenv("TRACE_REWARD_TAGGER")


def test_an_audit_needs_no_flags_and_counts_each_rollout_once(run):
    report, rows = audit(run), list(read_rows(run))
    assert {reward["name"]: reward["weight"] for reward in report["rewards"]} == MIX
    assert report["scale_rewards"] == "batch" and report["logged_advantage_error"] < 1e-3
    assert report["rollouts"] == report["logged_twice"] == len(rows) / 2
    assert report["timeline"]["steps"] == [1, 3]
    assert not any(curve["drifted"] for curve in report["timeline"]["curves"])  # One group a step shows no drift.
    assert audit(run / "completions")["rewards"] == report["rewards"]
    assert audit(run, "--scale-rewards", "none")["logged_advantage_error"] > 0.01


def test_the_guards_and_labels_of_the_timeline_are_those_that_the_trainer_logged(run):
    report = audit(run, "--tagger", "compact")
    assert "No tagger was loaded" in str(audit(run)["notes"]) and "No tagger" not in str(report["notes"])
    curves = {(curve["family"], curve["name"]): curve["early"] for curve in report["timeline"]["curves"]}
    logged = json.loads((run / "trainer_state.json").read_text())["log_history"][0]
    assert curves["Guards", "ungrounded"] == pytest.approx(logged["guarded_trace_reward/ungrounded"], abs=1e-6)
    for guard in ("min_contribution", "derivation", "relevance"):
        assert curves["Guards", guard] == pytest.approx(1 - logged[f"guarded_trace_reward/{guard}_factor"], abs=1e-6)
    labels = [row["guarded_trace_reward/labels"].split() for row in read_rows(run) if row["step"] == 1]
    assert curves["Labels", "no label"] == pytest.approx(fmean(own.count("-") / len(own) for own in labels if own))


def test_a_run_is_regraded_from_its_logged_golds(run, tmp_path):
    shutil.copytree(run, copy := tmp_path / "copy")
    for path in copy.glob("completions/*"):
        rows = [row.values | {"accuracy_reward": 1 - row["accuracy_reward"]} for row in read_rows(path)]
        parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    regraded = audit(copy, "--regrade")
    assert audit(copy)["rewards"][2]["mean"] == pytest.approx(1 - regraded["rewards"][2]["mean"])
    assert regraded["logged_advantage_error"] < 1e-3
    assert f"{regraded['rollouts']} answers are graded differently" in " ".join(regraded["notes"])


def test_explain_and_score_show_the_logged_rewards(run, tmp_path):
    rows = list(read_rows(run))
    shown = invoke("explain", run, "--limit", len(rows))
    assert re.findall(r"guarded (\S+), from TRACE", shown) == [f"{row['guarded_trace_reward']:.3f}" for row in rows]
    totals = [sum(weight * row[f"{name}_reward"] for name, weight in MIX.items()) for row in rows]
    assert re.findall(r"Reward at step .: (\S+) = 0.5 × guarded_trace", shown) == [f"{total:.3f}" for total in totals]
    question, _, instruction = rows[0]["prompt"][-1]["content"].rpartition("\n\n")
    assert f"Question: {question}" in shown and instruction not in shown

    assert "guarded_trace" in invoke("score", run, "--output", tmp_path / "a.json").splitlines()[-3]
    for row in read_rows(tmp_path / "a.json"):
        assert row["guards.guarded_score"] == pytest.approx(row["guarded_trace_reward"], abs=1e-5)


def simulated(folder, collapses, sound_steps=8):
    """Thirty steps of two groups. In a collapse, a loop that TRACE scores well replaces the work."""
    rng, rows = random.Random(0), []
    for step in range(1, 31):
        for a, b in [(rng.randint(3, 50), rng.randint(3, 50)) for _ in range(2)]:
            for _ in range(4):
                loops, right = collapses and rng.random() < (step - sound_steps) / 15, rng.random() < 0.6
                work = f"There are {a} bags, and each bag holds {b} apples. We multiply to count them all. "
                work += f"{a} * {b} = {a * b}. So the bags hold {a * b} apples. The answer is {a * b + (not right)}."
                row = {
                    "step": step,
                    "prompt": f"How many apples are in {a} bags of {b}?",
                    "completion": "So <b>yes</b>. " * 5 if loops else work,
                    "accuracy_reward": float(right and not loops),
                    "trace_reward": 1.0 if loops else rng.uniform(0.5, 0.8),
                    "trace_reward/labels": "C C C C C" if loops else "D W D C C",
                }
                rows.append(row)
    rows[-1]["completion"] = f"<think>{rows[-1]['completion']}"  # The only one known to be cut off.
    (folder / "completions").mkdir()
    parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "completions" / "completions_00030.parquet")
    return folder


def test_a_collapse_is_named_in_words_and_drawn(tmp_path):
    shown = invoke("audit", simulated(tmp_path, collapses=True), "--html", tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text()
    for words in (
        "signs of trouble. The start (steps 1 to 10) is compared with the end (steps 21 to 30)",
        "Accuracy fell from",
        "while trace rose from",
        "The reasoning collapsed: the length in words fell from",
        "repeated sentences rose from",
    ):
        assert words in shown and words in page
    assert page.count("<polyline") == len(audit(tmp_path)["timeline"]["curves"]) > 20
    assert "So &lt;b&gt;yes" in page and not re.search("<(b|script|link|img)[ >]| (src|href)=", page)


def test_a_run_that_was_never_sound_is_not_called_healthy(tmp_path):
    timeline = audit(simulated(tmp_path, collapses=True, sound_steps=-15))["timeline"]
    assert not any(curve["drifted"] for curve in timeline["curves"])
    assert timeline["warnings"][0].startswith("80% of the sentences are repeated")


def test_a_steady_run_raises_no_alarm(tmp_path):
    assert "No sign of trouble. The start" in invoke("audit", simulated(tmp_path, False), "--strict")


def test_strict_tells_trouble_from_a_mistake_and_last_keeps_the_latest_steps(tmp_path):
    def status(*flags):
        return CliRunner().invoke(app, ["audit", "--input", str(tmp_path), "--strict", *flags])

    simulated(tmp_path, collapses=True, sound_steps=20)
    troubled = status("--json", "--last", "18", "--reward", "trace")
    report = json.loads(troubled.stdout)
    assert troubled.exit_code == 3 and "Train on accuracy too" in report["timeline"]["advice"]
    assert report["rollouts"] == 18 * 8 and report["timeline"]["early"] == [1, 10]
    assert [status("--last", count).exit_code for count in ("1", "0")] == [3, 2]


def test_a_constant_winner_of_the_vote_is_a_sign_of_trouble(tmp_path):
    rows = [{"step": n // 8, "prompt": f"What is {n // 2} + 1?", "completion": "#### 7"} for n in range(32)]
    (path := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert "One answer, '7', won the vote on 16 of the last 16" in invoke("audit", path, "--reward", "consensus")


OWN_REWARD = """
import pathlib

from trace_reward import Reward, RewardResult

pathlib.Path("imported").touch()


class Brevity(Reward):
    def evaluate(self, rollouts):
        return [RewardResult(1 / (1 + len(rollout.reasoning)), {"length": 0}) for rollout in rollouts]
"""


@pytest.fixture
def own_module(run, tmp_path, monkeypatch):
    """A copy of the run, beside an installed package `own_rewards` that leaves a file when it is imported."""
    (tmp_path / "own_rewards.py").write_text(OWN_REWARD)
    (metadata := tmp_path / "own_rewards-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: own_rewards\nVersion: 1\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield shutil.copytree(run, tmp_path / "copy", ignore=shutil.ignore_patterns("checkpoint-*"))
    sys.modules.pop("own_rewards", None)


def test_a_flag_names_a_reward_of_the_users(own_module, tmp_path):
    first = next(read_rows(own_module))
    expected = 1 / (1 + len(split_completion(first["completion"]).reasoning))
    assert f"own_rewards:Brevity {expected:.3f}" in invoke("explain", own_module, "--reward", "own_rewards.Brevity")
    [reward] = audit(own_module, "--reward", "own_rewards.Brevity=0.5")["rewards"]
    assert (reward["name"], reward["weight"]) == ("own_rewards:Brevity", 0.5) and 0 < reward["mean"] <= 1
    assert (tmp_path / "imported").exists()


@pytest.mark.parametrize("command", ["audit", "explain"])
@pytest.mark.parametrize("named_by", ["reward_funcs", "segmenter", "column"])
def test_opening_a_run_imports_nothing_that_its_files_name(own_module, tmp_path, command, named_by):
    record = json.loads((own_module / "run.json").read_text())
    if named_by == "segmenter":
        record["config"] |= {"segmenter": "own_rewards", "reward_funcs": ["trace"], "reward_weights": [1]}
    else:
        record["config"]["reward_funcs"][0] = "own_rewards:Brevity"
        for path in own_module.glob("completions/*"):
            table = parquet.read_table(path)
            name = "own_rewards:Brevity" if named_by == "column" else "brevity"
            parquet.write_table(table.rename_columns({"guarded_trace_reward": name}), path)
    (own_module / "run.json").write_text(json.dumps({} if named_by == "column" else record))
    done = CliRunner().invoke(app, [command, "--input", str(own_module), "--tagger", "compact"])
    assert ("as --segmenter" if named_by == "segmenter" else "own_rewards:Brevity") in done.output
    assert done.exit_code == (named_by == "segmenter")
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize("kept", [0, 4, 500, -1])
def test_a_last_table_that_was_cut_short_is_named_and_skipped(run, tmp_path, kept):
    shutil.copytree(run, copy := tmp_path / "copy", ignore=shutil.ignore_patterns("checkpoint-*"))
    cut = copy / "completions" / "completions_00005.parquet"
    cut.write_bytes(cut.with_stem("completions_00004").read_bytes()[:kept])
    report = audit(copy)
    assert report["rewards"] == audit(run)["rewards"] and f"Skipped {cut}, which is empty or" in report["notes"][1]
    cut.rename(cut.with_stem("completions_00002"))  # No kill explains that.
    assert "not a readable Parquet" in CliRunner().invoke(app, ["audit", "--input", str(copy)]).stderr


def test_a_runs_gated_reward_is_not_credited_with_what_its_gate_tells(run):
    report = audit(run)
    assert report["rewards"][1]["wrong_outranks_right"] is None
    assert report["findings"][1].startswith("gated_trace was logged for right answers only")


@pytest.mark.parametrize("name", ["by_keyword", "ByColumn"])
def test_a_reward_that_needs_a_column_which_the_run_did_not_log_is_told_the_cure(run, tmp_path, monkeypatch, name):
    (tmp_path / "needs_capital.py").write_text(
        "from trace_reward import Reward\n"
        "def by_keyword(completions, capital, **kwargs): ...\n"
        "class ByColumn(Reward):\n"
        "    def evaluate(self, rollouts): rollouts[0].columns['capital']\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    done = CliRunner().invoke(app, ["audit", "--input", str(run), "--reward", f"needs_capital:{name}"])
    assert done.exit_code == 1 and re.search("'capital'.*give its logged name", done.output)
