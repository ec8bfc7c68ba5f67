"""CIDEr-D. The kernel is in cpp/metrics/cider.cpp."""

from __future__ import annotations

from dataclasses import dataclass

from fastnlg import _native
from fastnlg.base.settings import check_number
from fastnlg.core.formula import Formula
from fastnlg.core.registry import register
from fastnlg.metrics.table_metric import TableMetric
from fastnlg.models.reference_tables import CIDErTable, split_again
from fastnlg.text.tokenizer import Tokenize


@dataclass(frozen=True, kw_only=True)
class CIDEr(TableMetric):
    """Agreement of TF-IDF weighted n-grams with the references (CIDEr-D), as pycocoevalcap.

    An n-gram weighs its count times ln(segments / segments whose references hold it). The score is
    10 times the mean, over orders and references, of the clipped cosine of those weights times a
    Gaussian penalty on the difference in length. The parts "order_1" and up are each order's own.

    Args:
        table: A CIDErTable, or the path of one. Without it, the references in hand are counted.
        n: The longest n-grams.
        tokenize: By default the table's, or else "ptb", which is COCO's tokeniser for raw captions.
            "none" splits at white space, as COCO's scorer does after it.
        sigma: The width of the length penalty, in words.

    >>> references = ["a dog runs on the beach", "a bus waits in the rain"]
    >>> CIDEr().corpus(["a dog runs on the beach", "a cat"], references).segments.round(2)
    array([10.,  0.])
    """

    n: int = CIDErTable.default_order
    sigma: float = 6.0

    table_type = CIDErTable
    default_scheme = CIDErTable.default_scheme
    reward_ceiling = "segment"
    range = (0.0, 10.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("sigma", self.sigma, 1e-9)

    def _scheme(self) -> Tokenize:
        return split_again(super()._scheme())

    def kernel(self) -> _native.Kernel:
        return self._table_kernel("cider", sigma=float(self.sigma))

    def formula(self) -> Formula:
        return Formula("mean", columns=["cider", *(f"order_{n + 1}" for n in range(self.n))])


register("cider", CIDEr)
