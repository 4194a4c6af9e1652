! Putting entries into a matrix, and getting them out.

subroutine reserve(a, capacity, stat)
  class(spry_mat), intent(in) :: a
  class(*), intent(in) :: capacity
  integer, intent(out), optional :: stat

  call finish(spry_mat_reserve(handle(a, "A"), whole(capacity, "capacity")), stat)
end subroutine reserve

subroutine resize(a, rows, cols, stat)
  class(spry_mat), intent(in) :: a
  class(*), intent(in) :: rows, cols
  integer, intent(out), optional :: stat

  call finish(spry_mat_resize(handle(a, "A"), whole(rows, "rows"), whole(cols, "cols")), stat)
end subroutine resize

!@ for WHAT in trim discard
subroutine WHAT_room(a, stat)
  class(spry_mat), intent(in) :: a
  integer, intent(out), optional :: stat

  call finish(spry_mat_WHAT(handle(a, "A")), stat)
end subroutine WHAT_room
!@ end

!> By default repeats are added, here and in an update.
subroutine assemble(a, repeats, stat)
  class(spry_mat), intent(in) :: a
  integer, intent(in), optional :: repeats
  integer, intent(out), optional :: stat

  call finish(spry_mat_assemble(handle(a, "A"), given_or(spry_repeats_add, repeats)), stat)
end subroutine assemble

!> By default the address is on the device.
subroutine set_values_at(a, values, side, stat)
  class(spry_mat), intent(in) :: a
  type(c_ptr), intent(in) :: values
  integer, intent(in), optional :: side
  integer, intent(out), optional :: stat

  call finish(spry_mat_set_values(handle(a, "A"), given_or(spry_on_device, side), values), stat)
end subroutine set_values_at

subroutine update_from(a, row_indices, col_indices, values, repeats, skipped, stat)
  class(spry_mat), intent(in) :: a
  type(spry_vec), intent(in) :: row_indices, col_indices, values
  integer, intent(in), optional :: repeats
  integer(int64), intent(out), optional, target :: skipped
  integer, intent(out), optional :: stat

  call finish(spry_mat_update_from(handle(a, "A"), 1, handle(row_indices, "row_indices"), &
                                   handle(col_indices, "col_indices"), handle(values, "values"), &
                                   given_or(spry_repeats_add, repeats), place_for(skipped)), &
              stat)
end subroutine update_from

type(c_ptr) function place_for(skipped)
  integer(int64), intent(inout), optional, target :: skipped

  place_for = c_null_ptr
  if (present(skipped)) place_for = c_loc(skipped)
end function place_for

!@ for s d c z i
subroutine set_values_KK(a, values, stat)
  class(spry_mat), intent(in) :: a
  type(VALUE_T), intent(in), contiguous, target :: values(:)
  integer, intent(out), optional :: stat

  call require_pairs(a, VALUE_TAG, size(values, kind=int64))
  call a%set_values(c_loc(values), vetted(spry_on_host), stat)
end subroutine set_values_KK

!@ for int32 int64
subroutine insert_KK_II(a, row_indices, col_indices, values, stat)
  class(spry_mat), intent(in) :: a
  integer(II), intent(in), contiguous, target :: row_indices(:), col_indices(:)
  type(VALUE_T), intent(in), contiguous, target :: values(:)
  integer, intent(out), optional :: stat

  call require_mat_type(a, VALUE_TAG)
  call finish(spry_mat_insert(handle(a, "A"), &
                              entry_count(row_indices, col_indices, size(values, kind=int64)), &
                              II_tag, 1, c_loc(row_indices), c_loc(col_indices), c_loc(values)), &
              stat)
end subroutine insert_KK_II

subroutine insert_row_KK_II(a, row, col_indices, values, stat)
  class(spry_mat), intent(in) :: a
  integer(II), intent(in) :: row
  integer(II), intent(in), contiguous :: col_indices(:)
  type(VALUE_T), intent(in), contiguous :: values(:)
  integer, intent(out), optional :: stat
  integer(II) :: row_indices(size(col_indices))

  row_indices = row
  call insert_KK_II(a, row_indices, col_indices, values, stat)
end subroutine insert_row_KK_II

subroutine insert_one_KK_II(a, row, col, value, stat)
  class(spry_mat), intent(in) :: a
  integer(II), intent(in) :: row, col
  type(VALUE_T), intent(in) :: value
  integer, intent(out), optional :: stat

  call insert_KK_II(a, [row], [col], [value], stat)
end subroutine insert_one_KK_II

!> Without `skipped`, indices that name no entry are an error.
subroutine update_KK_II(a, row_indices, col_indices, values, repeats, skipped, stat)
  class(spry_mat), intent(in) :: a
  integer(II), intent(in), contiguous, target :: row_indices(:), col_indices(:)
  type(VALUE_T), intent(in), contiguous, target :: values(:)
  integer, intent(in), optional :: repeats
  integer(int64), intent(out), optional, target :: skipped
  integer, intent(out), optional :: stat

  call require_mat_type(a, VALUE_TAG)
  call finish(spry_mat_update(handle(a, "A"), &
                              entry_count(row_indices, col_indices, size(values, kind=int64)), &
                              II_tag, 1, c_loc(row_indices), c_loc(col_indices), c_loc(values), &
                              given_or(spry_repeats_add, repeats), place_for(skipped)), stat)
end subroutine update_KK_II

!> Those of `rows` rows from `first_row` on; by default, of all.
subroutine get_entries_KK_II(a, row_indices, col_indices, values, first_row, rows, stat)
  class(spry_mat), intent(in) :: a
  integer(II), allocatable, intent(out), target :: row_indices(:), col_indices(:)
  type(VALUE_T), allocatable, intent(out), target :: values(:)
  class(*), intent(in), optional :: first_row, rows
  integer, intent(out), optional :: stat
  integer(int64) :: window(2), room, count
  integer :: status

  call require_mat_type(a, VALUE_TAG)
  window = rows_within(a, first_row, rows)
  status = spry_mat_entries(handle(a, "A"), window(1), window(2), 0_int64, II_tag, 1, &
                            c_null_ptr, c_null_ptr, c_null_ptr, room)
  if (status == spry_ok) then
    ! allow(multiple-allocations-with-stat)
    allocate (row_indices(room), col_indices(room), values(room), stat=status)
    if (status /= 0) then
      call fail("spry_mat_entries", spry_err_memory, "out of host memory", stat)
      return
    end if
    status = spry_mat_entries(a%c_handle(), window(1), window(2), room, II_tag, 1, &
                              c_loc(row_indices), c_loc(col_indices), c_loc(values), count)
  end if
  call finish(status, stat)
end subroutine get_entries_KK_II
!@ end
!@ end

!> The offset and the count.
function rows_within(a, first_row, rows) result(window)
  class(spry_mat), intent(in) :: a
  class(*), intent(in), optional :: first_row, rows
  integer(int64) :: window(2), total

  window = 0
  if (.not. a%exists()) return
  total = a%rows()
  window(2) = whole(rows, "rows")
  if (.not. is_given(rows)) window(2) = total - offset_of(first_row, 0_int64, total, "rows")
  window(1) = offset_of(first_row, window(2), total, "rows")
end function rows_within

subroutine require_pairs(a, tag, count)
  class(spry_mat), intent(in) :: a
  integer, intent(in) :: tag
  integer(int64), intent(in) :: count
  integer(int64) :: pairs

  if (.not. a%exists()) return
  call require_mat_type(a, tag)
  pairs = spry_fortran_pattern_pairs(a%c_handle())
  if (pairs >= 0) call require_size("values", count, pairs)
end subroutine require_pairs
