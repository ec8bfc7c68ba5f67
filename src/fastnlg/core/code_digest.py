"""A hash of what a function computes, for signatures."""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Number
from types import CodeType, FunctionType, ModuleType
from typing import Any

from fastnlg.core.storage import fingerprint


def code_digest(function: FunctionType) -> str:
    """Covers the bytecode, the constants, and the outer values and helpers that it names.

    The function's name, its comments and its place in a file play no part. Bytecode differs
    between minor versions of Python, and so does the digest.
    """
    return fingerprint("\0".join(_describe(function, set())).encode())


def _describe(value: Any, seen: set[int]) -> Iterator[str]:
    value = getattr(value, "py_func", value)  # A helper that Numba has compiled.
    if isinstance(value, FunctionType):
        if id(value) not in seen:
            seen.add(id(value))
            yield from _describe((value.__code__, value.__defaults__, *_outer_values(value)), seen)
    elif isinstance(value, CodeType):
        yield value.co_code.hex()
        yield from _describe((value.co_consts, value.co_names), seen)
    elif isinstance(value, tuple):
        yield f"tuple of {len(value)}"
        for item in value:
            yield from _describe(item, seen)
    elif isinstance(value, frozenset):
        yield from sorted(map(ascii, value))
    elif _is_array(value):
        yield f"{value.dtype}{value.shape}{fingerprint(value.tobytes())}"
    elif isinstance(value, Number | str | bytes | None):
        yield ascii(value)
    else:
        yield getattr(value, "__name__", type(value).__name__)


def _outer_values(function: FunctionType) -> Iterator[object]:
    names = sorted(set(_names(function.__code__)))
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    for value in cells + [function.__globals__[n] for n in names if n in function.__globals__]:
        yield value
        if isinstance(value, ModuleType):
            # A library's plain functions are left out: Numba runs its own versions of them.
            members = (vars(value)[name] for name in names if name in vars(value))
            yield from (member for member in members if not isinstance(member, FunctionType))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_array(value: object) -> bool:
    return hasattr(value, "dtype") and hasattr(value, "tobytes") and not isinstance(value, type)
