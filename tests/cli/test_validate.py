import json

import pytest
from matplotlib.image import imread
from typer.testing import CliRunner

from tiny_models import sentences
from trace_reward.cli import app

SCORED = [{"id": n, "text": "so " * (n + 1), "score": n / 10, "correct": n > 3} for n in range(10)]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, rows):
    with open(name, "w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return name


def validate(scored, *options):
    return CliRunner().invoke(app, ["validate", "--input", scored, "--resamples", "100", *options])


def findings(result):
    assert result.exit_code == 0, result.output
    with open("validation/report.json") as file:
        report = json.load(file)
    assert report["format_version"] == 2
    return {(f["study"], f["scope"], f["measure"], f["alpha"]): f for f in report["findings"]}


def test_scored_traces_go_through_every_study(paper_layout, tiny_policy, tmp_path):
    benchmarks = ["$\\nope{$ [/bold]", "sums"]  # Neither TeX nor markup may read the first.
    cells = [(model, benchmark, n) for model in range(3) for benchmark in benchmarks for n in range(6)]
    texts = sentences(range(10, 46))
    rows = [
        {"id": i, "model": model, "benchmark": benchmark, "problem_id": n, "correct": n <= model + 1, "text": texts[i]}
        for i, (model, benchmark, n) in enumerate(cells)
    ]
    score = ["score", "--input", write("traces.jsonl", rows), "--output", "scored.jsonl", "--tagger", str(paper_layout)]
    assert CliRunner().invoke(app, score).exit_code == 0
    pairs = write("pairs.jsonl", [{"a": n, "b": n + 24, "winner": "b"} for n in range(12)])
    perplexity = ["--perplexity-model", str(tiny_policy), "--perplexity-problems", "5"]
    result = validate("scored.jsonl", "--pairs", pairs, *perplexity)

    found = findings(result)
    assert found["judge_agreement", "all", "tokens", None]["value"] == 1  # Later texts are longer.
    assert found["judge_agreement", "all", "perplexity", None]["count"] == 10
    assert found["cell_correlation", "all", "MTLD", None]["count"] == 6
    assert found["auroc", "in sums", "tokens", None]["value"] == 0
    assert found["auroc", "same problem", "tokens", None]["value"] == 1
    assert found["auroc", "all", "TRACE", 0.7]["value"] == found["auroc", "all", "TRACE", None]["value"]
    assert benchmarks[0] in result.stdout
    for name in ("cells", "answers", "judge", "alpha"):
        assert imread(tmp_path / "validation" / f"{name}.png").std() > 0


def test_both_formats_of_scores_give_the_same_findings(paper_layout):
    texts = sentences(range(10, 30))
    rows = [{"cot": f"<think>{text} \ud83d</think>#### {n % 2}", "gold": 1} for n, text in enumerate(texts)]
    found = []
    for name in ("scored.json", "scored.jsonl"):
        flags = ["--input", write("traces.jsonl", rows), "--output", name, "--tagger", str(paper_layout)]
        assert CliRunner().invoke(app, ["score", "--column", "cot", *flags]).exit_code == 0
        result = validate(name, "--overwrite", *(["--column", "cot"] if name.endswith("l") else []))
        assert "10 right, 10 wrong" in result.stdout
        found.append({key: finding["value"] for key, finding in findings(result).items()})
    assert found[0] == pytest.approx(found[1], abs=1e-5) and ("auroc", "all", "TRACE", 0.0) in found[0]


def test_an_evaluations_outputs_need_no_scoring(tmp_path):
    (tmp_path / "eval.json").write_text(
        '{"format_version": 1, "signature": "s", "config": {"model_name_or_path": "m"}}'
    )
    graded = [{"problem": n, "sample": 0, "accuracy": n % 2, "strict_accuracy": 0, "trace": n % 2} for n in range(4)]
    write("outputs.jsonl", [row | {"completion": "So."} for row in graded])
    result = validate(".")
    assert findings(result)["auroc", "all", "TRACE", None]["value"] == 1 and "Signature: s" in result.stdout


def test_a_judges_ties_are_left_out_and_a_measures_count_half(tmp_path):
    rows = [{"id": name, "text": "so", "score": score} for name, score in enumerate([0.1, 0.5, 0.5, 0.9])]
    (tmp_path / "pairs.csv").write_text("A;B;Winner\n3;0;[[A>>B]]\n0;1;model_b\n1;2;A\n0;3;a\n0;1;Tie\n")
    result = validate(write("scored.jsonl", rows), "--pairs", "pairs.csv")
    agreement = findings(result)["judge_agreement", "all", "TRACE", None]
    assert (agreement["value"], agreement["count"], agreement["low"]) == (2.5 / 4, 4, None)
    assert "it needs both right and wrong answers" in result.stdout


def test_a_report_is_replaced_only_on_request_and_then_whole(tmp_path):
    scored, pairs = write("scored.jsonl", SCORED), write("pairs.jsonl", [{"a": 0, "b": 1, "winner": "a"}])
    first = findings(validate(scored, "--pairs", pairs))
    assert "--overwrite" in validate(scored).stderr
    assert findings(validate(scored, "--overwrite")).items() < first.items()
    assert sorted(path.name for path in (tmp_path / "validation").iterdir()) == ["answers.png", "report.json"]


@pytest.mark.parametrize(
    ("rows", "pair", "message"),
    [
        ([{"text": "so", "correct": True}], None, "trace-reward score"),
        ([SCORED[0] | {"score": None}], None, "line 1: the score is empty"),
        ([SCORED[0], SCORED[1] | {"correct": "partly"}], None, "line 2: 'correct' is 'partly'"),
        ([row | {"signature": row["id"]} for row in SCORED], None, "line 2 was scored with"),
        (SCORED[:4], None, "nothing to compare"),
        (SCORED, {"a": 0, "b": 99, "winner": "a"}, "0 scored rows have the id '99'"),
        (SCORED * 2, {"a": 0, "b": 1, "winner": "a"}, "2 scored rows have the id '0'"),
        (SCORED, {"a": 0, "b": 1, "winner": 1}, "Write a, b or tie"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(tmp_path, rows, pair, message):
    result = validate(write("scored.jsonl", rows), *(["--pairs", write("pairs.jsonl", [pair])] if pair else []))
    assert result.exit_code == 1
    assert message in result.stderr
    assert not (tmp_path / "validation").exists()


@pytest.mark.parametrize(
    ("problems", "words"), [(20, "TRACE favours wrong answers"), (19, "too few samples to say whether TRACE")]
)
def test_it_opens_with_what_holds_within_a_problem(problems, words):
    """Easy problems have the higher scores, and within each problem the wrong answer has."""
    rows = [
        {"problem_id": n, "text": "so", "score": n / 30 + (0 if right else 0.01), "correct": right}
        for n in range(problems)
        for right in [False, *[True] * (1 + n // 4)]
    ]
    result = validate(write("scored.jsonl", rows))
    assert words in result.stdout.splitlines()[0] and findings(result)["auroc", "all", "TRACE", None]["value"] > 0.5
