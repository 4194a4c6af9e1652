#!/usr/bin/env python3
"""Mesh a solid with Gmsh, in Gmsh's own numbering.

Sizes 0.0135, 0.028 and 0.05 give the bracket 248,171, 31,262 and 6528 nodes.
Sizes 0.0128 and 0.028 give the tee 251,911 and 29,271.
"""

# mypy: disable-error-code="import-not-found, import-untyped"
import argparse
from pathlib import Path

import gmsh
import numpy as np

Point = tuple[float, float, float]


def bracket() -> Point:
    """A block with two bores and a hollow corner, graded towards the larger bore."""
    occ = gmsh.model.occ
    holes = [
        occ.addCylinder(0.5, 0.5, -1, 0, 0, 3, 0.2),
        occ.addCylinder(1.4, -1, 0.25, 0, 3, 0, 0.1),
        occ.addSphere(2, 1, 0.5, 0.35),
    ]
    occ.cut([(3, occ.addBox(0, 0, 0, 2, 1, 0.5))], [(3, hole) for hole in holes])
    return 0.7, 0.5, 0.25


def tee() -> Point:
    """A flanged pipe with a branch, graded towards the crotch between the two."""
    occ = gmsh.model.occ
    flange = occ.addCylinder(0, 0, 0, 0.15, 0, 0, 0.7)
    walls = [occ.addCylinder(0, 0, 0, 2, 0, 0, 0.45), occ.addCylinder(1.2, 0, 0, 0, 0, 1.1, 0.32)]
    bores = [occ.addCylinder(-1, 0, 0, 4, 0, 0, 0.28), occ.addCylinder(1.2, 0, 0, 0, 0, 2, 0.18)]
    body, _ = occ.fuse([(3, flange)], [(3, wall) for wall in walls])
    occ.cut(body, [(3, bore) for bore in bores])
    return 1.5, 0, 0.4


# Each builds a solid with a face on x = 0, and returns the point where its mesh is finest.
SOLIDS = {solid.__name__: solid for solid in (bracket, tee)}


def write_mesh(solid: str, size: float, out: Path) -> None:
    gmsh.initialize()
    gmsh.option.setNumber("General.Verbosity", 1)
    x, y, z = SOLIDS[solid]()
    gmsh.model.occ.synchronize()
    field = gmsh.model.mesh.field.add("MathEval")
    distance = f"sqrt((x-{x:g})^2+(y-{y:g})^2+(z-{z:g})^2)"
    gmsh.model.mesh.field.setString(field, "F", f"{size}*(0.35+1.3*{distance})")
    gmsh.model.mesh.field.setAsBackgroundMesh(field)
    gmsh.option.setNumber("Mesh.Algorithm3D", 10)
    gmsh.option.setNumber("Mesh.MeshSizeExtendFromBoundary", 0)
    gmsh.option.setNumber("Mesh.MeshSizeFromPoints", 0)
    gmsh.model.mesh.generate(3)
    tags, xyz, _ = gmsh.model.mesh.getNodes()
    used, tets = np.unique(gmsh.model.mesh.getElementsByType(4)[1], return_inverse=True)
    points = np.zeros((int(tags.max()) + 1, 3))
    points[tags] = xyz.reshape(-1, 3)
    np.savez_compressed(
        out, points=points[used].astype(np.float32), tets=tets.reshape(-1, 4).astype(np.int32)
    )
    print(len(used), "nodes,", len(tets) // 4, "tetrahedra")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", type=float, help="the scale of the elements' edges")
    parser.add_argument("out", type=Path, metavar="OUT.npz")
    parser.add_argument("--solid", choices=SOLIDS, default="bracket")
    args = parser.parse_args()
    write_mesh(args.solid, args.size, args.out)


if __name__ == "__main__":
    main()
