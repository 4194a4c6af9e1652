!> What the tests of `use spry` share. Each gets a fresh context, and fails if it leaves an object.
module fixture
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use harness, only: check
  use spry
  implicit none
  private
  public :: ctx, fresh_context, check_for_leaks, check_error, holds, has_device, live_objects
  public :: small_matrix, small_dense, text_of, write_text, scratch_path

  type(spry_context) :: ctx

  !> Symmetric and positive definite, with 7 entries.
  integer, parameter :: small_dense(3, 3) = reshape([4, -1, 0, -1, 5, -2, 0, -2, 6], [3, 3])

  !> Whether a vector has just these elements.
  interface holds
    !@ for s d c z i l
    module procedure holds_KK
    !@ end
  end interface holds

contains

  subroutine fresh_context()
    call ctx%create()
  end subroutine fresh_context

  subroutine check_for_leaks()
    type(spry_counters) :: now

    call ctx%wait()
    now = ctx%counters()
    call check(now%holders == 0 .and. now%host%bytes == 0 .and. now%device%bytes == 0, &
               "an object was left behind")
    call ctx%free()
  end subroutine check_for_leaks

  integer function live_objects()
    type(spry_counters) :: now

    now = ctx%counters()
    live_objects = int(now%holders)
  end function live_objects

  logical function has_device()
    has_device = ctx%backend() /= "host"
  end function has_device

  subroutine check_error(stat, text, where)
    integer, intent(in) :: stat
    character(*), intent(in) :: text, where
    character(:), allocatable :: message

    message = spry_last_error()
    call check(stat /= spry_ok, where // ": no error, in place of: " // text)
    call check(index(message, text) > 0, where // ": '" // message // "' lacks '" // text // "'")
  end subroutine check_error

  !@ for s d c z i l
  logical function holds_KK(x, values) result(holds)
    type(spry_vec), intent(in) :: x
    type(VALUE_T), intent(in) :: values(:)
    type(VALUE_T) :: stored(size(values))

    holds = x%size() == size(values)
    if (.not. holds) return
    call x%store(stored)
    holds = all(100000 * abs(stored - values) <= abs(values))
  end function holds_KK
  !@ end

  subroutine small_matrix(a, type)
    type(spry_mat), intent(inout) :: a
    integer, intent(in), optional :: type
    type(spry_mat) :: whole

    call a%from_coo(ctx, 3, 3, [1, 1, 2, 2, 2, 3, 3], [1, 2, 1, 2, 3, 2, 3], &
                    real(pack(small_dense, small_dense /= 0), real64))
    if (.not. present(type)) return
    call a%cast(type, whole)
    call a%share(whole)
  end subroutine small_matrix

  !> A file of this process's own, which text_of removes.
  function scratch_path() result(path)
    character(:), allocatable :: path
    character(12) :: digits

    interface
      integer(c_int) function getpid() bind(c)
        use, intrinsic :: iso_c_binding, only: c_int
        implicit none
      end function getpid
    end interface

    write (digits, "(i0)") getpid()
    path = "fortran-test-" // trim(digits) // ".tmp"
  end function scratch_path

  subroutine write_text(text)
    character(*), intent(in) :: text
    integer :: unit

    open (newunit=unit, file=scratch_path(), access="stream", action="write", status="replace")
    write (unit) text
    close (unit)
  end subroutine write_text

  function text_of(path) result(text)
    character(*), intent(in) :: path
    character(:), allocatable :: text
    integer :: unit, length

    open (newunit=unit, file=path, access="stream", action="read", status="old")
    inquire (unit, size=length)
    allocate (character(length) :: text)
    read (unit) text
    close (unit, status="delete")
  end function text_of

end module fixture
