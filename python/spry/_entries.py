"""The arrays of a sparse matrix, from any library."""

from typing import NamedTuple

from ._errors import ArgumentError
from ._interchange import belongs_to
from ._types import Array, Sparse


class Entries(NamedTuple):
    """In any order, and with repeats."""

    shape: tuple[int, ...]
    values: Array
    rows: Array  # an index for each value, or CSR's offsets
    columns: Array
    is_compressed: bool = False
    differentiable: "Entries | None" = None  # the same matrix, if a gradient must go another way


def entries_of(A: Sparse) -> Entries:
    """They are A's own arrays where it has such, so that new values keep their order."""
    if belongs_to(type(A), "torch", "Tensor") and str(A.layout) != "torch.strided":
        entries = _entries_of_tensor
    elif hasattr(A, "tocoo"):
        entries = _entries_of_matrix
    else:
        raise TypeError(
            f"a sparse matrix of SciPy, CuPy or PyTorch is needed, not a {type(A).__name__}; "
            "convert a dense one with scipy.sparse.csr_array or Tensor.to_sparse_csr"
        )
    if len(A.shape) != 2:
        raise ArgumentError(f"the matrix has shape {tuple(A.shape)}, but needs two dimensions")
    return entries(A)


def _entries_of_matrix(A: Sparse) -> Entries:
    if A.format == "csr":
        return Entries(A.shape, A.data, A.indptr, A.indices, is_compressed=True)
    A = A.tocoo(copy=False)
    return Entries(A.shape, A.data, A.row, A.col)


def _entries_of_tensor(A: Sparse) -> Entries:
    if str(A.layout) == "torch.sparse_csr":
        return Entries(A.shape, A.values(), A.crow_indices(), A.col_indices(), is_compressed=True)
    A = A if A.is_sparse else A.to_sparse_coo()
    if A.dense_dim() > 0:
        raise ArgumentError("the tensor has a dense dimension; convert it with to_sparse(2)")
    if A.is_coalesced():
        return Entries(A.shape, A.values(), A.indices()[0], A.indices()[1])
    # PyTorch gives the values a gradient only once their repeats are added.
    summed = _entries_of_tensor(A.coalesce()) if A.requires_grad else None
    return Entries(A.shape, A._values(), A._indices()[0], A._indices()[1], differentiable=summed)
