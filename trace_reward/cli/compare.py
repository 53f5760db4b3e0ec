"""`trace-reward compare`."""

from pathlib import Path
from typing import Annotated

import typer

from ..files.records import write_record
from .options import OverwriteOption, check_output, require_extra
from .reporting import say, show_table


def compare(
    evaluations: Annotated[
        list[str],
        typer.Argument(
            help="Folders that `evaluate` wrote; the first is the baseline. For several training seeds a side, join "
            "their folders with commas: a0,a1,a2 b0,b1,b2."
        ),
    ],
    output_dir: Annotated[
        Path | None,
        typer.Option("--output_dir", "--output-dir", help="Also write the report, results.json and results.csv here."),
    ] = None,
    group_by: Annotated[
        list[str] | None,
        typer.Option("--group_by", "--group-by", help="A column of the data set to break the accuracy down by."),
    ] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Compare evaluations problem by problem, and say whether each model is better than the first."""
    require_extra("report", "scipy", "pandas")
    from ..experiments.comparison import report
    from ..experiments.comparison.compare import compare_evaluations
    from ..experiments.comparison.documents import write_documents

    for name in ("results.json", "results.csv", "report.md", "report.html") if output_dir else ():
        check_output(Path(output_dir or "", name), overwrite)
    results = compare_evaluations(evaluations, group_by or ())
    blocks = [*report.opening(results), *report.figures(results), *report.provenance(results)]
    for kind, content in blocks:
        if kind == "table":
            header, *rows = ([cell.replace("`", "") for cell in row] for row in content)
            show_table("", header, rows)
        else:
            say("", *(line.replace("`", "") for line in (content if kind == "list" else [content])))
    if output_dir:
        write_record(output_dir / "results.json", results)
        write_documents("Comparison", blocks, report.table(results), output_dir)
        say("", f"Wrote report.md, report.html, results.json and results.csv in {output_dir}.")
