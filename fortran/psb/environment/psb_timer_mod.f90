!> Named timers for a program's own use. They read the host's clock, and do not wait for the GPU.
module psb_timer_mod
  use psb_collective_mod, only: psb_max, psb_min, psb_sum
  use psb_const_mod, only: psb_dpk_, psb_out_unit, psb_root_
  use psb_ctxt_mod, only: is_no_rank, psb_ctxt_type, psb_info, psb_wtime
  use psb_error_mod, only: complain
  use spry_errors, only: decimal
  use spry_arguments, only: given_or, is_set
  implicit none
  private
  public :: psb_init_timers, psb_get_timer_idx, psb_tic, psb_toc, psb_print_timers

  type :: timer
    character(40) :: name = ""
    integer :: calls = 0
    real(psb_dpk_) :: seconds = 0, started = 0
    logical :: is_running = .false.
  end type timer

  type(timer), allocatable :: timers(:)
  integer :: named = 0

contains

  !> Zeroes all timers. Those that have been named keep their numbers.
  subroutine psb_init_timers(ntimers)
    integer, intent(in), optional :: ntimers

    call provide(0)
    if (present(ntimers)) call provide(ntimers)
    timers%calls = 0
    timers%seconds = 0
    timers%is_running = .false.
  end subroutine psb_init_timers

  subroutine provide(count)
    integer, intent(in) :: count

    if (.not. allocated(timers)) allocate (timers(0))
    if (count > size(timers)) timers = [timers, spread(timer(), 1, count - size(timers))]
  end subroutine provide

  integer function psb_get_timer_idx(string) result(idx)
    character(*), intent(in), optional :: string

    named = named + 1
    idx = named
    call provide(idx)
    if (present(string)) timers(idx)%name = string
  end function psb_get_timer_idx

  logical function is_no_timer(name, idx)
    character(*), intent(in) :: name
    integer, intent(in) :: idx

    call provide(0)
    is_no_timer = idx < 1 .or. idx > size(timers)
    if (is_no_timer) call complain(name, "there is no timer " // decimal(idx))
  end function is_no_timer

  subroutine psb_tic(idx)
    integer, intent(in) :: idx

    if (is_no_timer("psb_tic", idx)) return
    timers(idx)%is_running = .true.
    timers(idx)%started = psb_wtime()
  end subroutine psb_tic

  subroutine psb_toc(idx)
    integer, intent(in) :: idx

    if (is_no_timer("psb_toc", idx)) return
    if (.not. timers(idx)%is_running) return
    timers(idx)%seconds = timers(idx)%seconds + (psb_wtime() - timers(idx)%started)
    timers(idx)%calls = timers(idx)%calls + 1
    timers(idx)%is_running = .false.
  end subroutine psb_toc

  !> Each process, or `proc` alone, prints the timers that it has used. With `global` the call is
  !> collective, and `proc` or the root prints the least, mean and most time over the processes.
  subroutine psb_print_timers(ctxt, idx, proc, global, iout)
    type(psb_ctxt_type), intent(in) :: ctxt
    integer, intent(in), optional :: idx, proc, iout
    logical, intent(in), optional :: global
    integer :: iam, np, printer, unit, count, i
    logical :: is_global

    call psb_info(ctxt, iam, np)
    if (iam < 0) return
    is_global = is_set(global)
    printer = merge(psb_root_, iam, is_global)
    if (present(proc)) printer = merge(proc, printer, proc /= -1)
    if (is_no_rank("psb_print_timers", ctxt, "proc", printer)) return
    unit = given_or(psb_out_unit, iout)

    call provide(0)
    count = size(timers)
    if (is_global) call psb_max(ctxt, count)
    call provide(count)
    if (present(idx)) then
      if (.not. is_no_timer("psb_print_timers", idx)) call print_timer(idx)
    else
      do i = 1, count
        call print_timer(i)
      end do
    end if

  contains

    subroutine print_timer(number)
      integer, intent(in) :: number
      real(psb_dpk_) :: seconds(3)
      integer :: calls

      seconds = timers(number)%seconds
      calls = timers(number)%calls
      if (is_global) then
        call psb_max(ctxt, calls)
        call psb_min(ctxt, seconds(1))
        call psb_sum(ctxt, seconds(2))
        call psb_max(ctxt, seconds(3))
        seconds(2) = seconds(2) / np
      end if
      if (iam /= printer .or. (calls == 0 .and. .not. present(idx))) return
      write (unit, "('timer ', i3, 1x, a, i10, ' calls,')", advance="no") &
        number, timers(number)%name, calls
      if (is_global) then
        write (unit, "(3es11.3, ' s least, mean and most')") seconds
      else
        write (unit, "(es11.3, ' s on rank ', i0)") seconds(1), iam
      end if
    end subroutine print_timer
  end subroutine psb_print_timers

end module psb_timer_mod
