!> psb_krylov and psb_richardson with a preconditioner of the program's own type.
module psb_krylov_extension_tests
  use, intrinsic :: iso_fortran_env, only: real64
  use amg_prec_mod, only: amg_dprec_type
  use harness, only: check, run
  use psb_base_mod
  use psb_fixture, only: check_error, ctxt, iam, np
  use psb_krylov_fixture, only: build, eps, iterations, methods
  use psb_krylov_mod
  use psb_pde, only: problem_d
  use psb_prec_mod
  implicit none
  private
  public :: run_krylov_extension_tests

  !> Applies its parent, or else solves roughly with a psb_krylov of its own.
  type, extends(psb_dprec_type) :: own_prec
    type(psb_dspmat_type), pointer :: a => null()
    integer :: calls = 0, adjoints = 0, fails_at = 0
  contains
    procedure :: psb_d_apply2_vect => apply_own
  end type own_prec

  type, extends(amg_dprec_type) :: own_amg_prec
  end type own_amg_prec

contains

  subroutine run_krylov_extension_tests()
    call run("krylov_calls_the_apply_of_an_extension", extensions)
    call run("an_extension_keeps_its_factors_on_each_rank", own_factors)
  end subroutine run_krylov_extension_tests

  recursive subroutine apply_own(prec, x, y, desc_data, info, trans, work)
    class(own_prec), intent(inout) :: prec
    type(psb_d_vect_type), intent(inout) :: x, y
    type(psb_desc_type), intent(in) :: desc_data
    integer, intent(out) :: info
    character(1), intent(in), optional :: trans
    real(real64), intent(inout), optional, target :: work(:)

    prec%calls = prec%calls + 1
    if (present(trans)) prec%adjoints = prec%adjoints + merge(0, 1, trans == "N")
    if (prec%calls == prec%fails_at) then
      info = 1
    else if (associated(prec%a)) then
      call y%zero()
      call psb_krylov("CG", prec%a, prec%psb_dprec_type, x, y, 0.1_real64, desc_data, info)
    else
      call prec%psb_dprec_type%apply(x, y, desc_data, info, trans, work)
    end if
  end subroutine apply_own

  subroutine extensions()
    type(problem_d), target :: p
    type(psb_dprec_type) :: plain
    type(own_prec) :: own
    integer :: m, iter, info

    call p%make(8, 2)
    call build(plain, "BJAC", p)
    call build(own, "BJAC", p)
    do m = 1, size(methods)
      own%calls = 0
      own%adjoints = 0
      iter = iterations(methods(m), own, p)
      call check(iterations(methods(m), plain, p) == iter, HERE // " " // methods(m))
      call check(own%calls >= iter .and. (own%adjoints > 0 .eqv. methods(m) == "BICG"), HERE)
    end do
    own%a => p%a
    call check(iterations("RGMRES", own, p) < iter, HERE)
    call check(iterations("FCG", own, p) < iter, HERE)

    nullify (own%a)
    own%calls = 0
    own%fails_at = merge(3, 0, iam == np - 1)
    call p%x%zero()
    call psb_krylov("CG", p%a, own, p%b, p%x, eps, p%desc, info)
    call check_error("your callback returned", info)

    own%calls = 0
    call psb_richardson(p%a, own, p%b, p%x, eps, p%desc, info)
    call check_error("your callback returned", info)

    own%fails_at = 0
    own%calls = 0
    call psb_richardson(p%a, own, p%b, p%x, eps, p%desc, info, iter=iter)
    call check(p%residual(2) <= eps .and. own%calls == iter, HERE)
    call p%make(8, 2, share=64)
    call build(own, "DIAG", p)
    call check(iterations("CG", own, p) > 0, HERE)
  end subroutine extensions

  !> Its `apply` need not be collective, so no leader may hold them.
  subroutine own_factors()
    type(problem_d) :: p
    type(own_prec) :: of_psb
    type(own_amg_prec) :: of_amg

    call p%make(8, 2)
    call apply_on_last_rank(of_psb)
    call apply_on_last_rank(of_amg)

  contains

    subroutine apply_on_last_rank(prec)
      class(psb_dprec_type), intent(inout) :: prec
      integer :: info, least

      call build(prec, "BJAC", p)
      least = int(prec%sizeof())
      call psb_min(ctxt, least)
      call check(least > 0, HERE)
      info = 0
      if (iam == np - 1) call prec%apply(p%b, p%x, p%desc, info)
      call check(info == 0, HERE)
    end subroutine apply_on_last_rank

  end subroutine own_factors

end module psb_krylov_extension_tests
