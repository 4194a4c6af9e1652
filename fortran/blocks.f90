!> Dense blocks: several columns in one vector.
module spry_blocks
  use spry_common
  use spry_contexts, only: spry_context
  use spry_file_infos, only: describe, spry_file_info
  use spry_vectors, only: spry_vec
  implicit none
  private
  public :: spry_block, adopt_block, raw, array_block

  !> A way to see a vector, which it shares and keeps alive.
  type, extends(spry_object) :: spry_block
    integer(int64) :: rows = 0, cols = 0
    integer(int64) :: ld = 0 !< The leading dimension; 0 leaves no gaps.
    integer :: order = spry_column_major
  contains
    procedure :: get_vector, read => read_file, read_info, write => write_file
  end type spry_block

  !@ interface spry_block block_in

contains

  function block_in(vector, rows, cols, ld, order) result(x)
    type(spry_vec), intent(in) :: vector
    class(*), intent(in) :: rows, cols
    class(*), intent(in), optional :: ld
    integer, intent(in), optional :: order
    type(spry_block) :: x

    x%rows = whole(rows, "rows")
    x%cols = whole(cols, "cols")
    x%ld = whole(ld, "ld")
    x%order = given_or(spry_column_major, order)
    if (refuses("spry_block")) return
    call share(x, vector)
  end function block_in

  !> Makes `vector` another name for the one that holds the elements.
  subroutine get_vector(x, vector)
    class(spry_block), intent(in) :: x
    type(spry_vec), intent(inout) :: vector

    call share(vector, x)
  end subroutine get_vector

  !> `part` chooses among the blocks of a Harwell-Boeing file.
  subroutine read_file(x, ctx, path, type, part, stat)
    class(spry_block), intent(inout) :: x
    type(spry_context), intent(in) :: ctx
    character(*), intent(in) :: path
    class(*), intent(in), optional :: type
    integer, intent(in), optional :: part
    integer, intent(out), optional :: stat
    type(raw_block) :: made
    integer :: status, tag

    tag = type_tag(type, spry_natural_type)
    if (present(part)) then
      status = spry_block_read_boeing(handle(ctx, "ctx"), to_c(path), part, tag, made)
    else
      status = spry_block_read(handle(ctx, "ctx"), to_c(path), tag, made)
    end if
    call adopt_block(x, status, made, stat)
  end subroutine read_file

  subroutine read_info(x, ctx, path, info, type, least_cols, stat)
    class(spry_block), intent(inout) :: x
    type(spry_context), intent(in) :: ctx
    character(*), intent(in) :: path
    type(spry_file_info), intent(out) :: info
    class(*), intent(in), optional :: type, least_cols
    integer, intent(out), optional :: stat
    type(raw_file_info) :: found
    type(raw_block) :: made
    integer :: status

    status = spry_block_read_info(handle(ctx, "ctx"), to_c(path), &
                                  type_tag(type, spry_natural_type), &
                                  whole(least_cols, "least_cols", 1), made, found)
    call describe(found, info)
    call adopt_block(x, status, made, stat)
  end subroutine read_info

  subroutine adopt_block(x, status, made, stat)
    class(spry_block), intent(inout) :: x
    integer, intent(in) :: status
    type(raw_block), intent(in) :: made
    integer, intent(out), optional :: stat

    call adopt(x, outcome(status, made%vector, spry_vec_destroy), stat)
    if (status /= spry_ok) return
    x%rows = made%rows
    x%cols = made%cols
    x%ld = made%ld
    x%order = made%order
  end subroutine adopt_block

  subroutine write_file(x, path, comment, stat)
    class(spry_block), intent(in) :: x
    character(*), intent(in) :: path
    character(*), intent(in), optional :: comment
    integer, intent(out), optional :: stat

    call finish(spry_block_write(raw(x, "X"), to_c(comment), to_c(path)), stat)
  end subroutine write_file

  type(raw_block) function raw(x, name)
    class(spry_block), intent(in) :: x
    character(*), intent(in) :: name

    raw = raw_block(vector=handle(x, name), rows=x%rows, cols=x%cols, ld=x%ld, order=x%order)
  end function raw

  !> A contiguous host array of one or two dimensions.
  pure type(raw_block) function array_block(address, extents)
    type(c_ptr), intent(in) :: address
    integer(int64), intent(in) :: extents(:)

    array_block = raw_block(array=address, rows=extents(1), cols=product(extents(2:)))
  end function array_block

end module spry_blocks
