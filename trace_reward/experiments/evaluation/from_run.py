"""What an evaluation takes from the training run that made its model."""

import warnings
from collections.abc import Collection
from pathlib import Path

from ...files.records import Record, read_record
from ...runs.folder import EVAL_RECORD, RunFolder
from ...terminal import printable
from ..problems import data_rows
from .arguments import COLUMNS, HOW_ASKED, EvalArguments

FROM_RUN = (*HOW_ASKED, "tagger", "segmenter", *COLUMNS)


def training_run(model: str) -> RunFolder | None:
    """Return the run of `train` whose folder or checkpoint `model` is. It must hold trained weights."""
    if (run := RunFolder.around(Path(model))) is None or not run.settings:
        return None
    run.check_trained(Path(model))
    return run


def take_settings(run: RunFolder, args: EvalArguments, unset: Collection[str]) -> Record:
    """Print and return the run's value of each `unset` setting. Its columns count only if the data has them."""
    stored = read_record(Path(args.output_dir, EVAL_RECORD))
    if stored and stored["from_run"] is None:  # It was made without its run, and the same command must open it.
        if other := [key for key in HOW_ASKED[1:] if stored["config"].get(key) != run.settings.get(key)]:
            warnings.warn(f"{args.output_dir} was made with another {' and '.join(other)} than the run.", stacklevel=2)
        return {}
    settings: Record = run.settings | {"tagger": run.tagger, "model_revision": run.base_model["revision"]}
    taken = {key: settings[key] for key in FROM_RUN if key in unset and settings.get(key) is not None}
    if "segmenter" in taken and not Path(taken["segmenter"]).is_dir():
        raise ValueError(
            f"{run.path} was scored with the spaCy pipeline {taken['segmenter']!r}, and a run's files never choose "
            "what is imported. To load it, pass that name as --segmenter."
        )
    row = next(iter(data_rows(args)), None)
    taken = {key: value for key, value in taken.items() if key not in COLUMNS or (row is not None and row.find(value))}
    lines = (f"\n  {key}: {value!r}" for key, value in ({"base model": run.base_model["name"]} | taken).items())
    print(printable(f"From the run in {run.path}:{''.join(lines)}"))
    return taken
