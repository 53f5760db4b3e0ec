import json
from pathlib import Path

import pytest

from trace_reward.files.sources import ReadLog
from trace_reward.files.traces import read_traces

FILES = Path(__file__).parents[1] / "cases" / "files"
HESITANT = "There are 4 bags of 6 apples. Hmm, maybe I am wrong. Wait, let me think. So there are 24 apples."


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
        ([{"completion": "[{'role': 'assistant', 'content': 'A."}], "begins like a list of chat messages"),
        ([{"think": "x" * 1_000_001}], "line 1: the trace has 1,000,001 characters"),
    ],
)
def test_a_row_without_a_usable_trace_is_named(tmp_path, rows, message):
    with pytest.raises(ValueError, match=message):
        traces(tmp_path, rows)


@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [
        (
            "two_columns.jsonl",
            "reasoning",
            ["There are 4 bags of 6 apples. So there are 24 apples.", "Hmm. Maybe. Wait."],
        ),
        ("reasoning_content.jsonl", "reasoning_content", [HESITANT]),
        ("null_reasoning.jsonl", "completion", ["There are 4 bags. So 24."]),
        ("openai_batch.jsonl", "completion", [HESITANT]),
        ("openai_chat.jsonl", "completion", [HESITANT]),
        ("chat_json.csv", "completion", ["There are 4 bags of 6 apples.\nSo there are 24 apples."]),
        ("chat_pandas.csv", "completion", ["There are 4 bags of 6 apples.\nSo there are 24 apples."]),
        ("onecol.csv", "completion", ["So 1.", "", "So 3."]),
        ("onecol.tsv", "completion", ["First, add 2."]),
        ("surrogate.jsonl", "completion", ["cut emoji \ud83d"] * 2),
    ],
)
def test_files_that_people_have_give_their_reasoning(name, column, expected):
    assert [(t.column, t.reasoning) for t in read_traces(FILES / name)] == [(column, text) for text in expected]


@pytest.mark.parametrize(
    ("name", "message"),
    [("quote.tsv", "line 2: a cell begins with a double quote"), ("nested.jsonl", "line 1: .* deep")],
)
def test_files_that_cannot_be_read_for_sure_are_refused_by_line(name, message):
    with pytest.raises(ValueError, match=message):
        list(read_traces(FILES / name))


def test_a_thought_keeps_the_reply_beside_it_and_each_row_falls_back_by_itself(tmp_path):
    (path := tmp_path / "a.csv").write_text("Reasoning Content,response\nA.,24\n,B.\n")
    reading = ReadLog()
    found = [(trace.reasoning, trace.parts.answer) for trace in read_traces(path, reading=reading)]
    assert found == [("A.", "24"), ("B.", "B.")]
    assert "the column 'Reasoning Content' (1) or else 'response' (1)" in reading.describe()[0]


def test_spelled_messages_are_read_and_a_reply_in_json_is_not(tmp_path):
    array = "[{'content': 'Q', 'role': 'user'}\n {'content': 'A.', 'role': 'assistant'}]"
    replies = ['{"role": "doctor", "age": 3}', '[{"content": "x"}]', '{"content": cut off']
    rows = [{"completion": text} for text in (array, *replies)]
    assert [text for _, text in traces(tmp_path, rows)] == ["A.", *replies]


def test_columns_may_be_dotted_paths(tmp_path):
    rows = [{"out": {"Steps": ["A.", "B."]}, "in": {"q": "Q"}}, {"out": None, "in": {"q": "R"}}]
    for path in ("out.steps.1", "out.Steps[-1]"):
        assert traces(tmp_path, rows, path) == [(1, "B."), (2, "")]
    assert [t.prompt for t in read_traces(tmp_path / "a.jsonl", "out.steps.0", prompt_column="in.q")] == ["Q", "R"]
    with pytest.raises(ValueError, match=r"line 1: there is no column 'out\.steps\.2'"):
        traces(tmp_path, rows, "out.steps.2")


def test_a_conversation_is_both_prompt_and_completion(tmp_path):
    turns = [{"role": "user", "content": "Q"}, {"role": "assistant", "content": "A."}]
    assert traces(tmp_path, [{"messages": turns}]) == [(1, "A.")]
    assert next(read_traces(tmp_path / "a.jsonl")).prompt == turns[:1]
