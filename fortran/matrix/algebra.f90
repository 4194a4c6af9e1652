! Scaling a matrix, measuring it, and making matrices from matrices.

subroutine scale_by(a, alpha, stat)
  class(spry_mat), intent(in) :: a
  class(*), intent(in) :: alpha
  integer, intent(out), optional :: stat
  complex(c_double_complex), target :: factor

  factor = scalar(alpha)
  call finish(c_scale(vetted(c_loc(factor)), handle(a, "A")), stat)
end subroutine scale_by

!@ for SIDE in left right
subroutine scale_SIDE(a, d, stat)
  class(spry_mat), intent(in) :: a
  type(spry_vec), intent(in) :: d
  integer, intent(out), optional :: stat

  call finish(spry_mat_scale_SIDE(handle(d, "d"), handle(a, "A")), stat)
end subroutine scale_SIDE
!@ end

subroutine diagonal(a, d, stat)
  class(spry_mat), intent(in) :: a
  type(spry_vec), intent(in) :: d
  integer, intent(out), optional :: stat

  call finish(spry_mat_diagonal(handle(a, "A"), handle(d, "d")), stat)
end subroutine diagonal

!@ for WHAT in sums norms
subroutine row_WHAT(a, sums, op, stat)
  class(spry_mat), intent(in) :: a
  type(spry_vec), intent(in) :: sums
  class(*), intent(in), optional :: op
  integer, intent(out), optional :: stat

  call finish(spry_mat_row_WHAT(op_tag(op), handle(a, "A"), handle(sums, "sums")), stat)
end subroutine row_WHAT
!@ end

real(real64) function norm(a, kind, stat)
  class(spry_mat), intent(in) :: a
  integer, intent(in) :: kind
  integer, intent(out), optional :: stat
  integer :: status

  status = spry_mat_norm(handle(a, "A"), kind, norm)
  call finish_with(norm, status, stat)
end function norm

!> Up to the diagonal j - i = `diagonal`, by default the main one.
subroutine triangle(a, half, t, diagonal, stat)
  class(spry_mat), intent(in) :: a
  integer, intent(in) :: half
  class(spry_mat), intent(inout) :: t
  class(*), intent(in), optional :: diagonal
  integer, intent(out), optional :: stat
  integer(int64) :: last

  last = whole(diagonal, "diagonal")
  if (refuses("spry_mat_triangle", stat)) return
  call adopt(t, mat_triangle(handle(a, "A"), half, last), stat)
end subroutine triangle

subroutine submatrix(a, first_row, rows, first_col, cols, s, stat)
  class(spry_mat), intent(in) :: a
  class(*), intent(in) :: first_row, rows, first_col, cols
  class(spry_mat), intent(inout) :: s
  integer, intent(out), optional :: stat
  integer(int64) :: counts(2), offsets(2)

  counts = [whole(rows, "rows"), whole(cols, "cols")]
  offsets = 0
  if (a%exists()) then
    offsets(1) = offset_of(first_row, counts(1), int(a%rows(), int64), "rows")
    offsets(2) = offset_of(first_col, counts(2), int(a%cols(), int64), "columns")
  end if
  call adopt(s, mat_submatrix(handle(a, "A"), offsets(1), counts(1), offsets(2), counts(2)), stat)
end subroutine submatrix

!> C = op_a(A) + alpha op_b(B)
subroutine add(a, b, c, alpha, op_a, op_b, stat)
  class(spry_mat), intent(in) :: a, b
  class(spry_mat), intent(inout) :: c
  class(*), intent(in), optional :: alpha, op_a, op_b
  integer, intent(out), optional :: stat

  if (refuses_scalars("spry_mat_add", stat, alpha)) return
  call adopt(c, mat_add_complex(op_tag(op_a), handle(a, "A"), scalar(alpha, 1), op_tag(op_b), &
                                handle(b, "B")), stat)
end subroutine add

!> C = op_a(A) op_b(B)
subroutine times(a, b, c, op_a, op_b, stat)
  class(spry_mat), intent(in) :: a, b
  class(spry_mat), intent(inout) :: c
  class(*), intent(in), optional :: op_a, op_b
  integer, intent(out), optional :: stat

  call adopt(c, spgemm(op_tag(op_a), handle(a, "A"), op_tag(op_b), handle(b, "B")), stat)
end subroutine times
