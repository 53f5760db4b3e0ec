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
from ..runs.rollouts import input_settings, read_input
from . import options
from .reporting import say, show_table, to_json

if TYPE_CHECKING:
    from ..analysis.validate.studies import Finding

_REPORT = "report.json"
_BOTH = "both right and wrong answers"
_STUDIES = {  # Each study's title, what it counts, and what it needs.
    "cell_correlation": (
        "Pearson's r with accuracy, over cells (a cell is one model on one benchmark)",
        "cells",
        "four cells that differ in accuracy",
    ),
    "auroc": ("AUROC: how often a right answer measures higher than a wrong one", "traces", _BOTH),
    "gap": ("Gap: the mean of right answers minus that of wrong ones", "traces", _BOTH),
    "judge_agreement": ("Agreement: how often the judge's winner measures higher", "pairs", "--pairs"),
}


def validate(
    sources: Annotated[
        list[Path],
        typer.Option("--input", help="Scored traces: the output of score, or the folder of an evaluation or a run."),
    ],
    output: Annotated[Path, typer.Option(help="The folder for report.json and the plots.")] = Path("validation"),
    pairs: Annotated[
        Path | None,
        typer.Option(
            help="A table of a judge's preferences. Its columns a and b hold the ids of scored rows, and winner "
            "holds a, b, tie, or an Arena-Hard label such as A>>B."
        ),
    ] = None,
    column: options.ColumnOption = None,
    reasoning_tags: options.ReasoningTagsOption = None,
    correct_column: options.CorrectColumnOption = None,
    model_column: Annotated[str | None, typer.Option(help="The column that names the model. By default model.")] = None,
    benchmark_column: Annotated[
        str | None, typer.Option(help="The column that names the benchmark. By default benchmark.")
    ] = None,
    domain_column: Annotated[
        str | None,
        typer.Option(help="The column by which results are broken down. By default domain, else the benchmark."),
    ] = None,
    problem_column: Annotated[
        str | None,
        typer.Option(
            help="The column that shows which traces answer the same problem. By default the first present of: "
            f"{', '.join(columns.PROBLEM)}."
        ),
    ] = None,
    tokenizer: Annotated[
        str | None,
        typer.Option(
            help="A tokenizer, by hub id or folder, that measures length. By default that of --perplexity-model, "
            "else length is counted in words."
        ),
    ] = None,
    perplexity_model: Annotated[
        str | None,
        typer.Option(
            help="A causal language model, by hub id or folder, whose perplexity is a baseline. By default "
            "perplexity is left out."
        ),
    ] = None,
    perplexity_tokens: Annotated[
        int, typer.Option(min=2, help="Measure perplexity on this many tokens at the start of each trace.")
    ] = 1024,
    perplexity_problems: Annotated[
        int | None,
        typer.Option(
            min=1, help="Measure perplexity on a sample of this many problems per benchmark. By default on all."
        ),
    ] = None,
    device: Annotated[
        str | None,
        typer.Option(help="Where the perplexity model runs: cpu, cuda, cuda:1 or mps. By default the best present."),
    ] = None,
    resamples: Annotated[
        int, typer.Option(min=100, help="How many bootstrap resamples make each 95% interval.")
    ] = 1000,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the bootstrap and of the sample. By default 0.")] = 0,
    overwrite: options.OverwriteOption = False,
) -> None:
    """Test whether TRACE follows correctness, or a judge, on your own scored traces.

    It compares TRACE with length, lexical diversity and perplexity, prints a table for each study, and writes
    report.json and plots. These are the paper's studies. To check a mix before training, use `audit`.
    It needs the `report` extra.
    """
    options.require_extra("report", "matplotlib", "pandas", "scipy")
    import pandas as pd

    from ..analysis.baselines import Perplexity, load_tokenizer, mtld
    from ..analysis.validate.plots import PLOTS, draw_plots
    from ..analysis.validate.scored_set import measure_sample, read_pairs, read_scored
    from ..analysis.validate.studies import Validation

    source = options.only_input(sources)
    for name in (_REPORT, *PLOTS):
        options.check_output(output / name, overwrite, [source, pairs or source])
    if perplexity_problems and not perplexity_model:
        raise ValueError("--perplexity-problems needs a model. Name one with --perplexity-model.")
    run = input_settings(source, reasoning_tags)
    reading = ReadLog()
    named = {"model": model_column, "benchmark": benchmark_column, "domain": domain_column}
    named |= {"problem": problem_column, "correct": correct_column}
    traces = read_scored(read_input(source, run, reading, column=column), run, named, reading.notes)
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
    findings, conclusion = validation.findings(), validation.conclusion()

    counts = {"traces": len(traces), "right": int(sum(traces.correct == 1)), "wrong": int(sum(traces.correct == 0))}
    settings = {"signature": traces.signature[0] or None, "tokenizer": tokenizer, "resamples": resamples, "seed": seed}
    if perplexity_model:
        sample = {"problems": perplexity_problems, "traces": int(baselines.perplexity.count())}
        settings["perplexity"] = {"model": perplexity_model, "tokens": perplexity_tokens, **sample}
    report = to_json(
        {"conclusion": conclusion, **counts, **settings, "findings": [asdict(finding) for finding in findings]}
    )
    _replace_all(output, {_REPORT: report.encode(), **draw_plots(validation, findings)}, PLOTS)

    say(f"Within one problem and model, as GRPO compares answers: {conclusion}", "")
    say("{traces:,} traces: {right:,} right, {wrong:,} wrong.".format(**counts))
    say(f"Signature: {settings['signature'] or 'none in the file'}")
    _show(findings)
    say("", "A right and a wrong answer are compared within one cell, unless the scope names the same problem.")
    say("MTLD is lexical diversity. Length controlled means that TRACE's slope on log length is subtracted.")
    if not perplexity_model:
        say("Perplexity was left out: it needs --perplexity-model.")
    if all(finding.alpha is None for finding in findings):
        say("Other values of alpha were not tried: that needs the columns state_validity and transition_coherence.")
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
