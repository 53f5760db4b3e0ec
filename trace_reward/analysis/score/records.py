"""Score traces into the records of an output file."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ...files import columns
from ...files.questions import OPTION_COLUMNS, has_options
from ...files.records import FORMAT_VERSION, Record
from ...files.scores import PLACES
from ...files.traces import Trace
from ...files.verdicts import verdict_columns
from ...rewards.base import Reward
from ...rewards.batch import Batch
from ...rewards.guard_report import GuardReport
from ...rewards.guarded import GuardedTraceReward
from ...scorer import TraceResult, TraceScorer
from ..penalties import false_calculations, guard_penalties
from ..saved import saved_rollout

ADDED_COLUMNS = (*columns.SCORED, "signature", "format_version", "guards", "interrupted")

# Enough to fill a GPU, and little to lose to an interrupt.
BATCH_ROWS = 512
_BATCH_CHARACTERS = 250_000
_NOTES = ("gold", "cut_off", "verifier", "evaluation")


@dataclass(frozen=True)
class Scoring:
    """Turns traces into records.

    Attributes:
        keeps_columns: Whether a record is the input's whole row, and not the authors' record.
        settings: What each record holds so that a later command reads its text in the same way.
        rewards: Those to compute beside the score, by name.
        guarded: The reward whose guards the records explain.
    """

    scorer: TraceScorer
    keeps_columns: bool
    settings: Record
    rewards: Mapping[str, Reward]
    guarded: GuardedTraceReward | None

    @property
    def signatures(self) -> dict[str, str]:
        """The signature of each reward that is computed."""
        return {reward.__name__: reward.signature for reward in (*self.rewards.values(), self.guarded) if reward}

    def records(self, traces: list[Trace]) -> list[Record]:
        """Score one batch."""
        results = self.scorer.score(trace.reasoning for trace in traces)
        build = self._whole_row if self.keeps_columns else _authors_record
        records = [build(trace, result) | self.settings for trace, result in zip(traces, results, strict=True)]
        rollouts = [saved_rollout(trace) for trace in traces] if self.rewards or self.guarded else []
        batch = Batch(rollouts)
        for name, reward in ((reward.__name__, reward) for reward in self.rewards.values()):
            for record, given in zip(records, reward.results(batch), strict=True):
                record |= {kept_name(name, record, [name]): record[name]} if name in record else {}
                record[name] = _rounded(given.value)
        if self.guarded:
            reports = self.guarded.explain(rollouts)
            for record, trace, result, report in zip(records, traces, results, reports, strict=True):
                record["guards"] = _guards(trace, result, report)
        return records

    def _whole_row(self, trace: Trace, result: TraceResult) -> Record:
        values = trace.row.values
        return {kept_name(name, values): value for name, value in values.items()} | {
            "score": result.score,
            "state_validity": _rounded(result.state_validity),
            "transition_coherence": _rounded(result.transition_coherence),
            "num_sentences": len(result.sentences),
            "label": _labels(result),
            "signature": self.scorer.signature,
            "format_version": FORMAT_VERSION,
        }


def kept_name(column: str, values: dict[str, Any], added: Collection[str] = ADDED_COLUMNS) -> str:
    """Return the name under which an input's column is kept: its own `score` becomes `input_score`."""
    if column in added:
        while column in values:
            column = f"input_{column}"
    return column


def batches(groups: Iterable[Sequence[Trace]]) -> Iterator[list[Trace]]:
    """Join groups of traces into batches of bounded size."""
    batch: list[Trace] = []
    characters = 0
    for group in groups:
        batch += group
        characters += sum(len(trace.reasoning) for trace in group)
        if len(batch) >= BATCH_ROWS or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _authors_record(trace: Trace, result: TraceResult) -> Record:
    """Return the authors' four keys and, if the row can be judged or compared, what the other commands read of it."""
    row = trace.row
    record = {"id": trace.id, "label": _labels(result), "num_sentences": len(result.sentences), "score": result.score}
    notes = filter(None, (columns.logged_note(row, name) for name in _NOTES))
    judges = (*columns.VERDICT, *verdict_columns([row]), *columns.GOLD)
    judging = [*filter(row.find, judges), *notes, *columns.reward_columns(row)]
    if judging or row.find("model"):
        record |= {name: row[name] for name in (*columns.CONTEXT, *judging) if row.find(name)}
        record |= {name: row[name] for name in OPTION_COLUMNS if row.find(name) and has_options(row)}
        record |= {} if trace.prompt in (None, row.get("question")) else {"prompt": trace.prompt}
        record |= {"reply": trace.parts.answer} if trace.parts.has_thought else {}
    return record


def _guards(trace: Trace, result: TraceResult, report: GuardReport) -> Record:
    return {
        "guarded_score": _rounded(report.value),
        "charges": [asdict(each) | {"amount": _rounded(each.amount)} for each in guard_penalties(report, result)],
        "false_calculations": [asdict(false) for false in false_calculations(trace.reasoning, result)],
    }


def _labels(result: TraceResult) -> list[dict[str, list[str]]]:
    return [{sentence.text: sorted(map(str, sentence.labels))} for sentence in result.sentences]


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, PLACES)
