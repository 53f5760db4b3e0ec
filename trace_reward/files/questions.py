"""The question and the gold in a data set's row. Multiple choice has the layout of MMLU, MMLU-Pro or ARC."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from ..grading import Verdict, grade
from ..grading.gold import LETTERS, Gold, read_gold
from ..grading.options import find_options
from . import fields
from .columns import ARC_ANSWER
from .row import Row

OPTION_COLUMNS = ("choices", "options")


def row_options(row: Row) -> dict[str, Any]:
    """Return a row's options by the data set's own labels, or else by letter. It is empty for an open question."""
    column = row.find(*OPTION_COLUMNS)
    if column is None or fields.is_blank(row[column]) or row[column] == []:
        return {}
    options = _unspelled(row[column])
    labels: Any = LETTERS
    if isinstance(options, dict):
        labels = options.get("label") or LETTERS
        options = options.get("text")
    is_list = isinstance(options, list) and all(isinstance(option, str | int | float) for option in options)
    if not is_list or not 2 <= len(options) <= min(len(labels), len(LETTERS)):
        raise ValueError(
            f'{row.describe(column)}: options are a list of 2 to {len(LETTERS)} texts, such as ["red", "blue"], or '
            "ARC's lists `label` and `text`. If this column holds something else, rename it."
        )
    return dict(zip(map(str, labels), options, strict=False))


def has_options(row: Row) -> bool:
    """Whether a row of samples lists options. Its `choices` may be something else, as in OpenAI's responses."""
    with suppress(ValueError):
        return bool(row_options(row))
    return False


def with_options(question: str, row: Row) -> str:
    """Return the question with the row's options under it, unless it lists them already."""
    texts = [str(option).strip() for option in row_options(row).values()]
    is_listed = len(find_options(question)) == len(texts) and all(text in question for text in texts)
    if is_listed or not texts:
        return question
    return "\n".join([question, *(f"{letter}. {text}" for letter, text in zip(LETTERS, texts, strict=False))])


def row_gold(row: Row, column: str | None = None) -> Gold | None:
    """Return a row's gold as the accuracy reward reads it, from `column` or else from the usual ones.

    An answer that names none of the row's options is no gold.
    """
    cells = fields.gold(row, column or row.find(ARC_ANSWER))
    options = row_options(row)
    if cells is None or not options:
        return read_gold(cells)
    texts = list(options.values())
    column, answer = next(iter(cells.items()))
    key = str(fields.as_whole(answer)).strip()
    if key in options and not key.isalpha():  # Some of ARC's options are labelled 1 to 4.
        return read_gold(list(options).index(key), list(map(str, texts)))
    if key.isdecimal() and int(key) < len(texts):
        is_untyped = isinstance(row.get(*OPTION_COLUMNS), str)  # In a CSV file, an index is text too.
        return read_gold(int(key) if is_untyped else cells, texts)
    if key.removeprefix("-").isdecimal() and not any(key in str(text) for text in texts):
        raise ValueError(f"{row.describe(column)}: that is none of its {len(texts)} options. An index counts from 0.")
    gold = read_gold(cells, texts)
    is_letters = set(re.sub(r"[,\s]", "", key)) <= set(LETTERS[: len(texts)])
    names_an_option = is_letters or key in map(str, texts) or right_letters(gold, with_options("", row), len(texts))
    return gold if names_an_option else None


def right_letters(gold: Gold | None, question: str, count: int) -> list[str]:
    """Return those of the first `count` letters that the grader accepts as the answer."""
    if gold is None:
        return []
    verdicts = {letter: grade(f"\\boxed{{{letter}}}", gold, question=question).verdict for letter in LETTERS[:count]}
    return [letter for letter in verdicts if verdicts[letter] is Verdict.RIGHT]


def _unspelled(cell: Any) -> Any:
    """Return the list or the mapping that a CSV file spells out, as JSON or as Python writes it."""
    for parse in (json.loads, ast.literal_eval) if isinstance(cell, str) else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(cell.strip())
    return cell
