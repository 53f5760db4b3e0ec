"""The commands compute what training computes, and reuse nothing that has gone stale."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from trace_reward import GuardedTraceReward, TraceReward, reward_mix
from trace_reward.cli import app
from trace_reward.experiments.problems import DataArguments, load_problems
from trace_reward.files.tables import read_rows

WORK = "There are {0} bags, and each bag holds 6 apples. So there are {0} * 6 = {1} apples. The answer is {1}."
CHECKED = "Let me check that. Wait, there are {0} bags. So I believe that the answer is {1}."
FLOAT32 = ("--dtype", "float32")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lines(rows, name="a.jsonl"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def values(name):
    return [row.values for row in read_rows(Path(name))]


def invoke(command, source, *flags, status=0):
    done = CliRunner().invoke(app, [command, "--input", source, *map(str, flags)], env={"COLUMNS": "200"})
    assert done.exit_code == status, done.output
    return done


def audit(source, *flags):
    return json.loads(invoke("audit", source, "--json", *flags).stdout)


def mean(source, *flags):
    return audit(source, *flags)["rewards"][0]["mean"]


def samples(problems=1, texts=(WORK, CHECKED)):
    return [
        {"prompt": f"How many apples are in {n} bags of 6?", "completion": text.format(n, 6 * n), "gold": 6 * n}
        for n in range(7, 7 + problems)
        for text in texts
    ]


@pytest.mark.parametrize("logged", [{}, {"length_reward": 0.0}])
@pytest.mark.parametrize("limit", [3, 64, 128, 4096])
def test_a_limit_gives_the_length_reward_of_training(limit, logged):
    counts = [1, 3, *range(limit // 8, limit, limit // 8 + 1)]
    trained = reward_mix("gated", limit).reward_funcs[-1](completion_ids=[[7] * count for count in counts])
    rows = lines({"prompt": "Q", "completion": "A.", "tokens": count, **logged} for count in counts)
    assert mean(rows, "--reward", "length", "--max-tokens", limit) == pytest.approx(np.mean(trained))


def test_a_limit_that_cannot_be_applied_is_named():
    rows = lines(row | {"length_reward": 0.5} for row in samples())
    assert any("add --tokenizer" in note for note in audit(rows, "--max-tokens", 128)["notes"])


def test_no_command_takes_an_old_reward_for_that_of_a_changed_text(compact):
    asked = ("--reward", "guarded_trace", *FLOAT32)
    invoke("score", lines(samples()), "--output", "b.jsonl", *asked)
    edited = [row | {"completion": "The answer is 42."} for row in values("b.jsonl")]
    [right] = GuardedTraceReward(compact)(["The answer is 42."], prompts=[edited[0]["prompt"]])
    invoke("score", lines(edited), "--output", "c.jsonl", *asked)
    for before, row in zip(edited, values("c.jsonl"), strict=True):
        assert row["guarded_trace_reward"] == pytest.approx(right, abs=1e-6)
        assert row["input_guarded_trace_reward"] == before["guarded_trace_reward"] != row["guarded_trace_reward"]
    assert invoke("explain", "a.jsonl", *FLOAT32).stdout.count(f"guarded_trace {right:.3f}") == 2
    for command in ("audit", "validate"):
        assert "labels are those of another text" in invoke(command, "a.jsonl", status=1).stderr
    invoke("score", "a.jsonl", "--output", "d.jsonl", *FLOAT32)  # It carries the old column over.
    assert mean("d.jsonl") == pytest.approx(right)


@pytest.mark.parametrize("verdict", ["correct", "accuracy", "accuracy_reward"])
def test_accuracy_is_not_copied_where_it_cannot_be_graded(verdict):
    rows = lines([{"completion": "#### 5", verdict: 1}])
    assert "has no gold" in invoke("score", rows, "--reward", "accuracy", status=1).stderr


def test_the_finding_on_self_checks_is_given_or_its_absence_explained():
    def finding(source, *flags):
        [found] = [line for line in audit(source, *flags)["findings"] if "elf-checks" in line]
        return found

    asked = ("--reward", "guarded_trace", *FLOAT32)
    fresh = finding(lines(samples(20)), *asked)
    invoke("score", "a.jsonl", "--output", "b.jsonl", *asked)
    assert "fewer self-checks" in fresh and finding("b.jsonl") == fresh
    logged = lines({name: row[name] for name in (*samples()[0], "guarded_trace_reward")} for row in values("b.jsonl"))
    assert "--tagger" in finding(logged) and finding(logged, "--tagger", "compact", *FLOAT32) == fresh


PLANNED = [f"[PLAN]{WORK}[/PLAN]It is {{1}}.", "[PLAN]So the answer is {1}.[/PLAN]I give up."]


@pytest.mark.parametrize("given_by", ["[PLAN]", '["[PLAN]", "[/PLAN]"]', "run", "evaluation"])
def test_every_command_reads_the_reasoning_between_the_tags_of_training(compact, given_by):
    rows, config = samples(1, PLANNED), {"reasoning_tags": ["[PLAN]"], "reward_funcs": ["trace"]}
    trained = TraceReward(compact, reasoning_tags=["[PLAN]"])([row["completion"] for row in rows])
    source, flags = "folder", FLOAT32
    if given_by == "run":
        lines(rows, "folder/1.jsonl"), lines([{"format_version": 1, "config": config}], "folder/run.json")
    elif given_by == "evaluation":
        lines(rows, "folder/outputs.jsonl"), lines([{"format_version": 1, "config": config}], "folder/eval.json")
    else:
        source, flags = lines(rows), ("--reasoning-tags", given_by, *flags)
    report = audit(source, "--reward", "trace", *flags)
    assert report["rewards"][0]["mean"] == pytest.approx(np.mean(trained)) and report["groups"] == {"mixed": 1}
    assert f"TRACE {trained[0]:.3f}" in invoke("explain", source, *flags).stdout
    invoke("score", source, "--output", "b.jsonl", *flags)
    assert [row["score"] for row in values("b.jsonl")] == pytest.approx(trained, abs=1e-6)
    assert mean("b.jsonl", "--reward", "trace") == pytest.approx(np.mean(trained))  # The file has kept its tags.


@pytest.mark.parametrize("template", ["{}", "Solve: {} Be brief.", "You are a tutor.\n\nQuestion: {}\nAnswer:"])
@pytest.mark.parametrize(
    ("asked", "is_matched"),
    [
        ("Compute  2 + 3", True),
        ("Compute 2 + 3 * 4", False),
        ("Compute 2 + 30", False),
        ("Compute 2 + 3\nThen double it.", False),
        ("Let + mean times. Compute 2 + 3", False),
    ],
)
def test_a_gold_serves_only_its_own_question(template, asked, is_matched):
    golds = lines([{"question": "Compute 2 + 3", "answer": 5}, {"question": "Halve 4", "answer": 2}], "g.jsonl")
    rows = lines({"prompt": template.format(each), "completion": "#### 5"} for each in (asked, "Halve 4") * 2)
    groups = audit(rows, "--reward", "accuracy", "--golds", golds)["groups"]
    assert groups == {"all wrong": 1, "all right" if is_matched else "ungraded": 1}


def test_two_golds_for_one_question_are_refused():
    golds = lines([{"question": "Q?", "answer": answer} for answer in (4, 4, 5)], "g.jsonl")
    assert (
        "line 3 gives another" in invoke("audit", lines(samples()), "--mix", "gated", "--golds", golds, status=1).stderr
    )


LAYOUTS = {
    "MMLU": lambda options, at: {"choices": options, "answer": at},
    "MMLU-Pro": lambda options, at: {"options": options, "answer": "ABCD"[at]},
    "ARC": lambda options, at: {"choices": {"label": list("1234"), "text": options}, "answerKey": str(at + 1)},
}
REPLIES = ["\\boxed{C}", "\\boxed{C}", "The answer is (C).", "\\boxed{2}"]


def multiple_choice(layout):
    """Two problems with one wording, whose right answers are C and A."""
    options = ["red", "green", "blue", "black"]
    return [
        {"question": "Which is the sky?", **LAYOUTS[layout](*each)}
        for each in [(options, 2), (options[2:] + options[:2], 0)]
    ]


@pytest.mark.parametrize("label", ["{}. ", "({}) "])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_golds_with_options_are_read_as_training_reads_them(layout, label):
    golds = lines(multiple_choice(layout), "g.jsonl")
    prompts = [problem["prompt"][-1]["content"] for problem in load_problems(DataArguments(golds))]
    for letter in "ABCD":
        prompts = [prompt.replace(f"\n{letter}. ", "\n" + label.format(letter)) for prompt in prompts]
    rows = lines({"prompt": prompt, "completion": reply} for prompt in prompts for reply in REPLIES)
    report = audit(rows, "--reward", "accuracy", "--golds", golds)
    assert report["groups"] == {"all wrong": 1, "mixed": 1} and report["rewards"][0]["mean"] == 3 / 8


@pytest.mark.parametrize("layout", LAYOUTS)
def test_samples_with_options_are_graded_as_in_training_also_once_scored(layout):
    invoke("score", lines(row | {"completion": reply} for row in multiple_choice(layout) for reply in REPLIES))
    for source in ("a.jsonl", "output/a.json"):
        report = audit(source, "--reward", "accuracy")
        assert report["groups"] == {"all wrong": 1, "mixed": 1} and report["rewards"][0]["mean"] == 3 / 8


def test_a_total_is_left_out_and_a_completion_of_that_word_is_not():
    rows = [["prompt", "completion", "style"], ["1 + 1", "A.", 1], ["1 + 1", "Total", 0], ["Total", "", 1]]
    with open("a.csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)
    with pytest.warns(UserWarning, match="line 4, which is a spreadsheet's total"):
        assert mean("a.csv", "--reward", "style") == 0.5


@pytest.mark.parametrize(("finished", "last_line"), [(True, ""), (False, ""), (False, '{"problem": 0, "sam')])
def test_an_unfinished_evaluation_is_said_to_be_so(finished, last_line):
    rows = [row | {"problem": 0, "sample": n, "strict_accuracy": 1} for n, row in enumerate(samples())]
    with open(lines(rows, "eval/outputs.jsonl"), "a") as file:
        file.write(last_line)
    lines([{"format_version": 1, "finished": finished}], "eval/eval.json")
    shown = invoke("audit", "eval", "--reward", "accuracy", "--html", "a.html").stdout
    assert "2 rollouts" in shown and shown.startswith("Warning: The evaluation is unfinished") != finished
    assert ("is unfinished" in Path("a.html").read_text()) != finished
    for command, source in [("explain", "eval"), ("score", "eval"), ("explain", "output/eval.json")]:
        assert ("is unfinished" in invoke(command, source).stderr) != finished


def test_verls_last_dump_may_be_cut_short():
    for step in (1, 2):
        lines(({"input": "Q", "output": "A.", "score": n, "step": step} for n in (0, 1)), f"dump/{step}.jsonl")
    Path("dump/2.jsonl").write_text(Path("dump/2.jsonl").read_text()[:-9])
    report = audit("dump")
    assert report["rollouts"] == 2 and "Skipped dump/2.jsonl" in report["notes"][1]


def test_a_named_mix_skips_a_rollout_with_no_verdict(compact):
    rows = [row | {"tokens": 10 * n + 5} for n, row in enumerate(samples(2))]
    rows[0]["gold"] = rows[1]["gold"] = None
    prompts, completions, golds, tokens = zip(*(row.values() for row in rows), strict=True)
    length = reward_mix("gated", 128, scorer=compact).reward_funcs[-1]
    trained = length(
        list(completions), prompts=list(prompts), solution=list(golds), completion_ids=[[7] * n for n in tokens]
    )
    report = audit(lines(rows), "--mix", "gated", "--max-tokens", 128, *FLOAT32)
    assert trained[:2] == [None, None] and report["rewards"][-1]["mean"] == pytest.approx(np.mean(trained[2:]))
    assert report["advantage_by_group_kind"]["ungraded"] == 0


def test_an_evaluations_verifier_may_give_partial_credit():
    graded = {"problem": 0, "sample": 0, "strict_accuracy": None}
    lines(
        (row | graded | {"accuracy": credit} for row, credit in zip(samples(), (0.5, 1), strict=True)),
        "e/outputs.jsonl",
    )
    invoke("score", "e")
    assert mean("e", "--reward", "accuracy") == mean("output/e.json", "--reward", "accuracy") == 0.75
