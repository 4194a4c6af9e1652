!> Partitions, which say what rank owns each row. Rows count from 1, and ranks from 0.
module spry_partitions
  use spry_common
  use spry_contexts, only: spry_context
  implicit none
  private
  public :: spry_partition, refer_to_partition

  type, extends(spry_object) :: spry_partition
  contains
    procedure :: create, from_count, from_owners, lend
    procedure :: size => size_of, count => count_of
    !@ for NAME in from_list index place owners
    !@ generic NAME NAME_int*
    !@ end
  end type spry_partition

contains

  subroutine create(p, ctx, size, stat)
    class(spry_partition), intent(inout) :: p
    type(spry_context), intent(in) :: ctx
    class(*), intent(in) :: size
    integer, intent(out), optional :: stat

    call adopt(p, partition_create(handle(ctx, "ctx"), whole(size, "size")), stat)
  end subroutine create

  subroutine from_count(p, ctx, count, stat)
    class(spry_partition), intent(inout) :: p
    type(spry_context), intent(in) :: ctx
    class(*), intent(in) :: count
    integer, intent(out), optional :: stat

    call adopt(p, partition_from_count(handle(ctx, "ctx"), whole(count, "count")), stat)
  end subroutine from_count

  subroutine from_owners(p, ctx, owners, stat)
    class(spry_partition), intent(inout) :: p
    type(spry_context), intent(in) :: ctx
    integer(int32), intent(in) :: owners(:)
    integer, intent(out), optional :: stat

    call adopt(p, partition_from_owners(handle(ctx, "ctx"), size(owners, kind=int64), owners), stat)
  end subroutine from_owners

  !> Makes `lent` a partition with the same rows and ranks, for the objects of another context.
  subroutine lend(p, ctx, lent, stat)
    class(spry_partition), intent(in) :: p
    type(spry_context), intent(in) :: ctx
    type(spry_partition), intent(inout) :: lent
    integer, intent(out), optional :: stat

    call adopt(lent, partition_lend(handle(p, "p"), handle(ctx, "ctx")), stat)
  end subroutine lend

  !> For a handle that is another object's own, or null.
  subroutine refer_to_partition(p, own)
    type(spry_partition), intent(inout) :: p
    type(c_ptr), intent(in) :: own

    call adopt(p, outcome(spry_ok, spry_fortran_keep_partition(own), spry_partition_destroy))
  end subroutine refer_to_partition

  integer(int64) function size_of(p)
    class(spry_partition), intent(in) :: p

    size_of = spry_partition_size(handle_or_stop(p, "spry_partition_size"))
  end function size_of

  integer function count_of(p)
    class(spry_partition), intent(in) :: p

    count_of = int(spry_partition_count(handle_or_stop(p, "spry_partition_count")))
  end function count_of

  !@ for int32 int64
  subroutine from_list_II(p, ctx, indices, stat)
    class(spry_partition), intent(inout) :: p
    type(spry_context), intent(in) :: ctx
    integer(II), intent(in), contiguous, target :: indices(:)
    integer, intent(out), optional :: stat

    call adopt(p, partition_from_list(handle(ctx, "ctx"), size(indices, kind=int64), II_tag, 1, &
                                      c_loc(indices)), stat)
  end subroutine from_list_II

  !> The global index of this rank's row number `place`; 0 if it has no such row.
  impure elemental integer(int64) function index_II(p, place) result(index)
    class(spry_partition), intent(in) :: p
    integer(II), intent(in) :: place

    index = 1 + spry_partition_index(handle_or_stop(p, "spry_partition_index"), place - 1_int64)
  end function index_II

  !> The reverse.
  impure elemental integer function place_II(p, index) result(place)
    class(spry_partition), intent(in) :: p
    integer(II), intent(in) :: index

    place = 1 + int(spry_partition_place(handle_or_stop(p, "spry_partition_place"), &
                                         index - 1_int64))
  end function place_II

  subroutine owners_II(p, indices, owners, stat)
    class(spry_partition), intent(in) :: p
    integer(II), intent(in), contiguous, target :: indices(:)
    integer(int32), intent(inout) :: owners(:)
    integer, intent(out), optional :: stat

    call require_size("owners", size(owners, kind=int64), size(indices, kind=int64))
    call finish(spry_partition_owners(handle(p, "p"), vetted(size(indices, kind=int64)), II_tag, &
                                      1, c_loc(indices), owners), stat)
  end subroutine owners_II
  !@ end

end module spry_partitions
