"""Metrics by name."""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, cast

from fastnlg.core.metric import Metric
from fastnlg.text.languages import language_code

_USUAL_MODULES = ("bleu", "chrf", "cider", "gleu", "meteor", "nist", "rouge", "ter", "wer")

_factories: dict[str, tuple[str, Callable[..., Metric]]] = {}


def register(name: str, factory: Callable[..., Metric]) -> None:
    """Make `name` stand for `factory()`. The factory's keywords are the name's options."""
    _factories[name.lower()] = (name, factory)


def metric_names() -> list[str]:
    """The names that `score` and the command line know.

    >>> "rougeL" in metric_names()
    True
    """
    _import_all()
    return sorted((name for name, _ in _factories.values()), key=str.lower)


def factory_of(name: str) -> Callable[..., Metric]:
    if name.lower() not in _factories:
        _import_home(name.lower())
    if name.lower() not in _factories:
        from difflib import get_close_matches

        if "," in name:
            raise ValueError(f"{name!r} is one name; pass a list, such as {name.split(',')}")
        close = get_close_matches(name.lower(), _factories, n=1)
        hint = f" (did you mean {_factories[close[0]][0]!r}?)" if close else ""
        raise ValueError(f"unknown metric {name!r}{hint}; choose from {', '.join(metric_names())}")
    return _factories[name.lower()][1]


def metric(name: str, /, **options: Any) -> Metric:
    """The metric that a name stands for, in any letter case, with other settings if given.

    >>> metric("ROUGEL", use_stemmer=True).name
    'rougeL'
    """
    return factory_of(name)(**options)


def as_metrics(
    metrics: str | Metric | Iterable[str | Metric], language: str | None = None
) -> list[Metric]:
    """Metric objects from names and objects, checking that no two have one name."""
    by_name: dict[str, Metric] = {}
    code = None if language is None else language_code(language)
    is_one = isinstance(metrics, str) or not isinstance(metrics, Iterable)
    for item in cast("Iterable[object]", [metrics] if is_one else metrics):
        found = metric(item) if isinstance(item, str) else item
        if not isinstance(found, Metric):
            raise TypeError(f"{item!r} is not a metric; pass a name, or an object such as BLEU()")
        if found.name.lower() in by_name:
            raise ValueError(f"two metrics are named {found.name!r}; give one another with name=")
        by_name[found.name.lower()] = found._in_language(code) if code else found
    if not by_name:
        raise ValueError("there are no metrics; pass at least one, such as metrics=['bleu']")
    return list(by_name.values())


def _import_home(name: str) -> None:
    """Modules register their metrics when imported, and most are named after them."""
    for module in filter(name.startswith, _USUAL_MODULES):
        import_module(f"fastnlg.metrics.{module}")
    if name not in _factories:
        _import_all()


def _import_all() -> None:
    package = import_module("fastnlg")
    for export in package.__all__:
        getattr(package, export)
