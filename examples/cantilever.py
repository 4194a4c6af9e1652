"""A beam that sags under its own weight, assembled by scikit-fem and solved by Spry's multigrid.

python3 cantilever.py [CELLS_ACROSS]
"""

import sys

import numpy as np
import skfem
import spry
from skfem.models.elasticity import lame_parameters, linear_elasticity

LENGTH, STIFFNESS, WEIGHT = 10, 1e5, 1.0  # of a beam whose section is the unit square


def main(cells: int) -> None:
    across = np.linspace(0, 1, cells + 1)
    mesh = skfem.MeshHex.init_tensor(np.linspace(0, LENGTH, LENGTH * cells + 1), across, across)
    basis = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementHex1()), intorder=2)
    K = linear_elasticity(*lame_parameters(STIFFNESS, 0.3)).assemble(basis)
    f = skfem.LinearForm(lambda v, _: -WEIGHT * v[2]).assemble(basis)
    is_free = mesh.p[0] > 0  # the end at x = 0 is clamped
    K, f = skfem.condense(K, f, I=basis.nodal_dofs[:, is_free].T.ravel(), expand=False)

    solver = spry.Solver(K, precond="amg", coordinates=mesh.p.T[is_free])
    sag = -solver.solve(f)[2::3].min()
    print(f"{len(f)} unknowns and {solver.report.iterations} iterations")
    print(f"the tip sags by {sag:.4f}; beam theory gives {1.5 * WEIGHT * LENGTH**4 / STIFFNESS}")

    solver.update(2 * K.data)  # a stiffer material, on the same mesh
    print(f"at twice the stiffness it sags by {-solver.solve(f)[2::3].min():.4f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 8)
