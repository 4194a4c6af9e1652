!> The frame of the Fortran suites. A suite calls start_tests, then run for each test, then
!> finish_tests. Its arguments are parts of the names to run, or with a leading - to leave out.
module harness
  use, intrinsic :: iso_fortran_env, only: compiler_version, output_unit
  implicit none
  private
  public :: start_tests, run, run_fatal, finish_tests, check, skip

  logical, parameter, public :: has_gfortran = index(compiler_version(), "GCC") == 1

  abstract interface
    subroutine test_body()
      implicit none
    end subroutine test_body
  end interface

  enum, bind(c)
    enumerator :: passed = 1, failed, skipped
  end enum
  character(4), parameter :: labels(3) = ["ok  ", "FAIL", "skip"]

  procedure(test_body), pointer :: set_up => null(), tear_down => null()
  integer :: outcome = passed, totals(3) = 0, own_rank = 0

contains

  !> The two procedures run around each test, and may check. Ranks above 0 print only failures.
  subroutine start_tests(before_each, after_each, rank)
    procedure(test_body), optional :: before_each, after_each
    integer, intent(in), optional :: rank

    if (present(before_each)) set_up => before_each
    if (present(after_each)) tear_down => after_each
    if (present(rank)) own_rank = rank
  end subroutine start_tests

  subroutine run(name, test)
    character(*), intent(in) :: name
    procedure(test_body) :: test

    if (.not. is_chosen(name)) return
    outcome = passed
    if (associated(set_up)) call set_up()
    call test()
    if (associated(tear_down)) call tear_down()
    call record(name)
  end subroutine run

  !> A test that must stop the program and print this text. It runs in a process of its own, so it
  !> suits only a suite that mpirun has not started.
  subroutine run_fatal(name, test, text)
    character(*), intent(in) :: name, text
    procedure(test_body) :: test
    integer :: status

    if (argument(1) == "=" // name) then
      if (associated(set_up)) call set_up()
      call test()
      stop
    end if
    if (.not. is_chosen(name)) return
    outcome = passed
    status = 1
    call execute_command_line("! said=$('" // argument(0) // "' '=" // name // "' 2>&1) && " // &
                              "echo ""$said"" | grep -qF '" // text // "'", exitstat=status)
    call check(status == 0, "expected a stop with: " // text)
    call record(name)
  end subroutine run_fatal

  subroutine finish_tests()
    if (own_rank == 0) print "(i0, ' passed, ', i0, ' failed, ', i0, ' skipped')", totals
    if (totals(failed) > 0 .or. totals(passed) == 0) stop 1
  end subroutine finish_tests

  !> The test goes on after a failure.
  subroutine check(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what

    if (condition) return
    outcome = failed
    print "('  rank ', i0, ': ', a)", own_rank, what
    flush (output_unit)
  end subroutine check

  !> The test should return after this.
  subroutine skip(why)
    character(*), intent(in) :: why

    if (outcome == passed) outcome = skipped
    if (own_rank == 0) print "('  (', a, ')')", why
  end subroutine skip

  subroutine record(name)
    character(*), intent(in) :: name

    totals(outcome) = totals(outcome) + 1
    if (own_rank == 0 .or. outcome == failed) print "(a, 1x, a)", labels(outcome), name
    flush (output_unit)
  end subroutine record

  logical function is_chosen(name)
    character(*), intent(in) :: name
    character(:), allocatable :: word
    logical :: any_named, is_named
    integer :: i

    is_chosen = .false.
    any_named = .false.
    is_named = .false.
    do i = 1, command_argument_count()
      word = argument(i)
      if (index(word, "-") == 1) then
        if (index(name, word(2:)) > 0) return
      else
        any_named = .true.
        is_named = is_named .or. index(name, word) > 0
      end if
    end do
    is_chosen = is_named .or. .not. any_named
  end function is_chosen

  function argument(number) result(word)
    integer, intent(in) :: number
    character(:), allocatable :: word
    integer :: length

    call get_command_argument(number, length=length)
    allocate (character(length) :: word)
    if (length > 0) call get_command_argument(number, word)
  end function argument

end module harness
