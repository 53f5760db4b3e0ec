"""The texts to time: three kinds of real trace, or generated ones for a machine with no data."""

import random
from collections import defaultdict
from collections.abc import Iterable

from ..data.real_traces import Trace

Workloads = dict[str, list[Trace]]

_QUESTION = "There are 12 groups of students, and each has 30 apples. How many apples are there in total?"
_THINGS = ("apples", "tickets", "marbles", "pages", "litres of water", "boxes", "students", "kilometres")
_TEMPLATES = (
    "There are {a} {thing} in each of the {b} groups.",
    "So that makes {a} * {b} = {c} {thing}.",
    "Wait, let me check {a} again.",
    "Since the first part accounts for {a} {thing} and the second for {b}, I can add the two and compare the result "
    "with the {c} that the problem gives.",
    "The total is\n\\[\n\\frac{{{a} \\times {b}}}{{{c}}} + {a} = {b}\n\\]",
    "Hmm, maybe {c} is too many.",
    "Alternatively, take {a} from {c} and share the remaining {thing} among {b} people.",
)


def generated_text(characters: int, rng: random.Random) -> str:
    """Sentences that look like working, with random numbers so that few repeat."""
    lines: list[str] = []
    while characters > 0:
        numbers = {name: rng.randrange(2, 10_000) for name in "abc"}
        lines.append(rng.choice(_TEMPLATES).format(thing=rng.choice(_THINGS), **numbers))
        characters -= len(lines[-1]) + 1
    return "\n".join(lines)


def generated_trace(characters: int, rng: random.Random) -> Trace:
    """A generated thought and a right answer, with their question."""
    text = generated_text(characters, rng)
    return {"completion": f"{text}</think>\\boxed{{360}}", "reasoning": text, "question": _QUESTION, "gold": "360"}


def generated(characters: int) -> Workloads:
    """About `characters` of long generated texts, and as many of short ones."""
    rng, workloads = random.Random(0), {}
    for kind, size in {"generated long": 4000, "generated short": 800}.items():
        workloads[kind] = [generated_trace(min(size, characters), rng) for _ in range(max(1, characters // size))]
    return workloads


def real(traces: list[Trace], characters: int) -> Workloads:
    """A seeded sample of about `characters` for each kind that the traces hold."""
    groups = defaultdict(list)
    for trace in traces:
        groups[trace["model"], trace.get("question")].append(trace)
    thoughts = [trace for trace in traces if trace["reasoning"] != trace["answer"] and "R1" in trace["model"]]
    kinds = {
        "long thoughts": [[trace] for trace in thoughts if 3000 < len(trace["reasoning"]) < max(characters / 2, 6000)],
        "markdown solutions": [[trace] for trace in traces if _is_short_markdown(trace["reasoning"])],
        "groups of samples": [group for (_, question), group in groups.items() if question and len(group) >= 3],
    }
    rng = random.Random(0)
    kinds = {name: units for name, units in kinds.items() if units} or {"traces": [[trace] for trace in traces]}
    return {name: _take(rng.sample(units, len(units)), characters) for name, units in kinds.items()}


def _is_short_markdown(text: str) -> bool:
    return len(text) < 2000 and ("**" in text or "\\[" in text)


def _take(units: Iterable[list[Trace]], characters: int) -> list[Trace]:
    """Whole units, until their reasoning has that many characters."""
    taken: list[Trace] = []
    for unit in units:
        taken += unit
        characters -= sum(len(trace["reasoning"]) for trace in unit)
        if characters <= 0:
            break
    return taken
