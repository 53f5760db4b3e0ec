"""Imports run one way, as CONTRIBUTING.md shows."""

import ast
from importlib.util import resolve_name
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "trace_reward"
LAYERS = [
    {"scorer", "steps", "grading", "prompts"},
    {"rewards"},
    {"files", "integrations"},
    {"analysis", "server"},
    {"experiments"},
    {"cli"},
]
# Calling a reward is TRL's convention, so the base class looks that integration up when it is called.
ALLOWED = {("rewards/base.py", "trace_reward.integrations.trl")}


def layer(name):
    return next((height for height, names in enumerate(LAYERS, 1) if name in names), 0)


def test_no_module_imports_from_a_layer_above_it():
    upward = set()
    for path in PACKAGE.glob("*/**/*.py"):
        place = path.relative_to(PACKAGE)
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                module = resolve_name(
                    "." * node.level + (node.module or ""), ".".join(["trace_reward", *place.parts[:-1]])
                )
                if module.startswith("trace_reward.") and layer(module.split(".")[1]) > layer(place.parts[0]):
                    upward.add((place.as_posix(), module))
    assert upward == ALLOWED
