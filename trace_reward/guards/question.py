"""What the guards know of a problem: its words, its numbers, and whether its answer is computed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

from ..chat.instructions import MAX_PROMPT_CHARACTERS, has_options, problem_sentences
from ..text.numbers import Number
from ..text.vocabulary import ASKS_QUANTITY
from ..text.words import Tokens, Wording, read_sentence, read_sentences

# Answers that are picked, counted or looked up, which no chain of sums need reach.
_NOT_ARITHMETIC = re.compile(
    r"""\b(?: (?:true|yes)[ ]or[ ](?:false|no) | statements? | of[ ]the[ ]following[^.?]{0,200}\? | prime | divisors?
      | factori[sz]\w+ | common[ ]multiple | binary | hexadecimal | digits? | leap[ ]year | day[ ]of[ ]the[ ]week
      | (?:what|which)[ ](?:year|day|date|weekday|time) | (?:jan|febr)uary[ ]\d+,?[ ]\d{4} | in[ ]how[ ]many[ ]ways )\b
    | \b(?:logic[ ](?:puzzle|circuit)|name[ ]of)\b
    | \d:\d\d:\d | \d{4}-\d\d-\d\d | \b0x[\da-f] | \],\s*\[ | \),\s*\(\d""",
    re.IGNORECASE | re.VERBOSE,
)
_SYMBOLIC = re.compile(
    r"\\[a-zA-Z(\[$%]|\bprobability\b|[\^∫√π°]|\*\*\d|\$[a-zA-Z]"
    r"|\b\d*[a-zA-Z] ?[=+*<>] ?[-\d(a-z]|[=+*] ?\d*[a-z]\b|\de-?\d"
    r"|\d(?: ?[+*×÷] ?| [-/x] )[-(]*\d"
)
_ASKS_VALUE = re.compile(r"\b(?:what(?! (?:should|can|do) (?:you|i)\b)|find|determine)\b", re.IGNORECASE)
_CLOCK_TIME = re.compile(r"\d\d?:\d\d")
_YEAR = re.compile(r"1[5-9]\d\d|20\d\d")


class Kind(Enum):
    ARITHMETIC = "arithmetic"  # A word problem or a sum: + - * / lead from its numbers to the answer.
    SYMBOLIC = "symbolic"  # Algebra, geometry or physics: formulas do.
    OTHER = "other"


@dataclass(frozen=True)
class Question:
    """A problem, without the instructions around it."""

    sentences: frozenset[Tokens] = frozenset()
    terms: frozenset[str] = frozenset()
    numbers: tuple[Number, ...] = ()
    kind: Kind = Kind.OTHER
    prompt_terms: frozenset[str] = frozenset()  # With the instructions' words, which a policy can copy for free.

    def uncopied(self, sentences: Iterable[Wording]) -> list[Wording]:
        """Each of a trace's sentences once, without those that it copied from the question."""
        distinct = {sentence.tokens: sentence for sentence in sentences}
        return [sentence for tokens, sentence in distinct.items() if tokens not in self.sentences]


@lru_cache(maxsize=256)
def read_question(text: str, prompt: str = "", has_media: bool = False) -> Question:
    """Read the text that poses a problem.

    `prompt` is all that the policy was shown. With `has_media`, the problem lies in an image or the like, unseen.
    """
    prompt_terms = frozenset().union(*(read_sentence(part[-MAX_PROMPT_CHARACTERS:]).terms for part in {text, prompt}))
    if has_media:
        return Question(prompt_terms=prompt_terms)
    sentences = problem_sentences(text)
    wordings = read_sentences(sentences)
    numbers = tuple(number for wording in wordings for number in wording.numbers)
    return Question(
        sentences=frozenset(wording.tokens for wording in wordings),
        terms=frozenset().union(*(wording.terms for wording in wordings)),
        numbers=numbers,
        kind=_kind("\n".join(sentences), numbers),
        prompt_terms=prompt_terms,
    )


def _kind(problem: str, numbers: tuple[Number, ...]) -> Kind:
    """Decided by the problem alone, so that no answer can make a guard stand aside."""
    quantities = [number for number in numbers if not _YEAR.fullmatch(str(number.value))]
    only_clock_times = len(numbers) == 2 * len(_CLOCK_TIME.findall(problem))
    if not quantities or only_clock_times or has_options(problem) or _NOT_ARITHMETIC.search(problem):
        return Kind.OTHER
    asks_quantity, asks_value = ASKS_QUANTITY.search(problem), _ASKS_VALUE.search(problem)
    if _SYMBOLIC.search(problem):
        return Kind.SYMBOLIC if asks_quantity or asks_value else Kind.OTHER
    # "What did Apollo 11 and 12 bring back?" has numbers too.
    is_sum = (asks_quantity and len(numbers) >= 2) or (asks_value and len(quantities) >= 3)
    return Kind.ARITHMETIC if is_sum else Kind.OTHER
