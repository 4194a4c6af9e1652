"""A matrix in C, with its copies in other types and transposed."""

from ctypes import byref, c_int64, c_void_p
from typing import TYPE_CHECKING

import numpy as np

from ._context import Context, Handle
from ._dense import Dense
from ._entries import Entries
from ._errors import ArgumentError
from ._interchange import dense
from ._library import lib
from ._loans import Loans
from ._types import DTYPES, TAGS, Array, DType

if TYPE_CHECKING:
    from ._autograd import Tracker


class Storage:
    """A matrix and its views share one. `version` counts the changes of its values."""

    def __init__(self, context: Context, handle: Handle, count: int | None = None) -> None:
        self.context, self.handle, self.version = context, handle, 0
        self.dtype = DTYPES[lib.spry_mat_type(handle)]
        self.stays_on_host = lib.spry_mat_state(handle) == lib.SPRY_HOST
        self.tracker: Tracker | None = None
        self._count = count  # of the values that it takes, if it has an order for them
        self._copies: dict[tuple[DType, bool, bool], Handle] = {}

    @classmethod
    def assemble(cls, context: Context, entries: Entries, dtype: DType) -> "Storage":
        """Copies the entries, and remembers where each value belongs."""
        rows, columns = _indices(entries)
        count = len(columns.array)
        pattern = lib.spry_entry_arrays(
            count=count,
            side=lib.SPRY_ON_HOST if rows.gpu is None else lib.SPRY_ON_DEVICE,
            index_type=TAGS[rows.dtype],
            col_indices=columns.address(),
            is_pattern=True,
            **{"row_offsets" if entries.is_compressed else "row_indices": rows.address()},
        )
        with context.lock, Loans(context) as loans:
            loans.vector(rows)
            loans.vector(columns)
            arguments = TAGS[dtype], lib.SPRY_DEFAULT_FORMAT, *entries.shape, byref(pattern)
            handle = context.make_matrix(lib.spry_mat_from_arrays, context.pointer, *arguments)
        storage = cls(context, handle, count)
        storage._set_values(entries.values)
        if getattr((entries.differentiable or entries).values, "requires_grad", False):
            from ._autograd import Tracker

            storage.tracker = Tracker(entries)
        return storage

    def update(self, values: Array) -> None:
        if self.tracker is None and getattr(values, "requires_grad", False):
            raise ArgumentError(
                "the values require a gradient, but those that made the matrix did not; "
                "make it from such values, or detach these"
            )
        with self.context.lock:
            self.version += 1
            self._copies.clear()
            self._set_values(values)
            if self.tracker:
                self.tracker.follow(values)

    def _set_values(self, values: Array) -> None:
        if self._count is None:
            raise ArgumentError("a scaled matrix takes no new values; update its original")
        if hasattr(values, "tocoo"):
            raise TypeError("new values are a dense array, such as the matrix's `data`")
        given = dense(values)
        if given.array.shape != (self._count,):
            raise ArgumentError(
                f"the values have shape {tuple(given.array.shape)}, "
                f"but the matrix was given {self._count} entries"
            )
        address, side = c_void_p(), lib.SPRY_ON_HOST if self.stays_on_host else lib.SPRY_ON_DEVICE
        with self.context.lock, Loans(self.context) as loans:
            vector = loans.vector(given.packed(self.dtype))
            lib.spry_vec_view(vector, side, byref(address))
            lib.spry_mat_set_values(self.handle, side, address)
            loans.finish_with(values)

    def variant(self, dtype: DType, transposed: bool, conjugated: bool) -> Handle:
        """The matrix in that form. A copy lasts until the next update."""
        if not transposed and not conjugated and dtype == self.dtype:
            return self.handle
        key = dtype, transposed, conjugated
        if key not in self._copies:
            self._copies[key] = self._copy(*key)
        return self._copies[key]

    def _copy(self, dtype: DType, transposed: bool, conjugated: bool) -> Handle:
        if dtype != self.dtype:
            source = self.variant(self.dtype, transposed, conjugated)
            return self.context.make_matrix(lib.spry_mat_cast, source, TAGS[dtype])
        op = lib.SPRY_OP_H if conjugated else lib.SPRY_OP_T
        source = self.variant(dtype, not transposed, False)
        return self.context.make_matrix(lib.spry_mat_transpose, op, source)


def _indices(entries: Entries) -> tuple[Dense, Dense]:
    """C checks the indices, but must take their number on trust."""
    rows, columns = dense(entries.rows), dense(entries.columns)
    given = tuple(rows.array.shape), tuple(columns.array.shape)
    needed = (entries.shape[0] + 1,) if entries.is_compressed else given[1]
    if len(given[1]) != 1 or given[0] != needed:
        what = "row offsets" if entries.is_compressed else "row indices"
        raise ArgumentError(
            f"{what} of shape {given[0]} and column indices of shape {given[1]} "
            f"do not describe a matrix of shape {tuple(entries.shape)}"
        )
    dtype = np.dtype(np.int32 if rows.dtype == columns.dtype == np.int32 else np.int64)
    return rows.packed(dtype), columns.packed(dtype)


def download(handle: Handle) -> Entries:
    """A matrix's entries as NumPy's arrays, row by row."""
    shape, count = (lib.spry_mat_rows(handle), lib.spry_mat_cols(handle)), lib.spry_mat_nnz(handle)
    rows, columns = np.empty(count, np.int32), np.empty(count, np.int32)
    values = np.empty(count, DTYPES[lib.spry_mat_type(handle)])
    addresses = (array.ctypes.data for array in (rows, columns, values))
    with handle.context.lock:
        lib.spry_mat_entries(
            handle, 0, shape[0], count, lib.SPRY_I32, 0, *addresses, byref(c_int64())
        )
    return Entries(shape, values, rows, columns)
