"""AM-FM's weight, fitted to people's ratings or preferences."""

from __future__ import annotations

from dataclasses import replace

from fastnlg.analysis.agreement.summary import Agreement
from fastnlg.base.arrays import Mask, Values
from fastnlg.base.settings import thread_count
from fastnlg.metrics.amfm import AMFM
from fastnlg.metrics.amfm_arrays import combined
from fastnlg.text.inputs import Column, as_corpus

WEIGHTS = [step / 100 for step in range(101)]


def tune_fm_weight(
    amfm: AMFM,
    hypotheses: Column,
    references: Column | None,
    ratings: Column | None = None,
    *,
    rejected: Column | None = None,
    sources: Column | None = None,
    groups: Column | None = None,
    threads: int | None = None,
) -> tuple[AMFM, Agreement]:
    """`amfm` with the weight that agrees best under its rule, and the cross-validated agreement.

    The arguments are those of `Blend.fit`. Of equally good weights, it takes the nearest to the
    present one.

    >>> amfm = AMFM.fit(["the tide is low", "the tide is high", "no tide"], discount_fallback=True)
    >>> hypotheses = ["the tide is low", "tide is low the", "is low the tide", "low is tide the"]
    >>> tuned, agreement = tune_fm_weight(amfm, hypotheses, ["the tide is low"] * 4, [5, 2, 2, 1])
    >>> agreement.alone["fm"] > agreement.alone["am"]
    True
    """
    from fastnlg.analysis.agreement.judgements import as_judgements

    if not isinstance(amfm, AMFM):
        raise TypeError(f"amfm is of type {type(amfm).__name__}; pass an AMFM, or see Blend.fit")
    amfm.require_fitted("the rated outputs")
    corpus = as_corpus(hypotheses, references, sources)
    judgements = as_judgements(corpus, ratings, rejected, groups)
    [measured] = judgements.measure([amfm], thread_count(threads))
    am, fm = measured["am"], measured["fm"]
    weights = sorted(WEIGHTS, key=lambda weight: abs(weight - (amfm.fm_weight or 0)))

    def best(among: Mask) -> float:
        def agreement(weight: float) -> float:
            return round(judgements.agreement(combined(amfm.combine, am, fm, weight), among), 9)

        return max(weights, key=agreement)

    def learn(among: Mask) -> Values:
        # Standardised, which takes no rating, so that folds with different weights can be pooled.
        scores = combined(amfm.combine, am, fm, best(among))
        standardised: Values = (scores - scores.mean()) / (scores.std() or 1)
        return standardised

    alone = {amfm.name: measured[None], "am": am, "fm": fm}
    tuned = replace(amfm, fm_weight=best(judgements.everything))
    return tuned, judgements.cross_validate(learn, alone)
