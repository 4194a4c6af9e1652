!> What the tests of psb_krylov share.
module psb_krylov_fixture
  use, intrinsic :: iso_fortran_env, only: real64
  use harness, only: check
  use psb_fixture, only: ctxt
  use psb_krylov_mod
  use psb_pde, only: problem_d
  use psb_prec_mod
  implicit none
  private
  public :: methods, eps, build, iterations

  !> The first two need a Hermitian system.
  character(9), parameter :: methods(9) = [character(9) :: "CG", "FCG", "CGS", "BICG", "BICGSTAB", &
                                           "BICGSTABL", "GCR", "RGMRES", "gmres"]
  real(real64), parameter :: eps = 1e-6_real64

contains

  subroutine build(prec, ptype, p)
    class(psb_dprec_type), intent(inout) :: prec
    character(*), intent(in) :: ptype
    type(problem_d), intent(in) :: p
    integer :: info

    call prec%init(ctxt, ptype, info)
    call prec%build(p%a, p%desc, info)
  end subroutine build

  !> The iterations from a guess of zero, to a residual that is checked.
  integer function iterations(method, prec, p, irst, istop)
    character(*), intent(in) :: method
    class(psb_dprec_type), intent(inout) :: prec
    type(problem_d), intent(inout) :: p
    integer, intent(in), optional :: irst, istop
    real(real64) :: err
    integer :: info

    call p%x%zero()
    call psb_krylov(method, p%a, prec, p%b, p%x, eps, p%desc, info, iter=iterations, err=err, &
                    irst=irst, istop=istop)
    call check(info == 0 .and. err <= eps, HERE // " " // method)
    call check(abs(p%residual(2) - err) < 1e-13_real64, HERE // " " // method)
  end function iterations

end module psb_krylov_fixture
