"""Split text into sentence spans, by the built-in rules or with a spaCy pipeline."""

from collections.abc import Iterator, Sequence

from ..locks import cached_property
from .builtin import VERSION, split_sentences
from .spacy_pipeline import SpacySegmenter
from .spans import Span


class SplitText(str):
    """A text that keeps its split by the built-in rules, so that a scorer and the guards share one."""

    @cached_property
    def spans(self) -> list[Span]:
        return split_sentences(self)


class BuiltinSegmenter:
    """Splits texts with `split_sentences`, each only when its turn comes."""

    name = f"builtin@{VERSION}"

    def __call__(self, texts: Sequence[str]) -> Iterator[list[Span]]:
        return (text.spans if isinstance(text, SplitText) else split_sentences(text) for text in texts)


def load_segmenter(name: str | None) -> BuiltinSegmenter | SpacySegmenter:
    """The segmenter for a spaCy pipeline's name or folder, or the built-in one for None."""
    return BuiltinSegmenter() if name is None else SpacySegmenter(name)
