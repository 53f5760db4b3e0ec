"""Text in, sentence spans out."""

from collections.abc import Sequence

from .builtin import VERSION, split_sentences
from .spacy_pipeline import SpacySegmenter
from .spans import Span

__all__ = ["Segmenter", "Span", "load_segmenter", "split_sentences"]


class BuiltinSegmenter:
    name = f"builtin@{VERSION}"

    def __call__(self, texts: Sequence[str]) -> list[list[Span]]:
        return [split_sentences(text) for text in texts]


Segmenter = BuiltinSegmenter | SpacySegmenter


def load_segmenter(name: str | None) -> Segmenter:
    return BuiltinSegmenter() if name is None else SpacySegmenter(name)
