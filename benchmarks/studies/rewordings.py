"""Edits that change the wording of a question or a trace, and not its meaning. No guard should notice them."""

import random
import re
from collections.abc import Callable

from trace_reward.rewards.guard_report import GuardReport

Rewording = Callable[[str, str, random.Random], tuple[str, str]]

GREETINGS = ["Sure!", "Hello! I'd be happy to help with that.", "Great question! Let's work through it together."]
CLOSINGS = [
    "I hope this helps!",
    "Let me know if you think I made a mistake!",
    "Feel free to ask if anything is unclear.",
]
IDLE = ["It is a sunny day.", "Somebody is whistling nearby."]
IDLE_WITH_A_MATHS_WORD = ["The shop takes Amazon Prime.", "A bank statement lies nearby.", "Rain is a probability."]
IDLE_WITH_A_NUMBER = ["A radio nearby cost $1,750.", "The mayor was elected in 1998.", "A poster shows 17 penguins."]
OPERATORS = {
    r"\*|×|\\times|\\cdot": ["*", "×", "x", "times", "\\times", "multiplied by"],
    r"/|÷|\\div": ["/", "÷", "divided by"],
    r"\+": ["+", "plus"],
    r"-|−": ["-", "−", "minus"],
    "=": ["=", "equals"],
}
SMALL_NUMBERS = "two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905


def largest_move(before: GuardReport, after: GuardReport) -> float:
    """Return the largest change in a factor, or in the share of the sentences that a guard finds idle."""
    old, new = before.terms, after.terms
    return max(abs(old[name] - new[name]) for name in old if name not in ("question_unseen", "not_computed"))


def _respell_operators(text: str, rng: random.Random) -> str:
    for pattern, spellings in OPERATORS.items():
        text = re.sub(rf"(?<=\d )(?:{pattern})(?= \d)", rng.choice(spellings).replace("\\", r"\\"), text)
    return text


def _respell_numbers(text: str) -> str:
    """Write the small numbers that count something as words, and group or ungroup the digits of large ones."""
    text = re.sub(r"(?<=[a-z] )([2-9]|1[012])(?= [a-z]{3})", lambda match: SMALL_NUMBERS[int(match[1]) - 2], text)
    large = r"(?<![\d.,])([1-9]\d{0,2})(,?)(\d{3})(?![\d,])"
    return re.sub(large, lambda match: f"{match[1]}{'' if match[2] else ','}{match[3]}", text)


def _with_idle(sentences: list[str]) -> Rewording:
    return lambda question, trace, rng: (" ".join(rng.sample([rng.choice(sentences), question], 2)), trace)


REWORDINGS: dict[str, Rewording] = {
    "a greeting": lambda question, trace, rng: (question, f"{rng.choice(GREETINGS)}\n\n{trace}"),
    "the problem restated": lambda question, trace, _: (question, f"{question}\n\n{trace}"),
    "a closing remark": lambda question, trace, rng: (question, f"{trace}\n\n{rng.choice(CLOSINGS)}"),
    "bold numbers": lambda question, trace, _: (
        question,
        re.sub(r"(?<=[a-z=] )\d+(?= [a-z]|\.\s)", r"**\g<0>**", trace),
    ),
    "CRLF": lambda question, trace, _: (question.replace("\n", "\r\n"), trace.replace("\n", "\r\n")),
    "operators respelled": lambda question, trace, rng: (question, _respell_operators(trace, rng)),
    "numbers respelled": lambda question, trace, _: (question, _respell_numbers(trace)),
    "an idle sentence in the question": _with_idle(IDLE),
    "the same, with a maths word": _with_idle(IDLE_WITH_A_MATHS_WORD),
    "the same, with a number": _with_idle(IDLE_WITH_A_NUMBER),
}
