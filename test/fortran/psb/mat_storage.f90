!> Storage objects on their own: every type's bindings, its state flag, and the arrays it shows.
module psb_mat_storage_tests
  use, intrinsic :: ieee_arithmetic, only: ieee_is_nan, ieee_quiet_nan, ieee_value
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use harness, only: check, run, skip
  use psb_base_mod
  use psb_cuda_mod
  use psb_ext_mod
  use psb_fixture, only: backend_is, check_error, counters
  use psb_mat_fixture, only: check_entries, fill_sample, first_device_mold, last_mold, load, &
                             make_mold, mold_names
  use psb_vect_fixture, only: check_transfers, check_values, mark_transfers
  use spry, only: spry_counters
  implicit none
  private
  public :: run_mat_storage_tests

contains

  subroutine run_mat_storage_tests()
    !@ for s d c z i
    call run("every_storage_type_works_alone_KK", every_type_works_alone_KK)
    call run("each_device_type_walks_its_flag_KK", each_device_type_walks_its_flag_KK)
    !@ end
    call run("device_types_extend_host_types", device_types_extend_host_types)
    call run("host_matrices_stay_on_the_host", host_matrices_stay_on_the_host)
    call run("coo_takes_its_arrays_and_csput", coo_takes_its_arrays_and_csput)
    call run("csr_arrays_are_live", csr_arrays_are_live)
    call run("csrg_arrays_follow_the_flag", csrg_arrays_follow_the_flag)
    call run("from_gpu_undoes_edits_and_keeps_the_room", from_gpu_undoes_edits)
    call run("an_upload_keeps_the_order_of_the_arrays", upload_keeps_the_order)
    call run("bad_arrays_are_refused", bad_arrays_are_refused)
    call run("csput_updates_on_the_device", csput_updates_on_the_device)
  end subroutine run_mat_storage_tests

  subroutine check_state(a, state, uploads, downloads, where)
    class(*), intent(in) :: a
    character(*), intent(in) :: state, where
    integer, intent(in) :: uploads, downloads

    select type (a)
    !@ for s d c z i
    class is (psb_KK_base_sparse_mat)
      call check_transfers(uploads, downloads, where // " of " // a%get_fmt())
      call check(all([a%is_host(), a%is_sync(), a%is_dev()] .eqv. &
                     (state == ["host", "sync", "dev "])), &
                 where // " must leave " // a%get_fmt() // " in state " // state)
    !@ end
    end select
  end subroutine check_state

  !@ for s d c z i
  subroutine every_type_works_alone_KK()
    class(psb_KK_base_sparse_mat), allocatable :: a, b
    type(psb_KK_coo_sparse_mat) :: coo
    type(psb_KK_vect_cuda) :: x, y
    type(VALUE_T) :: dense(5, 4), xs(6, 2), ys(5, 2), d(5)
    integer :: choice, i, info

    call fill_sample(dense)
    xs = reshape([(i, i=1, 12)], shape(xs))
    d = [1, 2, -1, 3, 2]
    do choice = 1, last_mold
      call make_mold(choice, a)
      call check(a%get_fmt() == mold_names(choice) .and. a%is_null() .and. a%sizeof() == 0, HERE)
      call load(dense, coo)
      call a%cp_from_coo(coo, info)
      call check(a%get_nzeros() == count(dense /= 0) .and. a%is_asb(), HERE)
      call check(a%sizeof() >= count(dense /= 0) * storage_size(d) / 8, HERE)

      call x%bld(xs(:4, 1))
      call y%bld(d)
      call a%vect_mv(2 * KKone, x, -KKone, y, info)
      call check_values(y%get_vect(), 2 * matmul(dense, xs(:4, 1)) - d, HERE)
      ys = 1
      call a%csmv(KKone, xs(:, 2), KKone, ys(:, 1), info)
      call check_values(ys(:, 1), matmul(dense, xs(:4, 2)) + 1, HERE)
      call a%csmm(KKone, xs, KKzero, ys, info, "t")
      call check(all(ys(:4, :) == matmul(transpose(dense), xs(:5, :))) .and. ys(5, 2) == 1, HERE)

      call a%scals(2 * KKone, info)
      call a%scalv(d, info)
      call a%scal(d, info, "R")
      call a%mold(b, info)
      call check(same_type_as(a, b) .and. b%is_null(), HERE)
      call b%cp_from_fmt(a, info)
      call a%free()
      call check(a%is_null() .and. a%get_nzeros() == 0, HERE)
      call a%mv_from_fmt(b, info)
      call check(b%is_null(), HERE)
      call check_entries(a, 2 * spread(d, 2, 4) * dense * spread(d(:4), 1, 5), HERE)
      call a%mv_from_coo(coo, info)
      call check(coo%is_null() .and. .not. allocated(coo%val), HERE)
      call check_entries(a, dense, HERE)

      call a%allocate_mnnz(3, 3, 2)
      call check(a%is_bld() .and. a%get_nzeros() == 0 .and. a%get_size() == 2, HERE)
      call a%csput(3, [2, 3, 9], [1, 2, 9], d(2:4), 1, 3, 1, 3, info)
      call a%reallocate_nz(40)
      call check(a%get_nzeros() == 2 .and. a%get_size() == 40, HERE)
      call a%set_asb()
      call a%set_triangle()
      call a%set_lower()
      call a%set_unit()
      call a%in_vect_sv(KKone, x, KKzero, y, info)
      call check_values(y%get_vect(), [1, 0, 3] * KKone, HERE)
      call a%vect_mv(KKone, y, KKzero, x, info)
      call check_values(x%get_vect(), xs(:4, 1), HERE)
      call a%scal(2 * KKone, info)
      call check(.not. a%is_unit(), HERE)
      call check_entries(a, reshape([2, 4, 0, 0, 2, -2, 0, 0, 2] * KKone, [3, 3]), HERE)
    end do
  end subroutine every_type_works_alone_KK

  subroutine each_device_type_walks_its_flag_KK()
    !> Those of the pattern, which moves once.
    integer, parameter :: arrays(first_device_mold:last_mold) = [2, 2, 3, 2, 3, 3, 2]
    class(psb_KK_base_sparse_mat), allocatable :: a
    type(psb_KK_coo_sparse_mat) :: coo
    type(psb_KK_vect_cuda) :: x, y
    type(VALUE_T) :: dense(4, 4), ones(4), sums(4)
    type(spry_counters) :: before, after
    integer :: choice, info

    if (backend_is("host")) call skip("one copy")
    if (backend_is("host")) return
    call fill_sample(dense)
    call load(dense, coo)
    ones = 1
    do choice = first_device_mold, last_mold
      call x%bld(ones)
      call y%bld(ones)
      call make_mold(choice, a)
      call mark_transfers()
      call a%to_gpu(info)
      call check_state(a, "host", 0, 0, "nothing")
      call a%cp_from_coo(coo, info)
      call check_state(a, "sync", arrays(choice) + 1, 0, "cp_from_coo")
      call a%sync()
      call a%vect_mv(KKone, x, KKzero, y, info)
      call check_state(a, "sync", 0, 0, "vect_mv")
      call check(y%is_dev() .and. x%is_sync(), HERE)
      before = counters()

      call a%set_host()
      call check_state(a, "host", 0, 0, "set_host")
      call a%sync()
      call check_state(a, "sync", 1, 0, "sync from host")
      call a%set_host()
      call a%vect_mv(KKone, x, KKzero, y, info)
      call check_state(a, "sync", 1, 0, "vect_mv from host")
      call a%set_dev()
      call a%vect_mv(KKone, x, KKzero, y, info)
      call check_state(a, "dev", 0, 0, "set_dev and vect_mv")
      call a%sync()
      call check_state(a, "sync", 0, 1, "sync from dev")
      call a%set_host()
      call a%set_sync()
      call check_state(a, "sync", 0, 0, "set_sync")
      call a%to_gpu(info, nzrm=9)
      call check_state(a, "sync", 1, 0, "to_gpu")
      call a%from_gpu(info)
      call check_state(a, "sync", 0, 1, "from_gpu")
      call a%scals(2 * KKone, info)
      call check_state(a, "sync", 0, 1, "scals")
      call a%scalv(3 * ones, info)
      call check_state(a, "sync", 1, 1, "scalv")
      call a%csmv(KKone, ones, KKzero, sums, info)
      call check_state(a, "sync", 1, 1, "csmv")
      call check_values(sums, 6 * sum(dense, 2), HERE)

      call a%set_upd()
      call a%csput(1, [1], [1], ones, 1, 4, 1, 4, info)
      call check_state(a, "host", 0, 0, "csput")
      call a%set_asb()
      call a%vect_mv(KKone, x, KKzero, y, info)
      call check_state(a, "sync", 1, 0, "set_asb")
      call check_values(y%get_vect(), sums + [1, 0, 0, 0], HERE)
      after = counters()
      call check(after%plans_built == before%plans_built, HERE)
      call check(after%host_calls == before%host_calls, HERE)
      call mark_transfers()
      call a%free()
      call check_state(a, "host", 0, 0, "free")
    end do
  end subroutine each_device_type_walks_its_flag_KK
  !@ end

  subroutine device_types_extend_host_types()
    integer, parameter :: parents(first_device_mold:last_mold) = [2, 4, 2, 5, 6, 7, 8]
    class(psb_z_base_sparse_mat), allocatable :: device, host
    integer :: choice

    do choice = first_device_mold, last_mold
      call make_mold(choice, device)
      call make_mold(parents(choice), host)
      call check(extends_type_of(device, host), mold_names(choice))
    end do
  end subroutine device_types_extend_host_types

  subroutine host_matrices_stay_on_the_host()
    class(psb_d_base_sparse_mat), allocatable :: a
    type(psb_d_coo_sparse_mat) :: coo
    real(real64) :: dense(4, 4), sums(4)
    integer :: choice, info

    call fill_sample(dense)
    call load(dense, coo)
    call mark_transfers()
    do choice = 1, first_device_mold - 1
      call make_mold(choice, a)
      call a%cp_from_coo(coo, info)
      call a%set_dev()
      call a%to_gpu(info)
      call a%csmv(done, spread(done, 1, 4), dzero, sums, info)
      call check(a%is_host() .and. a%is_sync() .and. .not. a%is_dev(), a%get_fmt())
      call check_transfers(0, 0, a%get_fmt())
      call check_values(sums, sum(dense, 2), a%get_fmt())
    end do
  end subroutine host_matrices_stay_on_the_host

  subroutine coo_takes_its_arrays_and_csput()
    type(psb_d_coo_sparse_mat) :: coo, copy
    type(psb_dspmat_type) :: a
    integer :: info

    call coo%allocate(2, 2, 3)
    coo%ia = [2, 1, 2]
    coo%ja = [1, 2, 1]
    coo%val = [1, 2, 3]
    call coo%set_nzeros(3)
    call coo%csput(1, [1], [1], [5.0_real64], 1, 2, 1, 2, info)
    call check(coo%get_nzeros() == 4 .and. coo%val(4) == 5, HERE)
    call a%cp_from(coo)
    call check_entries(a, reshape([5, 4, 2, 0] * done, [2, 2]), HERE)
    coo%val(2) = 7
    call coo%set_dupl(psb_dupl_ovwrt_)
    call coo%fix(info)
    call check(coo%is_asb() .and. coo%get_nzeros() == 3, HERE)
    call check(all(coo%ia(:3) == [1, 1, 2] .and. coo%ja(:3) == [1, 2, 1]), HERE)
    call check_values(coo%val(:3), [5, 7, 3] * done, HERE)
    call a%mv_to(copy)
    call check(a%is_null() .and. all(copy%val == [5, 2, 4]), HERE)
  end subroutine coo_takes_its_arrays_and_csput

  subroutine csr_arrays_are_live()
    type(psb_d_csr_sparse_mat) :: csr, copy
    type(psb_dspmat_type) :: a
    real(real64) :: y(3)
    integer :: info

    call csr%set_nrows(3)
    call csr%set_ncols(2)
    csr%irp = [1, 3, 3, 4]
    csr%ja = [2, 1, 2]
    csr%val = [1, 2, 3]
    call csr%csmv(done, [1, 10] * done, dzero, y, info)
    call check_values(y, [12, 0, 30] * done, HERE)
    csr%val(3) = 4
    call csr%scal(2 * done, info)
    call a%mv_from(csr)
    call check(a%get_fmt() == "CSR" .and. a%is_asb() .and. .not. allocated(csr%irp), HERE)
    call a%cp_to(copy)
    call check(all(copy%irp == [1, 3, 3, 4]) .and. all(copy%ja == [1, 2, 2]), HERE)
    call check_values(copy%val, [4, 2, 8] * done, HERE)

    select type (held => a%a)
    type is (psb_d_csr_sparse_mat)
      call check(.not. allocated(held%val), HERE)
      held%val = [1, 1, 1]
    end select
    call a%spmm(done, [1, 10] * done, dzero, y, info)
    call check_error("copy it with cp_to", info, psb_err_invalid_mat_state_)
  end subroutine csr_arrays_are_live

  subroutine csrg_arrays_follow_the_flag()
    type(psb_i_cuda_csrg_sparse_mat) :: a
    type(spry_counters) :: before, after
    integer :: y(2), info

    call a%allocate(2, 2, 3)
    a%irp = [1, 2, 4]
    a%ja = [1, 1, 2]
    a%val = [1, 2, huge(0)]
    call a%csmv(1, [1, 0], 0, y, info)
    call check(all(y == [1, 2]) .and. a%is_sync(), HERE)
    before = counters()
    a%val(1) = 5
    call a%set_host()
    a%val(2) = 6
    call mark_transfers()
    call a%csmv(1, [1, 1], 0, y, info)
    call check_transfers(2, 1, HERE)
    call check(y(1) == 5 .and. y(2) == 4 - huge(0), "integer products wrap")
    after = counters()
    call check(after%plans_built == before%plans_built, HERE)
    a%ja(1) = 2
    call a%to_gpu(info)
    call a%csmv(1, [1, 0], 0, y, info)
    call check(all(y == [0, 6]), HERE)
    a%val(3) = 1
    call a%scal(2, info)
    call check(all(a%val == [10, 12, 2]), HERE)
    call a%set_triangle()
    call a%set_lower()
    call a%spsm(1, [1, 0], 0, y, info)
    call check_error("cannot divide by its diagonal", info)
  end subroutine csrg_arrays_follow_the_flag

  subroutine from_gpu_undoes_edits()
    type(psb_d_coo_sparse_mat) :: coo
    type(psb_d_cuda_csrg_sparse_mat) :: a, copy
    real(real64), parameter :: values(4) = [1, 3, 2, 4]
    integer :: info

    call load(reshape([1, 2, 3, 4] * done, [2, 2]), coo)
    call a%cp_from_coo(coo, info)
    a%val = 0
    call a%from_gpu(info)
    call check_values(a%val, values, HERE)
    deallocate (a%val)
    call a%from_gpu(info)
    call check_values(a%val, values, HERE)
    a%ja = 1
    call a%set_dev()
    call a%sync()
    call check(all(a%ja == [1, 2, 1, 2]), HERE)
    copy = a
    copy%val = 0
    call copy%from_gpu(info)
    call check_values(copy%val, values, HERE)

    call a%reallocate_nz(9)
    call a%sync()
    call a%from_gpu(info)
    call a%scal(2 * done, info)
    call check(size(a%ja) == 9 .and. size(a%val) == 9 .and. a%get_nzeros() == 4, HERE)
    call check_values(a%val(:4), 2 * values, HERE)
  end subroutine from_gpu_undoes_edits

  subroutine upload_keeps_the_order()
    type(psb_d_cuda_hybg_sparse_mat) :: a
    real(real64) :: y(1)
    integer :: info

    call a%allocate(1, 2, 2)
    a%irp = [1, 3]
    a%ja = [2, 1]
    a%val = [1, 2]
    call a%from_gpu(info)
    call check(all(a%ja == [2, 1] .and. a%val == [1, 2]), "there is nothing to download")
    call a%set_host()
    call a%sync()
    a%val = [3, 4]
    call a%set_host()
    call a%csmv(done, [1, 10] * done, dzero, y, info)
    call check_values(y, [34 * done], HERE)

    a%val(1) = ieee_value(done, ieee_quiet_nan)
    call a%to_gpu(info)
    a%val = 0
    call a%from_gpu(info)
    call check(all(a%ja == [1, 2]) .and. a%val(1) == 4 .and. ieee_is_nan(a%val(2)), HERE)
  end subroutine upload_keeps_the_order

  subroutine bad_arrays_are_refused()
    type(psb_d_coo_sparse_mat) :: coo
    type(psb_d_csr_sparse_mat) :: csr
    type(psb_d_cuda_hlg_sparse_mat) :: a
    type(psb_s_cuda_hlg_sparse_mat) :: single
    type(psb_d_base_sparse_mat) :: root
    integer :: info

    call load(reshape([1, 2, 3, 4] * done, [2, 2]), coo)
    call a%cp_from_coo(coo, info)
    call single%cp_from_coo(coo, info)
    call check_error("type f64 cannot become one of type f32", info)
    call root%cp_from_coo(coo, info)
    call check_error("root type has no format", info, psb_err_format_unknown_)
    call coo%csput(1, [3], [1], [done], 1, 3, 1, 3, info)
    call check_error("entry (3, 1) lies outside a matrix of 2 x 2", info)
    coo%ja(2) = 3
    call a%mv_from_coo(coo, info)
    call check_error("column index 3", info)
    call check(coo%ja(2) == 3 .and. coo%get_nzeros() == 4, "a failed move loses nothing")
    call coo%set_nzeros(99)
    call a%cp_from_coo(coo, info)
    call check_error("99 entries in arrays of", info)
    call csr%allocate(2, 2, 2)
    csr%irp = [1, 3, 2]
    call a%cp_from_fmt(csr, info)
    call check_error("irp must ascend", info)
    call a%csput(1, [1], [1], [done], 1, 2, 1, 2, info)
    call a%set_asb()
    call a%csput(1, [1], [1], [done], 1, 2, 1, 2, info)
    call check_error("the matrix is assembled", info, psb_err_invalid_mat_state_)
    call a%allocate(-1, 2)
    call check_error("rows")
    call check_entries(a, reshape([2, 2, 3, 4] * done, [2, 2]), HERE)
  end subroutine bad_arrays_are_refused

  subroutine csput_updates_on_the_device()
    class(psb_d_base_sparse_mat), allocatable :: a
    type(psb_d_coo_sparse_mat) :: coo
    type(psb_i_vect_cuda) :: ia, ja
    type(psb_d_vect_cuda) :: val
    integer :: choice, info

    call load(reshape([1, 2, 0, 4] * done, [2, 2]), coo)
    call ia%bld([2, 1, 2, 1])
    call ja%bld([1, 2, 1, 1])
    call val%bld([10, 20, 30, 40] * done)
    do choice = first_device_mold, last_mold
      call make_mold(choice, a)
      call a%cp_from_coo(coo, info)
      call a%set_upd()
      call mark_transfers()
      call a%csput(3, ia, ja, val, 1, 2, 1, 2, info)
      if (.not. backend_is("host")) call check_state(a, "dev", 0, 0, "csput")
      call a%csput(4, ia, ja, val, 1, 1, 1, 2, info)
      call check_entries(a, reshape([41, merge(30, 42, a%get_fmt() == "ELG"), 0, 4] * done, &
                                    [2, 2]), HERE)
    end do
  end subroutine csput_updates_on_the_device

end module psb_mat_storage_tests
