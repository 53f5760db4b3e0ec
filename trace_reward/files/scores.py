"""Score a stream of traces into a file, a batch at a time."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TextIO

from ..scorer import TraceResult, TraceScorer
from .traces import Trace

FORMAT_VERSION = 1
ADDED_COLUMNS = (
    "score",
    "state_validity",
    "transition_coherence",
    "num_sentences",
    "label",
    "signature",
    "format_version",
)

_PLACES = 6  # As in the authors' scorer.
# Enough to fill a GPU, and little to lose to an interrupt.
_BATCH_ROWS = 512
_BATCH_CHARACTERS = 250_000


@dataclass
class Totals:
    rows: int = 0
    empty: int = 0
    score_sum: float = 0.0

    @property
    def mean_score(self) -> float:
        """Traces without a sentence are left out, as in the authors' scorer."""
        return round(self.score_sum / max(self.rows - self.empty, 1), _PLACES)


class JsonLinesWriter:
    """Each input row with `ADDED_COLUMNS`."""

    def __init__(self, file: TextIO, signature: str) -> None:
        self.file, self.signature, self.totals = file, signature, Totals()

    def write(self, trace: Trace, result: TraceResult) -> None:
        self.file.write(self._text(trace, result))
        self.totals.rows += 1
        self.totals.empty += not result.sentences
        self.totals.score_sum += result.score

    def finish(self, interrupted: bool) -> None:
        self.file.flush()

    def _text(self, trace: Trace, result: TraceResult) -> str:
        values = trace.row.values
        record = {kept_name(name, values): value for name, value in values.items()} | {
            "score": round(result.score, _PLACES),
            "state_validity": round(result.state_validity, _PLACES),
            "transition_coherence": round(result.transition_coherence, _PLACES),
            "num_sentences": len(result.sentences),
            "label": _labels(result),
            "signature": self.signature,
            "format_version": FORMAT_VERSION,
        }
        return _json(record) + "\n"


class AuthorsWriter(JsonLinesWriter):
    """The authors' one JSON document, with its totals last so that it too can be streamed."""

    def __init__(self, file: TextIO, signature: str) -> None:
        super().__init__(file, signature)
        file.write('{"results": [\n')

    def finish(self, interrupted: bool) -> None:
        ending = {
            "total_samples": self.totals.rows,
            "mean_score": self.totals.mean_score,
            "signature": self.signature,
            "format_version": FORMAT_VERSION,
            **({"interrupted": True} if interrupted else {}),
        }
        self.file.write(f"\n], {_json(ending).removeprefix('{')}\n")
        super().finish(interrupted)

    def _text(self, trace: Trace, result: TraceResult) -> str:
        record = {
            "id": trace.id,
            "label": _labels(result),
            "num_sentences": len(result.sentences),
            "score": round(result.score, _PLACES),
        }
        return (",\n" if self.totals.rows else "") + _json(record)


WRITERS = {".json": AuthorsWriter, ".jsonl": JsonLinesWriter}


def write_scores(
    traces: Iterable[Trace], scorer: TraceScorer, writer: JsonLinesWriter, advance: Callable[[int], None]
) -> None:
    """Whatever ends it, the file is left valid and holds every finished row."""
    interrupted = True
    try:
        for batch in _batches(traces):
            for trace, result in zip(batch, scorer.score(trace.reasoning for trace in batch), strict=True):
                writer.write(trace, result)
            writer.file.flush()
            advance(len(batch))
        interrupted = False
    finally:
        writer.finish(interrupted)


def kept_name(column: str, values: dict[str, Any]) -> str:
    """An input's own `score` or `label` is kept as `input_score` or `input_label`."""
    if column in ADDED_COLUMNS:
        while column in values:
            column = f"input_{column}"
    return column


def _batches(traces: Iterable[Trace]) -> Iterator[list[Trace]]:
    batch: list[Trace] = []
    characters = 0
    for trace in traces:
        batch.append(trace)
        characters += len(trace.reasoning)
        if len(batch) >= _BATCH_ROWS or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _labels(result: TraceResult) -> list[dict[str, list[str]]]:
    return [{sentence.text: sorted(map(str, sentence.labels))} for sentence in result.sentences]


def _json(record: dict[str, Any]) -> str:
    return json.dumps(_finite(record), ensure_ascii=False, default=str)


def _finite(value: Any) -> Any:
    """JSON has no NaN, which is how TRL logs a reward of `None`."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
