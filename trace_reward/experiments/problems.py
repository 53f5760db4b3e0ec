"""GSM8K, or any other questions with answers, as the chat prompts that training and evaluation share."""

import json
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..grading.grader import read_gold

GSM8K = "openai/gsm8k"
_SUFFIXES = (".jsonl", ".parquet")

Problem = dict[str, Any]  # `prompt`, a chat, and `solution`, the gold answer.


@dataclass
class DataArguments:
    dataset_name: str = field(
        default=GSM8K, metadata={"help": "A hub id, a .jsonl or .parquet file, or a folder with one for each split."}
    )
    dataset_config: str | None = field(default=None, metadata={"help": "The hub configuration; `main` for GSM8K."})
    dataset_split: str = field(default="train", metadata={"help": "The split of a hub data set or a folder."})
    question_column: str = field(default="question", metadata={"help": "The column of questions."})
    answer_column: str = field(default="answer", metadata={"help": "Answers, or solutions that mark their answer."})
    max_problems: int | None = field(default=None, metadata={"help": "Use only this many problems, from the start."})
    instruction: str = field(
        default="Reason step by step, and put your final answer within \\boxed{}.",
        metadata={"help": "Follows each question in the user's turn."},
    )


def load_problems(args: DataArguments) -> list[Problem]:
    if args.max_problems is not None and args.max_problems < 1:
        raise ValueError(f"max_problems must be at least 1, got {args.max_problems}. Leave it out to use them all.")
    problems: list[Problem] = []
    unusable = []
    for place, row in _rows(args):
        question, answer = (_cell(row, column, place) for column in (args.question_column, args.answer_column))
        if not isinstance(question, str) or not question.strip():
            raise ValueError(f"{place}: {args.question_column!r} must hold a question as text, got {question!r}.")
        if (gold := read_gold(answer)) is None:
            unusable.append(place)
            continue
        content = f"{question.strip()}\n\n{args.instruction}".strip()
        problems.append({"prompt": [{"role": "user", "content": content}], "solution": gold})
        if len(problems) == args.max_problems:
            break
    cure = "An answer is a number, a short expression, or a solution that marks it with #### or \\boxed{}."
    if not problems:
        raise ValueError(f"{args.dataset_name} has no problem with a usable {args.answer_column!r}. {cure}")
    if unusable:
        warnings.warn(
            f"Left out {len(unusable)} problems with no usable answer, first {unusable[0]}. {cure}", stacklevel=2
        )
    return problems


def _rows(args: DataArguments) -> Iterable[tuple[str, Mapping[str, Any]]]:
    """Each row, after the words that tell a user where it is."""
    path = Path(args.dataset_name).expanduser()
    if path.is_dir():
        names = [args.dataset_split + suffix for suffix in _SUFFIXES]
        if not (found := [path / name for name in names if (path / name).is_file()]):
            raise FileNotFoundError(
                f"{path} holds no {' or '.join(names)}. Set dataset_split, or name the file itself."
            )
        path = found[0]
    if not path.is_file():
        if path.suffix.lower() in _SUFFIXES or path.is_absolute() or args.dataset_name.startswith("."):
            raise FileNotFoundError(f"There is no data at {path.absolute()}. Check dataset_name.")
        rows = _hub_rows(args)
    elif path.suffix.lower() == ".parquet":
        from pyarrow import parquet

        rows = parquet.read_table(path).to_pylist()
    else:
        return _json_lines(path)
    return ((f"{args.dataset_name}, row {number}", row) for number, row in enumerate(rows, 1))


def _hub_rows(args: DataArguments) -> Iterable[Mapping[str, Any]]:
    from datasets import load_dataset

    config = args.dataset_config or ("main" if args.dataset_name == GSM8K else None)
    try:
        return load_dataset(args.dataset_name, config, split=args.dataset_split)
    except OSError as error:
        raise OSError(
            f"{args.dataset_name!r} is not a local path, and cannot be loaded from the hub ({error}). Set dataset_name "
            "to a .jsonl or .parquet file, or to a folder of them."
        ) from error


def _json_lines(path: Path) -> Iterator[tuple[str, Mapping[str, Any]]]:
    cure = 'Save it as UTF-8 JSON Lines, each line like {"question": "...", "answer": "..."}, or as .parquet.'
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            place = f"{path}, line {number}"
            try:
                if not (text := line.decode("utf-8-sig").strip()):
                    continue
                row = json.loads(text)
            except ValueError as error:
                raise ValueError(f"{place} cannot be read ({error}). {cure}") from error
            if not isinstance(row, dict):
                raise ValueError(f"{place} is not a JSON object. {cure}")
            yield place, row


def _cell(row: Mapping[str, Any], column: str, place: str) -> Any:
    if column not in row:
        raise ValueError(f"{place} has no column {column!r}, only {list(row)}. Set question_column and answer_column.")
    return row[column]
