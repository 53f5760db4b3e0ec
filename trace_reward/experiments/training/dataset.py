"""The problems as the trainer's data set, whose columns become the rewards' keywords."""

from datasets import Dataset

from ..problems import Problem

# Keywords that TRL or our rewards would act on. A column of such a name is passed as `input_<name>`.
_TAKEN = (
    *("prompt", "prompts", "completion", "completions", "completion_ids", "truncated", "choices"),
    *("trainer_state", "log_metric", "log_extra", "environment", "environments", "image", "images"),
)


def training_dataset(problems: list[Problem], with_columns: bool) -> Dataset:
    """Return each problem's `prompt`, `question` and `solution`, and `with_columns` the rest of its row too."""
    rows = [{"prompt": problem["prompt"], **reward_columns(problem, with_columns)} for problem in problems]
    names = list(dict.fromkeys(name for row in rows for name in row))
    # The values stay out of Arrow, which would refuse or convert a column whose rows differ in type.
    return Dataset.from_dict({"index": range(len(rows))}).with_transform(
        lambda batch: {name: [rows[index].get(name) for index in batch["index"]] for name in names}
    )


def reward_columns(problem: Problem, with_columns: bool = True) -> Problem:
    """Return the keywords that a reward gets for a problem, beside its prompt."""
    ours = {name: problem[name] for name in ("question", "solution") if problem[name] is not None}
    columns = problem["columns"] if with_columns else {}
    theirs = {f"input_{name}" if name in (*_TAKEN, *ours) else name: value for name, value in columns.items()}
    return {"solution": None} | theirs | ours
