!> How a vector's host array `v`, which programs may read, write and reallocate, stays in step with
!> the Spry vector that wraps it. That is made when an operation first needs it.
!>
!> A copy of the object has its own `v`. If that was stale, it also has a clone of the Spry vector,
!> which it takes in at its first use.
module psb_vect_storage_mod
  use, intrinsic :: iso_c_binding, only: c_associated, c_null_ptr, c_ptr
  use psb_environment_mod
  use psb_operand_mod, only: is_short, vect_operand, vect_parts
  use spry_objects, only: is_lost, is_original, set_copying, why_lost
  use spry_tokens, only: as_device_vec, as_nothing
  implicit none
  private

  !> Where `v` is. The size is negative if it is not allocated.
  type, public :: host_array
    type(c_ptr) :: address = c_null_ptr
    integer :: size = -1, tag = 0
  end type host_array

  type, abstract, extends(vect_operand), public :: vect_storage
    private
    !> Allocatable, or gfortran's polymorphic deallocation would finalise only its first vector.
    type(vect_parts), allocatable :: slices
    logical :: is_mirrored = .false. !< Whether there is a Spry vector, and it may use a device.
    type(host_array) :: linked !< What the Spry vector was made of.
    logical, public :: v_is_open = .false. !< From open_v until the Spry vector is next used.
  contains
    procedure(trait), deferred, nopass :: is_device_type
    procedure(format_of), deferred, nopass :: get_fmt
    procedure(array_of), deferred :: find_v
    procedure(resizer), deferred :: resize_v
    procedure(filler), deferred :: fill_v
    procedure :: parts, get_nrows, sizeof => bytes_of, free
    procedure :: is_host, is_dev, is_sync, set_host, set_dev, set_sync, sync
    procedure :: is_allocated, open_v, grow, snapshot, take, unlink
  end type vect_storage

  abstract interface
    pure logical function trait()
      implicit none
    end function trait

    pure character(5) function format_of()
      implicit none
    end function format_of

    type(host_array) function array_of(x)
      import :: host_array, vect_storage
      implicit none
      class(vect_storage), intent(in), target :: x
    end function array_of

    !> Keeps the leading elements and adds zeros. A negative size deallocates.
    subroutine resizer(x, name, size, info)
      import :: vect_storage
      implicit none
      class(vect_storage), intent(inout) :: x
      character(*), intent(in) :: name
      integer, intent(in) :: size
      integer, intent(out) :: info
    end subroutine resizer

    !> Copies a Spry vector of its size into `v`.
    subroutine filler(x, vector, stat)
      import :: spry_vec, vect_storage
      implicit none
      class(vect_storage), intent(inout) :: x
      type(spry_vec), intent(in) :: vector
      integer, intent(out) :: stat
    end subroutine filler
  end interface

contains

  function parts(x, name, rows, info, cols, reads_only)
    class(vect_storage), intent(inout), target :: x
    character(*), intent(in) :: name
    integer, intent(in) :: rows
    integer, intent(out) :: info
    integer, intent(in), optional :: cols
    logical, intent(in), optional :: reads_only
    type(vect_parts), pointer :: parts
    integer :: stat

    parts => null()
    if (is_short(name, "a vector", x%get_nrows(), rows, info)) return
    if (present(cols)) call x%grow(name, cols, info)
    if (info == 0) call link(x, name, info)
    if (info /= 0) return
    call x%slices%cut(rows, cols, stat)
    if (failed(name, stat, info)) return
    parts => x%slices
    if (.not. given_or(.false., reads_only)) call let_v_go_stale(x, x%is_mirrored)
  end function parts

  !> Makes the Spry vector the one that holds the data.
  subroutine link(x, name, info)
    class(vect_storage), intent(inout), target :: x
    character(*), intent(in) :: name
    integer, intent(out) :: info
    integer :: stat

    x%v_is_open = .false.
    call settle(x, name, info)
    if (info == 0 .and. .not. allocated(x%slices)) call make_vector(x, name, info)
    if (info /= 0 .or. x%is_mirrored) return
    call x%slices%whole%set_host(stat=stat) ! v may have been written
    if (failed(name, stat, info)) return
  end subroutine link

  subroutine make_vector(x, name, info)
    class(vect_storage), intent(inout), target :: x
    character(*), intent(in) :: name
    integer, intent(out) :: info
    type(host_array) :: v
    integer :: stat

    v = x%find_v()
    if (v%size < 0) then
      call complain(name, "a vector has not been allocated, or has been freed", info, &
                    psb_err_invalid_vect_state_)
      return
    end if
    allocate (x%slices)
    call x%slices%whole%wrap(default_context(), v%address, v%size, v%tag, spry_on_host, stat=stat)
    if (stat == 0 .and. .not. x%is_device_type()) then
      call x%slices%whole%place(spry_host_only, stat=stat)
      if (has_device()) x%slices%host_address = v%address
    end if
    x%is_mirrored = all([x%is_device_type(), has_device()])
    x%linked = v
    call let_v_go_stale(x, .false.)
    if (failed(name, stat, info)) call x%unlink()
  end subroutine make_vector

  !> Says whether a copy of x may need more than `v`.
  subroutine let_v_go_stale(x, may)
    class(vect_storage), intent(inout) :: x
    logical, intent(in) :: may

    call set_copying(x%slices%whole, merge(as_device_vec, as_nothing, may))
  end subroutine let_v_go_stale

  !> Gives up the Spry vector, so that `v` is all there is.
  subroutine unlink(x)
    class(vect_storage), intent(inout) :: x

    if (allocated(x%slices)) deallocate (x%slices)
    x%is_mirrored = .false.
    x%linked = host_array()
    x%v_is_open = .false.
  end subroutine unlink

  !> Whether x is a copy, whose Spry vector, if it has one, does not wrap `v`.
  logical function is_detached(x)
    class(vect_storage), intent(in), target :: x

    is_detached = allocated(x%slices)
    if (is_detached) is_detached = .not. is_original(x%slices%whole)
  end function is_detached

  !> Whether the program has given `v` another size or place than the Spry vector's.
  logical function is_reallocated(x)
    class(vect_storage), intent(in), target :: x
    type(host_array) :: v

    v = x%find_v()
    is_reallocated = v%size /= x%linked%size
    if (v%size > 0) is_reallocated = is_reallocated .or. &
                                     .not. c_associated(v%address, x%linked%address)
  end function is_reallocated

  !> Catches up with what has been done to x behind its back.
  subroutine settle(x, name, info)
    class(vect_storage), intent(inout), target :: x
    character(*), intent(in) :: name
    integer, intent(out) :: info
    type(spry_vec) :: data

    info = 0
    if (is_detached(x)) then
      call x%snapshot(name, data, info)
      if (info == 0) call x%take(name, data, info)
    else if (allocated(x%slices)) then
      if (is_reallocated(x)) call x%unlink()
    end if
  end subroutine settle

  !> A Spry vector with the data that does not wrap `v`, or nothing if `v` holds them.
  subroutine snapshot(x, name, data, info)
    class(vect_storage), intent(in), target :: x
    character(*), intent(in) :: name
    type(spry_vec), intent(inout) :: data
    integer, intent(out) :: info
    integer :: stat

    info = 0
    call data%free()
    if (.not. x%is_dev()) return
    if (is_lost(x%slices%whole)) then
      call complain(name, "a vector" // trim(why_lost(x%slices%whole)), info, &
                    psb_err_invalid_vect_state_)
    else if (is_detached(x)) then
      call data%share(x%slices%whole)
    else
      call x%slices%whole%clone(data, stat=stat)
      if (failed(name, stat, info)) return
    end if
  end subroutine snapshot

  !> Makes a snapshot the contents of x.
  subroutine take(x, name, data, info)
    class(vect_storage), intent(inout), target :: x
    character(*), intent(in) :: name
    type(spry_vec), intent(in) :: data
    integer, intent(out) :: info
    integer :: stat

    info = 0
    if (data%exists()) call x%resize_v(name, data%size(), info)
    if (info /= 0) return
    call x%unlink()
    if (.not. data%exists()) return
    if (x%is_device_type()) then
      call make_vector(x, name, info)
      if (info /= 0) return
      call x%slices%whole%copy(data, stat=stat)
      call let_v_go_stale(x, x%is_mirrored)
    else
      call x%fill_v(data, stat)
    end if
    if (failed(name, stat, info)) return
  end subroutine take

  !> Adds zeros to a shorter vector, with no transfer.
  subroutine grow(x, name, size, info)
    class(vect_storage), intent(inout), target :: x
    character(*), intent(in) :: name
    integer, intent(in) :: size
    integer, intent(out) :: info

    info = 0
    if (x%get_nrows() < size) call lengthen(x, name, size, info)
  end subroutine grow

  subroutine lengthen(x, name, size, info)
    class(vect_storage), intent(inout), target :: x
    character(*), intent(in) :: name
    integer, intent(in) :: size
    integer, intent(out) :: info
    type(spry_vec) :: data
    integer :: stat

    call x%snapshot(name, data, info)
    if (info /= 0) return
    if (data%exists()) then
      call data%resize(size, stat=stat)
      if (failed(name, stat, info)) return
    else
      call x%resize_v(name, size, info)
    end if
    if (info == 0) call x%take(name, data, info)
  end subroutine lengthen

  !> Makes `v` the only current copy, for the caller to write. What it `overwrites` is not fetched.
  subroutine open_v(x, name, overwrites, info)
    class(vect_storage), intent(inout), target :: x
    character(*), intent(in) :: name
    logical, intent(in) :: overwrites
    integer, intent(out) :: info
    integer :: stat

    call settle(x, name, info)
    if (info /= 0) return
    stat = 0
    if (x%is_mirrored) then
      if (.not. overwrites) call x%slices%whole%from_gpu(stat=stat)
      if (stat == 0) call x%slices%whole%set_host(stat=stat)
      call let_v_go_stale(x, stat /= 0)
    end if
    x%v_is_open = .not. failed(name, stat, info)
  end subroutine open_v

  subroutine sync(x)
    class(vect_storage), intent(inout), target :: x
    integer :: info, stat

    if (.not. all([x%is_device_type(), x%is_allocated()])) return
    call link(x, "sync", info)
    if (info /= 0) return
    call x%slices%whole%sync(stat=stat)
    if (.not. failed("sync", stat)) call let_v_go_stale(x, .false.)
  end subroutine sync

  subroutine set_host(x)
    class(vect_storage), intent(inout), target :: x
    integer :: info

    if (.not. x%is_device_type()) return
    if (is_detached(x)) call x%unlink()
    call x%open_v("set_host", .true., info)
  end subroutine set_host

  !@ for STATE in dev sync
  subroutine set_STATE(x)
    class(vect_storage), intent(inout), target :: x
    integer :: info, stat

    if (.not. all([x%is_device_type(), x%is_allocated()])) return
    call link(x, "set_STATE", info)
    if (info /= 0) return
    call x%slices%whole%set_STATE(stat=stat)
    if (.not. failed("set_STATE", stat)) call let_v_go_stale(x, x%is_mirrored)
  end subroutine set_STATE
  !@ end

  !> What has only one copy is "sync", and is_host too.
  integer function state_of(x) result(state)
    class(vect_storage), intent(in), target :: x

    state = spry_sync
    if (.not. x%is_mirrored) then
      if (x%is_device_type() .and. .not. allocated(x%slices)) state = spry_host
    else if (is_detached(x)) then
      state = merge(spry_dev, spry_host, any([x%slices%whole%exists(), is_lost(x%slices%whole)]))
      if (x%get_nrows() /= x%linked%size) state = spry_host
    else if (is_reallocated(x)) then
      state = spry_host
    else
      state = x%slices%whole%state()
    end if
  end function state_of

  logical function is_host(x)
    class(vect_storage), intent(in), target :: x

    is_host = .true.
    if (x%is_mirrored) is_host = state_of(x) == spry_host
  end function is_host

  !@ for STATE in dev sync
  logical function is_STATE(x)
    class(vect_storage), intent(in), target :: x

    is_STATE = state_of(x) == spry_STATE
  end function is_STATE
  !@ end

  logical function is_allocated(x)
    class(vect_storage), intent(in), target :: x
    type(host_array) :: v

    v = x%find_v()
    is_allocated = v%size >= 0
  end function is_allocated

  integer function get_nrows(x)
    class(vect_storage), intent(in), target :: x
    type(host_array) :: v

    v = x%find_v()
    get_nrows = max(v%size, 0)
  end function get_nrows

  !> The bytes of one copy.
  integer(psb_epk_) function bytes_of(x)
    class(vect_storage), intent(in), target :: x
    type(host_array) :: v

    v = x%find_v()
    bytes_of = x%get_nrows() * int(spry_type_size(v%tag), psb_epk_)
  end function bytes_of

  subroutine free(x, info)
    class(vect_storage), intent(inout) :: x
    integer, intent(out) :: info

    call x%unlink()
    call x%resize_v("free", -1, info)
  end subroutine free

end module psb_vect_storage_mod
