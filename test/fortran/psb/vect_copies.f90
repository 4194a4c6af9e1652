!> Copying and freeing vectors. The fixture fails any test that leaves an object behind.
module psb_vect_copy_tests
  use harness, only: check, has_gfortran, run
  use psb_base_mod
  use psb_cuda_mod
  use psb_fixture, only: check_error
  use psb_vect_fixture, only: check_transfers, check_values, choose_mold, device_mold, make_ring, &
                              mark_transfers, no_mold
  implicit none
  private
  public :: run_vect_copy_tests

  type :: field
    type(psb_d_vect_type) :: values
    integer :: step = 0
  end type field

  real(psb_dpk_), parameter :: start(2) = [2, 4]

contains

  subroutine run_vect_copy_tests()
    call run("assigned_vectors_are_independent", assignment)
    call run("vector_storage_is_assigned_like_a_vector", storage_assignment)
    call run("sourced_vectors_are_independent", sourced_allocation)
    call run("a_sourced_vector_outlasts_changes_to_its_original", late_copy)
    call run("vectors_in_arrays_results_and_components", containers)
    call run("sections_and_lists_of_vectors_act_as_arrays", lists)
    call run("a_value_dummy_acts_as_one_of_a_plain_type", value_dummy)
    call run("vectors_are_made_again_and_freed_twice", remaking)
  end subroutine run_vect_copy_tests

  !> Its data are on the device, where the mold allows.
  subroutine make(choice, x)
    integer, intent(in) :: choice
    type(psb_d_vect_type), intent(out) :: x
    class(psb_d_base_vect_type), allocatable :: mold

    call choose_mold(choice, mold)
    call x%bld(start / 2, mold)
    call x%scal(2)
  end subroutine make

  type(psb_d_vect_type) function made(choice)
    integer, intent(in) :: choice

    call make(choice, made)
  end function made

  subroutine assignment()
    type(psb_d_vect_type), target :: x, y, z, empty
    type(psb_d_vect_type), pointer :: same
    integer :: choice, info

    do choice = no_mold, device_mold
      call make(choice, x)
      call mark_transfers()
      y = x
      same => y
      y = same
      call x%clone(z, info)
      call check_transfers(0, 0, HERE)
      call check(same_type_as(x%v, y%v) .and. (x%is_dev() .eqv. y%is_dev()), HERE)
      call x%scal(5)
      call z%scal(3)
      call check_values(x, 5 * start, HERE)
      call x%free(info)
      call check_values(y, start, HERE)
      call check_values(z, 3 * start, HERE)
    end do
    y = empty
    call check(y%get_fmt() == "NULL" .and. y%get_nrows() == 0 .and. y%sizeof() == 0, HERE)
  end subroutine assignment

  subroutine storage_assignment()
    type(psb_d_vect_cuda), target :: x, y
    type(psb_d_vect_cuda), pointer :: same

    call x%bld(start)
    call x%scal(2)
    y = x
    same => x
    x = same
    call x%scal(2)
    call check_values(x%get_vect(), 4 * start, HERE)
    call check_values(y%get_vect(), 2 * start, HERE)
  end subroutine storage_assignment

  subroutine sourced_allocation()
    type(psb_d_vect_type) :: x, z
    type(psb_d_vect_type), allocatable :: y, unused, synced
    integer :: choice, info

    do choice = no_mold, device_mold
      call make(choice, x)
      allocate (y, source=x)
      allocate (unused, source=x)
      z = y
      call check_values([x%asum(2)], [sum(start)], HERE)
      call y%scal(3)
      call x%sync()
      allocate (synced, source=x)
      call x%scal(5)
      call check_values(x, 5 * start, HERE)
      call x%free(info)
      call synced%scal(7)
      call check_values(y, 3 * start, HERE)
      call check_values(z, start, HERE)
      call check_values(synced, 7 * start, HERE)
      deallocate (y, unused, synced)
    end do
  end subroutine sourced_allocation

  subroutine late_copy()
    type(psb_d_vect_type) :: x
    type(psb_d_vect_type), allocatable :: y
    integer :: choice, fate, info

    do choice = no_mold, device_mold
      do fate = 1, 2
        call make(choice, x)
        allocate (y, source=x)
        if (fate == 1) call x%zero()
        if (fate == 2) call x%free(info)
        call y%scal(3)
        if (any([has_gfortran, choice /= device_mold, .not. psb_errstatus_fatal()])) then
          call check_values(y, 3 * start, HERE)
        else
          call check_error("its original is gone or may have changed")
          call y%bld(start)
          call check_values(y, start, HERE)
        end if
        deallocate (y)
      end do
    end do
  end subroutine late_copy

  subroutine containers()
    type(psb_d_vect_type) :: x, pair(2), history(3)
    type(psb_d_vect_type), allocatable :: many(:), moved(:)
    type(field) :: now, earlier
    integer :: choice

    do choice = no_mold, device_mold
      x = made(choice)
      pair = x
      call pair(2)%scal(2)
      allocate (many(2))
      many(:) = pair
      call pair(1)%zero()
      if (allocated(moved)) deallocate (moved)
      call move_alloc(many, moved)
      call check_values(moved(1), start, HERE)
      call check_values(moved(2), 2 * start, HERE)

      history(1:2) = moved
      history(3) = pair(1)
      history(2:3) = history(1:2)
      history = history(3:1:-1)
      call history(2)%scal(3)
      call check_values([history(1)%get_vect(), history(2)%get_vect(), history(3)%get_vect()], &
                        [2 * start, 3 * start, start], HERE)
      history(1:2) = [history(2), history(1)]
      call check_values([history(1)%get_vect(), history(2)%get_vect()], [3 * start, 2 * start], &
                        HERE)

      now%values = x
      earlier = now
      call now%values%scal(3)
      call check_values(earlier%values, start, HERE)
      call check_values(now%values, 3 * start, HERE)
    end do
  end subroutine containers

  subroutine lists()
    type :: state
      type(psb_d_vect_type), allocatable :: u(:)
    end type state
    type(field) :: t(3)
    type(field), allocatable :: fields(:), fewer(:)
    type(state) :: old, new
    integer :: choice, i

    do choice = no_mold, device_mold
      do i = 1, 3
        call make(choice, t(i)%values)
        call t(i)%values%scal(i)
      end do
      t = t(3:1:-1)
      t = cshift(t, 1)
      call check_multiples(t, [2, 1, 3], HERE)
      t = [t(2), t(3), t(1)]
      t(2:3) = t(1:2)
      call t(1)%values%scal(4)
      call check_multiples(t, [4, 1, 3], HERE)

      fields = t(:2)
      fields = [fields, t(1)]
      call check_multiples(fields, [4, 1, 4], HERE)
      if (has_gfortran) then
        allocate (fewer(2), source=fields(2:))
        call move_alloc(fewer, fields)
        call check_multiples(fields, [1, 4], HERE)
      end if

      new%u = [t(1)%values, t(2)%values]
      new%u = [new%u, t(3)%values]
      new%u([1, 3]) = new%u([3, 1])
      old = new
      call new%u(1)%zero()
      call check_values([(old%u(i)%get_vect(), i=1, 3)], [3 * start, start, 4 * start], HERE)
    end do
  end subroutine lists

  subroutine check_multiples(fields, factors, where)
    type(field), intent(inout) :: fields(:)
    integer, intent(in) :: factors(:)
    character(*), intent(in) :: where
    integer :: i

    call check(size(fields) == size(factors), where)
    do i = 1, size(fields)
      call check_values(fields(i)%values, factors(i) * start, where)
    end do
  end subroutine check_multiples

  !> gfortran does not copy the allocatable components of any type.
  subroutine value_dummy()
    type :: plain
      real(psb_dpk_), allocatable :: values(:)
    end type plain
    type(plain) :: p
    type(psb_d_vect_type) :: x
    integer :: choice

    do choice = no_mold, device_mold
      p = plain(start)
      call make(choice, x)
      call triple(p, x)
      call check_values(x, p%values, HERE)
    end do
  contains
    subroutine triple(q, y)
      type(plain), value :: q
      type(psb_d_vect_type), value :: y

      q%values(:) = 3 * q%values
      call y%scal(3)
      call check_values(y, 3 * start, HERE)
    end subroutine triple
  end subroutine value_dummy

  subroutine remaking()
    type(psb_desc_type) :: desc
    type(psb_d_vect_type) :: x
    integer(psb_lpk_), allocatable :: rows(:)
    integer :: info

    call make_ring(desc, rows)
    call make(device_mold, x)
    call x%bld(x%v%v, mold=x%v)
    call psb_geasb(x, desc, info, mold=x%v, scratch=.true.)
    call check(x%get_fmt() == "dGPU" .and. x%get_nrows() == size(rows), HERE)
    call x%set(done)
    call psb_geall(x, desc, info)
    call check(x%get_fmt() == "BASE", HERE)
    call check_values(x, rows * dzero, HERE)
    call psb_cdfree(desc, info)
    call psb_gefree(x, desc, info)
    call psb_gefree(x, desc, info)
    call check(info == 0 .and. .not. allocated(x%v), HERE)
    call x%set(done)
    call check_error("has not been allocated, or has been freed", code=psb_err_invalid_vect_state_)
  end subroutine remaking

end module psb_vect_copy_tests
