"""Intervals and tests for correlations. It loads NumPy and SciPy, so import it late."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from scipy import special, stats

from fastnlg.analysis.coefficients import Codes, Values, by_group, pooled

JACKKNIFE_BLOCKS = 50
ALMOST_ONE = 1 - 1e-15
NO_ERROR = 1e-12  # A smaller standard error is rounding.


class Estimates(ABC):
    """One coefficient of several metrics. The subclasses differ in what counts as independent."""

    units: int  # How many are independent.

    def __init__(self, statistic: str, scores: Mapping[str, Values], ratings: Values) -> None:
        self.statistic, self.scores, self.ratings = statistic, scores, ratings

    @cached_property
    def values(self) -> dict[str, float]:
        return {name: pooled(self.statistic, x, self.ratings) for name, x in self.scores.items()}

    @property
    def size(self) -> int:
        return len(self.ratings)

    def value_among(self, name: str, kept: Codes) -> float | None:
        """With only some of the points, or None if their ratings are all equal."""
        ratings = self.ratings[kept]
        varied = len(ratings) and np.ptp(ratings) > 0
        return pooled(self.statistic, self.scores[name][kept], ratings) if varied else None

    @abstractmethod
    def replicates(self, name: str) -> Values:
        """The value with each independent unit left out in turn."""

    def interval(self, name: str, confidence: float) -> tuple[float, float]:
        """The jackknife's, on Fisher's scale."""
        if jackknife_error(self.replicates(name)) < NO_ERROR:
            return unanimous_interval(self.values[name], self.units, confidence)
        replicates = _fisher(self.replicates(name))
        quantile = stats.t.ppf((1 + confidence) / 2, len(replicates) - 1)
        margin, centre = quantile * jackknife_error(replicates), _fisher(self.values[name])
        return math.tanh(centre - margin), math.tanh(centre + margin)

    def p_value(self, name: str) -> float:
        return _jackknife_test(self.values[name], self.replicates(name))

    def p_value_between(self, first: str, second: str) -> float:
        difference = self.values[first] - self.values[second]
        return _jackknife_test(difference, self.replicates(first) - self.replicates(second))


class Clustered(Estimates):
    """Points that share an item, as the outputs for one segment do, stand or fall together."""

    def __init__(
        self, statistic: str, scores: Mapping[str, Values], ratings: Values, items: Codes
    ) -> None:
        super().__init__(statistic, scores, ratings)
        self.units = int(items.max()) + 1
        # Shuffled, lest the blocks fall in step with the layout of the data.
        self.blocks = np.random.default_rng(0).permutation(self.units)[items]
        self.blocks %= JACKKNIFE_BLOCKS

    def replicates(self, name: str) -> Values:
        return self._replicates[name]

    @cached_property
    def _replicates(self) -> dict[str, Values]:
        rests = [self.blocks != block for block in np.unique(self.blocks)]
        return {
            name: np.array([pooled(self.statistic, x[rest], self.ratings[rest]) for rest in rests])
            for name, x in self.scores.items()
        }


class Independent(Clustered):
    """Every point is its own item, so the textbook's intervals and tests apply."""

    def __init__(self, statistic: str, scores: Mapping[str, Values], ratings: Values) -> None:
        super().__init__(statistic, scores, ratings, np.arange(len(ratings)))

    def interval(self, name: str, confidence: float) -> tuple[float, float]:
        """Fisher's, with the variances of Bonett and Wright (2000) for ranks."""
        n, r = self.size, self.values[name]
        spread, freedom = {"pearson": (1.0, n - 3), "spearman": (1 + r * r / 2, n - 3)}.get(
            self.statistic, (0.437, n - 4)
        )
        if freedom < 1:
            return -1.0, 1.0
        if self.statistic in ("kendall", "accuracy"):
            spread *= _widening_by_ties(self.statistic, self.scores[name], self.ratings)
        margin = stats.norm.ppf((1 + confidence) / 2) * math.sqrt(spread / freedom)
        # A few ranks may all agree by luck, so that counts as half a pair short of certainty.
        most = 1 if self.statistic == "pearson" else 1 - 2 / (n * (n - 1))
        return math.tanh(_fisher(min(r, most)) - margin), math.tanh(_fisher(max(r, -most)) + margin)

    def p_value(self, name: str) -> float:
        x, y = self.scores[name], self.ratings
        if np.ptp(x) == 0:
            return 1.0
        if self.statistic == "pearson":
            return float(stats.pearsonr(x, y).pvalue)
        if self.statistic == "spearman":
            # SciPy's approximation gives 0 for a perfect order, however few the points.
            return max(float(stats.spearmanr(x, y).pvalue), 2 * math.exp(-math.lgamma(len(x) + 1)))
        return float(stats.kendalltau(x, y).pvalue)

    def p_value_between(self, first: str, second: str) -> float:
        """Williams (1959), which allows for the two metrics' correlation with each other."""
        if self.statistic not in ("pearson", "spearman"):
            return super().p_value_between(first, second)
        n, a, b = self.size, self.values[first], self.values[second]
        if n < 4 or math.isclose(a, b, abs_tol=1e-12):
            return 1.0
        c = pooled(self.statistic, self.scores[first], self.scores[second])
        determinant = max(0.0, 1 - a * a - b * b - c * c + 2 * a * b * c)
        variance = 2 * determinant * (n - 1) / (n - 3) + ((a + b) / 2) ** 2 * (1 - c) ** 3
        if c < 1e-9 - 1 or variance <= 0:  # One is the other's negative.
            return self.p_value(first)
        t = abs(a - b) * math.sqrt((n - 1) * (1 + c) / variance)
        return float(2 * stats.t.sf(t, n - 3))


class Grouped(Estimates):
    """The mean of the values within groups. The jackknife of a mean is Student's t."""

    def __init__(
        self, statistic: str, scores: Mapping[str, Values], ratings: Values, groups: Codes
    ) -> None:
        super().__init__(statistic, scores, ratings)
        self.groups = groups
        self.within = {name: by_group(statistic, x, ratings, groups) for name, x in scores.items()}
        self.units = self.size
        if self.size < 2:
            raise ValueError(
                f"the ratings differ within {self.size} of the groups, and a mean over groups "
                "needs two; pool the segments instead, or group them otherwise"
            )

    @cached_property
    def values(self) -> dict[str, float]:
        return {name: float(values.mean()) for name, values in self.within.items()}

    @property
    def size(self) -> int:
        return len(next(iter(self.within.values())))

    def value_among(self, name: str, kept: Codes) -> float | None:
        columns = self.scores[name][kept], self.ratings[kept]
        values = by_group(self.statistic, *columns, self.groups[kept])
        return float(values.mean()) if len(values) else None

    def replicates(self, name: str) -> Values:
        values: Values = (self.within[name].sum() - self.within[name]) / (self.size - 1)
        return values

    def interval(self, name: str, confidence: float) -> tuple[float, float]:
        return student_interval(self.values[name], self.replicates(name), confidence)


def student_interval(
    value: float, replicates: Values, confidence: float, floor: float = -1.0
) -> tuple[float, float]:
    """The jackknife's, of a statistic that runs from `floor` to 1."""
    if (error := jackknife_error(replicates)) < NO_ERROR:
        return unanimous_interval(value, len(replicates), confidence, floor)
    margin = float(stats.t.ppf((1 + confidence) / 2, len(replicates) - 1)) * error
    return max(floor, value - margin), min(1.0, value + margin)


def unanimous_interval(
    value: float, units: int, confidence: float, floor: float = -1.0
) -> tuple[float, float]:
    """Units that all agree show no spread, yet a share of others may lie at either extreme.

    That share is at most Clopper and Pearson's (1934) limit for no case among `units`.
    """
    others = 1 - ((1 - confidence) / 2) ** (1 / units)
    return value - others * (value - floor), value + others * (1 - value)


def _widening_by_ties(statistic: str, scores: Values, ratings: Values) -> float:
    """Kendall's (1970) variance of concordant less discordant pairs, over that with no ties."""

    def untied(values: Values, size: int) -> float:
        counts = np.unique(values, return_counts=True)[1]
        return 1 - float(special.comb(counts, size).sum()) / math.comb(len(values), size)

    pairs = untied(ratings, 2) * untied(scores if statistic == "kendall" else ratings, 2)
    return max(1.0, untied(scores, 3) * untied(ratings, 3) / pairs) if pairs > NO_ERROR else 1.0


def _fisher(r: Values | float) -> Values:
    return np.asarray(np.arctanh(np.clip(r, -ALMOST_ONE, ALMOST_ONE)))


def jackknife_error(replicates: Values) -> float:
    return math.sqrt((len(replicates) - 1) * replicates.var())


def _jackknife_test(value: float, replicates: Values) -> float:
    """Two-sided, against 0. Units that all agree are worth no more than so many coin tosses."""
    if abs(value) < 1e-12:
        return 1.0
    error = jackknife_error(replicates)
    if error < NO_ERROR:
        return 0.5 ** (len(replicates) - 1)
    return float(2 * stats.t.sf(abs(value) / error, len(replicates) - 1))
