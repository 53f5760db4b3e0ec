"""Hide formulas, code and bold behind placeholders of the same length, so that offsets stay valid."""

import re

INLINE, DISPLAY, CODE = "\x01", "\x02", "\x03"

_ENVIRONMENTS = "align|aligned|alignat|equation|eqnarray|gather|multline|array|cases|tabular|[bpv]?matrix"
# Every body stops at the next opener of its kind, which keeps a text full of unclosed openers linear.
_PROTECTED = re.compile(
    rf"""(?=[`~\\$])(?:
      (?P<code> ```(?<!````)`*+ (?:[^`]++|`(?!``))*+ ```+ | ~~~(?<!~~~~)\w*\n (?:[^~]++|~(?!~~))*+ ~~~ )
    | (?P<display>
          \\\[ (?:[^\\]++|\\[^\[\]])*+ \\\]
        | \$\$ (?:[^$\\\n]++|\\.|\n(?![ \t]*+\n)|\$(?!\$))++ \$\$
        | \\begin\{{(?P<name>(?:{_ENVIRONMENTS})\*?)\}}
          (?:[^\\]++|\\(?!(?:begin|end)\{{(?P=name)\}}))*+ \\end\{{(?P=name)\}}
      )
    | (?P<inline>
          \\\( (?:[^\\\n]++|\\[^()]|\n(?![ \t]*+\n))*+ \\\)
        | \$(?![\s$]) {{body}} (?<!\s)\$(?!\d)
        | \$[ ](?!\d[\d.,]*+[ ][a-z]{{2}}) {{body}} (?<=[ ])\$(?![ ]?\d)
        | `[^`\n]++`
      )
    | \\[\\$]
    )""".replace(
        # Dollar signs are also money, so what lies between two is no formula if a sentence starts there.
        "{body}",
        r"(?:[^$\\\n.!?]++|\\.|[.!?](?![ ]++[A-Z](?:[a-z]|[ ][a-z])))++",
    ),
    re.VERBOSE | re.DOTALL,
)
_PLACEHOLDERS = {"code": CODE, "display": DISPLAY, "inline": INLINE}
_ENDS_WITH_STOP = re.compile(r"(?<!\\right)(?<!\.)\.\s*(?:\\[\])]|\$\$?)\Z")
_LOOKALIKES = re.compile(f"[{INLINE}{DISPLAY}{CODE}]")


def _placeholder(match: re.Match[str]) -> str:
    """The filler, of the same length, for one formula or piece of code."""
    found = match[0]
    if match.lastgroup is None:  # An escaped character, matched only so that it opens nothing.
        return found
    filler = _PLACEHOLDERS[match.lastgroup]
    # A full stop written inside the delimiters still ends the sentence.
    stop = "." if _ENDS_WITH_STOP.search(found, max(0, len(found) - 40)) else filler
    return filler * (len(found) - 1) + stop


def mask(text: str) -> str:
    """Return the text with formulas and code filled in, bold marks blanked, and `\\n` as the only line end."""
    text = _LOOKALIKES.sub("\0", text).replace("\r\n", " \n").replace("\r", "\n")
    return _PROTECTED.sub(_placeholder, text).replace("**", "  ")
