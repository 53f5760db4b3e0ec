"""GSM8K, or any other questions with answers, as the chat prompts that training and evaluation share."""

import re
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..chat.prompts import has_media, prompt_text, question_text
from ..files.fields import completion
from ..files.records import as_json, digest
from ..files.row import Row
from ..files.tables import read_rows
from ..files.text import read_lines
from ..grading.gold import read_gold

GSM8K = "openai/gsm8k"
_SHIPPED = {"easy_problems": "easy_problems.jsonl", "word_problems": "word_problems"}
_SUFFIXES = (".jsonl", ".json", ".parquet", ".csv", ".tsv", ".gz")
# In double quotes, YAML reads the start of \boxed, \frac, \text or \right as a control character.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\t(?=ext|imes|heta|frac)|\r(?!\n)")
_MEDIA_COLUMN = re.compile(r"(decoded_)?(image|video|audio)s?(_(\d+|urls?|paths?))?", re.IGNORECASE)

# `prompt`, a chat; `question`, without the instruction; `solution`, the gold answer; `columns`, the whole row.
Problem = dict[str, Any]


@dataclass
class DataArguments:
    dataset_name: str = field(
        default=GSM8K,
        metadata={"help": "A hub id, a file, a folder with one for each split, easy_problems or word_problems."},
    )
    dataset_config: str | None = field(default=None, metadata={"help": "The hub configuration; `main` for GSM8K."})
    dataset_split: str = field(default="train", metadata={"help": "The split of a hub data set or a folder."})
    question_column: str = field(default="question", metadata={"help": "A column of questions, or of whole chats."})
    answer_column: str = field(default="answer", metadata={"help": "Answers, or solutions that mark their answer."})
    max_problems: int | None = field(default=None, metadata={"help": "Use only this many problems, from the start."})
    instruction: str = field(
        default="Reason step by step, and put your final answer within \\boxed{}.",
        metadata={"help": "Follows each question in the user's turn."},
    )
    system_prompt: str | None = field(default=None, metadata={"help": "A system turn before each question."})


def load_problems(args: DataArguments, needs_gold: bool = True) -> list[Problem]:
    """Read the problems. With `needs_gold`, those without a usable answer are left out, with a warning."""
    if args.max_problems is not None and args.max_problems < 1:
        raise ValueError(f"max_problems must be at least 1, got {args.max_problems}. Leave it out to use them all.")
    instruction, system_prompt = (_checked_text(name, getattr(args, name)) for name in ("instruction", "system_prompt"))
    problems: list[Problem] = []
    unusable = []
    for row in data_rows(args):
        asked = _question_or_chat(row, args.question_column)
        gold = None
        if needs_gold or row.find(args.answer_column):
            hint = "Set answer_column or, to train without answers, reward_mix: no_gold."
            gold = read_gold(row[row.column(args.answer_column, hint=hint)])
        if needs_gold and gold is None:
            unusable.append(row.place)
            continue
        if isinstance(asked, str):
            question = asked.strip()
            prompt = [{"role": "system", "content": system_prompt}] if system_prompt else []
            prompt.append({"role": "user", "content": f"{question}\n\n{instruction}".strip()})
        else:
            prompt, given = asked, row.values.get("question")
            question = (given if isinstance(given, str) and given.strip() else question_text(prompt)).strip()
        problems.append({"prompt": prompt, "question": question, "solution": gold and gold.text, "columns": row.values})
        if len(problems) == args.max_problems:
            break
    hint = "An answer is a number, a short expression, or a solution that marks it with #### or \\boxed{}."
    if not problems:
        lacking = f" with a usable {args.answer_column!r}. {hint}" if needs_gold else "."
        raise ValueError(f"{args.dataset_name} has no problem{lacking}")
    if unusable:
        warnings.warn(
            f"Left out {len(unusable)} problems with no usable answer, first {unusable[0]}. {hint}", stacklevel=2
        )
    if not isinstance(asked, str):
        _warn_of_unused_wording(args, problems)
    return problems


def wording(args: DataArguments, problems: list[Problem]) -> dict[str, str | None]:
    """Return the `instruction` and the `system_prompt` that the problems' prompts all hold."""
    instruction = args.instruction or ""
    is_held = all(prompt_text(problem["prompt"]).endswith(instruction.strip()) for problem in problems)
    openings = (problem["prompt"][0] for problem in problems)
    systems = {prompt_text([turn]) if turn["role"] == "system" else None for turn in openings}
    return {"instruction": instruction * is_held, "system_prompt": systems.pop() if len(systems) == 1 else None}


def problems_digest(problems: list[Problem]) -> str:
    """Identify the problems in a folder's record. The question is left out, as the prompt holds it."""
    return digest([{key: problem[key] for key in ("prompt", "solution")} for problem in problems])


def columns_digest(problems: list[Problem]) -> str:
    """Identify the problems' whole rows, which a reward of the user's may read."""
    return digest([as_json(problem["columns"]) for problem in problems])


def _question_or_chat(row: Row, name: str) -> Any:
    """Return a row's question as text, or its chat as a list of turns."""
    asked: Any = completion(row, row.column(name, hint="Set question_column."))
    is_chat = isinstance(asked, list) and asked and all({"role", "content"} <= turn.keys() for turn in asked)
    if not (is_chat or isinstance(asked, str)) or not prompt_text(asked).strip():
        raise ValueError(f"{row.place}: {name!r} must hold a question as text or as a chat, got {asked!r:.80}.")
    media = [column for column, value in row.values.items() if _MEDIA_COLUMN.fullmatch(column) and value]
    if media or has_media(asked):
        raise ValueError(
            f"{row.place}: {[*media, name][0]!r} holds an image, a video or a sound, and the recipes take only text. "
            "Drop such rows, or give the rewards to a GRPOTrainer in a script of your own."
        )
    if is_chat and asked[-1]["role"] == "assistant":
        raise ValueError(f"{row.place}: the chat in {name!r} ends with the assistant's reply. Remove that turn.")
    return asked


def _warn_of_unused_wording(args: DataArguments, problems: list[Problem]) -> None:
    for name, held in wording(args, problems).items():
        if (given := getattr(args, name)) and given not in (held, getattr(DataArguments, name)):
            warnings.warn(f"{args.dataset_name} holds chats, which are used without the {name}.", stacklevel=3)


def _checked_text(name: str, text: object) -> str:
    if text is None:  # A YAML key with nothing after it.
        return ""
    if not isinstance(text, str):
        raise ValueError(f"{name} must be text, got {text!r}. In YAML, put it in single quotes.")
    if found := _CONTROL_CHARACTER.search(text):
        raise ValueError(
            f"The {name} {text!r} holds the control character {found[0]!r}. In YAML, a backslash inside "
            "double quotes starts an escape: write '\\boxed{}' in single quotes."
        )
    return text


def data_rows(args: DataArguments) -> Iterator[Row]:
    """Return the rows of the data set, from a file, a folder or the hub."""
    path = Path(args.dataset_name).expanduser()
    if not path.exists() and args.dataset_name in _SHIPPED:
        path = Path(__file__).with_name(_SHIPPED[args.dataset_name])
    if path.is_dir():
        names = [args.dataset_split + suffix for suffix in (".jsonl", ".json", ".parquet")]
        if not (found := [path / name for name in names if (path / name).is_file()]):
            raise FileNotFoundError(
                f"{path} holds no {' or '.join(names)}. Set dataset_split, or name the file itself."
            )
        path = found[0]
    if path.is_file() and path.suffix.lower() in set(_SUFFIXES) - {".json"}:
        return read_rows(path)
    if path.is_file():  # People give the name .json to an array and to JSON Lines alike.
        opening = next(filter(None, map(str.strip, read_lines(path))), "")
        return read_rows(path, ".json" if opening.startswith("[") else ".jsonl")
    if path.suffix.lower() in _SUFFIXES or path.is_absolute() or args.dataset_name.startswith("."):
        raise FileNotFoundError(f"There is no data at {path.absolute()}. Check dataset_name.")
    return (Row(f"{args.dataset_name}, row {number}", dict(row)) for number, row in enumerate(_hub_rows(args), 1))


def _hub_rows(args: DataArguments, waits: Sequence[float] = (1, 4, 15, 40)) -> Iterable[Mapping[str, Any]]:
    from datasets import load_dataset

    config = args.dataset_config or ("main" if args.dataset_name == GSM8K else None)
    try:
        return load_dataset(args.dataset_name, config, split=args.dataset_split)
    except OSError as error:
        # The hub's client retries a file after a rate limit, but not its question about the repository.
        if waits and getattr(getattr(error, "response", None), "status_code", None) == 429:
            time.sleep(waits[0])
            return _hub_rows(args, waits[1:])
        raise OSError(
            f"{args.dataset_name!r} is not a local path, and cannot be loaded from the hub ({error}). Set dataset_name "
            "to a .jsonl or .parquet file, or to a folder of them."
        ) from error
