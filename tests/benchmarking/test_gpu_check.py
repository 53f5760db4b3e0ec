"""`make gpu-check` must start on a machine that has torch, transformers and pytest, and no network."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
ABSENT = "spacy thinc cachetools trl datasets math_verify latex2sympy2_extended fastapi uvicorn pydantic onnxruntime"
PROGRAM = """
import runpy, sys
sys.modules.update(dict.fromkeys({absent}))  # Importing a module that is None fails.
import pytest
assert pytest.main({tests}) == 0
sys.argv = {benchmark}
runpy.run_module(sys.argv[0], run_name="__main__")
"""


def test_it_starts_without_the_other_dependencies(paper_layout, tmp_path):
    recipe = (ROOT / "Makefile").read_text().partition("\ngpu-check:\n")[2].partition("\n\n")[0]
    _, tests, benchmark = (shlex.split(line.partition("$(PYTHON)")[2]) for line in recipe.splitlines())
    program = PROGRAM.format(
        absent=ABSENT.split(),
        tests=[*tests[2:], "-k", "authors_scorer", "--basetemp", str(tmp_path / "tests")],
        benchmark=[*benchmark[1:], "--device=cpu", f"--tagger={paper_layout}", "--characters=400", "--repeats=1"],
    )
    env = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    assert "spaCy is not installed" in done.stdout and "| ours, float32 |" in done.stdout
