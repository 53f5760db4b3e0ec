"""Write a report's blocks as Markdown and as a page, and its table as CSV. In all three, users' text stays text."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...analysis.pages import write_page
from ...files.output import replacing
from ...files.records import Record
from ...terminal import printable

CURVES_FILE = "curves.png"

Block = tuple[str, Any]  # A kind that `_markdown` knows, and its content. Backticks mark code in all but `verbatim`.


def code(value: object) -> str:
    """Mark a name or a value as code. A backtick of its own would end that, and is spelled out."""
    return "`{}`".format(printable(str(value), one_line=True).replace("`", r"\x60") or " ")


def write_documents(title: str, blocks: Sequence[Block], table: Sequence[Record], folder: Path) -> None:
    """Write report.md, report.html and results.csv."""
    write_page(folder / "report.html", "ablation/report.html", title=title, blocks=blocks)
    with replacing(folder / "report.md") as file:
        file.write("\n\n".join([f"# {title}", *(_markdown(*block) for block in blocks)]) + "\n")
    with replacing(folder / "results.csv") as file:
        writer = csv.DictWriter(file, dict.fromkeys(key for row in table for key in row), lineterminator="\n")
        writer.writeheader()
        writer.writerows({key: _cell(value) for key, value in row.items()} for row in table)


def _cell(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if not isinstance(value, str):
        return value
    return "'" * value.lstrip().startswith(tuple("=+-@")) + printable(value, one_line=True)


def _markdown(kind: str, content: Any) -> str:
    match kind:
        case "list":
            return "\n".join(f"- {item}" for item in content)
        case "table":
            head, *rows = [[cell.replace("|", r"\|") for cell in row] for row in content]
            return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])
        case "verbatim":  # Nothing inside an indented block can close it.
            return "\n".join(f"    {line}" for line in printable(content).splitlines())
        case "curves":
            return f"![Accuracy, length and the rewards at each step]({CURVES_FILE})"
    return {"heading": "## {}", "subheading": "### {}", "warning": "**{}**", "text": "{}"}[kind].format(content)
