"""What scoring a corpus returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from fastnlg import _native
from fastnlg.core.statistics import Statistics

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True, eq=False, repr=False)
class Score:
    """One metric's result on one corpus. It keeps a row per segment, and none of the text.

    >>> from fastnlg import ROUGE
    >>> result = ROUGE(1).corpus(["low tide", "high tide"], ["low tide", "high water"])
    >>> result.score, result.segments, result.parts["recall"].score
    (0.75, array([1. , 0.5]), 0.75)
    """

    name: str
    statistics: Statistics
    rows: _native.Rows

    @property
    def score(self) -> float:
        """The score of the corpus."""
        return self.statistics.score

    @property
    def higher_is_better(self) -> bool:
        """Whether a higher score means better output. A part may differ from its metric."""
        return self.statistics.higher_is_better

    @property
    def signature(self) -> str:
        """Every setting that affects the number."""
        return self.statistics.signature

    @property
    def failures(self) -> dict[str, int]:
        """How many segments got no score, by cause. Only a judge, or a Blend of one, has any."""
        return self.statistics.failures

    @cached_property
    def segments(self) -> NDArray[np.float64]:
        """The score of each segment; NaN for those in `failures`."""
        return self.statistics.formula.segments(self.rows)

    @cached_property
    def parts(self) -> dict[str, Score]:
        """The values that the score is made of, by name."""
        return {
            part: Score(f"{self.name}.{part}", statistics, self.rows)
            for part, statistics in self.statistics.parts.items()
        }

    def __float__(self) -> float:
        return self.score

    def __format__(self, spec: str) -> str:
        return format(self.score, spec) if spec else repr(self)

    def __repr__(self) -> str:
        return f"<Score {self.name} = {self.score:.6g}>"
