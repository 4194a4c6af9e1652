!> What `use spry` costs over the C calls that it makes, on the same objects.
module fortran_costs
  use, intrinsic :: iso_fortran_env, only: real64
  use fortran_problem, only: a, b, ctx, multiply_in_c, row_starts, set_up, solve_in_c, solver, x
  use fortran_timing, only: compare, now, print_insertion
  use spry
  implicit none
  private
  public :: measure

  integer, parameter :: from_c = 1
  character(*), parameter :: ways(*) = [character(8) :: "C", "use spry"]

contains

  subroutine measure()
    call set_up()
    call compare("product", ways, multiply)
    call compare("solve", ways, solve)
    call time_insertion()
  end subroutine measure

  subroutine multiply(way, repeats)
    integer, intent(in) :: way, repeats
    integer :: i

    if (way == from_c) then
      call multiply_in_c(repeats)
      return
    end if
    do i = 1, repeats
      call a%multiply(b, x)
    end do
    call ctx%wait()
  end subroutine multiply

  subroutine solve(way, repeats)
    integer, intent(in) :: way, repeats
    type(spry_report) :: report
    integer :: i

    if (way == from_c) then
      call solve_in_c(repeats)
      return
    end if
    do i = 1, repeats
      call x%fill(0)
      call solver%solve(b, x, report)
    end do
  end subroutine solve

  !> Into a matrix that has to grow, as when its entries are not counted first.
  subroutine time_insertion()
    integer, allocatable :: rows(:), cols(:), starts(:)
    real(real64), allocatable :: values(:)
    real(real64) :: start, inserted
    type(spry_mat) :: copy
    integer :: i

    call a%get_entries(rows, cols, values)
    allocate (starts, source=row_starts(rows))
    call copy%create(ctx, a%rows(), a%cols())
    start = now()
    do i = 1, size(starts) - 1
      associate (first => starts(i), last => starts(i + 1) - 1)
        call copy%insert(rows(first), cols(first:last), values(first:last))
      end associate
    end do
    inserted = now()
    call copy%assemble()
    call print_insertion(ways(2), size(rows), inserted - start, now() - start)
  end subroutine time_insertion

end module fortran_costs

program fortran
  use fortran_costs, only: measure
  implicit none

  call measure()
end program fortran
