!> What a file says of itself.
module spry_file_infos
  use, intrinsic :: iso_fortran_env, only: int64
  use spry_c, only: raw_file_info
  use spry_errors, only: from_c
  implicit none
  private
  public :: spry_file_info, describe

  type :: spry_file_info
    character(:), allocatable :: kind, field, symmetry, title, key, note
    integer(int64) :: entries = 0, right_hand_sides = 0, guesses = 0, solutions = 0
  end type spry_file_info

contains

  subroutine describe(found, info)
    type(raw_file_info), intent(in) :: found
    type(spry_file_info), intent(out) :: info

    !@ for TEXT in kind field symmetry title key note
    info%TEXT = trim(from_c(found%TEXT))
    !@ end
    !@ for COUNT in entries right_hand_sides guesses solutions
    info%COUNT = found%COUNT
    !@ end
  end subroutine describe

end module spry_file_infos
