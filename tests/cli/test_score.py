import json
import os
import resource
import signal
import subprocess
import sys
from datetime import date
from importlib import import_module
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet
from typer.testing import CliRunner

from trace_reward import GuardedTraceReward, TraceScorer
from trace_reward.analysis.score.records import BATCH_ROWS
from trace_reward.cli import app

THOUGHTS = ["There are 4 bags of 6 apples. So there are 24 apples.", "", "Wait. Maybe not. Wait. Café \ud800."]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch, paper_layout, compact_by_default):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRACE_REWARD_TAGGER", str(paper_layout))


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def read(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def score(*arguments):
    return CliRunner().invoke(app, ["score", *arguments], catch_exceptions=False)


def test_the_authors_flags_give_the_authors_file_without_the_optional_libraries(tmp_path, paper_layout):
    write(tmp_path / "run.v2.jsonl", [{"id": f"q{n}", "think": text} for n, text in enumerate(THOUGHTS)])
    program = (
        "import runpy, sys\n"
        "sys.modules.update(dict.fromkeys(['trl', 'datasets', 'pandas', 'matplotlib', 'sklearn', 'scipy', 'peft']))\n"
        "runpy.run_module('trace_reward.cli', run_name='__main__')"
    )
    flags = ["--input", "run.v2.jsonl", "--model", paper_layout, "--device", "cpu"]
    done = subprocess.run([sys.executable, "-c", program, "score", *flags], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    scorer = TraceScorer(paper_layout, device="cpu")
    results = scorer.score(THOUGHTS)
    assert json.loads((tmp_path / "output" / "run.v2.json").read_text(encoding="utf-8")) == {
        "results": [
            {
                "id": f"q{n}",
                "label": [{sentence.text: sorted(sentence.labels)} for sentence in result.sentences],
                "num_sentences": len(result.sentences),
                "score": round(result.score, 6),
            }
            for n, result in enumerate(results)
        ],
        "total_samples": 3,
        "mean_score": round((results[0].score + results[2].score) / 2, 6),
        "signature": scorer.signature,
        "format_version": 2,
    }
    assert scorer.signature in done.stdout
    assert "3/3" in done.stderr


def test_json_lines_keep_every_column(tmp_path, compact):
    columns = {"cot": [f"<think>{THOUGHTS[0]}</think>24"], "label": [1], "input_label": [2], "day": [date(2026, 1, 2)]}
    parquet.write_table(pyarrow.table(columns | {"reward": [float("nan")]}), tmp_path / "a.parquet")
    flags = ["--tagger", "compact", "--device", "cpu", "--dtype", "float32"]
    done = score("--input", "a.parquet", "--column", "COT", "--output", "b.jsonl", *flags)
    assert "'label' is kept as 'input_input_label'" in done.stderr
    [result] = compact.score(THOUGHTS[:1])
    assert read(tmp_path / "b.jsonl") == [
        {
            "cot": columns["cot"][0],
            "input_input_label": 1,
            "input_label": 2,
            "day": "2026-01-02",
            "reward": None,
            "score": round(result.score, 6),
            "state_validity": round(result.state_validity, 6),
            "transition_coherence": round(result.transition_coherence, 6),
            "num_sentences": 2,
            "label": [{sentence.text: sorted(sentence.labels)} for sentence in result.sentences],
            "signature": compact.signature,
            "format_version": 2,
        }
    ]


def test_the_logs_of_a_real_training_run_score_as_the_reward_did(tmp_path, tiny_policy, paper_layout):
    from datasets import Dataset
    from trl import GRPOConfig, GRPOTrainer

    from trace_reward import TraceReward

    config = GRPOConfig(
        "run",
        max_steps=2,
        per_device_train_batch_size=4,
        num_generations=2,
        max_completion_length=16,
        log_completions=True,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
        use_cpu=True,
        bf16=False,
    )
    prompts = Dataset.from_dict({"prompt": [[{"role": "user", "content": "so the total is"}]] * 4})
    reward = TraceReward(TraceScorer(paper_layout, device="cpu", dtype="float32"))
    GRPOTrainer(str(tiny_policy), [reward], config, prompts).train()

    assert score("--input", "run", "--output", "a.jsonl", "--device", "cpu", "--dtype", "float32").exit_code == 0
    rows = read(tmp_path / "a.jsonl")
    assert [row["step"] for row in rows] == [1] * 4 + [2] * 4
    assert [row["score"] for row in rows] == pytest.approx([row["trace_reward"] for row in rows], abs=1e-6)


@pytest.mark.parametrize(("name", "number"), [("b.json", signal.SIGTERM), ("b.jsonl", signal.SIGINT)])
def test_an_interrupt_leaves_a_valid_file_of_the_finished_rows(tmp_path, monkeypatch, name, number):
    write(tmp_path / "a.jsonl", [{"think": "So it is 24."}] * BATCH_ROWS + [{"think": "Stop."}])
    real = TraceScorer.score

    def interrupted(self, texts):
        if "Stop." in (texts := list(texts)):
            os.kill(os.getpid(), number)
        return real(self, texts)

    monkeypatch.setattr(TraceScorer, "score", interrupted)
    # A test run in the background inherits an ignored SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    done = score("--input", "a.jsonl", "--output", name)
    signal.signal(signal.SIGINT, previous)
    assert done.exit_code == 130
    assert f"the first {BATCH_ROWS} of {BATCH_ROWS + 1} rows" in done.stderr
    if name == "b.json":
        document = json.loads((tmp_path / name).read_text())
        assert document["interrupted"] and document["total_samples"] == len(document["results"]) == BATCH_ROWS
    else:
        assert [row["interrupted"] for row in read(tmp_path / name)] == [True] * BATCH_ROWS

    monkeypatch.setattr(TraceScorer, "score", real)
    assert f"Resuming after the {BATCH_ROWS} rows" in score("--input", "a.jsonl", "--output", name).stderr
    score("--input", "a.jsonl", "--output", f"whole-{name}")
    assert (tmp_path / name).read_text() == (tmp_path / f"whole-{name}").read_text()


def test_a_killed_run_leaves_no_output_and_only_the_same_work_goes_on(tmp_path):
    rows = [{"think": "So it is 24."}] * BATCH_ROWS + [{"think": "Stop."}]
    write(tmp_path / "a.jsonl", rows)
    write(tmp_path / "other.jsonl", rows[::-1])
    program = (
        "import os, runpy, trace_reward\n"
        "real = trace_reward.TraceScorer.score\n"
        "def score(self, texts):\n"
        "    return os.kill(os.getpid(), 9) if 'Stop.' in (texts := list(texts)) else real(self, texts)\n"
        "trace_reward.TraceScorer.score = score\n"
        "runpy.run_module('trace_reward.cli', run_name='__main__')"
    )
    flags = ["--input", "a.jsonl", "--output", "b.jsonl"]
    assert subprocess.run([sys.executable, "-c", program, "score", *flags]).returncode == -9
    assert not (tmp_path / "b.jsonl").exists()
    with (tmp_path / "b.jsonl.partial").open("a") as journal:
        journal.write('{"think": "Sto')

    assert "other work: input was" in score("--input", "other.jsonl", "--output", "b.jsonl").stderr
    assert f"Resuming after the {BATCH_ROWS} rows" in score(*flags).stderr
    assert [row["think"] for row in read(tmp_path / "b.jsonl")] == [row["think"] for row in rows]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.jsonl", "b.jsonl", "other.jsonl"]


@pytest.mark.parametrize(
    ("old", "command"),
    [
        ("b.jsonl", "score --input a.jsonl --output b.jsonl"),
        ("b.html", "explain --input a.jsonl --html b.html"),
        ("b.html", "audit --input a.jsonl --reward accuracy --html b.html"),
        ("report.json", "validate --input a.jsonl --output . --resamples 100"),
    ],
)
def test_a_full_disk_leaves_the_old_output(tmp_path, old, command):
    write(
        tmp_path / "a.jsonl",
        [{"prompt": "Q", "text": "So it is.", "score": n / 50, "correct": n % 2} for n in range(50)],
    )
    (tmp_path / old).write_text("old")
    import_module("matplotlib.font_manager")  # It writes a cache.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        done = CliRunner().invoke(app, [*command.split(), "--overwrite"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert done.exit_code == 1 and "too large" in done.stderr
    assert (tmp_path / old).read_text() == "old"
    assert not list(tmp_path.glob("*.draft"))


def test_an_evaluations_logs_end_in_a_summary_by_model_that_every_command_reads(tmp_path):
    done = score("--input", str(Path(__file__).parents[1] / "cases" / "tools"))
    rows = json.loads((tmp_path / "output" / "tools.json").read_text())["results"]
    mean = sum(row["score"] for row in rows if row["model"] == "mockllm/model") / 8
    assert [line.split()[:4] for line in done.stdout.splitlines()[-3:]] == [
        ["mockllm/model", "on", "bags", "8"],
        ["tiny", "on", "bags", "2"],
        ["tiny", "on", "bags_sampled", "4"],
    ]
    assert done.stdout.splitlines()[-3].split()[4::2] == [f"{mean:.3f}", "0.500"]
    for command, shown in {
        "validate --resamples 100": "14 traces: 5 right, 9 wrong",
        "audit --reward accuracy --reward trace --group-by model --group-by problem_id": "14 rollouts in 4 groups",
        "explain --limit 2": "3 * 24 = 62: the right value is 72",
    }.items():
        done = CliRunner().invoke(app, [*command.split(), "--input", "output/tools.json"], env={"COLUMNS": "200"})
        assert shown in done.stdout, done.output


def test_a_named_reward_is_written_with_what_its_guards_took(tmp_path, compact):
    question, text = "How many apples are in 4 bags of 6?", "There are 4 bags of 6. So 4 * 6 = 26. The answer is 26."
    write(tmp_path / "a.jsonl", [{"task": {"text": question}, "completion": text}])
    flags = ["--reward", "guarded_trace", "--prompt-column", "task.text", "--tagger", "compact", "--dtype", "float32"]
    score("--input", "a.jsonl", "--output", "b.jsonl", *flags)
    [row], [paid] = read(tmp_path / "b.jsonl"), GuardedTraceReward(compact)([text], prompts=[question])
    assert row["guarded_trace_reward"] == row["guards"]["guarded_score"] == round(paid, 6) < row["score"]
    assert sum(charge["amount"] for charge in row["guards"]["charges"]) == pytest.approx(row["score"] - paid, abs=1e-5)
    [false] = row["guards"]["false_calculations"]
    assert (false["sentence"], false["text"], false["right_value"]) == (2, "4 * 6 = 26", "24")


def means(done):
    header, _, row = done.stdout.splitlines()[-3:]
    return dict(zip(header.split(), row.split(), strict=True))


@pytest.mark.parametrize("claimed", ["correct", "accuracy", "accuracy_reward"])
def test_accuracy_that_is_asked_for_is_graded_and_the_inputs_column_is_kept(tmp_path, claimed):
    write(tmp_path / "a.jsonl", [{"completion": f"#### {n}", "answer": "4", claimed: 1} for n in (4, 5)])
    done = score("--input", "a.jsonl", "--output", "b.jsonl", "--reward", "accuracy", "--reward", "gated_trace")
    right, wrong = read(tmp_path / "b.jsonl")
    assert (right["accuracy_reward"], wrong["accuracy_reward"], wrong["gated_trace_reward"]) == (1, 0, 0)
    assert wrong.get(f"input_{claimed}", wrong[claimed]) == 1 and means(done)["accuracy"] == "0.500"


def test_a_verdict_is_not_passed_off_as_graded(tmp_path):
    write(tmp_path / "a.jsonl", [{"completion": "#### 5", "correct": True}])
    assert "line 1 has no gold" in score("--input", "a.jsonl", "--reward", "accuracy").stderr


@pytest.mark.parametrize(
    "gold",
    [{"gold": 4}, {"Solution": "#### 4"}, {"answer": "4"}, {"reward_model": {"ground_truth": "4"}}, {"a/gold": "4"}],
)
def test_accuracy_is_shown_for_a_gold_in_any_column(tmp_path, gold):
    write(tmp_path / "a.jsonl", [{"completion": f"#### {n}", **gold} for n in (4, 5, 6, 7)])
    assert means(score("--input", "a.jsonl"))["accuracy"] == "0.250"


@pytest.mark.parametrize("command", ["score", "audit", "validate"])
def test_a_second_input_is_refused(command):
    done = CliRunner().invoke(app, [command, "--input", "a.jsonl", "--input", "b.jsonl"])
    assert done.exit_code == 1 and "--input is given 2 times" in done.stderr


@pytest.mark.parametrize("changed_in", ["__init__", "score"])
@pytest.mark.parametrize(("later", "row"), [("ABC", 3), ("A", 2), ("AC", 2)])
def test_an_input_that_changes_while_it_is_read_is_an_error(tmp_path, monkeypatch, changed_in, later, row):
    write(tmp_path / "a.jsonl", [{"think": letter} for letter in "AB"])
    real = getattr(TraceScorer, changed_in)

    def changing(*arguments):
        write(tmp_path / "a.jsonl", [{"think": letter} for letter in later])
        return real(*arguments)

    monkeypatch.setattr(TraceScorer, changed_in, changing)
    done = score("--input", "a.jsonl", "--output", "b.jsonl")
    assert done.exit_code == 1 and f"a.jsonl changed at row {row}" in done.stderr
    assert not (tmp_path / "b.jsonl").exists()


def test_names_stay_text_in_the_terminal(tmp_path):
    write(tmp_path / "\x1b[2J.jsonl", [{"think": "A.", "model": "[red]\x1b[2J\ud83d", "\x1b[2J_reward": 1}])
    done = score("--input", "\x1b[2J.jsonl")
    assert done.exit_code == 0 and "\x1b" not in done.output and "[red]\\x1b[2J\\ud83d" in done.stdout


def test_a_bad_row_is_named_before_a_model_loads_or_a_file_is_written(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"think": "A."}\n\n{"think": \n')
    done = score("--input", "a.jsonl", "--tagger", "./absent")
    assert done.exit_code == 1
    assert done.stderr.startswith("Error: a.jsonl, line 3: not valid JSON")
    assert not (tmp_path / "output").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--output", "old.json"], "old.json exists. Pass --overwrite"),
        (["--output", "./a.jsonl", "--overwrite"], "is also the input"),
        (["--output", "b.csv"], "must end in .json or .jsonl"),
        (["--output", "old.json", "--overwrite", "--tagger", "./absent"], "no model folder"),
        (["--reward", "consensus"], "Compute it with `audit`"),
        (["--reward", "gated_trace"], "needs verdicts"),
        (["--device", "gpu"], "not a device"),
        (["--dtype", "half"], "dtype must be"),
        (["--segmenter", "./absent"], "./absent"),
    ],
)
def test_a_mistake_gets_a_message_and_loses_nothing(tmp_path, flags, message):
    write(tmp_path / "a.jsonl", [{"think": "A."}])
    (tmp_path / "old.json").write_text("old")
    before = {path: path.read_text() for path in tmp_path.iterdir()}
    done = score("--input", "a.jsonl", *flags)
    assert done.exit_code == 1 and message in done.stderr
    assert {path: path.read_text() for path in tmp_path.iterdir()} == before


def test_overwrite_replaces_the_output(tmp_path):
    write(tmp_path / "a.jsonl", [{"think": ""}])
    (tmp_path / "old.json").write_text("old")
    assert score("--input", "a.jsonl", "--output", "old.json", "--overwrite").exit_code == 0
    document = json.loads((tmp_path / "old.json").read_text())
    assert document["results"] == [{"id": 1, "label": [], "num_sentences": 0, "score": 0.0}]
    assert document["mean_score"] == 0.0
