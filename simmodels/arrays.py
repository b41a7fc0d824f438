"""Short names for the types of NumPy array."""

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


def in_any_row(table: Flags) -> Flags:
    """For each column, whether any row has a true value in it."""
    return np.logical_or.reduce(table, axis=0)
