"""Translation edit rate. The kernel and the formula are in cpp/metrics/ter.cpp."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from fastnlg import _native
from fastnlg.core.formula import Formula
from fastnlg.core.registry import register
from fastnlg.core.token_metric import TokenMetric
from fastnlg.text.tokenizer import Tokenize, Tokenizer


@dataclass(frozen=True, kw_only=True)
class TER(TokenMetric):
    """Edits per 100 words of reference, where moving a block of words is one edit, as sacrebleu.

    Each segment counts the fewest edits to any of its references, and their mean length. Lower is
    better, and a hypothesis longer than its reference can pass 100.

    Args:
        normalized: Split off punctuation and "'s", and decode XML escapes.
        no_punct: Remove punctuation.
        asian_support: With `normalized`, split Chinese characters and kanji in every segment. With
            `no_punct`, remove Asian punctuation too. A segment that is mostly in a script without
            spaces is read in this way regardless, and its kana or Thai letters are split too.
        case_sensitive: Keep letter case.
        tokenize: A tokeniser's name or a function, in place of the first three options.

    >>> TER().sentence("at noon the ferry leaves", "the ferry leaves at noon")
    20.0
    """

    normalized: bool = False
    no_punct: bool = False
    asian_support: bool = False
    case_sensitive: bool = False

    range = (0.0, math.inf)
    higher_is_better = False
    usual_range = (0.0, 100.0)
    default_scheme = "auto-none"

    def __post_init__(self) -> None:
        super().__post_init__()
        own = tercom_scheme(self.normalized, self.no_punct, self.asian_support)
        if self.tokenize not in (None, own) and own != "none":
            raise ValueError(
                "tokenize replaces the tokeniser that normalized, no_punct and asian_support "
                "set up; pass either it or them"
            )

    def _scheme(self) -> Tokenize:
        if self.tokenize is not None or not (self.normalized or self.no_punct):
            return super()._scheme()
        return "auto-" + tercom_scheme(self.normalized, self.no_punct, self.asian_support)

    @property
    def tokenizer(self) -> Tokenizer:
        tokenizer = super().tokenizer
        return replace(tokenizer, lowercase=tokenizer.lowercase or not self.case_sensitive)

    def settings(self) -> dict[str, object]:
        return {**super().settings(), "lowercase": self.lowercase or None}

    def kernel(self) -> _native.Kernel:
        return self.token_kernel("ter")

    def formula(self) -> Formula:
        return Formula("ter")


def tercom_scheme(normalized: bool, no_punct: bool, asian_support: bool) -> str:
    """The name of the tokeniser that sacrebleu's TER has under these options."""
    steps = ["tercom"] * normalized + ["nopunct"] * no_punct
    return "-".join(steps + ["asian"] * asian_support) if steps else "none"


register("ter", TER)
