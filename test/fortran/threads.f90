!> Threads that each have their own options and errors.
module thread_tests
  use harness, only: check, run
  use spry
  implicit none
  private
  public :: run_thread_tests

contains

  subroutine run_thread_tests()
    call run("threads_keep_their_strings_apart", strings)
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

end module thread_tests
