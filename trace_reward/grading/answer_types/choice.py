"""Multiple choice: the answer is an option's letter."""

import re

from ..extraction import last_sentences
from ..formatting import strip_formatting
from ..markers import MAX_ANSWER_CHARACTERS, Candidate
from ..words import DENIAL, HEDGE, REASON, WRONG
from .base import NO_VALUE, AnswerType, Value

_NOUN = r"(?i:(?:the )?(?:answer )?(?:options?|choices?|letter|alternative|statement|la)\b:? ?|选项)"
# A bare letter is no option in "C + 1", "C4" or "B-cells", nor where it is the word "A" or "I".
_BARE = (
    rf"(?:[B-HJ]|(?!Q:)[K-Z](?! \w)|[AI](?! (?!{REASON}|{HEDGE}|(?:and|is|only)\b)[a-z]|'))"
    r"(?![A-Za-z0-9(^_]|[-.][a-z]|\.[A-Z]\.|-[A-Z]| ?[+=*^<>\\]| ?- ?\d++\Z)"
)
_LETTER = (
    rf"(?:[(\[{{<\"'*]{{1,2}} ?(?P<enclosed>[A-Za-z]) ?[)\]}}>\"'*]|(?P<bare>{_BARE}|[a-z](?= ?\)|:|\.(?: |\Z)|\Z)))"
)
# The letter that opens an answer, and a further one that is joined to it.
_LEADING = re.compile(rf"[-#>: ]{{0,6}}{_NOUN}?{_LETTER}\)?")
_NEXT = re.compile(rf"(?P<joint>(?:[ ,;/|&(]|{HEDGE}|\band\b|\bit\b){{1,8}}?){_NOUN}?{_LETTER}\)?")
# What follows a letter that belongs to a remark or to an option's text: "A and B are wrong", "B cells".
_GOES_ON = re.compile(rf" (?:and \(?[A-J]\)? )?(?:is|are|was)\b|(?<!\)) (?!{HEDGE}|and\b|{REASON})[a-z]")
# Golds: C, (C) or Option C (e, i and j may be constants), and the label in "(C) 12".
_GOLD = re.compile(r"[A-Za-df-h]|[(\[][A-Za-z][)\]]|[A-Za-z][).]|(?i:option|choice) \(?[A-Z]\)?")
_LABEL = re.compile(r"\((?P<enclosed>[A-J]) ?\):? *+(?![-+=*/^] )|(?P<bare>[A-J])[.):] ++(?![A-Z]\.)")
# A letter that can only be an option, wherever it stands.
_EXPLICIT = re.compile(
    rf"{_NOUN}\(?([A-J])(?![A-Za-z0-9])|(?<![A-Za-z0-9)])\(([A-J])\)|(?<![^ ])([A-J])\)"
    rf"|(?:\b(?i:is|be|it's|choose|pick|select|go with)|[选是]):? ?(?=[A-J])({_BARE})(?=[.,:!。]|\Z| {HEDGE})"
)
# "Option C is the best."
_CALLED_RIGHT = re.compile(
    rf"(?<![^ ]){_NOUN}?\(?([A-J])\)? (?:is|seems|would be) (?:therefore |thus )?(?:the )?"
    r"(?:only |most )?(?:correct|right|best|answer|closest|accurate|appropriate)\b"
)
# "A whale or (D) a shark" offers D. "Vitamin A or D" does not.
_RIVAL = re.compile(rf"(?<!\w [A-Z] ){HEDGE}[, ]*+(?:it is |it's )?{_NOUN}?(?:\(([A-J])\)|([A-J])(?=[).:]|\Z))")
_OTHER_OPTION = re.compile(rf"(?:{HEDGE}|\band)[, ]*+\(?([A-J])\b")
_ABOUT_OPTIONS = re.compile(r"\W*(?:both|either|neither|all|none|only)\b", re.IGNORECASE)
_REJECTS = re.compile(rf"{DENIAL}|\b(?:eliminat|rules? out|ruled out)", re.IGNORECASE)
_CALLED_WRONG = re.compile(rf"\)? (?:is|are) (?:{WRONG}|not\b)")


class Choice(AnswerType):
    """A letter, alone or with its option's text. The first letter counts, and those that are offered with it."""

    def recognises(self, gold: str) -> bool:
        return _GOLD.fullmatch(strip_formatting(gold)) is not None

    def is_answer(self, span: Candidate) -> bool:
        return bool(self.parse(span))  # A box may hold the result of the working, with the letter after it.

    def parse(self, span: Candidate) -> list[Value]:
        text = strip_formatting(span.text)
        if _LEADING.match(text):
            return _leading_letters(text)
        return [] if span.kind == "aside" else _named_letters(text)

    def parse_unmarked(self, text: str) -> list[Value]:
        """Read the option that ends a text, else one that it calls right, else the only one on a line of its own."""
        lines = _lines(text[-MAX_ANSWER_CHARACTERS:])
        if lines and _is_option(lines[-1]):
            is_listed = len(lines) > 1 and _is_option(lines[-2])
            values = [] if is_listed else _leading_letters(lines[-1])
        else:
            values = _named_letters(strip_formatting("".join(last_sentences(text)[:1])))
        if values and NO_VALUE not in values:
            return values
        if called_right := [_letter(match) for line in lines for match in _CALLED_RIGHT.finditer(line)]:
            return called_right
        options = set(filter(_is_option, _lines(text[:MAX_ANSWER_CHARACTERS])[:2] + lines))
        return _leading_letters(options.pop()) if len(options) == 1 else []


def split_label(text: str) -> tuple[str | None, str]:
    """Split "(B) 12" into the option's letter and its text. The letter is None where there is none."""
    label = _LABEL.match(text)
    if label is None or label.end() == len(text):
        return None, text
    return label["enclosed"] or label["bare"], text[label.end() :]


def _lines(text: str) -> list[str]:
    return [strip_formatting(line) for line in text.splitlines() if line.strip()]


def _is_option(line: str) -> bool:
    """Whether a line is a letter, alone or set off from the text after it."""
    leading = _LEADING.match(line)
    return leading is not None and (leading[0][-1] in ")]" or line[leading.end() :][:1] in ("", ".", ":"))


def _letter(match: re.Match[str]) -> Value:
    return Value(next(filter(None, match.groups())))


def _named_letters(text: str) -> list[Value]:
    """Read the options that a sentence names, as in "19.6 N, which is option C", apart from those that it rejects."""
    named = list(_EXPLICIT.finditer(text))
    letters: list[re.Match[str]] = []
    for match in named:
        before, after = text[: match.start()].rpartition(",")[2], text[match.end() :]
        if letters and re.search(r"\b(?:because|since|while|whereas|unlike)\b", text[: match.start()]):
            break
        if not _REJECTS.search(before[-12:]) and not _CALLED_WRONG.match(after):
            letters += [match, *filter(None, [_OTHER_OPTION.match(after.lstrip(", "))])]
    return [NO_VALUE] if named and not letters else [_letter(match) for match in letters]


def _is_further_option(match: re.Match[str], previous: str) -> bool:
    """Whether a letter after the first is an option too. In "(B) C only" and "(D) (i)" it is the option's text."""
    letter = match["enclosed"] or match["bare"]
    if match["joint"].strip("( "):
        return bool(re.search(HEDGE, match["joint"])) or not _GOES_ON.match(match.string, match.end())
    written_alike = (match.string[match.start() - 1] == ")") == match[0].endswith(")")
    return written_alike and ord(letter) == ord(previous) + 1


def _leading_letters(text: str) -> list[Value]:
    """Read the letter at the start of a text, and those that are offered with it, as in "A or C"."""
    letters: list[str] = []
    match = _LEADING.match(text)
    while match and (not letters or _is_further_option(match, letters[-1])):
        letters.append((match["enclosed"] or match["bare"]).upper())
        rest = text[match.end() :]
        match = _NEXT.match(text, match.end())
    if _CALLED_WRONG.match(rest):
        return [NO_VALUE]
    option_text = re.split(REASON, rest, maxsplit=1)[0]
    if not _ABOUT_OPTIONS.match(option_text) and not _LEADING.match(option_text.lstrip(".: ")):
        following = chr(ord(letters[-1]) + 1)
        label = re.escape(following + (")" if text.removesuffix(rest).endswith(")") else "."))
        if re.search(rf"[\w,;] \(?{label} (?!is\b|are\b|was\b|and\b)\S", option_text):
            letters.append(following)  # The reply lists the options.
        letters += [_letter(rival).text for rival in _RIVAL.finditer(option_text)]
    return [Value(letter) for letter in letters]
