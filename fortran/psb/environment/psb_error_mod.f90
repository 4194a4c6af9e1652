!> The process's stack of errors, and the action that a failing call takes.
!>
!> A psb procedure reports through the last six public names, which programs do not see:
!>
!>     if (halted(info)) return
!>     if (n < 0) call complain("psb_name", "n is negative", info)
!>     if (info /= 0) return
!>     call x%resize(n, stat=stat)
!>     if (failed("psb_name", stat, info)) return
!>
!> Both take the action at once. So when one psb procedure calls another, it only passes `info` on.
module psb_error_mod
  use, intrinsic :: iso_fortran_env, only: int64
  use mpi_f08, only: mpi_abort, mpi_comm_rank, mpi_comm_world, mpi_finalized, mpi_initialized
  use psb_const_mod, only: psb_act_abort_, psb_act_print_, psb_act_ret_, psb_err_alloc_dealloc_, &
                           psb_err_from_subroutine_, psb_err_unit, psb_out_unit, psb_success_
  use spry_c, only: lock => spry_fortran_lock, unlock => spry_fortran_unlock
  use spry_errors, only: decimal
  use spry, only: spry_err_memory, spry_last_error, spry_ok
  use spry_arguments, only: given_or
  implicit none
  private
  public :: psb_errpush, psb_error, psb_error_handler, psb_clean_errstack
  public :: psb_errstatus_fatal, psb_get_errstatus, psb_erractionsave, psb_erractionrestore
  public :: psb_set_erract_return, psb_set_erract_print, psb_set_erract_abort
  public :: psb_set_errverbosity, psb_set_debug_level, psb_set_strict
  public :: end_run, mpi_is_running
  public :: halted, complain, failed, tolerate, is_news, is_strict

  !@ interface psb_error print_errors
  !@ interface psb_error_handler take_action

  type :: error
    character(:), allocatable :: text
    type(error), pointer :: next => null()
  end type error

  type(error), pointer :: first => null(), last => null(), first_unprinted => null()
  integer :: first_code = psb_success_
  integer :: action = psb_act_abort_, verbosity = 1, debug_level = 0
  logical, allocatable :: strict

contains

  subroutine psb_errpush(err_c, r_name, a_err, i_err, l_err)
    integer, intent(in) :: err_c
    character(*), intent(in) :: r_name
    character(*), intent(in), optional :: a_err
    integer, intent(in), optional :: i_err(:)
    integer(int64), intent(in), optional :: l_err(:)
    type(error), pointer :: new

    call lock()
    allocate (new)
    new%text = "error " // decimal(err_c) // " in " // trim(r_name)
    if (present(a_err)) new%text = new%text // ": " // trim(a_err)
    if (present(i_err)) new%text = new%text // numbers(int(i_err, int64))
    if (present(l_err)) new%text = new%text // numbers(l_err)
    if (debug_level > 0) call say("recorded " // new%text)

    if (associated(first)) then
      last%next => new
    else
      first => new
      first_code = merge(err_c, psb_err_from_subroutine_, err_c /= psb_success_)
    end if
    last => new
    if (.not. associated(first_unprinted)) first_unprinted => new
    call unlock()
  end subroutine psb_errpush

  pure function numbers(values) result(text)
    integer(int64), intent(in) :: values(:)
    character(:), allocatable :: text
    integer :: i

    text = ""
    do i = 1, size(values)
      text = text // merge(":", ",", i == 1) // " " // decimal(values(i))
    end do
  end function numbers

  subroutine psb_clean_errstack()
    do while (associated(first))
      last => first
      first => first%next
      deallocate (last)
    end do
    first_unprinted => null()
    first_code = psb_success_
  end subroutine psb_clean_errstack

  logical function psb_errstatus_fatal()
    psb_errstatus_fatal = first_code /= psb_success_
  end function psb_errstatus_fatal

  !> The code of the first error on the stack.
  integer function psb_get_errstatus()
    psb_get_errstatus = first_code
  end function psb_get_errstatus

  !> No error is printed twice. The oldest is the cause, and the others tell how it came up.
  subroutine print_errors()
    do while (associated(first_unprinted))
      call say(first_unprinted%text)
      first_unprinted => first_unprinted%next
      if (verbosity <= 1) first_unprinted => null()
    end do
  end subroutine print_errors

  subroutine say(text)
    character(*), intent(in) :: text
    integer :: rank

    rank = 0
    if (mpi_is_running()) call mpi_comm_rank(mpi_comm_world, rank)
    write (psb_err_unit, "('psb, on process ', i0, ': ', a)") rank, text
    flush (psb_err_unit)
  end subroutine say

  subroutine take_action(err_act)
    integer, intent(in) :: err_act

    call psb_erractionrestore(err_act)
    if (err_act /= psb_act_ret_) call print_errors()
    if (err_act == psb_act_abort_) call end_run(1)
  end subroutine take_action

  subroutine end_run(code)
    integer, intent(in) :: code
    logical :: is_open

    inquire (psb_out_unit, opened=is_open)
    if (is_open) flush (psb_out_unit)
    if (mpi_is_running()) call mpi_abort(mpi_comm_world, code)
    stop 1
  end subroutine end_run

  logical function mpi_is_running()
    logical :: has_begun, has_ended

    call mpi_initialized(has_begun)
    call mpi_finalized(has_ended)
    mpi_is_running = has_begun .and. .not. has_ended
  end function mpi_is_running

  subroutine psb_erractionsave(err_act)
    integer, intent(out) :: err_act

    err_act = action
    action = psb_act_ret_
  end subroutine psb_erractionsave

  subroutine psb_erractionrestore(err_act)
    integer, intent(in) :: err_act

    action = err_act
  end subroutine psb_erractionrestore

  !@ for NAME:ACT in return:ret print:print abort:abort
  subroutine psb_set_erract_NAME()
    action = psb_act_ACT_
  end subroutine psb_set_erract_NAME
  !@ end

  subroutine psb_set_errverbosity(v)
    integer, intent(in) :: v

    verbosity = v
  end subroutine psb_set_errverbosity

  !> Above 0, each error is printed as it is recorded, whatever the action.
  subroutine psb_set_debug_level(level)
    integer, intent(in) :: level

    debug_level = level
  end subroutine psb_set_debug_level

  !> Makes errors of what `tolerate` would only warn of.
  subroutine psb_set_strict(val)
    logical, intent(in) :: val

    strict = val
  end subroutine psb_set_strict

  logical function is_strict()
    character(8) :: setting

    if (.not. allocated(strict)) then
      call get_environment_variable("SPRY_PSB_STRICT", setting)
      strict = setting /= "" .and. setting /= "0"
    end if
    is_strict = strict
  end function is_strict

  !> Begins a call, which does nothing while an error is on the stack. It always sets `info`.
  logical function halted(info)
    integer, intent(out) :: info

    halted = first_code /= psb_success_
    info = merge(psb_err_from_subroutine_, psb_success_, halted)
  end function halted

  !> Records an error, whose code is psb_err_from_subroutine_ by default, and takes the action.
  subroutine complain(name, cause, info, code)
    character(*), intent(in) :: name, cause
    integer, intent(out), optional :: info
    integer, intent(in), optional :: code
    integer :: chosen

    chosen = given_or(psb_err_from_subroutine_, code)
    if (present(info)) info = chosen
    call lock()
    call psb_errpush(chosen, name, cause)
    call take_action((action))
    call unlock()
  end subroutine complain

  !> For what PSBLAS passes over in silence, and programs may do often and on purpose. It is an
  !> error under strictness, and else gets one warning for each flag `has_warned`.
  subroutine tolerate(name, cause, has_warned, info)
    character(*), intent(in) :: name, cause
    logical, intent(inout) :: has_warned
    integer, intent(inout) :: info

    if (is_strict()) then
      call complain(name, cause, info)
    else if (.not. has_warned) then
      call say("warning in " // name // ": " // cause // " (this warning is given only once)")
      has_warned = .true.
    end if
  end subroutine tolerate

  !> Whether `tolerate` would say anything, so that a loop need not word a cause in vain.
  logical function is_news(has_warned)
    logical, intent(in) :: has_warned

    is_news = is_strict() .or. .not. has_warned
  end function is_news

  !> Complains of Spry's latest error, unless `stat` is success. It always sets `info`.
  logical function failed(name, stat, info, code)
    character(*), intent(in) :: name
    integer, intent(in) :: stat
    integer, intent(out), optional :: info
    integer, intent(in), optional :: code

    failed = stat /= spry_ok
    if (stat == spry_err_memory) then
      call complain(name, spry_last_error(), info, psb_err_alloc_dealloc_)
    else if (failed) then
      call complain(name, spry_last_error(), info, code)
    else if (present(info)) then
      info = psb_success_
    end if
  end function failed

end module psb_error_mod
