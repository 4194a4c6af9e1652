!> Times several ways of doing one thing, in turns, so that the machine's drift falls on all alike.
module fortran_timing
  use, intrinsic :: iso_fortran_env, only: int64, real64
  implicit none
  private
  public :: now, compare, print_insertion

  abstract interface
    !> Returns once the device has finished.
    subroutine work(way, repeats)
      implicit none
      integer, intent(in) :: way, repeats
    end subroutine work
  end interface

contains

  real(real64) function now()
    integer(int64) :: ticks, rate

    call system_clock(ticks, rate)
    now = real(ticks, real64) / real(rate, real64)
  end function now

  !> Prints each way's median time, and its ratio to the first way's.
  subroutine compare(what, ways, run)
    character(*), intent(in) :: what, ways(:)
    procedure(work) :: run
    integer, parameter :: rounds = 21
    real(real64), parameter :: round_seconds = 0.02_real64
    real(real64) :: times(rounds, size(ways))
    integer :: round, turn, way, repeats(size(ways))

    do way = 1, size(ways)
      call run(way, 1)
      repeats(way) = ceiling(round_seconds / seconds(way, 3))
    end do
    where (2 * repeats > repeats(1)) repeats = repeats(1) ! ways that are close do the same work
    do round = 1, rounds
      do turn = 1, size(ways)
        way = 1 + mod(round + turn, size(ways))
        times(round, way) = seconds(way, repeats(way))
      end do
    end do
    do way = 1, size(ways)
      print "(a, t10, a, t22, f14.2, ' us', f9.3, ' x')", what, trim(ways(way)), &
        1e6_real64 * median(times(:, way)), median(times(:, way)) / median(times(:, 1))
    end do
  contains
    real(real64) function seconds(way, repeats)
      integer, intent(in) :: way, repeats

      seconds = now()
      call run(way, repeats)
      seconds = (now() - seconds) / repeats
    end function seconds
  end subroutine compare

  subroutine print_insertion(way, entries, seconds, with_assembly)
    character(*), intent(in) :: way
    integer, intent(in) :: entries
    real(real64), intent(in) :: seconds, with_assembly

    print "('insert', t10, a, t22, f14.2, ' M entries/s, and ', f0.2, ' with assembly')", way, &
      1e-6_real64 * entries / seconds, 1e-6_real64 * entries / with_assembly
  end subroutine print_insertion

  pure real(real64) function median(values)
    real(real64), intent(in) :: values(:)
    integer :: i

    median = minval(values, [(2 * count(values <= values(i)) > size(values), i=1, size(values))])
  end function median

end module fortran_timing
