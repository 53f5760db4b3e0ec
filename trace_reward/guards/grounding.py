"""Whether sentences are about the question, and whether they add anything to it."""

import math
from collections.abc import Sequence

from ..text.words import Wording, is_number
from .question import Kind, Question
from .repetition import in_runs

_UNGROUNDED_RUN = 4
_FREE_FILLERS, _FILLER_SHARE = 2, 0.5  # Allowed: this many, and this share of the other sentences.
_OVERLAP_RAMP = (0.15, 0.4)
_LEAST_WORDS, _SENTENCE_WEIGHT = 2, 0.6
_PUZZLE_TERMS = 30  # A problem this long may well be solved in its own words.
_HYPOTHESES = frozenset({"if", "assume", "assuming", "suppose", "contradiction", "contradicts", "otherwise"})
_FORMULA_WORTH, _MOST_CASES = 4, 3  # Beside a new word, which is worth 1.


def ungrounded(sentences: Sequence[Wording], question: Question) -> list[bool]:
    """Which sentences lie in a stretch that uses nothing of the question, or are filler beyond what honest work has."""
    adrift = _adrift(sentences, question) if question.terms else [False] * len(sentences)
    return [any(flags) for flags in zip(adrift, _excess_filler(sentences, question), strict=True)]


def _adrift(sentences: Sequence[Wording], question: Question) -> list[bool]:
    """A sentence that shares a term with the question grounds its own terms in turn."""
    known = set(question.terms)
    flags = []
    for sentence in sentences:
        # Symbols are no terms, and outside word problems a formula's numbers cannot be followed.
        signs = (sentence.is_formula, sentence.has_unknown)
        is_algebra = all(signs) if question.kind is Kind.ARITHMETIC else any(signs)
        flags.append(known.isdisjoint(sentence.terms) and not is_algebra)
        if not flags[-1] and sentence.tokens not in question.sentences:
            known |= sentence.terms
    return in_runs(flags, min(_UNGROUNDED_RUN, len(sentences)))


def _excess_filler(sentences: Sequence[Wording], question: Question) -> list[bool]:
    """Filler holds no formula, no new number, and no word about any subject: "So that is clearly the answer, 25".

    A word problem's working goes from number to number, so there the prompt's own words are filler too.
    """
    words = {term for term in question.prompt_terms if not is_number(term)}
    stale = words if question.kind is Kind.ARITHMETIC else set()
    most_terms = math.inf if question.kind is Kind.ARITHMETIC else 1
    fillers = []
    for index, sentence in enumerate(sentences):
        if not sentence.is_formula and sentence.terms <= stale and len(sentence.terms) <= most_terms:
            fillers.append(index)
        stale.update(filter(is_number, sentence.terms))
    allowed = _FREE_FILLERS + int(_FILLER_SHARE * (len(sentences) - len(fillers)))
    excess = set(fillers[allowed:])
    return [index in excess for index in range(len(sentences))]


def relevance(sentences: Sequence[Wording], question: Question) -> float:
    """A ramp over the share of the question's terms that the reasoning uses, or of its own that are the question's.

    The greater share counts, because a long question dilutes the first, and a long thought the second. Where both
    are long, it is enough that most sentences use some of the question's words.
    """
    uses = [term for sentence in sentences for term in sentence.terms]
    shared = [term for term in uses if term in question.terms]
    overlap = max(len(set(shared)) / len(question.terms), len(shared) / max(len(uses), 1))
    words = {term for term in shared if not is_number(term)}
    if len(words) >= _LEAST_WORDS:
        on_topic = sum(not words.isdisjoint(sentence.terms) for sentence in sentences) / len(sentences)
        overlap = max(overlap, _SENTENCE_WEIGHT * on_topic)
    low, high = _OVERLAP_RAMP
    return min(1.0, max(0.0, (overlap - low) / (high - low)))


def contributions(sentences: Sequence[Wording], question: Question) -> int:
    """How much the sentences add to the prompt: new words, formulas, and cases tried. All new numbers count as one."""
    distinct = question.uncopied(sentences)
    new = {term for sentence in distinct for term in sentence.terms} - question.prompt_terms
    words = {"0" if is_number(term) else term for term in new}
    if question.kind is Kind.OTHER and any(sentence.has_unknown for sentence in distinct):
        words.add("x")  # So do all single letters, as in a word spelled out.
    sums_count = bool(question.numbers) or not question.terms  # A sum is no work on a question without numbers.
    formulas = sum(sentence.is_formula and (sums_count or sentence.has_unknown) for sentence in distinct)
    cases = sum(not _HYPOTHESES.isdisjoint(sentence.tokens) and len(sentence.terms) > 1 for sentence in distinct)
    if len(question.terms) >= _PUZZLE_TERMS:
        cases += sum(len(sentence.terms & question.terms) > 2 for sentence in distinct)
    return len(words) + _FORMULA_WORTH * formulas + min(cases, _MOST_CASES)
