from pathlib import Path

import pytest

from trace_reward.runs.resume import check_resume

OURS, OWN = "reward:a@1|parser:2", "reward:Own@1|parser:2|k:3|code:abc"
CONFIG = {"seed": 0, "log_level": "info"}
STORED = {"signature": "tagger:t|rules:paper", "rewards": {"a": OURS, "own": OWN}, "config": CONFIG, "unchecked": []}


def check(current, stored=STORED, finished=False, allow_changes=False, **leave):
    return check_resume(
        Path("run"), stored, current, free=("log_",), finished=finished, allow_changes=allow_changes, **leave
    )


@pytest.mark.parametrize(
    ("change", "unfinished", "finished"),
    [
        ({"config": CONFIG | {"log_level": "debug", "model_init_kwargs": None, "hub_token": "new"}}, None, None),
        ({"config": CONFIG | {"seed": 1}}, "seed was 0 and is now 1", "seed was 0 and is now 1"),
        ({"rewards": {"a": "reward:a@2|parser:2"}}, "reward a has changed meaning", None),
        ({"rewards": {"own": OWN.replace("parser:2", "parser:3|new:1")}}, "reward own has changed", None),
        ({"rewards": {"own": OWN.replace("abc", "abd")}}, "reward own has changed", "reward own has changed"),
        ({"rewards": {"own": OWN.replace("k:3", "k:4")}}, "reward own has changed", "reward own has changed"),
        ({"signature": "tagger:t|rules:paper|tokenizer:2", "rewards": {"a": f"{OURS}|tokenizer:2"}}, "reward a", None),
        ({"signature": "tagger:u|rules:paper"}, "signature was", "signature was"),
    ],
)
def test_what_reopens_work(change, unfinished, finished):
    for is_finished, expected in ((False, unfinished), (True, finished)):
        if expected is None:
            assert check(STORED | change, finished=is_finished) is False
        else:
            with pytest.raises(ValueError, match=expected):
                check(STORED | change, finished=is_finished)


def test_a_reward_that_was_signed_without_its_code_leaves_finished_work_finished():
    assert check(STORED, STORED | {"rewards": {"a": OURS, "own": "reward:Own@1"}}, finished=True) is False


def test_leave_covers_rewards_in_unfinished_work_and_anything_in_a_training():
    edited, reseeded = (
        STORED | {"rewards": {"own": OWN.replace("abc", "abd")}},
        STORED | {"config": CONFIG | {"seed": 1}},
    )
    assert check(edited, allow_changes=True)
    assert check(reseeded, finished=True, allow_changes=True, any_change=True)
    for current, finished in ((edited, True), (reseeded, False)):
        with pytest.raises(ValueError, match=r"Choose another output_dir\.$"):
            check(current, finished=finished, allow_changes=True)


def test_what_a_record_could_not_tell_is_passed_over():
    current = STORED | {"model_files": {"config.json": "a"}}
    assert check(current, STORED | {"unchecked": ["model_files"]}) is False
    with pytest.raises(ValueError, match="model_files was None"):
        check(current)
