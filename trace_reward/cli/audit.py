"""`trace-reward audit`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..analysis.audit.mix import Aggregation, Scaling, choose_mix, parse_weights
from ..analysis.baselines import load_tokenizer
from ..analysis.run_settings import read_run_settings
from ..analysis.saved import SavedRewards
from ..files import columns
from ..files.sources import ReadLog
from ..files.traces import read_traces
from ..rewards.length import LengthReward
from ..rewards.mixes import MIXES
from . import options
from .reporting import say, show_table, to_json

if TYPE_CHECKING:
    from ..analysis.audit.report import Report
    from ..analysis.audit.timeline import Timeline

_TROUBLE = 3  # The exit status. 1 and 2 are those of a mistake in the input or the options.
_EXCERPT = 160  # Characters.
_AS_TRAINED = "By default the mix's or the run's setting"


def audit(
    source: Annotated[
        Path,
        typer.Option("--input", help="The folder of a run with log_completions, or anything else that score reads."),
    ],
    reward: Annotated[
        list[str] | None,
        typer.Option(
            help="A reward of the mix to audit, as NAME or NAME=WEIGHT. May be repeated. NAME is a numeric column, "
            f"{options.REWARD_CHOICES}. By default the run's mix, else every logged reward at weight 1."
        ),
    ] = None,
    mix: Annotated[
        str | None, typer.Option(help=f"Audit a named mix, with its settings: {', '.join(MIXES)}. --reward adds to it.")
    ] = None,
    scale_rewards: Annotated[
        Scaling | None, typer.Option(help=f"How advantages are scaled, as in GRPOConfig. {_AS_TRAINED}, else group.")
    ] = None,
    multi_objective_aggregation: Annotated[
        Aggregation | None,
        typer.Option(help=f"How rewards are combined, as in GRPOConfig. {_AS_TRAINED}, else sum_then_normalize."),
    ] = None,
    group_by: Annotated[
        list[str] | None,
        typer.Option(
            help="A column whose value the rollouts of one group share. May be repeated. By default a group shares "
            "its step and its prompt."
        ),
    ] = None,
    num_generations: Annotated[
        int | None, typer.Option(min=2, help="Group this many consecutive rows of a step, in place of --group-by.")
    ] = None,
    column: options.ColumnOption = None,
    prompt_column: options.PromptColumnOption = None,
    correct_column: options.CorrectColumnOption = None,
    gold_column: Annotated[
        str | None, typer.Option(help="Grade the answers against this column, and read no verdicts.")
    ] = None,
    golds: Annotated[
        Path | None,
        typer.Option(
            help="A table of questions and gold answers to grade against. A few are enough to show how often a "
            "group's commonest answer is right."
        ),
    ] = None,
    regrade: Annotated[
        bool,
        typer.Option("--regrade", help="Grade against the logged gold answers again, and recompute the gated rewards."),
    ] = False,
    tokenizer: Annotated[
        str | None,
        typer.Option(
            help="A tokenizer, by hub id or folder, that measures length. By default length is read from the column "
            "completion_ids or tokens, else counted in words."
        ),
    ] = None,
    min_tokens: Annotated[
        int | None, typer.Option(help="Where a computed length reward reaches 1. By default the run's, else 64.")
    ] = None,
    max_tokens: Annotated[
        int | None, typer.Option(help="Where a computed length reward is 0 again. By default the run's, else 1024.")
    ] = None,
    last: Annotated[
        int | None, typer.Option(min=1, help="Audit only this many of the latest logged steps. By default all.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help=f"Exit with status {_TROUBLE} if the run shows a sign of trouble.")
    ] = False,
    suspects: Annotated[
        int,
        typer.Option(
            min=0, help="How many rollouts to list that the mix favours though they are wrong, short or repetitive."
        ),
    ] = 5,
    as_json: Annotated[bool, typer.Option("--json", help="Print all figures as JSON, in place of the report.")] = False,
    html: Annotated[Path | None, typer.Option(help="Also write a self-contained page with plots to this file.")] = None,
    overwrite: options.OverwriteOption = False,
    tagger: options.RunTaggerOption = None,
    segmenter: options.SegmenterOption = None,
    device: options.DeviceOption = None,
    dtype: options.DtypeOption = "auto",
) -> None:
    """Show whether a training run was healthy, and what its rewards taught.

    It computes the advantages as TRL does, shows each reward's part in them, and compares the first third of the steps
    with the last. It can also show what the same rollouts would have taught under another mix. It needs the `report`
    extra.
    """
    options.require_extra("report", "pandas", "scipy")
    from ..analysis.audit.majority import match_golds
    from ..analysis.audit.page import write_audit
    from ..analysis.audit.report import build_report
    from ..analysis.audit.saved_rollouts import SavedRollouts
    from ..analysis.audit.timeline import latest_steps

    grades = bool(gold_column or golds or regrade)
    if correct_column and grades:
        raise ValueError("--correct-column reads verdicts, so it cannot go with --gold-column, --golds or --regrade.")
    if html:
        options.check_output(html, overwrite, [source, golds or source])
    run, reading = read_run_settings(source), ReadLog()
    if min_tokens is not None or max_tokens is not None:
        shortest = run.length.min_tokens if min_tokens is None else min_tokens
        run = replace(run, length=LengthReward(min_tokens=shortest, max_tokens=max_tokens or run.length.max_tokens))
    traces = read_traces(source, column, prompt_column=prompt_column, reading=reading)
    saved = SavedRollouts(
        latest_steps(traces, last) if last else traces,
        run,
        group_by=group_by or [],
        num_generations=num_generations,
        gold_column=gold_column,
        tokenize=load_tokenizer(tokenizer) if tokenizer else None,
        reading=reading,
    )
    first = saved.first.row
    if golds:
        saved.give_golds(match_golds(golds, saved.rollouts))
    elif regrade and not columns.gold_columns(first, gold_column):
        raise ValueError(f"{source} holds no gold answers to regrade by. Give a table of them with --golds.")
    chosen = choose_mix(reward or [], mix, run, first)
    chosen = replace(
        chosen,
        scale_rewards=str(scale_rewards or chosen.scale_rewards),
        aggregation=str(multi_objective_aggregation or chosen.aggregation),
    )
    verdicts = [first.column(correct_column)] if correct_column else [] if grades else saved.verdict_columns()
    builder = SavedRewards(
        saved.first,
        run,
        lambda: run.load_scorer(tagger, segmenter, device, dtype),
        verdicts,
        regrade,
        parse_weights(reward or []),
    )
    report = build_report(saved, builder, chosen, run, suspects, vote=golds is not None)
    report.notes[:0] = reading.describe()
    if strict and not report.timeline:
        raise ValueError(f"--strict compares early steps with late ones, but {source} has fewer than two steps.")

    if as_json:
        typer.echo(to_json(report.as_dict()), nl=False)
    else:
        _show(report)
    if html:
        write_audit(html, str(source), report)
        say(f"Wrote the page to {html}.", stderr=as_json)
    if strict and report.timeline and report.timeline.warnings:
        raise typer.Exit(_TROUBLE)


def _show(report: "Report") -> None:
    say(*report.provenance, *report.notes)
    for table in report.tables:
        show_table(table.title, table.header, table.rows)
        say(*table.legend)
    if report.majority:
        say("", str(report.majority))
    if report.audit.suspects:
        say("", "The mix favours these rollouts, though they are wrong, short or repetitive:")
    for suspect in report.audit.suspects:
        excerpt = " ".join(suspect.text[:_EXCERPT].split()) + " ..." * (len(suspect.text) > _EXCERPT)
        say("", suspect.heading, f"  Suspect: {', '.join(suspect.reasons)}", f"  {excerpt}")
    if report.timeline:
        _show_timeline(report.timeline)


def _show_timeline(timeline: "Timeline") -> None:
    from ..analysis.audit.measures import CAPTIONS

    rows = [
        [f"{curve.family.lower()}: {curve.name}", curve.format(curve.early), curve.format(curve.late), curve.drift]
        for curve in timeline.curves
    ]
    show_table("The first third of the steps against the last", ["measure", "early", "late", "drift"], rows)
    say("drift: whether the measure rose or fell by enough to matter, and by more than chance would give.")
    say(*(f"{family.lower()}: {caption}." for family, caption in CAPTIONS.items()))
    say("", timeline.verdict, *(f"  Warning: {line}" for line in timeline.warnings))
    say(*(f"  {line}" for line in timeline.changes))
    if timeline.advice:
        say(timeline.advice)
