! Making a matrix from arrays, or with no entries yet.

subroutine create_local(a, ctx, rows, cols, type, format, capacity, stat)
  class(spry_mat), intent(inout) :: a
  type(spry_context), intent(in) :: ctx
  class(*), intent(in) :: rows, cols
  class(*), intent(in), optional :: type, format, capacity
  integer, intent(out), optional :: stat

  call adopt(a, mat_create(handle(ctx, "ctx"), type_tag(type, spry_f64), format_tag(format), &
                           whole(rows, "rows"), whole(cols, "cols"), whole(capacity, "capacity")), &
             stat)
end subroutine create_local

subroutine create_on(a, rows, cols, type, format, stat)
  class(spry_mat), intent(inout) :: a
  type(spry_partition), intent(in) :: rows
  type(spry_partition), intent(in), optional :: cols
  class(*), intent(in), optional :: type, format
  integer, intent(out), optional :: stat
  type(c_ptr) :: columns

  columns = handle(cols, "cols")
  call adopt(a, mat_create_on(handle(rows, "rows"), columns, vetted(type_tag(type, spry_f64)), &
                              format_tag(format)), stat)
end subroutine create_on

!> Nothing is copied, so the indices count from 0. By default the addresses are on the device.
subroutine wrap_addresses(a, ctx, rows, cols, nnz, row_offsets, col_indices, values, type, side, &
                          stat)
  class(spry_mat), intent(inout) :: a
  type(spry_context), intent(in) :: ctx
  class(*), intent(in) :: rows, cols, nnz, type
  type(c_ptr), intent(in) :: row_offsets, col_indices, values
  integer, intent(in), optional :: side
  integer, intent(out), optional :: stat

  call adopt(a, mat_wrap_csr(handle(ctx, "ctx"), type_tag(type, spry_f64), whole(rows, "rows"), &
                             whole(cols, "cols"), whole(nnz, "nnz"), &
                             given_or(spry_on_device, side), row_offsets, col_indices, values), &
             stat)
  call expose(a)
end subroutine wrap_addresses

!> By default the addresses are on the device, and the indices have 32 bits and count from 1.
!> Without values, they make a pattern.
type(raw_entry_arrays) function arrays_at(count, row_indices, col_indices, values, row_offsets, &
                                          index_type, base, side, repeats) result(arrays)
  class(*), intent(in) :: count
  type(c_ptr), intent(in), optional :: row_indices, col_indices, values, row_offsets
  class(*), intent(in), optional :: index_type
  integer, intent(in), optional :: base, side, repeats

  arrays = raw_entry_arrays(whole(count, "count"), given_or(spry_on_device, side), &
                            type_tag(index_type, spry_i32), given_or(1, base), &
                            given_or(spry_repeats_add, repeats), c_null_ptr, c_null_ptr, &
                            c_null_ptr, c_null_ptr, merge(0, 1, present(values)), 0)
  if (present(row_indices)) arrays%row_indices = row_indices
  if (present(row_offsets)) arrays%row_offsets = row_offsets
  if (present(col_indices)) arrays%col_indices = col_indices
  if (present(values)) arrays%values = values
end function arrays_at

subroutine from_arrays_local(a, ctx, rows, cols, count, type, row_indices, col_indices, values, &
                             row_offsets, index_type, base, side, format, repeats, stat)
  class(spry_mat), intent(inout) :: a
  type(spry_context), intent(in) :: ctx
  class(*), intent(in) :: rows, cols, count, type
  type(c_ptr), intent(in), optional :: row_indices, col_indices, values, row_offsets
  class(*), intent(in), optional :: index_type, format
  integer, intent(in), optional :: base, side, repeats
  integer, intent(out), optional :: stat
  type(raw_entry_arrays) :: arrays

  arrays = arrays_at(count, row_indices, col_indices, values, row_offsets, index_type, base, &
                     side, repeats)
  call adopt(a, mat_from_arrays(handle(ctx, "ctx"), type_tag(type, spry_f64), format_tag(format), &
                                whole(rows, "rows"), whole(cols, "cols"), arrays), stat)
end subroutine from_arrays_local

subroutine from_arrays_on(a, rows, count, type, row_indices, col_indices, values, row_offsets, &
                          cols, index_type, base, side, format, repeats, stat)
  class(spry_mat), intent(inout) :: a
  type(spry_partition), intent(in) :: rows
  class(*), intent(in) :: count, type
  type(c_ptr), intent(in), optional :: row_indices, col_indices, values, row_offsets
  type(spry_partition), intent(in), optional :: cols
  class(*), intent(in), optional :: index_type, format
  integer, intent(in), optional :: base, side, repeats
  integer, intent(out), optional :: stat
  type(raw_entry_arrays) :: arrays
  type(c_ptr) :: columns

  columns = handle(cols, "cols")
  arrays = arrays_at(count, row_indices, col_indices, values, row_offsets, index_type, base, &
                     side, repeats)
  call adopt(a, mat_from_arrays_on(handle(rows, "rows"), columns, &
                                   vetted(type_tag(type, spry_f64)), format_tag(format), arrays), &
             stat)
end subroutine from_arrays_on

!@ for int32 int64
subroutine from_pattern_II(a, ctx, rows, cols, row_indices, col_indices, type, format, repeats, &
                           stat)
  class(spry_mat), intent(inout) :: a
  type(spry_context), intent(in) :: ctx
  class(*), intent(in) :: rows, cols
  integer(II), intent(in), contiguous, target :: row_indices(:), col_indices(:)
  class(*), intent(in), optional :: type, format
  integer, intent(in), optional :: repeats
  integer, intent(out), optional :: stat

  call adopt(a, mat_from_pattern(handle(ctx, "ctx"), type_tag(type, spry_f64), format_tag(format), &
                                 whole(rows, "rows"), whole(cols, "cols"), &
                                 entry_count(row_indices, col_indices), II_tag, 1, &
                                 c_loc(row_indices), c_loc(col_indices), &
                                 given_or(spry_repeats_add, repeats)), stat)
end subroutine from_pattern_II

subroutine from_pattern_on_II(a, rows, row_indices, col_indices, cols, type, format, repeats, &
                              stat)
  class(spry_mat), intent(inout) :: a
  type(spry_partition), intent(in) :: rows
  integer(II), intent(in), contiguous, target :: row_indices(:), col_indices(:)
  type(spry_partition), intent(in), optional :: cols
  class(*), intent(in), optional :: type, format
  integer, intent(in), optional :: repeats
  integer, intent(out), optional :: stat
  type(c_ptr) :: columns

  columns = handle(cols, "cols")
  call adopt(a, mat_from_pattern_on(handle(rows, "rows"), columns, type_tag(type, spry_f64), &
                                    format_tag(format), entry_count(row_indices, col_indices), &
                                    II_tag, 1, c_loc(row_indices), c_loc(col_indices), &
                                    given_or(spry_repeats_add, repeats)), stat)
end subroutine from_pattern_on_II
!@ end

!@ for s d c z i
subroutine from_dense_KK(a, ctx, values, format, stat)
  class(spry_mat), intent(inout) :: a
  type(spry_context), intent(in) :: ctx
  type(VALUE_T), intent(in), contiguous :: values(:, :)
  class(*), intent(in), optional :: format
  integer, intent(out), optional :: stat

  call adopt(a, mat_from_dense(handle(ctx, "ctx"), VALUE_TAG, format_tag(format), &
                               size(values, 1, int64), size(values, 2, int64), spry_column_major, &
                               0_int64, address_of(values)), stat)
end subroutine from_dense_KK

!> The arrays need the attribute target or pointer, and their indices count from 0.
subroutine wrap_KK(a, ctx, rows, cols, row_offsets, col_indices, values, stat)
  class(spry_mat), intent(inout) :: a
  type(spry_context), intent(in) :: ctx
  class(*), intent(in) :: rows, cols
  integer(int32), pointer, intent(in) :: row_offsets(:), col_indices(:)
  type(VALUE_T), pointer, intent(in) :: values(:)
  integer, intent(out), optional :: stat
  type(c_ptr) :: at(3)
  integer(int64) :: sizes(3)

  call find_lasting(row_offsets, "row_offsets", at(1), sizes(1))
  call find_lasting(col_indices, "col_indices", at(2), sizes(2))
  call find_lasting(values, "values", at(3), sizes(3))
  call require_size("row_offsets", sizes(1), whole(rows, "rows") + 1)
  call require_size("values", sizes(3), sizes(2))
  call a%wrap_csr(ctx, rows, cols, vetted(sizes(2)), at(1), at(2), at(3), VALUE_TAG, &
                  spry_on_host, stat)
end subroutine wrap_KK

!@ for int32 int64
!@ for FORM:ROWS:PAIRED in coo:row_indices:row_indices csr:row_offsets:col_indices
!> In CSR, row i has the entries row_offsets(i) to row_offsets(i + 1) - 1.
subroutine from_FORM_KK_II(a, ctx, rows, cols, ROWS, col_indices, values, format, stat)
  class(spry_mat), intent(inout) :: a
  type(spry_context), intent(in) :: ctx
  class(*), intent(in) :: rows, cols
  integer(II), intent(in), contiguous, target :: ROWS(:), col_indices(:)
  type(VALUE_T), intent(in), contiguous, target :: values(:)
  class(*), intent(in), optional :: format
  integer, intent(out), optional :: stat

  !@ if csr
  call require_size("row_offsets", size(row_offsets, kind=int64), whole(rows, "rows") + 1)
  !@ end
  call adopt(a, mat_from_FORM(handle(ctx, "ctx"), VALUE_TAG, format_tag(format), &
                              whole(rows, "rows"), whole(cols, "cols"), &
                              entry_count(PAIRED, col_indices, size(values, kind=int64)), II_tag, &
                              1, c_loc(ROWS), c_loc(col_indices), c_loc(values)), stat)
end subroutine from_FORM_KK_II
!@ end
!@ end
!@ end
