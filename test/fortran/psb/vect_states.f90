!> Which copy of a vector is current, and what moves.
module psb_vect_state_tests
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use harness, only: check, run, skip
  use psb_base_mod
  use psb_cuda_mod
  use psb_fixture, only: backend_is, check_error, counters
  use psb_vect_fixture, only: check_transfers, check_values, choose_mold, device_mold, make_ring, &
                              mark_transfers, no_mold
  use spry, only: spry_counters
  implicit none
  private
  public :: run_vect_state_tests

contains

  subroutine run_vect_state_tests()
    !@ for s d c z i
    call run("a_device_vector_walks_its_states_KK", walk_KK)
    call run("vectors_insert_from_vectors_on_the_device_KK", insert_from_vectors_KK)
    !@ end
    call run("host_vectors_move_nothing", host_vectors_move_nothing)
    call run("mixed_vector_operands_meet_on_the_host", mixed_operands)
    call run("vector_operations_stay_on_their_side_and_allocate_nothing", steady_state)
    call run("a_vector_follows_its_reallocated_array", reallocation)
    call run("vectors_grow_and_convert_where_they_are", growth_and_conversion)
    call run("psb_set_vect_default_stands_for_a_mold", default_mold)
  end subroutine run_vect_state_tests

  logical function has_no_device()
    has_no_device = backend_is("host")
    if (has_no_device) call skip("the host backend has one copy")
  end function has_no_device

  !@ for s d c z i
  subroutine walk_KK()
    type(psb_KK_vect_cuda) :: x
    type(VALUE_T) :: values(3)

    if (has_no_device()) return
    values = [1, 2, 3]
    call mark_transfers()
    call check(x%get_fmt() == "KKGPU" .and. x%sizeof() == 0, HERE)
    call expect("host", 0, 0, HERE)
    call x%bld(3)
    call expect("host", 0, 0, HERE)
    call x%set_dev()
    call check_error("the device side holds no data")
    call x%bld(values)
    call expect("sync", 1, 0, HERE)
    call x%sync()
    call expect("sync", 0, 0, HERE)
    call x%scal(2)
    call expect("dev", 0, 0, HERE)
    call x%sync()
    call expect("sync", 0, 1, HERE)
    call check_values(x%v, 2 * values, HERE)

    x%v(2) = 7
    call x%set_host()
    call expect("host", 0, 0, HERE)
    call x%set(KKone, first=3)
    call expect("dev", 1, 0, HERE)
    call x%set(values(2:), last=1)
    call expect("host", 0, 1, HERE)
    call check_values(x%get_vect(), [2, 7, 1] * KKone, HERE)
    call expect("sync", 1, 0, HERE)

    x%v(:) = 9
    call x%set_dev()
    call expect("dev", 0, 0, HERE)
    call check_values(x%get_vect(), [2, 7, 1] * KKone, HERE)
    call expect("sync", 0, 1, HERE)
    call x%set_host()
    call x%set_sync()
    call expect("sync", 0, 0, HERE)
    call x%set_host()
    call x%zero()
    call expect("dev", 0, 0, HERE)
    call x%set(values)
    call expect("host", 0, 0, HERE)
    call check(x%sizeof() == 3 * storage_size(values) / 8, HERE)
  contains
    subroutine expect(state, uploads, downloads, where)
      character(*), intent(in) :: state, where
      integer, intent(in) :: uploads, downloads

      call check(all([x%is_host(), x%is_sync(), x%is_dev()] .eqv. &
                     state == ["host", "sync", "dev "]), where // ": not " // state)
      call check_transfers(uploads, downloads, where)
    end subroutine expect
  end subroutine walk_KK

  subroutine insert_from_vectors_KK()
    type(psb_KK_vect_type) :: x, val
    type(psb_i_vect_type) :: irl
    type(psb_KK_vect_cuda) :: mold
    type(psb_i_vect_cuda) :: index_mold
    integer :: info

    call x%bld([1, 2, 3] * KKone, mold)
    call val%bld([10, 20, 30, 40] * KKone, mold)
    call irl%bld([3, 1, 3, 9], index_mold)
    call mark_transfers()
    call x%ins(2, irl, val, psb_dupl_ovwrt_, info)
    call x%ins(2, irl, val, psb_dupl_add_, info)
    call check_transfers(0, 0, HERE)
    call check_values(x, [40, 2, 20] * KKone, HERE)
    call x%ins(3, irl, val, psb_dupl_add_, info)
    call check_values(x, [60, 2, 60] * KKone, HERE)
    call x%ins(4, irl, val, psb_dupl_ovwrt_, info)
    call check_values(x, [20, 2, 30] * KKone, HERE)
    call x%ins(5, irl, val, psb_dupl_add_, info)
    call check_error("has 4 elements where 5 are needed", info)
  end subroutine insert_from_vectors_KK
  !@ end

  subroutine host_vectors_move_nothing()
    type(psb_d_base_vect_type) :: x, y
    integer :: info

    call mark_transfers()
    call x%bld([3, 4] * done)
    call y%bld(2)
    call y%axpby(2, 2 * done, x, done, info)
    call y%set_dev()
    call check(y%is_host() .and. y%is_sync() .and. .not. y%is_dev(), HERE)
    call check_values(y%v, [6, 8] * done, HERE)
    y%v(1) = 0
    call check_values([y%nrm2(2), x%dot(2, y), x%amax(1), x%asum(2)], [8, 32, 3, 7] * done, HERE)
    call check_transfers(0, 0, HERE)
  end subroutine host_vectors_move_nothing

  subroutine mixed_operands()
    type(psb_d_vect_type) :: on_host, on_device
    type(psb_d_base_vect_type) :: host
    type(psb_d_vect_cuda) :: device
    integer :: info

    call on_host%bld([1, 2] * done, host)
    call on_device%bld([10, 20] * done, device)
    call on_device%scal(2)
    call mark_transfers()
    call on_host%axpby(2, done, on_device, done, info)
    call check_transfers(0, 1, HERE)
    call check(on_device%is_sync(), HERE)
    call on_device%axpby(2, -done, on_host, done, info)
    call check_transfers(0, 0, HERE)
    call check(on_device%is_host(), HERE)
    call check_values(on_host%v%v, [21, 42] * done, HERE)
    call check_values(on_device%v%v, [-1, -2] * done, HERE)
  end subroutine mixed_operands

  subroutine steady_state()
    type(psb_desc_type) :: desc
    type(psb_d_vect_type) :: x, y, z
    class(psb_d_base_vect_type), allocatable :: mold
    integer(psb_lpk_), allocatable :: rows(:)
    type(spry_counters) :: before, after
    integer :: choice, info

    call make_ring(desc, rows)
    do choice = no_mold, device_mold
      call choose_mold(choice, mold)
      call x%bld(rows * done, mold)
      y = x
      z = x
      call step()
      before = counters()
      call mark_transfers()
      call step()
      call check_transfers(0, 0, HERE)
      after = counters()
      call check(after%device%allocations == before%device%allocations .and. &
                 after%host%allocations == before%host%allocations, HERE)
      call check(after%host_calls == before%host_calls .neqv. &
                 (backend_is("host") .or. choice /= device_mold), HERE)
    end do
  contains
    subroutine step()
      call psb_geaxpby(done, x, done, y, z, desc, info)
      call psb_upd_xyz(done, done, done, done, x, y, z, desc, info)
      call psb_gemlt(done, x, y, done, z, desc, info)
      call psb_gediv(z, y, desc, info)
      call psb_geinv(x, y, desc, info)
      call psb_geabs(y, z, desc, info)
      call psb_geaddconst(z, done, x, desc, info)
      call check(psb_gedot(x, y, desc, info) > 0, HERE)
      call check(psb_genrm2(z, desc, info) > 0, HERE)
    end subroutine step
  end subroutine steady_state

  subroutine reallocation()
    type(psb_d_vect_type) :: x
    class(psb_d_base_vect_type), allocatable :: mold
    integer :: choice

    do choice = no_mold, device_mold
      call choose_mold(choice, mold)
      call x%bld([1, 2] * done, mold)
      call x%scal(2)
      x%v%v = [3, 4, 5]
      call check(x%is_host() .and. x%get_nrows() == 3, HERE)
      call x%scal(2)
      call check_values(x, [6, 8, 10] * done, HERE)
      call x%sync()
      deallocate (x%v%v)
      call x%scal(2)
      call check_error("has not been allocated, or has been freed", &
                       code=psb_err_invalid_vect_state_)
    end do
  end subroutine reallocation

  subroutine growth_and_conversion()
    type(psb_d_vect_type) :: x
    class(psb_d_base_vect_type), allocatable :: mold
    integer :: from, to, info

    do from = no_mold, device_mold
      do to = no_mold, device_mold
        call choose_mold(from, mold)
        call x%bld([1, 2] * done, mold)
        call x%scal(3)
        call mark_transfers()
        call x%v%grow("growth", 4, info)
        call check_transfers(0, 0, HERE)
        call choose_mold(to, mold)
        call x%cnv(mold)
        call check(x%get_fmt() == merge("dGPU", "BASE", to == device_mold), HERE)
        call check(from == to .or. x%is_sync(), HERE)
        call check_values(x, [3, 6, 0, 0] * done, HERE)
      end do
    end do
  end subroutine growth_and_conversion

  subroutine default_mold()
    type(psb_d_vect_type) :: x
    type(psb_s_vect_type) :: other_kind
    type(psb_d_vect_cuda) :: mold

    call psb_set_vect_default(mold)
    call x%bld(2)
    call other_kind%bld(2)
    call check(x%get_fmt() == "dGPU" .and. other_kind%get_fmt() == "BASE", HERE)
    call psb_clear_vect_default()
    call x%bld(2, mold=x%v)
    call check(x%get_fmt() == "dGPU", HERE)
    call x%cnv()
    call check(x%get_fmt() == "BASE", HERE)
  end subroutine default_mold

end module psb_vect_state_tests
