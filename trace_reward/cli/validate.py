"""`trace-reward validate`."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..files import columns
from ..files.output import replacing
from ..files.sources import ReadLog
from ..files.traces import read_traces
from .options import ColumnOption, OverwriteOption, check_output, require_extra
from .reporting import say, show_table, to_json

if TYPE_CHECKING:
    from ..analysis.validate.studies import Finding

_REPORT = "report.json"
_STUDIES = {  # Each study's title, what it counts, and what it needs.
    "cell_correlation": (
        "Pearson r with accuracy over model and benchmark cells",
        "cells",
        "four cells that differ in accuracy",
    ),
    "auroc": ("AUROC: how often a right answer is higher than a wrong one", "traces", "both right and wrong answers"),
    "gap": ("Gap: the mean of right answers minus that of wrong ones", "traces", "both right and wrong answers"),
    "judge_agreement": ("Agreement: how often the judge's winner is higher", "pairs", "--pairs"),
}


def validate(
    source: Annotated[Path, typer.Option("--input", help="The output of `trace-reward score` or of an evaluation.")],
    output: Annotated[Path, typer.Option(help="The folder for report.json and the plots.")] = Path("validation"),
    pairs: Annotated[Path | None, typer.Option(help="A judge's verdicts: columns a and b (ids), and winner.")] = None,
    column: ColumnOption = None,
    correct_column: Annotated[
        str | None, typer.Option(help=f"The verdicts. By default {', '.join(columns.VERDICT)}.")
    ] = None,
    model_column: Annotated[str | None, typer.Option(help="The model's name. By default model.")] = None,
    benchmark_column: Annotated[str | None, typer.Option(help="The benchmark. By default benchmark.")] = None,
    domain_column: Annotated[str | None, typer.Option(help="By default domain, else the benchmark.")] = None,
    problem_column: Annotated[str | None, typer.Option(help=f"By default {', '.join(columns.PROBLEM)}.")] = None,
    tokenizer: Annotated[
        str | None, typer.Option(help="A tokenizer for lengths. By default the perplexity model's, else words.")
    ] = None,
    perplexity_model: Annotated[str | None, typer.Option(help="A causal language model's hub id or folder.")] = None,
    perplexity_tokens: Annotated[int, typer.Option(min=2, help="How many tokens of a trace it reads.")] = 1024,
    perplexity_problems: Annotated[
        int | None, typer.Option(min=1, help="Measure perplexity on a sample of this many problems per benchmark.")
    ] = None,
    device: Annotated[str | None, typer.Option(help="Where that model runs. By default the best present.")] = None,
    resamples: Annotated[int, typer.Option(min=100, help="Bootstrap resamples per interval.")] = 1000,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the bootstrap and of the sample.")] = 0,
    overwrite: OverwriteOption = False,
) -> None:
    """Test whether TRACE follows correctness, or a judge, on your own scored traces."""
    require_extra("report", "matplotlib", "pandas", "scipy")
    import pandas as pd

    from ..analysis.baselines import Perplexity, load_tokenizer, mtld
    from ..analysis.validate.plots import PLOTS, draw_plots
    from ..analysis.validate.scored_set import measure_sample, read_pairs, read_scored
    from ..analysis.validate.studies import Validation

    for name in (_REPORT, *PLOTS):
        check_output(output / name, overwrite, [source, pairs or source])
    if perplexity_problems and not perplexity_model:
        raise ValueError("--perplexity-problems needs a model. Name one with --perplexity-model.")
    reading = ReadLog()
    named = {"model": model_column, "benchmark": benchmark_column, "domain": domain_column}
    named |= {"problem": problem_column, "correct": correct_column}
    traces = read_scored(read_traces(source, column, reading=reading), named, reading.notes)
    say(*reading.describe(), stderr=True)
    judged = read_pairs(pairs, traces) if pairs else None
    if judged is None and traces.correct.nunique() < 2:
        raise ValueError("There is nothing to compare. Give right and wrong verdicts (--correct-column), or --pairs.")
    output.mkdir(parents=True, exist_ok=True)

    tokenizer = tokenizer or perplexity_model
    tokenize = load_tokenizer(tokenizer) if tokenizer else str.split
    lengths = [len(tokenize(text)) for text in traces.text]
    baselines = pd.DataFrame({"tokens" if tokenizer else "words": lengths, "MTLD": traces.text.map(mtld)})
    if perplexity_model:
        perplexity = Perplexity(perplexity_model, perplexity_tokens, device)
        baselines["perplexity"] = measure_sample(traces, perplexity, perplexity_problems, seed)
    validation = Validation(traces, baselines, judged, resamples, seed)
    findings = validation.findings()

    counts = {"traces": len(traces), "right": int(sum(traces.correct == 1)), "wrong": int(sum(traces.correct == 0))}
    settings = {"signature": traces.signature[0] or None, "tokenizer": tokenizer, "resamples": resamples, "seed": seed}
    if perplexity_model:
        sample = {"problems": perplexity_problems, "traces": int(baselines.perplexity.count())}
        settings["perplexity"] = {"model": perplexity_model, "tokens": perplexity_tokens, **sample}
    report = to_json({**counts, **settings, "findings": [asdict(finding) for finding in findings]})
    _replace_all(output, {_REPORT: report.encode(), **draw_plots(validation, findings)}, PLOTS)

    say("{traces:,} traces: {right:,} right, {wrong:,} wrong.".format(**counts))
    say(f"Signature: {settings['signature'] or 'none in the file'}")
    _show(findings)
    say("")
    if not perplexity_model:
        say("Perplexity was left out: it needs --perplexity-model.")
    if all(finding.alpha is None for finding in findings):
        say("The sweep of alpha was left out: it needs the columns state_validity and transition_coherence.")
    say(f"Wrote the report and the plots to {output}.")


def _replace_all(folder: Path, contents: dict[str, bytes], outdated: Sequence[str]) -> None:
    """Replace no file until all are written, and then remove the `outdated` ones, which would pass for new."""
    with ExitStack() as drafts:
        for name, content in contents.items():
            file = drafts.enter_context(replacing(folder / name, binary=True))
            file.write(content)
            file.flush()
    for name in set(outdated) - set(contents):
        (folder / name).unlink(missing_ok=True)


def _show(findings: Sequence["Finding"]) -> None:
    for study, (title, unit, needs) in _STUDIES.items():
        own = [finding for finding in findings if finding.study == study and finding.alpha is None]
        if not own:
            say("", f"{title}: left out; it needs {needs}.")
            continue
        rows = []
        for scope in dict.fromkeys(finding.scope for finding in own):
            for index, finding in enumerate(f for f in own if f.scope == scope):
                interval = "-" if math.isnan(finding.low) else f"{finding.low:z.3f} to {finding.high:z.3f}"
                rows.append(
                    ["" if index else scope, finding.measure, f"{finding.value:z.3f}", interval, f"{finding.count:,}"]
                )
        show_table(title, ["scope", "measure", "value", "95% interval", unit], rows)
