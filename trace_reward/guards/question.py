"""What the guards know of a problem: its words, its numbers, and whether its answer is computed."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum
from functools import lru_cache

from ..chat.instructions import read_problem, sets_a_task
from ..locks import cached_property
from ..text.sentences import ParsedSentence
from ..text.tokens import read_words
from ..text.vocabulary import ASKS_QUANTITY, SYMBOLS, stem

_CODE = re.compile(
    r"^[ \t]*(?:def \w+\(|class \w+[:(]|assert\b|>{3} )|\bassert \w+\(|\bInput\b(?s:.{0,500}?)\bOutput\W{0,2}(?::|$)",
    re.MULTILINE,
)
_ASKS_FOR_CODE = re.compile(
    r"\b(?:write|implement|complete|create|fix|return|give|provide) (?:\S+ ){0,4}?"
    r"(?:function|program|code|class|method|script|query|algorithm) ((?:that|which|to|\w+\()[^.\n]*)",
    re.IGNORECASE,
)
_ASKS_VALUE = re.compile(r"\b(?:what(?! (?:should|can|do) (?:you|i)\b)|find|determine)\b", re.IGNORECASE)
_NEXT_WORD = re.compile(r" ([^\W\d_]{2,})|([^\x00-\x7f])")
_AFTER_AN_AMOUNT = ("more", "less", "of", "points", "steps", "problems", "cases", "seconds")  # They have no stem.
_GIVEN = re.compile(r"(?<![?X])0(?!X)")  # Among a sentence's kinds, the parts of 10:30 and 0x1f are no givens.
_LINKING_PASSES = 3


class Kind(Enum):
    ARITHMETIC = "arithmetic"  # A word problem: + - * / lead from its numbers to the answer.
    SYMBOLIC = "symbolic"  # Algebra, geometry, physics or a bare expression: formulas do.
    OTHER = "other"


class Question:
    """A problem, without the instructions around it. Each part is worked out when it is first asked for.

    It has no sentences where the problem lies in an image, or cannot be told for sure from what stands around it.
    """

    def __init__(self, text: str, has_media: bool = False) -> None:
        self._source, self._has_media = text, has_media

    @cached_property
    def sentences(self) -> Sequence[ParsedSentence]:
        return [] if self._has_media else read_problem(self._source).sentences

    @cached_property
    def digits(self) -> frozenset[str]:
        """The numbers of the problem, as they stand in a sentence's `words`."""
        return frozenset(word for sentence in self.sentences for word in sentence.words if word.isdigit())

    @cached_property
    def terms(self) -> set[str | float]:
        return terms_of(self.sentences)

    @cached_property
    def core(self) -> list[ParsedSentence]:
        """The sentences that ask, and those that shared words link to them. An idle sentence is not among them."""
        core = self._linked([sentence for sentence in self.sentences if sets_a_task(sentence.text)])
        asks_quantity = any(ASKS_QUANTITY.search(sentence.text) for sentence in self.sentences)
        while asks_quantity and sum(len(sentence.values) for sentence in core) < 2:
            rest = [sentence for sentence in self.sentences if sentence.numbers and sentence not in core]
            if not rest:
                break
            core = self._linked([*core, max(rest, key=lambda sentence: len(sentence.numbers))])
        return core or list(self.sentences)

    @cached_property
    def kind(self) -> Kind:
        """The problem alone decides the kind, so that no completion or instruction can make a guard skip its check.

        Options and code make a question `OTHER`, and formulas make it `SYMBOLIC`. No single word does either.
        """
        problem = "\n".join(sentence.text for sentence in self.core)
        numbers = sum(len(sentence.numbers) for sentence in self.core)
        asks_quantity = ASKS_QUANTITY.search(problem)
        if not numbers or not (asks_quantity or _ASKS_VALUE.search(problem)):
            return Kind.OTHER
        if read_problem(self._source).has_options or self._asks_for_code:
            return Kind.OTHER
        if SYMBOLS.search(problem):
            return Kind.SYMBOLIC
        amounts = sum(map(_amounts, self.core))
        asking = [each for each in self.core if sets_a_task(each.text) or ASKS_QUANTITY.search(each.text)]
        roots = [expression.root for sentence in asking for expression in sentence.expressions]
        if amounts < 2 and any(root.value is not None and root.computes for root in roots):  # "What is 37 * 14?"
            return Kind.SYMBOLIC
        stated = "".join(sentence.kinds for sentence in self.core if not sets_a_task(sentence.text))
        has_givens = amounts > 0 or len(_GIVEN.findall(stated)) >= 2
        is_word_problem = numbers >= 2 and has_givens if asks_quantity else numbers > amounts >= 2 or amounts > 2
        return Kind.ARITHMETIC if is_word_problem else Kind.OTHER

    def is_copied(self, sentence: ParsedSentence) -> bool:
        return sentence.words in self._wordings

    def echoes_instructions(self, sentence: ParsedSentence) -> bool:
        """Whether most words that a sentence adds to the problem's stand around the problem, free to copy."""
        added = sentence.topics - self.terms
        return 2 * len(added & self._all_topics) > len(added)

    def uncopied(self, sentences: Iterable[ParsedSentence]) -> list[ParsedSentence]:
        """Return each of a trace's sentences once, without those that it copied from the question."""
        distinct = {sentence.words: sentence for sentence in sentences}
        return [sentence for words, sentence in distinct.items() if words not in self._wordings]

    @property
    def _asks_for_code(self) -> bool:
        """Whether code or its tests follow the problem's start, or a request for code speaks of its subject."""
        start = max(self._source.rfind(self.sentences[0].text[:40]), 0)
        requests = terms_of(map(ParsedSentence, _ASKS_FOR_CODE.findall(self._source)))
        return bool(_CODE.search(self._source, start)) or not requests.isdisjoint(self.terms)

    @cached_property
    def _all_topics(self) -> set[str]:
        return ParsedSentence(self._source).topics

    @cached_property
    def _wordings(self) -> set[tuple[str, ...]]:
        with_lead_ins = {read_words(sentence.source) for sentence in self.sentences if sentence.start}
        return {sentence.words for sentence in self.sentences} | with_lead_ins

    def _linked(self, sentences: list[ParsedSentence]) -> list[ParsedSentence]:
        """Add the sentences that share a word with these, and those that hold only formulas or data."""
        linked = set(sentences)
        for _ in range(_LINKING_PASSES if linked else 0):
            topics = set().union(*(sentence.topics for sentence in linked))
            linked.update(each for each in self.sentences if not each.topics or not topics.isdisjoint(each.topics))
        return [sentence for sentence in self.sentences if sentence in linked]


read_question = lru_cache(maxsize=256)(Question)  # The rollouts of a problem share its question.


def terms_of(sentences: Iterable[ParsedSentence]) -> set[str | float]:
    return set().union(*(sentence.terms for sentence in sentences))


def _amounts(sentence: ParsedSentence) -> int:
    """Count the numbers that count or price something, as a word problem's do. "Primes from 20 to 50" has none."""
    count = 0
    for number in sentence.numbers:
        word = _NEXT_WORD.match(sentence.text, number.end)
        counts = word is not None and (word[1] in _AFTER_AN_AMOUNT or bool(stem(word[0].strip().lower())))
        is_price_or_share = sentence.text.endswith(("$", "€", "£", "¥"), 0, number.start) or len(number.parts) == 1
        count += number.value != 1 and (counts or is_price_or_share)
    return count
