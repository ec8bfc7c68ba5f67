"""In place of Hugging Face's `evaluate`. docs/drop-in/evaluate.md lists the differences."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from typing import Any

from fastnlg.compat.evaluate.catalogue import CATALOGUE
from fastnlg.compat.evaluate.collectors import Collector, Combination
from fastnlg.compat.originals import fall_through, original

__version__ = "0.4.6"

_NEURAL = ("bertscore", "perplexity")


def load(
    path: str,
    config_name: str | None = None,
    module_type: str | None = None,
    process_id: int = 0,
    num_process: int = 1,
    *args: Any,
    **options: Any,
) -> Any:
    """One of our metrics, with no download. Anything else is loaded by the real package.

    >>> load("wer").compute(predictions=["low tide"], references=["high tide"])
    0.5
    """
    local_script = os.path.isfile(os.path.join(path, f"{path}.py"))
    neural = path in _NEURAL and all(map(find_spec, ("torch", "transformers")))
    ours = (neural or path in CATALOGUE) and module_type in (None, "metric") and not local_script
    if ours and num_process == 1 and options.get("revision") is None:
        seed = options.get("seed")
        if not neural:
            return Collector(path, CATALOGUE[path], config_name, seed)
        from fastnlg.compat.evaluate.neural import BERTScores, Perplexities

        return (Perplexities if path == "perplexity" else BERTScores)(path, config_name, seed)
    purpose = f"evaluate.load({path!r})" + (" with these arguments" if path in CATALOGUE else "")
    real_load = original("evaluate", purpose).load
    return real_load(path, config_name, module_type, process_id, num_process, *args, **options)


def combine(
    evaluations: Iterable[Any] | Mapping[str, Any], force_prefix: bool = False
) -> Combination:
    """Several metrics, given as names or loaded, that take one input and give one result."""
    if isinstance(evaluations, str):
        raise TypeError(f"evaluations is one string; pass a list, such as {[evaluations]}")
    named = evaluations if isinstance(evaluations, Mapping) else None
    items = named.values() if named else evaluations
    modules = [load(item) if isinstance(item, str) else item for item in items]
    return Combination(modules, list(named or (module.name for module in modules)), force_prefix)


__getattr__ = fall_through(__name__)
