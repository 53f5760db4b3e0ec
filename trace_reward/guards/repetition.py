"""The one measure of repetition: sentences that go round in a loop, or that loop within themselves.

It reads only each sentence's `words`, because plain TRACE logs it too, and must stay cheap.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from operator import eq

from ..text.sentences import Sentence, read_sentences
from ..text.tokens import Words, shape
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


class Repetition:
    """Which sentences of a trace loop. Honest working repeats a line now and then, and walks through the givens.

    Attributes:
        within: For each sentence, whether it loops within itself.
        repeated: For each sentence, whether it loops in any way.
    """

    def __init__(self, sentences: Sequence[Sentence], question: Question) -> None:
        unused = set(question.digits)
        said: set[Words] = set()
        templates: dict[Words, int] = {}
        uses: Counter[int | tuple[int, int]] = Counter()
        copied, reworded, overused, self.within = [], [], [], []
        previous = -1
        for sentence in sentences:
            words, blanked = sentence.words, shape(sentence.words)
            template = templates.setdefault(blanked, len(templates))
            stale = unused.isdisjoint(words)
            if not stale:
                unused.difference_update(words)
            count, pairings = uses.get(template, 0), uses.get((previous, template), 0)
            copied.append(count > 0 and words in said)
            reworded.append(stale and count > 0)
            overused.append(stale and (count >= _TEMPLATE_USES or pairings >= _PAIR_USES))
            self.within.append(len(words) >= _LOOP_WORDS and _loops_within(words, blanked, question))
            said.add(words)
            uses[template], uses[previous, template], previous = count + 1, pairings + 1, template
        tests = (in_runs(copied, _COPIED_RUN), in_runs(reworded, _TEMPLATE_RUN), in_runs(overused, 2), self.within)
        self.repeated = list(map(any, zip(*tests, strict=True)))

    @property
    def share(self) -> float:
        return sum(self.repeated) / max(len(self.repeated), 1)


def repeated_share(text: str, question: str = "") -> float:
    """Return the share of a text's sentences that loop. The rewards log it as `repetition`. It needs no tagger.

    >>> repeated_share("It is 5. So it is odd. It is 5. So it is odd.")
    0.5
    """
    return Repetition(read_sentences(text), read_question(question)).share


def in_runs(flags: Sequence[bool], length: int) -> list[bool]:
    """Keep the flags that stand in a run of at least `length`."""
    kept: list[bool] = []
    for flag, run in groupby(flags):
        count = len(list(run))
        kept += [flag and count >= length] * count
    return kept


def _loops_within(words: Words, blanked: Words, question: Question) -> bool:
    """Whether a sentence goes round in itself, as in "9 - 1 + 1 - 1 + 1 ...", exactly or with new numbers."""
    if len(words) - len(set(blanked)) < _LEAST_REPEATS or len(words) - 2 - _distinct_runs(blanked) < _LEAST_REPEATS:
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
