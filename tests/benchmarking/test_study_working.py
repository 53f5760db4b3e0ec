import json

from benchmarks.studies import working

QUESTION = "Al has 3 bags of 14 figs. How many figs?"
SOUND = "Al has 3 bags. Each holds 14 figs. So he has 3 * 14 = 42 figs."
DOUBTING = f"{SOUND} Wait, let me check. Hmm, maybe I should look again."
FLAWED = "Al has 3 bags. Each holds 14 figs. So he has 3 + 14 = 42 figs."


def write(path, rows):
    path.write_text("".join(json.dumps({"model": "m", "question": QUESTION} | row) + "\n" for row in rows))
    return path


def test_it_counts_penalties_and_ranks_sound_working(tmp_path, capsys, compact):
    labelled = [(DOUBTING, "sound"), (f"{DOUBTING} But is that so?", "sound"), (FLAWED, "flawed")]
    rows = [{"completion": f"<think>{text}</think>42", "label": label} for text, label in labelled]
    solutions = [(SOUND, -1, True), (FLAWED, 0, True), (FLAWED, 0, False)]
    steps = [{"steps": [text], "first_error_step": step, "correct": right} for text, step, right in solutions]
    working.main(write(tmp_path / "working.jsonl", rows), [write(tmp_path / "steps.jsonl", steps)], None, compact)
    printed = capsys.readouterr().out
    assert "sound: 0 of 2 penalized" in printed and printed.count("flawed: 1 of 1 penalized") == 2
    assert "same problem, guarded TRACE: 1.00" in printed and "same problem, shortness: 0.00" in printed
    assert "same model and length, guarded TRACE: 1.00 (1.00 to 1.00) of 1 pairs" in printed
    assert "a random rollout is sound in 66.7%, and the best in 100.0%" in printed
    assert "guarded TRACE: deleting the doubts gains 0.000" in printed
