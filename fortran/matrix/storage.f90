! A matrix's size and layout, and its conversions.

!@ for WHAT in rows cols nnz format capacity pending
integer function WHAT_of(a)
  class(spry_mat), intent(in) :: a

  WHAT_of = int(spry_mat_WHAT(handle_or_stop(a, "spry_mat_WHAT")))
end function WHAT_of
!@ end

integer(int64) function total_nnz(a)
  class(spry_mat), intent(in) :: a

  total_nnz = spry_mat_total_nnz(handle_or_stop(a, "spry_mat_total_nnz"))
end function total_nnz

!> Whether it has no entries, as a callback and a preconditioner have none.
logical function is_operator(a)
  class(spry_mat), intent(in) :: a

  is_operator = spry_fortran_has_entries(handle_or_stop(a, "spry_mat_is_operator")) == 0
end function is_operator

integer(int64) function bytes_on(a, side)
  class(spry_mat), intent(in) :: a
  integer, intent(in) :: side

  bytes_on = spry_mat_bytes(handle_or_stop(a, "spry_mat_bytes"), side)
end function bytes_on

!> -1 after an error.
integer(int64) function bytes_in(a, format, stat)
  class(spry_mat), intent(in) :: a
  class(*), intent(in) :: format
  integer, intent(out), optional :: stat
  integer :: status

  status = spry_mat_bytes_in(handle(a, "A"), format_tag(format), bytes_in)
  if (status /= spry_ok) bytes_in = -1
  call finish(status, stat)
end function bytes_in

!> The addresses of C's own arrays, whose indices count from 0. By default those on the host.
subroutine get_pattern(a, pattern, side, stat)
  class(spry_mat), intent(in) :: a
  type(raw_pattern), intent(out) :: pattern
  integer, intent(in), optional :: side
  integer, intent(out), optional :: stat

  call finish(spry_mat_pattern(handle(a, "A"), given_or(spry_on_host, side), pattern), stat)
end subroutine get_pattern

!> `width` is that of HYB's ELL part.
subroutine convert(a, format, b, width, stat)
  class(spry_mat), intent(in) :: a
  class(*), intent(in) :: format
  class(spry_mat), intent(inout) :: b
  class(*), intent(in), optional :: width
  integer, intent(out), optional :: stat

  if (is_given(width)) then
    if (format_tag(format) /= spry_hyb) call object_that("only the format hyb takes a width")
    if (refuses("spry_mat_convert", stat)) return
    call adopt(b, mat_convert_hyb(handle(a, "A"), whole(width, "width")), stat)
  else
    call adopt(b, mat_convert(handle(a, "A"), format_tag(format)), stat)
  end if
end subroutine convert

subroutine reformat(a, format, stat)
  class(spry_mat), intent(in) :: a
  class(*), intent(in) :: format
  integer, intent(out), optional :: stat

  call finish(spry_mat_reformat(handle(a, "A"), format_tag(format)), stat)
end subroutine reformat

subroutine cast(a, type, b, stat)
  class(spry_mat), intent(in) :: a
  class(*), intent(in) :: type
  class(spry_mat), intent(inout) :: b
  integer, intent(out), optional :: stat

  call adopt(b, mat_cast(handle(a, "A"), type_tag(type, spry_f64)), stat)
end subroutine cast

!@ for WHAT in clone own_block
subroutine WHAT(a, b, stat)
  class(spry_mat), intent(in) :: a
  class(spry_mat), intent(inout) :: b
  integer, intent(out), optional :: stat

  call adopt(b, mat_WHAT(handle(a, "A")), stat)
end subroutine WHAT
!@ end

!> B = op(A), where op is T by default.
subroutine transpose_into(a, b, op, stat)
  class(spry_mat), intent(in) :: a
  class(spry_mat), intent(inout) :: b
  class(*), intent(in), optional :: op
  integer, intent(out), optional :: stat

  call adopt(b, mat_transpose(merge(op_tag(op), spry_op_t, is_given(op)), handle(a, "A")), stat, a)
end subroutine transpose_into

!> Makes A from `whole`, which need exist only on the root. By default that is rank 0.
subroutine distribute(a, whole, rows, cols, format, root, stat)
  class(spry_mat), intent(inout) :: a
  class(spry_mat), intent(in), optional :: whole
  type(spry_partition), intent(in) :: rows
  type(spry_partition), intent(in), optional :: cols
  class(*), intent(in), optional :: format
  integer, intent(in), optional :: root
  integer, intent(out), optional :: stat
  type(c_ptr) :: columns

  columns = handle(cols, "cols")
  call adopt(a, mat_distribute(given_or(0, root), handle_if_any(whole), handle(rows, "rows"), &
                               columns, vetted(format_tag(format))), stat)
end subroutine distribute

!> `whole` comes back empty on all ranks but the root.
subroutine collect(a, whole, root, stat)
  class(spry_mat), intent(in) :: a
  class(spry_mat), intent(inout) :: whole
  integer, intent(in), optional :: root
  integer, intent(out), optional :: stat

  call adopt(whole, mat_collect(given_or(0, root), handle(a, "A")), stat)
end subroutine collect

!> That of the rows of op(A). It comes back empty for a local matrix, and so does the halo.
subroutine get_partition(a, partition, op)
  class(spry_mat), intent(in) :: a
  type(spry_partition), intent(inout) :: partition
  class(*), intent(in), optional :: op
  type(c_ptr) :: own

  own = spry_mat_partition(op_tag(op), handle_or_stop(a, "spry_mat_partition"))
  if (refuses("spry_mat_partition")) return
  call refer_to_partition(partition, own)
end subroutine get_partition

subroutine get_halo(a, halo)
  class(spry_mat), intent(in) :: a
  type(spry_halo), intent(inout) :: halo
  type(c_ptr) :: own

  own = spry_mat_halo(handle_or_stop(a, "spry_mat_halo"))
  call adopt(halo, outcome(spry_ok, spry_fortran_keep_halo(own), spry_halo_destroy))
end subroutine get_halo
