"""The markers and words that the grader knows. This is data: a new format or language is a new row."""

import re
from collections.abc import Collection
from typing import NamedTuple

from ..chat.delimiters import Tag

_SPACED_LETTER = re.compile(r"[A-Za-z\u00c0-\u04ff\u1e00-\u1eff]")

BOX_COMMANDS = ("\\boxed", "\\fbox", "\\framebox")
ANSWER_TAGS: tuple[Tag, ...] = (
    *("answer", "final_answer", "final answer", "final-answer", "finalanswer", "final", "ans"),
    *("solution", "response", "output", "result", "conclusion"),
    ("[ANSWER]", "[/ANSWER]"),
    ("<|begin_of_box|>", "<|end_of_box|>"),  # GLM
    ("<|begin_of_solution|>", "<|end_of_solution|>"),  # OpenThinker
    ("<|START_RESPONSE|>", "<|END_RESPONSE|>"),  # Cohere
)


class Language(NamedTuple):
    """The words of "the answer is x or y". A colon may stand for any of the `verbs`."""

    nouns: tuple[str, ...]
    verbs: tuple[str, ...]
    ors: tuple[str, ...]
    decimal_comma: bool = False


_PRAISE_OF_AN_OPTION = ("correct", "right", "best", "closest", "most appropriate", "most likely")
LANGUAGES = (
    Language(
        (
            "answer",
            "final result",
            *(f"{best} {noun}" for best in _PRAISE_OF_AN_OPTION for noun in ("option", "choice")),
        ),
        ("is", "are", "should be", "would be", "will be", "must be", "seems to be", "appears to be"),
        ("or",),
    ),
    Language(("Antwort",), ("ist", "lautet"), ("oder",), decimal_comma=True),
    Language(("antwoord",), ("is",), (), decimal_comma=True),
    Language(("réponse",), ("est",), ("ou",), decimal_comma=True),
    Language(("respuesta",), ("es",), (), decimal_comma=True),
    Language(("resposta",), ("é",), ("ou",), decimal_comma=True),
    Language(("risposta",), ("è",), ("oppure",), decimal_comma=True),
    Language(("odpowiedź",), ("to",), ("lub", "albo"), decimal_comma=True),
    Language(("ответ", "відповідь"), (), ("или", "або"), decimal_comma=True),
    Language(("cevap", "yanıt"), (), ("veya",), decimal_comma=True),
    Language(("jawaban", "jawabannya"), ("adalah",), ("atau",), decimal_comma=True),
    Language(("đáp án",), ("là",), ("hoặc",), decimal_comma=True),
    Language(("jibu",), ("ni",), ()),
    Language(("答案", "答", "故"), ("是", "为", "為", "选"), ("或",)),
    Language(("答え", "正解"), ("は",), ("または",)),
    Language(("답",), ("은",), ("또는",)),
    Language(("उत्तर",), ("है",), (" या ",)),
    Language(("উত্তর",), ("হলো", "হল"), ("অথবা",)),
    Language(("คำตอบ",), ("คือ",), ("หรือ",)),
    Language(("الإجابة", "الجواب"), ("هي", "هو"), (" أو ",)),
)
# These may stand between the noun and its verb.
NOUN_MODIFIERS = ("choice", "option", "here", "final", "finale", "correcta", "correcte", "correta", "corretta")
# These may stand between the verb and the value.
FILLERS = ("therefore", "thus", "then", "clearly", "indeed", "actually", "most likely", "likely", "probably", "simply")
# "The answer is ..." followed by one of these speaks about an answer, and gives none.
REMARKS = ("correct", "right", "wrong", "incorrect", "helpful", "consistent", "verified", "reasonable", "as follows")

ORS = tuple(word for language in LANGUAGES for word in language.ors)
DOUBTS = (
    *("maybe", "perhaps", "possibly", "alternatively", "could be", "might be", "may be"),
    *("could also be", "might also be", "may also be", "can also be"),
)
JOINERS = ("and", "to", "through", "&", "und", "bis", "et", "à", "и", "到", "至", "和")
APPROXIMATIONS = ("about", "approximately", "roughly", "around", "equivalently", "in other words")
DENIALS = ("not", "n't", "n’t", "cannot", "never", "anything but", "other than", "neither", "nor", "nicht", "不是")
BOUNDS = ("more than", "less than", "greater than", "fewer than", "larger than", "smaller than", "bigger than")
# These bound a value in "the answer is at least 5", but not in "she needs at least 5 buses".
WEAK_BOUNDS = ("at least", "at most", "up to", "over", "under", "above", "below")
# "The answer is half of 56" leaves the last step undone.
OPERATIONS = ("half of", "third of", "quarter of", "square of", "square root of", "cube root of", "twice", "double")
OPEN_ENDS = ("or more", "or less", "or fewer", "or greater", "or higher", "or lower", "or above", "or below")
REASONS = ("because", "since", "as", "which", "given", "due to", "so", "while", "whereas", "but", "not", "although")

# Between two answers, one of these says that the second replaces the first.
CORRECTIONS = (
    *("wait", "wrong", "mistake", "error", "incorrect", "actually", "oops", "sorry", "instead", "final answer"),
    *("correct", "correction", "corrected", "correcting", "no,", "no.", "on second thought", "miscounted"),
    *("miscalculated", "misread", "scratch that", "I meant"),
)
INTERJECTIONS = ("wait", "no", "nope", "hmm", "actually", "oops", "sorry", "hold on", "but", "on second thought")
# These take back the answer before them, even where no other follows.
RETRACTIONS = (
    *("I made a mistake", "I made an error", "I was wrong", "I miscounted", "I miscalculated", "I misread"),
    *("scratch that", "ignore that", "disregard that", "I take that back", "I retract", "my mistake", "just kidding"),
)
WRONG = ("wrong", "incorrect", "not right", "not correct", "a mistake", "an error", "not the answer", "not it")
# A reply that stops on one of these was cut off.
DANGLING_WORDS = frozenset(
    "a an and are as at be but by for from if in into is it minus of on or per plus so than that the then times to "  # noqa: SIM905
    "we which with".split()
)
# With a colon, at the start of a line, these begin a problem that a base model has made up.
PROBLEM_HEADINGS = ("Question", "Q", "Problem", "Exercise", "Instruction", "问题", "题目")
SPEAKERS = ("Human", "User", "USER")

YES = ("yes", "true", "ja", "oui", "sí", "sim", "да", "是", "是的", "对", "はい")
NO = ("no", "false", "nein", "non", "não", "нет", "否", "不是", "错", "いいえ")
# What data sets hold where they have no answer. Letter case counts in the second row: Na is sodium.
NO_GOLD = (
    "n/a",
    "#n/a",
    "n.a.",
    "nan",
    "<na>",
    "notfound",
    "proof",
    "omitted",
    "-",
    "--",
    "?",
    "[]",
    "{}",
    "\\boxed{}",
)
NO_GOLD_AS_WRITTEN = ("NA", "None", "null", "NULL")

# Powers of ten.
SCALES = {
    word: power
    for power, words in {
        -3: "thousandth",
        -2: "hundredth",
        -1: "tenth",
        2: "hundred",
        3: "thousand tausend mil тысяч",
        5: "lakh",
        6: "million mln millionen millones milhões milioni млн миллионов",
        7: "crore",
        9: "billion bn milliard milliarden млрд",
        12: "trillion",
    }.items()
    for word in words.split()
}
SHORT_SCALES = {"k": 3, "m": 6, "b": 9}  # After a sum of money.
CJK_SCALES = {"百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8, "천": 3, "만": 4, "억": 8}
# For each kind of unit, the spellings of each unit. Two units of one kind make equal numbers different answers.
UNITS = {
    "era": ("bc bce b.c b.c.e", "ad ce a.d c.e"),
    "half of the day": ("am a.m", "pm p.m"),
    "length": (
        *("mm millimeter millimetre", "cm centimeter centimetre", "m meter metre", "km kilometer kilometre"),
        *("inch inches", "ft foot feet", "yd yard", "mi mile"),
    ),
    "mass": ("mg milligram", "g gram", "kg kilogram", "oz ounce", "lb pound"),
    "volume": ("ml milliliter millilitre", "liter litre", "gallon"),
    "time": ("sec second", "min minute", "h hr hour", "day", "week", "month", "yr year"),
    "money": ("cent", "dollar usd", "euro eur"),
    "direction": ("north", "south", "east", "west"),
    "change": ("increase gain profit", "decrease loss"),
}
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)


def any_word(words: Collection[str]) -> str:
    """Return a pattern for any of the words. Those in Latin or Cyrillic letters match only as whole words."""
    patterns = []
    for word in sorted(set(words), key=lambda word: (-len(word), word)):
        is_suffix = word in ("n't", "n’t")
        start = r"(?<![^\W_])" if _SPACED_LETTER.match(word[0]) and not is_suffix else ""
        patterns.append(start + re.escape(word) + (r"\b" if _SPACED_LETTER.match(word[-1]) else ""))
    first_letters = re.escape("".join(sorted({word[0] for word in words})))  # Skips most of a text quickly.
    return f"(?=[{first_letters}])(?:{'|'.join(patterns)})"
