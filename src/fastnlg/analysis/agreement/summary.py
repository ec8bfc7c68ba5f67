"""The record of a cross-validation."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Agreement:
    """How well a fitted metric followed people on judgements that it was not fitted on.

    Attributes:
        statistic: "pearson" for ratings, pooled over folds, or "accuracy" for preferences.
        low: The lower end of a 95% interval, by the jackknife over folds.
        high: Its upper end.
        n: How many ratings or pairs there were.
        folds: How many sets of them were left out in turn.
        alone: The same statistic for each of its ingredients, which need no fitting. It is NaN
            for an ingredient that gives every output one score.
    """

    statistic: str
    value: float
    low: float
    high: float
    n: int
    folds: int
    alone: Mapping[str, float]

    def __post_init__(self) -> None:
        alone = {name: math.nan if value is None else value for name, value in self.alone.items()}
        object.__setattr__(self, "alone", alone)

    def as_json(self) -> dict[str, object]:
        """The fields, with None for NaN, which JSON lacks. The constructor reads that back."""
        alone = {name: None if math.isnan(value) else value for name, value in self.alone.items()}
        return {**asdict(self), "alone": alone}

    def __eq__(self, other: object) -> bool:
        """A copy is equal even if it holds a NaN."""
        return isinstance(other, Agreement) and self.as_json() == other.as_json()

    def __float__(self) -> float:
        return self.value
