"""Print explanations. What a user wrote goes in as `Text`, which Rich never reads as markup."""

from rich.console import Console, Group
from rich.table import Column, Table
from rich.text import Text

from ...elements import ELEMENTS
from ...terminal import printable
from .comparison import LEGEND, Comparison, ExplainedTrace

_COLOURS = ("blue", "cyan", "green", "bright_green", "yellow", "bright_red", "magenta", "bright_blue")
_LABEL_STYLES = dict(zip(ELEMENTS, _COLOURS, strict=True))
_TRANSITION_STYLES = {"good": ("+", "green"), "neutral": ("", "dim"), "bad": ("-", "bold red")}
_SIDE_WIDTH = 80


def print_comparison(comparison: Comparison, console: Console) -> None:
    """Print each question with its traces, side by side if the terminal is wide enough."""
    beside = console.width >= _SIDE_WIDTH * len(comparison.sides)
    for index, name in enumerate(comparison.ids):
        console.rule(_line(f"Trace {name}"))
        if question := comparison.question(index):
            console.print(Text.assemble(("Question: ", "bold"), printable(question)))
        blocks = [_block(side.name, side.traces[index]) for side in comparison.sides]
        grid = Table.grid(*(Column(ratio=1) for _ in (blocks if beside else blocks[:1])), expand=True, padding=(0, 2))
        for row in [blocks] if beside else [[block] for block in blocks]:
            grid.add_row(*row)
        console.print(grid)
    console.print(Text("  ").join(Text(f"{element[0]}={element}", _LABEL_STYLES[element]) for element in ELEMENTS))
    console.print(Text("\n".join(["A transition is good (+), bad (-) or neutral.", *LEGEND])))
    if len(comparison.ids) > 1:
        for side in comparison.sides:
            console.print(_line(f"Mean score of these traces in {side.name}: {side.means}"), soft_wrap=True)
    console.print(_line(f"Signature: {comparison.signature}"), soft_wrap=True)


def _block(name: str, trace: ExplainedTrace) -> Group:
    explanation, penalties, costly = trace.explanation, trace.sentence_penalties, trace.explanation.costly
    table = Table(
        Column("#", justify="right"),
        Column("Sentence", ratio=1, overflow="fold"),
        Column("Labels", max_width=13),
        Column("Validity", justify="right"),
        Column("Transitions", max_width=11),
        Column("Cost", justify="right"),
        *([Column("Penalty")] if penalties else []),
        box=None,
        expand=True,
        pad_edge=False,
    )
    for step in explanation.steps:
        transitions = [(transition, *_TRANSITION_STYLES[transition.kind]) for transition in step.transitions]
        table.add_row(
            Text(str(step.number), "dim"),
            Text(step.text),
            Text(" ").join(Text(str(label), _LABEL_STYLES[label]) for label in step.labels) or Text("none", "dim"),
            Text(f"{step.validity:.2f}", "" if step.validity == 1 else "red"),
            Text(" ").join(Text(f"{sign}{transition}", style) for transition, sign, style in transitions),
            Text(f"{step.cost:.3f}", "bold red" if step.number in costly else "dim"),
            *([Text("\n".join(penalties.get(step.number, [])), "red")] if penalties else []),
        )
    return Group(
        Text.assemble(_line(f"{name}: {trace.headline}", "bold"), f" ({trace.terms})"),
        *(_line(line) for line in (trace.reward_line, trace.grading) if line),
        *([table] if explanation.steps else []),
        *(_line(fault, "red") for fault in trace.faults),
        *map(_line, [*explanation.findings, *trace.remarks]),
        Text(),
    )


def _line(text: str, style: str = "") -> Text:
    return Text(printable(text, one_line=True), style)
