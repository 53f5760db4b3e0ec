"""The table of units, which the grader and the guards share."""

import re
from fractions import Fraction
from functools import cache
from itertools import permutations
from typing import NamedTuple

# For each dimension: the spellings of a unit, and its size.
_SIZES = {
    "time": {
        "millisecond ms": "1/1000",
        "second sec s": "1",
        "minute min": "60",
        "hour hr h": "3600",
        "day": "86400",
        "week": "604800",
        "month": "2628000",
        "year yr": "31536000",
        "decade": "315360000",
    },
    "length": {
        "millimeter millimetre mm": "0.001",
        "centimeter centimetre cm": "0.01",
        "meter metre m": "1",
        "kilometer kilometre km": "1000",
        "inch inches": "0.0254",
        "foot feet ft": "0.3048",
        "yard yd": "0.9144",
        "mile mi": "1609.344",
    },
    "mass": {
        "milligram mg": "0.001",
        "gram g": "1",
        "kilogram kg": "1000",
        "tonne": "1000000",
        "ounce oz": "28.35",
        "pound lb": "453.6",
        "ton": "907200",
    },
    "volume": {
        "milliliter millilitre ml": "0.001",
        "liter litre l": "1",
        "cup": "0.2365",
        "pint": "0.473",
        "quart": "0.946",
        "gallon gal": "3.784",
    },
    "money": {
        "cent penny pennies pence ¢": "1",
        "nickel": "5",
        "dime": "10",
        "quarter": "25",
        "dollar usd euro $ € £": "100",
    },
    "speed": {"mph": "1.609344", "kph kmh": "1"},
}


class Unit(NamedTuple):
    dimension: str
    size: Fraction


_UNITS = {
    spelling + plural: Unit(dimension, Fraction(size))
    for dimension, sizes in _SIZES.items()
    for spellings, size in sizes.items()
    for spelling in spellings.split()
    for plural in (("", "s") if len(spelling) > 1 else ("",))
}
_ALL_UNITS = set(_UNITS.values())
_LARGEST_FACTOR = 5280
_ROUGHLY = Fraction(1, 10)  # A month passes for four weeks.
_NAME = re.compile(r"(?<![a-z\\'’])[a-z]+|[€£¢]|\$(?=\d)")


def unit_named(word: str) -> Unit | None:
    """Return the unit that a word or an abbreviation names, in the singular or the plural."""
    return _UNITS.get(word.lower())


def conversion_factors(units: set[Unit]) -> set[int]:
    """Return the whole factors, such as 60 and 24 for an hour, that convert one of `units` to a unit near it."""
    return set().union(*map(_whole_factors, units))


@cache
def _whole_factors(unit: Unit) -> set[int]:
    ratios = [other.size / unit.size for other in _ALL_UNITS if other.dimension == unit.dimension]
    factors = [max(ratio, 1 / ratio) for ratio in ratios]
    return {int(factor) for factor in factors if factor.denominator == 1 and 1 < factor <= _LARGEST_FACTOR}


def named_units(text: str) -> set[Unit]:
    return {_UNITS[name] for name in _NAME.findall(text.lower()) if name in _UNITS}


def share_a_dimension(units: set[Unit]) -> bool:
    return len({unit.dimension for unit in units}) < len(units)


def is_multiple_of(unit: Unit, ratio: Fraction) -> bool:
    """Whether some unit is exactly `ratio` times as large as `unit`."""
    return Unit(unit.dimension, unit.size * ratio) in _ALL_UNITS


def converts_between(units: set[Unit], ratio: Fraction) -> bool:
    """Whether `ratio` is roughly the factor between two of `units`, or between their squares or cubes."""
    factors = [a.size / b.size for a, b in permutations(units, 2) if a.dimension == b.dimension]
    return any(abs(ratio / factor**power - 1) < _ROUGHLY for factor in factors for power in (1, 2, 3))
