"""Correlation coefficients of many groups at once. It loads NumPy and SciPy, so import it late.

Each coefficient runs from -1 to 1, and is 0 where either side is constant, so that a metric earns
nothing in a group where it ties everything. Pairwise accuracy a is held as 2a - 1, which is
Somers' D.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from fastnlg.base.arrays import Codes, Values

MOST_FOR_ALL_PAIRS = 64  # Longer rows go to SciPy's merge sort, one at a time.


def pearson(scores: Values, ratings: Values) -> Values:
    x, y = centred(scores), centred(ratings)
    return _normalised((x * y).sum(1), np.sqrt((x * x).sum(1) * (y * y).sum(1)))


def spearman(scores: Values, ratings: Values) -> Values:
    return pearson(stats.rankdata(scores, axis=1), stats.rankdata(ratings, axis=1))


def kendall(scores: Values, ratings: Values) -> Values:
    """Tau-b."""
    if scores.shape[1] > MOST_FOR_ALL_PAIRS:
        taus = [stats.kendalltau(x, y).statistic for x, y in zip(scores, ratings, strict=True)]
        return np.nan_to_num(np.array(taus))
    excess = np.zeros(len(scores))
    for lag in range(1, scores.shape[1]):
        x, y = (np.sign(side[:, lag:] - side[:, :-lag]) for side in (scores, ratings))
        excess += (x * y).sum(1)
    return _normalised(excess, np.sqrt(_untied_pairs(scores) * _untied_pairs(ratings)))


def somers(scores: Values, ratings: Values) -> Values:
    """Concordant less discordant pairs, over the pairs whose ratings differ."""
    scaled = kendall(scores, ratings) * np.sqrt(_untied_pairs(scores))
    return _normalised(scaled, np.sqrt(_untied_pairs(ratings)))


# Each takes a row per group, and gives a value per row.
COEFFICIENTS: dict[str, Callable[[Values, Values], Values]] = {
    "pearson": pearson,
    "spearman": spearman,
    "kendall": kendall,
    "accuracy": somers,
}


def pooled(statistic: str, scores: Values, ratings: Values) -> float:
    return float(COEFFICIENTS[statistic](scores[None], ratings[None])[0])


def by_group(statistic: str, scores: Values, ratings: Values, groups: Codes) -> Values:
    """The value in each group whose ratings differ. Which those are does not depend on scores."""
    order = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    values = [np.zeros(0)]
    for size in np.unique(sizes):
        members = order[starts[sizes == size, None] + np.arange(size)]
        members = members[np.ptp(ratings[members], axis=1) > 0]
        values.append(COEFFICIENTS[statistic](scores[members], ratings[members]))
    return np.concatenate(values)


def centred(rows: Values) -> Values:
    """Exactly zero for a constant row, and scaled so that squares neither overflow nor vanish."""
    shifted = rows - rows[:, :1]
    size = np.abs(shifted).max(1, keepdims=True)
    scaled = shifted / np.where(size > 0, size, 1)
    deviations: Values = scaled - scaled.mean(1, keepdims=True)
    return deviations


def _untied_pairs(rows: Values) -> Any:
    return (stats.rankdata(rows, "min", axis=1) - 1.0).sum(1)


def _normalised(numerator: Values, denominator: Values) -> Values:
    quotient: Values = np.clip(numerator / np.where(denominator > 0, denominator, np.inf), -1, 1)
    return quotient
