import doctest
import importlib
import runpy
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"


def test_score_text(capsys):
    runpy.run_path(str(EXAMPLES / "score_text.py"))
    lines = capsys.readouterr().out.splitlines()
    assert lines[3].split()[0] == "Claim"
    assert lines[5].startswith("TRACE 0.")


@pytest.mark.filterwarnings("ignore:.*_reward. ")
def test_train_grpo(tiny_policy, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["train_grpo.py", str(tiny_policy)])
    runpy.run_path(str(EXAMPLES / "train_grpo.py"))
    assert capsys.readouterr().out.count("rewards/trace_reward/mean") == 2


@pytest.mark.filterwarnings("ignore:.*_reward. ")
def test_own_verifier(tiny_policy, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["own_verifier.py", str(tiny_policy)])
    is_sorted = runpy.run_path(str(EXAMPLES / "own_verifier.py"))["is_sorted"]
    logs = capsys.readouterr().out
    assert logs.count("rewards/is_sorted/mean") == logs.count("watch/alarm") == 2
    replies = ["Pears come last: figs, pears.", "Figs come first: pears, figs."]
    assert is_sorted(replies, words=[["pears", "figs"]] * 2) == [1, 0]


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(ROOT.glob("trace_reward/**/*.py")) if ">>> " in path.read_text("utf-8")],
    ids=lambda path: path.stem,
)
def test_docstring_examples(path):
    results = doctest.testmod(importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts)))
    assert results.attempted and not results.failed
