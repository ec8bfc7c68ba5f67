"""AM-FM's rows when FM comes from a neural model: the forms of cpp/metrics/amfm.cpp, on arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from fastnlg import _native
from fastnlg.core.fixed_point import fixed_rows
from fastnlg.metrics.amfm_presets import combined
from fastnlg.neural.engine.checkpoint import normalized
from fastnlg.neural.metrics.base import strings
from fastnlg.neural.models.neural_lm import NeuralLM
from fastnlg.text.inputs import Corpus

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


def fluency(
    lm: NeuralLM,
    form: str | None,
    corpora: Sequence[Corpus],
    threads: int,
    normalize: str | None = None,
) -> NDArray[np.float64]:
    """[corpora, segments]: FM, which is 0 for a text that is empty or that `lm` cannot read."""
    import numpy as np

    hypotheses = [text for corpus in corpora for text in strings(corpus.hypotheses)]
    references = strings(corpora[0].references) if form == "ratio" else []
    means = mean_log_probs(lm, normalized(hypotheses + references, normalize), threads)
    own, theirs = np.split(means, [len(hypotheses)])
    own = own.reshape(len(corpora), -1)
    if form != "ratio":
        return in_form(lm, form, own, theirs)
    starts = corpora[0].reference_starts()
    ratios = in_form(lm, form, np.repeat(own, np.diff(starts), axis=1), theirs)
    return np.maximum.reduceat(ratios, starts[:-1], axis=1)


def mean_log_probs(lm: NeuralLM, texts: list[str], threads: int) -> NDArray[np.float64]:
    """The mean log probability of each text's tokens, or NaN if it has none that `lm` can read."""
    import numpy as np

    log_probs, tokens, _ = lm._likelihoods(lm._readable(texts)[0], None, threads)
    return np.where(tokens > 0, log_probs / np.maximum(tokens, 1), np.nan)


def in_form(
    lm: NeuralLM, form: str | None, own: NDArray[np.float64], theirs: NDArray[np.float64]
) -> NDArray[np.float64]:
    """FM from the `mean_log_probs` of hypotheses and, for the ratio, of their references."""
    import numpy as np

    if form == "plain":
        fm = np.exp(own)
    elif form == "log":
        fm = np.maximum(0, 1 + own / math.log(lm.checkpoint.loaded.vocabulary_size))
    else:
        fm = np.exp(-np.abs(own - theirs))
    return np.where(np.isnan(fm), 0.0, fm)


def amfm_columns(
    cosines: NDArray[np.float64], fm: NDArray[np.float64], combine: str, a: float
) -> list[NDArray[np.float64]]:
    """The combined score, AM and FM. `a` is the weight on FM."""
    am = cosines.clip(0, 1)
    return [combined(combine, am, fm, a), am, fm]


def amfm_rows(
    name: str, cosines: NDArray[np.float64], fm: NDArray[np.float64], combine: str, a: float
) -> _native.Rows:
    return fixed_rows(name, amfm_columns(cosines, fm, combine, a))
