"""Solves with a CuPy matrix and CuPy vectors where they lie, in device memory.

python3 share_with_cupy.py /usr/local/lib/libspry.so
"""

# mypy: disable-error-code="import-not-found, import-untyped"
import ctypes
import sys
from contextlib import ExitStack
from ctypes import byref, c_char_p, c_int, c_int32, c_int64, c_void_p

import cupy
from cupyx.scipy import sparse

ROWS = 1_000_000
SPRY_F64, SPRY_ON_DEVICE = c_int(2), c_int(1)


class Report(ctypes.Structure):
    """The start of a spry_report, and room for the rest."""

    _fields_ = (
        ("converged", c_int32),
        ("reason", c_int),
        ("iterations", c_int64),
        ("rest", c_int64 * 30),
    )


class Counters(ctypes.Structure):
    """The parts of a spry_counters that are read here, and room for the others."""

    _fields_ = (
        ("uploads", c_int64),
        ("upload_bytes", c_int64),
        ("downloads", c_int64),
        ("download_bytes", c_int64),
        ("calls_plans_and_times", c_int64 * 10),
        ("host_memory", c_int64 * 8),
        ("device_allocations", c_int64),
        ("device_bytes", c_int64),
        ("rest", c_int64 * 40),
    )


class Spry(ExitStack):
    """A context on a CUDA stream. It destroys what it has made when its block ends."""

    def __init__(self, path: str, stream: int) -> None:
        super().__init__()
        self.library = ctypes.CDLL(path)
        self.library.spry_last_error.restype = c_char_p
        self.context = self.make("context_create_on_stream", b"backend=cuda", c_void_p(stream))

    def call(self, name: str, *arguments: object) -> None:
        """Each number must come as a ctypes one, since a plain int would be cut to 32 bits."""
        if self.library[f"spry_{name}"](*arguments) != 0:
            raise RuntimeError(self.library.spry_last_error().decode())

    def make(self, name: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self.call(name, *arguments, byref(handle))
        kind = name.split("_")[0]
        self.callback(self.library[f"spry_{kind}_destroy"], handle)
        return handle

    def wrap_vector(self, array: cupy.ndarray) -> c_void_p:
        require(array.dtype == "float64" and array.flags.c_contiguous, "contiguous doubles")
        size = c_int64(array.size)
        return self.make("vec_wrap", self.context, SPRY_F64, size, SPRY_ON_DEVICE, address(array))

    def wrap_matrix(self, csr: sparse.csr_matrix) -> c_void_p:
        require(csr.dtype == "float64", "doubles")
        require(csr.indptr.dtype == csr.indices.dtype == "int32", "32-bit indices")
        sizes = map(c_int64, (*csr.shape, csr.nnz))
        arrays = map(address, (csr.indptr, csr.indices, csr.data))
        return self.make("mat_wrap_csr", self.context, SPRY_F64, *sizes, SPRY_ON_DEVICE, *arrays)

    def device_address(self, kind: str, handle: c_void_p) -> int | None:
        """Where Spry has the values of a "vec" or a "mat"."""
        values = c_void_p()
        self.call(f"{kind}_view", handle, SPRY_ON_DEVICE, byref(values))
        self.call(f"{kind}_release", handle)
        return values.value

    def counters(self) -> Counters:
        counters = Counters()
        self.call("context_counters", self.context, byref(counters))
        return counters

    def solve(self, solver: c_void_p, b: c_void_p, x: c_void_p) -> None:
        report = Report()
        self.call("solve", solver, b, x, byref(report))
        require(report.converged != 0, "convergence")
        print(f"converged in {report.iterations} iterations")


def address(array: cupy.ndarray) -> c_void_p:
    return c_void_p(array.data.ptr)


def require(holds: bool, what: str) -> None:
    if not holds:
        raise RuntimeError(f"expected {what}")


def distance(u: cupy.ndarray, v: cupy.ndarray) -> float:
    return float(abs(u - v).max())


def main(library_path: str) -> None:
    # CuPy and Spry queue their work on this one stream, so neither need wait for the other.
    with cupy.cuda.Stream(non_blocking=True) as stream:
        diagonals = [cupy.full(ROWS - 1, -1.0), cupy.full(ROWS, 3.0), cupy.full(ROWS - 1, -1.0)]
        A = sparse.diags(diagonals, [-1, 0, 1], format="csr")
        A.sum_duplicates()  # Spry needs columns that ascend within each row
        exact = cupy.linspace(1.0, 2.0, ROWS)
        b, x = A @ exact, cupy.zeros(ROWS)

        # The arrays were made outside this block, and so outlive the objects that wrap them.
        with Spry(library_path, stream.ptr) as spry:
            matrix, rhs, solution = spry.wrap_matrix(A), spry.wrap_vector(b), spry.wrap_vector(x)
            require(spry.counters().device_bytes < x.nbytes / 100, "no copies on the device")

            solver = spry.make("solver_create", matrix, b"method=cg precond=jacobi rtol=1e-12")
            spry.solve(solver, rhs, solution)
            require(distance(x, exact) < 1e-8, "the solution in CuPy's own x")

            # Spry cannot see a write by CuPy, so tell it. It then refreshes its plan and solver.
            A.data *= 2
            spry.call("mat_set_dev", matrix)
            spry.solve(solver, rhs, solution)
            require(distance(x, exact / 2) < 1e-8, "half the solution from twice the matrix")

            shared = [("mat", matrix, A.data), ("vec", rhs, b), ("vec", solution, x)]
            for kind, handle, array in shared:
                require(spry.device_address(kind, handle) == array.data.ptr, "CuPy's pointer")

            # Only scalars, such as the solver's, have crossed the bus.
            counters = spry.counters()
            moved = counters.upload_bytes + counters.download_bytes
            print(f"the pointers are CuPy's; {moved} bytes moved, and a vector has {x.nbytes}")
            require(moved < x.nbytes / 100, "no array to pass through the host")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "libspry.so")
