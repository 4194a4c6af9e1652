"""The derivatives of products and solves, for PyTorch."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from torch import Tensor

from ._entries import Entries
from ._interchange import dense
from ._types import Array

if TYPE_CHECKING:
    from ._matrix import Matrix


class Tracker:
    """The tensor that a matrix's values came from, and the row and the column of each."""

    def __init__(self, entries: Entries) -> None:
        source = entries.differentiable or entries
        self._given_places = _places(entries)
        self.places = self._given_places if source is entries else _places(source)
        self.values: Tensor | None = source.values

    def follow(self, values: Array) -> None:
        self.places = self._given_places
        self.values = values if getattr(values, "requires_grad", False) else None


def _places(entries: Entries) -> tuple[Tensor, Tensor]:
    rows, columns = (
        torch.as_tensor(dense(indices).array, device=entries.values.device).to(
            torch.long, copy=True
        )
        for indices in (entries.rows, entries.columns)
    )
    return torch.repeat_interleave(rows.diff()) if entries.is_compressed else rows, columns


class _Step(NamedTuple):
    matrix: "Matrix"
    forward: Callable[[Tensor], Tensor]
    adjoint: Callable[[Tensor], Tensor]
    is_solve: bool
    version: int


def differentiate(
    matrix: "Matrix",
    x: Array,
    forward: Callable[[Array], Array],
    adjoint: Callable[[Array], Array],
    *,
    is_solve: bool,
) -> Array:
    """forward(x), which multiplies by the matrix or by its inverse, as a node of the graph."""
    if not isinstance(x, Tensor):
        return forward(x)
    step = _Step(matrix, forward, adjoint, is_solve, matrix._storage.version)
    return _Linear.apply(x, matrix._tracked_values(), step)


class _Linear(torch.autograd.Function):  # type: ignore[misc]
    """Its backward pass is made of differentiable steps, so second derivatives work too."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, values: Tensor | None, step: _Step) -> Tensor:
        y = step.forward(x)
        y = y.clone() if y._is_view() else y  # the user may not write to a view
        ctx.step, ctx.is_complex, ctx.values = step, x.is_complex(), values
        if values is not None:
            ctx.save_for_backward(y if step.is_solve else x)
        return y

    @staticmethod
    def backward(ctx: Any, of_y: Tensor) -> tuple[Tensor | None, Tensor | None, None]:
        step, (wants_x, wants_values, _) = ctx.step, ctx.needs_input_grad
        if step.version != step.matrix._storage.version:
            raise RuntimeError("the matrix has been updated since the forward pass")
        of_x: Tensor = step.adjoint(of_y) if wants_x or step.is_solve else None
        of_values = None
        if wants_values:
            outer = _outer_product(
                step.matrix, -of_x if step.is_solve else of_y, *ctx.saved_tensors
            )
            of_values = (outer if ctx.values.is_complex() else outer.real).to(ctx.values.device)
        return (of_x if ctx.is_complex else of_x.real) if wants_x else None, of_values, None


def _outer_product(matrix: "Matrix", left: Tensor, right: Tensor) -> Tensor:
    """left @ right^H, but only where the matrix has entries, and in the order of its values."""
    assert matrix._storage.tracker
    places = [indices.to(left.device) for indices in matrix._storage.tracker.places]
    rows, columns = reversed(places) if matrix._transposed else places
    pairs = zip(left.unbind(1), right.unbind(1), strict=True) if left.ndim == 2 else [(left, right)]
    outer = sum((u[rows] * v[columns].conj() for u, v in pairs), left.new_zeros(len(rows)))
    return outer.conj() if matrix._conjugated else outer
