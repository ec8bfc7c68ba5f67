"""Rows from values that were computed outside the kernels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fastnlg import _native
from fastnlg.base.errors import RowError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

LARGEST = 2**63 // _native.FIXED_ONE


def fixed_rows(
    name: str, reals: Sequence[ArrayLike], counts: Sequence[ArrayLike] = ()
) -> _native.Rows:
    """A row per segment: the columns of `reals` in fixed point, and then the whole `counts`.

    >>> fixed_rows("mine", [[0.5, 1.5]], [[3, 4]]).totals() == (2 * _native.FIXED_ONE, 7)
    True
    """
    import numpy as np

    values = np.column_stack(reals).astype(np.float64)
    if len(bad := np.argwhere(~(np.abs(values) < LARGEST))):
        row, column = bad[0].tolist()
        cure = (
            "which is too large to sum exactly; split the text into shorter segments"
            if np.isfinite(values[row, column])
            else "which is no score; check the model's weights, and run it in float32"
        )
        raise RowError("hypotheses", row, f"gets {values[row, column]:g} from {name}, {cure}")
    fixed = np.rint(values * _native.FIXED_ONE).astype(np.int64)
    table = np.column_stack([fixed, *(np.asarray(column, np.int64) for column in counts)])
    return _native.Rows(table.tobytes(), table.shape[1])
