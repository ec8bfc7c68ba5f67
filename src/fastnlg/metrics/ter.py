"""Translation edit rate. The kernel and the formula are in cpp/metrics/ter.cpp."""

from __future__ import annotations

import math
from dataclasses import dataclass

from fastnlg import _native
from fastnlg.core.formula import Formula
from fastnlg.core.metric import KernelMetric
from fastnlg.core.registry import register
from fastnlg.core.settings import check_flag
from fastnlg.core.tokenizer import Tokenize, Tokenizer


@dataclass(frozen=True, kw_only=True)
class TER(KernelMetric):
    """Edits per 100 words of reference, where moving a block of words is one edit, as sacrebleu.

    Each segment counts the fewest edits to any of its references, and their mean length. Lower is
    better, and a hypothesis longer than its reference can pass 100.

    Args:
        normalized: Split off punctuation and "'s", and decode XML escapes.
        no_punct: Remove punctuation.
        asian_support: With `normalized`, split Chinese characters and kanji. With `no_punct`,
            remove Asian punctuation too. It does nothing alone.
        case_sensitive: Keep letter case.
        tokenize: A tokeniser's name or a function, in place of the first three options.
        normalize: A Unicode normal form, such as "NFC".

    >>> TER().sentence("at noon the ferry leaves", "the ferry leaves at noon")
    20.0
    """

    normalized: bool = False
    no_punct: bool = False
    asian_support: bool = False
    case_sensitive: bool = False
    tokenize: Tokenize | None = None
    normalize: str | None = None

    range = (0.0, math.inf)
    higher_is_better = False
    _usual_range = (0.0, 100.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        for option in ("normalized", "no_punct", "asian_support", "case_sensitive"):
            check_flag(option, getattr(self, option))
        if self.tokenize is not None and (self.normalized or self.no_punct or self.asian_support):
            raise ValueError(
                "tokenize replaces the tokeniser that normalized, no_punct and asian_support "
                "set up; pass either it or them"
            )
        self._tokenizer()

    def _tokenizer(self) -> Tokenizer:
        steps = ["tercom"] * self.normalized + ["nopunct"] * self.no_punct
        scheme = "-".join(steps + ["asian"] * self.asian_support) if steps else "none"
        chosen = scheme if self.tokenize is None else self.tokenize
        return Tokenizer(chosen, not self.case_sensitive, self.normalize)

    def _kernel(self) -> _native.Kernel:
        return _native.Kernel("ter", tokenizer=self._tokenizer().native)

    def _formula(self) -> Formula:
        return Formula("ter")


register("ter", TER)
