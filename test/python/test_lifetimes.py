"""Threads, signals and leaks."""

import gc
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from support import assert_close, counters, poisson, random

import spry


def held(matrix):
    gc.collect()
    totals = counters(matrix)
    return totals.holders, totals.host.bytes, totals.device.bytes


def test_another_thread_runs_during_a_solve_and_ctrl_c_stops_it():
    A, b = poisson(200), random(200**2)
    endless = spry.Solver(A, method="gmres", restart=1, precond="none", rtol=0, maxit=10**15)
    before, doomed = held(endless.matrix)[0], [spry.Matrix(A)]

    def interrupt():
        doomed.clear()  # which must not wait for the solve
        os.kill(os.getpid(), signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, interrupt).start()
            endless.solve(b)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert held(endless.matrix)[0] == before
    assert_close(endless.solve(0 * b), 0 * b)


def test_threads_share_objects_and_collect_each_others():
    A, B = poisson(12), random((24, 144))
    shared = spry.Solver(A, precond="amg")
    shared.solve(B[0])
    before = held(shared.matrix)
    doomed = [spry.Solver(A) for _ in B]

    def work(b):
        doomed.pop()
        own = spry.Solver(A)
        return shared.solve(b), own.solve(b), own

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, B))
    for b, (first, second, orphan) in zip(B, results, strict=True):
        for x in first, second, orphan.solve(b):  # whose thread has ended
            assert_close(A @ x, b)
    assert held(shared.matrix) == before


def test_nothing_leaks_in_ten_thousand_solves():
    A, b = poisson(3), np.ones(9)
    solver = spry.Solver(A)

    def solve(times):
        for _ in range(times // 20):
            for _ in range(17):
                solver.solve(b)
            solver.update(A.data)
            solver.solve(b, adjoint=True)
            spry.solve(A, b)
            with suppress(spry.ConvergenceError):
                spry.solve(A, b, maxit=0)

    solve(1000)
    before, objects = held(solver.matrix), sys.getallocatedblocks()
    solve(10_000)
    assert held(solver.matrix) == before
    assert sys.getallocatedblocks() - objects < 250  # one for each round would be 500


def test_memory_comes_back_without_the_cycle_collector():
    A = spry.Matrix(poisson(2))
    before = held(A)
    gc.disable()
    try:
        spry.Solver(poisson(9)).solve(np.ones(81), adjoint=True)
        spry.preconditioner(poisson(9)) @ np.ones(81)
        assert counters(A).holders == before[0]
    finally:
        gc.enable()
