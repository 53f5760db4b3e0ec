"""GSM8K, or any other questions with answers, as the prompts that training and evaluation share."""

import re
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..chat.messages import as_messages
from ..chat.prompts import has_media, prompt_text, question_text
from ..files.columns import gold_columns
from ..files.fields import completion
from ..files.questions import row_gold, row_options, with_options
from ..files.records import as_json, digest
from ..files.row import Row
from ..files.tables import read_rows
from ..files.text import read_lines

GSM8K = "openai/gsm8k"
_SHIPPED = {"easy_problems": "easy_problems.jsonl", "word_problems": "word_problems"}
_SUFFIXES = (".jsonl", ".json", ".parquet", ".csv", ".tsv", ".gz")
# In double quotes, YAML reads the start of \boxed, \frac, \text or \right as a control character.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\t(?=ext|imes|heta|frac)|\r(?!\n)")
_MEDIA_COLUMN = re.compile(r"(decoded_)?(image|video|audio)s?(_(\d+|urls?|paths?))?", re.IGNORECASE)

# `prompt`, a chat or text; `question`, without the instruction; `solution`, the gold; `columns`, the whole row.
Problem = dict[str, Any]


@dataclass
class DataArguments:
    dataset_name: str = field(
        default=GSM8K,
        metadata={"help": "A hub id, a file, a folder with one file per split, easy_problems or word_problems."},
    )
    dataset_config: str | None = field(default=None, metadata={"help": "The hub configuration; `main` for GSM8K."})
    dataset_split: str = field(default="train", metadata={"help": "The split of a hub data set or a folder."})
    question_column: str = field(default="question", metadata={"help": "A column of questions, to be worded as chats."})
    prompt_column: str | None = field(
        default=None,
        metadata={"help": "Whole prompts, used as they stand. Default: `prompt`, in rows that have no `question`."},
    )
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
    for name in ("instruction", "system_prompt"):
        _check_text(name, getattr(args, name))
    problems: list[Problem] = []
    unusable = []
    for row in data_rows(args):
        prompt, question = _prompt_and_question(row, args)
        if problems and isinstance(prompt, str) != isinstance(problems[0]["prompt"], str):
            raise ValueError(f"{row.place}: the prompts mix chats and text. Give them all in one form.")
        gold = row_gold(row, _answer_column(row, args.answer_column, needs_gold))
        if needs_gold and gold is None:
            unusable.append(row.place)
            continue
        problems.append({"prompt": prompt, "question": question, "solution": gold and gold.text, "columns": row.values})
        if len(problems) == args.max_problems:
            break
    hint = "An answer is a number, a short expression, or a solution that marks it with #### or \\boxed{}."
    if not problems:
        lacking = f" with a usable answer. {hint}" if needs_gold else "."
        raise ValueError(f"{args.dataset_name} has no problem{lacking}")
    if unusable:
        warnings.warn(
            f"Left out {len(unusable)} problems with no usable answer, first {unusable[0]}. {hint}", stacklevel=2
        )
    for name, held in wording(args, problems).items():
        if (getattr(args, name) or None) not in (None, held, getattr(DataArguments, name)):
            warnings.warn(f"{args.dataset_name} holds whole prompts, which are used without the {name}.", stacklevel=2)
    return problems


def wording(args: DataArguments, problems: list[Problem]) -> dict[str, str | None]:
    """Return the `instruction` and the `system_prompt` that the problems' prompts all hold."""
    instruction = args.instruction or ""
    is_held = all(prompt_text(problem["prompt"]).endswith(instruction.strip()) for problem in problems)
    openings = (as_messages(problem["prompt"])[0] for problem in problems)
    systems = {prompt_text([turn]) if turn["role"] == "system" else None for turn in openings}
    system_prompt = systems.pop() if len(systems) == 1 else None
    return {"instruction": instruction if is_held else "", "system_prompt": system_prompt}


def rendered_prompt(tokenizer: Any, prompt: Any, template_options: Any) -> tuple[str, list[int]]:
    """Return a prompt's text and tokens, as TRL gives them to the policy. Only a chat passes through the template."""
    if isinstance(prompt, str):
        has_start = tokenizer.bos_token is not None and prompt.startswith(tokenizer.bos_token)
        return prompt, tokenizer(prompt, add_special_tokens=not has_start)["input_ids"]
    if not tokenizer.chat_template:
        raise ValueError(
            f"{tokenizer.name_or_path} has no chat template. Give a base model whole prompts as text, and name their "
            "column with prompt_column."
        )
    text = tokenizer.apply_chat_template(prompt, tokenize=False, add_generation_prompt=True, **template_options or {})
    return text, tokenizer(text, add_special_tokens=False)["input_ids"]


def problems_digest(problems: list[Problem]) -> str:
    """Identify the problems in a folder's record. The question is left out, as the prompt holds it."""
    return digest([{key: problem[key] for key in ("prompt", "solution")} for problem in problems])


def columns_digest(problems: list[Problem]) -> str:
    """Identify the problems' whole rows, which a reward of the user's may read."""
    return digest([as_json(problem["columns"]) for problem in problems])


def _prompt_and_question(row: Row, args: DataArguments) -> tuple[Any, str]:
    """Word a row's question as a chat. A whole prompt, be it text or a chat, is used as it stands, as in TRL."""
    prompt_column = args.prompt_column
    is_unnamed = not prompt_column and args.question_column == DataArguments.question_column
    if is_unnamed and not row.find("question"):
        prompt_column = row.find("prompt")
    elif is_unnamed and row.find("prompt"):
        warnings.warn(
            f"{args.dataset_name} has a `prompt` column, which is not used: each prompt is made from `question` and "
            "the instruction. To use your prompts as they stand, set prompt_column to prompt.",
            stacklevel=3,
        )
    asked = _text_or_chat(row, prompt_column or args.question_column)
    is_plain = isinstance(asked, str) and question_text(asked) == asked  # Neither a chat, nor one that was rendered.
    if is_plain and not prompt_column:
        question = with_options(asked.strip(), row)
        system = [{"role": "system", "content": args.system_prompt}] if args.system_prompt else []
        return [*system, {"role": "user", "content": f"{question}\n\n{args.instruction or ''}".strip()}], question
    if not all(str(option).strip() in prompt_text(asked) for option in row_options(row).values()):
        warnings.warn(f"{args.dataset_name} holds whole prompts that do not show their row's options.", stacklevel=3)
    given = row.values.get("question")
    if not isinstance(given, str) or not given.strip() or given == asked:
        return asked, question_text(asked).strip()
    return asked, with_options(given.strip(), row)


def _answer_column(row: Row, name: str, needs_gold: bool) -> str | None:
    """Return the column that the settings name. Where the default one is missing, None stands for the usual others."""
    has_others = name == DataArguments.answer_column and gold_columns(row)
    if has_others or not needs_gold:
        return row.find(name)
    return row.column(name, hint="Name the answers' column with answer_column, or use a verifier or no_gold.")


def _text_or_chat(row: Row, name: str) -> Any:
    """Return a cell's text, or its chat as a list of turns."""
    asked: Any = completion(row, row.column(name, hint="Set question_column or prompt_column."))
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


def _check_text(name: str, text: object) -> None:
    if not isinstance(text, str | None):  # None is a YAML key with nothing after it.
        raise ValueError(f"{name} must be text, got {text!r}. In YAML, put it in single quotes.")
    if found := _CONTROL_CHARACTER.search(text or ""):
        raise ValueError(
            f"The {name} {text!r} holds the control character {found[0]!r}. In YAML, a backslash inside "
            "double quotes starts an escape: write '\\boxed{}' in single quotes."
        )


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
