"""Score the rows of a file that `score` wrote from its labels, so that no sentence is tagged twice."""

from collections.abc import Iterable, Sequence
from typing import cast

from ..elements import Element
from ..files import fields
from ..files.sources import is_scored
from ..files.traces import Trace
from ..rules import PAPER_RULES, score_labels
from ..runs.settings import RunSettings
from ..scorer import Sentence, TraceResult, TraceScorer
from ..signature import Signature


class StoredLabels:
    """Stands in for the `TraceScorer` that scored these traces."""

    alpha, rules = 0.7, PAPER_RULES  # `score` has no others.

    def __init__(self, traces: Sequence[Trace]) -> None:
        self.signature = Signature(traces[0].row.get("signature")).followed_by("labels:stored")
        self._traces = {hash(trace.reasoning): trace for trace in traces}

    def score(self, texts: Iterable[str]) -> list[TraceResult]:
        return [stored_result(self._traces[hash(text)]) for text in texts]


def stored_result(trace: Trace) -> TraceResult:
    """Return the result that a scored row's labels give. It is an error if they are not those of its text."""
    text = trace.reasoning
    sentences = []
    end = 0
    for sentence, labels in fields.labelled_sentences(trace.row):
        start = text.find(sentence, end)
        if start < 0 or text[end:start].strip():
            break
        end = start + len(sentence)
        sentences.append(Sentence(sentence, start, end, frozenset(map(Element, labels))))
    if text[end:].strip() or len(sentences) != len(trace.row["label"]):
        raise ValueError(
            f"{trace.row.place}: its labels are those of another text. Score the file again, or give the --column and "
            "--reasoning-tags that it was scored with."
        )
    return TraceResult(**vars(score_labels(sentence.labels for sentence in sentences)), sentences=sentences)


def stored_or_loaded(
    traces: Sequence[Trace], run: RunSettings, tagger: str | None, segmenter: str | None, device: str | None, dtype: str
) -> TraceScorer:
    """Return the labels that the traces hold, unless some lack them or the user names a scorer that differs."""
    signatures = {trace.row.get("signature") if is_scored(trace.row) else None for trace in traces}
    is_stored = len(signatures) == 1 and None not in signatures
    if tagger or segmenter or dtype != "auto" or not is_stored:
        scorer = run.load_scorer(tagger, segmenter, device, dtype)
        if signatures != {scorer.signature}:
            return scorer
    return cast(TraceScorer, StoredLabels(traces))
