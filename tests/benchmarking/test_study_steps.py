import json

import pytest

from benchmarks.studies import steps as study_steps


def test_it_counts_flags_against_the_labels(tmp_path, capsys):
    solutions = [
        (["1 + 1 = 2.", "2 * 3 = 7."], 1),
        (["We add, wrongly.", "2 + 3 = 5."], 0),
        (["2 * 3 = 6."], -1),
        (["9 - 4 = 4."], -1),
    ]
    path = tmp_path / "steps.jsonl"
    path.write_text("".join(json.dumps({"steps": s, "first_error_step": first}) + "\n" for s, first in solutions))
    study_steps.main([path], show=True)
    printed = capsys.readouterr().out
    assert (
        "precision 1/2 (50.0%), recall 1/2 (50.0%), at the labelled step 1/2 (50.0%), sound but flagged 1/2" in printed
    )
    assert "row 3: '9 - 4 = 4' is 5" in printed


def test_a_missing_column_is_named(tmp_path):
    (tmp_path / "steps.jsonl").write_text('{"steps": ["1 + 1 = 2"]}\n')
    with pytest.raises(SystemExit, match="no 'first_error_step'"):
        study_steps.main([tmp_path / "steps.jsonl"], show=False)
