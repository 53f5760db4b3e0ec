"""The process in which math-verify runs: one JSON `[gold, answer]` per line in, `true`, `false` or `null` out.

It is run by path, and imports nothing from the package.
"""

import json
import logging
import resource
import signal
import sys
from types import FrameType
from typing import Any

# Processor time, not wall time, so that a busy machine does not change a grade.
CPU_SECONDS = 1.5
MEMORY_BYTES = 2 << 30


class _OutOfTime(BaseException):
    """Not an `Exception`, which math-verify and sympy catch."""


def _interrupt(signal_number: int, frame: FrameType | None) -> None:
    raise _OutOfTime


def equivalent(gold: str, answer: str) -> bool:
    from math_verify import LatexExtractionConfig, parse, verify

    golds, answers = (
        parse(f"\\boxed{{{text}}}", [LatexExtractionConfig()], extraction_mode="first_match", parsing_timeout=None)
        for text in (gold, answer)
    )
    return bool(verify(golds, answers, timeout_seconds=None)) and not _differ_numerically(golds[0], answers[0])


def _differ_numerically(gold: Any, answer: Any) -> bool:
    """math-verify's tolerance is absolute, so to it all tiny numbers are equal."""
    import sympy

    if type(gold) is type(answer) and isinstance(gold, sympy.Tuple | sympy.Interval):
        return any(map(_differ_numerically, gold.args, answer.args))
    values = []
    for expression in (gold, answer):
        if not isinstance(expression, sympy.Expr) or expression.has(sympy.UnevaluatedExpr):  # Percentages.
            return False
        values.append(expression.evalf(50) if expression.is_number else sympy.nan)
    if not all(value.is_finite for value in values):
        return False
    tolerance = 1e-5 if gold.has(sympy.Float) or answer.has(sympy.Float) else 1e-40
    return bool(abs(values[0] - values[1]) > tolerance * abs(values[0]) and values[0] != 0)


def _bounded(gold: str, answer: str) -> bool | None:
    try:
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        # Unhandled, so it ends the process even inside C code, and even if the parent is gone.
        signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS + 0.5)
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
    equivalent("\\frac{x}{2}", "x/2")  # Imports and the parser's warm-up must not count against the first answer.
    if sys.platform == "linux":
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES if hard < 0 else min(MEMORY_BYTES, hard), hard))
    print("ready", file=replies, flush=True)
    for line in sys.stdin:  # Ends when the parent does, however it does.
        print(json.dumps(_bounded(*json.loads(line))), file=replies, flush=True)


if __name__ == "__main__":
    main()
