"""`trace-reward score`."""

import hashlib
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice, zip_longest
from math import nan
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer
from tqdm import tqdm

from ..analysis.numbers import figure
from ..analysis.saved import ColumnReward, logged_rewards, rewards_alone, saved_rollout
from ..analysis.score.records import ADDED_COLUMNS, Scoring, batches, kept_name
from ..analysis.score.summary import Summary, known
from ..chat.delimiters import REASONING_TAGS
from ..files.records import as_json
from ..files.scores import SUFFIXES, Journal, keeps_columns
from ..files.sources import ReadLog
from ..files.traces import Trace
from ..runs.rollouts import input_settings, read_input
from ..runs.settings import RunSettings
from ..scorer import TraceScorer
from . import options
from .reporting import say, show_table


def score(
    sources: Annotated[
        list[Path],
        typer.Option(
            "--input",
            help="What to score: a table (JSON Lines, JSON, CSV, TSV or Parquet), a training run's folder, or the "
            "files of lm-eval, Inspect, lighteval, verl or OpenAI's API.",
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            help="The file to write: .json for the format of the paper's scorer, or .jsonl to keep the input's "
            "columns. By default output/NAME.json, after the input's name."
        ),
    ] = None,
    column: options.ColumnOption = None,
    prompt_column: options.PromptColumnOption = None,
    reasoning_tags: options.ReasoningTagsOption = None,
    reward: Annotated[
        list[str] | None,
        typer.Option(
            help=f"A reward to compute beside the score: {options.REWARD_CHOICES}. May be repeated. Other rewards "
            "that the input holds are carried over."
        ),
    ] = None,
    overwrite: options.OverwriteOption = False,
    # The authors call it --model.
    tagger: Annotated[str | None, options.scorer_option("--tagger", "--model", help=options.RUN_TAGGER_HELP)] = None,
    segmenter: options.SegmenterOption = None,
    device: options.DeviceOption = None,
    dtype: options.DtypeOption = "auto",
) -> None:
    """Give every trace in a file its TRACE score.

    It writes each trace's score and labelled sentences, and prints the means by model and benchmark. If it is stopped,
    the same command resumes.
    """
    source = options.only_input(sources)
    output = output or Path("output", f"{_stem(source)}.json")
    if output.suffix.lower() not in SUFFIXES:
        raise ValueError(f"--output must end in {' or '.join(SUFFIXES)}, got {output}.")
    journal = Journal(output)
    options.check_output(output, overwrite or journal.holds_output(), [source])

    run = input_settings(source, reasoning_tags)
    read = partial(read_input, source, run, column=column, prompt_column=prompt_column)
    digests = _survey(read, keeps_columns(output))
    total = len(digests)

    def traces() -> Iterator[Trace]:
        return _unchanged(read(), digests, source)

    scorer = run.load_scorer(tagger, segmenter, device, dtype)
    scoring = _scoring(next(traces()), scorer, run, reward or [], keeps_columns(output))
    work = {
        "input": digests[-1].hex(),
        "signature": scorer.signature,
        "rewards": scoring.signatures,
        **scoring.settings,
    }

    with journal.locked():
        if done := journal.start(work, overwrite):
            say(f"Resuming after the {done:,} rows in {journal.path}.", stderr=True)
        try:
            with _termination_as_interrupt(), tqdm(desc="Scoring", total=total, initial=done, unit="row") as bar:
                for batch in batches([trace] for trace in islice(traces(), done, None)):
                    journal.append(scoring.records(batch))
                    bar.update(len(batch))
                summary = Summary(traces(), journal.records(), run, scoring.signatures)
                journal.publish(scorer.signature)
        except KeyboardInterrupt:
            _publish_interrupted(journal, scorer.signature, total)
            raise typer.Exit(130) from None
        except OSError as error:
            error.add_note(f"The finished rows are in {journal.path}. Run the same command to resume.")
            raise

    scores = known(chain(*summary.cells.values()), "TRACE")
    empty = total - len(scores)
    left_out = f" (leaving out {empty:,} without a sentence)" if empty else ""
    say(f"Wrote {total:,} rows to {output}.")
    say(f"Mean score: {fmean(scores or [0]):.6f}{left_out}")
    say(f"Signature: {scorer.signature}")
    _show_summary(summary)


def _stem(source: Path) -> str:
    if source.is_dir():
        return source.resolve().name
    return Path(source.stem).stem if source.suffix.lower() == ".gz" else source.stem


def _digested(traces: Iterable[Trace]) -> Iterator[tuple[Trace, bytes]]:
    """Yield each trace with a digest of all the rows up to it."""
    content = hashlib.sha256()
    for trace in traces:
        content.update(repr((trace.row.values, trace.completion, trace.prompt)).encode())
        yield trace, content.digest()


def _survey(read: Callable[..., Iterable[Trace]], keeps_columns: bool) -> list[bytes]:
    """Digest the rows. Reading them all first costs little, and shows a bad one before a model loads."""
    reading, digests = ReadLog(), []
    renamed: dict[str, str] = {}
    for trace, digest in _digested(read(reading=reading)):
        digests.append(digest)
        values = trace.row.values
        renamed |= {name: kept_name(name, values) for name in ADDED_COLUMNS if keeps_columns and name in values}
    kept = (f"The input's column {name!r} is kept as {new_name!r}." for name, new_name in renamed.items())
    say(*reading.describe(), *kept, stderr=True)
    return digests


def _unchanged(traces: Iterable[Trace], digests: list[bytes], source: Path) -> Iterator[Trace]:
    """Yield the traces, and stop before the first that is not what the survey read."""
    for number, (found, expected) in enumerate(zip_longest(_digested(traces), digests), start=1):
        if found is None or found[1] != expected:
            raise ValueError(
                f"{source} changed at row {number:,} while it was read. Wait until it is written, or score a copy, "
                "and pass --overwrite to start again."
            )
        yield found[0]


def _scoring(first: Trace, scorer: TraceScorer, run: RunSettings, names: list[str], keeps_columns: bool) -> Scoring:
    """Decide what is computed. The other rewards that the input holds are only carried over."""
    say(*run.other_scorer(scorer), stderr=True)
    settings = {} if first.tags == REASONING_TAGS else {"reasoning_tags": as_json(first.tags)}
    if not (shown := names or logged_rewards(first.row)):
        return Scoring(scorer, keeps_columns, settings, {}, None)
    builder, rewards = rewards_alone(saved_rollout(first), run, scorer, names)
    say(*(f"{name}: {source}" for name, source in builder.sources.items()), stderr=True)
    computed = {name: reward for name, reward in rewards.items() if not isinstance(reward, ColumnReward)}
    return Scoring(scorer, keeps_columns, settings, computed, builder.guarded(shown))


def _publish_interrupted(journal: Journal, signature: str, total: int) -> None:
    """Write the finished rows, marked as interrupted, unless that would replace a whole output."""
    holder, done = journal.path, sum(1 for _ in journal.records())
    if done and (not journal.output.exists() or journal.holds_output()):
        journal.publish(signature, interrupted=True)
        holder = journal.output
    say(f"Interrupted: {holder} holds the first {done:,} of {total:,} rows. Rerun to resume.", stderr=True)


def _show_summary(summary: Summary) -> None:
    say(*summary.notes, stderr=True)
    names = dict.fromkeys(name for own in summary.cells.values() for figures in own for name in figures)
    rows = []
    for cell, own in sorted(summary.cells.items()):
        means = (figure(fmean(known(own, name) or [nan]), ".1f" if name == "sentences" else ".3f") for name in names)
        rows.append([" on ".join(filter(None, cell)) or "all", f"{len(own):,}", *means])
    show_table("Means by model", ["model", "rows", *names], rows)


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """Treat SIGTERM, with which a scheduler ends a job, like Ctrl-C."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
