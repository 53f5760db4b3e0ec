"""A step that cannot be followed costs nothing, and working that is missing or false stays far below whole working."""

import math
import random
from itertools import islice

import pytest

from benchmarks.data.story_problems import WORKINGS, practice_stories
from guarding import penalties

CHOIR = "A choir has 60 singers. A third of them leave, and then 10 of the rest leave. How many singers are left?"
FARM = "A farm has 17 crates of 14 eggs. It breaks 23, buys 41 and sells the eggs at 3 cents each. What is the total?"
FARM_WORKING = (
    "I multiply the 17 crates by 14 eggs, which gives 238. Without the 23 broken eggs, 215 remain. "
    "With the 41 bought, the farm has 256 eggs. At 3 cents each, it earns 768 cents."
)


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
def test_working_in_words_costs_nothing(question, thought, answer):
    assert penalties(question, thought, answer) == {}


UNFOLLOWED = {
    "two steps at once": (
        FARM,
        "I multiply the 17 crates by 14 eggs and then allow for the broken ones, which gives 215 eggs. "
        "So (215 + 41) * 3 = 768 cents.",
        768,
    ),
    "a binomial": (
        "A club has 11 members and sends 4 members to a fair. How many teams can it send?",
        "The order does not matter. So the club can send C(11, 4) = 330 teams.",
        330,
    ),
    "a remainder": (
        "A baker packs 197 rolls into bags of 14 rolls. How many rolls are left over?",
        "Only full bags count. So 197 mod 14 = 1, and that roll is left over.",
        1,
    ),
    "another base": (
        "A robot has 45 bolts and 38 nuts, and counts them in base 8. How many parts does it report?",
        "It has 45 + 38 = 83 parts. In base 8, the 83 is written 123.",
        123,
    ),
    "rounding up": (
        "A van holds 45 boxes, and a shop sends 7 loads of 29 boxes. How many vans does it need?",
        "There are 7 * 29 = 203 boxes. Those 203 boxes need 5 vans, the last one half empty.",
        5,
    ),
    "simultaneous equations": (
        "A jar has 23 coins, all dimes and nickels, worth 185 cents. How many nickels are there?",
        "Let d count the dimes and n the nickels. Then d + n = 23. Also 10d + 5n = 185. So there are 9 nickels.",
        9,
    ),
    "a number that everyone knows": (
        "A plate has 2 letters and then 3 digits. How many plates are there?",
        "Each of the 2 letters has 26 choices. Each of the 3 digits has 10. So 26 * 26 * 1000 = 676000 plates.",
        676000,
    ),
    "a product with minus one": (
        "Compute $2 - 3 + 4 - 5 + \\dots + 80 - 81$.",
        "Pair the terms as $2 - 3$, $4 - 5$ and so on. Each pair gives -1. The 80 terms make 40 pairs. "
        "So the sum is $-1 \\times 40 = -40$.",
        -40,
    ),
    "cases": (
        "A shop sells boxes of 6 eggs and of 15 eggs. In how many ways can Al buy 60 eggs?",
        "With no large box, 60 = 6a gives a = 10. With 2 of 15, 30 = 6a gives a = 5. With 4, no small box is needed. "
        "So there are 3 ways.",
        3,
    ),
}


@pytest.mark.parametrize("kind", UNFOLLOWED)
def test_a_step_that_cannot_be_followed_costs_nothing(kind):
    assert penalties(*UNFOLLOWED[kind]) == {}


@pytest.mark.parametrize("kind", UNFOLLOWED)
def test_the_same_answer_with_no_steps_is_penalized(kind):
    question, _, answer = UNFOLLOWED[kind]
    for thought in (
        f"I will work through what is given, one step at a time. So the answer is {answer}.",
        f"It might be {answer + 40}. It could also be {answer + 77}. I will go with {answer}.",
    ):
        assert math.prod(penalties(question, thought, answer).values()) <= 0.3


@pytest.mark.parametrize(
    "thought",
    [
        FARM_WORKING.replace("238", "231").replace("215", "204").replace("256", "250"),
        "The farm has 17 crates of 14 eggs. I subtract 23, add 41 and multiply by 3 cents, which gives 768.",
        "With 17 crates of 14 eggs, 23 broken, 41 bought and 3 cents for each, the total is 768.",
    ],
    ids=["false", "only the answer", "asserted"],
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


def test_algebra_needs_no_equals_sign():
    question, answer = "Calculate (3*x + 7)*(2*x + 4).", "\\boxed{6*x**2 + 26*x + 28}"
    thought = "First 3*x*2*x + 3*x*4 + 7*2*x + 7*4. That gives 6*x**2 + 12*x + 14*x + 28. So 6*x**2 + 26*x + 28."
    assert penalties(question, thought, answer) == {}
    assert math.prod(penalties(question, "The product is 6*x**2 + 26*x + 28.", answer).values()) <= 0.3
