"""Whether sentences are about the question, and whether they add anything to it."""

from collections.abc import Sequence
from itertools import filterfalse

from ..text.sentences import ParsedSentence
from .question import Kind, Question, terms_of
from .repetition import in_runs

_UNGROUNDED_RUN = 4
_FREE_FILLERS = 2  # And one more for each other sentence: a long thought restates much.
_OVERLAP_RAMP = (0.15, 0.4)
_LEAST_WORDS, _SENTENCE_WEIGHT = 2, 0.6
_OPENING = 12  # Sentences. They often show enough, and the rest need not be read.
_PUZZLE_TERMS = 30  # A problem this long may well be solved in its own words.
_FORMULA_WORTH, _MOST_CASES = 4, 3  # Beside a new word, which is worth 1.


def ungrounded(sentences: Sequence[ParsedSentence], question: Question) -> list[bool]:
    """Flag the sentences that lie in a stretch off the topic, or are filler beyond what honest work has."""
    stretches = in_runs(_off_topic(sentences, question), min(_UNGROUNDED_RUN, len(sentences)))
    excess = _excess_filler(sentences, question)
    return [flag or index in excess for index, flag in enumerate(stretches)]


def shared_terms(sentences: Sequence[ParsedSentence], question: Question) -> float:
    """Return a ramp over the share of the question's terms that the reasoning uses, or of its own that are those.

    The greater share counts, because a long question dilutes the first, and a long thought the second. Where both
    are long, it is enough that most sentences use some of the question's words.
    """
    if not question.terms:
        return 1.0
    own = [sentence for sentence in sentences if not question.is_copied(sentence)]
    core, (low, high) = terms_of(question.core) or question.terms, _OVERLAP_RAMP
    if len(core & terms_of(own[:_OPENING])) / len(core) >= high:
        return 1.0
    shared = [sentence.terms & question.terms for sentence in own]
    used = set().union(*shared)
    covered = max(len(used & core) / len(core), len(used) / len(question.terms))
    overlap = max(covered, sum(map(len, shared)) / max(sum(len(each.terms) for each in own), 1))
    words = {term for term in used if isinstance(term, str)}
    if len(words) >= _LEAST_WORDS:
        overlap = max(overlap, _SENTENCE_WEIGHT * sum(not words.isdisjoint(terms) for terms in shared) / len(own))
    return min(1.0, max(0.0, (overlap - low) / (high - low)))


def effort(sentences: Sequence[ParsedSentence], question: Question, enough: int) -> float:
    """Return the square of the share of `enough` that the sentences contribute, at most 1."""
    if contributions(sentences[:_OPENING], question) >= enough:
        return 1.0
    return min(1.0, contributions(sentences, question) / enough) ** 2


def contributions(sentences: Sequence[ParsedSentence], question: Question) -> int:
    """Count what the sentences add to the question: new words, formulas, and cases tried.

    All new numbers together count as one word, and so do all single letters, as in a word that is spelled out.
    """
    own = question.uncopied(sentences)
    new_terms = terms_of(filterfalse(question.echoes_instructions, own)) - question.terms
    words = {term if isinstance(term, str) else "0" for term in new_terms}
    letters = question.kind is Kind.OTHER and any(sentence.has_variable for sentence in own)
    sums_count = not question.terms or any(sentence.numbers for sentence in question.core)
    formulas = sum(sentence.is_formula and (sums_count or sentence.has_variable) for sentence in own)
    cases = sum(sentence.supposes and len(sentence.terms) > 1 for sentence in own)
    if len(question.terms) >= _PUZZLE_TERMS:
        cases += sum(len(sentence.terms & question.terms) > 2 for sentence in own)
    return len(words) + letters + _FORMULA_WORTH * formulas + min(cases, _MOST_CASES)


def _off_topic(sentences: Sequence[ParsedSentence], question: Question) -> list[bool]:
    """Flag the sentences that share no keyword with the question, or with an earlier sentence that is on the topic."""
    known, flags = {keyword for sentence in question.sentences for keyword in sentence.keywords}, []
    for sentence in sentences:
        is_off = bool(known) and known.isdisjoint(sentence.keywords)
        if is_off:  # Symbols are no keywords, and outside word problems a formula's numbers cannot be followed.
            signs = (sentence.is_formula, sentence.has_variable)
            is_off = not (all(signs) if question.kind is Kind.ARITHMETIC else any(signs))
        if known and not is_off:
            known.update(sentence.keywords)
        flags.append(is_off)
    return flags


def _excess_filler(sentences: Sequence[ParsedSentence], question: Question) -> set[int]:
    """Filler holds no formula, no new number, and no word about any subject: "So that is clearly the answer, 25".

    A word problem's working goes from number to number, so there the question's own words are filler too.
    """
    is_word_problem = question.kind is Kind.ARITHMETIC
    stale = {topic for sentence in question.sentences for topic in sentence.topics if is_word_problem}
    own = [index for index, sentence in enumerate(sentences) if not question.is_copied(sentence)]
    fillers = []
    for index in own:
        keywords = sentences[index].keywords
        if not stale.issuperset(keywords):
            stale.update(filter(str.isdigit, keywords))
        elif (is_word_problem or len(set(keywords)) <= 1) and not sentences[index].is_formula:
            fillers.append(index)
    return set(fillers[_FREE_FILLERS + len(own) - len(fillers) :])
