!> The fields of a matrix, for fieldsplit. They count from 0, as in the options' names.
module spry_matrix_fields
  use, intrinsic :: iso_c_binding, only: c_loc, c_null_ptr, c_ptr
  use, intrinsic :: iso_fortran_env, only: int32, int64
  use spry_arguments, only: int32_tag, int64_tag, vetted, whole
  use spry_c
  use spry_errors, only: finish, refuses
  use spry_matrix_modes, only: mat_modes
  use spry_objects, only: handle
  implicit none
  private
  public :: mat_fields

  type, abstract, extends(mat_modes) :: mat_fields
  contains
    procedure :: set_fields, remove_fields, set_schur, remove_schur
    !@ for int32 int64
    procedure, private :: set_field_II
    generic :: set_field => set_field_II
    !@ end
  end type mat_fields

contains

  subroutine set_fields(a, fields, stat)
    class(mat_fields), intent(in) :: a
    integer(int32), intent(in), contiguous, target :: fields(:)
    integer, intent(out), optional :: stat

    call finish(spry_mat_set_fields(handle(a, "A"), size(fields, kind=int64), c_loc(fields)), stat)
  end subroutine set_fields

  subroutine remove_fields(a, stat)
    class(mat_fields), intent(in) :: a
    integer, intent(out), optional :: stat

    call finish(spry_mat_set_fields(handle(a, "A"), 0_int64, c_null_ptr), stat)
  end subroutine remove_fields

  !@ for int32 int64
  subroutine set_field_II(a, field, rows, stat)
    class(mat_fields), intent(in) :: a
    class(*), intent(in) :: field
    integer(II), intent(in), contiguous, target :: rows(:)
    integer, intent(out), optional :: stat
    integer(int64) :: number

    number = whole(field, "field")
    call finish(spry_mat_set_field(handle(a, "A"), number, vetted(size(rows, kind=int64)), II_tag, &
                                   1, c_loc(rows)), stat)
  end subroutine set_field_II
  !@ end

  subroutine set_schur(a, s, stat)
    class(mat_fields), intent(in) :: a, s
    integer, intent(out), optional :: stat
    type(c_ptr) :: complement

    complement = handle(s, "S")
    if (refuses("spry_mat_set_schur", stat)) return
    call finish(spry_mat_set_schur(handle(a, "A"), complement), stat)
  end subroutine set_schur

  subroutine remove_schur(a, stat)
    class(mat_fields), intent(in) :: a
    integer, intent(out), optional :: stat

    call finish(spry_mat_set_schur(handle(a, "A"), c_null_ptr), stat)
  end subroutine remove_schur

end module spry_matrix_fields
