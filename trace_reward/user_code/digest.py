"""Digest a user's code for a signature, so that an edited reward does not pass for the old one."""

import copyreg
import dis
import hashlib
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import Enum
from functools import cache, partial
from logging import Logger
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

_PLAIN = (str, bytes, int, float, type(None))
_FOLLOWED = (*_PLAIN, tuple, list, dict, set, frozenset, FunctionType, MethodType, partial)  # Not a model or a client.
_MOST_ITEMS = 100_000  # A larger table or array would hold up the start of a run.


class CodeDigest(NamedTuple):
    """The fields that a function or a class adds to a signature, and the names of the objects that they leave out.

    `code` covers the compiled body or the methods. `arguments` covers the plain values that defaults, a partial, a
    closure or an object bind. `constants` covers other bound values, and the user's globals and helpers that it reads.
    """

    fields: dict[str, str]
    uncovered: list[str]


def digest_code(function: object) -> CodeDigest:
    walk = _Walk(_package(function.func if isinstance(function, partial) else function))
    walk.visit(function)
    walk.visit_constants()
    fields = {field: hashlib.sha256(ascii(own).encode()).hexdigest()[:8] for field, own in walk.texts.items() if own}
    return CodeDigest(fields, list(walk.uncovered.values()))


digest_class: Callable[[type], CodeDigest] = cache(digest_code)


class _Walk:
    """Spells out what a function of the user's `package` is made of, as texts for each field of its digest."""

    def __init__(self, package: str) -> None:
        self.package = package
        self.texts: dict[str, list[str]] = {"code": [], "arguments": [], "constants": []}
        self.uncovered: dict[int, str] = {}
        self._visited: list[object] = []  # It holds each object, so that no other gets its id.
        self._visited_ids: set[int] = set()

    def visit(self, value: object, field: str | None = None) -> None:
        """Add a value and its members: to `field`, or else code to `code` and plain values to `arguments`."""
        if isinstance(value, _PLAIN):
            self.texts[field or "arguments"].append(repr(value))
        elif id(value) not in self._visited_ids:
            self._visited_ids.add(id(value))
            self._visited.append(value)
            if isinstance(value, FunctionType):
                self.texts[field or "code"].append(_compiled(value.__code__, value.__doc__))
            for member in _members(value):
                self.visit(member, field)

    def visit_constants(self) -> None:
        """Add what the visited objects read beyond their members, and then what that reads."""
        met: dict[tuple[int, str], object] = {}
        for holder in self._visited:  # It grows with each visit.
            for name, value in _read_by(holder, self.package):
                if (id(value), name) not in met:
                    met[id(value), name] = value
                    self._visit_constant(name, value)

    def _visit_constant(self, name: str, value: object) -> None:
        try:
            state = _state(name, value, self.package)
        except Exception:  # A user's object may refuse in any way to be looked into.
            state = None
        if state is None:
            self.uncovered.setdefault(id(value), f"{name} ({type(value).__name__})".strip())
        elif state:
            for item in (name, *state):
                self.visit(item, "constants")


def _members(value: Any) -> Iterable[object]:
    """Return what else decides the behaviour of a function, a class, a callable object or a container."""
    if isinstance(value, tuple | list | dict):
        return [item for item in (value.items() if isinstance(value, dict) else value) if isinstance(item, _FOLLOWED)]
    if isinstance(value, set | frozenset):
        return sorted(repr(item) for item in value if isinstance(item, _PLAIN))
    if isinstance(value, FunctionType):
        return [value.__defaults__ or (), value.__kwdefaults__ or (), [each for _, each in _closure(value)]]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, _attributes(value.__self__)]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, type):
        own = (base for base in value.__mro__ if not base.__module__.startswith(("trace_reward.", "builtins")))
        members = (item for base in own for item in sorted(vars(base).items()))
        return [member for name, member in members if not name.startswith("__") or callable(member)]
    if hasattr(value, "__wrapped__"):  # A static method, or a function under a decorator such as `cache`.
        return [value.__wrapped__]
    return [type(value), _attributes(value)] if callable(value) else []


def _read_by(holder: Any, package: str) -> list[tuple[str, object]]:
    """Return by name what `_members` passes over: a function's globals, and whatever is bound and is not plain."""
    if isinstance(holder, FunctionType):
        # Not by its `__module__`, which a library's decorator copies from the user's function.
        module = sys.modules.get(holder.__globals__.get("__name__", ""), holder)
        if not _is_users(module, package):
            return []
        return _globals(holder, package) + _passed_over(_closure(holder))
    if isinstance(holder, set | frozenset):
        return [("", item) for item in sorted(holder, key=repr) if not isinstance(item, _PLAIN)]
    if isinstance(holder, tuple | list):
        is_dictionary_item = len(holder) == 2 and isinstance(holder[0], str)
        return _passed_over((holder[0] if is_dictionary_item else "", item) for item in holder)
    if isinstance(holder, type):
        members = (item for base in holder.__mro__ if _is_users(base, package) for item in vars(base).items())
        own = ((name, member) for name, member in members if not name.startswith(("__", "_abc")))
        return _passed_over((name, member) for name, member in own if not hasattr(member, "__get__"))
    if isinstance(holder, MethodType) or (callable(holder) and _is_users(type(holder), package)):
        instance = getattr(holder, "__self__", holder)
        return _passed_over(getattr(instance, "__dict__", {}).items())
    return []


def _passed_over(bound: Iterable[tuple[str, object]]) -> list[tuple[str, object]]:
    return [(name, value) for name, value in bound if not isinstance(value, _FOLLOWED)]


def _globals(function: FunctionType, package: str) -> list[tuple[str, object]]:
    """Return the globals that a function reads and does not set, with what it reads from the user's other modules."""
    codes = [function.__code__]
    for code in codes:  # It grows by the comprehensions and inner functions.
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    uses = [(each.opname, each.argval) for code in codes for each in dis.get_instructions(code)]
    names = [name for use, name in uses if use == "LOAD_GLOBAL" and ("STORE_GLOBAL", name) not in uses]
    found = {name: function.__globals__[name] for name in names if name in function.__globals__}
    for module in [each for each in found.values() if isinstance(each, ModuleType) and _is_users(each, package)]:
        attributes = (name for code in codes for name in code.co_names if name in vars(module))
        found |= {f"{module.__name__}.{name}": vars(module)[name] for name in attributes}
    return list(found.items())


def _state(name: str, value: Any, package: str) -> list[object] | None:
    """Return what stands for a value in the digest. None for a library's object that is no value, such as a client."""
    if isinstance(value, ModuleType | Logger):
        return []
    is_our_reward = callable(value) and _package(type(value)) == "trace_reward"
    if value is os.environ or is_our_reward:
        return None  # The environment and our rewards also change without an edit of the user's.
    is_array = hasattr(type(value), "tolist")
    if is_array and math.prod(value.shape) > _MOST_ITEMS:
        return None
    if isinstance(value, list | tuple | dict | set) and len(value) > _MOST_ITEMS:
        return None
    is_method = not isinstance(getattr(value, "__self__", None), ModuleType | None)
    is_code = callable(value) and hasattr(value, "__name__") and not is_method
    if is_code and not _is_users(value, package):
        return [] if value.__name__ == name else [value.__name__]  # Under its own name, `code` has it already.
    if is_code or isinstance(value, _FOLLOWED):
        return [value]
    if is_array:
        return [value.tolist()]
    compares_by_value = isinstance(value, Enum) or type(value).__eq__ is not object.__eq__
    if compares_by_value or _is_users(type(value), package):
        # Take it apart as a pickle would. The first item only says how to build it again.
        reduce = copyreg.dispatch_table.get(type(value))
        reduced = reduce(value) if reduce else value.__reduce_ex__(4)
        return [list(each) if isinstance(each, Iterator) else each for each in reduced[1:]]
    return None


def _package(value: Any) -> str:
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return str(module).partition(".")[0]


def _is_users(value: object, package: str) -> bool:
    """Whether a function, class or module is the user's: it lies in the reward's own `package`, or is not installed."""
    own = _package(value)
    if own in ("", "trace_reward", *sys.stdlib_module_names):
        return False
    is_installed = "-packages" in str(getattr(sys.modules.get(own), "__file__", ""))
    return own == package or not is_installed


def _closure(function: FunctionType) -> Iterator[tuple[str, object]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The enclosing function has not set it yet.
            yield name, cell.cell_contents


def _attributes(instance: object) -> dict[str, object]:
    return {name: value for name, value in getattr(instance, "__dict__", {}).items() if isinstance(value, _FOLLOWED)}


def _compiled(constant: object, docstring: str | None = None) -> str:
    """Spell out compiled code, without its comments, line numbers, file name and docstring."""
    if isinstance(constant, frozenset):
        return repr(sorted(map(repr, constant)))  # A set's order differs between processes.
    if not isinstance(constant, CodeType):
        return repr(constant)
    constants = ["" if docstring and each is docstring else _compiled(each) for each in constant.co_consts]
    return repr((constant.co_code, constants, constant.co_names, constant.co_varnames))
