"""What an evaluation takes from the training run that made its model."""

import warnings
from collections.abc import Collection
from pathlib import Path

from ...files.records import Record, read_record
from ...runs.folder import EVAL_RECORD, RunFolder
from ...runs.settings import read_run_settings, reward_name
from ...terminal import printable
from ..problems import data_rows
from ..training.rewards import own_module_digest
from .arguments import COLUMNS, HOW_ASKED, EvalArguments
from .outputs import read_outputs

FROM_RUN = (*HOW_ASKED, "dtype", "tagger", "segmenter", "verifier", *COLUMNS)


def training_run(model: str) -> RunFolder | None:
    """Return the run of `train` whose folder or checkpoint `model` is. It must hold trained weights."""
    if (run := RunFolder.around(Path(model))) is None or not run.settings:
        return None
    run.check_trained(Path(model))
    return run


def take_settings(run: RunFolder, args: EvalArguments, unset: Collection[str]) -> Record:
    """Print and return the run's value of each `unset` setting. Its columns count only if the data has them."""
    settings: Record = run.settings | {"tagger": run.tagger, "model_revision": run.base_model["revision"]}
    if settings["dtype"] == "float16":
        settings["dtype"] = "float32"  # bfloat16 would round much of an adapter's effect away.
    unset = _taken_before(Path(args.output_dir), unset, settings)
    taken = {key: settings[key] for key in unset if settings[key] is not None}
    if "segmenter" in taken:
        taken["segmenter"] = read_run_settings(run.path).segmenter_folder()
    if settings.get("generation_kwargs"):
        warnings.warn(f"evaluate ignores the generation_kwargs of {run.path}, such as stop strings.", stacklevel=2)
    if "verifier" in unset:
        _check_verifier(run)
    row = next(data_rows(args), None)
    for key in COLUMNS:
        if key in taken and not (row and row.find(taken[key])):
            del taken[key]
    shown = {"base model": run.base_model["name"]} | taken
    lines = (f"\n  {key}: {value!r}" for key, value in shown.items())
    print(printable(f"These settings come from the run in {run.path}:{''.join(lines)}"))
    return taken


def _taken_before(folder: Path, unset: Collection[str], settings: Record) -> list[str]:
    """Return those of the `unset` settings that a folder's outputs took from the run, or all of them in a new folder.

    The same command must open its folder, although a later release takes more from a run.
    """
    stored = read_record(folder / EVAL_RECORD) if read_outputs(folder) else None
    if stored is None:
        return list(unset)
    withheld = [key for key in unset if key not in stored["from_run"]]
    of_prompt = [key for key in withheld if key in HOW_ASKED and key != "model_revision"]
    if other := [key for key in of_prompt if stored["config"][key] != settings[key]]:
        warnings.warn(f"{folder} and the run differ in {' and '.join(other)}.", stacklevel=2)
    return [key for key in unset if key not in withheld]


def _check_verifier(run: RunFolder) -> None:
    """A run's files may come from anyone, so they may name only a file of the user's own, as it was in training."""
    verifier = run.settings["verifier"]
    rewards = set(map(reward_name, run.settings["reward_funcs"]))
    if verifier is None:
        if "accuracy" not in rewards and any("." in name or ":" in name for name in rewards):
            warnings.warn(f"If a reward of {run.path} checks the answers, pass it as --verifier.", stacklevel=2)
        return
    found = own_module_digest(verifier, run.path)
    if found is None or found != (run.record or {})["verifier_file"]:
        raise ValueError(
            f"{run.path} was trained with the verifier {verifier!r}, and neither the working directory nor "
            "PYTHONPATH holds an unchanged copy of its file. To import it anyway, pass that name as --verifier."
        )
