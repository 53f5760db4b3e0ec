import json

import pytest

from benchmarks.data import build_traces as build
from benchmarks.data import select_traces
from benchmarks.data.real_traces import load_traces

QUESTIONS = [f"What is {n}  and {n}?" for n in range(12)]
KEPT = [n for n, question in enumerate(QUESTIONS) if build.bucket(question) >= 2]


def save(clones, source, name, content):
    (path := clones / source.partition("/")[2] / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, content)) if name.endswith(".jsonl") else json.dumps(content))


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    """TRACES, from made-up rows in each layout of the three repositories."""
    clones, output = tmp_path_factory.mktemp("clones"), tmp_path_factory.mktemp("traces")
    problems = list(enumerate(QUESTIONS))
    solutions = {model: {"solution": model, "is_correct": "175b" in model} for model in build.GSM_MODELS}
    rows = [{"question": q, "ground_truth": f"Plan A: add.\nA: {2 * n}", **solutions} for n, q in problems]
    save(clones, build.GSM, build.GSM_FILE, rows)
    for folder in build.MIP_MODELS:
        rows = [{"question": q, "answer": f"Add.\n#### {2 * n}", "api (question)": folder} for n, q in problems]
        save(clones, build.MIP, build.MIP_FILE.format(task="gsm8k", folder=folder), rows[::-1])
        rows = [
            {"model_answer": folder, "eval_result": n % 2}
            | ({} if folder == "QwQ" else {"question": q, "answer": str(2 * n), "unique_id": f"test/{n}.json"})
            for n, q in problems
        ]
        save(clones, build.MIP, build.MIP_FILE.format(task="math", folder=folder), rows)
    for model, prompt in build.GYM_MATH_MODELS.items():
        for benchmark in build.GYM_MATH_BENCHMARKS:
            rows = [{"idx": n, "question": q, "gt": str(2 * n), "code": [model], "score": [True]} for n, q in problems]
            save(clones, build.GYM, build.GYM_MATH_FILE.format(model=model, benchmark=benchmark, prompt=prompt), rows)
    samples = [{"full_model_response": text, "score": score} for text, score in (("a", 1.0), ("", 0), ("c", 0.5))]
    results = [{"question": q, "expected_answer": str(2 * n), "completions": samples} for n, q in problems]
    task = {"name": "sums", "results": results}
    save(clones, build.GYM, build.GYM_ARITHMETIC, {"categories": [{"datasets": [task]}]})
    for run in build.GYM_ZERO_SHOT_RUNS:
        for name in build.GYM_ZERO_SHOT_TASKS:
            save(clones, build.GYM, build.GYM_ZERO_SHOT_FILE.format(run=run, task=name), task)
    build.main(clones, output)
    return output


def rows_of(traces, benchmark, model):
    rows = load_traces([traces / f"{benchmark}.jsonl.gz"])
    return [
        (row["problem_id"], row["completion"], row["gold"], row["correct"]) for row in rows if row["model"] == model
    ]


def test_each_layout_gives_its_rows_less_the_held_out_problems(traces):
    assert 0 < len(KEPT) < len(QUESTIONS)
    assert {path.name for path in traces.iterdir()} == {f"{name}.jsonl.gz" for name in build.MEASURED}
    expected = {
        ("gsm8k", "gpt3-6b_finetuning"): [(f"test-{n}", "6b_finetuning", str(2 * n), False) for n in KEPT],
        ("gsm8k", "gpt-4o"): [(f"test-{n}", "gpt4o", str(2 * n), None) for n in KEPT[::-1]],
        ("math500", "QwQ-32B"): [(f"test/{n}.json", "QwQ", str(2 * n), n % 2 == 1) for n in KEPT],
        ("svamp", "Qwen2.5-3B-Instruct"): [(str(n), "Qwen/Qwen2.5-3B-Instruct", str(2 * n), True) for n in KEPT],
        ("rg-arithmetic", "Qwen2.5-3B-Instruct"): [(f"sums-{n}", c, str(2 * n), c == "a") for n in KEPT for c in "ac"],
        ("rg-knights_knaves", "llama-4-scout"): [
            (f"knights_knaves-{n}", c, str(2 * n), c == "a") for n in KEPT for c in "ac"
        ],
    }
    assert {key: rows_of(traces, *key) for key in expected} == expected


def test_a_missing_clone_is_named_with_its_commit(tmp_path):
    with pytest.raises(FileNotFoundError, match=f"Clone openai/grade-school-math .* {build.COMMITS[build.GSM]}"):
        build.main(tmp_path, tmp_path / "traces")


def test_a_selection_keeps_whole_problems(traces, tmp_path):
    select_traces.main(traces, tmp_path / "a.jsonl", ["gsm8k=2"], [], ["gpt3-6b_finetuning"], judged=True)
    rows = load_traces([tmp_path / "a.jsonl"])
    assert len({row["problem_id"] for row in rows}) == 2
    assert len(rows) == 2 * 5  # Three GPT-3 models and two Qwens have verdicts.
    with pytest.raises(SystemExit, match="No trace has the benchmark gsm"):
        select_traces.main(traces, tmp_path / "b.jsonl", ["gsm"], [], [], judged=False)
