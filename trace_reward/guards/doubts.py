"""Reasons to say nothing about an equation whose sides differ: it may not be a claim about ordinary arithmetic."""

import re
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from ..text.expressions import Quantity, evaluate
from ..text.tokens import Kind
from ..text.units import converts_between, is_multiple_of, named_units, share_a_dimension
from .equations import Equation, Side

_NEARBY = 160  # Characters.
_OTHER_SYSTEM = re.compile(
    r"(?:\b|\\[pb])mod(?:ulo|ular|ulus)?\b|\\equiv|≡|congruen|\bbase[- ]?(?:\$|\\\()? ?(?:\d|two|eight|sixteen|[a-z]\b)"
    r"|\bbinary|\boctal|\bhex(?:adecimal)?\b|\bxor\b|\bboolean|\bclock\b|\bGF\(|\\mathbb\{[ZF]\}_|\bcarry (?:the|over)",
    re.IGNORECASE,
)
_MODULUS = re.compile(r"mod(?:ulo|ulus)?[\s{}$\\(]{0,4}(\d{1,9})")
_BASE = re.compile(r"[Bb]ase[- $\\(]{0,4}([2-9])\b|([Bb]inary|[Oo]ctal)")
_BASE_NAMES = {"binary": 2, "Binary": 2, "octal": 8, "Octal": 8}
_MAX_SYSTEMS = 4
_DENIED = re.compile(
    r"contradict|impossible|absurd|\bfalse\b|untrue|no solution|\\neq?\b|≠|extraneous|inconsistent|invalid"
    r"|(?:not|n't|never) (?:be )?(?:true|possible|hold|valid|work|satisf|equal|a solution|the case)"
    r"|which is (?:\w+ )?(?:wrong|incorrect|not correct)|^\W{0,4}\?",
    re.IGNORECASE,
)
_SUPPOSED = re.compile(
    r"\b(?:if|whether|suppose|assum\w+|claims?|says?|would (?:mean|imply|give|have|get)|not|false)(?: that)?\W{0,6}$",
    re.IGNORECASE,
)
# Words after which an expression is only part of what is computed: "the last digit of 7^4 is 1".
_TAKES_AN_ARGUMENT = re.compile(
    r"(?:\b(?:half|third|quarter|fourth|fifth|tenth|percent|root|square|cube|digit|remainder|reciprocal|inverse|factor"
    r"|divisor|multiple|floor|ceiling|part|absolute value|average|mean|log\w*|power|out|numerator|denominator)s?|%)"
    r" (?:of|when|in)\W{0,6}$|\b(?:than|twice|double|triple|times|over|per|between)\W{0,6}$"
    r"|\b(?:\d+ (?:from|to|by)|(?:of|between|add\w*) \S+ and)\W{0,6}$",
    re.IGNORECASE,
)
# Words after which the result is not yet complete.
_QUALIFIED = re.compile(
    r" ?(?:and (?:a|one)[- ](?:half|third|quarter)|point \w|(?:hundredth|tenth|third|fourth|fifth|half|halve)s?\b"
    r"|[ap]\.m|[AP]\.?M\b|o'clock|over \d|out of)"
)
_COMPARES = re.compile(r"\W{0,4}(?:(?:\w+ )?(?:more|less|fewer|greater|larger|smaller) than|times\b|digits?\b)")
_RESULT_UNIT = re.compile(
    r"(?:[ $}]|\\[,;) ]|\\text\{){0,6}[A-Za-z¢]*(?:(?P<smaller> (?:and )?\d+ [a-z]+)|/[a-z]+| per [a-z]+)?"
)
# A hyphen that is no minus: "the 3-4-5 triangle", "5-10 people", "pages 10-15", a date.
_HYPHENATED = re.compile(
    r"\d+(?:-\d+)+ (?![a-z]* ?=|is |gives )[a-z]{3}|(?:(?<=ages )|(?<=days ))\d+-\d+ =|\d{4}-\d\d-\d\d\b"
)
_NAMES_THE_RESULT = re.compile(r"(?:result|value|total|sum|product|simplified form) of\W{1,6}$")
_OPEN_A_PHRASE = {"to", "and", "a", "as", "when", "add", "subtract", "multiply", "divide"}
_CONNECTIVES = {"so", "since", "because", "thus", "have", "as"}
_PREPOSITIONS = {"of", "for", "in", "after", "on", "at", "with", "per"}


def is_doubtful(equation: Equation, text: str) -> bool:
    """Whether the notation, the units or the words nearby leave room for the equation to be no mistake."""
    before = text[max(equation.start - _NEARBY, 0) : equation.start]
    after = text[equation.end : equation.end + _NEARBY]
    return bool(
        _names_a_quantity(equation, before)
        or _mixes_kinds(equation, text)
        or _converts_units(equation, text)
        or _is_loose_verb(equation, text)
        or _OTHER_SYSTEM.search(f"{before} {after}")
        or _holds_in_a_named_system(equation, text)
        or _HYPHENATED.match(text, equation.start)
        or _SUPPOSED.search(before[-40:])
        or _TAKES_AN_ARGUMENT.search(before[-40:])
        or _QUALIFIED.match(after)
        or _DENIED.search(after)
    )


def _names_a_quantity(equation: Equation, before: str) -> bool:
    """The left side is a label, as in "Day 1 = 3 * 4", "3/4 of the class = 15" or "the cost of 3 pens + 5 = 11"."""
    left, previous = equation.left, equation.before
    has_unit = any(token.kind is Kind.UNIT for token in left.tokens)
    if left.is_one_number:
        opens_a_clause = previous is None or previous.kind is not Kind.WORD or previous.symbol.lower() in _CONNECTIVES
        return len(left.tokens) > 1 or not opens_a_clause or equation.relation != "="
    is_fraction = len(left.numbers) == 2 and any(token.symbol in ("bar", "frac") for token in left.tokens)
    if is_fraction and (
        left.tokens[-1].kind is Kind.UNIT or abs(left.quantity.value) < 1 < equation.right.quantity.value
    ):
        return previous is None or previous.kind is not Kind.RELATION or has_unit
    if any(a.kind in (Kind.SCALE, Kind.CLOSE) and b.symbol == "of" for a, b in pairwise(left.tokens)):
        return True
    after_preposition = (
        previous is not None and previous.symbol in _PREPOSITIONS and not _NAMES_THE_RESULT.search(before[-30:])
    )
    return after_preposition and left.tokens[1].kind is Kind.UNIT


def _mixes_kinds(equation: Equation, text: str) -> bool:
    """A sum of unlike things: "80 + 25% = 100", or "3 shirts + 2 hats = $50", where the words are variables."""
    tokens = equation.left.tokens
    if not _adds(equation) or any(token.symbol in ("*", "/", "bar", "frac") for token in tokens):
        return False
    if 0 < sum(token.kind is Kind.SCALE and token.value < 1 for token in tokens) < len(equation.left.numbers):
        return True
    things = {b.symbol.rstrip("s") for a, b in pairwise(tokens) if a.kind is Kind.NUMBER and b.kind is Kind.UNIT}
    priced = _is_price(equation.right, text) and not _is_price(equation.left, text)
    return len(things) > 1 and (priced or equation.right.quantity.value >= 2 * equation.left.quantity.value)


def _is_price(side: Side, text: str) -> bool:
    return text.endswith(("$", "€", "£"), 0, side.tokens[0].start)


def _converts_units(equation: Equation, text: str) -> bool:
    """As in "3 feet + 6 inches = 42 inches", "150 / 60 = 2 hours 30 minutes" or "0.5 * 3 = 90 minutes"."""
    unit = _RESULT_UNIT.match(text, equation.end, equation.end + _NEARBY)
    middle = equation.left.tokens[-1].end
    given = named_units(text[max(equation.start - 1, 0) : middle])
    resulting = named_units(text[middle : unit.end() if unit else equation.end])
    if share_a_dimension(given | resulting) and (_adds(equation) or (unit and unit["smaller"])):
        return True
    if not equation.left.quantity.value:
        return False
    ratio = equation.right.quantity.value / equation.left.quantity.value
    return converts_between(given | resulting, ratio) or any(is_multiple_of(new, ratio) for new in resulting - given)


def _adds(equation: Equation) -> bool:
    return any(token.symbol in ("+", "-") for token in equation.left.tokens + equation.right.tokens)


def _holds_in_a_named_system(equation: Equation, text: str) -> bool:
    """Whether it is true for a modulus or in a base that the text names anywhere."""
    difference = equation.left.quantity.value - equation.right.quantity.value
    moduli, bases = _named_systems(text)
    if any(difference % modulus == 0 for modulus in moduli):
        return True
    values = ((_value_in_base(equation.left, base), _value_in_base(equation.right, base)) for base in bases)
    return any(left is not None and left == right for left, right in values)


@lru_cache(maxsize=1)
def _named_systems(text: str) -> tuple[list[int], list[int]]:
    """The first few moduli and bases that a text names."""
    moduli = dict.fromkeys(int(modulus) for modulus in _MODULUS.findall(text))
    bases = dict.fromkeys(_BASE_NAMES.get(name) or int(digit) for digit, name in _BASE.findall(text))
    return [modulus for modulus in moduli if modulus > 1][:_MAX_SYSTEMS], list(bases)[:_MAX_SYSTEMS]


def _value_in_base(side: Side, base: int) -> Quantity | None:
    try:
        tokens = [
            token._replace(value=Fraction(int(token.symbol, base))) if token.kind is Kind.NUMBER else token
            for token in side.tokens
        ]
    except ValueError:
        return None
    return evaluate(tokens)


def _is_loose_verb(equation: Equation, text: str) -> bool:
    """A verb claims equality only between a calculation and one number, and not in "the perimeter of 3 x 4 is 14"."""
    if equation.relation != "is":
        return False
    previous = equation.before
    if _NAMES_THE_RESULT.search(text, max(equation.start - 30, 0), equation.start):
        previous = None
    in_a_phrase = previous is not None and previous.symbol in _PREPOSITIONS | _OPEN_A_PHRASE
    return in_a_phrase or bool(_COMPARES.match(text, equation.end)) or not equation.right.is_one_number
