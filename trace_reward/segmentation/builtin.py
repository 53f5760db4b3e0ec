"""The built-in sentence rules, for reasoning written in prose, markdown and LaTeX.

They read the raw string. spaCy's English tokenizer would be most of the cost, and is quadratic on runs of
punctuation, which collapsing policies emit.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from .masking import CODE, DISPLAY, INLINE, mask
from .spans import Span, spans_from_starts

VERSION = 1  # Part of the signature: raise it with any change that moves a boundary.

_FORMULA = INLINE + DISPLAY
_CLOSERS = "\"'”’)]*_」』）"
_STOPS = ".!?。！？"

_MARKER = re.compile(
    r"[\s>]*+(?P<marker>(?:(?:#{1,6}|[-*+•]|\d{1,3}[.)]|(?:Step|Case|Part) \d{1,3}\.|\(?[a-h]\)|[a-hA-H]\.(?! [A-Z]\.))"
    r"(?:\s++|$))*+)"
)
_MARKUP = re.compile(rf"(?:</?[a-z_]{{2,20}}>|[^\w{_FORMULA}{CODE}]|_)*+")
_WORD = re.compile(r"(?<![\\\w])[^\W\d_]{3}")
_STOP = re.compile(
    rf"""(?=[{_STOPS}…{_FORMULA}])(?:
      (?P<stop>[.!?…]++(?:[ ]\.(?!\d))*+) [{re.escape(_CLOSERS)}]*+ (?P<gap>\s*+)
    | (?P<wide>[。！？]++) [{re.escape(_CLOSERS)}]*+
    | (?P<formula>[{_FORMULA}]++) \s*+
    )""",
    re.VERBOSE,
)
_LAST_WORD = re.compile(r"[\w.]*\Z")
_INITIAL = re.compile(r"[A-Z]\.\s")
_OPENER = re.compile(
    r"(?:So|Then|Thus|Therefore|Hence|Now|Next|Finally|First|Since|The|This|That|These|There|We|It|Let|To|But|Wait)\b"
)
_NEVER_FINAL = frozenset("mr mrs ms dr prof st mt vs e.g i.e cf viz".split())  # noqa: SIM905
_FINAL_BEFORE_CAPITAL = frozenset(
    """etc approx a.m p.m u.s u.k inc ltd co jr sr no fig eq eqn sec min hr hrs oz lb lbs ft in sq yd mi gal al resp
    jan feb aug sept oct nov dec""".split()  # noqa: SIM905
)


def _is_formula(line: str) -> bool:
    """Whether a masked line holds maths alone: no word of three letters, and not just one short word."""
    return not _WORD.search(line) and not line.rstrip(_STOPS).isalpha()


def _continues_sentence(previous: str, line: str, *, listed: bool, blank_between: bool) -> bool:
    """Whether `line` goes on with the sentence that the line `previous` left open."""
    last, first = previous[-1], line[0]
    if CODE in (last, first):
        return last == ":"
    if previous.rstrip(_CLOSERS).endswith(tuple(_STOPS)):
        return False
    if listed:
        return last == ":" and _is_formula(line)
    if first == DISPLAY or first in "=,;." or (first == INLINE and _is_formula(line)):
        return True
    if previous.rstrip(",;")[-1:] in _FORMULA:
        return first.islower() or not (first.isalnum() or first in "$|" + INLINE)
    if _is_formula(line):
        return last in ":,=" or last.isalpha()
    return first.islower() and (last == "," or (last.isalpha() and not blank_between))


def _ends_sentence(masked: str, match: re.Match[str], sentence_start: int) -> bool:
    """Whether a stop or formula, which has more text after it on its line, ends the sentence."""
    following = masked[match.end()]
    if match["wide"]:
        return True
    if formula := match["formula"]:
        return following.isupper() if formula[-1] == DISPLAY else bool(_OPENER.match(masked, match.end()))
    if not match["gap"] or following in ",;:=)/×÷^":
        return False
    stop = match["stop"]
    window = masked[max(sentence_start, match.start() - 12) : match.start()]
    word = _LAST_WORD.search(window)[0]  # type: ignore[index]
    if following.isupper():
        if stop != ".":
            return True
        if len(word) == 1 and word.isupper():  # "J. K. Rowling", but "point B. The line"
            return not (_INITIAL.match(masked, match.end()) or _INITIAL.fullmatch(window[-4:-1]))
        if word.lower() in _NEVER_FINAL and word != "ms":
            return False
    elif stop == ".":
        if word.lower() in _NEVER_FINAL or word.lower() in _FINAL_BEFORE_CAPITAL:
            return False
    elif stop[0] in ".…" or (stop[0] == "!" and not (len(word) > 1 and word.isalpha())):  # Ellipsis or factorial.
        return False
    if following.islower() and match.end("stop") != match.start("gap"):  # A quotation inside a sentence.
        return False
    # The "2." of a list written on one line belongs to its item.
    return not (word.isdigit() and len(word) < 3 and match.start() - len(word) == sentence_start)


def _starts_within_line(text: str, masked: str, start: int, end: int) -> Iterator[int]:
    """Yield the offsets at which new sentences start inside the line `masked[start:end]`."""
    for match in _STOP.finditer(masked, start, end):
        if match.end() < end and _ends_sentence(masked, match, start):
            cut = start = match.end()
            while text[cut - 1] == "*" and masked[cut - 1] == " ":  # Opening bold goes with its sentence.
                cut -= 1
            yield cut


def _sentence_starts(text: str) -> Iterator[int]:
    """Yield the offset of every sentence after the first, going line by line."""
    masked = mask(text)
    previous = ""
    blank_between = after_heading = False
    lone_marker: int | None = None  # Where a list marker began whose item is on a later line.
    line_end = -1
    for line in masked.split("\n"):
        line_start, line_end = line_end + 1, line_end + 1 + len(line)
        if not line or line.isspace():
            blank_between = True
            continue
        prefix = _MARKER.match(line)
        assert prefix is not None  # Every part of the pattern is optional.
        body, listed = line[prefix.end() :].rstrip(), bool(prefix["marker"])
        if not body and previous[-1:].isalpha() and line.strip()[0].isdigit():  # "The total is\n24."
            previous = line.strip()
        elif not body:
            lone_marker = line_start if lone_marker is None and listed else lone_marker
        elif _MARKUP.fullmatch(body):
            previous = previous and body
        else:
            listed = listed or lone_marker is not None or (after_heading and body[0] not in _FORMULA)
            after_heading = prefix["marker"].startswith("#")
            if previous and not _continues_sentence(previous, body, listed=listed, blank_between=blank_between):
                yield line_start if lone_marker is None else lone_marker
            body_start = line_start + prefix.end()
            yield from _starts_within_line(text, masked, body_start, body_start + len(body))
            previous, blank_between, lone_marker = body, False, None


def split_sentences(text: str) -> list[Span]:
    r"""Split reasoning into sentences, in time linear in its length.

    A formula stays with the words that lead into it, code blocks stay whole, and markup joins a neighbouring sentence.

    Args:
        text: Prose, which may hold Markdown and LaTeX.

    Returns:
        Each sentence's `text` and its offsets `start` and `end`. Only white space lies between the sentences.

    Examples:
        >>> [span.text for span in split_sentences("A pen costs $3.50. Two cost $7.")]
        ['A pen costs $3.50.', 'Two cost $7.']
        >>> len(split_sentences("Two cost:\n$$ 2 * 3.5 = 7 $$"))
        1
    """
    pieces = pairwise([0, *_sentence_starts(text), len(text)])
    return spans_from_starts(text, [start for start, end in pieces if not _MARKUP.fullmatch(text, start, end)])
