"""Read a gold answer from a data set's cell, or from the best of several columns."""

import ast
import contextlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum
from functools import lru_cache
from numbers import Rational, Real
from typing import Any

from ..chat.completions import split_completion
from .answer_types import CHOICE, EXPRESSION, TEXT, YES_NO, type_of
from .answer_types.lists import as_list
from .extraction import side_by_side
from .formatting import strip_formatting
from .markers import MAX_ANSWER_CHARACTERS, SENTENCE_END, Candidate, find_markup, find_phrases

GOLD_COLUMNS = ("solution", "answer", "reward_model")
LETTERS = "ABCDEFGHIJ"  # Of a question's options.
# Where verl, Search-R1, TriviaQA and SQuAD keep the answers inside a cell.
_ANSWER_KEYS = ("ground_truth", "target", "value", "aliases", "text")
# What data sets hold where they have no answer. Letter case counts in the second row: Na is sodium.
_NO_GOLD = re.compile(r"(?i:#?n/a|n\.a\.|nan|<na>|notfound|proof|omitted)|--?|\?|\[\]|(?:\\boxed)?\{\}")
_NO_GOLD_AS_WRITTEN = ("NA", "None", "null", "NULL")
_SPREADSHEET_ERROR = re.compile(r"#[^\s#]+[!?]|#N/?[A-Z]|Err:\d{3}|###+")  # Such as #DIV/0!, in any language.
_MAX_WORDS = 30  # More, with no marked answer, is a worked solution.
_MAX_ALIASES_CHARACTERS = 100_000
_MAX_DEPTH = 10  # Of lists and mappings inside a cell, saved as text or not.
_WORD = re.compile(r"(?<!\S)[a-z]{2,}")
_QUOTED_LIST = re.compile(r"\[\s*+(?:['\"].*['\"],?\s*)\]", re.DOTALL)
_QUOTED = re.compile(r"\"((?:[^\"\\]|\\.)*+)\"|'((?:[^'\\]|\\.)*+)'", re.DOTALL)
# A list may also be typed without escapes, so what spells a LaTeX command, such as \text or \nu, is no escape.
_ESCAPE = re.compile(
    r"\\(?:[\\'\"]|u[0-9a-fA-F]{4}|x[0-9a-f]{2}|[rt](?![a-z])|n(?!e |(?:u|e[qg]|ot|otin|abla|mid|[lg]eq)(?![a-z])))"
)
# What a data set holds for its own checker: unit tests, or a record with a function's name, its inputs or its options.
_TESTS = re.compile(r"^[ \t]*+(?:(?:self\.)?assert\w*+[ (].*[(=,]|def \w++\(|>>> )", re.MULTILINE)
_CHECKER_KEY = re.compile(
    r"(?:\w*_)?(?:(?:input|output|test|(?:kw)?arg|argument|instruction|constraint)s?|func|fn|stdin|nums|numbers)(?:_|\Z)"
)
_RECORD = re.compile(r"(?P<listed>\[\s*+)?\{\s*+[\"']")
_KEY = re.compile(r"[\"'](\w++)[\"']\s*+:")
_CHECKER_VALUE = re.compile(r":\s*+(?:null|None)\b|[\"'][a-z]++(?:[_:][a-z]++)++[\"'](?!\s*+:)")


class _Source(IntEnum):
    """Where in its cell an answer was found. Between columns, the lowest wins."""

    ALONE = 0
    MARKED_IN_WORKING = 1
    UNMARKED_SENTENCE = 2


_Found = tuple[tuple[str, ...], _Source]  # A cell's aliases, of which an unusable cell has none.
_NOTHING: _Found = ((), _Source.ALONE)


@dataclass(frozen=True)
class Gold:
    """A gold answer: one or more aliases, of which a reply has to give one."""

    aliases: tuple[str, ...]

    @property
    def text(self) -> str:
        """The gold as a string, which `read_gold` reads back as the same gold."""
        # An answer that would be misread alone, such as "None", stays in a box.
        texts = [alias if _read_cell(alias)[0] == (alias,) else f"\\boxed{{{alias}}}" for alias in self.aliases]
        quoted = ['"' + re.sub(r'([\\"])', r"\\\1", text) + '"' for text in texts]
        return texts[0] if len(texts) == 1 else f"[{', '.join(quoted)}]"


def read_gold(value: object, choices: object = None) -> Gold | None:
    """Return the gold in a cell, or in a mapping of gold columns; None if there is no usable one.

    A cell holds a number, a bare answer, a solution that marks its answer, a list of aliases, a list of numbers in
    their order, or verl's `reward_model`.
    Between columns, a bare answer wins over one that has to be picked out of working, and else the first does.
    With a list of `choices`, a letter or an index from 0 stands for that choice, unless it is itself one of them.

    >>> read_gold({"solution": "7 * 8 = 56, so the answer is 56.", "answer": "N/A"}).text
    '56'
    """
    found = sorted((column for column in map(_read_cell, _cells(value)) if column[0]), key=lambda column: column[1])
    if not found:
        return None
    best = found[0][0]
    if isinstance(choices, list | tuple):
        places = {name: at for at, letter in enumerate(LETTERS[: len(choices)]) for name in (letter, str(at))}
        cells, listed = ({each for each in items if isinstance(each, str | Real)} for items in (_cells(value), choices))
        if best[0] in places and cells.isdisjoint(listed):
            text = "".join(_read_cell(choices[places[best[0]]])[0][:1])
            text = re.sub(r"\A([-+=*/^]) +", r"\1", text)  # "(A) - 5" would be read as a formula.
            return Gold((f"({LETTERS[places[best[0]]]}) {text}".strip()[:MAX_ANSWER_CHARACTERS],))
    # A solution may end on the option's letter where the bare answer is its value, or the other way round.
    others = [aliases for aliases, source in found[1:] if source is _Source.MARKED_IN_WORKING]
    return Gold(best + next((aliases for aliases in others if _is_choice(aliases) != _is_choice(best)), ()))


def column_golds(value: object) -> list[tuple[str, ...]]:
    """Return the answers that each gold column plainly gives. Of a worked solution, every box counts.

    A text that is picked out of working is left out, since it is often worded in another way than a bare answer.
    """
    golds = []
    for cell in _cells(value):
        aliases, source = _read_cell(cell)
        if aliases and source is _Source.ALONE:
            golds.append(aliases)
        elif aliases and source is _Source.MARKED_IN_WORKING and type_of(aliases[0]) is not TEXT:
            spans = find_markup(cell)[0] if isinstance(cell, str) else []
            golds.append((*aliases, *(span.text[:MAX_ANSWER_CHARACTERS] for span in spans)))
    return golds


def _is_choice(aliases: tuple[str, ...]) -> bool:
    return type_of(aliases[0]) is CHOICE


def _cells(value: object) -> list[object]:
    if not isinstance(value, Mapping):
        return [value]
    if len(value) == 1:
        return list(value.values())  # The column that the user named.
    return [value[column] for column in GOLD_COLUMNS if column in value] or [value]


def _read_cell(value: object, depth: int = 0) -> _Found:
    if hasattr(value, "tolist"):  # NumPy's and torch's arrays and scalars.
        value = value.tolist()
    if isinstance(value, str) and isinstance(value := _unpacked(value.strip()), str):
        return _read_text(value)
    if isinstance(value, Mapping):
        if "ground_truth" not in value and any(_CHECKER_KEY.match(str(key)) for key in value):
            return _NOTHING
        return _read_aliases([value[key] for key in (*_ANSWER_KEYS, *GOLD_COLUMNS) if key in value], depth)
    if not isinstance(value, list | tuple):
        return _read_text(_number_text(value))
    if not all(isinstance(leaf, Real) for leaf in _leaves(value)) or len(leaves := list(_leaves(value))) < 2:
        return _read_aliases(value, depth)
    if any(isinstance(leaf, bool) for leaf in leaves):
        return _NOTHING  # A reply words these in the task's own terms, such as "Ann is a knight".
    if len(set(leaves)) == 1 and len(set(map(type, leaves))) > 1:  # One number in two forms.
        return _read_cell(leaves[0])
    return _read_text(as_list(_written(value))) if all(map(_number_text, leaves)) else _NOTHING


def _read_aliases(cells: Sequence[object], depth: int) -> _Found:
    items = [_read_cell(cell, depth + 1) for cell in cells] if depth < _MAX_DEPTH else []
    aliases = tuple(dict.fromkeys(alias for found, _ in items for alias in found))
    are_yes_and_no = len(aliases) > 1 and all(map(YES_NO.recognises, aliases))
    are_yes_and_no = are_yes_and_no and any(YES_NO.surely_differ(aliases[0], alias) for alias in aliases)
    if are_yes_and_no or any(isinstance(cell, str) and _TESTS.match(cell) for cell in cells):
        return _NOTHING
    return aliases, min((source for found, source in items if found), default=_Source.ALONE)


def _leaves(value: Any, depth: int = 0) -> Iterator[Any]:
    """Yield the items of a list, and of the lists inside it."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if depth > _MAX_DEPTH or not isinstance(value, list | tuple):
        yield value
    else:
        yield from (leaf for item in value for leaf in _leaves(item, depth + 1))


def _written(numbers: Any) -> str:
    numbers = numbers.tolist() if hasattr(numbers, "tolist") else numbers
    return f"[{', '.join(map(_written, numbers))}]" if isinstance(numbers, list | tuple) else _number_text(numbers)


def _number_text(value: object) -> str:
    """Write a number out; empty for one that is not finite or too long to be an answer, and for what is no number."""
    if isinstance(value, Rational):
        is_short = max(abs(int(value.numerator)), int(value.denominator)) < 10**MAX_ANSWER_CHARACTERS
        return str(value) if is_short else ""
    text = f"{value:.15g}" if isinstance(value, Real | Decimal) else ""
    return text if text[-1:].isdigit() else ""


def _unpacked(text: str) -> object:
    """Return the list of strings or the `reward_model` that was saved as this text, or else the text."""
    if text.startswith("{") and "ground_truth" in text:
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(text) if text.startswith("{'") else json.loads(text)
        return None
    if len(text) > _MAX_ALIASES_CHARACTERS or not _QUOTED_LIST.fullmatch(text):  # `[1, 6]` is an interval.
        return text
    strings = [double or single for double, single in _QUOTED.findall(text)]
    return [_ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), string) for string in strings]


@lru_cache(maxsize=1024)
def _read_text(text: str) -> _Found:
    if text.isdecimal() and len(text) <= MAX_ANSWER_CHARACTERS:  # Most golds are.
        return (text,), _Source.ALONE
    if text in _NO_GOLD_AS_WRITTEN or _SPREADSHEET_ERROR.fullmatch(text) or _is_for_a_checker(text):
        return _NOTHING
    # JSON writes some characters as two surrogates. A lone one cannot be written to a log.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = split_completion(text).answer or text
    answer, source = _marked_answer(text) or (text, _Source.UNMARKED_SENTENCE if _is_sentence(text) else _Source.ALONE)
    plain = strip_formatting(answer[: MAX_ANSWER_CHARACTERS + 1])
    is_missing = not plain or _NO_GOLD.fullmatch(plain)
    is_working = len(_WORD.findall(answer)) > _MAX_WORDS or (source is _Source.UNMARKED_SENTENCE and _is_working(text))
    return () if is_missing or is_working or len(answer) > MAX_ANSWER_CHARACTERS else (answer,), source


def _is_for_a_checker(text: str) -> bool:
    """Whether a text is unit tests or a checker's arguments. A record such as `{"x": 3}` may be an answer."""
    if record := _RECORD.match(text):
        return bool(record["listed"] or _CHECKER_VALUE.search(text) or any(map(_CHECKER_KEY.match, _KEY.findall(text))))
    return _TESTS.search(text) is not None and _marked_answer(text) is None


def _marked_answer(text: str) -> tuple[str, _Source] | None:
    """Return the answer that a solution marks. Boxes side by side are one list."""
    spans = find_markup(text)[0]
    boxes = [span for span in spans if span.kind == "box"]
    if boxes:
        spans = side_by_side(boxes, text)
    elif "####" in text:
        line = text.rpartition("####")[2].strip().partition("\n")[0].strip()
        spans = [Candidate(line, "field", text.rindex("####"), len(text))]
    else:
        spans = spans[-1:]
    if spans:
        is_alone = not strip_formatting((text[: spans[0].start] + text[spans[-1].end :])[:100]).strip(".")
        answer = ", ".join({strip_formatting(span.text): span.text for span in spans}.values())
        return answer, _Source.ALONE if is_alone else _Source.MARKED_IN_WORKING
    phrases = find_phrases(text)
    return (phrases[-1].text.removesuffix(".").strip("* "), _Source.MARKED_IN_WORKING) if phrases else None


def _is_sentence(text: str) -> bool:
    """Whether an unmarked text reads as a sentence or a calculation, and not as a bare answer."""
    is_prose = re.search(r"(?<![\\\w])[^\W\d_]{3}", text) and re.search(r"\d|[.。]\Z", text)
    has_no_plain_type = len(text) > MAX_ANSWER_CHARACTERS or type_of(text) in (TEXT, EXPRESSION)
    return has_no_plain_type and bool("=" in text or is_prose or len(_WORD.findall(text)) > 4)


def _is_working(text: str) -> bool:
    """Whether an unmarked text is a worked solution, so that which of its numbers is the answer is anyone's guess."""
    has_steps = SENTENCE_END.search(text) or ("=" in text and text.endswith("."))
    return bool(has_steps and re.search(r"\d", text)) and len(_WORD.findall(text)) > 3
