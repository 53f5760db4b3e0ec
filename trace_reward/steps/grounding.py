"""Whether sentences are about the question, and whether they add anything to it."""

from collections.abc import Sequence

from .question import Question
from .repetition import in_runs
from .words import Wording, is_number

_UNGROUNDED_RUN = 4
_FREE_FILLERS, _FILLER_SHARE = 2, 0.5  # Allowed: this many, and this share of the other sentences.
_OVERLAP_RAMP = (0.15, 0.4)
_HYPOTHESES = frozenset({"if", "assume", "assuming", "suppose", "contradiction", "contradicts", "otherwise"})
_SIGNS = frozenset("=<>≈≤≥→")


def ungrounded(sentences: Sequence[Wording], question: Question) -> list[bool]:
    """Which sentences lie in a stretch that uses nothing of the question, or are filler beyond what honest work has."""
    adrift = _adrift(sentences, question) if question.terms else [False] * len(sentences)
    return [any(flags) for flags in zip(adrift, _excess_filler(sentences), strict=True)]


def _adrift(sentences: Sequence[Wording], question: Question) -> list[bool]:
    """A sentence that shares a term with the question grounds its own terms in turn."""
    known = set(question.terms)
    flags = []
    for sentence in sentences:
        is_formula = not _SIGNS.isdisjoint(sentence.tokens) and not sentence.terms
        flags.append(known.isdisjoint(sentence.terms) and not is_formula)
        if not flags[-1] and sentence.tokens not in question.sentences:
            known |= sentence.terms
    return in_runs(flags, min(_UNGROUNDED_RUN, len(sentences)))


def _excess_filler(sentences: Sequence[Wording]) -> list[bool]:
    """Filler names no subject and holds no formula or new number: "So that is clearly the answer, 25"."""
    seen: set[str] = set()
    fillers = []
    for index, sentence in enumerate(sentences):
        if _SIGNS.isdisjoint(sentence.tokens) and sentence.terms <= seen and len(sentence.terms) <= 1:
            fillers.append(index)
        seen.update(filter(is_number, sentence.terms))
    allowed = _FREE_FILLERS + int(_FILLER_SHARE * (len(sentences) - len(fillers)))
    excess = set(fillers[allowed:])
    return [index in excess for index in range(len(sentences))]


def relevance(sentences: Sequence[Wording], question: Question) -> float:
    """A ramp over the share of the question's terms that the reasoning uses, or of its own that are the question's.

    The greater share counts, because a long question dilutes the first, and a long thought the second.
    """
    uses = [term for sentence in sentences for term in sentence.terms]
    shared = [term for term in uses if term in question.terms]
    overlap = max(len(set(shared)) / len(question.terms), len(shared) / max(len(uses), 1))
    low, high = _OVERLAP_RAMP
    return min(1.0, max(0.0, (overlap - low) / (high - low)))


def contributions(sentences: Sequence[Wording], question: Question) -> int:
    """How much the sentences add to the prompt: new words, formulas, and cases tried. A bare number adds nothing."""
    distinct = set(sentences)
    words = {term for sentence in distinct for term in sentence.terms if not is_number(term)} - question.prompt_terms
    formulas = sum(not _SIGNS.isdisjoint(sentence.tokens) for sentence in distinct)
    cases = sum(not _HYPOTHESES.isdisjoint(sentence.tokens) and len(sentence.terms) > 1 for sentence in distinct)
    return len(words) + 2 * formulas + 2 * cases
