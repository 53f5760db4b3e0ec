"""A sentence's place in its text."""

from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True, slots=True)
class Span:
    """A sentence and its offsets: `text` is `source[start:end]`, with no white space at either end."""

    text: str
    start: int
    end: int


def spans_from_starts(source: str, starts: list[int]) -> list[Span]:
    """Cut a text at the sentences' starts. The first sentence also takes whatever lies before it."""
    spans = []
    for start, end in pairwise([0, *starts[1:], len(source)]):
        piece = source[start:end].lstrip()
        if text := piece.rstrip():
            spans.append(Span(text, end - len(piece), end - len(piece) + len(text)))
    return spans
