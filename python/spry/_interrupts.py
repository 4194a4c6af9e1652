"""Lets Ctrl-C, and any other signal whose handler raises, stop a solve."""

import threading
from collections.abc import Generator
from ctypes import CFUNCTYPE, byref, c_int, py_object
from typing import Any

from ._context import Handle
from ._library import lib
from ._loans import Block

# Python runs its signal handlers as soon as any of its code does. A function would meet their
# exception on entry, before its `try`, and ctypes would drop it. A generator resumes inside one.
_resume = CFUNCTYPE(c_int, py_object)(next)


def _watch(caught: list[BaseException]) -> Generator[bool, None, None]:
    try:
        yield False
        while True:
            yield False
    except GeneratorExit:
        return
    except BaseException as exception:  # noqa: BLE001, since it is raised after the solve
        caught.append(exception)
    while True:
        yield True


def solve_interruptibly(solver: Handle, B: Block, X: Block, reports: Any) -> None:
    """Only the main thread runs handlers, so the others need not take the GIL at each check."""
    caught: list[BaseException] = []
    watch = _watch(caught)
    next(watch)
    is_main = threading.current_thread() is threading.main_thread()
    lib.spry_solver_set_monitor(solver, _resume if is_main else None, id(watch))
    try:
        lib.spry_solve_block(solver, byref(B), byref(X), reports)
    finally:
        if caught:
            raise caught.pop()
