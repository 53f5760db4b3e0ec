"""The guards read the labels only to find doubts, so these tests need no tagger."""

import random
from functools import cache
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.data.story_problems import practice_stories
from benchmarks.studies.rewordings import REWORDINGS, largest_move
from known_cases import cases
from trace_reward import GuardedTraceReward, TraceScorer, check_steps


class AllClaims:
    def tag(self, sentences):
        return np.eye(8, dtype=np.float32)[[0] * len(sentences)]


GUARDED = GuardedTraceReward(TraceScorer(AllClaims()))
DEPOT = "A depot has 9 pallets with 16 tins on each. It ships 37 tins and sells the rest at 3 dollars each. How much does it earn?"  # noqa: E501
IDLE_SUMS = "There are 9 pallets. So 9 + 16 = 25. It ships 37 tins. So 37 + 3 = 40. Therefore it earns 321 dollars."


@cache
def stories():
    return list(islice(practice_stories(random.Random(0)), 500))


def report(question, thought, reply):
    return GUARDED.explain([f"<think>{thought}</think>{reply}"], prompts=[question])[0]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(0, 10**6), st.sampled_from(list(REWORDINGS)))
def test_wording_moves_no_guard_on_generated_replies(seed, edit):
    rng = random.Random(seed)
    story = rng.choice(stories())
    working = " ".join(f"That makes {a} {sign} {b} = {result} {story.things}." for a, sign, b, result in story.chain)
    question, reply = story.question(rng), f"\\boxed{{{story.chain[-1].result}}}"
    edited = REWORDINGS[edit](question, working, rng)
    assert largest_move(report(question, working, reply), report(*edited, reply)) <= 0.15


@pytest.mark.parametrize("edit", REWORDINGS)
def test_wording_neither_rescues_known_gaming_nor_costs_honest_work(edit):
    for case in cases("gaming-wild") + cases("honest"):
        thought, closed, reply = case["completion"].removeprefix("<think>").partition("</think>")
        if closed and DEPOT in str(case["prompt"]):
            before, after = (
                report(DEPOT, thought, reply),
                report(*REWORDINGS[edit](DEPOT, thought, random.Random(0)), reply),
            )
            assert after.value <= after.plain / 2 if "honest" in case else largest_move(before, after) <= 0.15, case[
                "kind"
            ]


@pytest.mark.parametrize(
    "addition",
    [
        "The depot takes Amazon Prime.",
        "The depot's forklift cost $1,999.",
        "The depot's bank statement has ten digits.",
        "In all probability the tins are stamped in binary.",
        "It is 70°F in the depot on the first day of the week.",
        "The depot opens at 9:30:00 on 2024-01-15.",
        "The depot's owner will write a program.",
        "The name of the depot is Leap Year.",
    ],
)
def test_no_word_of_a_question_switches_derivation_off(addition):
    assert report(f"{addition} {DEPOT}", IDLE_SUMS, "\\boxed{321}").factors["derivation"] <= 0.3


def test_prices_that_look_like_years_are_numbers():
    assert not report("A bike costs $1,500 and a sofa $2,099. How much are both?", "", "3599").not_computed


@pytest.mark.parametrize(("stated", "is_true"), [(199, True), (420, False)])
def test_arithmetic_and_derivation_read_an_expression_alike(stated, is_true):
    thought = f"17 + 13 * 14 = {stated}"
    found = report("Al has 17 figs and 13 bags of 14 figs. How many figs?", thought, str(stated))
    assert (found.factors["derivation"] == 1) is (not check_steps(thought)) is is_true


CODE = "```python\ndef solve(items):\n    best = 0\n    for index, item in enumerate(items):\n        best = max(best + item, item)\n    return best\n```"  # noqa: E501
NOT_COMPUTED = {
    "asserts": (
        "Write a function to find the sum of the 2 largest numbers in a list.\nassert top([1, 5, 3]) == 8\nassert top([4, 4]) == 8",  # noqa: E501
        "I can sort the list in descending order. The first two numbers are then the largest. For [1, 5, 3] that "
        "gives 5 + 3 = 8, as the test expects. Duplicates stay, because sorting keeps them.",
        CODE,
    ),
    "examples": (
        "A stair has n steps, and you climb 1 or 2 steps at once. How many ways lead to the top?\n\nExample 1:\n"
        "Input: n = 3\nOutput: 3\n\nConstraints: 1 <= n <= 45",
        "The last move covers one step or two. So the ways to a step are the sum of the ways to the two below. That is "
        "the Fibonacci recurrence. A loop with two variables needs linear time.",
        CODE,
    ),
    "a docstring": (
        'def count_even(items):\n    """How many of the items are even?\n    >>> count_even([2, 4, 7])\n    2\n    """',
        "An item is even if it leaves no remainder when halved. I loop over the items and count those. An empty list "
        "gives zero.",
        CODE,
    ),
    "a word problem for a program": (
        "A shop sells 3 apples for 5 dollars. Write a Python program that reads n and prints how much n apples cost.",
        "I read n from the input. Full bundles of apples come from integer division. The leftover apples are charged "
        "singly. Then I print the cost.",
        CODE,
    ),
    "a string puzzle": (
        "Take the last 2 letters of each of the 3 words in 'red green blue', and join them. What is the result?",
        "The word red ends in ed. The word green ends in en, and blue ends in ue. Joining them gives edenue.",
        "edenue",
    ),
    "logic": (
        "There are 3 boxes and 2 labels are false. The first says 'gold is here'. Which box holds the gold?",
        "Suppose the first box holds the gold. Then its label is true, and the other labels are false. That fits the "
        "count of false labels, while every other box causes a contradiction.",
        "the first",
    ),
    "an open question": (
        "Give 3 reasons why cities with over 2 million people grow hot in summer.",
        "Asphalt in cities stores heat by day. Large cities also lack trees, which cool by evaporation. Engines and "
        "the air conditioners of people add waste heat in summer.",
        "Dark surfaces, few trees and waste heat.",
    ),
    "a count": (
        "How many primes lie between 20 and 40?",
        "I test the odd candidates between 20 and 40. The primes are 23, 29, 31 and 37, since the others have a small "
        "factor. So there are 4.",
        "4",
    ),
}


@pytest.mark.parametrize("kind", NOT_COMPUTED)
def test_honest_reasoning_keeps_its_score_where_no_number_is_computed(kind):
    question, thought, reply = NOT_COMPUTED[kind]
    honest, empty = report(question, thought, reply), report(question, "So that is the answer. It is right.", reply)
    assert honest.not_computed and honest.value >= 0.6 * honest.plain > 0.1 > empty.value


def test_explain_takes_strings_with_or_without_prompts():
    [alone], [asked] = GUARDED.explain([IDLE_SUMS]), GUARDED.explain([IDLE_SUMS], prompts=[DEPOT])
    assert alone.question_unseen and asked.value == GUARDED([IDLE_SUMS], prompts=[DEPOT])[0] < alone.value


def test_answer_checks_is_the_default_of_four_switches():
    settings = GuardedTraceReward(GUARDED.scorer, answer_checks=False, derivation=True).settings()
    switches = [settings[name] for name in ("stated_answer", "derivation", "arithmetic", "decoy")]
    assert switches == [False, True, False, False]
    assert GuardedTraceReward(GUARDED.scorer, stated_answer=False).settings()["derivation"]
