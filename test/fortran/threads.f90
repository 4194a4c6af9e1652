!> Threads that each have their own options, errors and objects.
module thread_tests
  use, intrinsic :: iso_fortran_env, only: real64
  use harness, only: check, run
  use spry
  implicit none
  private
  public :: run_thread_tests

contains

  subroutine run_thread_tests()
    call run("threads_keep_their_strings_apart", strings)
    call run("threads_copy_their_own_objects", copies)
    call run("threads_free_the_objects_of_another", handing_over)
  end subroutine run_thread_tests

  !> Neighbouring steps have strings of different lengths.
  subroutine strings()
    integer, parameter :: steps = 50000
    character(8), parameter :: methods(0:1) = ["cg      ", "bicgstab"]
    character(10), parameter :: reasons(0:1) = ["limit     ", "stagnation"]
    logical :: is_right
    integer :: k

    is_right = .true.
    !$omp parallel do num_threads(4) schedule(static, 1) reduction(.and.: is_right)
    do k = 1, steps
      if (.not. has_own_strings(mod(k, 2))) is_right = .false.
    end do
    call check(is_right, HERE)
  contains
    logical function has_own_strings(i)
      integer, intent(in) :: i
      type(spry_options) :: options
      character(200) :: seen(3)
      integer :: stats(3)

      call options%set("method", methods(i), stats(1))
      call options%set("maxit", 10**(6 * i), stats(2))
      call options%set(methods(i), 1, stats(3))
      seen(1) = spry_last_error()
      seen(2) = spry_reason_name(merge(spry_limit, spry_stagnation, i == 0))
      !$omp critical
      seen(3) = options%text()
      !$omp end critical
      has_own_strings = all(stats == [spry_ok, spry_ok, spry_err_argument]) .and. &
                        index(seen(1), trim(methods(i))) > 0 .and. seen(2) == reasons(i) .and. &
                        seen(3) == "method=" // trim(methods(i)) // " maxit=1" // repeat("0", 6 * i)
    end function has_own_strings
  end subroutine strings

  !> The smaller team makes threads end, so that a leak checker sees what they leave.
  subroutine copies()
    integer, parameter :: teams(2) = [12, 2]
    integer :: k, t, totals(maxval(teams))

    do t = 1, size(teams)
      totals = 0
      !$omp parallel do num_threads(teams(t))
      do k = 1, teams(t)
        totals(k) = repeated_sum(k)
      end do
      call check(all(totals(:teams(t)) == 2000 * [(k, k=1, teams(t))]), HERE)
    end do
  end subroutine copies

  !> The team's threads make nothing, and end when the next team is smaller.
  subroutine handing_over()
    integer, parameter :: team = 12
    type(spry_context) :: ctx(team)
    type(spry_vec) :: x(team)
    type(spry_counters) :: counters
    integer :: k, holders(team)

    do k = 1, team
      call ctx(k)%create()
      call x(k)%create(ctx(k), k)
    end do
    !$omp parallel do num_threads(team)
    do k = 1, team
      call x(k)%free()
    end do
    !$omp parallel do num_threads(2) private(counters)
    do k = 1, team
      counters = ctx(k)%counters()
      holders(k) = int(counters%holders)
    end do
    call check(all(holders == 0), HERE)
  end subroutine handing_over

  integer function repeated_sum(term)
    integer, intent(in) :: term
    type(spry_context) :: ctx
    type(spry_vec) :: x, y, z
    integer :: i

    call ctx%create()
    call x%create(ctx, [real(term, real64)])
    call y%create(ctx, 1)
    do i = 1, 2000
      z = y
      call z%axpby(1, x)
      y = z
    end do
    repeated_sum = nint(y%norm1())
  end function repeated_sum

end module thread_tests
