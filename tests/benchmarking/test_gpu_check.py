"""`make gpu-check`, rehearsed on a CPU with no more packages than an isolated GPU machine has."""

import json
import os
import subprocess
import sys
import time

from benchmarks.gpu_check.__main__ import ROOT, SECONDS, run_part

SITE = """
import sys
from importlib.machinery import PathFinder

absent = "spacy thinc pydantic fastapi uvicorn tenacity backports.zstd wandb kernels".split()
if {"parity", "rewards"} & set(sys.orig_argv):  # These need none of `make gpu-wheels`.
    absent += "trl datasets dill multiprocess math_verify".split()

class Without(PathFinder):
    @classmethod
    def find_spec(cls, name, *rest):
        return None if name in absent else super().find_spec(name, *rest)

sys.meta_path[sys.meta_path.index(PathFinder)] = Without
"""


def check(folder, *flags):
    (folder / "sitecustomize.py").write_text(SITE)
    flags += ("--size", "tiny", "--output", folder / "figures.json", "--wheels", folder)
    env = {**os.environ, "PYTHONPATH": str(folder)}
    status = subprocess.run([sys.executable, "-m", "benchmarks.gpu_check", *flags], cwd=ROOT, env=env).returncode
    return status, json.loads((folder / "figures.json").read_text())["parts"]


def test_every_part_runs_and_gives_its_figures(tmp_path):
    status, parts = check(tmp_path, "--device", "cpu")
    assert status == 0 and list(parts) == list(SECONDS), parts
    assert parts["parity"]["tests"].keys() == {"passed"}
    assert 90 < parts["rewards"]["tokens_each"] < 130
    assert all(parts["rewards"][name]["seconds"] > 0 for name in ("trace_reward", "gated", "authors_method"))
    assert 0 < parts["training"]["reward_share"] < 1 <= parts["training"]["sentences_each"]
    assert parts["evaluation"]["model"] == "the trained adapter" and parts["evaluation"]["completions"] == 4


def test_a_failure_is_recorded_and_the_next_part_still_runs(tmp_path):
    status, parts = check(tmp_path, "--device", "cuda:99", "--parts", "parity", "rewards")
    assert status == 1 and ["is not available" in part["error"] for part in parts.values()] == [True, True]


def test_a_part_that_hangs_is_stopped_and_keeps_its_figures(tmp_path):
    (figures := tmp_path / "part.json").write_text('{"so_far": 1}')
    command = [sys.executable, "-c", "import time; time.sleep(600)"]
    ended = run_part(command, dict(os.environ), time.monotonic() + 0.1, figures)
    assert (ended["passed"], ended["error"], ended["so_far"]) == (False, "It ran out of time.", 1)
    assert sum(SECONDS.values()) < 8 * 60
