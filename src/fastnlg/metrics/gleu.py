"""GLEU. The kernel and the formula are in cpp/metrics/gleu.cpp."""

from __future__ import annotations

from dataclasses import dataclass

from fastnlg import _native
from fastnlg.core.formula import Formula
from fastnlg.core.metric import KernelMetric
from fastnlg.core.registry import register
from fastnlg.core.settings import check_integer
from fastnlg.core.tokenizer import Tokenize, Tokenizer


@dataclass(frozen=True, kw_only=True)
class GLEU(KernelMetric):
    """Google's BLEU for sentences: the lower of n-gram precision and recall, as NLTK.

    The n-grams of all orders are pooled, and each segment takes its best reference. This is not
    the GLEU of grammatical error correction, which also reads the source.

    Args:
        tokenize: "13a", "intl", "zh", "char", "none", or a function.
        lowercase: Ignore letter case.
        normalize: A Unicode normal form, such as "NFC".
        min_len: The shortest n-grams.
        max_len: The longest n-grams.

    >>> GLEU().sentence("a cat sat", "the cat sat")
    0.5
    """

    tokenize: Tokenize = "13a"
    lowercase: bool = False
    normalize: str | None = None
    min_len: int = 1
    max_len: int = 4

    range = (0.0, 1.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._tokenizer()
        check_integer("max_len", self.max_len, 1, _native.MAX_ORDER)
        check_integer("min_len", self.min_len, 1, self.max_len)

    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(self.tokenize, self.lowercase, self.normalize)

    def _kernel(self) -> _native.Kernel:
        return _native.Kernel(
            "gleu", tokenizer=self._tokenizer().native, min_len=self.min_len, max_len=self.max_len
        )

    def _formula(self) -> Formula:
        return Formula("gleu")


register("gleu", GLEU)
