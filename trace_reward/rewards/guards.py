"""The tests behind the guarded reward. They read words and numbers, and know no phrases and no gold answer."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from ..grading.extraction import find_answers, stated_values
from ..grading.numbers import parse_number
from ..segmentation import split_sentences
from ..tagging.layout import strip_layout

Tokens = tuple[str, ...]

_TOKEN = re.compile(r"\\[a-z]+|\d+(?:,\d{3})*+(?:\.\d+)?|[\u3040-\u9fff]|[^\W\d_]+(?:['’][a-z]+)?|[=<>+*/^]")
_STEM_LETTERS = 5

_COPIED_RUN = 2  # Consecutive sentences said before, word for word, here or in the question.
_TEMPLATE_RUN = 6  # Consecutive sentences said before, numbers aside.
_TEMPLATE_USES = 3
_LOOP_USES = 2  # Of one pair of templates in a row.
_UNGROUNDED_RUN = 4
_OVERLAP_RAMP = (0.2, 0.45)


def tokenize(text: str) -> Tokens:
    tokens = _TOKEN.findall(strip_layout(text).lower())
    return tuple(_canonical(token) if token[0].isdigit() else token for token in tokens)


def _canonical(number: str) -> str:
    return (number.rstrip("0").rstrip(".") if "." in number else number).replace(",", "")


def template(tokens: Tokens) -> Tokens:
    return tuple("0" if token[0].isdigit() else token for token in tokens)


@cache
def _stop_words() -> frozenset[str]:
    from spacy.lang.en.stop_words import STOP_WORDS

    return frozenset(STOP_WORDS) | frozenset("=<>+*/^")


def terms(tokens: Tokens) -> set[str]:
    """Numbers, and the stems of words that carry meaning."""
    return {
        token if token[0].isdigit() else token.partition("'")[0].removesuffix("s")[:_STEM_LETTERS]
        for token in set(tokens) - _stop_words()
    } - {""}


@dataclass(frozen=True)
class Question:
    sentences: frozenset[Tokens]
    terms: frozenset[str]

    @classmethod
    def read(cls, text: str) -> "Question":
        sentences = frozenset(tokenize(span.text) for span in split_sentences(text))
        return cls(sentences, frozenset().union(*map(terms, sentences)))


def _in_runs(flags: Sequence[bool], length: int) -> list[bool]:
    runs = (list(run) for _, run in groupby(flags))
    return [flag and len(run) >= length for run in runs for flag in run]


def repeated(sentences: Sequence[Tokens], question: Question) -> list[bool]:
    """Which sentences go round in a loop. Honest working repeats a line now and then, and walks through the givens."""
    unused = {term for term in question.terms if term[0].isdigit()}
    said = set(question.sentences)
    templates: Counter[Tokens] = Counter()
    pairs: Counter[tuple[Tokens, Tokens]] = Counter()
    copied, reworded, overused = [], [], []
    previous: Tokens = ()
    for tokens in sentences:
        shape = template(tokens)
        stale = unused.isdisjoint(tokens)
        unused.difference_update(tokens)
        copied.append(tokens in said)
        reworded.append(stale and templates[shape] > 0)
        looping = templates[shape] >= _TEMPLATE_USES or pairs[previous, shape] >= _LOOP_USES
        overused.append(stale and looping)
        said.add(tokens)
        templates[shape] += 1
        pairs[previous, shape] += 1
        previous = shape
    tests = (_in_runs(copied, _COPIED_RUN), _in_runs(reworded, _TEMPLATE_RUN), _in_runs(overused, 2))
    return [any(flags) for flags in zip(*tests, strict=True)]


def ungrounded(sentences: Sequence[Tokens], question: Question) -> list[bool]:
    """Which sentences lie in a stretch that uses no term of the question, and no number worked out from it."""
    known = set(question.terms)
    adrift = []
    for tokens in sentences:
        found = terms(tokens)
        adrift.append(known.isdisjoint(found))
        if not adrift[-1]:
            known.update(term for term in found if term[0].isdigit())
    return _in_runs(adrift, min(_UNGROUNDED_RUN, len(sentences)))


def relevance(sentences: Sequence[Tokens], question: Question) -> float:
    """A ramp over the share of the question's terms that the reasoning uses, or of its own that are the question's.

    The greater share counts, because instructions in a prompt dilute the first, and a long thought the second.
    """
    uses = [term for tokens in sentences for term in terms(tokens)]
    shared = [term for term in uses if term in question.terms]
    overlap = max(len(set(shared)) / len(question.terms), len(shared) / max(len(uses), 1))
    low, high = _OVERLAP_RAMP
    return min(1.0, max(0.0, (overlap - low) / (high - low)))


def reaches_answer(sentences: Sequence[Tokens], answer: str) -> bool:
    """False if the reply's own answer is a plain number that the reasoning never writes."""
    found = find_answers(answer, strict=False, cut_off=False)
    values = [value for last in found[-1:] if len(last.text) < 200 for value in stated_values(last)]
    if len(values) != 1 or parse_number(values[0]) is None or len(number := tokenize(values[0])) != 1:
        return True
    return any(number[0] in tokens for tokens in sentences)
