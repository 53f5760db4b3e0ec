"""Make users' text safe to print."""

import re

# Controls other than tab and line feed, the marks that reorder text or end a line, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, *, one_line: bool = False) -> str:
    r"""Spell out the characters that would steer a terminal or could not be saved: an escape becomes `\x1b`.

    Line feeds and tabs stay, unless `one_line` is set, as it should be for a name or a table's cell.
    Rich's markup is left alone: print the result as a `rich.text.Text`, or with `markup=False`.
    """
    text = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))
    return text.replace("\n", r"\n").replace("\t", r"\t") if one_line else text
