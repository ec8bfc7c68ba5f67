"""chrF and chrF++. The kernel and the formula are in cpp/metrics/chrf.cpp."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Literal

from fastnlg import _native
from fastnlg.base.settings import check_choice, check_integer, check_number, checked
from fastnlg.core.formula import Formula
from fastnlg.core.registry import register
from fastnlg.core.token_metric import TokenMetric
from fastnlg.text.tokenizer import Tokenizer


@dataclass(frozen=True, kw_only=True)
class ChrF(TokenMetric):
    """F-score of character n-grams, and for chrF++ of word n-grams too, as sacrebleu.

    chrF = (1 + beta^2) P R / (beta^2 P + R), where precision P and recall R, the two parts, are
    means over the orders that both texts are long enough to have. Each segment takes the
    reference that scores best.

    Args:
        char_order: The longest character n-grams.
        word_order: The longest word n-grams: 0 for chrF, 2 for chrF++.
        beta: How many times more recall matters than precision.
        whitespace: Count white space as characters.
        eps_smoothing: Average each order's F-score instead, with 1e-16 for an order that is
            missing, as the original script and NLTK do.
        tokenize: "char" reads the text exactly as sacrebleu does. By default, the words of chrF++
            are split in scripts that have no spaces, and undecoded output is refused.

    >>> round(ChrF().sentence("the ferries leave", "the ferry leaves"), 2)
    59.16
    """

    char_order: int = 6
    word_order: int = checked(0, check_integer, 0, _native.MAX_ORDER)
    beta: float = checked(2, check_number, 0, 1e9)
    whitespace: bool = False
    eps_smoothing: bool = False

    range = (0.0, 100.0)
    takes_tokens = False
    default_scheme = "char"

    def __post_init__(self) -> None:
        check_choice("tokenize", self.tokenize, (None, "char"))
        super().__post_init__()
        check_integer("char_order", self.char_order, 0 if self.word_order else 1, _native.MAX_ORDER)

    @property
    def default_name(self) -> str:
        return "chrf" + "+" * self.word_order

    @property
    def reward_ceiling(self) -> Literal["fixed", "segment"]:
        return "segment" if self.eps_smoothing else "fixed"

    def settings(self) -> dict[str, object]:
        splits_words = self.word_order and self._is_automatic
        return {**super().settings(), "tokenize": "auto-chrf++" if splits_words else None}

    def kernel(self) -> _native.Kernel:
        characters = "char+space" if self.whitespace else "char"
        words = "auto-chrf++" if self._is_automatic else "chrf++"
        # The kernel needs the formula's settings too, to choose among references.
        return _native.Kernel(
            "chrf",
            characters=Tokenizer(characters, self.lowercase, self.normalize).native,
            words=Tokenizer(words, self.lowercase, self.normalize).native,
            **self.settings(),
        )

    def formula(self) -> Formula:
        return Formula(
            "chrf",
            char_order=self.char_order,
            word_order=self.word_order,
            beta=self.beta,
            eps_smoothing=self.eps_smoothing,
        )


register("chrf", ChrF)
register("chrf++", partial(ChrF, word_order=2))
