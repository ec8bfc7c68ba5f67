"""NIST. The kernel and the formula are in cpp/metrics/nist.cpp."""

from __future__ import annotations

import math
from dataclasses import dataclass

from fastnlg import _native
from fastnlg.base.settings import check_choice, checked
from fastnlg.core.formula import Formula
from fastnlg.core.registry import register
from fastnlg.metrics.table_metric import TableMetric
from fastnlg.models.reference_tables import NISTTable


@dataclass(frozen=True, kw_only=True)
class NIST(TableMetric):
    """N-gram precision in which informative n-grams count for more, as NLTK.

    A match earns log2(count of its prefix / its own count) in all references. Each order's
    earnings are divided by the hypotheses' n-grams, and the orders are summed. The part
    "length_penalty" multiplies the sum, and is 0.5 at two thirds of the reference length.

    Args:
        table: A NISTTable, or the path of one. Without it, the references in hand are counted.
        n: The longest n-grams.
        tokenize: By default the table's, or else as for BLEU.
        lowercase: Ignore letter case, as mteval does unless told otherwise.
        variant: With several references, "nltk" takes the best one for each order. "mteval", as
            mteval-v13a, matches against all of them and takes their mean length.

    >>> round(NIST().corpus(["the tide is low"], ["the tide is high"]).score, 2)
    1.5
    """

    n: int = NISTTable.default_order
    variant: str = checked("nltk", check_choice, ("nltk", "mteval"))

    table_type = NISTTable
    reward_ceiling = "segment"
    range = (0.0, math.inf)

    def kernel(self) -> _native.Kernel:
        return self._table_kernel("nist", mteval=self.variant == "mteval")

    def formula(self) -> Formula:
        return Formula("nist", order=self.n)


register("nist", NIST)
