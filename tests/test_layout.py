"""Imports run one way, as CONTRIBUTING.md shows. Those inside functions count too."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "trace_reward"
LAYERS = [
    {"elements", "locks", "signature", "surrogates", "terminal", "user_code"},
    {"ranks", "rules", "segmentation", "tagging", "text"},
    {"chat"},
    {"grading", "trainer_info"},
    {"scorer", "guards"},
    {"monitoring"},
    {"rewards"},
    {"files", "integrations"},
    {"runs"},
    {"analysis", "server"},
    {"experiments"},
    {"cli"},
]
HEIGHTS = {name: height for height, names in enumerate(LAYERS) for name in names}


def imported_modules(path):
    package = ".".join(["trace_reward", *path.relative_to(PACKAGE).parts[:-1]])
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def imports_between_folders():
    found = {name: set() for name in HEIGHTS}
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        names = {module.split(".")[1] for module in imported_modules(path) if module.startswith("trace_reward.")}
        found[own] |= names & HEIGHTS.keys() - {own}
    return found


def test_no_folder_imports_from_a_layer_above_it():
    imports = imports_between_folders()
    assert "grading" in imports["guards"]
    assert [(own, name) for own in imports for name in imports[own] if HEIGHTS[name] > HEIGHTS[own]] == []


def test_no_folders_import_each_other():
    assert len(list(TopologicalSorter(imports_between_folders()).static_order())) == len(HEIGHTS)


def test_no_files_import_each_other():
    names = {".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}
    files = {name.removesuffix(".__init__"): path for name, path in names.items()}
    imports = {
        own: {name if name in files else name.rpartition(".")[0] for name in imported_modules(path)} & files.keys()
        for own, path in files.items()
    }
    assert "trace_reward.rewards.batch" in imports["trace_reward.rewards.base"]
    TopologicalSorter(imports).prepare()  # It raises, and names the files of a circle.
