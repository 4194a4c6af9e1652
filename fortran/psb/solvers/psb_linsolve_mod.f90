!> The solvers, under the name that PSBLAS 3.9 gave them at its release. doc/psb.md is the manual.
module psb_linsolve_mod
  use psb_krylov_mod, only: psb_krylov, psb_richardson
  implicit none
  public
end module psb_linsolve_mod
