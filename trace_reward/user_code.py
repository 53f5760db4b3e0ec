"""Digest a user's code for a signature, so that an edited reward does not pass for the old one."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from types import CodeType, FunctionType, MethodType
from typing import Any

_PLAIN = (str, bytes, int, float, type(None))
_FOLLOWED = (*_PLAIN, tuple, list, dict, set, frozenset, FunctionType, MethodType, partial)  # Not a model or a client.


def code_fields(function: object) -> dict[str, str]:
    """Return a digest of a function's `code`, and one of the plain `arguments` that are bound to it, if any are.

    They cover its compiled body or its class's methods, its decorators, its defaults, and what a partial, a closure or
    an object binds. They do not cover what that code calls or reads, such as a helper, a global or a file.
    """
    parts = list(_parts(function, {}))
    code, arguments = ([text for kind, text in parts if kind == wanted] for wanted in ("code", "arguments"))
    digests = {"code": code, "arguments": arguments}
    return {name: hashlib.sha256(ascii(texts).encode()).hexdigest()[:8] for name, texts in digests.items() if texts}


class_fields: Callable[[type], dict[str, str]] = cache(code_fields)


def _parts(value: object, seen: dict[int, object]) -> Iterator[tuple[str, str]]:
    if isinstance(value, _PLAIN):
        yield "arguments", repr(value)
    elif id(value) not in seen:
        seen[id(value)] = value
        if isinstance(value, FunctionType):
            yield "code", _compiled(value.__code__, value.__doc__)
        for member in _members(value):
            yield from _parts(member, seen)


def _members(value: Any) -> Iterable[object]:
    """Return what else decides the behaviour of a function, a class, a callable object or a container."""
    if isinstance(value, tuple | list | dict):
        return [item for item in (value.items() if isinstance(value, dict) else value) if isinstance(item, _FOLLOWED)]
    if isinstance(value, set | frozenset):
        return sorted(repr(item) for item in value if isinstance(item, _PLAIN))
    if isinstance(value, FunctionType):
        return [value.__defaults__ or (), value.__kwdefaults__ or (), list(_closure(value))]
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


def _closure(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The enclosing function has not set it yet.
            yield cell.cell_contents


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
