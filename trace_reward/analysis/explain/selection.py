"""Choose the traces to explain, and pair those of two files that answer the same question."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ...files.traces import Trace

Positions = tuple[int, ...]  # Of one trace in each file.


@dataclass(frozen=True)
class Selection:
    """The chosen traces, with a list for each file in which the nth answer the same question.

    Attributes:
        not_shown: How many more there were to choose from.
        mismatched: How many rows share an id with the other file, and were left out since their questions differ.
    """

    names: list[str]
    traces: list[list[Trace]]
    not_shown: int = 0
    mismatched: int = 0


def select_traces(
    paths: Sequence[Path], read: Callable[[Path], Iterable[Trace]], ids: Sequence[str], limit: int | None, by_id: bool
) -> Selection:
    """Choose among the rows of one file, or those that two have in common. Only the chosen are held whole.

    Rows pair up by id where their questions agree or, unless `by_id`, by question if that pairs more of them.
    """
    names, questions = zip(*(_ids_and_questions(read(path)) for path in paths), strict=True)
    if missing := [name for name in ids if name not in names[0]]:
        examples = ", ".join(map(repr, islice(dict.fromkeys(names[0]), 3)))
        raise ValueError(f"{paths[0]} has no row with the id {missing[0]!r}. Its ids begin {examples}.")
    same_id = _pair(names)
    shared = [rows for rows in same_id if _agree(questions[0][rows[0]], questions[-1][rows[-1]])]
    mismatched = len(same_id) - len(shared)
    if not by_id and len(same_question := [rows for rows in _pair(questions) if questions[0][rows[0]]]) > len(shared):
        shared, mismatched = same_question, 0
    if not shared:
        common = "question" if mismatched else "id"
        raise ValueError(
            f"{paths[0]} and {paths[-1]} share no {common}. Name the column that pairs their rows with --id-column, "
            "or that of the bare question with --prompt-column."
        )
    if missing := sorted(set(ids) - {names[0][rows[0]] for rows in shared}):
        raise ValueError(f"{paths[-1]} has no row with the id {missing[0]!r} that answers the same question.")

    wanted = [rows for rows in shared if not ids or names[0][rows[0]] in ids]
    chosen, keys = wanted[:limit], _numbered(names[0])
    shown = [f"{name} (sample {earlier + 1})" if earlier else name for name, earlier in (keys[r[0]] for r in chosen)]
    traces = [_at(read(path), [rows[side] for rows in chosen]) for side, path in enumerate(paths)]
    return Selection(shown, traces, len(wanted) - len(chosen), mismatched)


def _ids_and_questions(traces: Iterable[Trace]) -> tuple[list[str], list[str]]:
    found = [(str(trace.id), " ".join(trace.question.split())) for trace in traces]
    return [name for name, _ in found], [question for _, question in found]


def _agree(first: str, second: str) -> bool:
    """Whether two questions may be one: either is unknown, or is the other within a longer prompt."""
    return not first or not second or f" {first} " in f" {second} " or f" {second} " in f" {first} "


def _numbered(keys: Iterable[str]) -> list[tuple[str, int]]:
    """Add to each key how many equal ones came before it."""
    seen: Counter[str] = Counter()
    numbered = []
    for key in keys:
        numbered.append((key, seen[key]))
        seen[key] += 1
    return numbered


def _pair(keys_by_file: Sequence[list[str]]) -> list[Positions]:
    """Match the rows that have the same key. Those that share one, such as a problem's samples, match in order."""
    positions = [{key: position for position, key in enumerate(_numbered(keys))} for keys in keys_by_file]
    return [tuple(own[key] for own in positions) for key in positions[0] if key in positions[-1]]


def _at(traces: Iterable[Trace], positions: list[int]) -> list[Trace]:
    wanted = set(positions)
    found = {position: trace for position, trace in enumerate(islice(traces, max(wanted) + 1)) if position in wanted}
    return [found[position] for position in positions]
