"""A sentence's place in its text."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Span:
    """`text` is `source[start:end]`, with no white space at either end."""

    text: str
    start: int
    end: int


def stripped_span(source: str, start: int, end: int) -> Span:
    piece = source[start:end].lstrip()
    start = end - len(piece)
    piece = piece.rstrip()
    return Span(piece, start, start + len(piece))
