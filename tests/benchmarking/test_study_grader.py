import json

import pytest

from benchmarks.studies import grader as study_grader


def test_agreement_counts_only_traces_with_a_verdict(tmp_path, capsys):
    rows = [
        {"benchmark": "sums", "completion": f"So it is {answer}.", "gold": "7", "correct": verdict}
        for answer, verdict in [(7, True), (8, False), (7, True), (9, True), (9, None)]
    ]
    (path := tmp_path / "traces.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    study_grader.main([path], show=3)
    assert capsys.readouterr().out.splitlines() == [
        "'sums': 4 traces, agreement 75.0%",
        "  reward 0.0, gold '7', reply ends 'So it is 9.'",
    ]
    path.write_text(json.dumps({"completion": "So it is 7.", "gold": "7", "correct": True}))
    study_grader.main([path], show=0)
    assert capsys.readouterr().out == "'traces': 1 traces, agreement 100.0%\n"
    path.write_text(json.dumps(rows[-1]))
    with pytest.raises(SystemExit, match="`correct`"):
        study_grader.main([path], show=0)
