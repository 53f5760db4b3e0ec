"""What a released version wrote still opens. write.sh made the archive."""

import json
import shutil
import sys
import tarfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

from ablating import run_ablation
from trace_reward import TraceScorer
from trace_reward.cli import app
from trace_reward.experiments.ablation import ablate
from trace_reward.experiments.evaluation import evaluate
from trace_reward.experiments.evaluation.outputs import read_outputs
from trace_reward.experiments.training import gsm8k_grpo
from trace_reward.files.migration import renamed, upgrade
from trace_reward.runs.folder import RunFolder
from trace_reward.runs.resume import folder_mixes

pytestmark = pytest.mark.filterwarnings("ignore:.*(training data holds|_reward. |only changed safetensors)")
RUN = Path("ablation/guarded/seed-0")
each_release = pytest.mark.parametrize("stored", ["format-1", "old-names", "release-0.4"], indirect=True)
old_names = pytest.mark.parametrize("stored", ["old-names"], indirect=True)


@pytest.fixture(autouse=True)
def stored(request, tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name(f"{getattr(request, 'param', 'format-1')}.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("own", None)


def read(path):
    return json.loads(Path(path).read_text())


def unfinish(record):
    record.write_text(json.dumps(read(record) | {"finished": False}))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def holds(stored, now):
    """Whether `now` has all that `stored` has. Intervals are worked out again, by today's method."""
    if isinstance(stored, dict):
        kept = (
            key for key in stored if "interval" not in key and key not in ("format_version", "relative", "hub_token")
        )
        return all(key in now and holds(stored[key], now[key]) for key in kept)
    if isinstance(stored, list):
        return len(stored) == len(now) and all(map(holds, stored, now))
    return stored == now


@each_release
def test_a_tagger_gives_the_scores_that_were_stored_under_its_signature():
    scorer = TraceScorer("tagger", dtype="float32")
    rows = [json.loads(line) for line in Path("scores.jsonl").read_text().splitlines()]
    assert [round(result.score, 6) for result in scorer.score(row["think"] for row in rows)] == [
        row["score"] for row in rows
    ]
    assert rows[0]["score"] > 0.5 and rows[0]["signature"] == scorer.signature


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("validate --input scores.jsonl --resamples 100", "6 traces: 3 right, 3 wrong"),
        ("explain --input scores.json --tagger tagger", "holds"),
        (f"audit --input {RUN}/train", "guarded_trace"),
    ],
)
@each_release
def test_the_commands_read_score_files_and_runs(command, shown):
    result = CliRunner().invoke(app, command.split())
    assert result.exit_code == 0 and shown in result.output, result.output


@each_release
def test_finished_work_stays_finished(monkeypatch, capsys):
    before, results = contents(RUN / "train"), read("ablation/results.json")
    gsm8k_grpo.run_from_command_line(["--config", f"{RUN}/train.yaml"])
    assert "holds this run, finished" in capsys.readouterr().out and contents(RUN / "train") == before

    monkeypatch.setattr(evaluate, "Policy", lambda *_: pytest.fail("It generated again."))
    summary = read(RUN / "eval/eval.json")["summary"]
    evaluate.run_from_command_line(["--config", f"{RUN}/eval.yaml"])
    assert holds(summary, read(RUN / "eval/eval.json")["summary"])

    monkeypatch.setattr(ablate, "execute", lambda job: pytest.fail(f"It ran {job.folder} again."))
    run_ablation(Path("ablation.yaml"), Path("ablation"))
    assert holds(renamed(results), read("ablation/results.json"))


@each_release
def test_an_upgraded_record_has_all_that_a_new_one_has():
    gsm8k_grpo.run_from_command_line(["--config", f"{RUN}/train.yaml", "--output_dir", "new", "--max_steps", "1"])
    evaluate.run_from_command_line(["--config", f"{RUN}/eval.yaml", "--output_dir", "new-eval"])
    for old, new in [(RUN / "train/run.json", "new/run.json"), (RUN / "eval/eval.json", "new-eval/eval.json")]:
        upgraded = upgrade(read(old))
        assert read(new).keys() - upgraded.keys() <= {"peak_memory", "seconds"}  # Measurements, where there are any.
        assert upgraded["format_version"] == read(new)["format_version"] == 2 and upgrade(upgraded) == upgraded
    assert read_outputs(RUN / "eval")[0].keys() >= read_outputs(Path("new-eval"))[0].keys()


@pytest.mark.parametrize("stored", ["release-0.4"], indirect=True)
def test_a_stored_comparison_is_made_again_and_a_stored_token_is_not_passed_on():
    sides = ["ablation/untrained/eval", "sampled"]
    assert CliRunner().invoke(app, ["compare", *sides, "--output_dir", "again"]).exit_code == 0
    assert holds(read("comparison/results.json")["arms"], read("again/results.json")["arms"])
    assert "hf_made_up" in Path("ablation/report.md").read_text("utf-8")
    ablate.run_from_command_line(["--config", "ablation.yaml", "--output_dir", "ablation", "--hub_token", "hf_made_up"])
    assert not [path for path in Path("ablation").glob("re*") if "hf_made_up" in path.read_text("utf-8")]


@old_names
@pytest.mark.parametrize(("finished", "use_vllm"), [(True, True), (False, False), (False, True)])
def test_the_new_default_for_vllms_ratios_stops_only_unfinished_work_that_used_them(finished, use_vllm):
    record = read(RUN / "train/run.json") | {"finished": finished}
    record["config"]["use_vllm"] = use_vllm
    assert ("vllm_importance_sampling_mode" in upgrade(record)["unchecked"]) == (finished or not use_vllm)


def test_an_unfinished_run_names_the_changed_rewards_and_resumes_when_told_to():
    unfinish(RUN / "train/run.json")
    shutil.rmtree(RUN / "train/checkpoint-2")
    with pytest.raises(ValueError, match=r"trace_reward has changed meaning.*--allow_changes"):
        run_ablation(Path("ablation.yaml"), Path("ablation"))
    with pytest.raises(SystemExit, match=r"guarded_trace_reward has changed meaning.*--allow_changes"):
        gsm8k_grpo.run_from_command_line(["--config", f"{RUN}/train.yaml"])

    gsm8k_grpo.run_from_command_line(["--config", f"{RUN}/train.yaml", "--allow_changes"])
    record = read(RUN / "train/run.json")
    assert record["finished"] and [run["until"] for run in record["earlier"]] == ["checkpoint-1"]


def test_an_unfinished_evaluation_does_the_same_inside_an_ablation(monkeypatch):
    unfinish(RUN / "eval/eval.json")
    outputs = RUN / "eval/outputs.jsonl"
    kept = outputs.read_text().splitlines(keepends=True)[:2]
    outputs.write_text("".join(kept))
    with pytest.raises(SystemExit, match=r"accuracy_reward has changed meaning.*--allow_changes"):
        evaluate.run_from_command_line(["--config", f"{RUN}/eval.yaml"])

    monkeypatch.setattr(
        ablate, "execute", lambda job: not evaluate.run_from_command_line(["--config", str(job.config)])
    )
    assert not run_ablation(Path("ablation.yaml"), Path("ablation"), allow_changes=True)["failed"]
    lines = outputs.read_text().splitlines(keepends=True)
    assert lines[:2] == kept and len(lines) == 6


@old_names
def test_old_names_are_read_as_todays():
    run = RunFolder(RUN / "train")
    assert run.settings["guard_min_contribution"] == 2 and "guard_min_sentences" not in run.settings
    written = read(RUN / "train/trainer_state.json")["log_history"][0]
    for old, new in [("length", "min_contribution"), ("conclusion", "stated_answer")]:
        assert run.log[0][f"guarded_trace_reward/{new}_factor"] == written[f"guarded_trace_reward/{old}_factor"]
    assert renamed({"own/length_factor": 1}) == {"own/length_factor": 1}
    assert CliRunner().invoke(app, ["explain", "--input", "guards.jsonl", "--tagger", "tagger"]).exit_code == 0
    with pytest.raises(SystemExit, match="guard_min_contribution was 2 and is now 5"):
        gsm8k_grpo.run_from_command_line(["--config", f"{RUN}/train.yaml", "--guard_min_contribution", "5"])


@old_names
def test_a_run_with_old_names_resumes_and_then_notices_an_edit_to_the_users_reward():
    unfinish(RUN / "train/run.json")
    shutil.rmtree(RUN / "train/checkpoint-2")
    flags = ["--config", f"{RUN}/train.yaml"]
    with pytest.raises(SystemExit, match=r"brevity has changed meaning.*--allow_changes") as stop:
        gsm8k_grpo.run_from_command_line(flags)
    assert "guard_min" not in str(stop.value)
    gsm8k_grpo.run_from_command_line([*flags, "--allow_changes"])
    run = RunFolder(RUN / "train")
    assert run.finished and all("guarded_trace_reward/stated_answer_factor" in entry for entry in run.log[:2])

    gsm8k_grpo.run_from_command_line(flags)
    Path("own.py").write_text(Path("own.py").read_text().replace("1 / ", "20 / "))
    del sys.modules["own"]
    with pytest.raises(SystemExit, match="brevity has changed meaning"):
        gsm8k_grpo.run_from_command_line(flags)


@old_names
def test_a_run_keeps_the_weights_of_its_mix(capsys):
    flags = ["--config", "gated/gated/seed-0/train.yaml", "--reward_mix", "gated", "--output_dir"]
    with pytest.warns(UserWarning, match="keeps the weights that it began with.*0.25"):
        gsm8k_grpo.run_from_command_line([*flags, "run"])
        assert "holds this run, finished" in capsys.readouterr().out
        with pytest.raises(SystemExit, match=r"reward_weights was \[1.0, 0.25, 0.1\] and is now \[1.0, 1.0, 0.1\]"):
            gsm8k_grpo.run_from_command_line([*flags, "run", "--reward_weights", "gated_guarded_trace=1"])
        for steps in ("3", "4"):  # The second time, the record is today's.
            gsm8k_grpo.run_from_command_line([*flags, "run", "--max_steps", steps, "--allow_changes"])
    run = RunFolder(Path("run"))
    assert (run.state["global_step"], run.settings["reward_weights"]) == (4, [1, 0.25, 0.1])

    for _ in range(2):
        gsm8k_grpo.run_from_command_line([*flags, "new"])
    assert RunFolder(Path("new")).settings["reward_weights"] == [1, 1, 0.1]


@old_names
def test_an_ablation_keeps_the_weights_of_its_mixes(monkeypatch):
    monkeypatch.setattr(ablate, "execute", lambda job: False)
    for _ in range(2):
        with pytest.warns(UserWarning, match="keeps the weights that it began with"):
            ablate.run_from_command_line(["--config", "gated.yaml", "--output_dir", "gated"])
        assert read("gated/results.json")["arms"]["gated"]["reward_weights"] == [1, 0.25, 0.1, 0]
        assert run_ablation(Path("gated.yaml"), Path("new"))["arms"]["gated"]["reward_weights"] == [1, 1, 0.1, 0]


def test_a_stored_mix_adds_no_reward():
    mixes = {"gated": {"length": 0.5, "os:abort": 1}}
    Path("run.json").write_text(json.dumps({"format_version": 1, "mixes": mixes}))
    assert folder_mixes(Path("run.json"))["gated"] == {"accuracy": 1, "gated_guarded_trace": 1, "length": 0.5}
