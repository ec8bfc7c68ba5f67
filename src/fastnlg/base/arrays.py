"""The names of NumPy's array types, for annotations. Importing them does not load NumPy."""

from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Values: TypeAlias = "NDArray[np.float64]"
Codes: TypeAlias = "NDArray[np.intp]"
Integers: TypeAlias = "NDArray[np.int64]"
Vectors: TypeAlias = "NDArray[np.float32]"
Array: TypeAlias = "NDArray[Any]"
Mask: TypeAlias = "NDArray[np.bool_]"
