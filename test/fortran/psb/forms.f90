!> The less usual forms of calls.
module psb_form_tests
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use harness, only: check, run
  use psb_base_mod
  use psb_fixture, only: check_error, ctxt, iam, np
  use psb_pde, only: problem_c, problem_d, problem_s, problem_z
  implicit none
  private
  public :: run_form_tests

contains

  subroutine run_form_tests()
    !@ for s d c z
    call run("a_matrix_is_gathered_in_global_numbering_KK", gathering_KK)
    !@ end
    call run("spins_takes_a_descriptor_for_the_columns", two_descriptors)
    call run("spmm_takes_a_range_of_columns", column_range)
    call run("norms_take_weights_and_divisions_a_flag", weights_and_flags)
    call run("sizes_may_have_64_bits", long_integers)
  end subroutine run_form_tests

  !@ for s d c z
  !> The rows are dealt out in turn.
  subroutine gathering_KK()
    type(problem_KK) :: p
    type(psb_lKKspmat_type) :: whole
    type(psb_KKspmat_type) :: on_last
    type(VALUE_T), allocatable :: b(:), wanted(:)
    type(VALUE_T) :: image(25)
    integer :: i, info

    call psb_cdall(ctxt, p%desc, info, vg=[(mod(i, np), i=1, 25)])
    call psb_spall(p%a, p%desc, info)
    call psb_geall(p%b, p%desc, info)
    call p%insert(5, 2, 0.2_real64)
    call psb_cdasb(p%desc, info)
    call psb_spasb(p%a, p%desc, info)
    call psb_geasb(p%b, p%desc, info)
    call psb_geasb(p%x, p%desc, info, scratch=.true.)
    call psb_spmm(KKone, p%a, p%b, KKzero, p%x, p%desc, info)
    call psb_gather(b, p%b, p%desc, info)
    call psb_gather(wanted, p%x, p%desc, info)
    call psb_gather(whole, p%a, p%desc, info)
    call whole%spmm(KKone, b, KKzero, image, info)
    call check(all(abs(image - wanted) < 1e-5 * maxval(abs(wanted))), HERE)
    call psb_gather(on_last, p%a, p%desc, info, root=np)
    call check_error("which is no rank", info)
    call psb_gather(on_last, p%a, p%desc, info, root=np - 1, keeploc=.false.)
    call check(on_last%get_nzeros() == merge(105, 0, iam == np - 1) .and. p%a%is_null(), HERE)
  end subroutine gathering_KK
  !@ end

  !> Each rank has one row, which sums the next rank's two columns.
  subroutine two_descriptors()
    type(psb_desc_type) :: rows, columns
    type(psb_dspmat_type) :: a
    real(real64), allocatable :: x(:)
    real(real64) :: y(1)
    integer(psb_lpk_) :: row, next
    integer :: info

    call psb_cdall(ctxt, rows, info, nl=1)
    call psb_cdasb(rows, info)
    call psb_cdall(ctxt, columns, info, nl=2)
    call psb_spall(a, rows, info)
    row = iam + 1
    next = mod(iam + 1, np)
    call psb_spins(2, [row, row], 2 * next + [1, 2], [done, 10 * done], a, rows, columns, info)
    call psb_set_strict(.true.)
    call psb_spins(1, [row], [2_psb_lpk_ * np + 1], [done], a, rows, columns, info)
    call check_error("lies outside the matrix", info)
    call psb_cdasb(columns, info)
    call a%cscnv(info)
    call psb_geall(x, columns, info)
    x(:2) = 2 * iam + [1, 2]
    call psb_halo(x, columns, info)
    call a%spmm(done, x, dzero, y, info)
    call check(y(1) == 22 * next + 21, HERE)
  end subroutine two_descriptors

  subroutine column_range()
    type(problem_d) :: p
    real(real64), allocatable :: x(:, :), y(:, :), wanted(:, :)
    integer :: i, n, info

    call p%make(5, 2)
    n = psb_cd_get_local_cols(p%desc)
    allocate (x(n, 3), y(n, 3), wanted(n, 3), source=dzero)
    x(:, :) = reshape([(i**2, i=1, 3 * n)], [n, 3])
    call psb_spmm(done, p%a, x, dzero, wanted, p%desc, info)
    call psb_spmm(done, p%a, x, dzero, y, p%desc, info, k=2, jx=2)
    call check(all(abs(y(:, :2) - wanted(:, 2:)) < 1e-9_real64) .and. all(y(:, 3) == 0), HERE)
    call psb_spmm(done, p%a, x, dzero, y, p%desc, info, k=merge(4, 3, iam == 0))
    if (iam == 0) call check_error("lack 4 columns", info)
    if (iam /= 0) call check_error("on rank 0", info)
  end subroutine column_range

  subroutine weights_and_flags()
    type(psb_desc_type) :: desc
    type(psb_z_vect_type) :: x, w
    real(real64) :: norms(2)
    integer :: info

    call psb_cdall(ctxt, desc, info, nl=2)
    call psb_cdasb(desc, info)
    call x%bld(zone * [1, 2])
    call w%bld(zone * [3, 2])
    norms(1) = psb_genrm2(x, w, desc, info, global=.false.)
    norms(2) = psb_norm2(x, w, desc, info)
    call check(all(abs(norms**2 - [25, 25 * np]) < 1e-12_real64), HERE)
    call psb_gediv(w, x, desc, info, flag=.true.)
    call check(all(w%get_vect() == [3, 1]), HERE)
    call x%set(zzero, first=2)
    call psb_gediv(w, x, desc, info, .true.)
    call check_error("a divisor is zero", info)
    call psb_geinv(x, w, desc, info, .true.)
    call check_error("a divisor is zero", info)
    call check(all(w%get_vect() == [3, 1]), HERE)
  end subroutine weights_and_flags

  subroutine long_integers()
    type(psb_desc_type) :: desc
    integer(psb_lpk_) :: rank, ranks, usual
    integer, allocatable :: list(:), table(:, :)
    integer :: info

    call psb_info(ctxt, rank, ranks)
    call check(rank == iam .and. ranks == np, HERE)
    call psb_realloc(2, list, info, 7)
    call psb_realloc(3_psb_lpk_, list, info, lb=lzero)
    call check(all(list == [7, 7, 0]) .and. lbound(list, 1) == 0, HERE)
    call psb_realloc(1, 2, table, info, 7)
    call psb_realloc(2_psb_lpk_, 1, table, info)
    call check(all(shape(table) == [2, 1]) .and. all(table(:, 1) == [7, 0]), HERE)
    call psb_errpush(psb_err_invalid_input_, "own", l_err=[2_psb_lpk_**40, lone])
    call check_error("error 5 in own: 1099511627776, 1")

    usual = psb_cd_get_large_threshold()
    call psb_cd_set_large_threshold(2)
    call psb_cdall(ctxt, desc, info, vl=[rank + 1])
    call psb_cd_set_large_threshold(usual)
    call check(desc%get_fmt() == "HASH" .eqv. np > 2, HERE)
    call check(psb_cd_get_local_rows(desc) == 1 .and. psb_cd_get_global_rows(desc) == np, HERE)
  end subroutine long_integers

end module psb_form_tests
