!> Halos, which copy elements that other ranks own, and numberings, which give them local places.
module spry_halos
  use spry_common
  use spry_partitions, only: spry_partition
  use spry_vectors, only: spry_vec
  implicit none
  private
  public :: spry_halo, spry_halo_info, spry_numbering

  type, extends(spry_object) :: spry_halo
  contains
    !@ generic create create_int*
    procedure :: describe, exchange => halo_exchange, begin => halo_begin, end => halo_end
  end type spry_halo

  type :: spry_halo_info
    integer :: ghosts = 0, served = 0, neighbours = 0
    integer(int64), allocatable :: indices(:) !< The ghosts' global indices.
    logical :: is_direct = .false.
  end type spry_halo_info

  type, extends(numbering_object) :: spry_numbering
  contains
    procedure :: create => create_numbering, clone, count => count_of, indices => indices_of
    !@ generic places places_*
  end type spry_numbering

contains

  !@ for int32 int64
  subroutine create_II(halo, partition, indices, stat)
    class(spry_halo), intent(inout) :: halo
    type(spry_partition), intent(in) :: partition
    integer(II), intent(in), contiguous, target :: indices(:)
    integer, intent(out), optional :: stat

    call adopt(halo, halo_create(handle(partition, "the partition"), size(indices, kind=int64), &
                                 II_tag, 1, c_loc(indices)), stat)
  end subroutine create_II
  !@ end

  subroutine describe(halo, info, stat)
    class(spry_halo), intent(in) :: halo
    type(spry_halo_info), intent(out) :: info
    integer, intent(out), optional :: stat
    type(raw_halo_info) :: raw
    integer(int64), pointer :: indices(:)

    call finish(spry_halo_describe(handle(halo, "the halo"), raw), stat)
    info%ghosts = int(raw%ghosts)
    info%served = int(raw%served)
    info%neighbours = int(raw%neighbours)
    info%is_direct = raw%is_direct /= 0
    allocate (info%indices(raw%ghosts))
    if (raw%ghosts == 0) return
    call c_f_pointer(raw%indices, indices, [raw%ghosts])
    info%indices(:) = indices + 1
  end subroutine describe

  !@ for WHAT in exchange begin end
  subroutine halo_WHAT(halo, x, ghosts, op, stat)
    class(spry_halo), intent(in) :: halo
    type(spry_vec), intent(in) :: x, ghosts
    class(*), intent(in), optional :: op
    integer, intent(out), optional :: stat

    call finish(spry_halo_WHAT(op_tag(op), handle(halo, "the halo"), handle(x, "x"), &
                               handle(ghosts, "ghosts")), stat)
  end subroutine halo_WHAT
  !@ end

  subroutine create_numbering(numbering, partition, stat)
    class(spry_numbering), intent(inout) :: numbering
    type(spry_partition), intent(in) :: partition
    integer, intent(out), optional :: stat

    call adopt(numbering, numbering_create(handle(partition, "the partition")), stat)
  end subroutine create_numbering

  subroutine clone(numbering, copy, stat)
    class(spry_numbering), intent(in) :: numbering
    type(spry_numbering), intent(inout) :: copy
    integer, intent(out), optional :: stat

    call adopt(copy, numbering_clone(handle(numbering, "the numbering")), stat)
  end subroutine clone

  integer function count_of(numbering)
    class(spry_numbering), intent(in) :: numbering

    count_of = int(spry_numbering_count(handle_or_stop(numbering, "spry_numbering_count")))
  end function count_of

  !@ for int32 int64
  !> An index with no place gives -1. By default no ghost is added.
  subroutine places_II(numbering, indices, places, scope, stat)
    class(spry_numbering), intent(in) :: numbering
    integer(II), intent(in) :: indices(:)
    integer(int32), intent(inout) :: places(:)
    integer, intent(in), optional :: scope
    integer, intent(out), optional :: stat

    !@ if int32
    call places_int64(numbering, int(indices, int64), places, scope, stat)
    !@ else
    call require_size("places", size(places, kind=int64), size(indices, kind=int64))
    call finish(spry_numbering_places(handle(numbering, "the numbering"), &
                                      given_or(spry_known_indices, scope), &
                                      vetted(size(indices, kind=int64)), 1, indices, places), stat)
    !@ end
  end subroutine places_II
  !@ end

  !> A place that is not in use gives -1.
  subroutine indices_of(numbering, places, indices, stat)
    class(spry_numbering), intent(in) :: numbering
    integer(int32), intent(in) :: places(:)
    integer(int64), intent(inout) :: indices(:)
    integer, intent(out), optional :: stat

    call require_size("indices", size(indices, kind=int64), size(places, kind=int64))
    call finish(spry_numbering_indices(handle(numbering, "the numbering"), &
                                       vetted(size(places, kind=int64)), 1, places, indices), stat)
  end subroutine indices_of

end module spry_halos
