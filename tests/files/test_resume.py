import pytest

from trace_reward.files.resume import changes_since

STORED = {"signature": "tagger:t|rules:paper", "rewards": {"a": "reward:a@1|parser:2"}, "seed": 0, "log_level": "info"}


@pytest.mark.parametrize(
    ("change", "unfinished", "finished"),
    [
        ({"log_level": "debug"}, None, None),
        ({"seed": 1}, "seed was 0 and is now 1", "seed was 0 and is now 1"),
        ({"rewards": {"a": "reward:a@2|parser:2"}}, "reward a has changed meaning", None),
        ({"signature": "tagger:t|rules:paper|tokenizer:2"}, "signature was", None),
        ({"signature": "tagger:u|rules:paper"}, "signature was", "signature was"),
    ],
)
def test_what_reopens_work(change, unfinished, finished):
    for is_finished, expected in ((False, unfinished), (True, finished)):
        changes = changes_since(STORED, STORED | change, free=("log_",), finished=is_finished)
        assert [expected in change for change in changes] == ([True] if expected else [])
