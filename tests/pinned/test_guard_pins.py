"""The guards' terms are pinned, and the pins notice a change in any of the guards' constants."""

import ast
import inspect
import pkgutil
from importlib import import_module

import pytest

from pinned.guard_traces import guard_traces
from pinned.pin_guards import stored_terms, terms_of
from trace_reward import guards

MODULES = [import_module(module.name) for module in pkgutil.iter_modules(guards.__path__, f"{guards.__name__}.")]
TRACES = guard_traces()
# These set a quick test that only spares work, so these changes must move nothing.
SHORTCUTS = {("_OPENING", 6), ("_OPENING", 24), ("_LEAST_REPEATS", 4)}


def scaled(value, factor):
    """Yield a number times the factor; a pair with each number in turn; or a table with all its numbers."""
    if type(value) in (int, float):
        yield type(value)(value * factor)
    elif isinstance(value, tuple) and all(type(each) in (int, float) for each in value):
        new = tuple(each * factor for each in value)
        yield from [(new[0], value[1]), (value[0], new[1])] if len(value) == 2 else [new]


def changes():
    for module in MODULES:
        assignments = [node for node in ast.parse(inspect.getsource(module)).body if isinstance(node, ast.Assign)]
        for name in (node.id for each in assignments for node in ast.walk(each.targets[0]) if hasattr(node, "id")):
            for value in (*scaled(getattr(module, name), 0.5), *scaled(getattr(module, name), 2)):
                yield pytest.param(module, name, value, id=f"{module.__name__.split('.')[-1]}.{name}={value!s:.12}")


@pytest.fixture(autouse=True)
def no_cached_readings():
    cached = [each for module in MODULES for each in vars(module).values() if hasattr(each, "cache_clear")]
    cached = [each for each in cached if each.__module__.startswith(guards.__name__)]
    for function in cached:
        function.cache_clear()
    yield
    for function in cached:
        function.cache_clear()


def test_no_term_moves_while_the_signature_stays():
    assert stored_terms(), "Run `PYTHONPATH=tests python tests/pinned/pin_guards.py` to pin the new signature."
    assert {name: terms_of(*trace) for name, trace in TRACES.items()} == stored_terms()


@pytest.mark.parametrize(("module", "name", "value"), list(changes()))
def test_the_pins_notice_a_halved_or_doubled_constant(monkeypatch, module, name, value):
    stored = stored_terms()
    monkeypatch.setattr(module, name, value)
    is_noticed = any(terms_of(*trace) != stored[kind] for kind, trace in TRACES.items())
    assert is_noticed != ((name, value) in SHORTCUTS), "Add a trace near this threshold to guard_traces.py."
