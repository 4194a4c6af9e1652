!> Errors, and the strings that carry them.
!>
!> An argument that only Fortran can see to be bad is replaced by one that C refuses, and its
!> `objection` then replaces C's message. So a collective call still fails on all ranks together.
!>
!> Functions work out the length of a string result beforehand where they can. gfortran keeps a
!> deferred one in a static variable of the caller's, which threads share. A function that gives
!> such a length can clash with a program's own names, even if it is private, so it has the prefix.
module spry_errors
  use, intrinsic :: iso_c_binding, only: c_associated, c_char, c_f_pointer, c_null_char, c_ptr, &
                                         c_size_t
  use, intrinsic :: iso_fortran_env, only: error_unit, int32, int64
  use spry_c, only: spry_fortran_set_error, spry_last_error
  use spry_constants, only: spry_err_argument, spry_ok
  implicit none
  private
  public :: last_error, finish, fail, object_that, has_objection, refuses
  public :: to_c, from_c, length_at, decimal, lower_case, upper_case

  !@ interface from_c from_pointer from_array
  !@ interface decimal decimal_*

  character(*), parameter :: suffix = "_complex" !< Of C's calls that take complex scalars.

  character(256) :: objection = ""
  !$omp threadprivate(objection)

  interface
    pure integer(c_size_t) function strlen(text) bind(c)
      import :: c_ptr, c_size_t
      implicit none
      type(c_ptr), value :: text
    end function strlen

    pure type(c_ptr) function strstr(text, part) bind(c)
      import :: c_char, c_ptr
      implicit none
      type(c_ptr), value :: text
      character(kind=c_char), intent(in) :: part(*)
    end function strstr
  end interface

contains

  pure integer function length_at(address)
    type(c_ptr), intent(in) :: address

    length_at = 0
    if (c_associated(address)) length_at = int(strlen(address))
  end function length_at

  pure character(20) function padded(number)
    integer(int64), intent(in) :: number

    write (padded, "(i0)") number
  end function padded

  pure integer function spry_error_length()
    spry_error_length = length_at(spry_last_error())
    if (c_associated(strstr(spry_last_error(), suffix // ":" // c_null_char))) then
      spry_error_length = spry_error_length - len(suffix)
    end if
  end function spry_error_length

  !> The calling thread's latest error, as "call: cause".
  function last_error() result(message)
    character(spry_error_length()) :: message
    character(:), allocatable :: whole
    integer :: twin

    whole = from_c(spry_last_error())
    message = whole
    twin = index(whole, suffix // ":")
    if (twin > 0) message(twin:) = whole(twin + len(suffix):)
  end function last_error

  !> Ends a call: hands its status to `stat`, or without one stops the program on an error.
  subroutine finish(status, stat)
    integer, intent(in) :: status
    integer, intent(out), optional :: stat

    if (present(stat)) stat = status
    if (status == spry_ok) then
      if (.not. has_objection()) return
      call spry_fortran_set_error(to_c("spry"), to_c())
      if (present(stat)) stat = spry_err_argument
    end if
    call raise(is_fatal=.not. present(stat))
  end subroutine finish

  subroutine raise(is_fatal)
    logical, intent(in) :: is_fatal
    character(:), allocatable :: message

    if (has_objection()) then
      message = from_c(spry_last_error())
      call spry_fortran_set_error(to_c(message(:index(message, ":") - 1)), to_c(objection))
      objection = ""
    end if
    if (.not. is_fatal) return
    write (error_unit, "(a)") last_error()
    flush (error_unit)
    error stop 1
  end subroutine raise

  !> Ends a call that never reached C.
  subroutine fail(name, status, cause, stat)
    character(*), intent(in) :: name, cause
    integer, intent(in) :: status
    integer, intent(out), optional :: stat

    call spry_fortran_set_error(to_c(name), to_c(cause))
    call finish(status, stat)
  end subroutine fail

  subroutine object_that(cause)
    character(*), intent(in) :: cause

    if (.not. has_objection()) objection = cause
  end subroutine object_that

  logical function has_objection()
    has_objection = iachar(objection(1:1)) /= iachar(" ")
  end function has_objection

  !> Ends the call if there has been an objection, for arguments that C would not refuse. It is not
  !> for a collective call, in which the other ranks would wait.
  logical function refuses(name, stat)
    character(*), intent(in) :: name
    integer, intent(out), optional :: stat

    refuses = has_objection()
    if (refuses) call fail(name, spry_err_argument, "", stat)
  end function refuses

  !> Drops trailing blanks. Absent text is empty.
  pure function to_c(text)
    character(*), intent(in), optional :: text
    character(:, c_char), allocatable :: to_c

    to_c = c_null_char
    if (present(text)) to_c = trim(text) // c_null_char
  end function to_c

  function from_pointer(address) result(text)
    type(c_ptr), intent(in) :: address
    character(length_at(address)) :: text
    character(kind=c_char), pointer, contiguous :: letters(:)

    if (len(text) == 0) return
    call c_f_pointer(address, letters, [len(text)])
    text = transfer(letters, text)
  end function from_pointer

  !> Padded with blanks.
  pure function from_array(letters) result(text)
    character(kind=c_char), intent(in) :: letters(:)
    character(size(letters)) :: text

    text = transfer(letters, text)
    text(index(text, c_null_char):) = ""
  end function from_array

  !@ for int32 int64
  pure function decimal_II(number) result(digits)
    integer(II), intent(in) :: number
    character(len_trim(padded(int(number, int64)))) :: digits

    digits = padded(int(number, int64))
  end function decimal_II
  !@ end

  !@ for CASE:FROM:TO in lower:A:a upper:a:A
  pure function CASE_case(string) result(recased)
    character(*), intent(in) :: string
    character(len(string)) :: recased
    integer :: i, letter

    recased = string
    do i = 1, len(string)
      letter = iachar(string(i:i)) - iachar("FROM")
      if (letter >= 0 .and. letter < 26) recased(i:i) = achar(iachar("TO") + letter)
    end do
  end function CASE_case
  !@ end

end module spry_errors
