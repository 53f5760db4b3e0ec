import doctest
import importlib
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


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


@pytest.mark.parametrize(
    "module",
    "rules completions scorer segmentation.builtin rewards.trace rewards.guarded rewards.accuracy rewards.length "  # noqa: SIM905
    "rewards.gated".split(),
)
def test_docstring_examples(module):
    results = doctest.testmod(importlib.import_module(f"trace_reward.{module}"))
    assert results.attempted and not results.failed
