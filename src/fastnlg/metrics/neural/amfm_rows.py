"""AM-FM's rows when FM comes from a neural model: the forms of cpp/metrics/amfm.cpp, on arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from fastnlg import _native
from fastnlg.core.fixed_point import fixed_rows
from fastnlg.core.inputs import Corpus
from fastnlg.metrics.amfm_presets import combined
from fastnlg.metrics.neural.base import strings
from fastnlg.models.neural_lm import NeuralLM

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


def fluency(
    lm: NeuralLM, form: str | None, corpora: Sequence[Corpus], threads: int
) -> NDArray[np.float64]:
    """[corpora, segments]: FM from the mean log probability of a token. Empty text gets 0."""
    import numpy as np

    hypotheses = [text for corpus in corpora for text in strings(corpus.hypotheses)]
    references = strings(corpora[0].references) if form == "ratio" else []
    log_probs, tokens, _ = lm.likelihoods(hypotheses + references, threads=threads)
    own, theirs = np.split(log_probs / np.maximum(tokens, 1), [len(hypotheses)])
    filled, usable = np.split(tokens > 0, [len(hypotheses)])
    own = own.reshape(len(corpora), -1)
    if form == "plain":
        fm = np.exp(own)
    elif form == "log":
        fm = np.maximum(0, 1 + own / math.log(lm.checkpoint.loaded.vocabulary_size))
    else:
        starts = corpora[0].reference_starts()
        ratios = np.exp(-np.abs(np.repeat(own, np.diff(starts), axis=1) - theirs))
        fm = np.maximum.reduceat(ratios * usable, starts[:-1], axis=1)
    return np.where(filled.reshape(own.shape), fm, 0.0)


def amfm_rows(
    name: str, cosines: NDArray[np.float64], fm: NDArray[np.float64], combine: str, a: float
) -> _native.Rows:
    """The combined score, AM and FM. `a` is the weight on FM."""
    am = cosines.clip(0, 1)
    return fixed_rows(name, [combined(combine, am, fm, a), am, fm])
