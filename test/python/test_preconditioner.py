"""Spry's preconditioners in SciPy's and CuPy's solvers."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse import linalg
from support import Cupy, Numpy, assert_close, poisson, random

import spry


@pytest.fixture(params=["scipy", "cupy"])
def solvers(request, backend):
    if request.param == "scipy":
        return Numpy(), linalg
    if backend != "cuda":
        pytest.skip("CuPy needs the GPU")
    return Cupy(), pytest.importorskip("cupyx.scipy.sparse.linalg")


def test_cg_needs_few_iterations(solvers):
    (library, module), A, b = solvers, poisson(60), np.ones(3600)
    given = library.sparse(A)
    x, info = module.cg(given, library.dense(b), M=spry.preconditioner(given, "amg"), maxiter=20)
    assert info == 0 and np.linalg.norm(A @ library.host(x) - b) < 1e-4 * 60


def test_lobpcg_needs_few_iterations(solvers):
    (library, module), A = solvers, poisson(60)
    given, start = library.sparse(A), library.dense(random((3600, 3)))
    M = spry.preconditioner(given, "amg")
    values, _ = module.lobpcg(given, start, M=M, largest=False, maxiter=40, tol=1e-6)
    first, second = 2 - 2 * np.cos(np.pi * np.array([1, 2]) / 61)
    assert_close(np.sort(library.host(values)), first + np.array([first, second, second]))


def test_blocks_adjoints_other_types_and_new_values(library):
    A = sparse.csr_array(sparse.diags([-1.0, 3.0, -1.5], [-1, 0, 1], (20, 20)))
    M = spry.preconditioner(A, "ilu")  # which is exact
    for _ in range(2):
        for x in random(20), random((20, 1)), random((20, 3)), random(20, np.complex128):
            assert_close(A @ library.host(M @ library.dense(x)), x)
            assert_close(A.T @ library.host(M.rmatvec(library.dense(x))), x)
        A.data += random(A.nnz) / 4
        M.update(A.data)


def test_it_takes_part_in_scipys_algebra():
    A, x = poisson(4), random(16)
    M = spry.preconditioner(A, "jacobi")
    assert isinstance(M, linalg.LinearOperator) and "jacobi" in repr(M)
    assert_close((2 * M + M.T @ M + M @ linalg.aslinearoperator(A)) @ x, x * 9 / 16 + A @ x / 4)
