"""What needs a model, and is therefore left to tests/integration.

That is the docstrings of these modules, the metrics that they define, and the manual's blocks
that open with ```pycon neural.
"""

import fastnlg

MODULES = (
    "fastnlg.metrics.judge",
    "fastnlg.metrics.neural",
    "fastnlg.models.checkpoint",
    "fastnlg.models.neural_lm",
    "fastnlg.training.dialogue_classifier",
)


def needs_model(module):
    return module.startswith(MODULES)


def names(*, model_based):
    every = fastnlg.metric_names()
    return [n for n in every if needs_model(type(fastnlg.metric(n)).__module__) == model_based]
