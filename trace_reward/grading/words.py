"""The words that more than one stage of the grader knows. A new language is a new row."""

import re
from typing import NamedTuple

_SPACED_LETTER = re.compile(r"[A-Za-z\u00c0-\u04ff\u1e00-\u1eff]")


class Language(NamedTuple):
    """The words of "the answer is x or y", each separated by `|`. A colon may stand for any of the `verbs`."""

    nouns: str
    verbs: str = ""
    ors: str = ""
    decimal_comma: bool = False


LANGUAGES = (
    Language(
        "answer|answers|final result", "is|are|should be|would be|will be|must be|seems to be|appears to be", "or"
    ),
    Language("correct option|correct choice|best option|best choice|closest option|final choice"),
    Language("antwort|antwoord", "ist|lautet", "oder", decimal_comma=True),
    Language("réponse", "est", "ou", decimal_comma=True),
    Language("respuesta|resposta|risposta", "es|é|è", "oppure", decimal_comma=True),
    Language("odpowiedź", "to", "lub|albo", decimal_comma=True),
    Language("ответ|відповідь", "", "или|або", decimal_comma=True),
    Language("cevap|yanıt", "", "veya", decimal_comma=True),
    Language("jawaban|jawabannya", "adalah", "atau", decimal_comma=True),
    Language("đáp án", "là", "hoặc", decimal_comma=True),
    Language("jibu", "ni"),
    Language("答案|答|故", "是|为|為|选", "或"),
    Language("答え|正解", "は", "または"),
    Language("답", "은", "또는"),
    Language("उत्तर", "है", " या "),
    Language("উত্তর", "হলো|হল", "অথবা"),
    Language("คำตอบ", "คือ", "หรือ"),
    Language("الإجابة|الجواب", "هي|هو", " أو "),
)


def any_word(*lists: str) -> str:
    """Return a pattern for any word of the `|`-separated lists, in any letter case.

    Words in Latin or Cyrillic letters match only as whole words.
    """
    words = sorted({word for words in lists for word in words.split("|") if word}, key=lambda word: (-len(word), word))
    patterns = [re.escape(word) + (r"\b" if _SPACED_LETTER.match(word[-1]) else "") for word in words]
    spaced = [pattern for pattern in patterns if _SPACED_LETTER.match(pattern)]
    others = [pattern for pattern in patterns if pattern not in spaced]
    return "(?i:{})".format("|".join([rf"(?<![^\W_])(?:{'|'.join(spaced)})", *others]))


OR = any_word(*(language.ors for language in LANGUAGES))
DOUBT = (
    rf"(?:{any_word('maybe|perhaps|possibly|alternatively')}|(?i:\b(?:could|might|may|can(?= also))(?: also)? be\b))"
)
HEDGE = f"(?:{OR}|{DOUBT})"
JOINER = any_word("and|to|through|&|und|bis|et|à|и|到|至|和")
DENIAL = rf"(?:{any_word('not|cannot|never|anything but|other than|neither|nor|nicht|不是')}|n['’]t\b)"
BOUND = r"(?i:\b(?:more|less|greater|fewer|larger|smaller|bigger) than\b)"
WRONG = any_word("wrong|incorrect|not right|not correct|a mistake|an error|not the answer|not it")
REASON = any_word("because|since|as|which|given|due to|so|while|whereas|but|not|although")
INTERJECTION = any_word("wait|no|nope|hmm|actually|oops|sorry|hold on|but|on second thought")
FUNCTIONS = "pi|sqrt|sin|cos|tan|csc|cot|log|ln|exp"
OTHER_SCRIPTS = "\u0400-\u1cff\u3001-\ud7ff"  # These are neither Latin nor Greek, so they are never algebra.
