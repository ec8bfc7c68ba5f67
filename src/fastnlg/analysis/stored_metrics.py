"""Metrics in a file: the public name of each class, its settings as JSON, and its models."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import fields
from importlib import import_module
from numbers import Integral, Real
from typing import Any

from fastnlg.core.errors import FormatError, warn
from fastnlg.core.inputs import Tokens
from fastnlg.core.metric import Metric
from fastnlg.core.storage import Stored
from fastnlg.models.lexicon import Lexicon
from fastnlg.models.neural_lm import NeuralLM

KIND = "a list of metrics"
FORMAT_VERSION = 1


class _HoldsCode(Exception):
    """A function or a class of the user's, which a file without pickle cannot hold."""


def store_metrics(metrics: Sequence[Metric]) -> Stored:
    """A model that several metrics share is stored once. Of one with code, only the name is."""
    models: list[Any] = []

    def encode(value: Any) -> Any:
        if value is None or isinstance(value, bool | str):
            return value
        if isinstance(value, Real):
            return int(value) if isinstance(value, Integral) else {"float": repr(float(value))}
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, list | tuple):
            items = list(map(encode, value))
            return {"tokens": items} if isinstance(value, Tokens) else items
        if isinstance(value, Metric):
            return encode_metric(value)
        if isinstance(value, Lexicon | NeuralLM):
            return {"class": _public_name(value), "settings": settings(value)}
        name = _public_name(value)
        scheme = value.tokenizer.scheme if hasattr(value, "tokenizer") else None
        if not hasattr(value, "to_stored") or callable(scheme):
            raise _HoldsCode
        if value not in models:
            models.append(value)
        return {"class": name, "model": str(models.index(value))}

    def settings(value: Any) -> dict[str, Any]:
        return {
            f.name: encode(getattr(value, f.name)) for f in fields(value) if f.init and f.compare
        }

    def encode_metric(metric: Metric) -> dict[str, Any]:
        try:
            return {"class": _public_name(metric), "settings": settings(metric)}
        except _HoldsCode:
            return {"own": metric.name, "signature": metric.signature}

    values = {"metrics": encode(metrics)}
    children = {str(place): model.to_stored() for place, model in enumerate(models)}
    return Stored(KIND, FORMAT_VERSION, values, children=children)


def load_metrics(stored: Stored, own: Iterable[Metric]) -> tuple[Metric, ...]:
    """The inverse of `store_metrics`. `own` has the metrics that were stored by name alone."""
    stored.expect(KIND, FORMAT_VERSION)
    given = {metric.name: metric for metric in own}
    models: dict[str, Any] = {}

    def decode(value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(decode, value))
        if not isinstance(value, dict):
            return value
        if "float" in value:
            return float(value["float"])
        if "tokens" in value:
            return Tokens(value["tokens"])
        if "own" in value:
            return _own_metric(given, value["own"], value["signature"])
        kind = public_class(value["class"])
        if "model" in value and hasattr(kind, "from_stored"):
            if (key := value["model"]) not in models:
                models[key] = kind.from_stored(stored.children[key])
            return models[key]
        if not (isinstance(kind, type) and issubclass(kind, Metric | Lexicon | NeuralLM)):
            raise FormatError(f"it needs {value['class']}, which is unknown here; upgrade fastnlg")
        return kind(**{name: decode(setting) for name, setting in value["settings"].items()})

    metrics: tuple[Metric, ...] = decode(stored.values["metrics"])
    return metrics


def _own_metric(given: dict[str, Metric], name: str, signature: str) -> Metric:
    if name not in given:
        raise FormatError(
            f"its metric {name!r} has code of your own, which a file cannot hold; pass it again, "
            "as load(path, metrics=[...])"
        )
    if given[name].signature != signature:
        warn(f"{name} was saved as {signature} but is now {given[name].signature}; fit again")
    return given[name]


def public_class(name: str) -> Any:
    """Public names last for ever, wherever their modules move."""
    return getattr(import_module("fastnlg"), name, None)


def _public_name(value: object) -> str:
    if public_class(type(value).__name__) is not type(value):
        raise _HoldsCode
    return type(value).__name__
