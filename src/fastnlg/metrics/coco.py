"""COCO's variants of BLEU and ROUGE-L, over the kernels of cpp/metrics/bleu.cpp and rouge.cpp."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from functools import partial

from fastnlg import _native
from fastnlg.base.settings import check_choice, check_flag, check_integer
from fastnlg.core.formula import Formula
from fastnlg.core.registry import register
from fastnlg.core.token_metric import TokenMetric
from fastnlg.metrics.bleu import REFERENCE_LENGTHS
from fastnlg.metrics.rouge import ROUGE, answer_scheme
from fastnlg.models.reference_tables import split_again
from fastnlg.text.tokenizer import Tokenize

MAX_ORDER = 9  # Beyond about 12, the product of the tiny precisions would underflow.


@dataclass(frozen=True)
class CocoBLEU(TokenMetric):
    """BLEU from 0 to 1 without smoothing, as pycocoevalcap.

    Each precision is (matches + 1e-15) / (total + 1e-9), so a segment that lacks an order's matches
    gets a tiny score rather than 0. The parts are "brevity_penalty" and "bleu_1" up to the order.

    Args:
        order: The longest n-grams.
        tokenize: By default "ptb", which is COCO's tokeniser for raw captions. "none" splits at
            white space, as COCO's scorer does after it.
        effective_order: Leave out the orders that the whole corpus lacks.
        reference_length: "closest", "shortest" or "average", as for BLEU.

    >>> round(CocoBLEU(2).sentence("a dog runs home", "a dog walks home"), 2)
    0.5
    """

    order: int = 4
    _: KW_ONLY
    reference_length: str = "closest"
    effective_order: bool = True

    reward_ceiling = "segment"
    range = (0.0, 1.0)
    default_scheme = "auto-ptb-split"

    def __post_init__(self) -> None:
        check_integer("order", self.order, 1, MAX_ORDER)
        super().__post_init__()
        check_choice("reference_length", self.reference_length, REFERENCE_LENGTHS)
        check_flag("effective_order", self.effective_order)

    @property
    def default_name(self) -> str:
        return f"coco_bleu{self.order}"

    def _scheme(self) -> Tokenize:
        return split_again(super()._scheme())

    def for_reward(self) -> CocoBLEU:
        """Signs, decimal points and symbols count."""
        return replace(self, tokenize=answer_scheme(self))

    def kernel(self) -> _native.Kernel:
        return _native.Kernel(
            "bleu",
            tokenizer=self.tokenizer.native,
            order=self.order,
            reference_length=self.reference_length,
        )

    def formula(self) -> Formula:
        return Formula(
            "coco-bleu",
            order=self.order,
            reference_length=self.reference_length,
            effective_order=self.effective_order,
        )


for _order in range(1, 5):
    register(f"coco_bleu{_order}", partial(CocoBLEU, _order))
register(
    "coco_rougeL",
    partial(
        ROUGE,
        "L",
        name="coco_rougeL",
        tokenize="auto-ptb",
        multi_reference="separate",
        beta=1.2,
        match_empty=True,
    ),
)
