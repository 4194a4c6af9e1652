!> Who owns a C handle.
!>
!> Fortran copies objects with no hook (sourced allocation, array constructors), and gfortran 12
!> finalises only allocatable components reliably. So an object has an allocatable token, and a
!> handle's record lists the addresses of the tokens that hold it. A copy made with no hook is not
!> on the list: it releases nothing, and joins the list when it is first used. Records are reused
!> but never freed, so such a copy can always tell that its handle is gone.
module spry_objects
  use, intrinsic :: iso_c_binding, only: c_associated, c_intptr_t, c_loc, c_null_ptr, c_ptr
  use, intrinsic :: iso_fortran_env, only: int64
  use spry_constants, only: spry_ok
  use spry_errors, only: finish, object_that, refuses
  implicit none
  private
  public :: spry_object, handle, handle_if_any, handle_or_stop, adopt, share, end_loan
  public :: attach, attachment, begin_assignment, end_assignment, end_assignment_leaving
  public :: end_with, keep_nothing

  abstract interface
    subroutine destructor(handle) bind(c)
      import :: c_ptr
      implicit none
      type(c_ptr), value :: handle
    end subroutine destructor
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
  end type record

  !> It has no default values, since gfortran 13 would finalise the constructor that holds them.
  type :: token
    ! allow(missing-default-pointer-initalisation)
    type(record), pointer :: record
    integer(int64) :: life
    integer :: place !< Among the holders, unless this is a copy.
  contains
    final :: give_up
  end type token

  type, abstract :: spry_object
    private
    type(token), allocatable :: token
  contains
    procedure, non_overridable :: free, exists, c_handle
  end type spry_object

  type :: relic
    type(token), allocatable :: token
    class(*), pointer :: remains => null()
    type(relic), pointer :: next => null()
  end type relic

  type(record), pointer :: spare => null()
  type(relic), pointer :: relics => null()
  logical :: is_assigning = .false.
  integer(c_intptr_t) :: latest_left_side = 0
  !$omp threadprivate(spare, relics, is_assigning, latest_left_side)

contains

  !> Gives up the object now, as its finaliser would later. It is harmless on an empty object.
  impure elemental subroutine free(object)
    class(spry_object), intent(inout) :: object

    if (allocated(object%token)) deallocate (object%token)
    call free_relics()
  end subroutine free

  logical function exists(object)
    class(spry_object), intent(in) :: object

    exists = c_associated(object%c_handle())
  end function exists

  !> For calls into C; null if the object is empty. It stays the object's.
  type(c_ptr) function c_handle(object)
    class(spry_object), intent(in), target :: object

    if (associated(relics)) call free_relics()
    c_handle = c_null_ptr
    if (.not. allocated(object%token)) return
    if (.not. is_current(object%token)) return
    if (place_of(object%token) == 0) call hold(object%token%record, address_of(object%token))
    c_handle = object%token%record%handle
  end function c_handle

  !> The handle of an argument that must not be empty, if it is present.
  type(c_ptr) function handle(object, name)
    class(spry_object), intent(in), optional :: object
    character(*), intent(in) :: name

    handle = handle_if_any(object)
    if (c_associated(handle) .or. .not. present(object)) return
    if (allocated(object%token)) then
      call object_that(name // " was copied without an assignment, and its original is gone")
    else
      call object_that(name // " has not been created, or has been freed")
    end if
  end function handle

  type(c_ptr) function handle_if_any(object)
    class(spry_object), intent(in), optional :: object

    handle_if_any = c_null_ptr
    if (present(object)) handle_if_any = object%c_handle()
  end function handle_if_any

  !> For an inquiry, which has no way to report an error.
  type(c_ptr) function handle_or_stop(object, inquiry)
    class(spry_object), intent(in) :: object
    character(*), intent(in) :: inquiry

    handle_or_stop = handle(object, "the object")
    if (c_associated(handle_or_stop)) return
    if (refuses(inquiry)) return
  end function handle_or_stop

  !> Ends a call that made a handle. Only if it succeeded does the object give up what it had.
  !> A null handle leaves it empty, and one without `destroy` is only borrowed. C keeps alive what
  !> the handle `uses`, but their attachments must be kept here.
  subroutine adopt(object, status, made, destroy, stat, uses, also_uses)
    class(spry_object), intent(inout) :: object
    integer, intent(in) :: status
    type(c_ptr), intent(in) :: made
    procedure(destructor), optional :: destroy
    integer, intent(out), optional :: stat
    class(spry_object), intent(in), optional :: uses, also_uses
    type(record), pointer :: new

    call finish(status, stat)
    if (status /= spry_ok) return
    if (.not. c_associated(made)) then
      call object%free()
      return
    end if
    if (.not. associated(spare)) then
      allocate (spare)
      allocate (spare%holders(2), source=0_c_intptr_t)
    end if
    new => spare
    spare => new%next_spare%to
    new%handle = made
    new%destroy => null()
    if (present(destroy)) new%destroy => destroy
    if (present(uses)) call keep(uses%token%record, new%kept(1))
    if (present(also_uses)) call keep(also_uses%token%record, new%kept(2))
    call bind_to(object, new)
  end subroutine adopt

  subroutine keep(used, kept)
    type(record), pointer, intent(in) :: used
    type(link), intent(inout) :: kept

    if (.not. (associated(used%attachment) .or. associated(used%kept(1)%to))) return
    kept%to => used
    used%holds = used%holds + 1
  end subroutine keep

  !> Makes the object another name for the source, which may be empty.
  subroutine share(object, source)
    class(spry_object), intent(inout) :: object
    class(spry_object), intent(in) :: source

    if (source%exists()) then
      call bind_to(object, source%token%record)
    else
      call object%free()
    end if
  end subroutine share

  !> For `u(2:3) = u(1:2)`, gfortran assigns to a bitwise copy of the left side, an element at a
  !> time, while it still reads the original. So what an assignment replaces lasts as a relic until
  !> the statement is surely over: when Spry is used otherwise, or the left sides stop ascending.
  subroutine begin_assignment(left_side)
    type(c_ptr), intent(in) :: left_side
    integer(c_intptr_t) :: address

    address = transfer(left_side, address)
    if (address <= latest_left_side) call free_relics()
    latest_left_side = address
    is_assigning = .true.
  end subroutine begin_assignment

  subroutine end_assignment(object, value)
    class(spry_object), intent(inout) :: object
    class(spry_object), intent(in) :: value
    type(relic), pointer :: old

    if (allocated(object%token)) then
      allocate (old)
      call move_alloc(object%token, old%token)
      old%next => relics
      relics => old
    end if
    call share(object, value)
    is_assigning = .false.
  end subroutine end_assignment

  !> The same for a type that holds objects. What it had is deallocated later.
  subroutine end_assignment_leaving(remains)
    class(*), pointer, intent(in) :: remains
    type(relic), pointer :: old

    allocate (old)
    old%remains => remains
    old%next => relics
    relics => old
    is_assigning = .false.
  end subroutine end_assignment_leaving

  subroutine free_relics()
    type(relic), pointer :: old

    do while (associated(relics) .and. .not. is_assigning)
      old => relics
      relics => old%next
      if (allocated(old%token)) deallocate (old%token)
      if (associated(old%remains)) deallocate (old%remains)
      deallocate (old)
    end do
  end subroutine free_relics

  !> Empties every object that refers to a borrowed handle.
  subroutine end_loan(object)
    class(spry_object), intent(in) :: object
    type(record), pointer :: lent

    lent => object%token%record
    call revoke(lent)
  end subroutine end_loan

  !> Makes the object a cache, which is emptied when the last holder of `other` lets go.
  subroutine end_with(object, other)
    class(spry_object), intent(in) :: object, other
    type(record), pointer :: leader
    integer :: i

    call keep_nothing(object)
    leader => other%token%record
    if (.not. allocated(leader%followers)) allocate (leader%followers(0))
    leader%followers = [pack(leader%followers, [(is_alive(leader%followers(i)), &
                                                 i=1, size(leader%followers))]), &
                        follower(object%token%record, object%token%life)]
  end subroutine end_with

  pure logical function is_alive(one)
    type(follower), intent(in) :: one

    is_alive = one%life == one%record%life
  end function is_alive

  !> For an object whose handle has no more need of the attachments of those that it uses.
  subroutine keep_nothing(object)
    class(spry_object), intent(in) :: object
    type(record), pointer :: own

    own => object%token%record
    call release_kept(own)
  end subroutine keep_nothing

  !> Has `data` deallocated with the handle.
  subroutine attach(object, data)
    class(spry_object), intent(in) :: object
    class(*), pointer, intent(in) :: data
    type(record), pointer :: own

    own => object%token%record
    own%attachment => data
  end subroutine attach

  function attachment(object)
    class(spry_object), intent(in) :: object
    class(*), pointer :: attachment

    attachment => null()
    if (object%exists()) attachment => object%token%record%attachment
  end function attachment

  subroutine bind_to(object, shared)
    class(spry_object), intent(inout) :: object
    type(record), pointer, intent(in) :: shared
    type(token), allocatable, target :: new

    allocate (new)
    new%record => shared
    new%life = shared%life
    call hold(shared, address_of(new), new%place)
    call object%free()
    call move_alloc(new, object%token)
  end subroutine bind_to

  subroutine hold(shared, holder, place)
    type(record), pointer, intent(in) :: shared
    integer(c_intptr_t), intent(in) :: holder
    integer, intent(out), optional :: place
    integer :: free_place

    if (all(shared%holders /= 0)) shared%holders = [shared%holders, 0 * shared%holders]
    free_place = findloc(shared%holders, 0, dim=1)
    shared%holders(free_place) = holder
    shared%holds = shared%holds + 1
    if (present(place)) place = free_place
  end subroutine hold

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

end module spry_objects
