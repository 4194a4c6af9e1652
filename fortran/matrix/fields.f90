! The fields of a matrix, for fieldsplit. They count from 0, as in the options' names.

subroutine set_fields(a, fields, stat)
  class(spry_mat), intent(in) :: a
  integer(int32), intent(in), contiguous, target :: fields(:)
  integer, intent(out), optional :: stat

  call finish(spry_mat_set_fields(handle(a, "A"), size(fields, kind=int64), c_loc(fields)), stat)
end subroutine set_fields

subroutine remove_fields(a, stat)
  class(spry_mat), intent(in) :: a
  integer, intent(out), optional :: stat

  call finish(spry_mat_set_fields(handle(a, "A"), 0_int64, c_null_ptr), stat)
end subroutine remove_fields

!@ for int32 int64
subroutine set_field_II(a, field, rows, stat)
  class(spry_mat), intent(in) :: a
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
  class(spry_mat), intent(in) :: a, s
  integer, intent(out), optional :: stat
  type(c_ptr) :: complement

  complement = handle(s, "S")
  if (refuses("spry_mat_set_schur", stat)) return
  call finish(spry_mat_set_schur(handle(a, "A"), complement), stat)
end subroutine set_schur

subroutine remove_schur(a, stat)
  class(spry_mat), intent(in) :: a
  integer, intent(out), optional :: stat

  call finish(spry_mat_set_schur(handle(a, "A"), c_null_ptr), stat)
end subroutine remove_schur
