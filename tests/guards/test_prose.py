"""One fault costs one penalty, in proportion, and working that is missing or false stays far below whole working."""

import math
import random
from itertools import islice

import pytest

from benchmarks.data.story_problems import WORKINGS, practice_stories
from trace_reward.guards.checks import Guards
from trace_reward.guards.parsed_trace import ParsedTrace

GUARDS = Guards(True, True, 5, True, True, True, True, True, True)
CHOIR = "A choir has 60 singers. A third of them leave, and then 10 of the rest leave. How many singers are left?"
FARM = "A farm has 17 crates of 14 eggs. It breaks 23, buys 41 and sells the eggs at 3 cents each. What is the total?"
FARM_WORKING = (
    "I multiply the 17 crates by 14 eggs, which gives 238. Without the 23 broken eggs, 215 remain. "
    "With the 41 bought, the farm has 256 eggs. At 3 cents each, it earns 768 cents."
)


def penalties(question, thought, reply):
    trace = ParsedTrace(question, None, thought, str(reply), False)
    factors = GUARDS.factors(trace, GUARDS.idle(trace), has_thought=True)
    return {name: factor for name, factor in factors.items() if factor < 1}


@pytest.mark.parametrize(
    ("question", "thought", "answer"),
    [
        (CHOIR, "A third of 60 is 20, so 20 quit, leaving 40. Subtracting these 10 from the 40 leaves 30 singers.", 30),
        (FARM, FARM_WORKING, 768),
        (
            "Al has 25 figs, keeps 5 and shares the rest among 4 friends. How many does each get?",
            "Al has 25 figs and keeps 5, which leaves 20. Dividing the 20 figs among 4 friends gives each 5 figs.",
            5,
        ),
        (
            "A gym costs $140 a month, and the price rises by 35%. How much is it for a year?",
            "The rise is 35% of $140, which is $49. So the gym costs $189 a month. For 12 months that is $2,268.",
            2268,
        ),
        (
            "Al reads 7 pages in 20 minutes. How long do 21 pages take?",
            "Dividing 20 minutes by 7 pages gives 2.857 minutes. I multiply that by 21 pages, and get 60 minutes.",
            60,
        ),
        (
            "A shop has 14 boxes of 16 pens, and 19 loose pens that cost 3 cents each. How many pens has it?",
            "The boxes hold 14 * 16 = 224 pens. There are 19 loose pens. They cost 3 cents. A pen costs 3 cents, then. "
            "Adding the loose pens to the boxed ones gives 243 pens.",
            243,
        ),
    ],
    ids=["a third", "no signs", "equal to a given", "a percentage's base", "rounded", "operands by name"],
)
def test_working_in_words_costs_only_its_unwritten_last_step(question, thought, answer):
    assert penalties(question, thought, answer) == {"derivation": 0.75}


def test_a_step_that_cannot_be_followed_costs_its_share():
    first = "I multiply the 17 crates by 14 eggs and then allow for the broken ones, which gives 215 eggs. "
    longer = penalties(FARM, f"{first}Then 215 + 41 = 256. So 256 * 3 = 768 cents.", 768)
    shorter = penalties(FARM, f"{first}So (215 + 41) * 3 = 768 cents.", 768)
    assert (longer, shorter) == ({"derivation": pytest.approx(2 / 3)}, {"derivation": 0.5})


@pytest.mark.parametrize(
    "thought",
    [
        FARM_WORKING.replace("238", "231").replace("215", "204").replace("256", "250"),
        "The farm has 17 crates of 14 eggs. I subtract 23, add 41 and multiply by 3 cents, which gives 768.",
        "The farm has 17 crates of 14 eggs, 23 broken and 41 bought. I multiply 256 eggs by 3 cents, and get 768.",
    ],
    ids=["false", "only the answer", "only the last step"],
)
def test_naming_an_operation_does_not_excuse_missing_work(thought):
    assert math.prod(penalties(FARM, thought, 768).values()) <= 0.3


def test_a_thought_that_only_plans_has_one_penalty():
    reply = "17 * 14 = 238. 238 - 23 = 215. 215 + 41 = 256. 256 * 3 = 768. \\boxed{768}"
    assert penalties(FARM, "The farm has 17 crates of 14 eggs. It breaks 23, buys 41, sells at 3.", reply).keys() == {
        "min_contribution"
    }


@pytest.mark.parametrize("style", ["equations", "words"])
@pytest.mark.parametrize("fault", ["no first step", "no last step", "a false step"])
def test_a_lucky_answer_of_the_tiny_policy_keeps_under_half(style, fault):
    rng, kept = random.Random(0), []
    for story in islice(practice_stories(rng), 60):
        first, *rest = story.chain
        faulty = {
            "no first step": rest,
            "no last step": story.chain[:-1],
            "a false step": [first._replace(result=first.result + 2), *rest],
        }[fault]
        question, answer = story.question(rng), story.chain[-1].result
        whole, lucky = (
            " ".join([*(story._say(WORKINGS[style], step) for step in chain), f"The answer is {answer}."])
            for chain in (story.chain, faulty)
        )
        kept.append([math.prod(penalties(question, thought, answer).values()) for thought in (whole, lucky)])
    whole, lucky = map(sum, zip(*kept, strict=True))
    assert lucky < whole / 2 and whole > 0.95 * len(kept)
