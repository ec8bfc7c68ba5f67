"""Settings as text. Signatures are built from dataclass fields, so none can be left out."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import partial
from typing import Any


@dataclass(frozen=True)
class Described:
    """An immutable object that its fields describe in full; what it caches is never pickled."""

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def describe(value: object) -> str:
    """One setting. An object of the user's can describe itself through `signature`."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, list | tuple):
        return ",".join(map(describe, value))
    if (own := getattr(value, "signature", None)) is not None:
        return str(own() if callable(own) else own)
    if isinstance(value, partial):
        arguments = [*map(repr, value.args), *(f"{k}={v!r}" for k, v in value.keywords.items())]
        return f"{describe(value.func)}({','.join(arguments)})"
    if callable(value):
        return _name_of(value)
    return str(value)


def format_settings(settings: Mapping[str, object]) -> str:
    """Settings that are None are left out."""
    return "|".join(f"{k}:{describe(v)}" for k, v in settings.items() if v is not None)


def _name_of(function: Any) -> str:
    name: str = getattr(function, "__qualname__", type(function).__qualname__)
    if not name.endswith("<lambda>"):
        return name
    # All lambdas share one name, so their code must tell them apart.
    from zlib import crc32

    code = function.__code__
    constants = [value for value in code.co_consts if isinstance(value, str | int | float)]
    return f"lambda-{crc32(code.co_code + repr((code.co_names, constants)).encode()):08x}"
