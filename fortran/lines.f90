!> Lines of a formatted unit, whose lengths are not known in advance.
module spry_lines
  use, intrinsic :: iso_fortran_env, only: iostat_eor
  implicit none
  private

  integer, parameter :: most_characters = 16 * 2**20, too_long = 1

  !> The first `length` characters of `room` are lines, each with a newline at its end.
  type, public :: line_buffer
    character(:), allocatable :: room
    integer :: length = 0
  contains
    procedure :: read_line
  end type line_buffer

contains

  !> Adds the unit's next line. `status` and `cause` are those of a read. With iostat_end the line
  !> is what followed the unit's last newline, which is mostly nothing.
  subroutine read_line(buffer, unit, status, cause)
    class(line_buffer), intent(inout) :: buffer
    integer, intent(in) :: unit
    integer, intent(out) :: status
    character(256), intent(inout) :: cause
    character(256) :: piece
    integer :: count

    do
      count = 0
      read (unit, "(a)", advance="no", size=count, iostat=status, iomsg=cause) piece
      call append(buffer, piece(:count))
      if (status /= 0 .or. buffer%length > most_characters) exit
    end do
    if (status == iostat_eor) status = 0
    if (buffer%length > most_characters) then
      status = too_long
      cause = "the text passes the limit of 16 MiB"
    end if
    call append(buffer, new_line(""))
  end subroutine read_line

  subroutine append(buffer, text)
    type(line_buffer), intent(inout) :: buffer
    character(*), intent(in) :: text
    integer :: last

    last = buffer%length + len(text)
    if (.not. allocated(buffer%room)) buffer%room = ""
    if (len(buffer%room) < last) buffer%room = buffer%room // repeat(" ", last)
    buffer%room(buffer%length + 1:last) = text
    buffer%length = last
  end subroutine append

end module spry_lines
