!> Options that are set by name, or read from a namelist. Only C's table knows their names.
module spry_option_lists
  use spry_common
  use spry_namelists, only: namelist_reader
  implicit none
  private
  public :: spry_options, spry_option, spry_describe_options, option_text

  type :: spry_options
    private
    character(:), allocatable :: words
  contains
    procedure :: set, text
    !@ generic read read_path read_unit
  end type spry_options

  type :: spry_option
    character(:), allocatable :: name, default_value, help
    character(:), allocatable :: accepts !< The choices or the range, in words.
  end type spry_option

contains

  !> The value is a word, a number or a logical. A later value replaces an earlier one. An inner
  !> solver's option is `coarse.method` or, as namelists spell a component, `coarse%method`.
  subroutine set(options, name, value, stat)
    class(spry_options), intent(inout) :: options
    character(*), intent(in) :: name
    class(*), intent(in) :: value
    integer, intent(out), optional :: stat
    character(:), allocatable :: word
    integer :: status, i

    call spell(value, word)
    word = lower_case(trim(adjustl(name)) // "=" // word)
    do i = 1, index(word, "=")
      if (word(i:i) == "%") word(i:i) = "."
    end do
    if (index(word, " ") > 0) call object_that("'" // word // "' is more than one word")
    if (refuses("spry_options_set", stat)) return
    status = spry_fortran_check_options(to_c("spry_options_set"), to_c(word))
    call finish(status, stat)
    if (status /= spry_ok) return
    if (allocated(options%words)) word = trim(adjustl(options%words // " " // word))
    options%words = word
  end subroutine set

  !> Sets the options in a namelist group, by default &spry. After an error none has changed.
  subroutine read_path(options, path, group, stat)
    class(spry_options), intent(inout) :: options
    character(*), intent(in) :: path
    character(*), intent(in), optional :: group
    integer, intent(out), optional :: stat
    character(len(path) + 200) :: cause
    logical :: is_folder
    integer :: unit, status

    inquire (file=trim(path) // "/.", exist=is_folder)
    if (is_folder) then
      call fail("spry_options_read", spry_err_file, "'" // trim(path) // "' is not a file", stat)
      return
    end if
    open (newunit=unit, file=path, action="read", status="old", iostat=status, iomsg=cause)
    if (status /= 0) then
      if (index(cause, trim(path)) == 0) cause = "'" // trim(path) // "': " // cause
      call fail("spry_options_read", spry_err_file, cause, stat)
      return
    end if
    call read_from(options, unit, trim(path), group, stat)
    close (unit)
  end subroutine read_path

  !> The same from where an open unit stands. It is read to its end.
  subroutine read_unit(options, unit, group, stat)
    class(spry_options), intent(inout) :: options
    integer, intent(in) :: unit
    character(*), intent(in), optional :: group
    integer, intent(out), optional :: stat
    logical :: is_open
    integer :: status

    inquire (unit, opened=is_open, iostat=status)
    if (status == 0 .and. is_open) then
      call read_from(options, unit, "the namelist", group, stat)
    else
      call fail("spry_options_read", spry_err_file, "the unit is not open", stat)
    end if
  end subroutine read_unit

  subroutine read_from(options, unit, source, group, stat)
    class(spry_options), intent(inout) :: options
    integer, intent(in) :: unit
    character(*), intent(in) :: source
    character(*), intent(in), optional :: group
    integer, intent(out), optional :: stat
    type(namelist_reader) :: reader
    type(spry_options) :: found
    character(:), allocatable :: name, value, message
    integer :: status

    if (.not. reader%load(unit)) then
      call fail("spry_options_read", spry_err_file, source // ": " // reader%problem, stat)
      return
    end if
    name = "spry"
    if (present(group)) name = adjustl(group)
    call reader%find_group(name)
    if (allocated(reader%problem)) then
      call fail("spry_options_read", spry_err_parse, source // ": " // reader%problem, stat)
      return
    end if
    if (allocated(options%words)) found%words = options%words
    do while (reader%next_item(name, value))
      call found%set(name, value, status)
      if (status == spry_ok) cycle
      message = last_error()
      reader%problem = message(index(message, ": ") + 2:)
      exit
    end do
    if (allocated(reader%problem)) then
      message = source // ", line " // decimal(reader%line()) // ": " // reader%problem
      call fail("spry_options_read", spry_err_parse, message, stat)
    else
      call move_alloc(found%words, options%words)
      call finish(spry_ok, stat)
    end if
  end subroutine read_from

  !> The name=value words.
  function text(options)
    class(spry_options), intent(in) :: options
    character(:), allocatable :: text

    text = ""
    if (allocated(options%words)) text = options%words
  end function text

  subroutine spell(value, spelling)
    class(*), intent(in) :: value
    character(:), allocatable, intent(out) :: spelling
    character(32) :: digits

    digits = ""
    select type (value)
    type is (character(*))
      spelling = trim(adjustl(value))
      return
    type is (logical)
      digits = merge("1", "0", value)
    !@ for i l
    type is (VALUE_TYPE)
      digits = decimal(value)
    !@ end
    type is (real(real32))
      write (digits, "(es16.7e3)") value
    type is (real(real64))
      write (digits, "(es25.16e3)") value
    class default
      call object_that("an option's value must be a word, an integer, a real or a logical")
    end select
    spelling = trim(adjustl(digits))
  end subroutine spell

  !> What C takes for a string of name=value words, or for a spry_options.
  function option_text(options) result(words)
    class(*), intent(in), optional :: options
    character(:), allocatable :: words

    words = c_null_char
    if (.not. is_given(options)) return
    select type (options)
    type is (character(*))
      words = lower_case(options) // c_null_char
    class is (spry_options)
      if (allocated(options%words)) words = options%words // c_null_char
    class default
      call object_that("the options must be a string or a spry_options")
      words = "?" // c_null_char
    end select
  end function option_text

  subroutine spry_describe_options(table)
    type(spry_option), allocatable, intent(out) :: table(:)
    type(raw_option) :: row
    integer(int64) :: i

    allocate (table(spry_option_count()))
    do i = 1, size(table)
      call finish(spry_option_describe(i - 1, row))
      table(i)%name = from_c(row%name)
      table(i)%default_value = from_c(row%default_value)
      table(i)%help = from_c(row%help)
      table(i)%accepts = trim(from_c(row%accepts))
    end do
  end subroutine spry_describe_options

end module spry_option_lists
