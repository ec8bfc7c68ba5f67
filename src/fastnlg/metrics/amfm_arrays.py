"""AM-FM on arrays, for when AM or FM comes from a model that no kernel can read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from fastnlg import _native
from fastnlg.base.arrays import Values
from fastnlg.metrics.amfm_presets import FORMS_WITH_REFERENCES
from fastnlg.models.language_model import LanguageModel
from fastnlg.text.inputs import Corpus, strings


def fluency(
    lm: LanguageModel, form: str, corpora: Sequence[Corpus], threads: int
) -> list[tuple[Values, dict[str, int]]]:
    """Each corpus's FM and notices. FM is 0 for a text that is empty or that `lm` cannot read."""
    import numpy as np

    found = [mean_log_probs(lm, strings(corpus.hypotheses), threads) for corpus in corpora]
    if form not in FORMS_WITH_REFERENCES:
        return [(in_form(lm, form, own, own), notices) for own, notices in found]
    theirs, _ = mean_log_probs(lm, strings(corpora[0].references), threads)
    starts = corpora[0].reference_starts()
    sizes, results = np.diff(starts), []
    for own, notices in found:
        ratios = in_form(lm, form, own.repeat(sizes), theirs)
        fm = np.maximum.reduceat(ratios, starts[:-1])
        if form == "spread":
            worst = np.minimum.reduceat(np.where(np.isnan(theirs), 1, ratios), starts[:-1])
            fm = (fm - worst).clip(0)
            notices = {**notices, "one_reference": int((sizes < 2).sum())}
        results.append((fm, notices))
    return results


def mean_log_probs(
    lm: LanguageModel, texts: list[str], threads: int
) -> tuple[Values, dict[str, int]]:
    """The mean log probability of each text's tokens, or NaN if it has none, and the notices."""
    import numpy as np

    found = lm.losses(texts, "token", threads)
    notices = {**found.notices, "nothing_to_predict": 0}  # Such a text rightly gets 0 here.
    return np.where(found.tokens > 0, -found.nats / found.units, np.nan), notices


def in_form(lm: LanguageModel, form: str, own: Values, theirs: Values) -> Values:
    """FM from the `mean_log_probs` of hypotheses and, for the ratio, of their references."""
    return _elementwise(_native.amfm_fluency, form, lm.vocabulary_size, own, theirs)


def combined(rule: str, am: Values, fm: Values, fm_weight: float) -> Values:
    """AM and FM as one score."""
    return _elementwise(_native.amfm_combine, rule, fm_weight, am, fm)


def amfm_columns(cosines: Values, fm: Values, rule: str, fm_weight: float) -> list[Values]:
    """The combined score, AM and FM."""
    am = cosines.clip(0, 1)
    return [combined(rule, am, fm, fm_weight), am, fm]


def _elementwise(formula: Any, name: str, setting: float, *arrays: Values) -> Values:
    import numpy as np

    inputs = [np.array(own, np.float64, order="C") for own in np.broadcast_arrays(*arrays)]
    result = np.empty(inputs[0].shape)
    formula(name, setting, *(own.reshape(-1).data for own in [*inputs, result]))
    return result
