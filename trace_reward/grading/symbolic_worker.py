"""The process in which math-verify runs: a JSON line `[gold, answer, limit]` in, and `[verdict, seconds]` out.

The verdict is null where it gave up. Time is processor time, so that a busy machine does not change a grade. The file
is run by path, and imports nothing from the package.
"""

import gc
import json
import logging
import math
import resource
import signal
import sys
import time
from types import FrameType
from typing import Any

MAX_DIGITS = 1e6
MEMORY_BYTES = 2 << 30


class _OutOfTime(BaseException):
    """Not an `Exception`, which math-verify and sympy catch."""


def _interrupt(signal_number: int, frame: FrameType | None) -> None:
    raise _OutOfTime


def equivalent(gold: str, answer: str) -> bool | None:
    """Whether two LaTeX expressions are equal; None for an answer far too large to be the gold, or to work out."""
    from math_verify import LatexExtractionConfig, parse, verify

    golds, answers = (
        parse(f"\\boxed{{{text}}}", [LatexExtractionConfig()], extraction_mode="first_match", parsing_timeout=None)
        for text in (gold, answer)
    )
    if not golds or not answers:
        return False
    if _digits(answers[0]) > MAX_DIGITS and _digits(golds[0]) < MAX_DIGITS / 1000:
        return None
    return not _differ_numerically(golds[0], answers[0]) and bool(verify(golds, answers, timeout_seconds=None))


def _digits(expression: Any) -> float:
    """Estimate the digits of the largest number in an expression, without working it out."""
    import sympy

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


def _differ_numerically(gold: Any, answer: Any) -> bool:
    """Whether two expressions differ in value, with their variables at one arbitrary point.

    That settles most wrong answers at once. And math-verify's tolerance is absolute: to it all tiny numbers are equal.
    """
    import sympy

    if type(gold) is type(answer) and isinstance(gold, sympy.Tuple | sympy.Interval):
        return any(map(_differ_numerically, gold.args, answer.args))
    slow = (sympy.UnevaluatedExpr, sympy.Integral, sympy.Sum, sympy.Limit)  # The first is a percentage.
    if not all(isinstance(side, sympy.Expr) and not side.has(*slow) for side in (gold, answer)):
        return False
    if gold.free_symbols != answer.free_symbols:
        return False
    variables = sorted(gold.free_symbols, key=str)
    point = {variable: sympy.Rational(37 + 11 * place, 29) for place, variable in enumerate(variables)}
    values = [side.evalf(50, subs=point) for side in (gold, answer)]
    if not all(value.is_number and value.is_finite for value in values):
        return False
    tolerance = 1e-5 if gold.has(sympy.Float) or answer.has(sympy.Float) else 1e-40
    return bool(abs(values[0] - values[1]) > tolerance * abs(values[0]) and values[0] != 0)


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
    replies, sys.stdout = sys.stdout, sys.stderr
    logging.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPROF, _interrupt)
    # Imports and the parser's warm-up must not count against an answer, nor must collecting what they leave.
    equivalent("\\frac{(x+1)^{2}}{\\sqrt{4}}", "x^2/2 + x + 0.5")
    gc.freeze()
    if sys.platform == "linux":
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES if hard < 0 else min(MEMORY_BYTES, hard), hard))
    print("ready", file=replies, flush=True)
    for line in sys.stdin:  # Ends when the parent does, however it does.
        started = time.process_time()
        equal = _bounded(*json.loads(line))
        print(json.dumps([equal, time.process_time() - started]), file=replies, flush=True)


if __name__ == "__main__":
    main()
