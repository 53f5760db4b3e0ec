"""Remove from a sentence the markup that says how it is laid out and not what it says."""

import re

_LIST_MARKER = re.compile(r"^[ \t]*(?:(?:[-*+•]|\d{1,3}[.)])[ \t]+)+", re.MULTILINE)
_BOLD = re.compile(r"\*\*|__")
# A dollar sign goes too, since money and inline maths cannot be told apart reliably.
_MATH_DELIMITER = re.compile(r"\\[\[\]()$]|\$")
_TEXT_COMMAND = re.compile(r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]{0,200})\}")


def strip_layout(sentence: str) -> str:
    """Drop bold, list markers, maths delimiters and line breaks.

    Taggers saved with `"strip_layout": true` were trained on this function's output, so it is part of their format.
    """
    sentence = _LIST_MARKER.sub("", _BOLD.sub("", sentence))
    sentence = _MATH_DELIMITER.sub(" ", _TEXT_COMMAND.sub(r" \1 ", sentence))
    return " ".join(sentence.split())
