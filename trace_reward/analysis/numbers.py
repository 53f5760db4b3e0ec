"""Write figures and counts for a reader."""

import math


def figure(value: float, spec: str) -> str:
    """Format a number, or a dash for NaN."""
    return "-" if math.isnan(value) else format(value, spec)


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(number: int, noun: str) -> str:
    """Write a count with its noun, such as `2 traces`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
