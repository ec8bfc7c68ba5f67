"""The names under which the metrics of a language model come with a NeuralLM."""

from __future__ import annotations

import inspect
from functools import partial
from typing import Any

from fastnlg.core.registry import register
from fastnlg.metrics.fluency import Fluency
from fastnlg.metrics.lm_metric import LMMetric
from fastnlg.metrics.perplexity import CrossEntropy, Perplexity
from fastnlg.neural.models.neural_lm import NeuralLM


def _neural(kind: type[LMMetric], /, *, name: str, per: str = "token", **options: Any) -> LMMetric:
    return kind(name=name, per=per, lm=NeuralLM(**options))


def _register(name: str, kind: type[LMMetric]) -> None:
    """The name's options are `name`, `per` and those of NeuralLM."""
    factory: Any = partial(_neural, kind, name=name)
    *own, _ = inspect.signature(factory).parameters.values()
    theirs = inspect.signature(NeuralLM).parameters.values()
    factory.__signature__ = inspect.Signature(
        [p.replace(kind=p.KEYWORD_ONLY) for p in [*own, *theirs]]
    )
    register(name, factory)


_register("neural_perplexity", Perplexity)
_register("neural_cross_entropy", CrossEntropy)
_register("neural_fluency", Fluency)
