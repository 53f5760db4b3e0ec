import pytest

from trace_reward.files.records import write_record
from trace_reward.runs.settings import RunSettings, read_run_settings


@pytest.mark.parametrize("source", [".", "outputs.jsonl"])
def test_only_our_own_evaluation_gives_settings(tmp_path, source):
    (tmp_path / "outputs.jsonl").write_text('{"completion": "So it is 4."}\n')
    (tmp_path / "eval.json").write_text('{"accuracy": 0.5}')
    assert read_run_settings(tmp_path / source) == RunSettings()
    write_record(tmp_path / "eval.json", {"config": {"max_completion_length": 77, "reasoning_tags": ["plan"]}})
    assert read_run_settings(tmp_path / source) == RunSettings(max_tokens=77, reasoning_tags=("plan",))
