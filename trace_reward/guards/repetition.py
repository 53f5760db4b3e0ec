"""The one measure of repetition: sentences that go round in a loop, or that loop within themselves.

It reads only each sentence's `words`, because plain TRACE logs it too, and must stay cheap.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise
from operator import eq

from ..text.sentences import ParsedSentence, read_sentences
from ..text.tokens import Words
from .question import Question, read_question

_COPIED_RUN = 2  # Consecutive sentences said before, word for word.
_TEMPLATE_RUN = 6  # Consecutive sentences said before, numbers aside.
_TEMPLATE_USES = 3
_PAIR_USES = 2  # Of two templates in a row.

_LOOP_WORDS = 16  # The shortest loop inside a sentence.
_LEAST_REPEATS = 9  # Of runs of three words, in a sentence that holds such a loop.
_LONGEST_UNIT = 24  # Words.
_EXACT_TURNS, _RENUMBERED_TURNS, _LIST_TURNS = 4, 8, 40
_JUMBLE_WORDS, _JUMBLE_VARIETY = 60, 0.25  # A loop in no fixed order has few distinct runs of three words.


def repeated_share(text: str, question: str = "") -> float:
    """Return the share of a text's sentences that loop. The rewards log it as `repetition`. It needs no tagger.

    >>> repeated_share("It is 5. So it is odd. It is 5. So it is odd.")
    0.5
    """
    return looping_share(read_sentences(text), read_question(question))


def looping_share(sentences: Sequence[ParsedSentence], question: Question) -> float:
    flags = zip(sentences, looping_sentences(sentences, question), strict=True)
    return sum(loops or loops_within(sentence, question) for sentence, loops in flags) / max(len(sentences), 1)


def in_runs(flags: Sequence[bool], length: int) -> list[bool]:
    """Keep the flags that stand in a run of at least `length`."""
    kept: list[bool] = []
    for flag, run in groupby(flags):
        size = len(list(run))
        kept += [flag and size >= length] * size
    return kept


def looping_sentences(sentences: Sequence[ParsedSentence], question: Question) -> list[bool]:
    """Flag the runs of copied, reworded or overused sentences. Honest work repeats a line, and walks the givens."""
    first_use: dict[Words, int] = {}
    templates = [first_use.setdefault(sentence.shape, index) for index, sentence in enumerate(sentences)]
    reused = [first < index for index, first in enumerate(templates)]
    if (True, True) not in pairwise(reused):  # Any loop reuses two templates in a row, and most traces never do.
        return [False] * len(sentences)
    unused = set(question.digits)
    said: set[Words] = set()
    uses: dict[int | tuple[int, int], int] = {}
    copied, reworded, overused = [], [], []
    for sentence, pair in zip(sentences, pairwise([-1, *templates]), strict=True):
        stale = unused.isdisjoint(sentence.words)
        if not stale:
            unused.difference_update(sentence.words)
        template_uses, pair_uses = uses.get(pair[1], 0), uses.get(pair, 0)
        copied.append(sentence.words in said)
        reworded.append(stale and template_uses > 0)
        overused.append(stale and (template_uses >= _TEMPLATE_USES or pair_uses >= _PAIR_USES))
        said.add(sentence.words)
        uses[pair[1]], uses[pair] = template_uses + 1, pair_uses + 1
    runs = in_runs(copied, _COPIED_RUN), in_runs(reworded, _TEMPLATE_RUN), in_runs(overused, 2)
    return list(map(any, zip(*runs, strict=True)))


def loops_within(sentence: ParsedSentence, question: Question) -> bool:
    """Whether a sentence goes round in itself, as in "9 - 1 + 1 - 1 + 1 ...", exactly or with new numbers."""
    words, blanked = sentence.words, sentence.shape
    if len(words) < _LOOP_WORDS or len(words) - 2 - _distinct_runs(blanked) < _LEAST_REPEATS:
        return False
    if len(words) >= _JUMBLE_WORDS and _distinct_runs(words) < _JUMBLE_VARIETY * len(words):
        return True
    for period in range(1, min(_LONGEST_UNIT, len(words) // 3) + 1):
        matches, turns = _matches(blanked, period), _EXACT_TURNS if period < 6 else 3
        if _turns(period, turns) not in matches:
            continue
        if _turns(period, turns) in _matches(words, period):
            return True
        if (start := matches.find(_turns(period, _RENUMBERED_TURNS))) < 0:
            continue
        # A walk through the question's numbers is no loop, nor is a list or a sum of modest length.
        givens = question.digits.intersection(words[start : start + period * _RENUMBERED_TURNS])
        is_list = len(set(blanked[start : start + period]) - {"0"}) <= 1
        if len(givens) < _EXACT_TURNS and (not is_list or _turns(period, _LIST_TURNS) in matches):
            return True
    return False


def _distinct_runs(words: Words) -> int:
    return len(set(zip(words, words[1:], words[2:], strict=False)))


def _matches(words: Words, period: int) -> bytes:
    """Return a 1 for each word that comes again `period` words later."""
    return bytes(map(eq, words, words[period:]))


def _turns(period: int, turns: int) -> bytes:
    """Return what `_matches` holds where a unit of `period` words comes `turns` times in a row."""
    return b"\1" * (max(_LOOP_WORDS, period * turns) - period)
