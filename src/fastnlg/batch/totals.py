"""What the two passes over a stream add up. Both are picklable, and add in any order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from operator import add, itemgetter
from typing import Any, TypeAlias, TypeVar

from fastnlg.core.statistics import Statistics
from fastnlg.text.batches import Group

Value = TypeVar("Value")

# Counts still to be added up, each with its number of segments, and over twice that of the next.
Pile: TypeAlias = tuple[tuple[int, Any], ...]


@dataclass(frozen=True)
class Totals:
    """All that is kept of the batches scored so far. `Totals()` is that of none.

    Attributes:
        statistics: By group, one for each of the scorer's metrics.
        notices: How many segments showed each kind of suspicious input, by metric name and kind.
        segments: How many rows were scored.
        skipped: How many were not, for having no hypothesis.
    """

    statistics: Mapping[Group, tuple[Statistics, ...]] = field(default_factory=dict)
    notices: Counter[tuple[str, str]] = field(default_factory=Counter)
    segments: int = 0
    skipped: int = 0

    @property
    def has_failures(self) -> bool:
        """Whether a metric gave any row no score."""
        return any(found.failures for group in self.statistics.values() for found in group)

    def __add__(self, other: Totals) -> Totals:
        return Totals(
            _merged(self.statistics, other.statistics, add),
            self.notices + other.notices,
            self.segments + other.segments,
            self.skipped + other.skipped,
        )


@dataclass(frozen=True)
class ReferenceCounts:
    """By group, a pile for each metric that needs a table of all references.

    Adding two tables copies both. Only those of like size are added, so that a long stream copies
    each n-gram a logarithmic number of times.
    """

    piles: Mapping[Group, tuple[Pile, ...]] = field(default_factory=dict)

    def __add__(self, other: ReferenceCounts) -> ReferenceCounts:
        return ReferenceCounts(_merged(self.piles, other.piles, _stacked))

    def tables(self, group: Group) -> list[Any]:
        return [reduce(add, map(itemgetter(1), reversed(pile))) for pile in self.piles[group]]


def _stacked(first: Pile, second: Pile) -> Pile:
    pile: list[tuple[int, Any]] = []
    for size, counts in sorted(first + second, key=itemgetter(0), reverse=True):
        while pile and pile[-1][0] <= 2 * size:
            size_below, counts_below = pile.pop()
            size, counts = size_below + size, counts_below + counts
        pile.append((size, counts))
    return tuple(pile)


def _merged(
    first: Mapping[Group, tuple[Value, ...]],
    second: Mapping[Group, tuple[Value, ...]],
    join: Callable[[Value, Value], Value],
) -> dict[Group, tuple[Value, ...]]:
    merged = dict(first)
    for group, values in second.items():
        merged[group] = tuple(map(join, merged[group], values)) if group in merged else values
    return merged
