"""Read the options that a multiple-choice question lists."""

import re
from functools import lru_cache
from itertools import pairwise

from .formatting import strip_formatting
from .markers import SENTENCE_END

_MAX_QUESTION_CHARACTERS = 10_000  # From its end, which is where a few-shot prompt asks.
_LABEL = re.compile(r"(?<!\S)(?:[(\[] ?([A-J]) ?[)\]][.:]?|([A-J])(?: ?\)|[.:](?=\s)))", re.IGNORECASE)


@lru_cache(maxsize=256)
def find_options(question: str) -> dict[str, str]:
    """Return the text of each option by its letter, from the last list that starts with A and B.

    >>> find_options("How many? (A) 9, (B) $1,800. Explain.")
    {'A': '9', 'B': '1800'}
    """
    question = question[-_MAX_QUESTION_CHARACTERS:]
    text = "\n".join(map(strip_formatting, question.splitlines())) if re.search(r"\b[Bb]\b", question) else ""
    lists: list[list[re.Match[str]]] = [[]]
    for label in _LABEL.finditer(text):
        place = ord((label[1] or label[2]).upper()[0]) - ord("A")
        if place == 0:
            lists.append([label])
        elif place == len(lists[-1]):
            lists[-1].append(label)
    labels = next((labels for labels in reversed(lists) if len(labels) > 1), [])
    texts = [text[one.end() : two.start()] for one, two in pairwise(labels)]
    texts += [SENTENCE_END.split(text[last.end() :].lstrip())[0] for last in labels[-1:]]
    return {
        chr(ord("A") + place): text.rstrip(" \n,;.").removesuffix("\n-").strip() for place, text in enumerate(texts)
    }
