!> What `use spry` costs over the C calls that it makes, on the same objects.
module fortran_costs
  use, intrinsic :: iso_c_binding, only: c_ptr
  use, intrinsic :: iso_fortran_env, only: real64
  use fortran_timing, only: compare, now
  use spry
  use spry_c, only: raw_report, spry_solve, spry_spmv
  implicit none
  private
  public :: measure

  integer, parameter :: from_c = 1
  character(*), parameter :: ways(*) = [character(8) :: "C", "use spry"]

  type(spry_context) :: ctx
  type(spry_mat) :: a
  type(spry_vec) :: b, x
  type(spry_solver) :: solver

contains

  subroutine measure(source)
    character(*), intent(in) :: source

    call ctx%create()
    call a%read(ctx, source, spry_f64)
    call b%create(ctx, a%cols())
    call b%fill(1)
    call x%create(ctx, a%rows())
    call solver%create(a, "method=cg precond=jacobi maxit=50")
    print "(a, ' on ', a)", trim(source), ctx%device()
    call compare("product", ways, multiply)
    call compare("solve", ways, solve)
    call time_insertion()
  end subroutine measure

  subroutine multiply(way, repeats)
    integer, intent(in) :: way, repeats
    type(c_ptr) :: c_a, c_b, c_x
    integer :: i

    c_a = a%c_handle()
    c_b = b%c_handle()
    c_x = x%c_handle()
    do i = 1, repeats
      if (way == from_c) then
        call require_ok(spry_spmv(spry_op_n, 1.0_real64, c_a, c_b, 0.0_real64, c_x))
      else
        call a%multiply(b, x)
      end if
    end do
    call ctx%wait()
  end subroutine multiply

  subroutine solve(way, repeats)
    integer, intent(in) :: way, repeats
    type(raw_report) :: c_report
    type(spry_report) :: report
    integer :: i

    do i = 1, repeats
      call x%fill(0)
      if (way == from_c) then
        call require_ok(spry_solve(solver%c_handle(), b%c_handle(), x%c_handle(), c_report))
      else
        call solver%solve(b, x, report)
      end if
    end do
    call ctx%wait()
  end subroutine solve

  !> Into a matrix that has to grow, as when its entries are not counted first.
  subroutine time_insertion()
    integer, allocatable :: rows(:), cols(:)
    real(real64), allocatable :: values(:)
    real(real64) :: start, inserted, millions
    type(spry_mat) :: copy
    integer :: first, last

    call a%get_entries(rows, cols, values)
    call copy%create(ctx, a%rows(), a%cols())
    start = now()
    first = 1
    do last = 1, size(rows)
      if (last < size(rows)) then
        if (rows(last + 1) == rows(last)) cycle
      end if
      call copy%insert(rows(last), cols(first:last), values(first:last))
      first = last + 1
    end do
    inserted = now()
    call copy%assemble()
    millions = size(rows) / 1e6_real64
    print "('insert', t10, 'use spry', t22, f14.2, ' M entries/s, and ', f0.2, ' with assembly')", &
      millions / (inserted - start), millions / (now() - start)
  end subroutine time_insertion

  subroutine require_ok(status)
    integer, intent(in) :: status

    if (status == spry_ok) return
    print "(a)", spry_last_error()
    error stop 1
  end subroutine require_ok

end module fortran_costs

program fortran
  use fortran_costs, only: measure
  implicit none
  character(4096) :: source

  if (command_argument_count() /= 1) error stop "usage: bench/fortran MATRIX, such as gen:star7:128"
  call get_command_argument(1, source)
  call measure(source)
end program fortran
