"""GSM8K, or any other questions with answers, as the chat prompts that training and evaluation share."""

import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..files.records import digest
from ..files.tables import Row, read_rows
from ..grading.gold import read_gold

GSM8K = "openai/gsm8k"
_SHIPPED = {"easy_problems": Path(__file__).with_name("easy_problems.jsonl")}
_SUFFIXES = (".jsonl", ".parquet", ".csv", ".tsv", ".gz")
# In double quotes, YAML reads the start of \boxed, \frac, \text or \right as a control character.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\t(?=ext|imes|heta|frac)|\r(?!\n)")

Problem = dict[str, Any]  # `prompt`, a chat; `question`, without the instruction; `solution`, the gold answer.


@dataclass
class DataArguments:
    dataset_name: str = field(
        default=GSM8K,
        metadata={"help": "A hub id, a table's file, a folder with one for each split, or easy_problems."},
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


def load_problems(args: DataArguments, needs_gold: bool = True) -> list[Problem]:
    """Read the problems. With `needs_gold`, those without a usable answer are left out, with a warning."""
    if args.max_problems is not None and args.max_problems < 1:
        raise ValueError(f"max_problems must be at least 1, got {args.max_problems}. Leave it out to use them all.")
    instruction = _checked_instruction(args.instruction)
    problems: list[Problem] = []
    unusable = []
    for row in _rows(args):
        question = row[row.column(args.question_column, cure="Set question_column.")]
        if not isinstance(question, str) or not question.strip():
            raise ValueError(f"{row.place}: {args.question_column!r} must hold a question as text, got {question!r}.")
        gold = None
        if needs_gold or row.find(args.answer_column):
            cure = "Set answer_column or, to train without answers, reward_mix: no_gold."
            gold = read_gold(row[row.column(args.answer_column, cure=cure)])
        if needs_gold and gold is None:
            unusable.append(row.place)
            continue
        prompt = [{"role": "user", "content": f"{question.strip()}\n\n{instruction}".strip()}]
        problems.append({"prompt": prompt, "question": question.strip(), "solution": gold.text if gold else None})
        if len(problems) == args.max_problems:
            break
    cure = "An answer is a number, a short expression, or a solution that marks it with #### or \\boxed{}."
    if not problems:
        lacking = f" with a usable {args.answer_column!r}. {cure}" if needs_gold else "."
        raise ValueError(f"{args.dataset_name} has no problem{lacking}")
    if unusable:
        warnings.warn(
            f"Left out {len(unusable)} problems with no usable answer, first {unusable[0]}. {cure}", stacklevel=2
        )
    return problems


def problems_digest(problems: list[Problem]) -> str:
    """Identify the problems in a folder's record. The question is left out, as the prompt holds it."""
    return digest([{key: problem[key] for key in ("prompt", "solution")} for problem in problems])


def _checked_instruction(instruction: object) -> str:
    if instruction is None:  # A YAML key with nothing after it.
        return ""
    if not isinstance(instruction, str):
        raise ValueError(f"instruction must be text, got {instruction!r}. In YAML, put it in single quotes.")
    if found := _CONTROL_CHARACTER.search(instruction):
        raise ValueError(
            f"The instruction {instruction!r} holds the control character {found[0]!r}. In YAML, a backslash inside "
            "double quotes starts an escape: write '\\boxed{}' in single quotes."
        )
    return instruction


def _rows(args: DataArguments) -> Iterable[Row]:
    path = Path(args.dataset_name).expanduser()
    if not path.exists():
        path = _SHIPPED.get(args.dataset_name, path)
    if path.is_dir():
        names = [args.dataset_split + suffix for suffix in (".jsonl", ".parquet")]
        if not (found := [path / name for name in names if (path / name).is_file()]):
            raise FileNotFoundError(
                f"{path} holds no {' or '.join(names)}. Set dataset_split, or name the file itself."
            )
        path = found[0]
    if path.is_file():
        return read_rows(path, None if path.suffix.lower() in _SUFFIXES else ".jsonl")
    if path.suffix.lower() in _SUFFIXES or path.is_absolute() or args.dataset_name.startswith("."):
        raise FileNotFoundError(f"There is no data at {path.absolute()}. Check dataset_name.")
    return (Row(f"{args.dataset_name}, row {number}", dict(row)) for number, row in enumerate(_hub_rows(args), 1))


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
