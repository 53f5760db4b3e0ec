"""The built-in rules inside a spaCy pipeline: `nlp.add_pipe("trace_sentencizer")`. spaCy imports this module itself."""

from spacy.language import Language
from spacy.tokens import Doc

from .builtin import split_sentences


@Language.component("trace_sentencizer", assigns=["token.is_sent_start", "doc.sents"])
def trace_sentencizer(doc: Doc) -> Doc:
    starts = {span.start for span in split_sentences(doc.text)[1:]}
    for token in doc:
        token.is_sent_start = token.i == 0 or token.idx in starts
    return doc
