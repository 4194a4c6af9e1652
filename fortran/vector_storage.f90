!> Making a vector, and moving its elements from and to arrays and files.
module spry_vector_storage
  use spry_common
  use spry_contexts, only: spry_context
  use spry_partitions, only: refer_to_partition, spry_partition
  use spry_vec_mirrors, only: require_vec_type, vec_mirror
  implicit none
  private
  public :: vec_storage

  type, abstract, extends(vec_mirror) :: vec_storage
  contains
    procedure :: slice, clone, resize, size => size_of, read => read_file, write => write_file
    procedure :: set_partition, get_partition, distribute, collect
    !@ for NAME in create wrap insert load_async store_async
    !@ generic NAME NAME_*
    !@ end
    !@ generic load load_[sdczil]
    !@ generic store store_[sdczil]
  end type vec_storage

contains

  subroutine create_zeros(x, ctx, size, type, stat)
    class(vec_storage), intent(inout) :: x
    type(spry_context), intent(in) :: ctx
    class(*), intent(in) :: size
    class(*), intent(in), optional :: type
    integer, intent(out), optional :: stat

    call adopt(x, vec_create(handle(ctx, "ctx"), type_tag(type, spry_f64), whole(size, "size")), &
               stat)
  end subroutine create_zeros

  subroutine create_on(x, partition, type, stat)
    class(vec_storage), intent(inout) :: x
    type(spry_partition), intent(in) :: partition
    class(*), intent(in), optional :: type
    integer, intent(out), optional :: stat

    call adopt(x, vec_create_on(handle(partition, "the partition"), type_tag(type, spry_f64)), stat)
  end subroutine create_on

  !> By default the address is on the device.
  subroutine wrap_address(x, ctx, address, size, type, side, stat)
    class(vec_storage), intent(inout) :: x
    type(spry_context), intent(in) :: ctx
    type(c_ptr), intent(in) :: address
    class(*), intent(in) :: size, type
    integer, intent(in), optional :: side
    integer, intent(out), optional :: stat

    call adopt(x, vec_wrap(handle(ctx, "ctx"), type_tag(type, spry_f64), whole(size, "size"), &
                           given_or(spry_on_device, side), address), stat)
    call expose(x)
  end subroutine wrap_address

  !> Makes `part` a vector of `count` of x's own elements, from number `first` on.
  subroutine slice(x, first, count, part, stat)
    class(vec_storage), intent(in) :: x
    class(*), intent(in) :: first, count
    class(vec_storage), intent(inout) :: part
    integer, intent(out), optional :: stat
    integer(int64) :: length

    length = whole(count, "count")
    call expose(x)
    call adopt(part, vec_slice(handle(x, "x"), offset_in(x, first, length), length), stat)
    call expose(part)
  end subroutine slice

  subroutine clone(x, copy, stat)
    class(vec_storage), intent(in) :: x
    class(vec_storage), intent(inout) :: copy
    integer, intent(out), optional :: stat

    call adopt(copy, vec_clone(handle(x, "x")), stat)
  end subroutine clone

  subroutine resize(x, size, stat)
    class(vec_storage), intent(in) :: x
    class(*), intent(in) :: size
    integer, intent(out), optional :: stat

    call finish(spry_vec_resize(handle(x, "x"), whole(size, "size")), stat)
  end subroutine resize

  integer function size_of(x)
    class(vec_storage), intent(in) :: x

    size_of = int(spry_vec_size(handle_or_stop(x, "spry_vec_size")))
  end function size_of

  subroutine read_file(x, ctx, path, type, stat)
    class(vec_storage), intent(inout) :: x
    type(spry_context), intent(in) :: ctx
    character(*), intent(in) :: path
    class(*), intent(in), optional :: type
    integer, intent(out), optional :: stat

    call adopt(x, vec_read(handle(ctx, "ctx"), to_c(path), type_tag(type, spry_natural_type)), stat)
  end subroutine read_file

  subroutine write_file(x, path, comment, stat)
    class(vec_storage), intent(in) :: x
    character(*), intent(in) :: path
    character(*), intent(in), optional :: comment
    integer, intent(out), optional :: stat

    call finish(spry_vec_write(handle(x, "x"), to_c(comment), to_c(path)), stat)
  end subroutine write_file

  !> With no partition, or an empty object, x becomes local again.
  subroutine set_partition(x, partition, stat)
    class(vec_storage), intent(in) :: x
    type(spry_partition), intent(in), optional :: partition
    integer, intent(out), optional :: stat

    call finish(spry_vec_set_partition(handle(x, "x"), handle_if_any(partition)), stat)
  end subroutine set_partition

  !> The partition comes back empty for a local vector.
  subroutine get_partition(x, partition)
    class(vec_storage), intent(in) :: x
    type(spry_partition), intent(inout) :: partition

    call refer_to_partition(partition, spry_vec_partition(handle_or_stop(x, "spry_vec_partition")))
  end subroutine get_partition

  !@ for WHAT in distribute collect
  !> `whole` need exist only on the root, which by default is rank 0.
  subroutine WHAT(x, whole, root, stat)
    class(vec_storage), intent(in) :: x
    class(vec_storage), intent(in), optional :: whole
    integer, intent(in), optional :: root
    integer, intent(out), optional :: stat

    !@ if distribute
    call finish(spry_vec_distribute(given_or(0, root), handle_if_any(whole), handle(x, "x")), stat)
    !@ else
    call finish(spry_vec_collect(given_or(0, root), handle(x, "x"), handle_if_any(whole)), stat)
    !@ end
  end subroutine WHAT
  !@ end

  integer(int64) function offset_in(x, first, count)
    class(vec_storage), intent(in) :: x
    class(*), intent(in), optional :: first
    integer(int64), intent(in) :: count

    offset_in = 0
    if (x%exists()) offset_in = offset_of(first, count, spry_vec_size(x%c_handle()), "elements")
  end function offset_in

  !> Where an array's elements lie in x. Without `first` they must be all of it.
  integer(int64) function offset_for(x, first, count, tag)
    class(vec_storage), intent(in) :: x
    class(*), intent(in), optional :: first
    integer(int64), intent(in) :: count
    integer, intent(in) :: tag

    call require_vec_type(x, tag)
    if (.not. is_given(first)) then
      if (x%exists()) call require_size("the array", count, spry_vec_size(x%c_handle()))
    end if
    offset_for = offset_in(x, first, count)
  end function offset_for

  !@ for s d c z i l
  !> Copies the values, and leaves them on the host.
  subroutine create_KK(x, ctx, values, stat)
    class(vec_storage), intent(inout) :: x
    type(spry_context), intent(in) :: ctx
    type(VALUE_T), intent(in), contiguous, target :: values(:)
    integer, intent(out), optional :: stat
    type(outcome) :: wrapped, made

    wrapped = vec_wrap(handle(ctx, "ctx"), VALUE_TAG, size(values, kind=int64), spry_on_host, &
                       c_loc(values))
    made = wrapped
    if (wrapped%status == spry_ok) made = vec_clone(wrapped%handle)
    call spry_vec_destroy(wrapped%handle)
    call adopt(x, made, stat)
  end subroutine create_KK

  !> The array needs the attribute target or pointer, and must outlive the vector.
  subroutine wrap_KK(x, ctx, array, stat)
    class(vec_storage), intent(inout) :: x
    type(spry_context), intent(in) :: ctx
    type(VALUE_T), pointer, intent(in) :: array(:)
    integer, intent(out), optional :: stat
    type(c_ptr) :: address
    integer(int64) :: count

    call find_lasting(array, "the array", address, count)
    call x%wrap(ctx, address, vetted(count), VALUE_TAG, spry_on_host, stat)
  end subroutine wrap_KK

  subroutine load_KK(x, array, first, stat)
    class(vec_storage), intent(in) :: x
    type(VALUE_T), intent(in), contiguous, target :: array(:)
    class(*), intent(in), optional :: first
    integer, intent(out), optional :: stat
    integer(int64) :: count

    count = size(array, kind=int64)
    call finish(spry_vec_load(c_loc(array), offset_for(x, first, count, VALUE_TAG), count, &
                              handle(x, "x")), stat)
  end subroutine load_KK

  subroutine store_KK(x, array, first, stat)
    class(vec_storage), intent(in) :: x
    type(VALUE_T), intent(inout), contiguous, target :: array(:)
    class(*), intent(in), optional :: first
    integer, intent(out), optional :: stat
    integer(int64) :: count

    count = size(array, kind=int64)
    call finish(spry_vec_store(handle(x, "x"), offset_for(x, first, count, VALUE_TAG), count, &
                               c_loc(array)), stat)
  end subroutine store_KK

  !@ for WHAT in load store
  subroutine WHAT_async_KK(x, array, ticket, first, stat)
    class(vec_storage), intent(in) :: x
    type(VALUE_T), pointer, intent(in) :: array(:)
    integer(int64), intent(out) :: ticket
    class(*), intent(in), optional :: first
    integer, intent(out), optional :: stat
    type(c_ptr) :: address
    integer(int64) :: count, offset

    call find_lasting(array, "the array", address, count)
    offset = offset_for(x, first, count, VALUE_TAG)
    !@ if load
    call finish(spry_vec_load_async(address, offset, count, handle(x, "x"), ticket), stat)
    !@ else
    call finish(spry_vec_store_async(handle(x, "x"), offset, count, address, ticket), stat)
    !@ end
  end subroutine WHAT_async_KK
  !@ end

  !@ for int32 int64
  !> Collective, for a vector on a partition. By default the values are added.
  subroutine insert_KK_II(x, indices, values, repeats, stat)
    class(vec_storage), intent(in) :: x
    integer(II), intent(in), contiguous, target :: indices(:)
    type(VALUE_T), intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: repeats
    integer, intent(out), optional :: stat

    call require_vec_type(x, VALUE_TAG)
    call require_size("values", size(values, kind=int64), size(indices, kind=int64))
    call finish(spry_vec_insert(handle(x, "x"), vetted(size(indices, kind=int64)), II_tag, 1, &
                                c_loc(indices), c_loc(values), &
                                given_or(spry_repeats_add, repeats)), stat)
  end subroutine insert_KK_II
  !@ end
  !@ end

end module spry_vector_storage
