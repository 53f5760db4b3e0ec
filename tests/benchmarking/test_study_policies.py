import json

from benchmarks.studies import policies as study_policies

QUESTION = "Tom has 21 books. Tom gets 9 more. Tom sells 3. How many are there now?"
COMPLETIONS = [
    "Now 21 plus 9 is 30. That makes 30 - 3 = 27 books. The answer is \\boxed{27}.",
    "Now 21 plus 9 is 30. Now 30 minus 3 is 27. Therefore, Tom has \\boxed{30} books.",
    "Then Tom has 30 books. Wait, maybe I made a mistake. The answer is \\boxed{30}.",
    "Now 21 divided by 9 is 2. This is right, because 2 * 9 = 21. The answer is",
]


def test_each_habit_is_counted_for_each_arm(tmp_path, capsys):
    for folder, completions in {
        "untrained": COMPLETIONS,
        "a/seed-0": COMPLETIONS[:1],
        "a/seed-1": COMPLETIONS[1:2],
    }.items():
        (tmp_path / folder / "eval").mkdir(parents=True)
        lines = (json.dumps({"question": QUESTION, "completion": text}) + "\n" for text in completions)
        (tmp_path / folder / "eval" / "outputs.jsonl").write_text("".join(lines))
    study_policies.main(tmp_path)
    assert capsys.readouterr().out.splitlines()[2:] == [
        "| a | 100.0 | 0.0 | 0.0 | 50.0 | 50.0 |",
        "| untrained | 75.0 | 50.0 | 50.0 | 25.0 | 50.0 |",
    ]
