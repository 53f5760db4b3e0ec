"""Tell English reasoning, which the taggers know, from reasoning in other languages."""

import re

_SAMPLE_CHARACTERS = 2000
_MIN_WORDS = 8
# English prose has about 40% of these, terse working 15%. Words that other languages share ("in", "so") are left out.
_COMMON_WORDS = frozenset(
    "after and answer are be because but by can each first for from get has have how if it its let need not now "  # noqa: SIM905
    "number of or she should since step than that the their then there therefore they this to total we what when "
    "which with you is he".split()
)
_MIN_COMMON_SHARE = 0.08
_MARKUP = re.compile(r"\\[a-zA-Z]+|</?\w{1,30}>")
# Chinese and Japanese put no spaces between words, so two of their characters count as one.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\d_\u3040-\u9fff]{2,}")


def looks_english(text: str) -> bool | None:
    """Whether the start of a text is mostly English; None where it has too few words to tell, as pure maths has.

    >>> looks_english("There are 7 crates of 8 jars, so the shop has 56 jars."), looks_english("7 * 8 = 56")
    (True, None)
    """
    words = _WORD.findall(_MARKUP.sub(" ", text[:_SAMPLE_CHARACTERS]).lower())
    if len(words) < _MIN_WORDS:
        return None
    mostly_ascii = 2 * sum(word.isascii() for word in words) > len(words)
    return mostly_ascii and sum(word in _COMMON_WORDS for word in words) >= _MIN_COMMON_SHARE * len(words)
