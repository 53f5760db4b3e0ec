"""Give the mark `process` to the tests that start one. It is worked out and never written, so it cannot go stale."""

import inspect
import os
import sys
from functools import cache
from pathlib import Path
from types import CodeType

import pytest

STARTERS = ("subprocess", "multiprocessing", "concurrent.futures.process")
HELPERS = tuple(str(Path(__file__).parents[1] / folder) for folder in ("tests", "benchmarks"))


def pytest_configure(config):
    config.addinivalue_line("markers", "process: the test starts a process")
    if "not process" in config.option.markexpr:
        sys.addaudithook(skip_at_a_start)


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects.
def pytest_collection_modifyitems(items):
    for item in items:
        fixtures = [each.func for defined in item._fixtureinfo.name2fixturedefs.values() for each in defined]
        if any(map(starts_a_process, [item.function, *fixtures])):
            item.add_marker("process")


@cache
def starts_a_process(function):
    """Whether a test or a fixture uses one of the STARTERS, itself or through our helpers."""
    functions = [inspect.unwrap(function)]
    for each in functions:  # It grows by the helpers.
        for value in (each.__globals__.get(name) for name in names_in(each.__code__)):
            module = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
            if str(module).startswith(STARTERS):
                return True
            helper = inspect.unwrap(value) if inspect.isfunction(value) else None
            if helper and helper.__code__.co_filename.startswith(HELPERS) and helper not in functions:
                functions.append(helper)
    return False


def names_in(code):
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for each in inner for name in names_in(each))]


def skip_at_a_start(event, arguments):
    """Skip an unmarked test when the package starts Python for it, as `ablate` does. The grader's worker may start."""
    if event == "subprocess.Popen" and "PYTEST_CURRENT_TEST" in os.environ:
        command = str(arguments[1])
        if os.path.dirname(sys.executable) in command and "symbolic_worker" not in command:
            pytest.skip("It starts a process.")
