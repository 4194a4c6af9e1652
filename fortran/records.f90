!> How long a C handle lasts: its record counts the holds on it.
!>
!> Records are reused but never freed, so a stale pointer to one can always tell by its `life` that
!> the handle has gone.
module spry_records
  use, intrinsic :: iso_c_binding, only: c_int64_t, c_null_ptr, c_ptr
  use, intrinsic :: iso_fortran_env, only: int64
  use spry_c, only: outcome, spry_fortran_lock, spry_fortran_unlock
  implicit none
  private
  public :: link, record, stamp
  public :: new_record, release, release_kept, revoke, is_alive, look_for_change

  abstract interface
    function version_reader(handle) bind(c)
      import :: c_int64_t, c_ptr
      implicit none
      type(c_ptr), value :: handle
      integer(c_int64_t) :: version_reader
    end function version_reader
  end interface

  type :: link
    type(record), pointer :: to => null()
  end type link

  !> A record, in one of its lives or at one of its uses.
  type :: stamp
    ! allow(missing-default-pointer-initalisation)
    type(record), pointer :: record
    integer(int64) :: number
  end type stamp

  type, extends(outcome) :: record
    integer(int64) :: life = 0 !< Grows each time that the record is given up.
    integer :: holds = 0
    integer(int64), allocatable :: leases(:) !< Their serial numbers; 0 is a free place.
    integer(int64) :: serials = 0
    class(*), pointer :: attachment => null()
    type(link) :: kept(2), next_spare
    type(stamp), allocatable :: followers(:) !< Which end when this does.
    procedure(version_reader), pointer, nopass :: version_of => null() !< For what is cloned.
    integer(int64) :: uses = 0, version = 0
    integer(int64) :: changed_by = 0 !< The latest use after which the version was new.
    logical :: is_exposed = .false. !< Whether the values can change with no use.
  end type record

  type(record), pointer :: spare => null() !< All threads share these.

contains

  function new_record(made) result(new)
    type(outcome), intent(in) :: made
    type(record), pointer :: new

    call spry_fortran_lock()
    if (.not. associated(spare)) then
      allocate (spare)
      allocate (spare%leases(2), source=0_int64)
    end if
    new => spare
    spare => new%next_spare%to
    call spry_fortran_unlock()
    new%outcome = made
    new%version_of => null()
    new%is_exposed = .false.
  end function new_record

  subroutine look_for_change(shared)
    type(record), pointer, intent(in) :: shared
    integer(int64) :: version

    if (.not. associated(shared%version_of)) return
    version = shared%version_of(shared%handle)
    if (version /= shared%version) shared%changed_by = shared%uses
    shared%version = version
  end subroutine look_for_change

  recursive subroutine release(shared)
    type(record), pointer, intent(in) :: shared
    integer :: i

    shared%holds = shared%holds - 1
    if (shared%holds > 0) return
    shared%life = shared%life + 1
    if (allocated(shared%followers)) then
      do i = 1, size(shared%followers)
        if (is_alive(shared%followers(i))) call revoke(shared%followers(i)%record)
      end do
      deallocate (shared%followers)
    end if
    if (associated(shared%destroy)) call shared%destroy(shared%handle)
    shared%handle = c_null_ptr
    if (associated(shared%attachment)) deallocate (shared%attachment)
    call release_kept(shared)
    call spry_fortran_lock()
    shared%next_spare%to => spare
    spare => shared
    call spry_fortran_unlock()
  end subroutine release

  recursive subroutine release_kept(shared)
    type(record), pointer, intent(in) :: shared
    integer :: i

    do i = 1, size(shared%kept)
      if (associated(shared%kept(i)%to)) call release(shared%kept(i)%to)
      shared%kept(i)%to => null()
    end do
  end subroutine release_kept

  recursive subroutine revoke(shared)
    type(record), pointer, intent(in) :: shared

    shared%leases = 0
    shared%holds = 1
    call release(shared)
  end subroutine revoke

  elemental logical function is_alive(one)
    type(stamp), intent(in) :: one

    is_alive = associated(one%record)
    if (is_alive) is_alive = one%number == one%record%life
  end function is_alive

end module spry_records
