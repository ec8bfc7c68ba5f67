"""How varied a whole corpus is: distinct-n, entropy and self-BLEU. The counting is in cpp/pool."""

from __future__ import annotations

import math
from array import array
from dataclasses import dataclass, fields
from functools import cached_property, partial

from fastnlg import _native
from fastnlg.base.settings import check_integer, checked
from fastnlg.core.formula import Formula
from fastnlg.core.pooled import PooledMetric, PoolRule
from fastnlg.core.registry import register
from fastnlg.core.score import Score
from fastnlg.metrics.bleu import BLEU


@dataclass(frozen=True)
class VarietyRule(PoolRule):
    order: int
    entropy: bool

    def measure(self, pool: _native.TokenPool, threads: int) -> tuple[_native.Rows, float]:
        return pool.variety(self.order, self.entropy, threads)

    def compact(self, pool: _native.TokenPool, threads: int) -> _native.TokenPool:
        return pool.distinct_ngrams(self.order, threads)


@dataclass(frozen=True)
class SelfBleuRule(PoolRule):
    order: int
    formula: Formula

    def measure(self, pool: _native.TokenPool, threads: int) -> tuple[_native.Rows, float]:
        rows = pool.self_bleu_rows(self.order, threads)
        scores = array("d", [0]) * len(rows)
        self.formula.native.segments(rows, self.formula.output, scores, threads)
        return rows, math.fsum(scores) / max(len(scores), 1)


@dataclass(frozen=True)
class _Variety(PooledMetric):
    order: int = checked(1, check_integer, 1, _native.MAX_ORDER)

    default_scheme = "auto-none"
    value_names = ("within_segment",)

    @property
    def default_name(self) -> str:
        return f"{super().default_name}{self.order}"


@dataclass(frozen=True)
class Distinct(_Variety):
    """The share of distinct n-grams among all n-grams of the hypotheses.

    No n-gram spans two segments. The score falls as a corpus grows, so compare only corpora of one
    size. `segments` has the same share within each segment, or 0 if it is too short.

    Args:
        order: The length of the n-grams.
        tokenize: By default, words are split at white space, and unspaced scripts into characters.

    >>> Distinct(2).corpus(["i do not know", "i do not care"]).score
    0.6666666666666666
    """

    range = (0.0, 1.0)

    def rule(self) -> PoolRule:
        return VarietyRule(self.order, entropy=False)


@dataclass(frozen=True)
class Entropy(_Variety):
    """How evenly the hypotheses use their n-grams, in nats.

    It is the sum of -p ln p, where p is an n-gram's share of all n-grams of its order. `segments`
    has the entropy within each segment. The options are those of Distinct.

    >>> round(Entropy(1).corpus(["low tide", "high tide"]).score, 3)
    1.04
    """

    order: int = 4

    range = (0.0, math.inf)

    def rule(self) -> PoolRule:
        return VarietyRule(self.order, entropy=True)


@dataclass(frozen=True, kw_only=True)
class SelfBLEU(PooledMetric):
    """The mean BLEU of each hypothesis with all the others as references; lower is more varied.

    Each value of `segments` is exactly `BLEU().sentence(hypothesis, all_others)`, and the options
    are those of BLEU. Time is linear in the tokens. The score rises as a corpus grows, so compare
    only corpora of one size.

    >>> SelfBLEU().corpus(["i do not know", "i do not know", "at noon"]).segments.round()
    array([100., 100.,   0.])
    """

    max_ngram_order: int = 4
    smooth_method: str = "exp"
    smooth_value: float | None = None
    effective_order: bool = True

    range = (0.0, 100.0)
    higher_is_better = False
    compares_segments = True
    default_name = "self_bleu"

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self._bleu

    @cached_property
    def _bleu(self) -> BLEU:
        return BLEU(**{field.name: getattr(self, field.name) for field in fields(SelfBLEU)})

    def settings(self) -> dict[str, object]:
        return self._bleu.settings()

    def formula(self) -> Formula:
        return self._bleu.formula()

    def rule(self) -> PoolRule:
        return SelfBleuRule(self.max_ngram_order, self.formula())

    def review(self, result: Score) -> None:
        if result.statistics.segments == 1:
            raise ValueError(f"{self.name} needs two hypotheses or more; pass the whole corpus")


for _order in range(1, 5):
    register(f"distinct{_order}", partial(Distinct, _order))
    register(f"entropy{_order}", partial(Entropy, _order))
register("entropy", partial(Entropy, name="entropy"))
register("self_bleu", SelfBLEU)
