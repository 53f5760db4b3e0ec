import json
import subprocess
import sys
import traceback

import pytest
from typer.testing import CliRunner

from trace_reward import __version__
from trace_reward.cli import app

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ")


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)))


def test_the_version():
    assert run("--version").output == f"trace-reward {__version__}\n"


def test_a_shipped_config_trains_anywhere_and_is_evaluated(tiny_policy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    short = ["--max_completion_length", 12]
    result = run("train", "--config", "demo", "--model_name_or_path", tiny_policy, "--max_steps=1", *short)
    assert result.exit_code == 0, result.output

    [folder] = tmp_path.glob("runs/demo-*")
    data = ["--dataset_name", "easy_problems", "--max_problems", 2, "--use_cpu"]
    assert run("evaluate", "--model_name_or_path", folder, "--output_dir", "eval", *data, *short).exit_code == 0
    assert json.loads((tmp_path / "eval/eval.json").read_text())["summary"]["problems"] == 2


@pytest.mark.parametrize(
    ("command", "flag"),
    [("train", "--reward_mix"), ("evaluate", "--num_samples"), ("ablate", "--config"), ("train-tagger", "--teacher")],
)
def test_help_shows_the_recipes_own_flags(command, flag, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    result = run(command, "--help")
    assert result.exit_code == 0 and flag in result.output


def test_the_help_of_train_fits_two_screens_and_leads_to_the_rest(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    shown = run("train", "--help").output
    assert len(shown.splitlines()) <= 48 and all(word in shown for word in ("--config", "demo", "--help_all"))
    assert "--num_generations" in run("train", "--help_all").output


def test_an_error_in_a_users_reward_keeps_its_traceback(tiny_policy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "faulty.py").write_text("def parse(completions, **_):\n    return [int('x')]\n")
    flags = ["--model_name_or_path", tiny_policy, "--max_completion_length", 4, "--reward_weights", "faulty.parse=1"]
    error = run("train", "--config", "demo", *flags).exception
    assert isinstance(error, ValueError) and 'faulty.py", line 2' in "".join(traceback.format_exception(error))


def test_an_unknown_config_lists_the_shipped_ones():
    result = run("ablate", "--config", "smoke", "--output_dir", "out")
    assert result.exit_code == 1 and "ablation_smoke" in result.output


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['trl'] = None; from trace_reward.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "train"], capture_output=True, text=True)
    assert done.returncode == 1 and "[train]" in done.stderr and "Traceback" not in done.stderr
