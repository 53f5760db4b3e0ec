"""`score` and `audit` read a saved cell one way, and name each one that they cannot use."""

import csv
import json
import tarfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

from trace_reward import reward_mix
from trace_reward.cli import app
from trace_reward.files.tables import read_rows
from training import build_trainer

HEADER = ["step", "prompt", "completion", "gold", "tokens", "style_reward"]
CLEAN = [
    ["1", "Half of 9?", "#### 4.5", "4.5", "1100", "1.625"],
    ["1", "Half of 9?", "#### 4", "4.5", "900", "0.25"],
    ["2", "Twice 600?", "#### 1200", "1200", "1000", "0.5"],
    ["2", "Twice 600?", "#### 1.2", "1200", "40", "-0.75"],
]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(header=HEADER, separator=",", **columns):
    rows = [
        [columns.get(name, [cell] * 4)[n] for name, cell in zip(HEADER, row, strict=True)]
        for n, row in enumerate(CLEAN)
    ]
    with open("a.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([header, *rows])
    return Path("a.csv")


def lines(rows, name="a.jsonl"):
    with open(name, "w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return name


def invoke(command, source, *flags):
    return CliRunner().invoke(app, [command, "--input", str(source), *flags], catch_exceptions=False)


def audit(source, *flags):
    done = invoke("audit", source, "--json", *flags)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def score(source):
    done = invoke("score", source, "--overwrite", "--output", "scores.json")
    assert done.exit_code == 0, done.output
    header, _, row = done.stdout.splitlines()[-3:]
    return dict(zip(header.split(), row.split(), strict=True)), done.stderr


def figures(source):
    report = audit(source)
    return [report[key] for key in ("rewards", "groups", "length_unit")]


COMMAS = {"gold": ["4,5", "4,5", "1200", "1200"], "style_reward": ["1,625", "0,25", "0,5", "-0,75"]}
SAME = {
    "words": {"header": ["Step", "Prompt", "Completion", "Gold", "Tokens", "Style Reward"]},
    "camel case": {"header": [*HEADER[:-1], "StyleReward"]},
    "floats": {"step": ["1.0", "1", "2.0", "2.00"], "tokens": ["1100.0", "9e2", "1000.0", "40.0"]},
    "thousands": {"gold": ["4.5", "4.5", "1,200", "1,200"], "tokens": ["1,100", "900", "1,000", "40"]},
    "minus sign": {"style_reward": ["1.625", "0.25", "0.5", "−0.75"]},
    "decimal commas": {"separator": ";", **COMMAS},
    "thousands points": {"separator": ";", **COMMAS, "gold": ["4,5", "4,5", "1.200", "1.200,0"]},
    "thousands spaces": {"separator": ";", **COMMAS, "tokens": ["1\xa0100", "900", "1.000", "40"]},
}


@pytest.mark.parametrize("form", SAME)
def test_a_spreadsheets_spelling_gives_the_clean_files_result(form):
    clean = figures(table())
    assert clean[1:] == [{"mixed": 2}, "tokens"] and clean[0][0]["name"] == "style_reward"
    assert figures(table(**SAME[form])) == clean
    means, _ = score("a.csv")
    assert (means["accuracy"], means["style_reward"]) == ("0.500", "0.406")
    assert figures("scores.json") == clean


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"separator": ";", "gold": COMMAS["gold"]}, "line 2: 'gold' is '4,5'"),
        ({"separator": ";", "gold": ["1.200"] * 4, "style_reward": ["1"] * 4}, "line 2: 'gold' is '1.200'"),
        (COMMAS | {"style_reward": ["0,25"] * 4}, "line 2: 'gold' is '4,5'"),
        ({"tokens": ["1.100", "900", "1000", "40"]}, "line 2: 'tokens' is '1.100'"),
        ({"tokens": ["1100", "many", "1000", "40"]}, "line 3: 'tokens' is 'many'"),
        ({"style_reward": ["1", "1,625", "0.5", "0"]}, "line 3: 'style_reward' is '1,625'"),
        ({"style_reward": ["1", "#REF!", "0.5", "0"]}, "line 3: 'style_reward' is '#ref!'"),
        ({"tokens": ["1100", "", "1000", "40"]}, "line 3 has no count of tokens"),
        ({"gold": ["4.5", "#DIV/0!", "1200", "1200"]}, "line 3, where 'gold' is '#DIV/0!'"),
        ({"gold": ["4.5", "#WERT!", "1200", "1200"]}, "line 3, where 'gold' is '#WERT!'"),
        ({"gold": ["4.5", "", "1200", "1200"]}, "line 3, where 'gold' is ''"),
    ],
)
def test_a_cell_that_cannot_be_used_is_named(changes, message):
    assert message in invoke("audit", table(**changes)).output
    if "has no count" not in message:  # `score` shows no lengths.
        assert message in invoke("score", "a.csv").output


def test_an_error_value_is_no_wrong_answer_and_a_list_is_no_decimal():
    assert audit(table(gold=["4.5", "#DIV/0!", "1200", "1200"]))["groups"] == {"all right": 1, "mixed": 1}
    assert [row["gold"] for row in read_rows(table(gold=["1,2"] * 4, style_reward=["1"] * 4))] == ["1,2"] * 4


def test_a_reward_that_the_first_row_lacks_is_named():
    row = {"prompt": "Q", "completion": "A.", "trace_reward": 0.5}
    notes = audit(lines([row, row | {"style_reward": 1}]))["notes"]
    assert "'style_reward' in a.jsonl, line 2 is not read: the first row lacks it." in notes


@pytest.mark.parametrize(
    "gold",
    [
        {"gold": "56", "answer": "63"},
        {"Solution": "We add 7 eight times. That takes a while, and then we are done.", "Answer": "56"},
        {"Reward Model": {"ground_truth": "56"}},
    ],
)
def test_the_gold_is_found_in_one_way(gold):
    rows = [{"prompt": "7 * 8?", "completion": f"#### {answer}", **gold} for answer in (56, 56, 56, 63)]
    assert audit(lines(rows), "--reward", "accuracy")["rewards"][0]["mean"] == 0.75
    golds = lines([{"Problem": "7 * 8?", **gold}], "golds.jsonl")
    bare = lines({name: row[name] for name in ("prompt", "completion")} for row in rows)
    assert audit(bare, "--reward", "accuracy", "--golds", golds)["rewards"][0]["mean"] == 0.75


def passes_tests(completions, **_):
    return [(1.0, 0.0, 0.5, None)[index % 4] for index in range(len(completions))]


def compiles(completions, **_):
    return [float(index % 2) for index in range(len(completions))]


def train(policy, folder, rewards, evaluated=False, **changes):
    trainer = build_trainer(policy, folder, rewards=rewards, log_completions=True, max_completion_length=6, **changes)
    if evaluated:
        trainer.eval_dataset = trainer.train_dataset.select([0]).map(lambda _: {"prompt": "so the total is"})
        trainer.args.eval_strategy, trainer.args.eval_steps = "steps", 2
    trainer.train()
    return folder


@pytest.mark.parametrize("summed", [False, True])
def test_a_verifier_is_found_under_its_own_name(tiny_policy, tmp_path, summed):
    mix = reward_mix("gated", 2048, verifier=passes_tests)
    run = train(tiny_policy, tmp_path / "run", [mix.summed] if summed else mix.reward_funcs, max_steps=1)
    report = audit(run, "--mix", "gated")
    assert report["sources"]["verdicts"] == f"column {'mix_reward/' * summed}passes_tests"
    assert report["right_wrong_pairs"] == 2 and report["rewards"][0]["mean"] == 0.5
    assert audit(run)["logged_advantage_error"] < 1e-3
    assert score(run)[0]["accuracy"] == "0.333"
    assert audit("scores.json")["right_wrong_pairs"] == 2


def test_a_plain_runs_verdicts_are_found_and_its_evaluations_left_out(tiny_policy, tmp_path):
    run = train(
        tiny_policy, tmp_path / "run", [compiles], evaluated=True, max_steps=4, save_strategy="steps", save_steps=3
    )
    (run / "checkpoint-4" / "trainer_state.json").unlink()  # As if the run had been killed before it saved.
    assert [row["step"] for row in read_rows(run) if row["prompt"] == "so the total is"] == [2] * 4 + [4] * 4
    report = audit(run)
    assert report["timeline"]["steps"] == [1, 3] and report["groups"] == {"mixed": 2}
    notes = " ".join(report["notes"])
    assert "Left out 8 rows that an evaluation logged" in notes and "read from your reward 'compiles'" in notes


def test_our_rewards_mark_an_evaluation_in_a_run_that_saves_no_state(tiny_policy, tmp_path):
    mix = reward_mix("gated", 2048, verifier=compiles)
    run = train(tiny_policy, tmp_path / "run", mix.reward_funcs, evaluated=True, per_device_train_batch_size=8)
    assert not list(run.rglob("trainer_state.json"))
    assert audit(run)["rollouts"] == sum(row["prompt"] != "so the total is" for row in read_rows(run)) == 12


def test_of_two_rewards_of_0_and_1_the_user_names_the_verdict():
    rows = [
        {"step": 1, "prompt": "Q", "completion": f"{n}", "tidy": 1.0, "compiles": float(n), "advantage": 0.0}
        for n in (0, 1)
    ]
    report = audit(lines(rows))
    assert report["groups"] == {"ungraded": 1}
    assert any("'tidy' or 'compiles'" in note and "--correct-column" in note for note in report["notes"])
    assert audit("a.jsonl", "--correct-column", "compiles")["groups"] == {"mixed": 1}


def test_code_is_imported_for_a_flag_and_never_for_a_stored_name(tmp_path, monkeypatch):
    code = "open('imported', 'w').close()\ndef brevity(completions, **_):\n    return [0.25] * len(completions)\n"
    (tmp_path / "stored_rewards.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "run").mkdir()
    lines([{"prompt": "Q", "completion": "A.", "brevity": value} for value in (0.5, 1.0)], "run/1.jsonl")
    lines([{"format_version": 1, "config": {"reward_funcs": ["stored_rewards:brevity"]}}], "run/run.json")
    assert audit("run")["rewards"][0]["mean"] == 0.75
    assert invoke("explain", "run").exit_code == 0 and not (tmp_path / "imported").exists()
    assert audit("run", "--reward", "stored_rewards:brevity")["rewards"][0]["mean"] == 0.25


@pytest.mark.parametrize("rewards", [(1.0, 0.1, 0.0), (2.0, 1.0, 0.0), (1.0, -1.0, -1.0)])
def test_verls_copy_of_a_shaped_reward_is_no_verdict(tmp_path, rewards):
    right, well_formed, malformed = zip(("#### 4", "#### 5", "Hm."), rewards, strict=True)
    (tmp_path / "dump").mkdir()
    for step, samples in enumerate([[well_formed, malformed], [right, right, well_formed]]):
        rows = [{"input": "Q", "output": text, "gts": "4", "score": n, "step": step, "acc": n} for text, n in samples]
        lines(rows, f"dump/{step}.jsonl")
    assert score("dump")[0]["accuracy"] == "0.400"
    assert audit("dump")["groups"] == {"all wrong": 1, "mixed": 1}


def test_an_ablations_folder_lists_its_runs(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "stored" / "format-1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    done = invoke("audit", "ablation")
    assert (
        done.exit_code == 1 and "\n  ablation/guarded/seed-0/train" in done.stderr and "one rollout" not in done.stderr
    )
    assert invoke("score", "ablation").exit_code == 0  # It reads the evaluations.
