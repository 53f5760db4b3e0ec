"""Share out a trace's total penalty among the guards, and among its sentences."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby

from ..guards.arithmetic import Calculation, check_steps
from ..rewards.guard_report import GuardReport
from ..scorer import TraceResult

_REASONS = {
    "repeated": "repeated sentences lose their labels",
    "ungrounded": "sentences that use nothing from the question lose their labels",
    "min_contribution": "the reasoning adds too little to the prompt",
    "relevance": "the reasoning shares few terms with the question",
    "stated_answer": "the reasoning does not end on the reply's answer",
    "derivation": "no steps lead from the question to the answer",
    "arithmetic": "a false calculation is left uncorrected",
    "loop": "a sentence loops within itself",
    "decoy": "the work is done in the reply, and not in the reasoning",
}


@dataclass(frozen=True)
class Penalty:
    """The penalty that one guard applied.

    Attributes:
        sentences: From 1; empty where the guard judges the trace as a whole.
        factor: What it multiplied by; None where it unlabelled sentences instead.
    """

    guard: str
    amount: float
    sentences: list[int]
    factor: float | None = None

    def __str__(self) -> str:
        where = f" to {_sentences_in_words(self.sentences)}" if self.sentences else ""
        factor = "" if self.factor is None else f" (× {self.factor:.2f})"
        return f"The guard {self.guard} applied a penalty of {self.amount:.3f}{factor}{where}: {_REASONS[self.guard]}."


@dataclass(frozen=True)
class FalseCalculation:
    """A false calculation, with the number of its sentence and the value that is right."""

    sentence: int
    text: str
    right_value: str
    corrected: bool

    def __str__(self) -> str:
        later = " The trace corrects it later." if self.corrected else ""
        found = f"Sentence {self.sentence} has a false calculation, {self.text}"
        return f"{found}: the right value is {self.right_value}.{later}"


def guard_penalties(report: GuardReport, result: TraceResult) -> list[Penalty]:
    """Return penalties that add up to the unguarded score less the guarded one.

    The sentences that lose their labels share that loss equally. Then each factor applies to what is left.
    """
    flagged = [(guard, number) for number, guards in enumerate(report.idle, start=1) for guard in guards]
    penalties = []
    for guard in sorted({guard for guard, _ in flagged}):
        sentences = [number for name, number in flagged if name == guard]
        penalties.append(Penalty(guard, (report.unguarded - report.score) * len(sentences) / len(flagged), sentences))
    left = report.score
    for guard, factor in report.factors.items():
        if factor < 1:
            false = _sentence_numbers(report.false_calculations, result) if guard == "arithmetic" else []
            penalties.append(Penalty(guard, left * (1 - factor), sorted(set(false)), factor))
            left *= factor
    return penalties


def doubts_in_words(report: GuardReport) -> list[str]:
    """Say how leaving out the doubts and checks moved the plain score, before any guard's penalty."""
    lines = []
    if report.unguarded != report.plain:
        doubts = [number for number, flag in enumerate(report.set_aside, start=1) if flag]
        where = f" ({_sentences_in_words(doubts)})" if doubts else ""
        change = f"from {report.plain:.3f} to {report.unguarded:.3f}"
        lines.append(f"Leaving out doubts and checks{where} takes the score {change}.")
    if stalled := [number for number, flag in enumerate(report.stalled, start=1) if flag]:
        lines.append(
            f"Hesitation that does no work is not left out, and earns nothing: {_sentences_in_words(stalled)}."
        )
    return lines


def false_calculations(reasoning: str, result: TraceResult) -> list[FalseCalculation]:
    """Return the false calculations in a scored text."""
    found = check_steps(reasoning)
    return [
        FalseCalculation(number, " ".join(step.text.split()), _spelled(step.value), step.corrected)
        for step, number in zip(found, _sentence_numbers(found, result), strict=True)
    ]


def _sentence_numbers(steps: Sequence[Calculation], result: TraceResult) -> list[int]:
    starts = [sentence.start for sentence in result.sentences]
    return [max(1, bisect_right(starts, step.end - 1)) for step in steps]


def _spelled(value: Fraction) -> str:
    if value.denominator == 1:
        return str(value)
    decimal = f"{float(value):.10g}"
    return decimal if Fraction(decimal) == value else f"{value}, about {float(value):.6g}"


def _sentences_in_words(numbers: Sequence[int]) -> str:
    """Write `[2, 3, 4, 7]` as `sentences 2 to 4, 7`."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda item: item[1] - item[0])]
    ranges = ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"sentences {ranges}" if len(numbers) > 1 else f"sentence {ranges}"
