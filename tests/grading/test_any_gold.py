"""No gold raises, in a reward or in what it logs."""

import json
import math
from decimal import Decimal
from fractions import Fraction

import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from known_cases import FRAGMENTS
from trace_reward import ConsensusReward, reward_mix
from trace_reward.grading import read_gold

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ")

HUGE = 10**5000


def nested(wrap, depth, core="7"):
    for _ in range(depth):
        core = wrap(core)
    return core


def escaped_list(text):
    return '["' + text.replace("\\", "\\u005c").replace('"', "\\u0022") + '"]'


def holding_itself():
    cell = []
    cell += [cell, cell]
    return cell


UNUSABLE = {
    "integer": HUGE,
    "negative": -HUGE,
    "fraction": Fraction(1, HUGE),
    "digits": "9" * 5000,
    "integers": [HUGE, 2],
    "signalling": Decimal("sNaN"),
    "reward_model": {"ground_truth": HUGE},
    "saved integer": '{"ground_truth": ' + "9" * 5000 + "}",
    "lists": nested(lambda cell: [cell], 5000),
    "mappings": nested(lambda cell: {"ground_truth": cell}, 5000),
    "loop": holding_itself(),
    "saved lists": '{"ground_truth": ' + "[" * 100_000 + "]" * 100_000 + "}",
    "printed lists": "{'ground_truth': " + "[" * 5000 + "]" * 5000 + "}",
    "lists in text": nested(escaped_list, 100),
    "brackets": "(" * 5000 + "7" + ")" * 5000,
}
DEEP_TEXT = {
    opening: opening * depth + "7" + closing * depth
    for opening, closing, depth in [
        *(("(", ")", 490), ("{", "}", 490), ("[", "]", 490), ("\\text{", "}", 140), ("\\boxed{", "}", 5000)),
        *(("<answer>", "</answer>", 5000), ("<think>", "</think>", 5000), ("9", "9", 490), ("0x", "f" * 990, 1)),
    ]
}

any_text = st.lists(st.sampled_from(FRAGMENTS) | st.text(st.characters(exclude_categories=()), max_size=3)).map("".join)
numbers = st.integers(0, 6000).map(lambda digits: 10**digits - 1) | st.floats() | st.decimals() | st.fractions()
any_cell = st.recursive(
    any_text | any_text.map(lambda text: json.dumps([text])) | numbers | st.none(),
    lambda cells: st.lists(cells, max_size=3) | st.dictionaries(st.sampled_from(["ground_truth", "text"]), cells),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def rewards(compact):
    return [*reward_mix("gated", scorer=compact).reward_funcs, ConsensusReward()]


def check(rewards, **cells):
    """Call each reward as a trainer does, and save its logs as a trainer does."""
    for reward in rewards:
        metrics, table = {}, {}
        values = reward(
            ["3 + 4 = 7. So \\boxed{7}.", "The answer is C."],
            prompts=["What is 3 + 4?\n(A) 5\n(B) 6\n(C) 7"] * 2,
            completion_ids=[[1, 2]] * 2,
            truncated=[False] * 2,
            log_metric=metrics.__setitem__,
            log_extra=table.__setitem__,
            **{name: [cell] * 2 for name, cell in cells.items()},
        )
        assert all(value is None or 0 <= value <= 1 for value in values)
        assert metrics and not any(map(math.isinf, metrics.values()))  # A mean over no right answers is NaN.
        pyarrow.table(table)


@pytest.mark.parametrize("name", UNUSABLE)
def test_a_gold_that_is_too_long_or_too_deep_is_unusable(name, rewards):
    assert read_gold(UNUSABLE[name]) is None
    check(rewards, solution=UNUSABLE[name])
    check(rewards, solution="So \\boxed{7}.", answer=UNUSABLE[name])
    check(rewards, answer=1, choices=["6", UNUSABLE[name]])


@pytest.mark.parametrize("name", DEEP_TEXT)
def test_deep_text_is_graded_or_unusable(name, rewards):
    check(rewards, solution=DEEP_TEXT[name], answer=8)


@settings(max_examples=150)
@given(any_cell, any_cell, st.none() | st.lists(any_cell, max_size=3))
def test_any_cells_get_a_reward_and_logs(rewards, solution, answer, choices):
    check(rewards, solution=solution, answer=answer, choices=choices)
