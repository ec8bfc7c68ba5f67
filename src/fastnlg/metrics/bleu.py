"""BLEU. The kernel and the formula are in cpp/metrics/bleu.cpp."""

from __future__ import annotations

from dataclasses import dataclass, replace

from fastnlg import _native
from fastnlg.base.errors import warn
from fastnlg.base.settings import check_choice, check_integer, check_number, checked
from fastnlg.core.formula import Formula
from fastnlg.core.registry import register
from fastnlg.core.score import Score
from fastnlg.core.token_metric import TokenMetric

SMOOTH_VALUES = {"exp": None, "floor": 0.1, "add-k": 1.0, "none": None}
REFERENCE_LENGTHS = ("closest", "shortest", "average")


@dataclass(frozen=True, kw_only=True)
class BLEU(TokenMetric):
    """Precision of n-grams, with a penalty for brevity, as sacrebleu.

    BLEU = BP * exp(mean of ln p_n). The precision p_n counts each n-gram of the hypotheses at most
    as often as one reference has it. BP = exp(1 - r / c) when the hypotheses' length c is below r,
    the summed length of the references closest to them.

    Args:
        tokenize: By default "13a", with scripts that have no spaces split as by "zh".
        max_ngram_order: The longest n-grams.
        smooth_method: What an order without matches gets. "exp" gives the first such order half a
            match, the next a quarter, and so on; "floor" gives it `smooth_value` matches; "add-k"
            adds `smooth_value` to the matches and total of every order above 1; "none" gives 0.
        smooth_value: By default 0.1 for "floor" and 1 for "add-k".
        effective_order: Leave out the orders that a text is too short to have. With None, this is
            done for segments and not for the corpus, as in `sentence_bleu` and `corpus_bleu`.
        reference_length: Which length stands for a segment's references in r: the "closest", the
            "shortest" (as in Hugging Face's `bleu`), or their "average".

    >>> round(BLEU().sentence("a cat sat", "the cat sat"), 2)
    55.03
    """

    max_ngram_order: int = checked(4, check_integer, 1, _native.MAX_ORDER)
    smooth_method: str = checked("exp", check_choice, SMOOTH_VALUES)
    smooth_value: float | None = checked(None, check_number, 0, 1e9)
    effective_order: bool | None = True
    reference_length: str = checked("closest", check_choice, REFERENCE_LENGTHS)

    range = (0.0, 100.0)

    def _smooth_value(self) -> float | None:
        default = SMOOTH_VALUES[self.smooth_method]
        return default if default is None or self.smooth_value is None else self.smooth_value

    def settings(self) -> dict[str, object]:
        rule = None if self.reference_length == "closest" else self.reference_length
        return {
            **super().settings(),
            "smooth_value": self._smooth_value(),
            "reference_length": rule,
        }

    def kernel(self) -> _native.Kernel:
        return self.token_kernel(
            "bleu", order=self.max_ngram_order, reference_length=self.reference_length
        )

    def formula(self) -> Formula:
        return Formula(
            "bleu",
            order=self.max_ngram_order,
            reference_length=self.reference_length,
            smooth_method=self.smooth_method,
            smooth_value=self._smooth_value() or 0.0,
            effective_in_corpus=self.effective_order is True,
            effective_in_segment=self.effective_order is not False,
        )

    def for_reward(self) -> BLEU:
        return replace(self, effective_order=True)

    def review(self, result: Score) -> None:
        counts = result.statistics.counts
        if (
            result.score == 0
            and counts["matches_1"]
            and not counts[f"total_{self.max_ngram_order}"]
        ):
            warn(
                f"{self.name} is 0 because the hypotheses have no {self.max_ngram_order}-grams; "
                "pass effective_order=True, or use the scores of the segments"
            )


register("bleu", BLEU)
