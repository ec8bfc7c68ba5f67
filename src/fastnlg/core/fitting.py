"""The counts of references from which metrics are fitted, added up over any number of batches."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from operator import add, itemgetter
from typing import Any, TypeAlias

# Counts still to be added up, each with its number of segments, and over twice that of the next.
Pile: TypeAlias = tuple[tuple[int, Any], ...]


class Sample(frozenset[Any]):
    """The counts for a model that is trained on the references: the distinct texts themselves."""

    def __add__(self, other: Sample) -> Sample:
        return Sample(self | other)

    def in_order(self) -> list[Any]:
        """The texts in a fixed order, so that the order of the segments does not move the model."""
        return sorted(self, key=repr)


@dataclass(frozen=True)
class ReferenceCounts:
    """A pile of counts for each table or model that is to be fitted. It is picklable.

    Adding two tables copies both. Only those of like size are added, so that a long stream copies
    each n-gram a logarithmic number of times.
    """

    piles: Mapping[Hashable, Pile] = field(default_factory=dict)

    @staticmethod
    def of(parts: Iterable[ReferenceCounts]) -> ReferenceCounts:
        """The sum of the parts, in time that does not grow with the square of the groups."""
        piles: dict[Hashable, Pile] = {}
        for part in parts:
            piles.update({k: _stacked(piles.get(k, ()) + own) for k, own in part.piles.items()})
        return ReferenceCounts(piles)

    def __add__(self, other: ReferenceCounts) -> ReferenceCounts:
        return ReferenceCounts.of([self, other])

    def total(self, key: Hashable) -> Any:
        """The sum of one pile."""
        return reduce(add, map(itemgetter(1), reversed(self.piles[key])))


def _stacked(items: Pile) -> Pile:
    pile: list[tuple[int, Any]] = []
    for size, counts in sorted(items, key=itemgetter(0), reverse=True):
        while pile and pile[-1][0] <= 2 * size:
            size_below, counts_below = pile.pop()
            size, counts = size_below + size, counts_below + counts
        pile.append((size, counts))
    return tuple(pile)
