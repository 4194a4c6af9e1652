! The near null space of a matrix, for multigrid.

subroutine set_modes_block(a, modes, block_size, stat)
  class(spry_mat), intent(in) :: a
  type(spry_block), intent(in) :: modes
  class(*), intent(in), optional :: block_size
  integer, intent(out), optional :: stat

  call set_raw_modes(a, raw(modes, "modes"), block_size, stat)
end subroutine set_modes_block

!@ for s d c z
!@ for RANK in 1 2
subroutine set_modes_KKRANK(a, modes, block_size, stat)
  class(spry_mat), intent(in) :: a
  type(VALUE_T), intent(in), contiguous :: modes(DIMS_RANK)
  class(*), intent(in), optional :: block_size
  integer, intent(out), optional :: stat

  call require_mat_type(a, VALUE_TAG)
  call set_raw_modes(a, array_block(address_of(modes), shape(modes, int64)), block_size, stat)
end subroutine set_modes_KKRANK
!@ end
!@ end

subroutine set_raw_modes(a, modes, block_size, stat)
  class(spry_mat), intent(in) :: a
  type(raw_block), intent(in), target :: modes
  class(*), intent(in), optional :: block_size
  integer, intent(out), optional :: stat

  call finish(spry_mat_set_modes(handle(a, "A"), vetted(whole(block_size, "block_size", 1)), &
                                 c_loc(modes)), stat)
end subroutine set_raw_modes

subroutine remove_modes(a, stat)
  class(spry_mat), intent(in) :: a
  integer, intent(out), optional :: stat

  call finish(spry_mat_set_modes(handle(a, "A"), 1_int64, c_null_ptr), stat)
end subroutine remove_modes

!@ for s d
!> A column of `xyz` for each node.
subroutine set_coordinates_KK(a, xyz, stat)
  class(spry_mat), intent(in) :: a
  type(VALUE_T), intent(in) :: xyz(:, :)
  integer, intent(out), optional :: stat

  call finish(spry_mat_set_coordinates(handle(a, "A"), size(xyz, 2, int64), size(xyz, 1, int64), &
                                       real(xyz, real64)), stat)
end subroutine set_coordinates_KK
!@ end
