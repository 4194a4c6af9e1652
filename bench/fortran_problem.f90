!> The problem that the Fortran benchmarks share, and its SpMV and solve through the C calls.
module fortran_problem
  use, intrinsic :: iso_c_binding, only: c_ptr
  use, intrinsic :: iso_fortran_env, only: real64
  use spry
  use spry_c, only: raw_report, spry_solve, spry_spmv
  implicit none
  private
  public :: set_up, multiply_in_c, solve_in_c, require, row_starts

  integer, parameter, public :: iterations = 50

  type(spry_context), public :: ctx
  type(spry_mat), public :: a
  type(spry_vec), public :: b, x
  type(spry_solver), public :: solver

contains

  !> On the matrix that the command line names.
  subroutine set_up()
    character(4096) :: source
    type(spry_options) :: options

    if (command_argument_count() /= 1) error stop "name one matrix, such as gen:star7:128"
    call get_command_argument(1, source)
    call ctx%create()
    call a%read(ctx, source, spry_f64)
    call b%create(ctx, a%cols())
    call b%fill(1)
    call x%create(ctx, a%rows())
    call options%set("method", "cg")
    call options%set("precond", "jacobi")
    call options%set("rtol", 0)
    call options%set("maxit", iterations)
    call solver%create(a, options)
    print "(a, ' on ', a)", trim(source), ctx%device()
  end subroutine set_up

  subroutine multiply_in_c(repeats)
    integer, intent(in) :: repeats
    type(c_ptr) :: c_a, c_b, c_x
    integer :: i

    c_a = a%c_handle()
    c_b = b%c_handle()
    c_x = x%c_handle()
    do i = 1, repeats
      call require(spry_spmv(spry_op_n, 1.0_real64, c_a, c_b, 0.0_real64, c_x) == spry_ok)
    end do
    call ctx%wait()
  end subroutine multiply_in_c

  subroutine solve_in_c(repeats)
    integer, intent(in) :: repeats
    type(raw_report) :: report
    integer :: i

    do i = 1, repeats
      call x%fill(0)
      call require(spry_solve(solver%c_handle(), b%c_handle(), x%c_handle(), report) == spry_ok)
      call require(report%iterations == iterations)
    end do
  end subroutine solve_in_c

  subroutine require(condition)
    logical, intent(in) :: condition

    if (condition) return
    print "(2a)", "a call failed, or a solve ended early. ", spry_last_error()
    error stop 1
  end subroutine require

  !> Where each run of equal indices starts, and where one more would.
  pure function row_starts(rows)
    integer, intent(in) :: rows(:)
    integer, allocatable :: row_starts(:)
    integer :: k, n

    n = size(rows)
    row_starts = [1, pack([(k, k=2, n)], rows(2:) /= rows(:n - 1)), n + 1]
  end function row_starts

end module fortran_problem
