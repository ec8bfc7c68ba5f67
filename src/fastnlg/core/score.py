"""One metric's result on one corpus."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fastnlg import _native
from fastnlg.base.arrays import Values
from fastnlg.core.statistics import Statistics

if TYPE_CHECKING:
    from typing_extensions import Self


@dataclass(frozen=True, eq=False, repr=False)
class Score(float):
    """The score of a corpus. It is a float that also knows what it was made of.

    Attributes:
        name: The name of the metric.
        statistics: The totals from which the score follows.
        rows: Each segment's statistics, or None if the corpus was scored as a stream.

    >>> from fastnlg import ROUGE
    >>> result = ROUGE(1).corpus(["low tide", "high tide"], ["low tide", "high water"])
    >>> round(result, 1), result > 0.5, result.segments, result.parts["recall"].score
    (0.8, True, array([1. , 0.5]), 0.75)
    """

    name: str
    statistics: Statistics
    rows: _native.Rows | None = None

    def __new__(cls, name: str, statistics: Statistics, *_: object, **__: object) -> Self:
        try:
            return super().__new__(cls, statistics.score)
        except ValueError:  # Too many segments failed. A reward still uses the others.
            return super().__new__(cls, math.nan)

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.name, self.statistics

    @property
    def score(self) -> float:
        """The score as a plain float."""
        return self.statistics.score if math.isnan(self) else float(self)

    @property
    def signature(self) -> str:
        """Every setting that affects the number."""
        return self.statistics.signature

    @property
    def higher_is_better(self) -> bool:
        """Whether a higher score means better output, as the metric says."""
        return self.statistics.higher_is_better

    @property
    def failures(self) -> dict[str, int]:
        """How many segments got no score, by cause."""
        return self.statistics.failures

    @property
    def counts(self) -> dict[str, int]:
        """The totals of the rows, by the names of their columns."""
        return self.statistics.counts

    @property
    def segment_count(self) -> int:
        """How many segments the corpus has."""
        return self.statistics.segments

    @property
    def kept_rows(self) -> _native.Rows:
        """The rows, for a caller that cannot do without them."""
        if self.rows is None:
            raise AttributeError(
                f"{self.name} was scored as a stream, which keeps nothing of each segment; "
                "segment_count has their number, and segments= or with_scores saves their scores"
            )
        return self.rows

    @cached_property
    def segments(self) -> Values:
        """The score of each segment, or NaN for one that failed. A stream does not keep them."""
        return self.statistics.formula.segments(self.kept_rows)

    @cached_property
    def parts(self) -> dict[str, Score]:
        """The values that the score is made of, by name."""
        parts = self.statistics.parts.items()
        return {part: Score(f"{self.name}.{part}", own, self.rows) for part, own in parts}

    def with_statistics(self, **changes: Any) -> Score:
        """The same rows under statistics in which these fields are changed."""
        return Score(self.name, replace(self.statistics, **changes), self.rows)

    def with_rows(self, rows: _native.Rows) -> Score:
        """The result of other rows under the same metric."""
        counts = replace(self.statistics, totals=rows.totals(), segments=len(rows))
        return Score(self.name, counts, rows)

    def __str__(self) -> str:
        return repr(float(self))

    def __repr__(self) -> str:
        return f"<Score {self.name} = {self:.6g}>"
