"""Derivatives in PyTorch."""

import numpy as np
import pytest
from scipy import sparse
from support import assert_close, poisson, random, scattered

import spry

torch = pytest.importorskip("torch")
EXACT = {"rtol": 1e-14, "precond": "ilu"}


def leaves(tensors, *arrays):
    return [tensors.dense(array).requires_grad_() for array in arrays]


def shuffled_with_repeats(A):
    A = A.tocoo()
    order = np.random.default_rng(1).permutation(2 * A.nnz) % A.nnz
    return sparse.coo_array((A.data[order] / 2, (A.row[order], A.col[order])), A.shape)


@pytest.mark.parametrize("format", ["csr", "coo"])
@pytest.mark.parametrize(
    ("of_A", "of_b", "shape"),
    [(float, float, 4), (complex, complex, (4, 2)), (float, complex, 4), (complex, float, 4)],
)
def test_gradcheck_of_a_solve(tensors, format, of_A, of_b, shape):
    A = scattered(4, 4, of_A)
    A = A if format == "csr" else shuffled_with_repeats(A)
    model = tensors.sparse(A)

    def solve(values, b):
        if format == "coo":
            return spry.solve(
                torch.sparse_coo_tensor(model._indices(), values, A.shape), b, **EXACT
            )
        indices = model.crow_indices(), model.col_indices()
        if values.is_complex():  # for which PyTorch's own constructor has no derivative
            return spry.solve(spry.Matrix.from_csr(values, *indices[::-1], A.shape), b, **EXACT)
        return spry.solve(torch.sparse_csr_tensor(*indices, values, A.shape), b, **EXACT)

    assert torch.autograd.gradcheck(solve, leaves(tensors, A.data, random(shape, of_b)))


@pytest.mark.parametrize("view", [lambda A: A, lambda A: A.T, lambda A: A.H, lambda A: A.T.H])
def test_first_and_second_derivatives_through_views(tensors, view):
    A = shuffled_with_repeats(scattered(4, 4, complex))

    def both(values, b):
        matrix = view(spry.Matrix.from_coo(values, A.row, A.col, A.shape))
        return matrix @ b + spry.Solver(matrix, **EXACT).solve(b, adjoint=True)

    inputs = leaves(tensors, A.data, random((4, 2), complex))
    assert torch.autograd.gradcheck(both, inputs, fast_mode=True)
    assert torch.autograd.gradgradcheck(both, inputs, fast_mode=True)


@pytest.mark.parametrize("format", ["csr", "coo"])
def test_a_sparse_leaf_gets_a_sparse_gradient(tensors, format):
    A = scattered(6, 6).asformat(format)
    leaf, full = tensors.sparse(A).requires_grad_(), leaves(tensors, A.toarray())[0]
    b = tensors.dense(random(6))
    spry.solve(leaf, b, **EXACT).square().sum().backward()
    torch.linalg.solve(full, b).square().sum().backward()
    assert leaf.grad.layout == leaf.layout
    assert_close(tensors.host(leaf.grad.to_dense()), tensors.host(full.grad) * (A.toarray() != 0))


def test_an_optimisation_loop_keeps_one_set_up(tensors):
    A = shuffled_with_repeats(poisson(16, wind=0.5))
    solver = spry.Solver(tensors.sparse(A).requires_grad_(), precond="amg", rtol=1e-12)
    for step in 1, 2:
        values, b = leaves(tensors, step * A.data, random(256))
        solver.update(values)
        x = solver.solve(b)
        x.sum().backward()
        assert solver.report.precond == "given"
        adjoint = np.linalg.solve(step * A.toarray().T, np.ones(256))
        assert_close(tensors.host(b.grad), adjoint)
        assert_close(tensors.host(values.grad), -adjoint[A.row] * tensors.host(x)[A.col])


def test_a_gradient_is_never_dropped_or_stale(tensors):
    A = scattered(4, 4)
    values, b = leaves(tensors, A.data, random(4))
    tracked = spry.Matrix.from_csr(values, A.indices, A.indptr, A.shape)
    for operation in (
        lambda: tracked.solve_triangular(b.detach()),
        lambda: 2 * tracked,
        lambda: spry.preconditioner(A) @ b,
        lambda: spry.solve(scattered(4, 3), b),
    ):
        with pytest.raises(NotImplementedError, match="does not differentiate"):
            operation()
        with torch.no_grad():
            operation()
    with pytest.raises(ValueError, match="require a gradient"):
        spry.Matrix(A).update(values)
    x = spry.solve(tracked, b)
    tracked.update(2 * values)
    with pytest.raises(RuntimeError, match="updated since"):
        x.sum().backward()
