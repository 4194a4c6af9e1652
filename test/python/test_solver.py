"""Solves, their options, their hints and their reports."""

import pickle
from ctypes import byref

import numpy as np
import pytest
from scipy import sparse
from support import TYPES, assert_close, poisson, random, scattered

import spry
from spry._library import lib
from spry._options import CONTEXT_OPTIONS, _names, words


@pytest.mark.parametrize("dtype", TYPES)
def test_x_is_in_the_library_of_b(library, dtype):
    A, B = scattered(30, 30, dtype), random((30, 3), dtype)
    for given in A, library.sparse(A):
        for b in B, np.asfortranarray(B), B[:, 0]:
            x = library.host(spry.solve(given, library.dense(b)))
            assert_close(x, np.linalg.solve(A.toarray(), b))
    assert_close(spry.solve(library.sparse(A), B), np.linalg.solve(A.toarray(), B))


def test_one_solver_takes_every_type_and_new_values():
    A = scattered(30, 30, np.float32)
    solvers = spry.Solver(A, precond="ilu"), spry.Solver(spry.Matrix(A).T)
    for _ in range(2):
        for solver, full in zip(solvers, (A.toarray(), A.T.toarray()), strict=True):
            for b in (random(30, dtype) for dtype in TYPES):
                assert_close(solver.solve(b), np.linalg.solve(full, b))
                assert_close(solver.solve(b, adjoint=True), np.linalg.solve(full.T, b))
        A.data *= 1.5 + random(A.nnz, np.float32) / 2
        for solver in solvers:
            solver.update(A.data)


def test_integers_become_doubles():
    A = sparse.csr_array([[2, 0], [1, 4]])
    assert_close(spry.solve(A, [1, 1]), np.array([0.5, 0.125]))


def test_least_squares():
    A, b = scattered(20, 8), random(20)
    assert_close(spry.solve(A, b, rtol=1e-12), np.linalg.lstsq(A.toarray(), b, rcond=None)[0])


def test_a_guess_is_used_and_left_alone(library):
    A, X = poisson(8), random((64, 2))
    solver = spry.Solver(A)
    for x, b in (X, A @ X), (X, np.asfortranarray(A @ X)), (X[:, 0], A @ X[:, 0]):
        guess = library.dense(x)
        assert_close(library.host(solver.solve(library.dense(b), guess)), x)
        assert solver.report.iterations == 0
        solver.solve(2 * b, guess)
        assert np.array_equal(library.host(guess), x)


def test_the_report_is_of_the_worst_column():
    A, B = poisson(20), random((400, 3)) * [0, 1, 0]
    solver = spry.Solver(A, precond="amg", rtol=1e-10, fill=1)
    x, report = solver.solve(B)[:, 1], solver.report
    assert (report.converged, report.reason) == (True, "tolerance")
    assert (report.method, report.precond) == ("cg", "amg")
    residual = np.linalg.norm(B[:, 1] - A @ x) / np.linalg.norm(B[:, 1])
    assert report.residual == pytest.approx(residual, rel=1e-3) and residual < 1e-10
    assert [r.iterations for r in solver.reports] == [0, report.iterations, 0]
    assert [len(history) for history in solver.histories] == [1, report.iterations + 1, 1]
    assert solver.history[[0, -1]] == pytest.approx([1, report.residual])
    assert "fill has no effect" in solver.notes


def test_a_failure_holds_x_and_the_report(library):
    A, b = poisson(20), np.ones(400)
    with pytest.raises(spry.ConvergenceError, match=r"\(limit\).*12 iterations\n.*try") as caught:
        spry.solve(A, library.dense(b), method="cg", precond="jacobi", maxit=12)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.report.converged, error.report.iterations) == (False, 12)
    assert error.report.residual == pytest.approx(
        np.linalg.norm(b - A @ library.host(error.x)) / 20
    )


def test_nan_never_passes_for_a_solution():
    with pytest.raises(spry.ConvergenceError, match="non-finite"):
        spry.solve(poisson(2), [[1, 1], [1, np.nan], [1, 1], [1, 1]])


@pytest.mark.parametrize("precond", ["jacobi", "ilu", "ilut", "fsai", "amg"])
def test_the_adjoint_solve_reuses_the_preconditioner(precond):
    A = poisson(24, wind=1.0) * (1 + 0.5j)
    b, solver = random(24**2, np.complex128), spry.Solver(A, precond=precond, rtol=1e-10)
    for _ in range(2):
        solver.solve(b)
        iterations = solver.report.iterations
        assert_close(A.T.conj() @ solver.solve(b, adjoint=True), b)
        assert solver.report.precond == "given" and solver.report.iterations < 1.5 * iterations + 2
        A = A + 0.1 * sparse.eye(24**2)
        solver.update(A.data)


@pytest.mark.parametrize(
    "options",
    [{"precision": "mixed"}, {"precond": "amg", "coarse": {"method": "gmres", "rtol": 1e-3}}],
)
def test_the_adjoint_solve_sets_up_afresh_where_it_must(options):
    A, b = poisson(24, wind=1.0), random(24**2)
    solver = spry.Solver(A, **options)
    assert_close(A.T @ solver.solve(b, adjoint=True), b)
    assert solver.report.precond != "given"


def test_coordinates_and_modes_reach_multigrid(library):
    A = spry.read("gen:elasticity3d:8")
    nodes = np.indices((8, 8, 8))[::-1].reshape(3, -1).T
    motions = [[np.broadcast_to(axis, nodes.shape), np.cross(axis, nodes)] for axis in np.eye(3)]
    modes = np.reshape(motions, (6, -1)).T

    def iterations(**hints):
        solver = spry.Solver(A.to_scipy(), precond="amg", **hints)
        solver.solve(random(A.shape[0]))
        return solver.report.iterations

    translations = iterations(modes=library.dense(modes[:, ::2]), block_size=3)
    assert iterations(coordinates=library.dense(nodes)) < translations
    assert iterations(modes=library.dense(modes), block_size=3) < translations


def test_null_vectors(library):
    z = 2 + random(30)
    difference = sparse.diags([1 / z[:-1], -1 / z[1:]], [0, 1], (29, 30))
    A, b = difference.T @ difference, random(30, seed=3)
    x = spry.solve(A, b, null_vectors=library.dense(z), rtol=1e-11)
    assert_close(x, np.linalg.pinv(A.toarray(), rcond=1e-10) @ b)


def test_a_second_matrix_gives_the_preconditioner():
    A = sparse.csr_array(sparse.diags([-1.0, 2.0, -1.5], [-1, 0, 1], (20, 20)))
    P = spry.Matrix(sparse.csr_array((np.where(A.data > 0, 1.0, 0), A.indices, A.indptr)))
    solver = spry.Solver(A, precond_matrix=P, method="gmres", precond="ilu")
    solver.solve(np.ones(20))
    assert solver.report.iterations > 10
    P.update(A.data)
    solver.solve(np.ones(20))
    assert solver.report.iterations == 1


def test_fields_and_a_schur_matrix():
    K, B = poisson(6), scattered(10, 36)
    A, b = sparse.bmat([[K, B.T], [B, None]]), random(46)
    S = sparse.csr_array(B @ np.linalg.solve(K.toarray(), B.T.toarray()))
    how = {"method": "gmres", "precond": "fieldsplit", "schur": "given"}
    solver = spry.Solver(A, fields=[0] * 36 + [1] * 10, schur_matrix=S, **how)
    assert_close(A @ solver.solve(b), b)
    assert solver.report.iterations <= 4


def test_a_solve_on_several_devices(backend):
    if backend != "checked":
        pytest.skip("the checked backend stands in for several GPUs")
    A, b = poisson(24, wind=1.0), random(24**2)
    solver = spry.Solver(A, precond="amg", devices=[0, 0], rtol=1e-10)
    for factor in 1, 2:
        solver.update(factor * A.data)
        assert_close(factor * A @ solver.solve(b), b)
        assert_close(factor * A.T @ solver.solve(b, adjoint=True), b)
    assert_close(spry.preconditioner(A, "jacobi", devices=(0, 0)) @ b, b / 6)


def test_several_devices_solve_what_one_has_no_room_for(backend):
    if backend != "checked":
        pytest.skip("the checked backend stands in for several GPUs")
    A, b = poisson(150), random(150**2)
    options = {"memory_limit": 1_300_000, "devices": [0] * 8}
    with pytest.raises(MemoryError):
        spry.Matrix(A, memory_limit=options["memory_limit"])
    method = {"method": "cg", "precond": "jacobi", "rtol": 1e-10}
    x = spry.solve(A, b, **method, **options)
    assert_close(A @ x, b)
    matrix = spry.Matrix(A, **options)
    solver = spry.Solver(matrix, modes=np.ones(150**2), **method)
    solver.update(2 * A.data)
    assert_close(2 * solver.solve(b, x / 2), x)
    assert_close(2 * solver.solve(b, x / 2, adjoint=True), x)
    used = lib.spry_counters()
    lib.spry_context_counters(matrix._context.pointer, byref(used))
    assert matrix.state == "host" and used.device.peak_bytes == 0


def test_keywords_become_words():
    options = {"lag": True, "rtol": np.float32(0.5), "devices": (0, 1), "maxit": None}
    assert words({**options, "coarse": {"coarse": {"method": "cg"}}}).split() == [
        *("lag=1", "rtol=0.5", "devices=0,1", "coarse.coarse.method=cg")
    ]


def test_the_options_of_a_context_are_those_that_a_solver_refuses():
    def needs_a_context(name):
        with pytest.raises(spry.ArgumentError) as caught:
            spry._set_ups.SetUps(A, hints, {name: "?"}).solver(A.dtype)
        return "when the context is created" in str(caught.value)

    A = spry.Matrix(poisson(2))
    hints = spry._hints.Hints(A, {})
    assert set(filter(needs_a_context, _names())) == CONTEXT_OPTIONS
    assert spry.Solver(poisson(2), backend="host", threads=1, rtol=0.1).matrix.backend == "host"
