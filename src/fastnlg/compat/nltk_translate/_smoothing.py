"""BLEU's precisions as NLTK passes them around, and the methods of Chen and Cherry (2014)."""

from __future__ import annotations

import fractions
import math
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

from fastnlg.base.errors import warn
from fastnlg.compat.as_cited import AS_CITED
from fastnlg.compat.nltk_translate._arguments import Words, count_segment
from fastnlg.compat.segment_counter import SegmentCounter
from fastnlg.metrics.bleu import BLEU


class Fraction(fractions.Fraction):
    """A fraction that is not reduced, so that it still shows the matches and the total."""

    __slots__ = ()
    _numerator: int
    _denominator: int

    def __new__(
        cls, numerator: Any = 0, denominator: Any = None, _normalize: bool = False
    ) -> Fraction:
        if type(numerator) is type(denominator) is int and denominator > 0 and not _normalize:
            self = object.__new__(cls)
            self._numerator, self._denominator = numerator, denominator
            return self
        return super().__new__(cls, numerator, denominator)

    def __eq__(self, other: object) -> bool:
        return fractions.Fraction(self._numerator, self._denominator) == other

    def __float__(self) -> float:
        return self._numerator / self._denominator

    def __reduce__(self) -> tuple[Any, ...]:
        return Fraction, (self._numerator, self._denominator)

    __hash__ = fractions.Fraction.__hash__


@cache
def bleu_counter(order: int) -> SegmentCounter:
    return SegmentCounter([BLEU(max_ngram_order=order, **AS_CITED)], warn_once=False)


def modified_precision(references: Sequence[Words], hypothesis: Words, n: int) -> Fraction:
    """The clipped matches of order `n`, over the hypothesis's n-grams or at least 1.

    >>> modified_precision([["low", "tide"]], ["low", "low", "tide", "tide"], 1)
    Fraction(2, 4)
    """
    row = count_segment(bleu_counter(n), references, hypothesis)
    return Fraction(row[1 + n], row[-1] or 1)


def unsmoothed(precisions: list[Any]) -> list[Any]:
    """The smallest float in place of each 0, which makes the score tiny."""
    if all(precisions):
        return precisions
    # Programs silence this warning by its first words, so those are NLTK's.
    warn(
        f"\nThe hypothesis contains 0 counts of {precisions.index(0) + 1}-gram overlaps.\n"
        "BLEU is then all but 0, unless that order has no weight; pass fewer weights, or "
        "smoothing_function=SmoothingFunction().method3",
        escape=False,
    )
    return [precision or sys.float_info.min for precision in precisions]


class SmoothingFunction:
    """Each method maps the list of precisions to a smoothed one. 3 to 7 change it in place.

    Args:
        epsilon: The matches that method 1 gives an order without any.
        alpha: The weight of method 6's prior.
        k: What method 4 divides by.
    """

    def __init__(self, epsilon: float = 0.1, alpha: float = 5, k: float = 5) -> None:
        self.epsilon = epsilon
        self.alpha = alpha
        self.k = k

    def method0(self, p_n: list[Any], *args: Any, **kwargs: Any) -> list[Any]:
        """No smoothing."""
        return unsmoothed(list(p_n))

    def method1(self, p_n: list[Any], *args: Any, **kwargs: Any) -> list[Any]:
        """An order without matches gets `epsilon` of one."""
        return [p or self.epsilon / p.denominator for p in p_n]

    def method2(self, p_n: list[Any], *args: Any, **kwargs: Any) -> list[Any]:
        """Each order above the first gets one more match and one more n-gram."""
        return [*p_n[:1], *[Fraction(p.numerator + 1, p.denominator + 1) for p in p_n[1:]]]

    def method3(self, p_n: list[Any], *args: Any, **kwargs: Any) -> list[Any]:
        """The orders without matches get a half, a quarter and so on, as in mteval."""
        return _halve_in_turn(p_n, 1)

    def method4(
        self,
        p_n: list[Any],
        references: Sequence[Words],
        hypothesis: Words,
        hyp_len: int | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> list[Any]:
        """As method 3, times ln(length) / `k`."""
        length = hyp_len or len(hypothesis)
        if length <= 1 or all(p_n):
            return p_n
        return _halve_in_turn(p_n, 1 / (self.k / math.log(length)))

    def method5(
        self,
        p_n: list[Any],
        references: Sequence[Words],
        hypothesis: Words,
        hyp_len: int | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> list[Any]:
        """Each order is averaged with its neighbours. To NLTK, order 5 follows the last one."""
        below = p_n[0] + 1
        for n, above in enumerate([*p_n[1:], modified_precision(references, hypothesis, 5)]):
            below = p_n[n] = (below + p_n[n] + above) / 3
        return p_n

    def method6(
        self,
        p_n: list[Any],
        references: Sequence[Words],
        hypothesis: Words,
        hyp_len: int | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> list[Any]:
        """From order 3, the counts are mixed with a prior that the two orders below predict."""
        if len(p_n) < 3 or not p_n[2]:
            raise AssertionError("method6 needs three orders and a matching trigram; try method3")
        for n in range(2, len(p_n)):
            prior = p_n[n - 1] ** 2 / p_n[n - 2] if p_n[n - 2] else 0
            ngrams = max(0, len(hypothesis) - n)
            p_n[n] = (p_n[n].numerator + self.alpha * prior) / (ngrams + self.alpha)
        return p_n

    def method7(
        self,
        p_n: list[Any],
        references: Sequence[Words],
        hypothesis: Words,
        hyp_len: int | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> list[Any]:
        """Method 4, then method 5."""
        p_n = self.method4(p_n, references, hypothesis, hyp_len)
        return self.method5(p_n, references, hypothesis, hyp_len)


def _halve_in_turn(precisions: list[Any], matches: float) -> list[Any]:
    for n, precision in enumerate(precisions):
        if not precision:
            matches /= 2
            precisions[n] = matches / precision.denominator
    return precisions
