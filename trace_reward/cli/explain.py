"""`trace-reward explain`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from ..analysis.explain.comparison import Comparison, explain_side
from ..analysis.explain.page import write_comparison
from ..analysis.explain.selection import Selection, select_traces
from ..analysis.explain.terminal import print_comparison
from ..analysis.numbers import counted
from ..chat.delimiters import REASONING_TAGS, tag_names
from ..files.row import Row
from ..files.sources import ReadLog
from ..files.traces import trace_in
from ..runs.rollouts import input_settings, read_input
from ..runs.settings import RunSettings
from . import options
from .reporting import say

_DEFAULT_LIMIT = 5


def explain(
    sources: Annotated[
        list[Path] | None,
        typer.Option("--input", help="A file or folder of traces, as for score. Give two to compare two models."),
    ] = None,
    texts: Annotated[
        list[str] | None, typer.Option("--text", help="A trace itself, in place of --input. Give two to compare them.")
    ] = None,
    question: Annotated[
        str | None, typer.Option(help="The question that --text answers. The guarded reward needs it.")
    ] = None,
    ids: Annotated[
        list[str] | None,
        typer.Option("--id", help="Show the rows with this id. May be repeated. By default the first rows."),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, help=f"How many rows to show. By default {_DEFAULT_LIMIT}, or all that --id names."),
    ] = None,
    reward: Annotated[
        list[str] | None,
        typer.Option(
            help=f"A reward to show beside the score: {options.REWARD_CHOICES}. May be repeated. By default the "
            "training run's mix, else the rewards that the input holds."
        ),
    ] = None,
    column: options.ColumnOption = None,
    prompt_column: options.PromptColumnOption = None,
    reasoning_tags: options.ReasoningTagsOption = None,
    id_column: Annotated[
        str | None,
        typer.Option(
            help="The column that names rows, and pairs those of two files. By default id, else the position from 1; "
            "rows then pair up by their question if that pairs more."
        ),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(help="Write a self-contained page to this file, and print no traces.")
    ] = None,
    overwrite: options.OverwriteOption = False,
    tagger: options.RunTaggerOption = None,
    segmenter: options.SegmenterOption = None,
    device: options.DeviceOption = None,
    dtype: options.DtypeOption = "auto",
) -> None:
    """Show why a trace got its score and its reward, sentence by sentence.

    Each sentence is shown with its labels, the transitions into it and its share of the lost score. The rewards, each
    guard's penalty and every false calculation are shown too.
    """
    if bool(sources) == bool(texts) or len(sources or texts or []) > 2:
        raise ValueError("Give either --input FILE or --text TRACE. Give it once, or twice to compare two.")
    if html:
        options.check_output(html, overwrite, sources or [])
    if sources and question:
        raise ValueError("--question goes with --text. For --input, name the questions' column with --prompt-column.")
    reading = ReadLog()
    if sources:
        settings = {source: input_settings(source, reasoning_tags) for source in sources}
        read = partial(read_input, reading=reading, column=column, id_column=id_column, prompt_column=prompt_column)
        limit = limit or (None if ids else _DEFAULT_LIMIT)
        chosen = select_traces(sources, lambda path: read(path, settings[path]), ids or [], limit, bool(id_column))
        names = list(map(str, sources))
        runs = [settings[source] for source in sources]
    elif ids or limit or column or id_column or prompt_column:
        raise ValueError("--id, --limit and the column options select from --input, so they do not go with --text.")
    else:
        rows = [Row(f"Text {n}", {"completion": text, "question": question}) for n, text in enumerate(texts or [], 1)]
        run = RunSettings(reasoning_tags=tag_names(reasoning_tags or REASONING_TAGS))
        chosen = Selection(["1"], [[trace_in(row, 1, None, None, run.reasoning_tags)] for row in rows])
        names = [row.place for row in rows]
        runs = [run] * len(rows)

    scorer = runs[0].load_scorer(tagger, segmenter, device, dtype)
    other_scorers = dict.fromkeys(line for run in runs for line in run.other_scorer(scorer))
    say(*other_scorers, *sorted(reading.caveats), stderr=True)
    sides = [explain_side(*side, reward or [], scorer) for side in zip(names, chosen.traces, runs, strict=True)]
    comparison = Comparison(chosen.names, sides, scorer.signature, scorer.rules)
    if html:
        write_comparison(html, comparison)
        say(f"Wrote {counted(len(chosen.names), 'trace')} to {html}.")
    else:
        print_comparison(comparison, Console())
    if chosen.mismatched:
        say(f"Left out: {counted(chosen.mismatched, 'pair')} of rows with one id and different questions.")
    if chosen.not_shown:
        say(f"Not shown: {counted(chosen.not_shown, 'more trace')}. Raise --limit, or choose with --id.")
