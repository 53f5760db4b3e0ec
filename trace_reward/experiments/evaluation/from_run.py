"""What an evaluation takes from the training run that made its model."""

from collections.abc import Collection
from pathlib import Path

from ...files.records import Record
from ...runs.folder import RunFolder
from ..problems import data_rows
from .arguments import HOW_ASKED, EvalArguments

_COLUMNS = ("question_column", "answer_column")
FROM_RUN = (*HOW_ASKED, "tagger", "segmenter", *_COLUMNS)


def training_run(model: str) -> RunFolder | None:
    """Return the run of `train` whose folder or checkpoint `model` is. An unfinished run's own folder is an error."""
    if (run := RunFolder.around(Path(model))) is None or not run.settings:
        return None
    if run.path.samefile(model):
        run.trained_model()
    return run


def settings_of(run: RunFolder, args: EvalArguments, unset: Collection[str]) -> Record:
    """Return the run's value of each `unset` setting. Its columns count only if the evaluation's data has them."""
    settings = run.settings | {"tagger": run.tagger, "model_revision": run.base_model["revision"]}
    taken = {key: settings[key] for key in FROM_RUN if key in unset and settings.get(key) is not None}
    if "segmenter" in taken and not Path(taken["segmenter"]).is_dir():
        raise ValueError(
            f"{run.path} was scored with the spaCy pipeline {taken['segmenter']!r}, and a run's files never choose "
            "what is imported. To load it, pass that name as --segmenter."
        )
    row = next(iter(data_rows(args)), None)
    return {key: value for key, value in taken.items() if key not in _COLUMNS or (row is not None and row.find(value))}
