"""Sentence boundaries from any spaCy pipeline."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..surrogates import scrubbed
from .spans import Span, spans_from_starts

if TYPE_CHECKING:
    from spacy.language import Language

# A parser needs about 10 kB of memory per character, so longer texts go through in parts.
_PART_CHARACTERS = 50_000
# The tokenizer is quadratic in the length of a run without white space. No word or number is this long.
_LONG_RUN = re.compile(r"(?<!\S)(\S{100})(\S{56,})")
_IRRELEVANT_FACTORIES = {"tagger", "morphologizer", "attribute_ruler", "lemmatizer", "ner", "entity_ruler", "textcat"}


class SpacySegmenter:
    """Splits texts with a spaCy pipeline, in batches, running only the components that boundaries need."""

    def __init__(self, name: str) -> None:
        import spacy

        try:
            self._nlp: Language = spacy.load(name)
        except OSError as error:
            raise OSError(
                f"Cannot load the spaCy pipeline {name!r}. Install it (`python -m spacy download {name}`), give its "
                "folder, or pass segmenter=None for the built-in segmenter."
            ) from error
        nlp = self._nlp
        # A custom component may read any annotation, so a pipeline that has one is left whole.
        factories = {pipe: nlp.get_pipe_meta(pipe).factory for pipe in nlp.pipe_names}
        if set(factories.values()) <= _IRRELEVANT_FACTORIES | {"tok2vec", "parser", "senter", "sentencizer"}:
            nlp.select_pipes(disable=[pipe for pipe, kind in factories.items() if kind in _IRRELEVANT_FACTORIES])
        if not nlp("It rains. We stay.").has_annotation("SENT_START"):
            raise ValueError(f"The spaCy pipeline {name!r} sets no sentence boundaries. Add a sentencizer or a parser.")
        self.name = f"{nlp.meta['lang']}_{nlp.meta['name']}@{nlp.meta['version']}({'+'.join(nlp.pipe_names)})"

    def __call__(self, texts: Sequence[str]) -> list[list[Span]]:
        parts = ((part, (index, offset)) for index, text in enumerate(texts) for offset, part in _parts(text))
        starts: list[list[int]] = [[] for _ in texts]
        with self._nlp.memory_zone():  # Otherwise the vocabulary keeps every token it has seen.
            for doc, (index, offset) in self._nlp.pipe(parts, as_tuples=True, batch_size=8):
                starts[index].extend(offset + sentence.start_char for sentence in doc.sents)
        return list(map(spans_from_starts, texts, starts))


def _parts(text: str) -> Iterator[tuple[int, str]]:
    """Yield parts that spaCy reads in linear time, with offsets. Only hostile or very long texts are altered."""
    text = _LONG_RUN.sub(lambda run: run[1] + " " * (len(run[2]) - 20) + run[2][-20:], scrubbed(text))
    start = 0
    while start < len(text):
        end = start + _PART_CHARACTERS
        if end < len(text):
            end = text.rfind("\n", start + _PART_CHARACTERS // 2, end) + 1 or end
        yield start, text[start:end]
        start = end
