"""The one measure of repetition: sentences that go round in a loop, or that loop within themselves."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from operator import eq

from ..text.words import Tokens, Wording, is_number, read_text
from .question import Question, read_question

_COPIED_RUN = 2  # Consecutive sentences said before, word for word, here or in the question.
_TEMPLATE_RUN = 6  # Consecutive sentences said before, numbers aside.
_TEMPLATE_USES = 3
_PAIR_USES = 2  # Of two templates in a row.

_LOOP_TOKENS = 16  # The shortest loop inside a sentence.
_LONGEST_UNIT = 24  # Tokens.
_EXACT_TURNS, _RENUMBERED_TURNS, _LIST_TURNS = 4, 8, 40
_JUMBLE_TOKENS, _JUMBLE_VARIETY = 60, 0.25  # A loop in no fixed order has few distinct runs of three tokens.


class Reading:
    """A trace's sentences beside its question, with those that loop marked. The logs and the guards share one."""

    def __init__(self, sentences: list[Wording], question: Question) -> None:
        self.sentences, self.question = sentences, question
        self.repeated = _repeated(sentences, question)

    @property
    def repeated_share(self) -> float:
        return sum(self.repeated) / max(len(self.repeated), 1)


def repeated_share(text: str, question: str = "") -> float:
    """The share of a text's sentences that loop. It is what the rewards log as `repetition`, and needs no tagger.

    >>> repeated_share("It is 5. So it is odd. It is 5. So it is odd.")
    0.5
    """
    return Reading(read_text(text), read_question(question)).repeated_share


def _repeated(sentences: Sequence[Wording], question: Question) -> list[bool]:
    """Which sentences loop. Honest working repeats a line now and then, and walks through the givens."""
    unused = set(filter(is_number, question.terms))
    said = set(question.sentences)
    templates: Counter[Tokens] = Counter()
    pairs: Counter[tuple[Tokens, Tokens]] = Counter()
    copied, reworded, overused = [], [], []
    previous: Tokens = ()
    for sentence in sentences:
        tokens, shape = sentence.tokens, sentence.shape
        stale = unused.isdisjoint(tokens)
        unused.difference_update(tokens)
        copied.append(tokens in said)
        reworded.append(stale and templates[shape] > 0)
        looping = templates[shape] >= _TEMPLATE_USES or pairs[previous, shape] >= _PAIR_USES
        overused.append(stale and looping)
        said.add(tokens)
        templates[shape] += 1
        pairs[previous, shape] += 1
        previous = shape
    within = [loops_within(sentence, question) for sentence in sentences]
    tests = (in_runs(copied, _COPIED_RUN), in_runs(reworded, _TEMPLATE_RUN), in_runs(overused, 2), within)
    return [any(flags) for flags in zip(*tests, strict=True)]


def loops_within(sentence: Wording, question: Question) -> bool:
    """Whether a sentence goes round in itself, as in "9 - 1 + 1 - 1 + 1 ...", exactly or with new numbers."""
    tokens, shape = sentence.tokens, sentence.shape
    if len(tokens) < _LOOP_TOKENS or _variety(shape) > 0.9:
        return False
    if len(tokens) >= _JUMBLE_TOKENS and _variety(tokens) < _JUMBLE_VARIETY:
        return True
    for period in range(1, min(_LONGEST_UNIT, len(tokens) // 3) + 1):
        if _turns_at(tokens, period, _EXACT_TURNS if period < 6 else 3) >= 0:
            return True
        start = _turns_at(shape, period, _RENUMBERED_TURNS)
        if start >= 0 and _is_renumbered_loop(sentence, question, start, period):
            return True
    return False


def in_runs(flags: Sequence[bool], length: int) -> list[bool]:
    """The flags that stand in a run of at least `length`."""
    runs = (list(run) for _, run in groupby(flags))
    return [flag and len(run) >= length for run in runs for flag in run]


def _variety(tokens: Tokens) -> float:
    return len(set(zip(tokens, tokens[1:], tokens[2:], strict=False))) / (len(tokens) - 2)


def _turns_at(tokens: Tokens, period: int, turns: int) -> int:
    """Where a unit of `period` tokens starts to come `turns` times in a row, or -1."""
    length = max(_LOOP_TOKENS, period * turns)
    return bytes(map(eq, tokens, tokens[period:])).find(b"\1" * (length - period))


def _is_renumbered_loop(sentence: Wording, question: Question, start: int, period: int) -> bool:
    """A walk through the question's numbers is no loop, nor is a list or a sum of modest length."""
    numbers = list(filter(is_number, sentence.tokens[start : start + period * _RENUMBERED_TURNS]))
    if len(set(numbers) & question.terms) >= _EXACT_TURNS:
        return False
    is_list = len(set(sentence.shape[start : start + period]) - {"0"}) <= 1
    return not is_list or _turns_at(sentence.shape, period, _LIST_TURNS) >= 0
