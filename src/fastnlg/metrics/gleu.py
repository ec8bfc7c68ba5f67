"""GLEU. The kernel and the formula are in cpp/metrics/gleu.cpp."""

from __future__ import annotations

from dataclasses import dataclass

from fastnlg import _native
from fastnlg.base.settings import check_integer, checked
from fastnlg.core.formula import Formula
from fastnlg.core.registry import register
from fastnlg.core.token_metric import TokenMetric


@dataclass(frozen=True, kw_only=True)
class GLEU(TokenMetric):
    """Google's BLEU for sentences: the lower of n-gram precision and recall, as NLTK.

    The n-grams of all orders are pooled, and each segment takes its best reference. This is not
    the GLEU of grammatical error correction, which also reads the source.

    Args:
        tokenize: By default "13a", with scripts that have no spaces split as by "zh".
        min_len: The shortest n-grams.
        max_len: The longest n-grams.

    >>> GLEU().sentence("a cat sat", "the cat sat")
    0.5
    """

    min_len: int = 1
    max_len: int = checked(4, check_integer, 1, _native.MAX_ORDER)

    range = (0.0, 1.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("min_len", self.min_len, 1, self.max_len)

    def kernel(self) -> _native.Kernel:
        return self.token_kernel("gleu", min_len=self.min_len, max_len=self.max_len)

    def formula(self) -> Formula:
        return Formula("gleu")


register("gleu", GLEU)
