import json

import pytest

from trace_reward.files.traces import read_traces


def traces(folder, rows, column=None):
    (path := folder / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return [(trace.id, trace.reasoning) for trace in read_traces(path, column)]


def test_a_completion_of_any_shape_gives_its_reasoning(tmp_path):
    completions = ["A.</think>B", [{"role": "assistant", "reasoning_content": "A.", "content": "B"}], "A.", None]
    rows = [{"Completion": completion} for completion in completions]
    assert traces(tmp_path, rows) == [(1, "A."), (2, "A."), (3, "A."), (4, "")]


def test_the_authors_column_is_taken_as_it_stands(tmp_path):
    rows = [{"id": 0, "think": "I must close with </think> here.", "text": "Other."}]
    assert traces(tmp_path, rows) == [(0, "I must close with </think> here.")]
    assert traces(tmp_path, rows, column="TEXT") == [(0, "Other.")]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "has no rows"),
        ([{"cot": "A."}], r"line 1: .* Its columns: 'cot'. Name the column of traces with --column"),
        ([{"think": "A."}, {"text": "B."}], "line 2: there is no column 'think'"),
        ([{"think": 7}], "line 1, column 'think': it must hold text or chat messages, not 7"),
        ([{"completion": ["A.", "B."]}], "must hold text or chat messages"),
        ([{"completion": {"body": "A."}}], "must hold text or chat messages"),
        ([{"think": "x" * 1_000_001}], "line 1: the trace has 1,000,001 characters"),
    ],
)
def test_a_row_without_a_usable_trace_is_named(tmp_path, rows, message):
    with pytest.raises(ValueError, match=message):
        traces(tmp_path, rows)
