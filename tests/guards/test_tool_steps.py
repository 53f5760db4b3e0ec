import math

import pytest

from guarding import penalties

DEPOT = "A depot has 9 pallets with 16 tins on each. It ships 37 tins and sells the rest at 3 dollars each. How much does it earn?"  # noqa: E501
PLAN = "I will use the calculator."


def kept(thought, steps, question=DEPOT, answer=321):
    return math.prod(penalties(question, thought, f"\\boxed{{{answer}}}", steps).values())


@pytest.mark.parametrize(
    ("thought", "steps"),
    [
        (PLAN, [("9 * 16", "144.0"), ("144 - 37", "107.0"), ("107 * 3", "321.0")]),
        (PLAN, [("9, 16", "144"), ("subtract, 144, 37", "107"), ("107, 3", '{"result": 321}')]),
        (PLAN, [("(9*16-37)*3", "321")]),
        (PLAN, [("tins = 9 * 16\nleft = tins - 37\nprint(left * 3)", "321\n")]),
        (PLAN, [("9 x 16", "Error: invalid syntax (line 1)"), ("(9*16-37)*3", "321")]),
        ("There are 9 * 16 = 144 tins. It earns 107 * 3 = 321 dollars.", [("144 - 37", "107")]),
        ("That leaves 144 - 37 = 107 tins.", [("9, 16", "144"), ("107, 3", "321")]),
    ],
)
def test_a_call_and_its_result_are_a_worked_step(thought, steps):
    assert kept(thought, steps) == 1
    assert kept(thought, []) < 0.6


def test_a_call_is_work_on_a_bare_sum_too():
    assert kept(PLAN, [("3712 * 14", "51968")], "What is 3712 * 14?", 51968) == 1


@pytest.mark.parametrize("arguments", ["321", "321 * 1", "320 + 1", "9, 16, 37, 3, 321", "0 * (9 + 16 + 37) + 321"])
def test_a_call_that_was_given_the_answer_derives_nothing(arguments):
    assert kept("The depot ships tins.", [(arguments, "321.0")]) <= 0.2


def test_an_echo_changes_nothing():
    thought = "It has 144 tins on 9 pallets of 16, ships 37 and sells 107 at 3 dollars."
    assert kept(thought, [("321", "321.0")]) == kept(thought, [])
