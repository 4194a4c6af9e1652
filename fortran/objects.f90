!> What all objects have in common: their handles, their copies and their release.
module spry_objects
  use, intrinsic :: iso_c_binding, only: c_associated, c_intptr_t, c_null_ptr, c_ptr
  use spry_c
  use spry_constants, only: spry_err_argument, spry_ok
  use spry_errors, only: fail, finish, last_error, object_that, refuses
  use spry_records, only: destructor, follower, hold, is_alive, is_current, is_intact, link, &
                          new_record, note_use, place_of, record, release_kept, revoke, token
  implicit none
  private
  public :: spry_object, handle, handle_if_any, handle_or_stop, adopt, share, end_loan
  public :: attach, attachment, begin_assignment, end_assignment, end_assignment_leaving
  public :: end_with, keep_nothing, vec_object, mat_object

  type, abstract :: spry_object
    private
    type(token), allocatable :: token
  contains
    procedure, non_overridable :: free, exists, c_handle
  end type spry_object

  !@ for OBJECT in vec mat
  type, abstract, extends(spry_object) :: OBJECT_object
  end type OBJECT_object
  !@ end

  type :: relic
    type(token), allocatable :: token
    class(*), pointer :: remains => null()
    type(relic), pointer :: next => null()
  end type relic

  type(relic), pointer :: relics => null()
  logical :: is_assigning = .false.
  integer(c_intptr_t) :: latest_left_side = 0
  !$omp threadprivate(relics, is_assigning, latest_left_side)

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
    type(token), pointer :: own

    if (associated(relics)) call free_relics()
    c_handle = c_null_ptr
    if (.not. allocated(object%token)) return
    own => object%token
    if (.not. is_current(own)) return
    if (place_of(own) == 0) then
      if (.not. completes_copy(object, own)) return
    end if
    call note_use(own)
    c_handle = own%record%handle
  end function c_handle

  !> Does at the first use of a copy with no hook what an assignment would have done, if it is not
  !> too late. Whoever has attached something to a handle looks after such copies.
  logical function completes_copy(object, own) result(is_done)
    class(spry_object), intent(in) :: object
    type(token), intent(inout), target :: own
    type(record), pointer :: kept
    type(c_ptr) :: made

    kept => own%record
    is_done = .true.
    if (.not. associated(kept%attachment)) then
      select type (object)
      !@ for OBJECT in vec mat
      class is (OBJECT_object)
        if (spry_fortran_OBJECT_version(kept%handle) >= 0) then
          is_done = is_intact(own)
          if (is_done) is_done = spry_OBJECT_clone(kept%handle, made) == spry_ok
          if (.not. is_done) return
          kept => new_record(made, spry_OBJECT_destroy)
        end if
      !@ end
      end select
    end if
    call hold_as(object, own, kept)
  end function completes_copy

  !> The handle of an argument that must not be empty, if it is present.
  type(c_ptr) function handle(object, name)
    class(spry_object), intent(in), optional :: object
    character(*), intent(in) :: name

    handle = handle_if_any(object)
    if (c_associated(handle) .or. .not. present(object)) return
    if (.not. allocated(object%token)) then
      call object_that(name // " has not been created, or has been freed")
    else if (is_intact(object%token)) then
      call object_that(name // " could not be copied from its original: " // last_error())
    else
      call object_that(name // " was copied without an assignment, and its original is gone " // &
                       "or may have changed; assign the object itself, with =")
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
    new => new_record(made, destroy)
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

    if (.not. c_associated(left_side)) then
      call fail("assignment", spry_err_argument, "the left side must be allocated first")
    end if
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
    call hold_as(object, new, shared)
    call object%free()
    call move_alloc(new, object%token)
  end subroutine bind_to

  subroutine hold_as(object, holder, shared)
    class(spry_object), intent(in) :: object
    type(token), intent(inout), target :: holder
    type(record), pointer, intent(in) :: shared

    select type (object)
    !@ for OBJECT in vec mat
    class is (OBJECT_object)
      shared%version_of => spry_fortran_OBJECT_version
    !@ end
    end select
    call hold(holder, shared)
  end subroutine hold_as

end module spry_objects
