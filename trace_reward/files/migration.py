"""Turn what an earlier release stored into what this one writes. No other module knows how the releases differ.

Releases 0.1 to 0.4 all wrote format version 1, and only added keys to it. Version 2 has every key. What an old record
cannot tell, it lists as `unchecked`, and the check of whether work may resume passes over that.
"""

from typing import Any

from ..chat.prompts import question_text
from ..guards.arithmetic import false_calculations
from ..rewards.rollout import Rollout
from ..signature import Signature
from ..tagging.hub import pinned_copy, snapshot_digest

FORMAT_VERSION = 2

_RENAMED_SETTINGS = {"guard_min_sentences": "guard_min_contribution"}
_RENAMED_GUARDS = {"length": "min_contribution", "conclusion": "stated_answer"}
_ADDED_SETTINGS = dict.fromkeys(("system_prompt", "prompt_column", "reasoning_tags", "verifier", "guards_off"))
_ADDED_INPUTS = ("columns", "model_files", "base_files", "commits")
_JOB_INPUTS = ("signature", "rewards", "problems", "columns", "base_model")
_FIRST_MIXES = {"gated": {"gated_guarded_trace": 0.25}}  # Until 0.4 none were recorded, and this weight differed.
_SAMPLING_MODE = "vllm_importance_sampling_mode"  # Until 0.4 it was left to TRL.

Record = dict[str, Any]


def upgrade(stored: Record) -> Record:
    """Return a record of any release in today's format, be it a folder's, a job's, an output or a journal's header."""
    if stored.get("format_version") != 1:
        return stored
    stored = stored | {"format_version": FORMAT_VERSION}
    if "completion" in stored:
        return _output(stored)
    record = renamed(stored)
    if "identity" in record:
        return _job(record)
    if "config" in record:
        return _training(record) if "processes" in record else _evaluation(record)
    if "arms" in record:
        record.setdefault("mixes", _FIRST_MIXES)
    return record


def renamed(stored: Any) -> Any:
    """Return a record, a config or a trainer's log under today's names, at any depth."""
    if isinstance(stored, list):
        return [renamed(item) for item in stored]
    if not isinstance(stored, dict):
        return signed_by_content(stored) if isinstance(stored, str) else stored
    renames = dict(_RENAMED_SETTINGS)
    for key in map(str, stored):
        if key.endswith("/conclusion_factor"):  # It marks a guarded reward: another's `length_factor` is its own.
            reward = key.rpartition("/")[0]
            renames |= {f"{reward}/{old}_factor": f"{reward}/{new}_factor" for old, new in _RENAMED_GUARDS.items()}
    return {renames.get(key, key): renamed(value) for key, value in stored.items()}


def signed_by_content(signature: str) -> str:
    """Name a signature's hub tagger by its content. Until 0.4 its commit stood there, and that must be cached."""
    for tagger in Signature(signature).values_of("tagger"):
        repository, _, commit = tagger.partition("@")
        if copy := pinned_copy(repository, commit):
            signature = signature.replace(tagger, f"{repository}@{snapshot_digest(copy)}")
    return signature


def _work(record: Record) -> Record:
    """Add what the records of a training, an evaluation and a job have in common."""
    unchecked = [key for key in _ADDED_INPUTS if key not in record]
    added: Record = {"rewards": {}, "wording": {}, "unchecked": unchecked, **dict.fromkeys(unchecked)}
    earlier = [_work(stage) for stage in record.get("earlier", [])]
    return added | record | {"config": _ADDED_SETTINGS | record["config"], "earlier": earlier}


def _training(stored: Record) -> Record:
    config = stored["config"]
    base_model = {"name": config["model_name_or_path"], "class": None, "revision": config["model_revision"]}
    added = {"mixes": _FIRST_MIXES, "base_model": base_model, **dict.fromkeys(("tagger", "questions", "verifier_file"))}
    record: Record = added | _work(stored)
    if "wording" not in stored and (stored["finished"] or not config["use_vllm"]):
        record["unchecked"].append(_SAMPLING_MODE)
    return record


def _evaluation(stored: Record) -> Record:
    return {"from_run": [], "training": None, "trained_on": None} | _work(stored)


def _job(stored: Record) -> Record:
    config = stored.pop("identity")
    inputs = {key: config.pop(key) for key in _JOB_INPUTS if key in config}
    inputs["weights"] = inputs.pop("base_model")
    inputs["signature"] = "{}|tagger_dtype:{}".format(*inputs["signature"])
    record = _work({"seconds": 0.0, **stored, **inputs, "config": config})
    if _SAMPLING_MODE not in config:  # The training's own record knows it.
        record["unchecked"].append(_SAMPLING_MODE)
    return record


def _output(stored: Record) -> Record:
    """Add the figures that the text alone gives."""
    output = {"self_check": None, "chance": None} | stored
    if "question" not in stored:  # Release 0.1 kept it only in the prompt, before the instruction's paragraph.
        output["question"] = question_text(stored["prompt"]).rsplit("\n\n", 1)[0]
    if "derived" not in stored:
        facts = {"question": output["question"], "prompt": stored["prompt"], "cut_off": stored["truncated"]}
        parsed = Rollout.from_completion(stored["completion"], **facts).parsed
        output |= {"derived": parsed.is_derived, "false_calculation": any(false_calculations(parsed.equations))}
    return output
