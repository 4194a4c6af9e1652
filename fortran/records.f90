!> Who owns a C handle.
!>
!> Fortran copies objects with no hook (sourced allocation, array constructors), and gfortran 12
!> finalises only allocatable components reliably. So an object has an allocatable token, and a
!> handle's record lists the addresses of the tokens that hold it. A copy made with no hook is not
!> on the list, and so releases nothing. Records are reused but never freed, and they count their
!> uses, so such a copy can always tell that its original has gone or changed.
module spry_records
  use, intrinsic :: iso_c_binding, only: c_int64_t, c_intptr_t, c_loc, c_null_ptr, c_ptr
  use, intrinsic :: iso_fortran_env, only: int64
  implicit none
  private
  public :: destructor, follower, link, record, token
  public :: new_record, hold, note_use, release_kept, revoke
  public :: is_alive, is_current, is_intact, place_of

  abstract interface
    subroutine destructor(handle) bind(c)
      import :: c_ptr
      implicit none
      type(c_ptr), value :: handle
    end subroutine destructor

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

  type :: follower
    type(record), pointer :: record => null()
    integer(int64) :: life
  end type follower

  type :: record
    type(c_ptr) :: handle = c_null_ptr
    procedure(destructor), pointer, nopass :: destroy => null()
    integer(int64) :: life = 0 !< Grows each time that the record is given up.
    integer(c_intptr_t), allocatable :: holders(:) !< 0 is a free place.
    integer :: holds = 0
    class(*), pointer :: attachment => null()
    type(link) :: kept(2), next_spare
    type(follower), allocatable :: followers(:) !< Which end when this does.
    procedure(version_reader), pointer, nopass :: version_of => null() !< For vectors and matrices.
    integer(int64) :: uses = 0, version = 0
    integer(int64) :: changed_by = 0 !< The latest use after which the version was new.
  end type record

  !> It has no default values, since gfortran 13 would finalise the constructor that holds them.
  type :: token
    ! allow(missing-default-pointer-initalisation)
    type(record), pointer :: record
    integer(int64) :: life
    integer(int64) :: uses !< The record's, at the latest through this token or its original.
    integer :: place !< Among the holders, unless this is a copy.
  contains
    final :: give_up
  end type token

  type(record), pointer :: spare => null()
  !$omp threadprivate(spare)

contains

  function new_record(handle, destroy) result(new)
    type(c_ptr), intent(in) :: handle
    procedure(destructor), optional :: destroy
    type(record), pointer :: new

    if (.not. associated(spare)) then
      allocate (spare)
      allocate (spare%holders(2), source=0_c_intptr_t)
    end if
    new => spare
    spare => new%next_spare%to
    new%handle = handle
    new%destroy => null()
    if (present(destroy)) new%destroy => destroy
    new%version_of => null()
  end function new_record

  !> The token must hold nothing yet.
  subroutine hold(holder, shared)
    type(token), intent(inout), target :: holder
    type(record), pointer, intent(in) :: shared

    if (all(shared%holders /= 0)) shared%holders = [shared%holders, 0 * shared%holders]
    holder%record => shared
    holder%life = shared%life
    holder%uses = shared%uses
    holder%place = findloc(shared%holders, 0, dim=1)
    shared%holders(holder%place) = address_of(holder)
    shared%holds = shared%holds + 1
  end subroutine hold

  subroutine note_use(holder)
    type(token), intent(inout) :: holder

    call look_for_change(holder%record)
    holder%record%uses = holder%record%uses + 1
    holder%uses = holder%record%uses
  end subroutine note_use

  subroutine look_for_change(shared)
    type(record), pointer, intent(in) :: shared
    integer(int64) :: version

    if (.not. associated(shared%version_of)) return
    version = shared%version_of(shared%handle)
    if (version /= shared%version) shared%changed_by = shared%uses
    shared%version = version
  end subroutine look_for_change

  !> Whether no use has changed the values since the token's own latest.
  logical function is_intact(holder)
    type(token), intent(in) :: holder

    is_intact = is_current(holder)
    if (.not. is_intact) return
    call look_for_change(holder%record)
    is_intact = holder%uses >= holder%record%changed_by
  end function is_intact

  !> It is elemental because gfortran 12 passes a wrong address to a scalar finaliser's target.
  impure elemental subroutine give_up(holder)
    type(token), intent(inout), target :: holder
    integer :: place

    if (.not. is_current(holder)) return
    place = place_of(holder)
    if (place == 0) return
    holder%record%holders(place) = 0
    call release(holder%record)
  end subroutine give_up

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
    shared%next_spare%to => spare
    spare => shared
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

    shared%holders = 0
    shared%holds = 1
    call release(shared)
  end subroutine revoke

  pure logical function is_alive(one)
    type(follower), intent(in) :: one

    is_alive = one%life == one%record%life
  end function is_alive

  logical function is_current(holder)
    type(token), intent(in) :: holder

    is_current = holder%life == holder%record%life
  end function is_current

  integer function place_of(holder) result(place)
    type(token), intent(in), target :: holder

    place = holder%place
    if (holder%record%holders(place) == address_of(holder)) return
    place = findloc(holder%record%holders, address_of(holder), dim=1)
  end function place_of

  integer(c_intptr_t) function address_of(holder)
    type(token), intent(in), target :: holder

    address_of = transfer(c_loc(holder), address_of)
  end function address_of

end module spry_records
