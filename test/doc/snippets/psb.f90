! The fragments of psb.md.
include "fragments/psb-preconditioners-and-solvers.fortran"

program psb
  use counting, only: counted_prec
  use psb_base_mod
  use psb_krylov_mod
  implicit none
  integer(psb_lpk_), parameter :: rows(4) = [1, 2, 3, 4]
  real(psb_dpk_), parameter :: values(4) = 2, xyz(2, 2) = reshape([0, 0, 1, 0], [2, 2])
  type(psb_ctxt_type) :: ctxt
  type(psb_desc_type) :: desc
  type(psb_dspmat_type) :: a
  type(psb_d_vect_type) :: b, x
  type(counted_prec) :: prec
  integer(psb_ipk_) :: info

  call psb_init(ctxt)
  call psb_cdall(ctxt, desc, info, nl=size(rows))
  call psb_spall(a, desc, info)
  call psb_spins(size(rows), rows, rows, values, a, desc, info)
  call psb_cdasb(desc, info)
  call psb_spasb(a, desc, info)
  call b%bld(values)
  call x%bld(0 * values)

  include "fragments/psb-multigrid.fortran"
  call psb_krylov("CG", a, prec, b, x, 1e-8_psb_dpk_, desc, info)
  if (any(abs(x%get_vect() - 1) > 1e-7_psb_dpk_)) error stop "the solution is wrong"
  if (prec%applications == 0) error stop "the overriding apply was not called"

  call prec%free(info)
  call psb_gefree(x, desc, info)
  call psb_gefree(b, desc, info)
  call psb_spfree(a, desc, info)
  call psb_cdfree(desc, info)
  call psb_exit(ctxt)
end program psb
