"""The process in which math-verify runs: `(gold, answer, limit)` in, and `(verdict, seconds)` out, over its stdin.

The verdict is None where it gave up. Time is processor time, so that a busy machine does not change a grade. The file
is run by path, and imports nothing from the package.
"""

import contextlib
import gc
import logging
import math
import resource
import signal
import sys
import time
import zlib
from dataclasses import replace
from functools import lru_cache
from multiprocessing.connection import Connection
from types import FrameType
from typing import Any

import sympy
from math_verify import LatexExtractionConfig, parse, verify

MAX_DIGITS = 1e6
MEMORY_BYTES = 2 << 30


class _OutOfTime(BaseException):
    """Not an `Exception`, which math-verify and sympy catch."""


def _interrupt(signal_number: int, frame: FrameType | None) -> None:
    raise _OutOfTime


def equivalent(gold: str, answer: str) -> bool | None:
    """Whether two LaTeX expressions are equal; None for an answer far too large to be the gold, or to work out."""
    (golds, gold_digits), (answers, answer_digits) = _parse(gold), _parse(answer)
    if not golds or not answers:
        return False
    if answer_digits > MAX_DIGITS and gold_digits < MAX_DIGITS / 1000:
        return None
    wanted = getattr(golds[0], "rhs", golds[0])  # The interval of "x \in [1, 2)".
    if isinstance(wanted, sympy.Interval | sympy.Union) and (interval := _as_interval(answers[0])) is not None:
        answers = [interval]
    return not _differ_numerically(gold, answer) and bool(verify(golds, answers, timeout_seconds=None))


@lru_cache(maxsize=1024)
def _parse(text: str) -> tuple[list[Any], float]:
    """Return math-verify's readings of a text, and the size of the first. It would drop the t of 3t as a unit."""
    normalization = replace(LatexExtractionConfig().normalization_config, units=False)
    config = LatexExtractionConfig(normalization_config=normalization)
    readings = parse(f"\\boxed{{{text}}}", [config], extraction_mode="first_match", parsing_timeout=None)
    return readings, _digits(readings[0]) if readings else 0


def _as_interval(expression: Any) -> Any:
    """Return the set that solved inequalities describe; None for any others, such as the question's own."""
    parts = expression.args if isinstance(expression, sympy.FiniteSet) else [expression]
    if not all(isinstance(part, sympy.And | sympy.Rel) for part in parts) or len(expression.free_symbols) != 1:
        return None
    for relation in expression.atoms(sympy.Rel):
        if sum(side.is_Symbol for side in relation.args) != 1 or not any(side.is_number for side in relation.args):
            return None
    sets = [part.as_set() for part in parts]
    common = sympy.Intersection(*sets)  # The comma between two may mean "and" or "or".
    return sympy.Union(*sets) if common.is_empty else common


def _digits(expression: Any) -> float:
    """Estimate the digits of the largest number in an expression, without working it out."""
    if isinstance(expression, sympy.Rational):
        return math.log10(max(abs(expression.p), expression.q))
    if isinstance(expression, sympy.Float | sympy.NumberSymbol):
        return float(sympy.log(abs(expression) + 1, 10).evalf(5))
    sizes = [_digits(part) for part in getattr(expression, "args", ())]
    if isinstance(expression, sympy.Pow):
        return max(sizes[0] * 10 ** min(sizes[1], 99), sizes[1])
    if isinstance(expression, sympy.exp | sympy.factorial | sympy.factorial2 | sympy.gamma):
        return 10 ** min(sizes[0], 99)
    return max(sizes, default=0.0)


def _differ_numerically(gold: str, answer: str) -> bool:
    """Whether two expressions have different fingerprints.

    That settles most wrong answers at once. And math-verify's tolerance is absolute: to it all tiny numbers are equal.
    """
    for one, two in zip(_fingerprints(gold), _fingerprints(answer), strict=True):
        if one and len(one) == len(two):
            tolerance = 1e-5 if "." in gold + answer else 1e-12
            return any(abs(a - b) > tolerance * abs(a) > 0 for a, b in zip(one, two, strict=True))
    return False


@lru_cache(maxsize=1024)
def _fingerprints(text: str) -> list[list[complex]]:
    """Return the numbers that an expression gives as a relation and as values; none where they cannot be told."""
    expression, fingerprints = _parse(text)[0][0], []
    for numbers in (_as_relation, _as_values):
        try:
            fingerprints.append(sorted(numbers(expression), key=lambda z: (round(z.real, 9), round(z.imag, 9), abs(z))))
        except (TypeError, ArithmeticError):
            fingerprints.append([])
    return fingerprints


def _as_relation(expression: Any) -> list[complex]:
    """Return a number for each relation, which stays the same when its terms are moved or multiplied."""
    if isinstance(expression, sympy.And):
        return [number for part in expression.args for number in _as_relation(part)]
    if not isinstance(expression, sympy.Rel) or not all(isinstance(side, sympy.Expr) for side in expression.args):
        raise TypeError
    numerator = (expression.lhs - expression.rhs).as_numer_denom()[0]
    return [complex(_value(numerator, point=0)) / complex(_value(numerator, point=1))]


def _as_values(expression: Any) -> list[complex]:
    """Return the value of an expression, of an equation's right side, or of each finite member of a collection."""
    if isinstance(expression, sympy.Eq):
        return _as_values(expression.rhs)
    if isinstance(expression, sympy.Interval):
        return [number for end in expression.args[:2] if not end.is_infinite for number in _as_values(end)]
    if isinstance(expression, sympy.Tuple | sympy.FiniteSet | sympy.Union | sympy.MatrixBase):
        members = expression if isinstance(expression, sympy.MatrixBase) else expression.args
        return [number for member in members for number in _as_values(member)]
    value = _value(expression)
    is_beyond_floats = value != 0 and abs(sympy.log(abs(value))) > 700
    return [complex(sympy.log(value) if is_beyond_floats else value)]


def _value(expression: Any, point: int = 0) -> Any:
    """Evaluate an expression with each variable at an arbitrary value that depends on its name."""
    slow = (sympy.UnevaluatedExpr, sympy.Integral, sympy.Sum, sympy.Limit)  # The first is a percentage.
    if not isinstance(expression, sympy.Expr) or expression.has(*slow):
        raise TypeError
    values = {x: 1 + zlib.crc32(f"{point}{x}".lower().encode()) % 1009 / sympy.S(1013) for x in expression.free_symbols}
    return expression.evalf(30, subs=values)


def _bounded(gold: str, answer: str, seconds: float) -> bool | None:
    try:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        # Unhandled, so it ends the process even inside C code, and even if the parent is gone.
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds + 0.5)
        try:
            return equivalent(gold, answer)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except (_OutOfTime, Exception):
        return None


def main() -> None:
    logging.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPROF, _interrupt)
    # The parser's warm-up must not count against an answer, nor must collecting what it leaves.
    equivalent("\\frac{(x+1)^{2}}{\\sqrt{4}}", "x^2/2 + x + 0.5")
    gc.freeze()
    if sys.platform == "linux":
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES if hard < 0 else min(MEMORY_BYTES, hard), hard))
    # The pipe ends when the parent does, however it does.
    with contextlib.suppress(EOFError, ConnectionError), Connection(0) as parent:
        parent.send("ready")
        while request := parent.recv():
            started = time.process_time()
            parent.send((_bounded(*request), time.process_time() - started))


if __name__ == "__main__":
    main()
