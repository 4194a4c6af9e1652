!> Matrix Market and Harwell-Boeing files. Each rank works on its own.
module psb_file_tests
  use, intrinsic :: iso_c_binding, only: c_int
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use harness, only: check, has_gfortran, run
  use psb_base_mod
  use psb_fixture, only: check_error, lines_of
  use psb_util_mod
  implicit none
  private
  public :: run_file_tests

  interface
    integer(c_int) function getpid() bind(c)
      import :: c_int
      implicit none
    end function getpid
  end interface

  character(32) :: path

contains

  subroutine run_file_tests()
    write (path, "('psb_files.', i0, '.tmp')") getpid()
    !@ for s d c z
    call run("files_in_matrix_market_read_back_KK", market_KK)
    call run("files_in_harwell_boeing_read_back_KK", boeing_KK)
    !@ end
    call run("files_follow_each_other_in_a_unit", several)
    call run("a_unit_s_last_line_needs_no_end", unended)
    call run("files_that_are_broken_change_nothing", faults)
    call run("a_value_that_underflows_in_a_file_is_told", underflow)
  end subroutine run_file_tests

  !> A scratch unit at its start. Semicolons end the lines.
  integer function unit_with(text) result(unit)
    character(*), intent(in) :: text
    integer :: first, length

    open (newunit=unit, status="scratch")
    first = 1
    do while (first <= len(text))
      length = index(text(first:) // ";", ";") - 1
      write (unit, "(a)") text(first:first + length - 1)
      first = first + length + 1
    end do
    rewind (unit)
  end function unit_with

  subroutine remove_file()
    integer :: unit

    open (newunit=unit, file=path, status="old")
    close (unit, status="delete")
  end subroutine remove_file

  !@ for s d c z
  !> [1 0 z; 0 2z 0] is written and read.
  type(VALUE_T) function odd_KK() result(z)
    z = KKone / 3
    !@ if c z
    z = z + cmplx(0, 1, VALUE_KIND) / 7
    !@ end
  end function odd_KK

  subroutine make_KK(a)
    type(psb_KKspmat_type), intent(inout) :: a
    integer :: info

    call a%allocate(2, 3, info)
    call a%csput(3, [1, 1, 2], [1, 3, 2], [KKone, odd_KK(), 2 * odd_KK()], 1, 2, 1, 3, info)
    call a%cscnv(info, type="CSC")
  end subroutine make_KK

  logical function is_sample_KK(a) result(is_sample)
    type(psb_KKspmat_type), intent(inout) :: a
    type(VALUE_T), allocatable :: values(:)
    integer, allocatable :: rows(:), columns(:)
    integer :: count, info

    call a%csget(1, 2, count, rows, columns, values, info)
    is_sample = count == 3 .and. a%get_fmt() == "COO" .and. a%get_ncols() == 3
    if (is_sample) is_sample = all(rows(:3) == [1, 1, 2] .and. columns(:3) == [1, 3, 2] .and. &
                                   abs(values(:3) - [KKone, odd_KK(), 2 * odd_KK()]) <= 0)
  end function is_sample_KK

  subroutine market_KK()
    type(psb_KKspmat_type) :: a
    type(psb_lKKspmat_type) :: long
    type(psb_KK_vect_type) :: vector
    type(VALUE_T), allocatable :: list(:), table(:, :)
    type(VALUE_T) :: given(3, 2)
    integer :: i, unit, info

    call make_KK(a)
    call mm_mat_write(a, "a title", info, filename=path)
    call mm_mat_read(long, info, iunit=77, filename=path)
    call check(long%get_nrows() == 2_psb_lpk_, HERE)
    unit = unit_with("")
    call mm_mat_write(long, "a title", info, unit)
    rewind (unit)
    call mm_mat_read(a, info, unit)
    call check(is_sample_KK(a), HERE)
    call check(index(lines_of(unit), " general;% a title;2 3 3;1 1 1") > 0, HERE)

    given = reshape([(i * odd_KK(), i=1, 6)], shape(given))
    call mm_array_write(given, "two columns", info, filename=path)
    call mm_array_read(table, info, filename=path)
    call check(all(shape(table) == [3, 2]) .and. all(abs(table - given) <= 0), HERE)
    call mm_array_read(list, info, filename=path)
    call check_error("the file is 3 x 2", info)
    call mm_array_write(given(2, :), "a section", info, filename=path)
    call mm_array_read(vector, info, filename=path)
    call mm_array_write(vector, "", info, filename=path)
    call mm_array_read(list, info, filename=path)
    call check(size(list) == 2 .and. all(abs(list - given(2, :)) <= 0), HERE)
    call mm_array_write(list(:0), "nothing", info, filename=path)
    call mm_array_read(list, info, filename=path)
    call check(info == 0 .and. size(list) == 0, HERE)
    call remove_file()
  end subroutine market_KK

  subroutine boeing_KK()
    type(psb_KKspmat_type) :: a
    type(psb_lKKspmat_type) :: long
    type(VALUE_T), allocatable :: b(:, :), g(:, :), x(:, :)
    type(VALUE_T) :: values(3)
    character(72) :: title
    character(20) :: formats(3), key, letters
    integer :: unit, sizes(3), pointers(4), rows(3), info

    call make_KK(a)
    values = [odd_KK(), KKone, KKzero]
    call hb_write(a, info, filename=path, key="KEY", rhs=values, g=2 * values, x=3 * values, &
                  mtitle="A title")
    call hb_read(a, info, filename=path, b=b, g=g, x=x, mtitle=title)
    call check(is_sample_KK(a), HERE)
    call check(title == "A title" .and. all(shape(b) == [2, 1]), HERE)
    call check(all(abs([b, g, x] - [values(:2), 2 * values(:2), 3 * values(:2)]) <= 0), HERE)
    call remove_file()

    unit = unit_with("")
    call hb_write(a, info, unit, key="KEY", rhs=values, x=3 * values)
    rewind (unit)
    call hb_read(long, info, unit, g=g, x=x)
    call check(.not. allocated(g) .and. all(abs(x(:, 1) - 3 * values(:2)) <= 0), HERE)

    rewind (unit) ! any Fortran program can read it by its formats
    read (unit, "(72x, a8 // a3, 11x, 3i14 / 2a16, a20 /)") key, letters, sizes, formats
    read (unit, formats(1)) pointers
    read (unit, formats(2)) rows
    read (unit, formats(3)) values
    close (unit)
    call check(key == "KEY" .and. letters(2:) == "RA" .and. all(sizes == [2, 3, 3]), HERE)
    call check(all(pointers == [1, 2, 3, 4]) .and. all(rows == [1, 2, 1]), HERE)
    call check(all(abs(values - [KKone, 2 * odd_KK(), odd_KK()]) <= 0), HERE)
  end subroutine boeing_KK
  !@ end

  subroutine several()
    type(psb_dspmat_type) :: a
    real(real64), allocatable :: table(:, :), list(:)
    character(8) :: rest
    integer :: unit, info

    unit = unit_with("%%MatrixMarket matrix coordinate pattern symmetric;%" // repeat("-", 999) // &
                     ";;3 3 2;1 1;% within;3 1;%%MatrixMarket matrix array real symmetric;2 2;" // &
                     "1;2;3;%%MatrixMarket matrix ARRAY real general;2 1;4;5;the rest")
    call mm_mat_read(a, info, unit)
    call check(a%get_nrows() == 3 .and. a%get_nzeros() == 3, HERE)
    call mm_array_read(table, info, unit)
    call check(all(nint([table]) == [1, 2, 2, 3]), HERE)
    call mm_array_read(list, info, unit)
    call check(all(nint(list) == [4, 5]), HERE)
    read (unit, "(a)") rest
    call check(rest == "the rest", HERE)
    close (unit)
  end subroutine several

  !> Lines are read in pieces, so one that ends with a piece is a case of its own.
  subroutine unended()
    real(real64), allocatable :: list(:)
    integer :: length, unit, info

    do length = 1023, 1025
      open (newunit=unit, file=path, access="stream", status="replace")
      write (unit) "4" // repeat(" ", length - 2) // "5"
      close (unit)
      open (newunit=unit, file=path)
      call mm_array_read(list, info, unit)
      close (unit, status="delete")
      call check(info == 0, HERE)
      if (info == 0) call check(all(nint(list) == [4, 5]), HERE)
    end do
  end subroutine unended

  subroutine faults()
    type(psb_dspmat_type) :: a, none
    real(real64), allocatable :: list(:)
    integer :: unit, info

    call make_d(a)
    call mm_mat_read(a, info, filename=path)
    call check_error("cannot open psb_files.", info)
    call mm_mat_read(a, info, 77)
    call check_error("unit 77 is not open", info)
    unit = unit_with("%%MatrixMarket matrix coordinate real general;2 2 2;1 1 1;3 1 1")
    call mm_mat_read(a, info, unit)
    call check_error(", line 4: the row index 3 is outside", info)
    call hb_read(a, info, unit)
    call check_error("unit ", info)
    close (unit)
    unit = unit_with("%%MatrixMarket matrix array complex general;1 1;1 1")
    allocate (list(5))
    call mm_array_read(list, info, unit)
    call check_error("the file is complex", info)
    close (unit)
    call check(size(list) == 5 .and. a%get_fmt() == "CSC" .and. a%get_nzeros() == 3, HERE)

    if (has_gfortran) then ! flang's own library takes in a whole line, however long
      open (newunit=unit, file="/dev/zero", action="read")
      call mm_mat_read(a, info, unit)
      call check_error("the text passes the limit of 16 MiB", info)
      close (unit)
    end if

    call mm_mat_write(none, "", info, filename=path)
    call check_error("has not been allocated", info)
    call mm_mat_write(a, "", info, filename="no/such/folder")
    call check_error("cannot write no/such/folder", info)
    call hb_write(a, info, filename=path, rhs=[done])
    call check_error("is 1 x 1 where 2 x 1 is needed", info)
    call hb_write(a, info, filename=path, g=[done, done])
    call check_error("needs right-hand sides", info)
    call hb_write(a, info, filename=path)
    open (newunit=unit, file=path, action="read")
    call mm_mat_write(a, "", info, unit)
    call check_error("unit ", info)
    close (unit)
    call remove_file()
  end subroutine faults

  subroutine underflow()
    real(real32), allocatable :: list(:)
    integer :: unit, usual_unit, info

    unit = unit_with("%%MatrixMarket matrix array real general;2 1;1e-60;1")
    usual_unit = psb_err_unit
    open (newunit=psb_err_unit, status="scratch")
    call mm_array_read(list, info, unit)
    call check(index(lines_of(psb_err_unit), "mm_array_read: warning: ") == 1, HERE)
    psb_err_unit = usual_unit
    close (unit)
    call check(info == 0 .and. all(abs(list - [0, 1]) <= 0), HERE)
  end subroutine underflow

end module psb_file_tests
