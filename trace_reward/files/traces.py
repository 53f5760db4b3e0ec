"""Find the reasoning, and the prompt that it answers, in each row of a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..chat.completions import Completion, SplitCompletion, split_completion
from ..chat.delimiters import REASONING_TAGS, Tag
from ..chat.prompts import question_text
from ..scorer import MAX_CHARACTERS
from . import columns, fields
from .questions import has_options, with_options
from .row import Row
from .sources import CAVEATS, ReadLog, is_scored, read_samples

_NAME_IT = "Name the column of traces with --column. In a CSV file, the header must be the first line."


@dataclass(frozen=True)
class Trace:
    """One sample in a file.

    Attributes:
        id: The row's own or, in a table without ids, its position from 1.
        completion: The thought and the reply as a reward takes them, even where they stand in two columns.
        column: Where the reasoning stood.
        tags: The markers that enclose it.
    """

    id: Any
    completion: Completion
    column: str
    prompt: Completion
    question: str
    row: Row
    tags: tuple[Tag, ...]

    @property
    def parts(self) -> SplitCompletion:
        """The thought and the reply. They are not kept, so that a file in memory holds each text once."""
        return split_completion(self.completion, reasoning_tags=self.tags)

    @property
    def reasoning(self) -> str:
        return self.parts.reasoning


def read_traces(
    path: Path,
    column: str | None = None,
    id_column: str | None = None,
    prompt_column: str | None = None,
    reading: ReadLog | None = None,
    tags: tuple[Tag, ...] = REASONING_TAGS,
) -> Iterator[Trace]:
    """Yield the traces of a file or a folder. Columns that are not named are found; `reading` takes note of which."""
    reading = reading or ReadLog()
    position, expected = 0, []
    for position, row in enumerate(read_samples(path, reading, split=column in (None, "completion")), start=1):
        if position == 1:
            id_column = id_column or row.find("id")
            expected = [name for name in columns.TRACE if row.find(name)]
        if column is None and expected:
            row.column(*expected, hint=_NAME_IT)  # Traces from some other column could not be compared.
        trace = trace_in(row, fields.as_whole(row[id_column]) if id_column else position, column, prompt_column, tags)
        reading.columns[trace.column] += 1
        reading.caveats |= {caveat for mark, caveat in CAVEATS.items() if row.values.get(mark) is True}
        yield trace
    if not position:
        why = " with generated text: all failed, or were scored by likelihood" if reading.without_text else ""
        raise ValueError(f"{path} has no rows{why}.")


def trace_in(row: Row, trace_id: Any, column: str | None, prompt_column: str | None, tags: tuple[Tag, ...]) -> Trace:
    """Return the trace in one row."""
    column, completion = _completion(row, column, tags)
    if (size := len(split_completion(completion, reasoning_tags=tags).reasoning)) > MAX_CHARACTERS:
        raise ValueError(f"{row.place}: the trace has {size:,} characters; the limit is {MAX_CHARACTERS:,}.")
    prompt = _prompt(row, prompt_column, column)
    question = question_text(prompt or "") if prompt_column else question_in(row, prompt)
    return Trace(trace_id, completion, column, prompt, question, row, tags)


def question_in(row: Row, prompt: Completion = None) -> str:
    """Return a row's `question` with its options, or else the question in its prompt; empty if it has neither."""
    if isinstance(question := row.get("question"), str) and question.strip():
        return with_options(question, row) if has_options(row) else question
    return question_text(prompt or _prompt(row) or "")


def _completion(row: Row, named: str | None, tags: tuple[Tag, ...]) -> tuple[str, Completion]:
    """Return the column that holds the reasoning, and the completion. A thought comes before a reply."""
    thoughts, replies = _holding_text(row, columns.THOUGHT), _holding_text(row, columns.COMPLETION)
    if named:
        column = row.column(named, hint=_NAME_IT)
    elif thoughts or replies:
        filled = [name for name in thoughts + replies if not fields.is_blank(row[name])]
        column = (filled or thoughts or replies)[0]
    elif is_scored(row):
        return "label", _from_labels(row)
    else:
        column = row.column(*columns.TRACE, hint=_NAME_IT)
    completion = fields.completion(row, column)
    if column not in thoughts or not isinstance(completion, str):
        return column, completion
    split = partial(split_completion, reasoning_tags=tags)
    reply = split(fields.completion(row, replies[0])).answer if replies else None
    if column == row.find("think"):  # The authors' column holds the thought alone, and they score it as it stands.
        return column, _thought_and_reply(completion, reply)
    return column, completion if reply is None else _thought_and_reply(split(completion).reasoning, reply)


def _holding_text(row: Row, names: tuple[str, ...]) -> list[str]:
    return [column for name in names if (column := row.find(name)) and fields.is_completion(row[column])]


def _thought_and_reply(thought: str, reply: str | None) -> Completion:
    return {"role": "assistant", "reasoning_content": thought, "content": reply or ""}


def _from_labels(row: Row) -> Completion:
    """Rebuild a completion from the authors' format, which keeps only its sentences."""
    reasoning = "\n".join(text for text, _ in fields.labelled_sentences(row))
    return _thought_and_reply(reasoning, row["reply"]) if row.find("reply") else reasoning


def _prompt(row: Row, named: str | None = None, trace_column: str | None = None) -> Completion:
    found = [row.column(named)] if named else _holding_text(row, columns.PROMPT)
    if not found:
        return None
    prompt = fields.completion(row, found[0])
    if found[0] == trace_column and isinstance(prompt, list):  # A whole conversation.
        return [turn for turn in prompt if turn.get("role") in ("system", "user")]
    return prompt
