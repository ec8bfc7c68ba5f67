"""The record of a cross-validation."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Agreement:
    """How well a fitted metric followed people on judgements that it was not fitted on.

    Attributes:
        statistic: "pearson" for ratings, pooled over folds, or "accuracy" for preferences.
        low: The lower end of a 95% interval, by the jackknife over folds.
        high: Its upper end.
        n: How many ratings or pairs there were.
        folds: How many sets of them were left out in turn.
        alone: The same statistic for each of its ingredients, which need no fitting.
    """

    statistic: str
    value: float
    low: float
    high: float
    n: int
    folds: int
    alone: Mapping[str, float]

    def __float__(self) -> float:
        return self.value
