!> Reading a namelist group whose names are not known in advance, which Fortran's own read cannot.
module spry_namelists
  use, intrinsic :: iso_fortran_env, only: iostat_end
  use spry_errors, only: lower_case
  use spry_lines, only: line_buffer
  implicit none
  private
  public :: namelist_reader

  character, parameter :: tab = achar(9), newline = achar(10), carriage_return = achar(13)
  character(*), parameter :: blanks = " " // tab // newline // carriage_return
  character(*), parameter :: byte_order_mark = char(239) // char(187) // char(191)

  type :: namelist_reader
    private
    character(:), allocatable :: text
    integer :: at = 1
    character(:), allocatable, public :: problem !< Allocated once something has gone wrong.
  contains
    procedure :: load, find_group, next_item, line
  end type namelist_reader

contains

  !> Takes the rest of a formatted unit. Returns whether it could.
  logical function load(reader, unit)
    class(namelist_reader), intent(out) :: reader
    integer, intent(in) :: unit
    type(line_buffer) :: lines
    character(256) :: cause
    integer :: status

    status = 0
    do while (status == 0)
      call lines%read_line(unit, status, cause)
    end do
    reader%text = lines%room(:lines%length)
    if (index(reader%text, byte_order_mark) == 1) reader%at = len(byte_order_mark) + 1
    load = status == iostat_end
    if (.not. load) reader%problem = trim(cause)
  end function load

  !> A group starts a line, or follows another group. All other text is ignored.
  subroutine find_group(reader, group)
    class(namelist_reader), intent(inout) :: reader
    character(*), intent(in) :: group

    do
      call skip(reader, blanks)
      if (reader%at > len(reader%text)) exit
      if (.not. takes(reader, "&$")) then
        call skip_line(reader)
      else if (takes_word(reader, group)) then
        return
      else
        call skip_group(reader)
      end if
    end do
    reader%problem = "there is no group &" // trim(group)
  end subroutine find_group

  !> Returns false at the group's end, or on a problem. Numbers and logicals come as C spells them.
  logical function next_item(reader, name, value) result(is_found)
    class(namelist_reader), intent(inout) :: reader
    character(:), allocatable, intent(out) :: name, value

    is_found = .false.
    do
      call skip(reader, blanks // ",;")
      if (takes_end(reader)) return
      if (reader%at > len(reader%text) .or. is_next(reader, "&$")) then
        reader%problem = "the group has no / to end it"
        return
      end if
      call take_word(reader, name)
      call skip(reader, blanks)
      if (name == "") then
        reader%problem = "a name is missing before " // reader%text(reader%at:reader%at)
      else if (.not. takes(reader, "=")) then
        reader%at = index(reader%text(:reader%at - 1), name, back=.true.)
        reader%problem = "'" // name // "' is not followed by ="
      else
        call take_value(reader, value)
      end if
      if (allocated(reader%problem)) return
      if (allocated(value)) exit
    end do
    is_found = .true.
  end function next_item

  !> The line that the reader has come to.
  integer function line(reader)
    class(namelist_reader), intent(in) :: reader
    integer :: i

    line = 1 + count([(reader%text(i:i) == newline, i=1, min(reader%at, len(reader%text) - 1) - 1)])
  end function line

  !> A null value, as in `rtol=,`, is left unallocated: it changes nothing. Lists get commas.
  subroutine take_value(reader, value)
    type(namelist_reader), intent(inout) :: reader
    character(:), allocatable, intent(out) :: value
    character(:), allocatable :: rest
    integer, parameter :: most_numbers = 99
    integer :: first, last, k

    call skip(reader, blanks)
    first = reader%at
    if (is_next(reader, "'""")) then
      last = first + scan(reader%text(first + 1:), reader%text(first:first) // newline)
      if (reader%text(last:last) == newline) then
        reader%problem = "a quote is not closed"
        return
      end if
      value = trim(c_spelling(lower_case(adjustl(reader%text(first + 1:last - 1)))))
      reader%at = last + 1
    else if (.not. is_next(reader, ",;/&$") .and. first <= len(reader%text)) then
      call take_word(reader, value)
      value = trim(c_spelling(lower_case(value)))
      do k = 0, most_numbers
        last = reader%at
        call skip(reader, blanks // ",")
        if (k == most_numbers .or. .not. is_next(reader, "0123456789")) exit
        call take_word(reader, rest)
        value = value // "," // rest
      end do
      reader%at = last
      if (is_fraction(reader%text(last:))) then
        reader%at = last + 1
        call take_word(reader, rest)
        reader%problem = "'" // value // "/" // rest // "' is not a value: / ends the group"
        return
      end if
      call skip(reader, blanks)
      if (is_next(reader, "=")) then ! that was the next name
        deallocate (value)
        last = first
      end if
      reader%at = last
    end if
  end subroutine take_value

  pure logical function is_fraction(rest)
    character(*), intent(in) :: rest

    is_fraction = index(rest, "/") == 1 .and. scan(rest, "0123456789") == 2
  end function is_fraction

  !> Padded with blanks.
  function c_spelling(value)
    character(*), intent(in) :: value
    character(len(value)) :: c_spelling
    integer :: exponent

    select case (value)
    case ("t", ".t", ".t.", "true", ".true", ".true.")
      c_spelling = "1"
    case ("f", ".f", ".f.", "false", ".false", ".false.")
      c_spelling = "0"
    case default
      c_spelling = value
      exponent = scan(value, "dq")
      if (exponent > 1 .and. verify(trim(value), "0123456789+-.dq") == 0) then
        c_spelling(exponent:exponent) = "e"
      end if
    end select
  end function c_spelling

  subroutine skip_group(reader)
    type(namelist_reader), intent(inout) :: reader

    do
      call skip(reader, blanks)
      if (takes_end(reader)) return
      if (reader%at > len(reader%text) .or. is_next(reader, "&$")) return
      if (is_next(reader, "'""")) then
        reader%at = reader%at + index(reader%text(reader%at + 1:), reader%text(reader%at:reader%at))
      end if
      reader%at = reader%at + 1
    end do
  end subroutine skip_group

  logical function takes_end(reader)
    type(namelist_reader), intent(inout) :: reader
    integer :: start

    start = reader%at
    takes_end = takes(reader, "/")
    if (takes_end) return
    if (takes(reader, "&$")) takes_end = takes_word(reader, "end")
    if (.not. takes_end) reader%at = start
  end function takes_end

  !> Takes the next word, and tells whether it is the one that is wanted, in any letter case.
  logical function takes_word(reader, wanted)
    type(namelist_reader), intent(inout) :: reader
    character(*), intent(in) :: wanted
    character(:), allocatable :: word

    call take_word(reader, word)
    takes_word = lower_case(word) == lower_case(wanted)
  end function takes_word

  subroutine take_word(reader, word)
    type(namelist_reader), intent(inout) :: reader
    character(:), allocatable, intent(out) :: word

    word = reader%text(reader%at:reader%at + scan(reader%text(reader%at:), blanks // ",;=/!&$") - 2)
    reader%at = reader%at + len(word)
  end subroutine take_word

  !> Passes over these characters, and over comments.
  subroutine skip(reader, characters)
    type(namelist_reader), intent(inout) :: reader
    character(*), intent(in) :: characters

    do
      if (is_next(reader, "!")) then
        call skip_line(reader)
      else if (.not. takes(reader, characters)) then
        return
      end if
    end do
  end subroutine skip

  !> The text ends with a newline.
  subroutine skip_line(reader)
    type(namelist_reader), intent(inout) :: reader

    reader%at = reader%at + index(reader%text(reader%at:), newline)
  end subroutine skip_line

  logical function takes(reader, characters)
    type(namelist_reader), intent(inout) :: reader
    character(*), intent(in) :: characters

    takes = is_next(reader, characters)
    if (takes) reader%at = reader%at + 1
  end function takes

  pure logical function is_next(reader, characters)
    type(namelist_reader), intent(in) :: reader
    character(*), intent(in) :: characters

    is_next = scan(reader%text(reader%at:min(reader%at, len(reader%text))), characters) > 0
  end function is_next

end module spry_namelists
