!> How a vector's host array `v`, which programs may read, write and reallocate, stays in step with
!> its Spry vector. That is made when an operation first needs it.
!>
!> Fortran also copies objects with no hook, as in sourced allocation. Such a copy has its own `v`.
!> If that was stale, it takes the original's data at its first use, or complains if it is too late.
module psb_vect_storage_mod
  use, intrinsic :: iso_c_binding, only: c_associated, c_intptr_t, c_loc, c_null_ptr, c_ptr
  use, intrinsic :: iso_fortran_env, only: int64
  use psb_const_mod, only: psb_epk_, psb_err_invalid_vect_state_
  use psb_device_mod, only: default_context
  use psb_error_mod, only: complain, failed
  use psb_operand_mod, only: is_short, vect_operand, vect_parts
  use spry, only: spry_context, spry_dev, spry_host, spry_host_only, spry_on_host, spry_sync, &
                  spry_type_size, spry_vec
  use spry_objects, only: attach
  implicit none
  private

  !> The placements. In the first two, the Spry vector wraps `v`.
  integer, parameter, public :: on_host = 1
  integer, parameter, public :: mirrored = 2
  !> For a program that knows of no device: `v` holds the data if it is allocated, and an operation
  !> deallocates it. So it is never stale, and no write to it is lost.
  integer, parameter, public :: roaming = 3

  !> Where `v` is. The size is negative if it is not allocated.
  type, public :: host_array
    type(c_ptr) :: address = c_null_ptr
    integer :: size = -1, tag = 0
  end type host_array

  type, abstract, extends(vect_operand), public :: vect_storage
    private
    !> Allocatable, or gfortran's polymorphic deallocation would finalise only its first vector.
    type(vect_parts), allocatable :: slices
    integer :: mode = on_host !< The placement, or on_host while there is no Spry vector or device.
    type(host_array) :: linked !< What the Spry vector was made of.
    logical :: v_may_be_stale = .false.
    logical, public :: v_is_open = .false. !< From open_v until the Spry vector is next used.
    integer(c_intptr_t), allocatable :: home !< Its own address, unless this object is a copy.
    integer(int64) :: edition = 0 !< Grows whenever the Spry vector may be written.
    integer(int64), pointer :: latest_edition => null() !< Lasts as long as the Spry vector.
  contains
    procedure(placement_of), deferred, nopass :: placement
    procedure(format_of), deferred, nopass :: get_fmt
    procedure(array_of), deferred :: find_v
    procedure(resizer), deferred :: resize_v
    procedure(mover), deferred :: move_v
    procedure :: parts, get_nrows, sizeof => bytes_of, free
    procedure :: is_host, is_dev, is_sync, set_host, set_dev, set_sync, sync
    procedure :: is_allocated, is_worked_in_v, open_v, grow, snapshot, take, unlink
  end type vect_storage

  abstract interface
    pure integer function placement_of()
      implicit none
    end function placement_of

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

    !> Copies `v` into a Spry vector of its size, or the reverse.
    subroutine mover(x, vector, loads, stat)
      import :: spry_vec, vect_storage
      implicit none
      class(vect_storage), intent(inout) :: x
      type(spry_vec), intent(in) :: vector
      logical, intent(in) :: loads
      integer, intent(out) :: stat
    end subroutine mover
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
    if (present(reads_only)) then
      if (reads_only) return
    end if
    call note_write(x)
  end function parts

  !> Makes the Spry vector the one that holds the data.
  subroutine link(x, name, info)
    class(vect_storage), intent(inout), target :: x
    character(*), intent(in) :: name
    integer, intent(out) :: info
    type(host_array) :: v
    integer :: stat

    x%v_is_open = .false.
    call settle(x, name, info)
    if (info == 0 .and. .not. allocated(x%home)) call make_vector(x, name, info)
    if (info /= 0) return
    v = x%find_v()
    stat = 0
    if (x%mode == on_host) call x%slices%whole%set_host(stat=stat) ! v may have been written
    if (x%mode == roaming .and. v%size >= 0) then
      call x%move_v(x%slices%whole, .true., stat)
      call note_write(x)
      if (stat == 0) call x%resize_v(name, -1, info)
    end if
    if (failed(name, stat, info)) return
  end subroutine link

  subroutine make_vector(x, name, info)
    class(vect_storage), intent(inout), target :: x
    character(*), intent(in) :: name
    integer, intent(out) :: info
    type(host_array) :: v
    integer :: mode, stat

    v = x%find_v()
    if (v%size < 0) then
      call complain(name, "a vector has not been allocated, or has been freed", info, &
                    psb_err_invalid_vect_state_)
      return
    end if
    mode = mode_for(x)
    if (.not. allocated(x%slices)) allocate (x%slices)
    if (mode == roaming) then
      call x%slices%whole%create(default_context(), v%size, v%tag, stat=stat)
    else
      call x%slices%whole%wrap(default_context(), v%address, v%size, v%tag, spry_on_host, stat=stat)
    end if
    if (stat == 0 .and. mode == on_host) call x%slices%whole%place(spry_host_only, stat=stat)
    if (.not. failed(name, stat, info)) call note_link(x, mode, v)
  end subroutine make_vector

  integer function mode_for(x) result(mode)
    class(vect_storage), intent(in) :: x
    type(spry_context), pointer :: context

    mode = on_host
    context => default_context()
    if (.not. context%exists()) return
    if (context%backend() /= "host") mode = x%placement()
  end function mode_for

  subroutine note_link(x, mode, v)
    class(vect_storage), intent(inout), target :: x
    integer, intent(in) :: mode
    type(host_array), intent(in) :: v
    class(*), pointer :: shared

    x%mode = mode
    x%linked = v
    allocate (x%home)
    x%home = transfer(c_loc(x%home), x%home)
    allocate (x%latest_edition, source=x%edition)
    shared => x%latest_edition
    call attach(x%slices%whole, shared)
  end subroutine note_link

  subroutine note_write(x)
    class(vect_storage), intent(inout) :: x

    x%edition = x%edition + 1
    x%latest_edition = x%edition
    x%v_may_be_stale = x%mode == mirrored
  end subroutine note_write

  !> Gives up the Spry vector, so that `v` is all there is.
  subroutine unlink(x)
    class(vect_storage), intent(inout) :: x

    if (allocated(x%slices)) deallocate (x%slices)
    if (allocated(x%home)) deallocate (x%home)
    x%latest_edition => null()
    x%mode = on_host
    x%linked = host_array()
    x%v_is_open = .false.
    x%v_may_be_stale = .false.
  end subroutine unlink

  logical function is_copy(x)
    class(vect_storage), intent(in), target :: x

    is_copy = .false.
    if (.not. allocated(x%home)) return
    is_copy = x%home /= transfer(c_loc(x%home), x%home)
    if (.not. is_copy) is_copy = .not. x%slices%whole%exists() ! it lies where its original did
  end function is_copy

  !> Whether the program has given `v` another size or place than the Spry vector's.
  logical function is_reallocated(x)
    class(vect_storage), intent(in), target :: x
    type(host_array) :: v

    v = x%find_v()
    if (x%mode == roaming) then
      is_reallocated = v%size >= 0 .and. v%size /= x%linked%size
    else
      is_reallocated = v%size /= x%linked%size
      if (v%size > 0) is_reallocated = is_reallocated .or. &
                                       .not. c_associated(v%address, x%linked%address)
    end if
  end function is_reallocated

  !> Catches up with what has been done to x behind its back.
  subroutine settle(x, name, info)
    class(vect_storage), intent(inout), target :: x
    character(*), intent(in) :: name
    integer, intent(out) :: info
    type(spry_vec) :: data

    info = 0
    if (is_copy(x)) then
      call x%snapshot(name, data, info)
      if (info == 0) call x%take(name, data, info)
    else if (allocated(x%home)) then
      if (is_reallocated(x)) call x%unlink()
    end if
  end subroutine settle

  !> A copy of the data, or nothing if `v` holds it.
  subroutine snapshot(x, name, data, info)
    class(vect_storage), intent(in), target :: x
    character(*), intent(in) :: name
    type(spry_vec), intent(inout) :: data
    integer, intent(out) :: info
    type(spry_vec), allocatable :: original
    logical :: is_intact
    integer :: stat

    info = 0
    call data%free()
    if (.not. x%is_dev()) return
    allocate (original, source=x%slices%whole) ! a copy must not keep the original alive
    is_intact = original%exists()
    if (is_intact) is_intact = x%latest_edition == x%edition
    if (.not. is_intact) then
      call complain(name, "a vector was copied by Fortran alone while its data were on the " // &
                    "device, and the original has since changed or gone; copy it with clone, " // &
                    "or sync it first", info, psb_err_invalid_vect_state_)
      return
    end if
    if (original%state() == spry_host .and. x%mode == mirrored) return
    call original%clone(data, stat=stat)
    if (failed(name, stat, info)) return
  end subroutine snapshot

  !> Makes a snapshot the contents of x.
  subroutine take(x, name, data, info)
    class(vect_storage), intent(inout), target :: x
    character(*), intent(in) :: name
    type(spry_vec), intent(in) :: data
    integer, intent(out) :: info
    integer :: stat

    info = 0
    if (data%exists()) call x%resize_v(name, merge(-1, data%size(), mode_for(x) == roaming), info)
    if (info /= 0) return
    call x%unlink()
    if (.not. data%exists()) return
    stat = 0
    select case (mode_for(x))
    case (roaming)
      allocate (x%slices)
      call x%slices%whole%share(data)
      call note_link(x, roaming, host_array(size=data%size()))
    case (mirrored)
      call make_vector(x, name, info)
      if (info /= 0) return
      call x%slices%whole%copy(data, stat=stat)
      call note_write(x)
    case default
      call x%move_v(data, .false., stat)
    end select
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
    if (x%mode == mirrored) then
      if (.not. overwrites) call x%slices%whole%from_gpu(stat=stat)
      if (stat == 0) call x%slices%whole%set_host(stat=stat)
      call note_write(x)
      x%v_may_be_stale = stat /= 0
    else if (x%is_dev()) then
      call x%resize_v(name, x%linked%size, info)
      if (info /= 0) return
      if (.not. overwrites) call x%move_v(x%slices%whole, .false., stat)
      if (stat /= 0) call x%resize_v(name, -1, info)
    end if
    x%v_is_open = .not. failed(name, stat, info)
  end subroutine open_v

  !> Whether what can be done on either side is best done in `v`.
  logical function is_worked_in_v(x)
    class(vect_storage), intent(in), target :: x

    is_worked_in_v = x%placement() /= mirrored
    if (is_worked_in_v) is_worked_in_v = .not. x%is_dev()
  end function is_worked_in_v

  subroutine sync(x)
    class(vect_storage), intent(inout), target :: x
    integer :: info, stat

    if (x%placement() /= mirrored) then
      call x%open_v("sync", .false., info)
    else if (x%is_allocated()) then
      call link(x, "sync", info)
      if (info /= 0) return
      call x%slices%whole%sync(stat=stat)
      if (.not. failed("sync", stat)) x%v_may_be_stale = .false.
    end if
  end subroutine sync

  subroutine set_host(x)
    class(vect_storage), intent(inout), target :: x
    integer :: info

    if (x%placement() /= mirrored) return
    x%v_may_be_stale = .false.
    call x%open_v("set_host", .true., info)
  end subroutine set_host

  !@ for STATE in dev sync
  subroutine set_STATE(x)
    class(vect_storage), intent(inout), target :: x
    integer :: info, stat

    if (x%placement() /= mirrored .or. .not. x%is_allocated()) return
    call link(x, "set_STATE", info)
    if (info /= 0) return
    call x%slices%whole%set_STATE(stat=stat)
    if (.not. failed("set_STATE", stat)) call note_write(x)
  end subroutine set_STATE
  !@ end

  !> What has only one copy is "sync", and is_host too.
  integer function state_of(x) result(state)
    class(vect_storage), intent(in), target :: x
    type(host_array) :: v

    state = spry_sync
    if (x%mode == roaming) then
      v = x%find_v()
      if (v%size < 0) state = spry_dev
    else if (x%mode == on_host) then
      if (x%placement() == mirrored .and. .not. allocated(x%home)) state = spry_host
    else if (is_copy(x)) then
      state = merge(spry_dev, spry_host, x%v_may_be_stale)
    else if (is_reallocated(x)) then
      state = spry_host
    else
      state = x%slices%whole%state()
    end if
  end function state_of

  logical function is_host(x)
    class(vect_storage), intent(in), target :: x

    is_host = state_of(x) == spry_host
    if (x%mode /= mirrored) is_host = state_of(x) /= spry_dev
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
    is_allocated = v%size >= 0 .or. x%mode == roaming
  end function is_allocated

  integer function get_nrows(x)
    class(vect_storage), intent(in), target :: x
    type(host_array) :: v

    v = x%find_v()
    if (v%size < 0 .and. x%mode == roaming) v = x%linked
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
