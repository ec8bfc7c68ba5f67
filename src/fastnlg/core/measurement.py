"""What a metric finds in a corpus: a row of integers for each segment."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from fastnlg import _native
from fastnlg.base.errors import RowError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

LARGEST = 2**63 // _native.FIXED_ONE


class Measurement(NamedTuple):
    """The rows of one corpus under one metric. Make one with `from_values`.

    Attributes:
        rows: A row for each segment. For a metric of the whole corpus, these are its tokens.
        totals: The sum of each column of the rows.
        notices: How many segments failed each of the tests on input, by the test's name.
    """

    rows: Any
    totals: tuple[int, ...]
    notices: Mapping[str, int]

    @classmethod
    def from_values(
        cls,
        *values: ArrayLike,
        counts: Sequence[ArrayLike] = (),
        notices: Mapping[str, int] | None = None,
        name: str = "the metric",
    ) -> Measurement:
        """Build the rows from columns that hold one number for each segment.

        Args:
            values: Columns of real numbers, such as the scores. They are kept in fixed point.
            counts: Columns of whole numbers, which follow the values.
            notices: How many segments failed each of the tests on input.
            name: What an error calls the metric.

        >>> Measurement.from_values([0.5, 1.5], counts=[[3, 4]]).totals[1]
        7
        """
        import numpy as np

        reals = np.column_stack(values).astype(np.float64)
        if len(bad := np.argwhere(~(np.abs(reals) < LARGEST))):
            row, column = bad[0].tolist()
            cure = (
                "which is too large to sum exactly; split the text into shorter segments"
                if np.isfinite(reals[row, column])
                else "which is no score; check the model's weights, and run it in float32"
            )
            raise RowError("hypotheses", row, f"gets {reals[row, column]:g} from {name}, {cure}")
        fixed = np.rint(reals * _native.FIXED_ONE).astype(np.int64)
        rows = as_rows(np.column_stack([fixed, *(np.asarray(own, np.int64) for own in counts)]))
        return cls(rows, rows.totals(), notices or {})


def as_rows(table: Any) -> _native.Rows:
    """A copy of a two-dimensional NumPy array of 64-bit integers."""
    return _native.Rows(table.tobytes(), table.shape[1])
