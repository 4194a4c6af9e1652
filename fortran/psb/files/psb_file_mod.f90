!> Spry's readers and writers take a path, and psb calls may give a unit. The unit's text then
!> passes through a scratch file with no name, which nothing can leave behind.
module psb_file_mod
  use, intrinsic :: iso_c_binding, only: c_associated, c_int, c_null_ptr, c_ptr
  use, intrinsic :: iso_fortran_env, only: input_unit, int64, iostat_end, output_unit
  use spry_errors, only: decimal, lower_case
  use spry_lines, only: line_buffer
  implicit none
  private

  !> Open it, give `path` to Spry unless there is a `fault`, and close it.
  type, public :: psb_file_type
    character(:), allocatable :: path, fault
    integer, private :: unit = 0
    type(c_ptr), private :: scratch = c_null_ptr
    logical, private :: is_output = .false.
  contains
    procedure :: open_input, open_output, explain
    procedure :: close => close_file
    procedure, private :: choose, copy_lines
  end type psb_file_type

  !> Tells where a Matrix Market file ends, so that a unit can hold several.
  type :: market_extent
    character(:), allocatable :: banner
    logical :: has_sizes = .false.
    integer(int64) :: lines_left = huge(0_int64)
  contains
    procedure :: take_line
  end type market_extent

  interface
    type(c_ptr) function tmpfile() bind(c)
      import :: c_ptr
      implicit none
    end function tmpfile

    integer(c_int) function fileno(stream) bind(c)
      import :: c_int, c_ptr
      implicit none
      type(c_ptr), value :: stream
    end function fileno

    integer(c_int) function fclose(stream) bind(c)
      import :: c_int, c_ptr
      implicit none
      type(c_ptr), value :: stream
    end function fclose
  end interface

contains

  !> Takes one Matrix Market file from a unit, or else all that is left of it.
  subroutine open_input(file, iunit, filename)
    class(psb_file_type), intent(out) :: file
    integer, intent(in), optional :: iunit
    character(*), intent(in), optional :: filename

    call file%choose(input_unit, iunit, filename)
    if (c_associated(file%scratch)) call file%copy_lines()
  end subroutine open_input

  subroutine open_output(file, iunit, filename)
    class(psb_file_type), intent(out) :: file
    integer, intent(in), optional :: iunit
    character(*), intent(in), optional :: filename

    file%is_output = .true.
    call file%choose(output_unit, iunit, filename)
  end subroutine open_output

  !> What was written reaches its unit now, which may leave a fault.
  subroutine close_file(file)
    class(psb_file_type), intent(inout) :: file

    if (.not. c_associated(file%scratch)) return
    if (file%is_output) call file%copy_lines()
    if (fclose(file%scratch) /= 0) file%fault = "cannot close a scratch file"
    file%scratch = c_null_ptr
  end subroutine close_file

  !> Spry's message, with the unit in place of the scratch file.
  function explain(file, message) result(text)
    class(psb_file_type), intent(in) :: file
    character(*), intent(in) :: message
    character(:), allocatable :: text
    integer :: at

    text = message
    if (.not. c_associated(file%scratch)) return
    at = index(text, file%path)
    if (at > 0) text = text(:at - 1) // "unit " // decimal(file%unit) // text(at + len(file%path):)
  end function explain

  !> A file name comes before a unit, and "-" is the standard one.
  subroutine choose(file, standard_unit, iunit, filename)
    class(psb_file_type), intent(inout) :: file
    integer, intent(in) :: standard_unit
    integer, intent(in), optional :: iunit
    character(*), intent(in), optional :: filename
    logical :: is_open
    integer :: status

    file%unit = standard_unit
    if (present(filename)) then
      file%path = trim(adjustl(filename))
      if (file%path /= "-") return
    else if (present(iunit)) then
      file%unit = iunit
    end if
    inquire (file%unit, opened=is_open, iostat=status)
    if (status /= 0 .or. .not. is_open) then
      file%fault = "unit " // decimal(file%unit) // " is not open"
      return
    end if
    file%scratch = tmpfile()
    if (c_associated(file%scratch)) then
      file%path = "/dev/fd/" // decimal(fileno(file%scratch))
    else
      file%fault = "cannot make a scratch file"
    end if
  end subroutine choose

  subroutine copy_lines(file)
    class(psb_file_type), intent(inout) :: file
    type(market_extent) :: extent
    type(line_buffer) :: line
    character(256) :: cause
    logical :: is_last
    integer :: scratch, status

    open (newunit=scratch, file=file%path, status="old", iostat=status, iomsg=cause)
    if (status == 0) then
      do while (status == 0 .and. extent%lines_left > 0)
        line%length = 0
        call line%read_line(merge(scratch, file%unit, file%is_output), status, cause)
        is_last = status == iostat_end .and. line%length > 1
        if (status /= 0 .and. .not. is_last) exit
        associate (text => line%room(:line%length - 1))
          write (merge(file%unit, scratch, file%is_output), "(a)", iostat=status, iomsg=cause) text
          if (.not. file%is_output) call extent%take_line(text)
        end associate
        if (is_last) exit
      end do
      close (scratch)
    end if
    if (status /= 0 .and. status /= iostat_end) then
      file%fault = "unit " // decimal(file%unit) // ": " // trim(cause)
    end if
  end subroutine copy_lines

  !> Whatever it cannot follow runs on to the unit's end, and is Spry's to judge.
  subroutine take_line(extent, line)
    class(market_extent), intent(inout) :: extent
    character(*), intent(in) :: line
    integer(int64) :: sizes(3)
    integer :: first, status

    first = verify(line, " " // achar(9) // achar(13))
    if (first == 0) return
    if (.not. allocated(extent%banner)) extent%banner = lower_case(line)
    if (scan(line(first:first), "%#") > 0) return
    if (extent%has_sizes) then
      extent%lines_left = extent%lines_left - 1
    else if (index(extent%banner, "matrixmarket") > 0) then
      extent%has_sizes = .true.
      sizes = 0
      read (line, *, iostat=status) sizes(:merge(2, 3, index(extent%banner, "array") > 0))
      if (status /= 0 .or. any(sizes < 0 .or. sizes > huge(0))) return
      if (index(extent%banner, "array") == 0) then
        extent%lines_left = sizes(3)
      else if (index(extent%banner, "general") > 0) then
        extent%lines_left = sizes(1) * sizes(2)
      else
        extent%lines_left = sizes(1) * (sizes(1) + 1) / 2
        if (index(extent%banner, "skew") > 0) extent%lines_left = extent%lines_left - sizes(1)
      end if
    end if
  end subroutine take_line

end module psb_file_mod
