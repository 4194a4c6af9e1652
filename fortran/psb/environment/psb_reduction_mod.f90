!> MPI's type and operation for each psb reduction.
module psb_reduction_mod
  use, intrinsic :: iso_c_binding, only: c_f_pointer, c_ptr
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use mpi_f08, only: mpi_complex, mpi_datatype, mpi_double_complex, mpi_double_precision, &
                     mpi_integer4, mpi_integer8, mpi_op, mpi_op_create, mpi_real, mpi_sum
  implicit none
  private
  public :: find_reduction

  character(*), parameter :: letters = "sdczil"
  type(mpi_datatype), parameter :: datatypes(*) = [mpi_real, mpi_double_precision, mpi_complex, &
                                                   mpi_double_complex, mpi_integer4, mpi_integer8]

contains

  !> MPI has nothing for magnitudes, and leaves open what its maximum makes of NaN. These operations
  !> keep NaN, and do not commute, so that every process settles a tie in favour of the lower rank.
  !> The caller frees any but the sum.
  subroutine find_reduction(name, letter, datatype, op)
    character(*), intent(in) :: name, letter
    type(mpi_datatype), intent(out) :: datatype
    type(mpi_op), intent(out) :: op

    datatype = datatypes(index(letters, letter))
    op = mpi_sum
    !@ for WHICH in max min amx amn
    if (name == "psb_WHICH") call mpi_op_create(by_WHICH, .false., op)
    !@ end
  end subroutine find_reduction
  !@ for WHICH in max min amx amn

  ! allow(missing-intent)
  subroutine by_WHICH(lower, higher, count, datatype)
    type(c_ptr), value :: lower, higher
    integer :: count
    type(mpi_datatype) :: datatype
    integer :: k

    k = findloc(datatypes%mpi_val, datatype%mpi_val, dim=1)
    !@ for s d c z i l
    if (letters(k:k) == "KK") call choose_KK("WHICH", lower, higher, count)
    !@ end
  end subroutine by_WHICH
  !@ end
  !@ for s d c z i l

  subroutine choose_KK(choice, lower, higher, count)
    character(3), intent(in) :: choice
    type(c_ptr), intent(in) :: lower, higher
    integer, intent(in) :: count
    type(VALUE_T), pointer :: a(:), b(:)

    call c_f_pointer(lower, a, [count])
    call c_f_pointer(higher, b, [count])
    select case (choice)
    case ("amx")
      where (abs(a) >= abs(b)) b = a
    case ("amn")
      where (abs(a) <= abs(b)) b = a
    !@ if s d i l
    case ("max")
      where (a >= b) b = a
    case ("min")
      where (a <= b) b = a
    !@ end
    case default
      error stop "psb_reduction_mod: this kind has no such reduction"
    end select
    !@ if s d c z
    ! NaN. With ieee_is_nan, gfortran would save the floating-point state in every procedure
    ! that uses psb_base_mod.
    where (a /= a) b = a
    !@ end
  end subroutine choose_KK
  !@ end

end module psb_reduction_mod
