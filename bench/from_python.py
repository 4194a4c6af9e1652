"""Times the package on a GPU, beside the C program, CuPy's cg and PyAMG.

python3 from_python.py FILE [calls] [device] [host] [pyamg]

FILE holds a definite matrix and its right-hand side. Each time is a median by the wall clock.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import cupy
import cupyx.scipy.sparse.linalg
import numpy as np
import torch

import spry


def seconds(call: Callable[[], object], calls: int = 1, rounds: int = 11) -> float:
    """For each call, with the wait for the GPU. A first round warms up."""
    times = []
    for _ in range(1 + rounds):
        start = time.perf_counter()
        for _ in range(calls):
            call()
        cupy.cuda.Device().synchronize()
        times.append((time.perf_counter() - start) / calls)
    return median(times[1:])


def in_c(operation: str, source: str) -> Any:
    command = [sys.executable, "-m", "spry", "bench", operation, source, "--json"]
    return json.loads(subprocess.check_output(command).splitlines()[0])


def show(what: str, taken: float, taken_in_c: float | None = None) -> None:
    beside = f"; C takes {taken_in_c:.1f} us" if taken_in_c else ""
    print(f"{what:40} {taken * 1e6:12.1f} us{beside}", flush=True)


def warm_calls(source: str, A: spry.Matrix, b: Any, solves: int) -> Any:
    product, solve, solver = in_c("spmv", source), in_c("solve", source), spry.Solver(A)
    for name, x in ("CuPy", cupy.asarray(b)), ("PyTorch", torch.asarray(b, device="cuda")):
        show(f"product, {name}", seconds(partial(A.matvec, x), 200), product["us"])
        show(f"solve, {name}", seconds(partial(solver.solve, x), solves), solve["solve_us"])
    return solve


def calls(_source: str) -> None:
    """A tiny matrix shows what a call adds."""
    A = spry.read("gen:poisson2d:4")
    warm_calls("gen:poisson2d:4", A, A @ np.ones(16), solves=200)


def first_solve(theirs: Any, b: Any) -> float:
    """As in C, the matrix is on the GPU and has no plan, and nothing is freed meanwhile."""
    A = spry.Matrix(theirs)
    cupy.cuda.Device().synchronize()
    start = time.perf_counter()
    solver = spry.Solver(A)
    solver.solve(b)
    cupy.cuda.Device().synchronize()
    return time.perf_counter() - start


def device(source: str) -> None:
    A, b = spry.read(source), cupy.asarray(spry.read_array(source))
    solve = warm_calls(source, A, b.get(), solves=1)
    theirs = cupyx.scipy.sparse.csr_matrix(A.to_scipy())
    show("set-up and solve", median(first_solve(theirs, b) for _ in range(11)), solve["us"])
    show("from CuPy's arrays to x", seconds(lambda: spry.solve(theirs, b)))

    jacobi = cupyx.scipy.sparse.diags(1 / theirs.diagonal(), format="csr")
    cg = partial(cupyx.scipy.sparse.linalg.cg, theirs, b, rtol=1e-8)
    for name, M in ("alone", None), ("with Jacobi", jacobi), ("with amg", spry.preconditioner(A)):
        assert cg(M=M)[1] == 0
        show(f"CuPy's cg {name}", seconds(partial(cg, M=M), rounds=1))


def host(source: str) -> None:
    A, b = spry.read(source).to_scipy(), spry.read_array(source)
    show("from SciPy's arrays to a NumPy x", seconds(lambda: spry.solve(A, b)))


def pyamg(source: str) -> None:
    from pyamg import smoothed_aggregation_solver

    A, b = spry.read(source, backend="host").to_scipy(), spry.read_array(source)
    start = time.perf_counter()
    _, info = smoothed_aggregation_solver(A).solve(b, tol=1e-8, accel="cg", return_info=True)
    assert info == 0
    show("PyAMG, once", time.perf_counter() - start)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (calls, device, host, pyamg)}
    for name in sys.argv[2:] or parts:
        parts[name](sys.argv[1])
