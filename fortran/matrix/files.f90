! Matrices from and to files, and generated ones.

subroutine read_file(a, ctx, source, type, format, info, stat)
  class(spry_mat), intent(inout) :: a
  type(spry_context), intent(in) :: ctx
  character(*), intent(in) :: source
  class(*), intent(in), optional :: type, format
  type(spry_file_info), intent(out), optional :: info
  integer, intent(out), optional :: stat
  type(raw_file_info) :: found
  integer :: tag

  tag = type_tag(type, spry_natural_type)
  if (present(info)) then
    call adopt(a, mat_read_info(handle(ctx, "ctx"), to_c(source), tag, format_tag(format), found), &
               stat)
    call describe(found, info)
  else
    call adopt(a, mat_read(handle(ctx, "ctx"), to_c(source), tag, format_tag(format)), stat)
  end if
end subroutine read_file

!> Collective. Spreads the matrix over the ranks, by default in blocks.
subroutine read_on(a, ctx, source, rows, type, format, info, stat)
  class(spry_mat), intent(inout) :: a
  type(spry_context), intent(in) :: ctx
  character(*), intent(in) :: source
  type(spry_partition), intent(in), optional :: rows
  class(*), intent(in), optional :: type, format
  type(spry_file_info), intent(out), optional :: info
  integer, intent(out), optional :: stat
  type(raw_file_info) :: found
  type(c_ptr) :: partition
  integer :: tag, storage

  partition = handle(rows, "rows")
  tag = type_tag(type, spry_natural_type)
  storage = vetted(format_tag(format)) ! of a file, only rank 0 uses the type
  if (present(info)) then
    call adopt(a, mat_read_info_on(handle(ctx, "ctx"), partition, to_c(source), tag, storage, &
                                   found), stat)
    call describe(found, info)
  else
    call adopt(a, mat_read_on(handle(ctx, "ctx"), partition, to_c(source), tag, storage), stat)
  end if
end subroutine read_on

!> `b` ends empty if the source has no right-hand sides.
subroutine read_system(a, ctx, source, b, type, format, info, stat)
  class(spry_mat), intent(inout) :: a
  type(spry_context), intent(in) :: ctx
  character(*), intent(in) :: source
  type(spry_block), intent(inout) :: b
  class(*), intent(in), optional :: type, format
  type(spry_file_info), intent(out), optional :: info
  integer, intent(out), optional :: stat
  type(raw_file_info) :: found
  type(raw_block) :: sides
  type(outcome) :: made

  made = mat_read_system(handle(ctx, "ctx"), to_c(source), type_tag(type, spry_natural_type), &
                         format_tag(format), sides, found)
  if (present(info)) call describe(found, info)
  call adopt(a, made, stat)
  if (made%status == spry_ok) call adopt_block(b, spry_ok, sides)
end subroutine read_system

subroutine convert_file(a, ctx, source, path, type, info, stat)
  class(spry_mat), intent(inout) :: a
  type(spry_context), intent(in) :: ctx
  character(*), intent(in) :: source, path
  class(*), intent(in), optional :: type
  type(spry_file_info), intent(out), optional :: info
  integer, intent(out), optional :: stat
  type(raw_file_info) :: found

  call adopt(a, mat_convert_file(handle(ctx, "ctx"), to_c(source), &
                                 type_tag(type, spry_natural_type), to_c(path), found), stat)
  if (present(info)) call describe(found, info)
end subroutine convert_file

subroutine write_file(a, path, banner, comment, stat)
  class(spry_mat), intent(in) :: a
  character(*), intent(in) :: path
  character(*), intent(in), optional :: banner, comment
  integer, intent(out), optional :: stat

  call finish(spry_mat_write(handle(a, "A"), to_c(banner), to_c(comment), to_c(path)), stat)
end subroutine write_file

subroutine write_boeing(a, path, title, key, right_hand_sides, guesses, solutions, stat)
  class(spry_mat), intent(in) :: a
  character(*), intent(in) :: path
  character(*), intent(in), optional :: title, key
  type(spry_block), intent(in), optional :: right_hand_sides, guesses, solutions
  integer, intent(out), optional :: stat
  type(raw_block), target :: blocks(3)

  call finish(spry_mat_write_boeing(handle(a, "A"), to_c(title), to_c(key), &
                                    place(right_hand_sides, "right_hand_sides", blocks(1)), &
                                    place(guesses, "guesses", blocks(2)), &
                                    place(solutions, "solutions", blocks(3)), to_c(path)), stat)
end subroutine write_boeing

!> Null for a block that is absent.
type(c_ptr) function place(x, name, room)
  type(spry_block), intent(in), optional :: x
  character(*), intent(in) :: name
  type(raw_block), intent(out), target :: room

  place = c_null_ptr
  if (.not. present(x)) return
  room = raw(x, name)
  place = c_loc(room)
end function place

subroutine plot(a, path, title, stat)
  class(spry_mat), intent(in) :: a
  character(*), intent(in) :: path
  character(*), intent(in), optional :: title
  integer, intent(out), optional :: stat

  call finish(spry_mat_plot(handle(a, "A"), to_c(title), to_c(path)), stat)
end subroutine plot
