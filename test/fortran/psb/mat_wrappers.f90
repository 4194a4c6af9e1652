!> The matrices that programs declare, on one process: their bindings, and their copies.
module psb_mat_wrapper_tests
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use harness, only: check, has_gfortran, run
  use psb_base_mod
  use psb_cuda_mod
  use psb_ext_mod
  use psb_fixture, only: backend_is, check_error, counters, lines_of
  use psb_mat_fixture, only: check_entries, fill_sample, first_device_mold, last_mold, load, &
                             make_mold, mold_names
  use psb_vect_fixture, only: check_values
  use spry, only: spry_counters
  implicit none
  private
  public :: run_mat_wrapper_tests

  real(real64), parameter :: small(2, 2) = reshape([1, 2, 0, 4], [2, 2])

  type :: level
    type(psb_dspmat_type) :: a
  end type level

contains

  subroutine run_mat_wrapper_tests()
    !@ for s d c z i
    call run("matrices_convert_and_come_apart_KK", matrices_convert_and_come_apart_KK)
    !@ end
    call run("no_mold_means_the_device", no_mold_means_the_device)
    call run("rows_come_out_as_triplets", rows_come_out_as_triplets)
    call run("matrices_print_themselves", matrices_print_themselves)
    call run("long_matrices_count_in_64_bits", long_matrices_count_in_64_bits)
    call run("misused_matrices_complain", misused_matrices_complain)
    call run("assigned_matrices_are_independent", assigned_matrices_are_independent)
    call run("sourced_matrices_never_mislead", sourced_matrices_never_mislead)
    call run("storage_objects_are_copied_too", storage_objects_are_copied_too)
    call run("matrices_take_any_array", matrices_take_any_array)
  end subroutine run_mat_wrapper_tests

  !@ for s d c z i
  subroutine matrices_convert_and_come_apart_KK()
    class(psb_KK_base_sparse_mat), allocatable :: mold
    type(psb_KK_coo_sparse_mat) :: coo
    type(psb_KKspmat_type) :: a, b
    type(VALUE_T) :: dense(5, 4)
    integer :: rows(5, 4), columns(5, 4), choice, i, info

    call fill_sample(dense)
    rows = spread([(i, i=1, 5)], 2, 4)
    columns = spread([(i, i=1, 4)], 1, 5)
    call load(dense, coo)
    call a%mv_from(coo)
    do choice = last_mold, 0, -1
      call make_mold(choice, mold)
      call a%cscnv(b, info, mold=mold)
      call a%cscnv(info, mold=b%a)
      call check(a%get_fmt() == mold_names(choice) .and. a%is_asb() .and. a%is_sync(), HERE)
      call check(a%get_nzeros() == count(dense /= 0) .and. psb_sizeof(a) == a%sizeof(), HERE)
      call check_entries(b, dense, HERE)
      call check_values(a%get_diag(info), [(dense(i, i), i=1, 4)], HERE)

      call a%tril(b, info)
      call check(b%is_triangle() .and. b%is_lower() .and. .not. b%is_upper(), HERE)
      call check_entries(b, merge(dense, KKzero, columns <= rows), HERE)
      call b%transp()
      call check(b%is_upper(), HERE)
      call check_entries(b, transpose(merge(dense, KKzero, columns <= rows)), HERE)
      call a%triu(b, info, diag=-1, imax=4)
      call check(.not. b%is_triangle(), HERE)
      call check_entries(b, merge(dense(:4, :), KKzero, columns(:4, :) >= rows(:4, :) - 1), HERE)
      call a%csclip(b, info, imin=2, imax=9, jmin=3)
      call check_entries(b, dense(2:, 3:), HERE)
      call a%csclip(b, info, 2, 3, 2, 3, rscale=.false.)
      call check_entries(b, merge(dense(:, 2:3), KKzero, rows(:, :2) / 2 == 1), HERE)
      call a%transp(b)
      call check_entries(b, transpose(dense), HERE)

      call a%tril(b, info, diag=-1)
      call b%set_unit()
      call check_values(b%get_diag(info), spread(KKone, 1, 4), HERE)
      call b%scal([1, 2, 3, 4] * KKone, info, side="r")
      call check(.not. b%is_unit(), HERE)
      call check_entries(b, columns * merge(dense, merge(KKone, KKzero, columns == rows), &
                                            columns < rows), HERE)
    end do
  end subroutine matrices_convert_and_come_apart_KK
  !@ end

  !> In the build state.
  function building() result(a)
    type(psb_dspmat_type) :: a
    integer :: info

    call a%allocate(2, 2, info)
    call a%csput(4, [2, 1, 2, 2], [2, 1, 1, 2], [3, 1, 2, 1] * done, 1, 2, 1, 2, info)
  end function building

  subroutine make_small(a, choice)
    type(psb_dspmat_type), intent(out) :: a
    integer, intent(in) :: choice
    class(psb_d_base_sparse_mat), allocatable :: mold
    integer :: info

    call make_mold(choice, mold)
    a = building()
    call a%cscnv(info, mold=mold)
  end subroutine make_small

  subroutine no_mold_means_the_device()
    type(psb_d_cuda_elg_sparse_mat) :: elg
    type(psb_d_csr_sparse_mat) :: csr
    type(psb_dspmat_type) :: a, b
    integer :: info

    call psb_set_mat_default(elg)
    call make_small(a, last_mold)
    call a%cscnv(info)
    call check(a%get_fmt() == "CSR" .and. a%is_host() .and. a%is_sync(), HERE)
    call check(runs_on_host(a) .eqv. backend_is("host"), HERE)
    call a%cscnv(b, info, mold=a%a)
    call check(runs_on_host(b) .eqv. backend_is("host"), HERE)
    call a%cscnv(info, mold=csr)
    call check(runs_on_host(a), HERE)
    call a%cscnv(info, type="csc   ")
    call check(a%get_fmt() == "CSC", HERE)
    call check(runs_on_host(a) .eqv. backend_is("host"), HERE)
  end subroutine no_mold_means_the_device

  logical function runs_on_host(a)
    type(psb_dspmat_type), intent(in) :: a
    type(spry_counters) :: before, after
    real(real64) :: y(2)
    integer :: info

    before = counters()
    call a%spmm(done, [done, done], dzero, y, info)
    after = counters()
    call check_values(y, sum(small, 2), HERE)
    runs_on_host = after%host_calls > before%host_calls
  end function runs_on_host

  subroutine rows_come_out_as_triplets()
    type(psb_dspmat_type) :: a
    integer, allocatable :: ia(:), ja(:)
    real(real64), allocatable :: val(:)
    integer :: nz, info

    call make_small(a, 3)
    call a%csget(2, 7, nz, ia, ja, val, info, jmin=2, rscale=.true., cscale=.true.)
    call check(nz == 1 .and. ia(1) == 1 .and. ja(1) == 1 .and. val(1) == 4, HERE)
    call a%csget(0, 2, nz, ia, ja, val, info, jmax=1, iren=[8, 9], append=.true., nzin=1)
    call check(nz == 2 .and. all(ia(:3) == [1, 8, 9] .and. val(:3) == [4, 1, 2]), HERE)
    call a%csget(5, 3, nz, ia, ja, val, info)
    call check(nz == 0 .and. info == 0, HERE)
  end subroutine rows_come_out_as_triplets

  subroutine matrices_print_themselves()
    character(*), parameter :: banner = "%%MatrixMarket matrix coordinate real general;"
    type(psb_dspmat_type) :: a
    integer :: unit

    call make_small(a, first_device_mold)
    open (newunit=unit, status="scratch")
    call a%print(unit, head="small")
    call check(lines_of(unit) == banner // "% small;2 2 3;1 1  1.0000000000000000E+000;" // &
               "2 1  2.0000000000000000E+000;2 2  4.0000000000000000E+000;", HERE)
    open (newunit=unit, status="scratch")
    call a%print(unit, head="two" // new_line("") // "1 1 1")
    call check(index(lines_of(unit), banner // "% two;% 1 1 1;2 2 3;") == 1, HERE)
    open (newunit=unit, status="scratch")
    call a%print(unit, iv=[7, 5], ivc=[3_psb_lpk_, 2_psb_lpk_**33])
    call check(index(lines_of(unit), banner // "7 8589934592 3;7 3  1.0") == 1, HERE)
    call a%print("no/such/folder/a.mtx")
    call check_error("no/such/folder")
  end subroutine matrices_print_themselves

  subroutine long_matrices_count_in_64_bits()
    integer(psb_lpk_), parameter :: one = 1, two = 2
    type(psb_ldspmat_type) :: a, b
    type(psb_dspmat_type) :: short
    integer(psb_lpk_), allocatable :: ia(:), ja(:)
    real(real64), allocatable :: val(:)
    integer(psb_lpk_) :: nz
    integer :: info

    call a%allocate(two**32, two, info)
    call check_error("at most 2147483647 rows", info)
    call a%allocate(two, two, info)
    call a%csput(2 * two, [1, 2, 2, 2] * one, [one, one, two, two**32 + 1], [1, 2, 4, 8] * done, &
                 one, two, one, two, info)
    call a%cscnv(info=info, type="csr")
    b = a
    call a%free()
    call check(kind(b%get_nrows()) == psb_lpk_ .and. b%get_nzeros() == 3, HERE)
    call b%csget(two, two, nz, ia, ja, val, info)
    call check(nz == 2 .and. all(ja(:2) == [1, 2]), HERE)
    call b%cscnv(short, info)
    call check_entries(short, small, HERE)
  end subroutine long_matrices_count_in_64_bits

  subroutine misused_matrices_complain()
    type(psb_d_hll_sparse_mat) :: hll
    type(psb_dspmat_type) :: a, b
    real(real64) :: y(2)
    integer :: info

    call check(a%is_null() .and. a%get_fmt() == "NULL" .and. a%get_nrows() == 0, HERE)
    call a%cscnv(info)
    call check_error("has not been allocated", info, psb_err_invalid_mat_state_)
    a = building()
    call a%spmm(done, [done, done], dzero, y, info)
    call check_error("not assembled", info, psb_err_invalid_mat_state_)
    call a%cscnv(info, type="hll")
    call check_error("the others need a mold", info, psb_err_format_unknown_)
    call a%cscnv(info, type="csr", mold=hll)
    call check_error("not both", info)
    call a%cscnv(b, info, dupl=psb_dupl_err_)
    call check_error("is given 2 times", info, psb_err_duplicate_coo_)
    call a%cscnv(b, info, dupl=psb_dupl_ovwrt_)
    call check_entries(b, reshape([1, 2, 0, 1] * done, [2, 2]), HERE)
    call a%cscnv(iinfo=info)
    call a%spmm(done, [done], dzero, y, info)
    call check_error("x has 1 elements where 2 are needed", info)
    call a%spmm(done, [done, done], dzero, y, info, "x")
    call check_error("trans is N, T or C", info)
    call a%spsm(done, [done, done], dzero, y, info)
    call check_error("needs set_triangle", info)
    call a%scal([done, done], info, side="up")
    call check_error("side is L or R", info)
    call check_entries(a, small, HERE)
  end subroutine misused_matrices_complain

  subroutine assigned_matrices_are_independent()
    type(psb_dspmat_type) :: a, b, none, several(3)
    type(level) :: fine, coarse, levels(3)
    integer :: choice, info

    a = building()
    b = a
    call check(b%is_bld() .and. b%get_nzeros() == 4, HERE)
    call b%csput(1, [1], [2], [done], 1, 2, 1, 2, info)
    call check_entries(a, small, HERE)
    do choice = 0, last_mold
      call make_small(a, choice)
      b = a
      call a%scal(2 * done, info)
      several = b
      call several(2)%scal(3 * done, info)
      several(3) = several(3 + info)
      fine%a = several(2)
      coarse = fine
      call fine%a%free()
      call fine%a%free()
      call b%clone(fine%a, info)
      call check(b%get_fmt() == a%get_fmt() .and. fine%a%is_sync(), HERE)
      call check_entries(a, 2 * small, HERE)
      call check_entries(b, small, HERE)
      call check_entries(several(3), small, HERE)
      call check_entries(coarse%a, 3 * small, HERE)
    end do
    several = [a, b, coarse%a]
    several(2:3) = several(1:2)
    call check_entries(several(2), 2 * small, HERE)
    call check_entries(several(3), small, HERE)
    several = [several(3), several(1), several(2)]
    call check_entries(several(1), small, HERE)
    call check_entries(several(2), 2 * small, HERE)
    levels = [coarse, coarse, coarse]
    levels(1)%a = a
    levels(2)%a = b
    levels(2:3) = levels(1:2)
    call check_entries(levels(2)%a, 2 * small, HERE)
    call check_entries(levels(3)%a, small, HERE)
    b = none
    call check(b%is_null(), HERE)
  end subroutine assigned_matrices_are_independent

  subroutine sourced_matrices_never_mislead()
    type(psb_dspmat_type), allocatable :: a, unused, changed, late
    integer :: info

    allocate (a)
    call make_small(a, first_device_mold)
    allocate (unused, source=a)
    deallocate (unused)
    allocate (changed, source=a)
    allocate (late, source=a)
    call changed%scal(2 * done, info)
    call check_entries(a, small, HERE)
    call check_entries(late, small, HERE)
    allocate (unused, source=a)
    call a%scal(3 * done, info)
    deallocate (a)
    call check_entries(late, small, HERE)
    call check_entries(changed, 2 * small, HERE)
    if (has_gfortran) then
      call check_entries(unused, small, HERE)
    else
      call unused%cscnv(info)
      call check_error("copied by Fortran alone", info, psb_err_invalid_mat_state_)
    end if
  end subroutine sourced_matrices_never_mislead

  subroutine storage_objects_are_copied_too()
    type(psb_d_coo_sparse_mat) :: coo
    integer :: info

    call load(small, coo)
    !@ for FMT in coo csr ell cuda_csrg cuda_hdiag
    block
      type(psb_d_FMT_sparse_mat) :: a, assigned
      class(psb_d_base_sparse_mat), allocatable :: sourced, cloned

      call a%cp_from_coo(coo, info)
      call assigned%cp_from_coo(coo, info)
      assigned = a
      allocate (sourced, source=a)
      call a%clone(cloned, info)
      call sourced%scal(2 * done, info)
      call a%scal(3 * done, info)
      call a%free()
      call check_entries(assigned, small, HERE)
      call assigned%scal(4 * done, info)
      call check_entries(assigned, 4 * small, HERE)
      call check_entries(sourced, 2 * small, HERE)
      call check_entries(cloned, small, HERE)
    end block
    !@ end
  end subroutine storage_objects_are_copied_too

  subroutine matrices_take_any_array()
    type(psb_dspmat_type) :: a
    real(real64) :: x(5, 3), y(4, 4), none(0)
    integer :: indices(6), i, info

    x = reshape([(i, i=1, 15)], shape(x))
    indices = [1, 0, 2, 0, 2, 1]
    call a%allocate(2, 2, info, type="Csr ")
    call a%csput(2, indices(1:5:2), indices(6:5:-1), x(1:5:2, 1), 1, 2, 1, 2, info)
    call a%csput(0, indices(:0), indices(:0), none, 1, 2, 1, 2, info)
    call a%cscnv(info, "coo  ")
    y = 0
    call a%spmm(done, x(1:5:2, 1), dzero, y(1, 4:3:-1), info, "n  ")
    call check(all(y(1, :) == [0, 0, 9, 1]), HERE)
    call a%scal(x(2, 1:2), info)
    y = 0
    call a%spmm(done, x(2::2, ::2), dzero, y(::2, 2:3), info)
    call check(all(y(1, :) == [0, 4, 24, 0] .and. y(3, :) == [0, 84, 294, 0]), HERE)
    call check(all(y(2::2, :) == 0), HERE)
    call a%spmm(done, x(:, :0), dzero, y(:, :0), info)
    call a%allocate(0, 0, info)
    call a%cscnv(info)
    call a%spmm(done, none, dzero, y(:0, 1), info)
    call check(size(a%get_diag(info)) == 0, HERE)
  end subroutine matrices_take_any_array

end module psb_mat_wrapper_tests
