"""Fluency and style: probability under a model of the language, or of one corpus."""

from dataclasses import dataclass

from fastnlg.core.formula import Formula
from fastnlg.core.registry import register
from fastnlg.metrics.lm_metric import LMMetric


@dataclass(frozen=True, kw_only=True)
class Fluency(LMMetric):
    """Probability per token under a model of the language in general.

    It is the geometric mean over all words and end markers, which is 1 / perplexity. Give `lm` a
    model of much varied text. The options are those of Perplexity.

    >>> from fastnlg import NgramModel
    >>> lm = NgramModel.train(["low tide", "high tide"], order=2, discount_fallback=True)
    >>> Fluency(lm=lm).corpus(["low tide", "tide low"]).segments.round(2)
    array([0.51, 0.11])
    """

    range = (0.0, 1.0)
    higher_is_better = True
    reversed_parts = ("unknown_rate",)

    def formula(self) -> Formula:
        return Formula("token_probability")


@dataclass(frozen=True, kw_only=True)
class Style(Fluency):
    """Probability per token under a model of the target corpus.

    It is Fluency's formula. Give `lm` a model of text in the wanted style, or train one on such
    text with `fitted`.

    >>> style = Style().fitted(["the tide is low", "the tide is high"])
    >>> style.sentence("the tide is low") > style.sentence("tickets are sold here")
    True
    """


register("fluency", Fluency)
register("style", Style)
