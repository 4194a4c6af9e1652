!> Building and updating distributed matrices.
module psb_mat_building_tests
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use harness, only: check, run, skip
  use psb_base_mod
  use psb_cuda_mod
  use psb_fixture, only: backend_is, check_error, counters, ctxt, iam, np
  use psb_mat_fixture, only: check_entries, fill_sample, first_device_mold, insert_rows, &
                             last_mold, load, make_mold
  use psb_vect_fixture, only: check_transfers, make_ring, mark_transfers, n => ring_size
  use spry, only: spry_counters
  implicit none
  private
  public :: run_mat_building_tests

  integer(psb_lpk_), parameter :: one = 1
  integer(psb_lpk_), parameter :: all_rows(n) = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]

contains

  subroutine run_mat_building_tests()
    !@ for s d c z i
    call run("spins_has_three_forms_KK", spins_has_three_forms_KK)
    call run("remote_entries_arrive_KK", remote_entries_arrive_KK)
    !@ end
    call run("dupl_settles_repeats", dupl_settles_repeats)
    call run("updates_reuse_the_plans", updates_reuse_the_plans)
    call run("updates_can_stay_on_the_device", updates_can_stay_on_the_device)
    call run("local_indices_name_entries", local_indices_name_entries)
    call run("indices_with_gaps_name_entries", indices_with_gaps_name_entries)
    call run("a_filled_matrix_takes_more_entries", a_filled_matrix_takes_more_entries)
    call run("strictness_refuses_dropped_entries", strictness_refuses_dropped_entries)
    call run("building_out_of_order_is_refused", building_out_of_order_is_refused)
    call run("a_failed_delivery_reaches_all_ranks", a_failed_delivery_reaches_all_ranks)
  end subroutine run_mat_building_tests

  subroutine make_blocks(desc)
    type(psb_desc_type), intent(inout) :: desc
    integer :: info

    call psb_cdall(ctxt, desc, info, nl=(n + np - 1 - iam) / np)
  end subroutine make_blocks

  !@ for s d c z i
  !> The local matrix must be this rank's rows of the whole, in the descriptor's numbering.
  subroutine check_rows_KK(a, desc, dense, where)
    type(psb_KKspmat_type), intent(in) :: a
    type(psb_desc_type), intent(in) :: desc
    type(VALUE_T), intent(in) :: dense(:, :)
    character(*), intent(in) :: where
    integer(psb_lpk_), allocatable :: rows(:), columns(:)

    allocate (rows, source=desc%get_global_indices())
    allocate (columns, source=desc%get_global_indices(owned=.false.))
    call check(count(dense(rows, columns) /= 0) == count(dense(rows, :) /= 0), where // ": ghosts")
    call check_entries(a, dense(rows, columns), where)
  end subroutine check_rows_KK

  !> Every rank gives every row, and some that there are not.
  subroutine spins_has_three_forms_KK()
    type(psb_desc_type) :: desc
    type(psb_KKspmat_type) :: a
    type(psb_l_vect_type) :: ia, ja
    type(psb_KK_vect_type) :: val
    type(VALUE_T) :: dense(n, n)
    integer :: info

    call fill_sample(dense)
    call make_blocks(desc)
    call psb_spall(a, desc, info, nnz=1)
    call check(a%is_bld() .and. a%get_fmt() == "COO", HERE)
    call insert_rows(dense, all_rows, a, desc, info)
    call psb_spins(4, [0, n + 1, 1, 2, 3] * one, [one, one, -one, 2_psb_lpk_**32 + 1, one], &
                   dense(:, 1), a, desc, info)
    call psb_spins(3, 5 * one, [2, 4, 4, 5], [0, 9, 2, 11] * one, [0, 1, 2, 3] * KKone, a, desc, &
                   info)
    call ia%bld([10, 1, 4] * one)
    call ja%bld([3, 7, 4] * one)
    call val%bld([4, 0, 9] * KKone)
    call psb_spins(2, ia, ja, val, a, desc, info)
    call psb_cdasb(desc, info)
    call psb_spasb(a, desc, info, afmt="csc", upd=psb_upd_perm_, bld_and=.true.)
    dense(5, [9, 2]) = [1, 2]
    dense(7, 11) = 3
    dense(10, 3) = 4
    call check(a%is_asb() .and. a%get_fmt() == "CSC", HERE)
    call check_rows_KK(a, desc, dense, HERE)
    info = a%get_nzeros()
    call psb_sum(ctxt, info)
    call check(info == count(dense /= 0) + 1, "a stored zero is kept")
    call psb_spfree(a, desc, info)
    call check(a%is_null(), HERE)
  end subroutine spins_has_three_forms_KK

  subroutine remote_entries_arrive_KK()
    type(psb_desc_type) :: desc
    type(psb_KKspmat_type) :: a, copy
    type(psb_KK_cuda_hlg_sparse_mat) :: hlg
    type(VALUE_T) :: dense(n, n)
    integer :: info

    call fill_sample(dense)
    call make_blocks(desc)
    call psb_cdasb(desc, info)
    call psb_spall(copy, desc, info, bldmode=psb_matbld_remote_)
    call insert_rows(dense, all_rows, copy, desc, info)
    a = copy
    call psb_spasb(a, desc, info, mold=hlg)
    call check_rows_KK(a, desc, np * dense, HERE)
    call psb_sprn(a, desc, info)
    if (iam == np - 1) call insert_rows(dense + 1, all_rows, a, desc, info)
    call psb_spasb(a, desc, info, mold=hlg)
    call check_rows_KK(a, desc, merge(dense + 1, KKzero, dense /= 0), HERE)
    if (np == 1) return
    call copy%cscnv(info)
    call check_error("entries wait to go to other processes", info)
  end subroutine remote_entries_arrive_KK
  !@ end

  subroutine dupl_settles_repeats()
    type(psb_desc_type) :: desc
    type(psb_dspmat_type) :: a
    integer(psb_lpk_), allocatable :: rows(:)
    real(real64) :: dense(n, n)
    integer :: dupl, info

    call fill_sample(dense)
    call make_ring(desc, rows)
    do dupl = psb_dupl_add_, psb_dupl_err_
      call psb_spall(a, desc, info, dupl=dupl)
      call insert_rows(dense, all_rows, a, desc, info)
      if (dupl /= psb_dupl_err_) call insert_rows(2 * dense, all_rows, a, desc, info)
      call psb_spasb(a, desc, info)
      call check_rows_d(a, desc, (3 - dupl) * dense, HERE)
      call psb_sprn(a, desc, info, clear=.false.)
      call check(a%is_upd(), HERE)
      call insert_rows(5 * dense, all_rows, a, desc, info)
      call psb_spasb(a, desc, info)
      call check_rows_d(a, desc, merge(8, 5, dupl == psb_dupl_add_) * dense, HERE)
    end do
    call psb_spall(a, desc, info, dupl=psb_dupl_err_)
    call insert_rows(dense, [all_rows, all_rows], a, desc, info)
    call psb_spasb(a, desc, info)
    if (desc%get_local_rows() == 0) return
    call check_error("is given 2 times", info, psb_err_duplicate_coo_)
    call a%cscnv(info, dupl=psb_dupl_add_)
    call check_rows_d(a, desc, 2 * dense, "nothing is lost")
  end subroutine dupl_settles_repeats

  subroutine updates_reuse_the_plans()
    class(psb_d_base_sparse_mat), allocatable :: mold
    type(psb_desc_type) :: desc
    type(psb_dspmat_type) :: a
    type(psb_d_vect_type) :: x, y
    type(psb_d_vect_cuda) :: on_device
    type(spry_counters) :: before, after
    real(real64) :: dense(n, n)
    integer :: choice, step, info

    call fill_sample(dense)
    call make_blocks(desc)
    call psb_spall(a, desc, info)
    call insert_rows(dense, all_rows, a, desc, info)
    call psb_cdasb(desc, info)
    call psb_geasb(x, desc, info, on_device, scratch=.true.)
    call psb_geasb(y, desc, info, on_device, scratch=.true.)
    do choice = 0, last_mold
      call make_mold(choice, mold)
      do step = 0, 2
        call mark_transfers()
        before = counters()
        if (a%is_asb()) call psb_sprn(a, desc, info)
        if (a%is_upd()) call insert_rows(step + dense, all_rows, a, desc, info)
        call psb_spasb(a, desc, info, mold=mold)
        call a%spmm(done, x, dzero, y, info)
        call a%spmm(done, y, dzero, x, info, "T")
        after = counters()
        if (step < 2) cycle
        call check_transfers(merge(1, 0, choice == 0 .or. choice >= first_device_mold), 0, &
                             "an update of " // a%get_fmt())
        call check(after%plans_built == before%plans_built, a%get_fmt())
        call check(after%host%allocations == before%host%allocations, a%get_fmt())
      end do
      call check_rows_d(a, desc, merge(2 + dense, dzero, dense /= 0), HERE)
    end do
  end subroutine updates_reuse_the_plans

  subroutine updates_can_stay_on_the_device()
    type(psb_d_cuda_elg_sparse_mat) :: elg
    type(psb_desc_type) :: desc
    type(psb_dspmat_type) :: a
    type(psb_l_vect_type) :: ia, ja
    type(psb_d_vect_type) :: val
    type(psb_d_vect_cuda) :: on_device
    real(real64) :: dense(n, n)
    integer :: step, i, info

    call fill_sample(dense)
    call make_blocks(desc)
    call psb_spall(a, desc, info)
    call insert_rows(dense, all_rows, a, desc, info)
    call psb_cdasb(desc, info)
    call psb_spasb(a, desc, info, mold=elg)
    call ia%bld([all_rows, all_rows])
    ja = ia
    call val%bld(spread(done, 1, 2 * n), on_device)
    do step = 1, 2
      call mark_transfers()
      call psb_sprn(a, desc, info)
      call psb_spins(2 * n, ia, ja, val, a, desc, info, local=.true.)
      call psb_spasb(a, desc, info, mold=elg)
    end do
    call check_transfers(2, 0, "only the indices move")
    call check(a%is_dev() .or. backend_is("host"), HERE)
    dense = 0
    do i = 1, n
      dense(i, i) = 2
    end do
    call check_rows_d(a, desc, dense, HERE)

    call val%bld(spread(done, 1, 2 * n))
    call psb_sprn(a, desc, info, clear=.false.)
    call mark_transfers()
    call psb_spins(2 * n, ia, ja, val, a, desc, info, local=.true.)
    call check_transfers(3, 0, "values with no mold move too")
    call psb_spasb(a, desc, info, mold=elg)
    call check_rows_d(a, desc, 2 * dense, HERE)
  end subroutine updates_can_stay_on_the_device

  subroutine local_indices_name_entries()
    type(psb_desc_type) :: desc
    type(psb_dspmat_type) :: a
    integer(psb_lpk_), allocatable :: rows(:)
    real(real64), allocatable :: wanted(:, :)
    integer :: info

    call make_ring(desc, rows, is_open=.true.)
    call psb_spall(a, desc, info)
    call psb_spins(1, [one], [one], [done], a, desc, info, local=.true.)
    call check_error("psb_cdasb", info, psb_err_invalid_cd_state_)
    call psb_cdasb(desc, info)
    call psb_spins(3, [1, 2, 99] * one, [size(rows), 1, 1] * one, [3, 4, 5] * done, a, desc, info, &
                   local=.true.)
    call psb_spasb(a, desc, info)
    allocate (wanted(desc%get_local_rows(), size(rows)), source=dzero)
    if (size(wanted) > 0) wanted(1, size(rows)) = 3
    if (size(wanted) > 0) wanted(2, 1) = 4
    call check_entries(a, wanted, HERE)
  end subroutine local_indices_name_entries

  subroutine indices_with_gaps_name_entries()
    type(psb_desc_type) :: desc
    type(psb_dspmat_type) :: a
    type(psb_l_vect_type) :: next
    type(psb_d_vect_type) :: val
    integer :: info

    call psb_cdall(ctxt, desc, info, vl=[(iam + 1) * 2_psb_lpk_**40])
    call psb_cdasb(desc, info)
    call next%bld([(mod(iam + 1, np) + 1) * 2_psb_lpk_**40])
    call val%bld([2 * done])
    call psb_spall(a, desc, info, bldmode=psb_matbld_remote_)
    call psb_spins(1, next, next, val, a, desc, info)
    call psb_spasb(a, desc, info)
    call psb_sprn(a, desc, info, clear=.false.)
    call psb_spins(1, next, next, val, a, desc, info)
    call psb_spasb(a, desc, info)
    call check_entries(a, reshape([4 * done], [1, 1]), HERE)
  end subroutine indices_with_gaps_name_entries

  subroutine a_filled_matrix_takes_more_entries()
    type(psb_desc_type) :: desc
    type(psb_d_coo_sparse_mat) :: coo
    type(psb_dspmat_type) :: a
    real(real64) :: dense(n, n), own(n, n)
    integer :: info

    call fill_sample(dense)
    call make_blocks(desc)
    own = 0
    own(1, 1) = 7
    call load(own(:desc%get_local_rows(), :desc%get_local_rows()), coo)
    call a%mv_from(coo)
    call insert_rows(dense, all_rows, a, desc, info)
    call psb_cdasb(desc, info)
    call psb_spasb(a, desc, info)
    associate (first => minval(desc%get_global_indices()))
      dense(first, first) = dense(first, first) + 7
    end associate
    call check_rows_d(a, desc, dense, HERE)
  end subroutine a_filled_matrix_takes_more_entries

  subroutine strictness_refuses_dropped_entries()
    type(psb_desc_type) :: desc
    type(psb_dspmat_type) :: a
    integer :: info

    call make_blocks(desc)
    call psb_spall(a, desc, info)
    call psb_set_strict(.true.)
    call psb_spins(1, [n + one], [one], [done], a, desc, info)
    call check_error("entry (12, 1) lies outside the matrix", info)
    if (np == 1) return
    call psb_spins(n, all_rows, all_rows, spread(done, 1, n), a, desc, info)
    call check_error("belongs to another process", info)
    call check(a%get_nzeros() == 0, "a call that fails inserts nothing")
  end subroutine strictness_refuses_dropped_entries

  subroutine building_out_of_order_is_refused()
    type(psb_desc_type) :: desc, other
    type(psb_dspmat_type) :: a
    integer(psb_lpk_), allocatable :: rows(:)
    integer :: info

    call psb_spall(a, desc, info)
    call check_error("psb_cdall", info, psb_err_invalid_cd_state_)
    call make_blocks(desc)
    allocate (rows, source=desc%get_global_indices())
    call psb_spins(1, rows, rows, [done], a, desc, info)
    call check_error("has not been allocated", info, psb_err_invalid_mat_state_)
    call psb_spall(a, desc, info, dupl=7)
    call check_error("dupl is 7", info)
    call psb_spall(a, desc, info, bldmode=7)
    call check_error("bldmode is 7", info)
    call psb_spall(a, desc, info)
    call psb_spins(2, rows, rows, [done], a, desc, info)
    call check_error("has 1 elements where 2 are needed", info)
    call psb_spins(1, rows(1), [1, 3], rows, [done], a, desc, info)
    call check_error("irp must ascend, and stay within the 1 elements", info)
    call psb_spins(1, rows, rows, [done], a, desc, info)
    call psb_sprn(a, desc, info)
    call check_error("has not been through psb_spasb", info, psb_err_invalid_mat_state_)
    call psb_spasb(a, desc, info)
    call check_error("psb_cdasb", info, psb_err_invalid_cd_state_)
    call psb_cdasb(desc, info)
    call psb_spins(1, rows, [mod(rows(size(rows)), n * one) + 1], [dzero], a, desc, info)
    if (np > 1) call check_error("a column that the assembled descriptor lacks", info)
    call psb_cdall(ctxt, other, info, nl=1)
    call psb_cdasb(other, info)
    call psb_spasb(a, other, info)
    call check_error("but the descriptor has 1 rows", info)
    call psb_spasb(a, desc, info)
    call psb_spasb(a, desc, info)
    call check_error("assembled already", info, psb_err_invalid_mat_state_)
    call psb_spins(1, rows, rows, [done], a, desc, info)
    call check_error("begin an update with psb_sprn", info, psb_err_invalid_mat_state_)
    call psb_sprn(a, desc, info)
    call psb_spins(1, rows(2:), rows, [done], a, desc, info, rebuild=.true.)
    call check_error("cannot add to the pattern", info)
  end subroutine building_out_of_order_is_refused

  subroutine a_failed_delivery_reaches_all_ranks()
    type(psb_desc_type) :: desc
    type(psb_dspmat_type) :: a
    integer :: info

    if (np == 1) call skip("one rank")
    if (np == 1) return
    call make_blocks(desc)
    call psb_spall(a, desc, info, dupl=psb_dupl_err_, bldmode=psb_matbld_remote_)
    if (iam == 1) call psb_spins(2, [one, one], [one, one], [done, done], a, desc, info)
    call psb_cdasb(desc, info)
    call psb_spasb(a, desc, info)
    call check_error("is given 2 times", info, psb_err_duplicate_coo_)
    if (iam == 0) call psb_errpush(psb_err_internal_error_, "earlier")
    call psb_spasb(a, desc, info)
    call check_error("earlier", info)
  end subroutine a_failed_delivery_reaches_all_ranks

end module psb_mat_building_tests
