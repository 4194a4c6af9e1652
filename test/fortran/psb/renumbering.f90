!> Renumbering a matrix and its vectors.
module psb_renumbering_tests
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use harness, only: check, run
  use psb_base_mod
  use psb_fixture, only: check_error
  use psb_util_mod
  implicit none
  private
  public :: run_renumbering_tests

contains

  subroutine run_renumbering_tests()
    !@ for s d c z
    call run("renumbering_narrows_the_band_and_keeps_the_system_KK", renumbering_KK)
    !@ end
    call run("renumbering_refuses_bad_input", bad_renumbering)
  end subroutine run_renumbering_tests

  !@ for s d c z
  !> A chain in a scrambled order, and a stored zero that would close it to a ring.
  subroutine renumbering_KK()
    integer, parameter :: n = 11
    type(psb_lKKspmat_type) :: a
    integer(psb_lpk_), allocatable :: perm(:)
    integer(psb_lpk_) :: lower, upper, profile
    type(VALUE_T) :: x(n), y(n, 1), z(n), before(n)
    integer :: i, chain(n), info

    chain = [(mod(4 * i, n) + 1, i=1, n)]
    call a%allocate(n, n, info)
    call a%csput(2 * n, [chain, chain], [chain, cshift(chain, 1)], &
                 KKone * [(i, i=1, n), (-i, i=1, n - 1), 0], 1, n, 1, n, info)
    call a%cscnv(info, type="csc")
    call a%clean_zeros(info)
    call check(a%get_nzeros() == 2 * n - 1 .and. a%get_fmt() == "CSC", HERE)
    call psb_cmp_bwpf(a, lower, upper, profile, info)
    call check(all([lower, upper, profile] == [7, 4, 3 * 7 + 7 * 4 + 3]), HERE)
    before = [(i**2, i=1, n)]
    x = before
    call a%spmm(KKone, x, KKzero, y(:, 1), info)

    call psb_mat_renum("gps", a, info, perm)
    call psb_cmp_bwpf(a, lower, upper, profile, info)
    call check(lower + upper == 1 .and. profile == n - 1 .and. a%get_fmt() == "CSC", HERE)
    call psb_gelp("N", perm, x, info)
    call psb_gelp("N", int(perm), y, info)
    call a%spmm(KKone, x, KKzero, z, info)
    call check(all(x == before(perm)) .and. all(z == y(:, 1)), HERE)
    call psb_gelp("T", perm, x, info)
    call psb_mat_renum(psb_mat_renum_identity_, a, info, perm)
    call check(all(x == before) .and. all(perm == [(i, i=1, n)]), HERE)
  end subroutine renumbering_KK
  !@ end

  subroutine bad_renumbering()
    type(psb_dspmat_type) :: a
    real(real64) :: x(3)
    integer :: info

    x = 0
    call psb_gelp("N", [1, 3, 3], x, info)
    call check_error("each of x's rows 1 to 3 once", info, psb_err_invalid_input_)
    call psb_gelp("X", [1, 3, 2], x, info)
    call check_error("trans is N or T", info)
    call a%allocate(2, 3, info)
    call psb_mat_renum("GPS", a, info)
    call check_error("not square", info)
    call a%allocate(3, 3, info)
    call psb_mat_renum("ND", a, info)
    call check_error("not 'ND'", info)
    call psb_mat_renum("RCM", a, info)
    call check(info == 0, HERE)
  end subroutine bad_renumbering

end module psb_renumbering_tests
