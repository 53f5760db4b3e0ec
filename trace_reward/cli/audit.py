"""`trace-reward audit`."""

import math
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..rewards.length import LengthReward
from ..scorer import TraceScorer
from .options import DeviceOption, DtypeOption, SegmenterOption, TaggerOption, require_extra
from .reporting import figure, say, show_table, to_json

if TYPE_CHECKING:
    from ..analysis.audit.figures import Audit

_EXCERPT = 160  # Characters.
_TOLERANCE = 0.01  # TRL computes in float32, and dividing by a small deviation magnifies the rounding.


class Scaling(StrEnum):
    group = "group"
    batch = "batch"
    none = "none"


class Aggregation(StrEnum):
    sum_then_normalize = "sum_then_normalize"
    normalize_then_sum = "normalize_then_sum"


def audit(
    source: Annotated[
        Path, typer.Option("--input", help="A folder of TRL's completion logs, or JSON Lines, JSON, CSV or Parquet.")
    ],
    reward: Annotated[
        list[str] | None,
        typer.Option(
            help="NAME or NAME=WEIGHT, once per reward: a column, trace, guarded_trace, gated_trace, "
            "gated_guarded_trace, accuracy or length. By default every column named *_reward."
        ),
    ] = None,
    scale_rewards: Annotated[Scaling, typer.Option(help="As in GRPOConfig.")] = Scaling.group,
    multi_objective_aggregation: Annotated[
        Aggregation, typer.Option(help="As in GRPOConfig.")
    ] = Aggregation.sum_then_normalize,
    group_by: Annotated[
        list[str] | None, typer.Option(help="A column that a group shares; repeatable. By default prompt or question.")
    ] = None,
    num_generations: Annotated[
        int | None, typer.Option(min=2, help="Group this many consecutive rows instead.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="The column of completions.")] = None,
    correct_column: Annotated[str | None, typer.Option(help="Verdicts. By default correct or accuracy_reward.")] = None,
    gold_column: Annotated[str | None, typer.Option(help="Grade against this column instead.")] = None,
    tokenizer: Annotated[str | None, typer.Option(help="Count length in its tokens, not in words.")] = None,
    min_tokens: Annotated[int, typer.Option(help="Where a computed length reward reaches 1.")] = 64,
    max_tokens: Annotated[int, typer.Option(help="Where a computed length reward is back at 0.")] = 1024,
    suspects: Annotated[int, typer.Option(min=0, help="How many suspicious rollouts to list.")] = 5,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with the suspects' whole text.")] = False,
    tagger: TaggerOption = None,
    segmenter: SegmenterOption = None,
    device: DeviceOption = None,
    dtype: DtypeOption = "auto",
) -> None:
    """Show what a reward mix pays for, from saved rollouts."""
    require_extra("report", "pandas")
    from ..analysis.audit.figures import audit_rewards, check_groups
    from ..analysis.audit.saved_rollouts import SavedRollouts, parse_mix
    from ..analysis.baselines import load_tokenizer

    weights, length = parse_mix(reward or []), LengthReward(min_tokens=min_tokens, max_tokens=max_tokens)
    saved = SavedRollouts(
        source,
        column=column,
        group_by=group_by or [],
        num_generations=num_generations,
        correct_column=correct_column,
        gold_column=gold_column,
        tokenize=load_tokenizer(tokenizer) if tokenizer else None,
    )
    check_groups(saved.table.group)
    weights = weights or saved.logged_mix()
    rewards = saved.rewards(list(weights), lambda: TraceScorer(tagger, segmenter, device, dtype), length)
    result = audit_rewards(saved.table, rewards, weights, scale_rewards, multi_objective_aggregation, suspects)
    settings = {
        "scale_rewards": str(scale_rewards),
        "multi_objective_aggregation": str(multi_objective_aggregation),
        "length_unit": saved.length_unit,
    }
    if as_json:
        typer.echo(to_json({**settings, "sources": saved.sources, **asdict(result)}), nl=False)
        return
    for name, value in [*settings.items(), *saved.sources.items()]:
        say(f"{name}: {value}")
    _show(result)


def _show(result: "Audit") -> None:
    if not math.isnan(error := result.logged_advantage_error):
        differ = f"differ from the logged ones by up to {error:.2f}: this is not the run's mix, settings or grouping"
        say(f"These advantages {'match the logged ones' if error < _TOLERANCE else differ}.")
    show_table(
        f"{result.rollouts:,} rollouts in {sum(result.groups.values()):,} groups",
        ["groups", "count", "share of |advantage|"],
        ([kind, f"{n:,}", figure(result.advantage_by_group_kind[kind], ".1%")] for kind, n in result.groups.items()),
    )
    columns = {
        "weight": ("weight", "g"),
        "mean": ("mean", "z.3f"),
        "share": ("share", "z.1%"),
        "r length": ("length_correlation", "+z.2f"),
        "r correct": ("correctness_correlation", "+z.2f"),
        "wrong>right": ("wrong_outranks_right", ".1%"),
        "tied": ("tied", ".1%"),
    }
    show_table(
        f"Within groups ({result.right_wrong_pairs:,} pairs of a right and a wrong answer)",
        ["reward", *columns],
        (
            [row.name, *(figure(getattr(row, field), spec) for field, spec in columns.values())]
            for row in [*result.rewards, result.mix]
        ),
    )
    for suspect in result.suspects:
        say()
        say(f"{suspect.place}: advantage {suspect.advantage:+.2f}, mostly from {suspect.paid_most_by}")
        say(f"  Suspect: {', '.join(suspect.reasons)}")
        say(f"  {' '.join(suspect.text[:_EXCERPT].split())}{' ...' * (len(suspect.text) > _EXCERPT)}")
