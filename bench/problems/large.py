#!/usr/bin/env python3
"""Assemble large problems on an unstructured mesh, as simulation codes do.

Writes FOLDER/NAME.petsc, which has the matrix and then b in PETSc's binary format, and for
elasticity FOLDER/NAME.xyz, which has a node on each line. The nodes come in the mesher's order.
NAME-rcm renumbers them by reverse Cuthill-McKee, NAME-curve along a Morton curve, and
NAME-shuffled at random. The assembly runs on a GPU if CuPy is installed.
"""

import argparse
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse.csgraph import reverse_cuthill_mckee

from matrices import Array, Matrix, restricted, two_point_entries, write_market

if TYPE_CHECKING:
    import numpy as xp  # CuPy's arrays have the same interface
else:
    xp = import_module("cupy" if find_spec("cupy") else "numpy")

System = tuple[Matrix, Array, Array]  # A, b and the nodes' coordinates, on the host

to_host: Callable[[Array], Array] = getattr(xp, "asnumpy", np.asarray)

EDGES = list(combinations(range(4), 2))
PETSC_VECTOR, PETSC_MATRIX = 1211214, 1211216


def with_midpoints(points: Array, tets: Array) -> tuple[Array, Array]:
    """Vertices and then edge midpoints, and each element's ten nodes."""
    a, b = (tets[:, [edge[end] for edge in EDGES]].astype("int64") for end in (0, 1))
    n = len(points)
    keys, edge = xp.unique((xp.minimum(a, b) * n + xp.maximum(a, b)).ravel(), return_inverse=True)
    midpoints = (points[keys // n] + points[keys % n]) / 2
    return xp.concatenate([points, midpoints]), xp.hstack([tets, n + edge.reshape(-1, 6)])


def refined(points: Array, tets: Array) -> tuple[Array, Array]:
    """Each element cut in eight, along the shortest diagonal of its inner octahedron."""
    points, nodes = with_midpoints(points, tets)
    corners = [[0, 4, 5, 6], [1, 4, 7, 8], [2, 5, 7, 9], [3, 6, 8, 9]]
    cuts = [((4, 9), (5, 6, 8, 7)), ((5, 8), (4, 6, 9, 7)), ((6, 7), (4, 5, 9, 8))]
    tables = xp.array(
        [corners + [[*axis, ring[k], ring[k - 1]] for k in range(4)] for axis, ring in cuts]
    )
    lengths = xp.stack(
        [((points[nodes[:, a]] - points[nodes[:, b]]) ** 2).sum(1) for (a, b), _ in cuts]
    )
    children = xp.take_along_axis(nodes, tables[lengths.argmin(0)].reshape(-1, 32), 1)
    return points, children.reshape(-1, 4)


def gradients(points: Array, tets: Array) -> tuple[Array, Array]:
    """The gradients of the four linear shape functions, and the volume."""
    u, v, w = (points[tets[:, k]] - points[tets[:, 0]] for k in (1, 2, 3))
    normals = xp.stack([xp.cross(v, w), xp.cross(w, u), xp.cross(u, v)], 1)
    det = (u * normals[:, 0]).sum(1)
    g = normals / det[:, None, None]
    return xp.concatenate([-g.sum(1, keepdims=True), g], 1), abs(det) / 6


def summed(n: int, rows: Array, cols: Array, values: Array) -> Matrix:
    keys, slot = xp.unique(rows.ravel().astype("int64") * n + cols.ravel(), return_inverse=True)
    offsets = xp.searchsorted(keys, xp.arange(n + 1, dtype="int64") * n)
    sums = to_host(xp.bincount(slot.ravel(), values.ravel()))
    columns = to_host((keys % n).astype("int32"))
    return Matrix((sums, columns, to_host(offsets.astype("int32"))), (n, n))


def assembled(n: int, nodes: Array, blocks: Array) -> Matrix:
    rows = xp.broadcast_to(nodes[:, :, None], blocks.shape)
    cols = xp.broadcast_to(nodes[:, None, :], blocks.shape)
    return summed(n, rows, cols, blocks)


def symmetric(a: Matrix) -> Matrix:
    """Exactly so, whatever the order of the sums was."""
    a.data = (a.data + a.T.tocsr().data) / 2
    return a


def clamped(a: Matrix, b: Array, points: Array, size: int = 1) -> System:
    """Without the nodes on the face x = 0."""
    free = to_host(points[:, 0] > 1e-6)
    rows = np.flatnonzero(np.repeat(free, size))
    return restricted(a, rows), to_host(b)[rows], to_host(points)[free]


def lumped(n: int, nodes: Array, volume: Array) -> Array:
    return xp.bincount(nodes.ravel(), xp.repeat(volume / nodes.shape[1], nodes.shape[1]), n)


def products(g: Array, h: Array) -> Array:
    dots: Array = (g[:, :, None, :] * h[:, None, :, :]).sum(3)
    return dots


def p1(points: Array, tets: Array) -> System:
    """Poisson's equation, linear elements on the refined mesh."""
    points, tets = refined(points, tets)
    g, volume = gradients(points, tets)
    a = symmetric(assembled(len(points), tets, products(g, g) * volume[:, None, None]))
    return clamped(a, lumped(len(points), tets, volume), points)


def p2(points: Array, tets: Array) -> System:
    """Poisson's equation, quadratic elements."""
    g, volume = gradients(points, tets)
    points, nodes = with_midpoints(points, tets)
    blocks = xp.zeros((len(tets), 10, 10))
    for at in np.eye(4) * 5**-0.5 + (1 - 5**-0.5) / 4:
        of_vertices = [(4 * at[k] - 1) * g[:, k] for k in range(4)]
        of_edges = [4 * (at[i] * g[:, j] + at[j] * g[:, i]) for i, j in EDGES]
        shape = xp.stack(of_vertices + of_edges, 1)
        blocks += products(shape, shape) * (volume / 4)[:, None, None]
    a = symmetric(assembled(len(points), nodes, blocks))
    return clamped(a, lumped(len(points), nodes, volume), points)


def elasticity(points: Array, tets: Array) -> System:
    """A cantilever under its own weight, Poisson's ratio 0.3, linear elements."""
    g, volume = gradients(points, tets)
    outer = g[:, :, :, None, None] * g[:, None, None, :, :]
    blocks = (
        1.5 * outer
        + outer.transpose(0, 1, 4, 3, 2)
        + products(g, g)[:, :, None, :, None] * xp.eye(3)[:, None, :]
    )
    unknowns = (3 * tets[:, :, None] + xp.arange(3)).reshape(-1, 12)
    b = xp.outer(lumped(len(points), tets, volume), xp.array([0, 0, -1.0])).ravel()
    a = assembled(3 * len(points), unknowns, blocks.reshape(-1, 12, 12) * volume[:, None, None])
    return clamped(symmetric(a), b, points, 3)


def convection(points: Array, tets: Array) -> System:
    """Convection at a Peclet number of 2000, with streamline diffusion, on the refined mesh."""
    points, tets = refined(points, tets)
    g, volume = gradients(points, tets)
    c = points[tets].mean(1)
    wind = xp.stack([1 + 0 * c[:, 0], xp.sin(3 * c[:, 0]) / 2, xp.cos(3 * c[:, 1]) / 4], 1)
    along = (g * wind[:, None, :]).sum(2)
    upwinded = 0.25 + along / abs(along).sum(1, keepdims=True)
    blocks = 1e-3 * products(g, g) + upwinded[:, :, None] * along[:, None, :]
    a = assembled(len(points), tets, blocks * volume[:, None, None])
    return clamped(a, lumped(len(points), tets, volume), points)


def two_point(n: int, left: Array, right: Array, flux: Array, anchor: Array) -> Matrix:
    return summed(n, *two_point_entries(xp.arange(n), left, right, flux, anchor))


def volumes(points: Array, tets: Array) -> System:
    """A finite-volume pressure equation on the refined mesh's cells, fixed at x = 0."""
    points, tets = refined(points, tets)
    g, volume = gradients(points, tets)
    # A face's area, over its distance from the centre.
    half = (12 * volume[:, None] * (g * g).sum(2)).ravel()
    faces = xp.sort(tets[:, [[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]]].reshape(-1, 3), 1).astype(
        "int64"
    )
    order = xp.lexsort(xp.stack([faces[:, 2], faces[:, 0] * len(points) + faces[:, 1]]))
    twins = xp.flatnonzero((faces[order[1:]] == faces[order[:-1]]).all(1))
    left, right = order[twins], order[twins + 1]
    anchor = (half * (points[:, 0] < 1e-6)[faces].all(1)).reshape(-1, 4).sum(1)
    a = two_point(len(tets), left // 4, right // 4, 1 / (1 / half[left] + 1 / half[right]), anchor)
    centres = points[tets].mean(1)
    return a, to_host(volume * xp.sin(5 * centres[:, 0])), to_host(centres)


def reservoir(points: Array, _tets: Array) -> System:
    """Darcy flow between two wells, in flat cells whose permeability spans eight decades.

    The cells form a grid, whose size follows the mesh's.
    """
    shape = tuple(int(s * (len(points) / 250e3) ** (1 / 3)) for s in (85, 220, 240))
    axes = [np.fft.fftfreq(s) * reach for s, reach in zip(shape, (6, 60, 30), strict=True)]
    waves = np.meshgrid(*axes, indexing="ij", sparse=True)
    noise = np.fft.fftn(np.random.default_rng(1).normal(size=shape))
    field = np.fft.ifftn(noise / (1 + sum(w * w for w in waves))).real
    k = xp.exp(xp.asarray(3 * field / field.std())).ravel()
    cell = xp.arange(field.size).reshape(shape)
    pairs = [
        (cell[:-1], cell[1:], 10),
        (cell[:, :-1], cell[:, 1:], 4),
        (cell[:, :, :-1], cell[:, :, 1:], 1),
    ]
    left = xp.concatenate([p[0].ravel() for p in pairs])
    right = xp.concatenate([p[1].ravel() for p in pairs])
    weight = xp.concatenate([xp.full(p[0].size, p[2]) for p in pairs])
    anchor, b = xp.zeros(field.size), xp.zeros(field.size)
    anchor[cell[:, -1, -1]], b[cell[:, 0, 0]] = k[cell[:, -1, -1]], k[cell[:, 0, 0]]
    a = two_point(field.size, left, right, weight * 2 / (1 / k[left] + 1 / k[right]), anchor)
    return a, to_host(b), np.indices(shape).reshape(3, -1).T.astype(float)


def by_rcm(graph: Matrix, _points: Array) -> Array:
    return reverse_cuthill_mckee(graph, symmetric_mode=True)


def along_curve(_graph: Matrix, points: Array) -> Array:
    grid = xp.asarray((points - points.min(0)) / np.ptp(points, axis=0).max() * 4095).astype(
        "int64"
    )
    keys = xp.zeros(len(points), "int64")
    for bit in range(12):
        for axis in range(3):
            keys |= (grid[:, axis] >> bit & 1) << 3 * bit + axis
    return to_host(xp.argsort(keys))


def at_random(_graph: Matrix, points: Array) -> Array:
    return np.random.default_rng(1).permutation(len(points))


def renumbered(a: Matrix, b: Array, points: Array, how: str) -> System:
    """A node's unknowns stay together."""
    size = a.shape[0] // len(points)
    order = NUMBERINGS[how](a[::size, ::size] if size > 1 else a, points)
    rows = (size * order[:, None] + np.arange(size)).ravel()
    return restricted(a, rows), b[rows], points[order]


def write_petsc(path: str, a: Matrix, b: Array) -> None:
    with open(path, "wb") as file:
        for integers in ([PETSC_MATRIX, *a.shape, a.nnz], np.diff(a.indptr), a.indices):
            np.asarray(integers, ">i4").tofile(file)
        np.asarray(a.data, ">f8").tofile(file)
        np.asarray([PETSC_VECTOR, len(b)], ">i4").tofile(file)
        np.asarray(b, ">f8").tofile(file)


def write(stem: Path, system: System, as_text: bool) -> None:
    a, b, points = system
    a.sort_indices()
    if as_text:
        write_market(f"{stem}.mtx", a)
        write_market(f"{stem}_b.mtx", b)
    else:
        write_petsc(f"{stem}.petsc", a, b)
    if a.shape[0] > len(points):
        np.savetxt(f"{stem}.xyz", points, "%.9g")
    print(f"{stem.name}: {a.shape[0]} rows, {a.nnz} entries", flush=True)


PROBLEMS: dict[str, Callable[[Array, Array], System]] = {
    f.__name__: f for f in (p1, p2, elasticity, convection, volumes, reservoir)
}
NUMBERINGS: dict[str, Callable[[Matrix, Array], Array]] = {
    "rcm": by_rcm,
    "curve": along_curve,
    "shuffled": at_random,
}


def problem_name(name: str) -> str:
    base, dash, how = name.partition("-")
    if base not in PROBLEMS or (dash and how not in NUMBERINGS):
        raise argparse.ArgumentTypeError(
            f"{name} is none of {', '.join(PROBLEMS)}, alone or with -{', -'.join(NUMBERINGS)}"
        )
    return name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument(
        "names",
        nargs="*",
        type=problem_name,
        default=list(PROBLEMS),
        metavar="NAME",
        help=f"by default all of {', '.join(PROBLEMS)}",
    )
    parser.add_argument("--mesh", required=True, metavar="FILE.npz", help="from mesh.py")
    parser.add_argument("--mtx", action="store_true", help="write NAME.mtx and NAME_b.mtx instead")
    args = parser.parse_intermixed_args()
    mesh = np.load(args.mesh)
    points, tets = xp.asarray(mesh["points"], dtype=float), xp.asarray(mesh["tets"])
    args.folder.mkdir(parents=True, exist_ok=True)
    latest: dict[str, System] = {}  # only one, to spare memory
    for name in args.names:
        base, _, how = name.partition("-")
        if base not in latest:
            latest = {base: PROBLEMS[base](points, tets)}
        write(args.folder / name, renumbered(*latest[base], how) if how else latest[base], args.mtx)


if __name__ == "__main__":
    main()
