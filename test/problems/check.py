"""Check with SciPy the solutions x*.mtx in each of the folders that small.py has written.

Each x must meet the tolerance in the file rtol there, and agree with a direct solve. That also
holds it to the rows that the residual hides, such as those beside penalties.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.io import mmread
from scipy.sparse.linalg import splu

Array = NDArray[Any]

ERROR_OVER_RTOL = 1e4


def null_vector(folder: Path, rows: int) -> Array:
    """The constants of a floating pressure, of length 1; zeros if A is not singular."""
    if (folder / "fields.txt").exists():
        vector = np.loadtxt(folder / "fields.txt")
    else:
        vector = np.full(rows, 1.0 * folder.name.startswith("neumann"))
    return (vector / max(np.sqrt(vector.sum()), 1))[:, None]


def ratio(u: Array, v: Array) -> float:
    """The worst over the columns."""
    return float(np.max(np.linalg.norm(u, axis=0) / np.linalg.norm(v, axis=0)))


def count_failures(folder: Path) -> int:
    a, b = sp.csc_matrix(mmread(folder / "A.mtx")), np.asarray(mmread(folder / "b.mtx"))
    rtol = float((folder / "rtol").read_text())
    null = null_vector(folder, len(b))
    reachable = b - null @ (null.T @ b)
    pin = np.zeros(len(b))
    pin[null.argmax()] = null.max()
    direct = splu(sp.csc_matrix(a + sp.diags(pin))).solve(reachable)
    direct -= null @ (null.T @ direct)
    failures = 0
    for path in sorted(folder.glob("x*.mtx")):
        x = np.asarray(mmread(path))
        in_null_space = null @ (null.T @ x)
        residual, error = ratio(reachable - a @ x, b), ratio(x - in_null_space - direct, direct)
        is_right = residual <= 1.05 * rtol and error <= ERROR_OVER_RTOL * rtol
        if folder.name.startswith("neumann"):
            is_right &= ratio(in_null_space, x) <= 1e-12
        verdict = "ok" if is_right else "FAIL"
        print(f"{verdict:4} {path}: residual {residual:.1e}, error {error:.1e}")
        failures += not is_right
    return failures


if __name__ == "__main__":
    sys.exit(sum(count_failures(Path(folder)) for folder in sys.argv[1:]) > 0)
