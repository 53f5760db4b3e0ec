"""Build TRACES, the real completions behind the tables in docs/, from clones of three public repositories.

    python -m benchmarks.data.build_traces CLONES TRACES

CLONES is the folder that holds the clones. docs/data.md has the commands that make them.
"""

import argparse
import gzip
import hashlib
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from trace_reward.files.output import replacing
from trace_reward.files.records import digest
from trace_reward.files.tables import read_rows
from trace_reward.terminal import printable

Trace = dict[str, Any]

MIP, GYM, GSM = "tianyi-lab/MiP-Overthinking", "open-thought/reasoning-gym-eval", "openai/grade-school-math"
COMMITS = {
    MIP: "4090d3b15e7bb93cc5ed4d62250fdd0e8c51d5e2",
    GYM: "5f09fecc342a25d693895b7304a9dec43b47f436",
    GSM: "3101c7d5072418e28b9008a6636bde82a006892c",
}
# Of each file as it was measured: its rows, and their digest.
MEASURED = {
    "gsm8k": (10548, "68782df3cc616b27"),
    "math500": (387, "0ef5d9484b5ececf"),
    "minerva_math": (414, "e589abd19d2f8037"),
    "olympiadbench": (1082, "ecec0f65152551b8"),
    "rg-arithmetic": (3593, "e9651fd4db5e537f"),
    "rg-gsm_symbolic": (722, "bb6ac256fd7e8f59"),
    "rg-knights_knaves": (722, "a1779d94fa2f4d3c"),
    "svamp": (1620, "b94a2ca011ecdfc9"),
}

GSM_FILE = "grade_school_math/data/example_model_solutions.jsonl"
GSM_MODELS = ("175b_finetuning", "175b_verification", "6b_finetuning", "6b_verification")
MIP_FILE = "response/{task}/normal/{folder}/response.json"
MIP_TASKS = {"gsm8k": "gsm8k", "math": "math500"}
MIP_MODELS = {
    "DSQ": "DeepSeek-R1-Distill-Qwen-32B",
    "Gemma227": "gemma-2-27b-it",
    "QwQ": "QwQ-32B",
    "Qwen32": "Qwen32",
    "deepseekR1": "DeepSeek-R1",
    "gemini1_5": "gemini-1.5-flash",
    "gpt4o": "gpt-4o",
    "phi3": "Phi-3-medium-128k-instruct",
    "s1.1": "s1.1-32B",
}
GYM_FOLDER = "reasoninggym-paper-experiments"
GYM_ARITHMETIC = f"{GYM_FOLDER}/inter-generalisation/inter_original_to_arithmetic/original_to_arithmetic.json"
GYM_MATH_FILE = GYM_FOLDER + "/math-evals/{model}/math_eval/{benchmark}/test_{prompt}_-1_seed0_t0.0_s0_e-1.jsonl"
GYM_MATH_MODELS = {"Qwen/Qwen2.5-3B-Instruct": "qwen25-math-cot", "starzmustdie/Qwen-2.5-3B-rlft": "qwen25-rg-cot"}
GYM_MATH_BENCHMARKS = ("gsm8k", "minerva_math", "olympiadbench", "svamp")
GYM_ZERO_SHOT_FILE = GYM_FOLDER + "/zero-shot/easy/{run}/{task}.json"
GYM_ZERO_SHOT_TASKS = ("arithmetic/gsm_symbolic", "logic/knights_knaves")
GYM_ZERO_SHOT_RUNS = (  # Each is vendor_model_date_time.
    "anthropic_claude-3.5-sonnet_20250315_163713",
    "anthropic_claude-sonnet-4_20250524_191444",
    "google_gemma-3-27b-it_20250315_181541",
    "meta-llama_llama-3.3-70b-instruct_20250315_165756",
    "meta-llama_llama-4-maverick_20250406_081553",
    "meta-llama_llama-4-scout_20250409_195646",
    "mistralai_mistral-small-3.1-24b-instruct_20250322_063733",
)


def read(clones: Path, source: str, path: str) -> list[dict[str, Any]]:
    """Return the rows of a file in a clone."""
    name = source.partition("/")[2]
    if not (file := clones / name / path).is_file():
        raise FileNotFoundError(f"{file} is missing. Clone {source} into {clones}, and check out {COMMITS[source]}.")
    return [row.values for row in read_rows(file)]


def trace(source: str, model: str, benchmark: str, problem: object, sample: int = 0, **texts: Any) -> Trace:
    """Return a row. `texts` are its `question`, `completion`, `gold` and `correct`."""
    origin = "__".join(part.replace("_", "-").replace("/", "+") for part in (source, model, benchmark))
    name = f"{origin}:{problem}:{sample}"
    return {"id": name, "source": source, "model": model, "benchmark": benchmark, "problem_id": str(problem), **texts}


def grade_school_math(clones: Path) -> Iterator[Trace]:
    """Yield four GPT-3 models' solutions of GSM8K's test problems."""
    for index, row in enumerate(read(clones, GSM, GSM_FILE)):
        gold = row["ground_truth"].rpartition("A:")[2].strip()
        for model in GSM_MODELS:
            solved = {"completion": row[model]["solution"], "gold": gold, "correct": row[model]["is_correct"]}
            yield trace(GSM, f"gpt3-{model}", "gsm8k", f"test-{index}", question=row["question"], **solved)


def mip(clones: Path) -> Iterator[Trace]:
    """Yield nine models' answers to parts of GSM8K and MATH-500."""
    test_index = {spaced(row["question"]): index for index, row in enumerate(read(clones, GSM, GSM_FILE))}
    for task, benchmark in MIP_TASKS.items():
        complete = read(clones, MIP, MIP_FILE.format(task=task, folder="deepseekR1"))
        for folder, model in MIP_MODELS.items():
            for index, row in enumerate(read(clones, MIP, MIP_FILE.format(task=task, folder=folder))):
                problem = row if "question" in row else complete[index]  # Some files lack it, and keep R1's order.
                if task == "math":
                    problem = next(other for other in complete if other["question"] == problem["question"])
                    name, gold = problem["unique_id"], problem["answer"]
                else:
                    name = f"test-{test_index[spaced(problem['question'])]}"
                    gold = problem["answer"].rpartition("####")[2].strip()
                key = "model_answer" if "model_answer" in row else next(k for k in row if k.endswith("(question)"))
                correct = None if row.get("eval_result") is None else float(row["eval_result"]) == 1
                solved = {"completion": row[key], "gold": gold, "correct": correct}
                yield trace(MIP, model, benchmark, name, question=problem["question"], **solved)


def gym_math(clones: Path) -> Iterator[Trace]:
    """Yield two Qwen models' answers to four maths benchmarks."""
    for model, prompt in GYM_MATH_MODELS.items():
        for benchmark in GYM_MATH_BENCHMARKS:
            for row in read(clones, GYM, GYM_MATH_FILE.format(model=model, benchmark=benchmark, prompt=prompt)):
                name = f"test-{row['idx']}" if benchmark == "gsm8k" else row["idx"]
                solved = {"completion": row["code"][0], "gold": row["gt"], "correct": bool(row["score"][0])}
                yield trace(GYM, model.partition("/")[2], benchmark, name, question=row["question"], **solved)


def gym_tasks(clones: Path) -> Iterator[Trace]:
    """Yield up to three samples for each problem of Reasoning Gym's own tasks."""
    [arithmetic] = read(clones, GYM, GYM_ARITHMETIC)
    for category in arithmetic["categories"]:
        for task in category["datasets"]:
            yield from gym_samples("Qwen2.5-3B-Instruct", "rg-arithmetic", task["name"], task["results"])
    for run in GYM_ZERO_SHOT_RUNS:
        for path in GYM_ZERO_SHOT_TASKS:
            results, name = read(clones, GYM, GYM_ZERO_SHOT_FILE.format(run=run, task=path)), Path(path).name
            yield from gym_samples(run.split("_")[1], f"rg-{name}", name, results)


def gym_samples(model: str, benchmark: str, task: str, results: list[dict[str, Any]]) -> Iterator[Trace]:
    for index, result in enumerate(results):
        for number, sample in enumerate(result["completions"]):
            if completion := sample.get("full_model_response"):
                solved = {"completion": completion, "gold": result["expected_answer"], "correct": sample["score"] == 1}
                yield trace(GYM, model, benchmark, f"{task}-{index}", number, question=result["question"], **solved)


def spaced(question: str) -> str:
    return " ".join(question.split())


def bucket(question: str) -> int:
    """Deal a problem into one of ten buckets. 0 and 1 are held out, and 2 gave the tagger's development sentences."""
    return int(hashlib.sha1(spaced(question).encode()).hexdigest(), 16) % 10


def build(clones: Path) -> dict[str, list[Trace]]:
    """Return each benchmark's traces, by source and model, and then in their source's order."""
    benchmarks = defaultdict(list)
    for row in (*grade_school_math(clones), *mip(clones), *gym_math(clones), *gym_tasks(clones)):
        if (dealt := bucket(row["question"])) >= 2:
            benchmarks[row["benchmark"]].append(row | {"tagger_split": "dev" if dealt == 2 else "train"})
    return {name: sorted(rows, key=lambda row: row["id"].partition(":")[0]) for name, rows in benchmarks.items()}


def main(clones: Path, output: Path) -> None:
    for name, rows in sorted(build(clones).items()):
        path = output / f"{name}.jsonl.gz"
        with replacing(path, binary=True) as file:
            file.write(gzip.compress("".join(json.dumps(row) + "\n" for row in rows).encode(), mtime=0))
        count, expected = MEASURED[name]
        state = "as measured" if digest(rows) == expected else f"NOT the {count:,} that were measured"
        print(f"{path}: {len(rows):,} traces, {state}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("output", type=Path)
    try:
        main(**vars(parser.parse_args()))
    except (ValueError, OSError) as error:
        sys.exit(f"error: {printable(str(error))}")
