"""`trace-reward audit`."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from ..analysis.audit.mix import Aggregation, Scaling, with_mix
from ..analysis.saved import SavedRewards, asked_name
from ..analysis.stored_labels import stored_or_loaded
from ..files import columns
from ..files.records import Record
from ..files.sources import ReadLog, is_scored
from ..monitoring.logged_step import excerpt
from ..rewards.mixes import MIXES
from ..runs.rollouts import group_rollouts, input_settings, read_input
from ..runs.settings import RunSettings
from ..user_code.loading import parse_weights
from . import options
from .reporting import say, show_table, to_json

_TROUBLE = 3  # The exit status. 1 and 2 are those of a mistake in the input or the options.
_EXCERPT = 240  # Characters.
_AS_TRAINED = "By default the mix's or the run's setting"


def audit(
    sources: Annotated[
        list[Path],
        typer.Option("--input", help="A policy's samples, or the folder of a run with log_completions."),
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
    reasoning_tags: options.ReasoningTagsOption = None,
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
        int | None,
        typer.Option(help="Where the length reward reaches 1. By default as in training: 64, or less if need be."),
    ] = None,
    max_tokens: Annotated[
        int | None,
        typer.Option(min=1, help="Your max_completion_length. By default the run's or the evaluation's, else 1024."),
    ] = None,
    last: Annotated[
        int | None, typer.Option(min=1, help="Audit only this many of the latest logged steps, against the whole run.")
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
    """Show what a mix of rewards would teach a policy, or whether a training run was healthy.

    It computes the advantages as TRL does, and says what each reward adds to them. On a run, it also makes the checks
    that RewardWatch makes during training. It needs the `report` extra.
    """
    options.require_extra("report", "pandas", "scipy")
    from ..analysis.audit.auditor import Auditor, parser, run_verdicts
    from ..analysis.audit.page import write_audit

    source = options.only_input(sources)
    grades = bool(gold_column or golds or regrade)
    if correct_column and grades:
        raise ValueError("--correct-column reads verdicts, so it cannot go with --gold-column, --golds or --regrade.")
    if html:
        options.check_output(html, overwrite, [source, golds or source])
    run = _with_given(input_settings(source, reasoning_tags), min_tokens=min_tokens, max_tokens=max_tokens)
    reading = ReadLog()
    traces = read_input(source, run, reading, column=column, prompt_column=prompt_column)
    logged = group_rollouts(traces, reading, run.num_generations, group_by or [], num_generations)
    if (strict or last) and not logged.is_run:
        raise ValueError(f"--strict and --last need two or more training steps, and {source} does not have them.")
    first = logged.traces[0].row
    if regrade and not golds and not columns.gold_columns(first, gold_column):
        raise ValueError(f"{source} holds no gold answers to regrade by. Give a table of them with --golds.")
    asked = parse_weights(reward or [], partial(asked_name, first=first))
    audited = with_mix(run, asked, mix, first)
    audited = _with_given(audited, scale_rewards=scale_rewards, multi_objective_aggregation=multi_objective_aggregation)
    parse, example = parser(logged, gold_column, golds, tokenizer, reading.notes)
    recomputed = ["accuracy", "gated_trace", "gated_guarded_trace"] if regrade else []
    sets_length = min_tokens is not None or max_tokens is not None
    if sets_length and example.tokens is not None:
        recomputed.append("length")
    elif sets_length:
        reading.notes.append("--min-tokens and --max-tokens had no effect. To count tokens, add --tokenizer.")
    if correct_column or grades:
        verdicts: list[str] | None = [first.column(correct_column)] if correct_column else []
    else:
        verdicts = run_verdicts(logged, audited, strict, reading.notes)
    scorer = partial(stored_or_loaded, logged.traces, run, tagger, segmenter, device, dtype)
    builder = SavedRewards(example, run, scorer, verdicts, recomputed, asked)
    has_labels = bool(tagger) or is_scored(first)
    report = Auditor(logged, parse, builder, audited, last, golds is not None, mix, has_labels).report(suspects)
    report |= {"notes": reading.describe() + report["notes"], "caveats": sorted(reading.caveats)}
    timeline = report["timeline"]

    if as_json:
        typer.echo(to_json(report | {"timeline": timeline and asdict(timeline)}), nl=False)
    else:
        _show(report)
    if html:
        write_audit(html, str(source), report)
        say(f"Wrote the page to {html}.", stderr=as_json)
    if strict and timeline.warnings:
        raise typer.Exit(_TROUBLE)


def _with_given(run: RunSettings, **flags: Any) -> RunSettings:
    return replace(run, **{name: value for name, value in flags.items() if value is not None})


def _show(report: Record) -> None:
    from ..analysis.audit.report import heading, provenance, tables

    def quoted(examples: list[Record]) -> list[str]:
        return [line for each in examples for line in ("", heading(each), f"  {excerpt(each['text'], _EXCERPT)}")]

    say(*(f"Warning: {line}" for line in report["caveats"]))
    if timeline := report["timeline"]:
        say(
            timeline.verdict,
            *(f"  Warning: {line}" for line in timeline.warnings),
            *filter(None, [timeline.advice]),
            "",
        )
    say(
        "What this mix of rewards teaches (95% intervals are in brackets):",
        *(f"- {line}" for line in report["findings"]),
    )
    say(*quoted(report["examples"]), "", *provenance(report))
    for table in tables(report):
        show_table(table.title, table.header, table.rows)
        say(*table.legend)
    if suspects := report["suspects"]:
        say(
            "",
            "These rollouts are reinforced although they are wrong, unusually short or repetitive:",
            *quoted(suspects),
        )
