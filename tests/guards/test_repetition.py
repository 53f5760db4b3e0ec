import pytest

from trace_reward import TraceReward
from trace_reward.guards.repetition import repeated_share

SHOPS = "Shops sold 12, 7, 30, 4, 18, 9, 11, 5, 8 and 3 hats."
WALK = " ".join(f"One shop sold {count} hats." for count in (12, 7, 30, 4, 18, 9, 11, 5))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", 0),
        ("It is 5. That is odd. It is 5.", 0),
        ("It is 5. That is odd. " * 5, 0.8),
        ("It is 9" + " + 1 - 1" * 5, 1),
        ("It is 9" + "".join(f" + {n} - {n}" for n in range(9)), 1),
        ("It is " + "ha" * 300, 1),
        ("The primes are 2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59 and 61.", 0),
        ("So 64 = 2 × 2 × 2 × 2 × 2 × 2.", 0),
        ("| hats | caps |\n|" + "-" * 60 + "|" + "-" * 60 + "|", 0),
    ],
)
def test_the_share_of_sentences_that_loop(text, expected):
    assert repeated_share(text) == expected


def test_walking_through_the_givens_is_no_loop():
    assert repeated_share(WALK, SHOPS) == 0 < repeated_share(WALK)


def test_the_log_holds_the_same_measure(compact):
    text, logged = f"{WALK} So it is 5. That is odd. So it is 5. That is odd.", {}
    TraceReward(compact, "t")([text], prompts=[SHOPS], log_metric=logged.__setitem__)
    assert logged["t/repetition"] == repeated_share(text, SHOPS) > 0
