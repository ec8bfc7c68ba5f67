"""Perplexity and cross-entropy. The kernel and the formulas are in cpp/metrics/perplexity.cpp."""

from __future__ import annotations

import math
from dataclasses import dataclass

from fastnlg.base.settings import check_number
from fastnlg.core.formula import Formula
from fastnlg.core.registry import register
from fastnlg.metrics.lm_metric import LMMetric


@dataclass(frozen=True, kw_only=True)
class Perplexity(LMMetric):
    """How surprising the hypotheses are to a language model.

    Perplexity = p(w_1 .. w_N) ^ (-1 / N), over all words and end markers of the corpus. Unknown
    words count. `parts["unknown_rate"]` is their share, and `parts["known_words"]` is the
    perplexity without them. Compare only scores from one model.

    Args:
        lm: An NgramModel, the path of one, or a NeuralLM. With "references", a model is trained on
            the distinct references. The score then says how like them the hypotheses are, and it
            favours empty output.
        model: A causal model's name on the Hugging Face hub, or folder: short for
            `lm=NeuralLM(model)`.
        per: With a NeuralLM, N counts each "token", "word" or UTF-8 "byte", and no end markers.
        order: Of the model that is trained on the references; 3 by default.
        tokenize: Replaces the model's tokeniser, which is "space" for other tools' models.
        lowercase: Lower-case the text, even if the model's tokeniser does not.

    >>> from fastnlg import NgramModel
    >>> lm = NgramModel.train(["low tide", "high tide"], order=2, discount_fallback=True)
    >>> round(Perplexity(lm=lm).corpus(["low tide"]).score, 2)
    1.94
    """

    range = (1.0, math.inf)

    def formula(self) -> Formula:
        return Formula("perplexity")


@dataclass(frozen=True, kw_only=True)
class CrossEntropy(LMMetric):
    """The logarithm of perplexity, by default in bits per token.

    Args:
        base: Of the logarithm; `math.e` gives nats. The other options are those of Perplexity.

    >>> from fastnlg import NgramModel
    >>> lm = NgramModel.train(["low tide", "high tide"], order=2, discount_fallback=True)
    >>> round(CrossEntropy(lm=lm).sentence("low tide"), 2)
    0.96
    """

    base: float = 2.0

    range = (0.0, math.inf)
    default_name = "cross_entropy"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("base", self.base, 2)

    def settings(self) -> dict[str, object]:
        return {**super().settings(), "base": float(self.base)}

    def formula(self) -> Formula:
        return Formula("cross_entropy", base=float(self.base))


register("perplexity", Perplexity)
register("cross_entropy", CrossEntropy)
