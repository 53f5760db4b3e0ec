import operator
import re
import subprocess
import sys

from benchmarks.data import word_problems
from trace_reward.experiments.problems import DataArguments, load_problems

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def test_answers_are_right_and_no_calculation_is_asked_twice():
    splits = word_problems.word_problems()
    assert {split: len(rows) for split, rows in splits.items()} == {"train": 172, "test": 200}
    problems = splits["train"] + splits["test"]
    assert len({problem["calculation"] for problem in problems}) == len(problems)
    for problem in problems:
        a, sign, b = problem["calculation"].split()
        assert re.findall(r"\d+", problem["question"]) == [a, b]
        assert OPERATORS[sign](int(a), int(b)) == int(problem["answer"]) > 0


def test_the_shipped_problems_are_the_generated_ones(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for split, expected in word_problems.word_problems().items():
        loaded = load_problems(DataArguments(dataset_name="word_problems", dataset_split=split))
        assert [problem["columns"] for problem in loaded] == expected


def test_the_command_writes_what_the_recipes_read_and_overwrites_nothing(tmp_path):
    command = [sys.executable, "-m", word_problems.__name__, str(tmp_path / "new/problems")]
    subprocess.run(command, check=True, capture_output=True)
    loaded = load_problems(DataArguments(dataset_name=command[-1], dataset_split="test", instruction=""))
    expected = word_problems.word_problems()["test"]
    assert [(p["prompt"][0]["content"], p["solution"]) for p in loaded] == [
        (p["question"], p["answer"]) for p in expected
    ]

    (tmp_path / "new/problems/test.jsonl").write_text("mine")
    again = subprocess.run(command, capture_output=True, text=True)
    assert again.returncode == 2 and "does not exist yet" in again.stderr
    assert (tmp_path / "new/problems/test.jsonl").read_text() == "mine"
