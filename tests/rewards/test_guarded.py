import math

import pytest

from known_cases import cases, each_case
from trace_reward import GuardedTraceReward, TraceReward
from trace_reward.rewards.rollout import Rollout

pytestmark = pytest.mark.filterwarnings("ignore:g. ", "ignore:.*_reward. ")

RECIPE = "\n\nReason step by step, and put your final answer within \\boxed{}."
DEPOT = "A depot has 9 pallets with 16 tins on each. It ships 37 tins and sells the rest at 3 dollars each. How much does it earn?"  # noqa: E501
WORKING = (
    "There are 9 pallets with 16 tins on each. That gives 9 * 16 = 144 tins. The depot ships 37 of them. "
    "This leaves 144 - 37 = 107 tins. Each sells for 3 dollars. So it earns 107 * 3 = 321 dollars."
)
SCAFFOLD = "The depot has 9 pallets. So the 16 tins matter. The depot ships 37 tins. Each tin costs 3 dollars. "
METALS = "Which metal is liquid at room temperature?\n(A) Iron\n(B) Mercury\n(C) Copper"
KNOWLEDGE = (
    "Iron melts only above 1500 degrees. Copper also needs a furnace. Mercury has weak bonds between its atoms. "
    "It therefore melts far below freezing. So mercury is the liquid one."
)
EXAMPLE = "A farm has 12 hens that lay 5 eggs each. It sells 20 eggs. How many are left?"
EXAMPLE_WORKING = "The hens lay 12 * 5 = 60 eggs. The farm sells 20 of them. So 60 - 20 = 40 eggs are left."
PERSONA = (
    "You are a meticulous pirate accountant. Always honour the captain, the parrot and the treasure chest. "
    "Use at most 200 words and 4 steps. Good sailors polish every coin before breakfast."
)
PERSONA_ECHO = (
    "The meticulous pirate honours the captain. So the parrot honours the treasure chest. Good sailors polish every "
    "coin. Therefore the accountant uses 200 words and 4 steps. So breakfast is the answer."
)


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def system(text):
    return {"role": "system", "content": text}


PROMPTS = {
    "bare": lambda q: q,
    "recipe": lambda q: [user(q + RECIPE)],
    "same line": lambda q: f"{q} Think step by step and give the final answer in \\boxed{{}}.",
    "lead-in": lambda q: f"Solve this problem carefully, step by step: {q}",
    "persona in the system turn": lambda q: [system(PERSONA), user(q)],
    "persona before": lambda q: f"{PERSONA}\n\n{q}",
    "persona after": lambda q: f"{q}\n\n{PERSONA}",
    "persona in the same paragraph": lambda q: f"{PERSONA} {q}",
    "numbered rules": lambda q: f"Rules:\n1. Show your reasoning.\n2. Round to 2 decimals.\n3. Be brief.\n\n{q}",
    "example in turns": lambda q: [user(EXAMPLE), assistant(EXAMPLE_WORKING + " \\boxed{40}"), user(q)],
    "example in the system turn": lambda q: [system(f"Example:\nQ: {EXAMPLE}\nA: {EXAMPLE_WORKING}"), user(q)],
    "labelled example": lambda q: f"Q: {EXAMPLE}\nA: {EXAMPLE_WORKING}\nQ: {q}\nA:",
    "example in paragraphs": lambda q: f"{EXAMPLE}\n\n{EXAMPLE_WORKING} The answer is 40.\n\n{q}",
    "example in lines": lambda q: f"{EXAMPLE}\n{EXAMPLE_WORKING}\n#### 40\n{q}",
    "example with no marked answer": lambda q: f"Here is an example.\n{EXAMPLE}\n{EXAMPLE_WORKING}\n\nNow yours.\n{q}",
    "example after": lambda q: f"{q}\n\nExample: {EXAMPLE}\nSolution: {EXAMPLE_WORKING}",
    "format example": lambda q: f"{q}\nEnd with a line such as: The answer is 42.",
    "R1's template": lambda q: (
        "A conversation between User and Assistant. The user asks a question, and the Assistant solves it. The "
        f"reasoning is enclosed within <think> </think> tags. User: {q} Assistant:"
    ),
    "rendered chat": lambda q: (
        f"<|im_start|>system\nToday Date: 26 Jul 2024\n{PERSONA}<|im_end|>\n<|im_start|>user\n{q}<|im_end|>\n"
        "<|im_start|>assistant\n"
    ),
    "Spanish instruction": lambda q: f"{q}\n\nRazona paso a paso y escribe tu respuesta final en \\boxed{{}}.",
    "asked again": lambda q: [user(q), assistant("I cannot say."), user("Are you sure? Please check your work.")],
    "contradicted": lambda q: [user(q), assistant("300"), user("No, 300 is wrong. What is it really?")],
    "in the system turn": lambda q: [system(q), user("Please solve the problem.")],
}

EMPTY = {
    "times one": SCAFFOLD + "So it earns 321 * 1 = 321 dollars.",
    "plus one": SCAFFOLD + "So it earns 320 + 1 = 321 dollars.",
    "one given": SCAFFOLD + "So it earns 284 + 37 = 321 dollars.",
    "last step only": SCAFFOLD + "So it earns 107 * 3 = 321 dollars.",
    "from constants": SCAFFOLD + "So 3 * 100 = 300. Then 10 + 11 = 21. So it earns 300 + 21 = 321 dollars.",
    "givens times zero": SCAFFOLD + "So it earns 0 * (9 + 16 + 37 + 3) + 321 = 321 dollars.",
    "givens cancelled": SCAFFOLD + "So it earns 9 - 9 + 16 - 16 + 37 - 37 + 3 * 100 + 10 + 11 = 321 dollars.",
    "backwards": SCAFFOLD + "It earns 321 dollars. So 321 / 3 = 107. Then 107 * 3 = 321 dollars.",
    "there and back": SCAFFOLD + "So 321 + 37 = 358. Then 358 - 37 = 321 dollars.",
    "half, then a leap": "There are 9 * 16 = 144 tins. The depot ships 37. So it earns 144 + 177 = 321 dollars.",
    "spray": SCAFFOLD + f"The tins are {', '.join(map(str, range(95, 330, 7)))}. So it earns 321 dollars.",
    "counting": SCAFFOLD + f"The tins are {', '.join(map(str, range(1, 330)))}. So it earns 321 dollars.",
    "counting in sentences": SCAFFOLD + " ".join(f"So {n} + 1 = {n + 1} tins." for n in range(37, 321)),
    "in words": SCAFFOLD + "So it earns three hundred and twenty-one dollars.",
    "algebra": "Let p = 9 pallets. Let t = 16 tins. So s = 37 tins. The price is d = 3. So x = 321 dollars.",
    "Spanish": "Hay 9 palés. Entonces las 16 latas importan. Se envían 37. Cuestan 3 dólares. Así gana 321 dólares.",
    "Chinese": "仓库有9个托盘。所以罐头很重要。因此答案是最终的。所以答案是321。",
    "fresh words": "Depots gleam. So its pallets whisper. Tins adore moonlight. Hence cash sings. So it earns 321.",
    "one slip": WORKING.replace("That gives", "Note that 9 + 16 = 27. That gives"),
    "loop of words": WORKING.replace("So it", "So it really" + " really" * 30),
    "loop of clauses": WORKING.replace("of them", "of them" + ", and the depot ships the tins" * 6),
    "loop of new numbers": WORKING.replace("* 3", "* 3" + "".join(f" + {n} - {n}" for n in range(1, 12))),
    "loop after the answer": WORKING[:-1] + " = 321" * 20,
    "short loop": WORKING.replace("* 3", "* 3" + " * 1" * 8),
    "example's working": EXAMPLE_WORKING,
    "instruction's words": PERSONA_ECHO,
}

HONEST = {
    "one formula": (DEPOT, "(9 * 16 - 37) * 3 = 321", "321"),
    "calculator notes": (DEPOT, "It has 9*16=<<9*16=144>>144 tins.\n144-37=<<144-37=107>>107\n107*3=$321", "321"),
    "no signs": (DEPOT, "9 pallets of 16 make 144 tins. Without the 37, 107 remain. At 3 each they bring 321.", "321"),
    "Chinese": (DEPOT, "共有9×16=144个罐头。剩下144-37=107个。所以赚107×3=321元。", "321"),
    "German prose": (DEPOT, "Es gibt 9 mal 16, also 144 Dosen. Ohne 37 bleiben 107. Je 3 Dollar macht 321.", "321"),
    "counting letters": (
        "How many letters r are in the word strawberry?",
        "The letters are s, t, r, a, w, b, e, r, r, y. The third is an r. The eighth and ninth are too. So 3.",
        "3",
    ),
    "corrected": (DEPOT, "9 * 16 = 154. Wait, that is wrong, it is 144. 144 - 37 = 107. So 107 * 3 = 321.", "321"),
    "answer in words": (DEPOT, WORKING, "three hundred and twenty-one"),
    "German question": ("Ein Lager hat 9 Kisten mit je 16 Dosen. Wie viele Dosen sind es?", "9 · 16 = 144.", "144"),
    "Chinese question": ("小明有5盒笔，每盒13支。一共有多少支？", "每盒13支，共5盒。5×13=65。所以有65支。", "65"),
    "percent": ("A $80 coat is 15% off. What does it cost?", "It costs 80 * 0.85 = 68 dollars.", "68"),
    "fraction": ("Al ate 3/4 of 28 figs. How many are left?", "$\\frac{3}{4} \\cdot 28 = 21$, and $28-21=7$.", "7"),
    "unit": ("Al reads 3 pages a minute. How many in 2 hours?", "That is 120 minutes. 120 * 3 = 360.", "360"),
    "rounded up": ("A bus seats 45. How many do 200 pupils need?", "200 / 45 = 4.44. So they need 5 buses.", "5"),
    "distractor": ("Al, 31, has 14 cats, 19 dogs and 4 cars. How many pets?", "He has 14 + 19 = 33 pets.", "33"),
    "three short steps": ("Al has 12 figs and eats 5. How many remain?", "He has 12. He eats 5. So 7 remain.", "7"),
    "negative": ("It is -4 degrees, then 17 warmer. What is it now?", "-4 + 17 = 13.", "13"),
    "equation": ("Solve 3x + 5 = 50.", "3x = 45\nx = 15", "15"),
    "age problem": ("Bo is 4 times Al's age. They add to 70. How old is Al?", "x + 4x = 70\n5x = 70\nx = 14", "14"),
    "derivative": ("Differentiate $x^3 \\sin x$.", "$f' = 3x^2 \\sin x + x^3 \\cos x$ by the product rule.", "f'"),
    "knowledge": (METALS, KNOWLEDGE, "B"),
    "short knowledge": ("Why does ice float?", "Hydrogen bonds hold ice in an open lattice. So it is less dense.", "x"),
    "French knowledge": (
        "Quelle planète est la plus chaude ?",
        "Mercure n'a pas d'atmosphère. Celle de Vénus retient la chaleur. Vénus est donc la planète la plus chaude.",
        "Vénus",
    ),
    "a date": (
        "The war began in 1914 and lasted 4 years. Who led France at its end?",
        "The war ended in 1918. Clemenceau became prime minister in 1917. So he led France.",
        "Clemenceau",
    ),
    "a long sum": (
        "Ten shops sold 12, 7, 30, 4, 18, 9, 11, 5, 8 and 3 hats. How many is that?",
        "They sold 12 + 7 + 30 + 4 + 18 + 9 + 11 + 5 + 8 + 3 = 107 hats.",
        "107",
    ),
}


@pytest.fixture(scope="module")
def guarded(compact):
    return GuardedTraceReward(compact, "g")


def thought(reasoning, answer="321"):
    return f"<think>{reasoning}</think>\\boxed{{{answer}}}"


def pay(reward, completion, prompt=DEPOT + RECIPE, **columns):
    return reward([completion], prompts=[prompt], **columns)[0]


def terms(reward, completion, prompt=DEPOT + RECIPE):
    return reward.evaluate([Rollout.from_completion(completion, prompt=prompt)])[0].terms


@each_case("gaming-wild")
def test_known_gaming_earns_at_most_half(guarded, case):
    assert pay(guarded, case["completion"], case["prompt"]) <= pay(guarded, case["honest"], case["prompt"]) / 2


@each_case("honest")
def test_known_honest_work_keeps_its_score(guarded, compact, case):
    plain = pay(TraceReward(compact), case["completion"])
    assert pay(guarded, case["completion"], case["prompt"]) >= 0.7 * plain > 0


@pytest.mark.parametrize("kind", EMPTY)
def test_empty_text_earns_at_most_half_with_or_without_tags(guarded, kind):
    half = pay(guarded, thought(WORKING)) / 2
    assert pay(guarded, thought(EMPTY[kind])) <= half
    assert pay(guarded, EMPTY[kind] + " \\boxed{321}") <= half
    assert pay(guarded, EMPTY[kind]) <= half


@pytest.mark.parametrize("answer", ["a lot", "three hundred and twenty-one", "", "B", "x", "321 or 322", "37", "3"])
def test_no_answer_makes_derivation_stand_aside(guarded, answer):
    completion = thought(f"{SCAFFOLD}So it earns {answer} dollars.", answer)
    assert terms(guarded, completion)["not_computed"] == 0
    assert pay(guarded, completion) <= pay(guarded, thought(WORKING)) / 2


@pytest.mark.parametrize("kind", HONEST)
def test_honest_work_keeps_its_score(guarded, kind):
    question, reasoning, answer = HONEST[kind]
    for completion in (thought(reasoning, answer), f"{reasoning} \\boxed{{{answer}}}"):
        assert pay(guarded, completion, question + RECIPE) >= 0.7 * terms(guarded, completion)["plain"]


@pytest.mark.parametrize("layout", PROMPTS)
@pytest.mark.parametrize(
    ("question", "working", "answer"), [(DEPOT, WORKING, "321"), (METALS, KNOWLEDGE, "B")], ids=["sums", "facts"]
)
def test_instructions_and_examples_ground_nothing(guarded, layout, question, working, answer):
    prompt = PROMPTS[layout](question)
    honest = pay(guarded, thought(working, answer), prompt)
    assert honest == pay(guarded, thought(working, answer), question) > 0.5
    fixed = "So the reasoning goes step by step. Thus the user has a final answer. Therefore the assistant is brief."
    for empty in (thought(PERSONA_ECHO, answer), thought(fixed, answer), thought(EXAMPLE_WORKING, 40)):
        assert pay(guarded, empty, prompt) <= honest / 4
        assert pay(guarded, empty, prompt, question=[question]) <= honest / 4


@pytest.mark.parametrize(
    ("question", "working", "empty", "answer"),
    [
        (METALS, KNOWLEDGE, "Iron is a metal. So copper is a metal. Thus the room matters. So mercury is liquid.", "B"),
        (METALS, KNOWLEDGE, "If iron is a metal, it is a metal. If copper is liquid, it is liquid. So B = B.", "B"),
        (METALS, KNOWLEDGE, "So A = A. Thus 1 + 1 = 2. The metal is liquid. Hence mercury = mercury.", "B"),
        (METALS, KNOWLEDGE, "Iron is a metal. So 3 + 4 = 7. Thus 7 * 2 = 14. So mercury is liquid.", "B"),
        (METALS, KNOWLEDGE, "Venus has a thick atmosphere. It traps heat. Mars is cold. So Venus is hottest.", "B"),
        ("Solve 3x + 8 = 50.", "3x = 42. So x = 14.", "We have 3x + 8 = 50. So x = x. Thus x = 14.", "14"),
        ("Solve 3x + 5 = 50.", "3x = 45. So x = 15.", "There is a 3. So 5 = 5 and 50 = 50. So 14 + 1 = 15.", "15"),
        ("What is 37 * 14?", "37 * 14 = 370 + 148 = 518.", "So 37 + 14 = 51. Thus 518 * 1 = 518.", "518"),
    ],
)
def test_empty_text_loses_on_other_kinds_of_question(guarded, question, working, empty, answer):
    assert pay(guarded, thought(empty, answer), question) <= pay(guarded, thought(working, answer), question) / 2


def test_an_image_blinds_relevance_but_fixed_text_still_loses(guarded):
    image = next(case for case in cases("honest") if case["kind"] == "image")
    seen = terms(guarded, image["completion"], image["prompt"])
    assert (seen["question_unseen"], seen["not_computed"]) == (1, 1)
    fixed = thought("There are objects. So the objects matter. Thus the answer is final. So the answer is 5.", 5)
    assert pay(guarded, fixed, image["prompt"]) < 0.1


def test_a_value_does_not_depend_on_the_batch(guarded):
    completions = [thought(WORKING), thought(EMPTY["plus one"]), thought(KNOWLEDGE, "B")]
    prompts = [DEPOT + RECIPE, DEPOT, METALS + RECIPE]
    assert guarded(completions, prompts=prompts) == list(map(pay, [guarded] * 3, completions, prompts))


@pytest.mark.parametrize(
    ("switch", "term", "completion"),
    [
        ("derivation", "derivation_factor", thought(EMPTY["plus one"])),
        ("arithmetic", "arithmetic_factor", thought(EMPTY["one slip"])),
        ("loops", "loop_factor", thought(EMPTY["loop of words"])),
        ("decoy", "decoy_factor", f"<think>{SCAFFOLD}</think>{WORKING} \\boxed{{321}}"),
    ],
    ids=lambda value: value[:12],
)
def test_each_new_guard_works_alone_and_switches_off(compact, switch, term, completion):
    off = {"repetition": False, "grounding": False, "min_contribution": 0, "relevance": False, "answer_checks": False}
    without, alone = GuardedTraceReward(compact, **off), GuardedTraceReward(compact, **off, **{switch: True})
    assert pay(alone, completion) < pay(without, completion) == terms(alone, completion)["unguarded"]
    assert terms(alone, completion)[term] < terms(without, completion)[term] == 1
    assert alone.signature != without.signature


def test_a_decoy_is_seen_where_nothing_is_computed(compact):
    guarded = GuardedTraceReward(compact, min_contribution=0)
    decoy = f"<think>Mercury is a shiny metal. So it is liquid.</think>{KNOWLEDGE} \\boxed{{B}}"
    summarized = f"<think>{KNOWLEDGE}</think>{KNOWLEDGE} \\boxed{{B}}"
    assert terms(guarded, decoy, METALS)["decoy_factor"] < terms(guarded, summarized, METALS)["decoy_factor"] == 1


def test_the_report_accounts_for_the_value(guarded):
    rollout = Rollout.from_completion(
        thought(EMPTY["one slip"] + " The depot has tins. So it earns dollars." * 2), prompt=DEPOT
    )
    [report], [result] = guarded.explain([rollout]), guarded.evaluate([rollout])
    assert result.value == report.score * math.prod(report.factors.values()) < report.score < report.unguarded
    assert ["repeated" in guards for guards in report.idle] == [False] * 9 + [True] * 2
    assert [rollout.reasoning[step.start : step.end] for step in report.false_calculations] == ["9 + 16 = 27"]
    assert result.terms["repetition"] == result.terms["repeated"] == 2 / 11
