"""Bootstrap intervals that keep their level on a few segments."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeAlias

Interval: TypeAlias = tuple[float, float]

NORMAL_UNITS = 1000  # Beyond this, Student's quantile is within 0.2% of the normal one at 95%.


def bootstrap_interval(
    value: float, resampled: Iterable[float], units: int, confidence: float
) -> Interval:
    """The longer side of the percentile interval, on both sides, stretched to Student's width.

    The percentile interval of a mean reaches about z * s * sqrt(n - 1) / n to each side, where
    Student's reaches t * s / sqrt(n). At 95% their ratio is 9.2 for 2 `units`, 1.58 for 5, 1.10
    for 20 and 1.002 for 1,000. The longer side serves for both because a score such as BLEU is
    biased on a few segments, and the percentiles lean further the same way.
    """
    ordered = sorted(resampled)

    def quantile(share: float) -> float:
        at = share * (len(ordered) - 1)
        low, high = ordered[math.floor(at)], ordered[math.ceil(at)]
        return low if low == high else low + (high - low) * (at % 1)

    tail = (1 - confidence) / 2
    margin = _stretch(units, confidence) * max(value - quantile(tail), quantile(1 - tail) - value)
    return value - margin, value + margin


def unanimous_interval(value: float, units: int, confidence: float, limits: Interval) -> Interval:
    """Units that all agree show no spread, yet a share of others may lie at either of `limits`.

    That share is at most Clopper and Pearson's (1934) bound for no case among `units`.
    """
    share = 1 - ((1 - confidence) / 2) ** (1 / units)
    low, high = (value + share * (end - value) if math.isfinite(end) else value for end in limits)
    return min(low, value), max(high, value)


@lru_cache
def _stretch(units: int, confidence: float) -> float:
    from statistics import NormalDist

    normal = NormalDist().inv_cdf((1 + confidence) / 2)
    student = student_quantile(units - 1, confidence) if units <= NORMAL_UNITS else normal
    return student / normal * math.sqrt(units / (units - 1))


def student_quantile(freedom: int, confidence: float) -> float:
    """The t for which P(|T| < t) is `confidence`. Importing SciPy takes longer than a comparison.

    With t = sqrt(freedom) * tan(angle), the angle's density is proportional to cos(angle) to the
    power freedom - 1. Its integral follows by parts, and is concave, so Newton's steps from 0 rise
    to the answer.
    """

    def integral(angle: float) -> float:
        sine, cosine = math.sin(angle), math.cos(angle)
        total = angle if freedom % 2 else sine
        for power in range(3 - freedom % 2, freedom, 2):
            total = (cosine ** (power - 1) * sine + (power - 1) * total) / power
        return total

    wanted, angle = confidence * integral(math.pi / 2), 0.0
    while (missing := wanted - integral(angle)) > 1e-13 * wanted:
        angle += missing / math.cos(angle) ** (freedom - 1)
    return math.sqrt(freedom) * math.tan(angle)
