import json
import shutil
import zipfile
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet

from trace_reward.files.sources import ReadLog
from trace_reward.files.traces import read_traces

TOOLS = Path(__file__).parents[1] / "cases" / "tools"
[GREEDY], [CHOICE], [SAMPLED] = (
    list(TOOLS.glob(f"lm_eval/*/samples_bags_{end}*")) for end in ("2", "choice", "sampled")
)


def read(path, *names, **options):
    return [(trace.reasoning, *map(trace.row.get, names)) for trace in read_traces(path, **options)]


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_lm_evals_samples_count_once_whatever_their_filters():
    rows = [json.loads(line) for line in GREEDY.read_text().splitlines()]
    assert len(rows) == 4
    assert read(GREEDY, "filter", "model", "benchmark", "question", "gold", "correct") == [
        (row["resps"][0][0], "flexible-extract", "tiny", "bags", row["doc"]["question"], row["target"], False)
        for row in rows[2:]
    ]


def test_repeats_are_rows_of_their_own_without_the_sets_verdict():
    rows = [json.loads(line) for line in SAMPLED.read_text().splitlines()]
    assert read(SAMPLED, "problem_id", "correct") == [(t, row["doc_id"], None) for row in rows for t in row["resps"][0]]
    assert read(SAMPLED, column="resps.0.1") == [(row["resps"][0][1],) for row in rows]


def test_a_task_that_only_ranks_choices_is_refused_alone_and_counted_in_a_folder():
    with pytest.raises(ValueError, match="no rows with generated text"):
        read(CHOICE)
    assert len(read(TOOLS / "lm_eval", reading=(reading := ReadLog()))) == 6
    assert reading.describe() == [
        "Read 6 rows of lm-eval's samples, with traces in the column 'completion'.",
        "Left out 2 rows with no text: they failed, or were scored by likelihood.",
    ]


@pytest.mark.parametrize("suffix", ["eval", "json"])
def test_inspects_logs_give_the_thought_and_the_verdict(suffix):
    [log] = TOOLS.glob(f"inspect/*.{suffix}")
    assert read(log, "model", "benchmark", "gold", "correct", "events") == 2 * [
        ("There are 4 bags of 6 apples. So there are 24 apples.", "mockllm/model", "bags", "24", True, None),
        ("Hmm, maybe I should add. Wait, 3 * 24 = 62.", "mockllm/model", "bags", "72", False, None),
    ]


def test_an_unfinished_deflated_inspect_log_is_read_and_a_damaged_one_named(tmp_path):
    log = json.loads(next(TOOLS.glob("inspect/*.json")).read_text())
    thought = log["samples"][0]["output"]["choices"][0]["message"]["content"][0]
    thought |= {"redacted": True, "reasoning": "gAAAAB", "summary": "I multiply."}
    with zipfile.ZipFile(tmp_path / "a.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": log["eval"]}))
        archive.writestr("samples/1_epoch_1.json", json.dumps(log["samples"][0]))
    assert read(tmp_path, "unfinished_evaluation") == [("I multiply.", True)]
    (tmp_path / "a.eval").write_bytes(next(TOOLS.glob("inspect/*.eval")).read_bytes()[:-99])
    with pytest.raises(ValueError, match="not a readable Inspect log"):
        read(tmp_path)


def test_lightevals_details_give_each_sample(tmp_path):
    doc = {"query": "4 * 6?", "choices": ["24"], "gold_index": 0, "id": "7", "task_name": "gsm8k|0"}
    responses = [
        {"text": ["<think>A.</think>24"], "reasonings": []},
        {"text": ["24", "C."], "reasonings": ["B.", None]},
    ]
    rows = [{"doc": doc, "metric": {"extractive_match": 1.0}, "model_response": response} for response in responses]
    (folder := tmp_path / "details" / "org" / "model" / "2026-01-01T00-00-00.0").mkdir(parents=True)
    parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "details_gsm8k|0_2026-01-01T00-00-00.0.parquet")
    assert read(tmp_path, "model", "prompt", "gold", "correct") == [
        (text, "org/model", "4 * 6?", "24", correct) for text, correct in (("A.", True), ("B.", None), ("C.", None))
    ]


def test_a_batch_gives_every_choice_of_every_api_and_counts_its_failures(tmp_path):
    chat = {"choices": [{"message": {"role": "assistant", "content": t}, "finish_reason": "length"} for t in "AB"]}
    thought = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "D"}]}
    reply = {"type": "message", "content": [{"type": "output_text", "text": "24"}]}
    bodies = [
        None,
        chat,
        {"choices": [{"index": 0, "text": "C"}]},
        {"object": "response", "status": "completed", "output": [thought, reply]},
        {"error": {"message": "Too long."}},
    ]
    rows = [{"id": "b", "custom_id": n, "response": b and {"body": b}, "error": None} for n, b in enumerate(bodies)]
    found = read(write(tmp_path / "a.jsonl", rows), "id", "input_id", "truncated", reading=(reading := ReadLog()))
    assert found == [("A", 1, "b", True), ("B", 1, "b", True), ("C", 2, "b", False), ("D", 3, "b", False)]
    assert reading.without_text == 2


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ({}, [("A", False)]),
        ({"status": None, "incomplete_details": {"reason": "max_output_tokens"}}, [("A", True)]),
        ({"status": "incomplete"}, [("A", True)]),
        ({"error": {"code": "server_error"}}, []),
        *(({"status": status}, []) for status in ("failed", "cancelled", "in_progress", "queued")),
    ],
)
def test_only_a_response_that_ended_is_a_sample(tmp_path, state, expected):
    response = {"object": "response", "output": [{"type": "message", "content": [{"text": "A"}]}]}
    path = write(tmp_path / "a.jsonl", [response | state, response | {"status": "completed"}])
    assert read(path, "truncated", reading=(log := ReadLog()))[:-1] == expected
    assert log.without_text == 1 - len(expected)


def test_a_data_sets_own_choices_are_no_response(tmp_path):
    assert read(write(tmp_path / "a.jsonl", [{"choices": [{"label": "A", "text": "4"}], "response": "B."}])) == [
        ("B.",)
    ]


def test_verls_dumps_come_in_step_order_and_their_score_is_not_ours(tmp_path):
    for step in (10, 9):
        write(tmp_path / f"{step}.jsonl", [{"input": "Q", "output": "A.", "gts": "4", "score": 0.5, "step": step}])
    assert read(tmp_path, "step", "prompt", "gold", "verl_reward", "score") == [
        ("A.", step, "Q", "4", 0.5, None) for step in (9, 10)
    ]


def test_a_row_that_leaves_its_tools_layout_is_named(tmp_path):
    shutil.copy(SAMPLED, path := tmp_path / "a.jsonl")
    with path.open("a") as file:
        file.write('{"doc_id": 2, "filter": "first", "resps": 7}\n')
    with pytest.raises(ValueError, match="line 3 began like lm-eval's samples"):
        read(path)


def test_a_folder_of_nothing_known_says_what_is_read(tmp_path):
    with pytest.raises(FileNotFoundError, match="no files of TRL, verl, lm-eval"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "stripped"),
    [
        ("pretrained=tiny,think_end_token=</think>", True),
        ({"pretrained": "tiny", "think_end_token": 151668}, True),
        ({"pretrained": "tiny", "think_end_token": None}, False),
    ],
)
def test_it_is_said_when_lm_eval_stripped_the_thoughts(tmp_path, arguments, stripped):
    [results] = GREEDY.parent.glob("results_*")
    write(tmp_path / results.name, [json.loads(results.read_text()) | {"config": {"model_args": arguments}}])
    read(Path(shutil.copy(GREEDY, tmp_path)), reading=(reading := ReadLog()))
    assert ("stripped" in reading.describe()[-1]) == stripped


def test_a_thought_that_an_api_counted_and_did_not_give_is_marked(tmp_path):
    def response(tokens, thought):
        message = {"role": "assistant", "content": "There are 24 apples in all.", "reasoning_content": thought}
        return {"choices": [{"message": message}], "usage": {"completion_tokens_details": {"reasoning_tokens": tokens}}}

    rows = [response(0, None), response(9, None), response(900, "A summary."), response(5, "4 * 6 = 24.")]
    assert [marked for _, marked in read(write(tmp_path / "a.jsonl", rows), "thought_removed")] == [
        None,
        True,
        True,
        None,
    ]
