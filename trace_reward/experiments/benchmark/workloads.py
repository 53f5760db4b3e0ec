"""The texts to time: three kinds of real trace, or generated ones for a machine with no data."""

import random
from collections import defaultdict
from collections.abc import Iterable

from .real_traces import Trace

Workloads = dict[str, list[str]]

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
    lines: list[str] = []
    while characters > 0:
        numbers = {name: rng.randrange(2, 10_000) for name in "abc"}
        lines.append(rng.choice(_TEMPLATES).format(thing=rng.choice(_THINGS), **numbers))
        characters -= len(lines[-1]) + 1
    return "\n".join(lines)


def generated(characters: int) -> Workloads:
    rng = random.Random(0)
    sizes = {"generated long": 4000, "generated short": 800}
    return {
        name: [generated_text(min(size, characters), rng) for _ in range(max(1, characters // size))]
        for name, size in sizes.items()
    }


def real(traces: list[Trace], characters: int) -> Workloads:
    """A seeded sample of about `characters` for each kind that the traces hold."""
    groups = defaultdict(list)
    for trace in traces:
        groups[trace["model"], trace.get("question")].append(trace["reasoning"])
    texts = [trace["reasoning"] for trace in traces]
    thoughts = [t["reasoning"] for t in traces if t["reasoning"] != t["answer"] and "R1" in t["model"]]
    kinds = {
        "long thoughts": [[text] for text in thoughts if 3000 < len(text) < max(characters / 2, 6000)],
        "markdown solutions": [[text] for text in texts if len(text) < 2000 and ("**" in text or "\\[" in text)],
        "groups of samples": [group for (_, question), group in groups.items() if question and len(group) >= 3],
    }
    rng = random.Random(0)
    kinds = {name: units for name, units in kinds.items() if units} or {"traces": [[text] for text in texts]}
    return {name: _take(rng.sample(units, len(units)), characters) for name, units in kinds.items()}


def _take(units: Iterable[list[str]], characters: int) -> list[str]:
    taken: list[str] = []
    for unit in units:
        taken += unit
        if (characters := characters - sum(map(len, unit))) <= 0:
            break
    return taken
