"""The guards' word lists: words that say nothing about any one problem, and the signs of algebra, amounts or denial."""

import re
from functools import lru_cache

_GRAMMAR = """
a about above after again against all almost along already also although always am among an and another any anything
are aren around as at be because been before being below between both but by can cannot could couldn did didn do does
doesn doing don done down during each either else enough even ever every everything few for from further had has have
having he her here hers him his how however i if in indeed instead into is isn it its itself just least less let many
may me might more most much must my neither never no nor not nothing now of off often on once only onto or other our
ours out over own per perhaps quite rather really same shall she should since so some something still such than that
the their them themselves then there these they this those though through to too under until up upon us very via was
wasn we well were what whatever when where whether which while who whom whose why will with within without won would
yes yet you your
"""

_ARGUMENT = """
accept accordingly accurate actually agree alright analyse analysis analyze answer apply applies applied approach
argument arrive ask assertion basically calculate calculation careful case certain check claim clear come complete
compute computation conclude conclusion confident confirm consequently consider consistent correct data decide deduce
definite definition derive detail determine easy established evidence evident exact expect explain explanation fact
figure final find fine first follow found general get give given go good got great guess hence hmm hold idea important
information key know known logic logical look make matter maybe mean method need next note obvious ok okay outcome
perfect plain point premise principle problem proceed process proof prove provide put question reach reason reasonable
recall relevant require respond response result right rule say said second see seem sense settle show shown simple
simply solution solve sound stand state statement step straightforward support sure take task therefore thesis thing
think thought thus true understand use used using valid value verify verified wait want way work write yield
"""

_COURTESY = """
assist clarify clarification dive enjoy feel free further glad happy hello help helpful hey hi hope mistake please
tackle thank welcome
"""

# The commonest such words of Spanish, Portuguese, French, German, Russian and Chinese.
_OTHER_LANGUAGES = """
así como con de del el en entonces es esta este la las lo los para paso por que respuesta se tanto un una
da então logo os portanto resposta um uma
ainsi alors ce des donc du est et finale le les réponse une
also antwort daher das dem den der die ein eine ist somit und zu
в значит и итак на ответ поэтому что это
的 是 了 在 有 和 这 那 个 我 们 就 所 以 因 此 答 案 最 终 为 得 到 请
"""

EMPTY_WORDS = frozenset(f"{_GRAMMAR} {_ARGUMENT} {_COURTESY} {_OTHER_LANGUAGES}".split())
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|ly|s|e)$")
_EMPTY_ROOTS = frozenset(_ENDING.sub("", word) for word in EMPTY_WORDS if len(word) > 3)
_STEM_LETTERS = 5

SYMBOLS = re.compile(
    r"\\[a-zA-Z(\[]|[\^∫√π]|\*\*\d|\$[a-zA-Z]|\b\d*[a-zA-Z] ?[=+*<>≤] ?[-\d(a-z]|[=+*] ?\d*[a-z]\b|\de-?\d"
)
ASKS_QUANTITY = re.compile(
    r"""\bhow[ ](?!(?:do|does|can|is|are|would|did)\b) | \b(?:calculate|compute|evaluate|solve|work[ ]out)\b | =\s*$
    | \b(?:what|find|determine)\b [^.?]{0,80}?
      \b(?: total|sum|difference|product|average|mean|number|amount|value|cost|price|profit|change|age|area|perimeter
          | volume|length|width|size|height|weight|mass|distance|speed|rate|ratio|percent(?:age)?|fraction
          | score|salary|now )s?\b
    | \b(?:cu[aá]nt|combien|wie[ ]?viel|quant[oaie]s?\b|сколько|berapa|hoeveel|ile\b|kaç)
    | 多少|几|幾|いく[つら]|何[個人円本枚]|몇|얼마|كم|कितन""",
    re.IGNORECASE | re.VERBOSE,
)
_DENIED = re.compile(
    r"contradict|impossible|absurd|\bfalse\b|untrue|no solution|\\neq?\b|≠|extraneous|inconsistent|invalid"
    r"|(?:not|n't|never) (?:be )?(?:true|possible|hold|valid|work|satisf|equal|a solution|the case)"
    r"|(?:which|this|that)(?: is|'s) (?:\w+ )?(?:wrong|incorrect|not correct|not right)"
    r"|^\W{0,4}(?:\?|approx|roughly|wait, no)"
)


def is_denial(text: str) -> bool:
    """Whether a text says that what stands before it does not hold."""
    return _DENIED.search(text.lower()) is not None


@lru_cache(1 << 16)
def stem(word: str) -> str:
    """Return the stem of a lower-case word, or nothing if it says nothing about a subject. Digits are kept."""
    if word[:1].isdigit():
        return word
    word = word.replace("’", "'").partition("'")[0].rpartition("-")[2]
    if not word.lstrip("\\").isalpha() or (len(word) == 1 and word.isascii()):
        return ""
    root = _ENDING.sub("", word)
    return "" if word in EMPTY_WORDS or root in _EMPTY_ROOTS else root[:_STEM_LETTERS]
