"""Multiple choice: the answer is an option's letter, or several letters."""

import re

from ..extraction import Reply, last_sentences
from ..formatting import bold_spans, strip_formatting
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
# Golds: AC; C, (C) or Option C (e, i and j may be constants); A, C; and the label in "(C) 12".
_RUN = re.compile(r"(?=[A-H]{2})A?B?C?D?E?F?G?H?")
_GOLD = re.compile(r"[A-Za-df-h]|[(\[][A-Za-z][)\]]|[A-Za-z][).]|(?i:option|choice) \(?[A-Z]\)?")
_GOLD_LIST = re.compile(r"[A-J](?:(?:, ?|,? and )[A-J])+")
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
_CONCLUDES = re.compile(r"\W*+(?:so|therefore|thus|hence)\b", re.IGNORECASE)


class Choice(AnswerType):
    """A letter, alone or with its option's text. The first letter counts, and those that are offered with it."""

    def recognises(self, gold: str) -> bool:
        gold = strip_formatting(gold)
        return any(pattern.fullmatch(gold) for pattern in (_GOLD, _GOLD_LIST, _RUN))

    def is_answer(self, span: Candidate) -> bool:
        # A box may hold the result of the working, with the letter after it.
        return bool(self.parse(span))

    def parse(self, span: Candidate) -> list[Value]:
        text = strip_formatting(span.text)
        if _RUN.fullmatch(text.rstrip(".")):
            return [Value(text.rstrip("."))]
        if _LEADING.match(text):
            return _leading_letters(text)
        if span.kind == "aside":
            return []
        stressed = [value for bold in bold_spans(span.text) if _is_option(bold) for value in _leading_letters(bold)]
        return stressed + [_letter(rival) for rival in _RIVAL.finditer(text)] if stressed else _named_letters(text)

    def parse_unmarked(self, text: str, reply: Reply) -> list[Value]:
        """Read an option on the last line, in the conclusion, called right, after a colon, or at the start."""
        lines = [strip_formatting(line) for line in text[-MAX_ANSWER_CHARACTERS:].splitlines() if line.strip()]
        is_option = [False, *map(_is_option, lines), False]
        unlisted = [row for row in range(len(lines)) if is_option[row : row + 3] == [False, True, False]]
        if len(lines) - 1 in unlisted:
            return _leading_letters(lines[-1])
        for back, sentence in enumerate(last_sentences(text)[:3]):
            if _CONCLUDES.match(sentence) or not (back or is_option[-2]):
                values = self.parse(Candidate(f"so {sentence}", "sentence"))
                if values and NO_VALUE not in values:
                    return values
        if called_right := [_letter(match) for line in lines for match in _CALLED_RIGHT.finditer(line)]:
            return called_right
        if announced := [row for row in unlisted if row and lines[row - 1].endswith((" is:", " be:"))]:
            return _leading_letters(lines[announced[-1]])
        opening = [strip_formatting(line) for line in text[:MAX_ANSWER_CHARACTERS].split("\n") if line.strip()][:2]
        first = next(filter(_is_option, opening), "")
        is_only_option = all(line == first for line in lines if _is_option(line))
        return _leading_letters(first) if _is_option(first) and (len(first) <= 4 or is_only_option) else []


def split_label(text: str) -> tuple[str | None, str]:
    """Split "(B) 12" into the option's letter and its text. The letter is None where there is none."""
    label = _LABEL.match(text)
    if label is None or label.end() == len(text):
        return None, text
    return label["enclosed"] or label["bare"], text[label.end() :]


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
    """Read the letter at the start of a text. "A and C" is one answer of two letters, and "A or C" is two answers."""
    match = _LEADING.match(text)
    answers = [""]
    while match:
        letter, rest = (match["enclosed"] or match["bare"]).upper(), text[match.end() :]
        if re.search(f"{HEDGE}|/", match.groupdict().get("joint", "")):
            answers.append("")
        answers[-1] += "" if answers[-1].endswith(letter) else letter
        match = _NEXT.match(text, match.end())
        if match and not _is_further_option(match, letter):
            break
    option_text = re.split(REASON, rest, maxsplit=1)[0]
    if _CALLED_WRONG.match(rest):
        return [NO_VALUE]
    if not _ABOUT_OPTIONS.match(option_text) and not _LEADING.match(option_text.lstrip(".: ")):
        answers += [_letter(rival).text for rival in _RIVAL.finditer(option_text)]
        following = chr(ord(letter) + 1)
        label = re.escape(following + (")" if text.removesuffix(rest).endswith(")") else "."))
        if re.search(rf"[\w,;] \(?{label} (?!is\b|are\b|was\b|and\b)\S", option_text):
            answers.append(following)  # The reply lists the options.
    return [Value(letters) for letters in answers]
