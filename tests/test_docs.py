"""The manual's Python blocks run, and do what their pages say."""

import json
import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ")
ROOT = Path(__file__).parents[1]


@pytest.fixture
def run(tiny_policy, tmp_path, monkeypatch):
    """Run a page's blocks in order, on a tiny policy, and return their variables."""
    monkeypatch.chdir(tmp_path)

    def run_page(page):
        variables = {}
        for block in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL):
            exec(block.replace("HuggingFaceTB/SmolLM2-135M-Instruct", str(tiny_policy)), variables)
        return variables

    return run_page


@pytest.mark.parametrize(
    ("page", "runs", "tables"), [("README.md", ["first", "trace"], 0), ("docs/quickstart.md", ["quickstart"], 2)]
)
def test_the_programs_train(run, tmp_path, page, runs, tables):
    run(page)
    assert len(list(tmp_path.glob("runs/*/completions/*.parquet"))) == tables  # The quickstart's `audit` reads them.
    for name in runs:
        log = json.loads((tmp_path / "runs" / name / "checkpoint-2/trainer_state.json").read_text())["log_history"]
        assert all(any(re.fullmatch(r"rewards/\w*trace_reward/mean", key) for key in step) for step in log[:2])


def test_the_readmes_worked_example_is_what_the_tagger_gives(compact):
    readme = (ROOT / "README.md").read_text("utf-8")
    rows = re.findall(r"^\| (.*\.) \| ([A-Z][\w/, ]+) \|$", readme.partition("## Install")[0], re.MULTILINE)
    first, whole = compact.score(" ".join(text for text, _ in rows[:count]) for count in (3, 4))
    assert [sentence.labels for sentence in whole.sentences] == [set(labels.split(", ")) for _, labels in rows]
    assert f"score {first.score}:" in readme and f"the score is {whole.score:.3f}." in readme


def test_the_verifier_guide_builds_a_mix_with_both_rewards(run):
    mix = run("docs/verifier.md")["mix"]
    batch = {"word": ["stop"] * 2, "completion_ids": [[7] * 99] * 2, "prompts": ["Reverse the word stop."] * 2}
    right, wrong = mix.summed(["pots", "spot"], **batch)
    assert right >= 1.2 and wrong == pytest.approx(0.2)


def test_the_filter_keeps_the_row_that_does_the_work(run):
    assert ["4 * 6" in text for text in run("docs/score.md")["kept"]["completion"]] == [True]


def test_the_best_of_n_is_the_right_and_worked_one(run):
    page = run("docs/best-of-n.md")
    assert page["best_of"](page["question"], page["samples"]) == page["samples"][1]
    assert page["best_of"](page["question"], ["It is 25."]) == "It is 25."
