#!/usr/bin/env python3
"""Time SciPy, or CuPy on a GPU, and PyAMG at the work of `spry bench calls`.

Prints a line for each case, with the median time in microseconds.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import scipy.io
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import spilu

from matrices import Matrix, write_market

Cases = Iterator[tuple[str, Callable[[], object], int]]  # with the iterations that share the time

ITERATIONS = 60
FIGURE_SECONDS = 0.3


def median_us(run: Callable[[], object], wait: Callable[[], object]) -> float:
    """The first call warms up, unless it alone takes seconds."""
    times: list[float] = []
    while len(times) < 12 and sum(times[1:]) < FIGURE_SECONDS and sum(times) < 10 * FIGURE_SECONDS:
        start = perf_counter()
        run()
        wait()
        times.append(perf_counter() - start)
    return 1e6 * median(times[1:] or times)


def calls(matrix: Matrix, arrays: str, sparse: str) -> Cases:
    """SciPy and CuPy have the same interface, under those names."""
    xp, sp, solvers = (import_module(name) for name in (arrays, sparse, f"{sparse}.linalg"))
    a, half = sp.csr_matrix(matrix), matrix.shape[0] // 2
    block = xp.asarray(np.random.default_rng(1).random((a.shape[0], 8)), order="F")
    x, jacobi = block[:, 0], sp.diags(1 / a.diagonal(), format="csr")
    yield "spmv", lambda: a @ x, 1
    yield "spmv transposed", lambda: a.T @ x, 1
    yield "spmv block", lambda: a @ block, 1
    for method in (solvers.cg, solvers.cgs):
        yield method.__name__, partial(method, a, x, maxiter=ITERATIONS, M=jacobi), ITERATIONS
    yield "convert coo", a.tocoo, 1
    yield "convert csc", a.tocsc, 1
    yield "diagonal", a.diagonal, 1
    yield "row sums", lambda: a.sum(1), 1
    yield "column sums", lambda: a.sum(0), 1
    yield "one norm", lambda: solvers.norm(a, 1), 1
    yield "triangle", lambda: sp.tril(a, format="csr"), 1
    yield "submatrix", lambda: a[:half, :half], 1
    yield "sum", lambda: a + a, 1
    yield "product", lambda: a @ a, 1


def on_the_host(matrix: Matrix) -> Cases:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "A.mtx"
        yield "write", lambda: write_market(path, matrix), 1
        yield "read", lambda: Matrix(scipy.io.mmread(path)), 1
    yield "rcm", lambda: reverse_cuthill_mckee(matrix), 1


def multigrid(matrix: Matrix) -> Cases:
    set_up = import_module("pyamg").smoothed_aggregation_solver
    b = np.ones(matrix.shape[0])
    yield "amg, to 1e-8", lambda: set_up(matrix).solve(b, tol=1e-8, accel="cg", maxiter=1000), 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=("cupy", "scipy", "spilu", "pyamg"))
    parser.add_argument("matrix", help="a Matrix Market file")
    given = parser.parse_args()
    matrix = Matrix(scipy.io.mmread(given.matrix))
    cases: dict[str, Cases] = {
        "cupy": calls(matrix, "cupy", "cupyx.scipy.sparse"),
        "scipy": chain(on_the_host(matrix), calls(matrix, "numpy", "scipy.sparse")),
        "spilu": iter(
            [("ilut", lambda: spilu(matrix.tocsc(), 1e-4, 2.5, permc_spec="NATURAL"), 1)]
        ),
        "pyamg": multigrid(matrix),
    }
    wait = import_module("cupy").cuda.Device().synchronize if given.peer == "cupy" else lambda: None
    for name, run, iterations in cases[given.peer]:
        print(f"{name:16} {median_us(run, wait) / iterations:12.1f}", flush=True)


if __name__ == "__main__":
    main()
