!> What the psb tests share. Errors return; a test fails if it leaves one, or an object, behind.
module psb_fixture
  use harness, only: check
  use psb_base_mod, only: psb_clean_errstack, psb_ctxt_type, psb_err_unit, psb_error, &
                          psb_errstatus_fatal, psb_get_errstatus, psb_set_erract_return, &
                          psb_set_strict
  use psb_device_mod, only: default_context
  use spry, only: spry_context, spry_counters
  implicit none
  private
  public :: set_up, tear_down, check_error, printed_errors, lines_of, backend_is, counters
  public :: is_consolidated

  !> All processes.
  type(psb_ctxt_type), public :: ctxt
  integer, public :: iam, np

contains

  subroutine set_up()
    call psb_set_erract_return()
    call psb_set_strict(.false.)
  end subroutine set_up

  subroutine tear_down()
    type(spry_counters) :: now

    if (psb_errstatus_fatal()) call check(.false., printed_errors())
    call psb_clean_errstack()
    now = counters()
    call check(now%holders == 0, "an object is left behind")
  end subroutine tear_down

  !> The stack must hold an error with this text, and is then cleaned.
  subroutine check_error(text, info, code)
    character(*), intent(in) :: text
    integer, intent(in), optional :: info, code
    character(:), allocatable :: message

    if (present(info)) call check(info /= 0, "info is 0 in spite of: " // text)
    if (present(code)) call check(psb_get_errstatus() == code, "another code comes with: " // text)
    message = printed_errors()
    call check(index(message, text) > 0, "expected '" // text // "', got '" // message // "'")
    call psb_clean_errstack()
  end subroutine check_error

  function printed_errors() result(text)
    character(:), allocatable :: text
    integer :: usual_unit

    usual_unit = psb_err_unit
    open (newunit=psb_err_unit, status="scratch")
    call psb_error()
    text = lines_of(psb_err_unit)
    psb_err_unit = usual_unit
  end function printed_errors

  !> All that was written to a scratch unit, with a semicolon after each line. It closes the unit.
  function lines_of(unit) result(text)
    integer, intent(in) :: unit
    character(:), allocatable :: text
    character(1024) :: line
    integer :: status

    text = ""
    rewind (unit)
    do
      read (unit, "(a)", iostat=status) line
      if (status /= 0) exit
      call append(trim(line))
    end do
    close (unit)
  contains
    !> In the loop itself, flang would keep each temporary on the stack.
    subroutine append(more)
      character(*), intent(in) :: more

      text = text // more // ";"
    end subroutine append
  end function lines_of

  logical function backend_is(name)
    character(*), intent(in) :: name
    type(spry_context), pointer :: context

    context => default_context()
    backend_is = context%backend() == name
  end function backend_is

  !> Whether one rank solves for the others.
  logical function is_consolidated()
    character(256) :: options

    call get_environment_variable("SPRY_OPTIONS", options)
    is_consolidated = backend_is("cuda") .and. index(options, "consolidate=0") == 0
    is_consolidated = np > 1 .and. (is_consolidated .or. index(options, "consolidate=1") > 0)
  end function is_consolidated

  type(spry_counters) function counters()
    type(spry_context), pointer :: context

    context => default_context()
    counters = context%counters()
  end function counters

end module psb_fixture
