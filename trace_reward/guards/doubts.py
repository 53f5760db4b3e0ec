"""Doubts and checks. The paper's formula charges for each; the guarded score leaves them out, unless they stall."""

from collections.abc import Sequence

from ..elements import HESITANT, LabelSet, is_doubt
from ..text.tokens import Words
from .parsed_trace import ParsedTrace
from .question import Kind

_FREE_HESITATION = 3  # Sentences such as "Hmm, wait.", with no work between them.
_POINTED_DOUBT = 0.5  # What a verdict counts for, or a doubt that names a part of the question.


def stalls(trace: ParsedTrace, labels: Sequence[LabelSet], idle: Sequence[bool]) -> list[bool]:
    """Flag the doubts that go on and on. Only work ends a run of them, and in a word problem work has a number."""
    said: set[Words] = set()
    hesitation = 0.0
    flags = []
    for sentence, own, is_idle in zip(trace.sentences, labels, idle, strict=True):
        if not is_doubt(own):
            is_work = "0" in sentence.shape or trace.question.kind is not Kind.ARITHMETIC
            hesitation = 0 if is_work and not is_idle else hesitation
        elif sentence.is_formula and sentence.words not in said:
            hesitation = 0
        else:
            is_pointed = HESITANT.isdisjoint(own) or not sentence.terms.isdisjoint(trace.question.terms)
            hesitation += _POINTED_DOUBT if is_pointed else 1
        flags.append(is_doubt(own) and hesitation > _FREE_HESITATION)
        said.add(sentence.words)
    return flags
