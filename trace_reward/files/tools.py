"""Turn the rows that other tools write into samples under our own column names."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ..chat.completions import split_completion
from ..chat.messages import as_messages
from ..chat.truncation import is_cut_off
from .columns import THOUGHT_REMOVED, UNFINISHED, VERL_SCORE
from .row import Row
from .tables import read_rows
from .text import read_lines

Sample = dict[str, Any]
# Each of the tool's rows with its samples. A failed request has none, and nor has a task that only ranks choices.
Sampled = Iterator[tuple[Row, list[Sample]]]

_CORRECTNESS = re.compile(r"exact_match|math_verify|extractive_match|q?em|acc|accuracy|.*(pass|avg)@.*")
_STRIPS_THOUGHTS = re.compile(r"think_end_token(?:=|': )(?!None)")  # lm-eval's arguments are text or a mapping.
_THOUGHT_TOKENS = ("usage.completion_tokens_details.reasoning_tokens", "usage.output_tokens_details.reasoning_tokens")
_INSPECT_VERDICTS = {"C": True, "I": False, "N": False}
_INSPECT_TRANSCRIPT = ("events", "events_data", "attachments")  # Many times the size of the rest.


@dataclass(frozen=True)
class Tool:
    """`wrote` recognises a file by its first row, and `samples` reads the file."""

    name: str
    wrote: Callable[[Row], bool]
    samples: Callable[[Path, Iterable[Row]], Sampled]


def _has(*columns: str) -> Callable[[Row], bool]:
    return lambda row: all(column in row.values for column in columns)


def _neighbour(path: Path, name: str) -> Row:
    """Return the JSON record of this name beside `path`, or an empty row."""
    record = path.with_name(name)
    return next(read_rows(record)) if record.is_file() else Row("", {})


def _verdict(metrics: dict[str, Any], samples: int) -> bool | None:
    """Read a verdict from a row's metrics. With several samples, they describe the set and no single sample."""
    values = [value for name, value in metrics.items() if _CORRECTNESS.fullmatch(name)]
    return bool(values[0]) if samples == 1 and values and values[0] in (0, 1) else None


def _marking_removed_thoughts(samples: list[Sample], thought_tokens: int | None) -> list[Sample]:
    """An API may count a thought's tokens and give only a summary, or nothing: fewer characters than it had tokens."""
    parts = (split_completion(sample["completion"]) for sample in samples)
    is_removed = thought_tokens and sum(len(each.reasoning) for each in parts if each.has_thought) < thought_tokens
    return [sample | {THOUGHT_REMOVED: True} for sample in samples] if is_removed else samples


def _lm_eval(path: Path, rows: Iterable[Row]) -> Sampled:
    named = re.fullmatch(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl(\.gz)?", path.name)
    task, results = (named[1], _neighbour(path, f"results_{named[2]}.json")) if named else (None, Row("", {}))
    # The file repeats every sample for each way of extracting its answer.
    filters = list(dict.fromkeys(row.get("filter") for row in read_rows(path)))
    chosen = "flexible-extract" if "flexible-extract" in filters else filters[0]
    strips_thoughts = _STRIPS_THOUGHTS.search(str(results.get("config.model_args")))
    for row in rows:
        if row.get("filter") != chosen:
            continue
        texts = [text for request in row["resps"] for text in request if isinstance(text, str)]
        prompt = row.get("arguments.gen_args_0.arg_0", "arguments.0.0")
        shared = {
            "id": row["doc_id"],
            "model": results.get("model_name"),
            "benchmark": task,
            "problem_id": row["doc_id"],
            "question": row.get("doc.question", "doc.problem"),
            "prompt": prompt[0] if isinstance(prompt, list) else prompt,  # An API's messages, as JSON in a list.
            "gold": row.get("target"),
            "correct": _verdict(row.values, len(texts)),
            THOUGHT_REMOVED: True if strips_thoughts else None,
        }
        yield row, [shared | {"completion": text} for text in texts]


def _inspect(path: Path, rows: Iterable[Row]) -> Sampled:
    for log in rows:
        for values in log["samples"] or []:
            kept = {name: value for name, value in values.items() if name not in _INSPECT_TRANSCRIPT}
            row = Row(f"{path}, sample {values['id']}, epoch {values['epoch']}", kept)
            choices = row.get("output.choices") or []
            value = next((score["value"] for score in (row.get("scores") or {}).values()), None)
            shared = {
                "model": log.get("eval.model"),
                "benchmark": log.get("eval.task"),
                "problem_id": row["id"],
                "prompt": row["input"],
                "gold": row.get("target.0", "target") or None,
                "correct": _verdict({"accuracy": _INSPECT_VERDICTS.get(str(value), value)}, len(choices)),
                "tokens": row.get("output.usage.output_tokens") if len(choices) == 1 else None,
                UNFINISHED: None if log.get("status") in (None, "success") else True,
            }
            samples = [shared | _inspect_choice(choice) for choice in choices]
            yield row, _marking_removed_thoughts(samples, row.get("output.usage.reasoning_tokens"))


def _inspect_choice(choice: dict[str, Any]) -> Sample:
    content = choice["message"]["content"]
    if isinstance(content, list):  # A redacted thought is encrypted, and only its summary can be read.
        content = [block | {"reasoning": block.get("summary")} if block.get("redacted") else block for block in content]
    cut_off = is_cut_off(choice.get("stop_reason", False))
    return {"completion": [{"role": "assistant", "content": content}], "truncated": cut_off}


def _lighteval(path: Path, rows: Iterable[Row]) -> Sampled:
    named = re.search(r".*/details/(.+)/[^/]+/details_[^/]+$", path.absolute().as_posix())
    for row in rows:
        texts, thoughts = row.get("model_response.text") or [], row.get("model_response.reasonings") or []
        answer = row.get(f"doc.choices.{row.get('doc.gold_index.0', 'doc.gold_index')}")
        shared = {
            "id": row.get("doc.id"),
            "model": named[1] if named else None,
            "benchmark": row.get("doc.task_name"),
            "problem_id": row.get("doc.id") or None,
            "prompt": row.get("doc.query"),
            "gold": answer[0] if isinstance(answer, list) else answer,
            "correct": _verdict(row.get("metric") or {}, len(texts)),
        }
        thoughts = thoughts if len(thoughts) == len(texts) else [None] * len(texts)
        completions = [_with_thought(text, thought) for text, thought in zip(texts, thoughts, strict=True)]
        yield row, [shared | {"completion": completion} for completion in completions]


def _with_thought(reply: str, thought: str | None) -> Any:
    return [{"role": "assistant", "reasoning_content": thought, "content": reply}] if thought else reply


def _openai_body(row: Row) -> Row | None:
    """Find a response of the chat, completions or responses API: the row itself, or what a batch's row wraps."""
    for values in (row.values, row.get("response.body"), row.get("response")):
        body = Row(row.place, values if isinstance(values, dict) else {})
        has_choices = isinstance(body.get("choices.0"), dict) and body.find("choices.0.message", "choices.0.index")
        if has_choices or body.get("object") == "response":
            return body
    return None


def _is_openai(row: Row) -> bool:
    return _has("custom_id", "response", "error")(row) or _openai_body(row) is not None


def _openai(path: Path, rows: Iterable[Row]) -> Sampled:
    for row in rows:
        body = _openai_body(row) or Row(row.place, {"choices": []})
        samples = _response(body) if body.get("object") == "response" else _choices(body)
        shared = {
            "id": row.get("custom_id", "id"),
            "model": body.get("model"),
            "problem_id": row.get("problem_id", "custom_id"),
            "prompt": row.get("prompt", "request.messages", "request.body.messages"),
            "tokens": body.get("usage.completion_tokens", "usage.output_tokens") if len(samples) == 1 else None,
        }
        thought_tokens = body.get(*_THOUGHT_TOKENS)
        yield row, _marking_removed_thoughts([shared | sample for sample in samples], thought_tokens)


def _choices(body: Row) -> list[Sample]:
    return [
        {"completion": one.get("message", one.get("text")), "truncated": is_cut_off(one.get("finish_reason") or False)}
        for one in body["choices"]
    ]


def _response(body: Row) -> list[Sample]:
    """Read an object of the Responses API. Its `status` is optional, and any but these two leaves no whole sample."""
    status = body.get("status") or ("incomplete" if body.get("incomplete_details") else "completed")
    if status not in ("completed", "incomplete") or body.get("error"):
        return []
    return [{"completion": as_messages(body["output"]), "truncated": is_cut_off(status)}]


def _verl(path: Path, rows: Iterable[Row]) -> Sampled:
    # Where a reward returns a bare number, verl copies it to `acc`. That is a verdict only if it is always 0 or 1.
    has_verdicts = all(row.get("acc") in (0, 1, None) for row in read_rows(path))
    for row in rows:
        sample = {
            "prompt": row["input"],
            "completion": row["output"],
            "gold": row.get("gts"),
            "correct": _verdict(row.values, 1) if has_verdicts else None,
            VERL_SCORE: row["score"],
        }
        # Left as `score`, verl's reward would pass for TRACE.
        yield Row(row.place, {name: value for name, value in row.values.items() if name != "score"}), [sample]


def _evaluation(path: Path, rows: Iterable[Row]) -> Sampled:
    record = _neighbour(path, "eval.json")
    is_unfinished = bool(record.values) and not record.get("finished")
    if is_unfinished:  # A kill may have cut its last line short.
        rows = islice(rows, sum(line.endswith("\n") for line in read_lines(path) if line.strip()))
    shared = {
        "model": record.get("config.model_name_or_path"),
        "benchmark": record.get("config.dataset_name"),
        "signature": record.get("signature"),
        UNFINISHED: is_unfinished or None,
    }
    return ((row, [shared | {"problem_id": row["problem"]}]) for row in rows)


TOOLS = (
    Tool("lm-eval's samples", _has("doc_id", "resps"), _lm_eval),
    Tool("Inspect's log", _has("eval", "samples"), _inspect),
    Tool("lighteval's details", _has("doc", "model_response", "metric"), _lighteval),
    Tool("OpenAI's responses", _is_openai, _openai),
    Tool("verl's dump", _has("input", "output", "score", "step"), _verl),
    Tool("an evaluation", _has("problem", "sample", "completion", "strict_accuracy"), _evaluation),
)
