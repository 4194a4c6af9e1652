"""What large.py and small.py both do with their matrices."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp
from numpy.typing import NDArray

Array = NDArray[Any]
Matrix = sp.csr_matrix


def restricted(a: Matrix, unknowns: Array) -> Matrix:
    """Those rows and columns, which a mask or a list gives."""
    return a[unknowns][:, unknowns]


def two_point_entries(
    cells: Array, left: Array, right: Array, flux: Array, anchor: Array
) -> tuple[Array, Array, Array]:
    """The rows, columns and values for fluxes between cells, and from each to the outside."""
    rows = np.concatenate([left, right, left, right, cells])
    cols = np.concatenate([right, left, left, right, cells])
    return rows, cols, np.concatenate([-flux, -flux, flux, flux, anchor])


def write_market(path: Path | str, values: Matrix | Array) -> None:
    """A vector is written as a column."""
    shaped = values.reshape(len(values), -1) if isinstance(values, np.ndarray) else values
    scipy.io.mmwrite(path, shaped, precision=17, symmetry="general")
