"""The columns that the commands look for, in the one order in which they all try them."""

import re

from ..grading.gold import GOLD_COLUMNS
from .row import Row, folded

THOUGHT = ("think", "reasoning", "reasoning_content", "thinking")
COMPLETION = ("completion", "response", "text", "messages")
TRACE = (*THOUGHT, *COMPLETION)
PROMPT = ("prompt", "question", "problem", "messages")
PROBLEM = ("problem_id", "question", "prompt", "problem")
VERDICT = ("correct", "accuracy_reward", "accuracy")
ARC_ANSWER = "answerKey"
GOLD = ("gold", *GOLD_COLUMNS, ARC_ANSWER)
TOKENS = ("completion_ids", "tokens")
SCORE = ("score", "trace_reward", "trace")
VERL_SCORE = "verl_reward"
THOUGHT_REMOVED = "thought_removed"  # The model thought, and the tool that wrote the file kept only its reply.
UNFINISHED = "unfinished_evaluation"
CONTEXT = (
    *("model", "benchmark", "domain", "step", "advantage", "problem_id", "question", "truncated", "tokens"),
    *("strict_accuracy", THOUGHT_REMOVED, UNFINISHED),
)
SCORED = ("score", "state_validity", "transition_coherence", "num_sentences", "label")  # What `score` adds.

_NO_REWARDS = frozenset(map(folded, (*TRACE, *PROMPT, *GOLD, *CONTEXT, *SCORED, "id", "format_version")))
_FLOAT = re.compile(r"-?\d+\.\d+|.*\de-\d+|nan|None")
_WORD_BREAK = re.compile(r"[\s_-]+|(?<=[a-z])(?=[A-Z])")


def logged_note(row: Row, name: str) -> str | None:
    """Find the column of a reward's note, which TRL logs as `<reward>/<name>`.

    A gate logs copies of its parts' notes, and leaves some empty. So a filled column comes first, and then an original.
    """
    found = [column for column in row.values if folded(column).endswith(f"/{folded(name)}")]
    return min(found, key=lambda column: (row.values[column] in (None, ""), column.count("/")), default=None)


def gold_columns(row: Row, given: str | None = None) -> list[str]:
    """Return the row's columns of gold answers, in the order in which they are tried."""
    if given:
        return [row.find(given) or logged_note(row, given) or row.column(given)]
    return [column for column in (*map(row.find, GOLD), logged_note(row, "gold")) if column]


def checker_column(row: Row) -> str | None:
    """Find a verifier or an accuracy reward under any name, by its note `<name>/verifier` or `<name>/gold`.

    A verifier that only stood in a gate has no column but its note.
    """
    if note := logged_note(row, "verifier"):
        return row.find(note.rpartition("/")[0], note.split("/")[-2], note)
    note = logged_note(row, "gold")
    return (note and row.find(note.rpartition("/")[0])) or logged_note(row, "accuracy_reward")


def reward_columns(row: Row) -> list[str]:
    """Return the names of a row's rewards: those named `*_reward`, a verifier, and any float in TRL's table."""
    names, checker, logged_by_trl = [], checker_column(row), row.find("step") and row.find("advantage")
    for column, value in row.values.items():
        if "/" in column or column.startswith("input_") or folded(column) in _NO_REWARDS:
            continue
        if (name := _WORD_BREAK.sub("_", column.strip()).lower()).endswith("_reward"):
            names.append(name if row.find(name) == column else column)
        elif column == checker or (logged_by_trl and _FLOAT.fullmatch(str(value))):
            names.append(column)
    return names
