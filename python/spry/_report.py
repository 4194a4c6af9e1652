"""How a solve went."""

from dataclasses import dataclass
from typing import Any

from numpy.linalg import LinAlgError

from ._errors import Error
from ._library import lib
from ._types import Array


@dataclass(frozen=True)
class Report:
    """How a solve went, for one right-hand side."""

    converged: bool
    reason: str
    """Why it stopped, such as "tolerance", "limit" or "stagnation"."""
    method: str
    precond: str
    iterations: int
    """Those of every method that was tried."""
    residual: float
    """|b - A x| / |b|, recomputed from x."""
    error: float
    """What the criterion compares with `rtol`."""
    condition: float
    """From cg, else 0: a lower estimate of the preconditioned matrix's condition number."""
    removed: float
    """The share of |b| that lies outside the range of a singular A."""
    setup_seconds: float
    solve_seconds: float


def report_of(raw: Any, solver: object) -> Report:
    """From a spry_report, and the solver that wrote it."""
    words = {
        "converged": bool(raw.converged),
        "reason": lib.spry_reason_name(raw.reason).decode(),
        "method": lib.spry_solver_method_name(solver).decode(),
        "precond": lib.spry_solver_precond_name(solver).decode(),
    }
    figures = {name: getattr(raw, name) for name in Report.__annotations__.keys() - words}
    return Report(**words, **figures)


class ConvergenceError(Error, LinAlgError):
    """A solve has stopped short of its tolerance. `x` is the best that it found."""

    def __init__(self, x: Array, report: Report, notes: str) -> None:
        super().__init__(x, report, notes)
        self.x, self.report, self.notes = x, report, notes

    def __str__(self) -> str:
        report = self.report
        return (
            f"{report.method} with {report.precond} did not converge ({report.reason}): "
            f"the residual is {report.residual:.1e} after {report.iterations} iterations\n"
            f"{self.notes}"
        ).strip()
