!> What all objects have in common: their handles, and what lasts as long as these.
module spry_objects
  use, intrinsic :: iso_c_binding, only: c_associated, c_null_ptr, c_ptr
  use spry_c, only: outcome, spry_fortran_has_entries
  use spry_constants, only: spry_ok
  use spry_errors, only: finish, object_that, refuses
  use spry_leases, only: release_relics
  use spry_records, only: is_alive, link, new_record, record, release_kept, revoke, stamp
  use spry_tokens, only: as_mat, as_name, as_nothing, as_numbering, as_vec, hold, no_fault, &
                         note_use, token, was_overwritten
  implicit none
  private
  public :: spry_object, handle, handle_if_any, handle_or_stop, adopt, share, end_loan
  public :: attach, end_with, keep_nothing, expose, set_copying
  public :: is_original, is_lost, why_lost

  type, abstract :: spry_object
    private
    class(token), allocatable :: token
    type(stamp) :: last_use = stamp(null(), 0)
  contains
    procedure, non_overridable :: free, exists, c_handle
  end type spry_object

  !> A copy of one of these has a clone of the handle.
  !@ for OBJECT in vec mat numbering
  type, abstract, extends(spry_object), public :: OBJECT_object
  end type OBJECT_object
  !@ end

contains

  !> Gives up the object now, as its finaliser would later. It is harmless on an empty object.
  impure elemental subroutine free(object)
    class(spry_object), intent(inout) :: object

    if (allocated(object%token)) deallocate (object%token)
    call release_relics()
  end subroutine free

  logical function exists(object)
    class(spry_object), intent(in) :: object

    exists = c_associated(object%c_handle())
  end function exists

  !> For calls into C; null if the object is empty. It stays the object's.
  type(c_ptr) function c_handle(object)
    class(spry_object), intent(in), target :: object
    type(token), pointer :: own
    type(stamp), pointer :: last_use

    c_handle = c_null_ptr
    if (.not. allocated(object%token)) return
    own => object%token
    last_use => object%last_use
    call note_use(own, last_use)
    if (is_alive(own%lease%held)) c_handle = own%lease%held%record%handle
  end function c_handle

  !> Whether it exists, and the compiler has not made it from another object.
  logical function is_original(object)
    class(spry_object), intent(in) :: object

    is_original = object%exists()
    if (is_original) is_original = .not. object%token%is_copy
  end function is_original

  !> Whether it is a copy that could not be made.
  logical function is_lost(object)
    class(spry_object), intent(in) :: object

    is_lost = .false.
    if (object%exists() .or. .not. allocated(object%token)) return
    is_lost = associated(object%token%lease%held%record) .and. object%token%copying /= as_nothing
    is_lost = is_lost .or. object%token%fault /= no_fault
  end function is_lost

  !> The rest of a sentence about such a copy, padded with blanks.
  character(160) function why_lost(object) result(why)
    class(spry_object), intent(in) :: object

    if (object%token%fault == was_overwritten) then
      why = " was assigned from an element that the same statement had overwritten; assign " // &
            "from a separate array, or copy it with clone"
    else
      why = " was copied by Fortran alone, and its original is gone or may have changed; " // &
            "assign the object itself, with ="
    end if
  end function why_lost

  !> The handle of an argument that must not be empty, if it is present.
  type(c_ptr) function handle(object, name)
    class(spry_object), intent(in), optional :: object
    character(*), intent(in) :: name

    handle = handle_if_any(object)
    if (c_associated(handle) .or. .not. present(object)) return
    if (is_lost(object)) then
      call object_that(name // why_lost(object))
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
  !> A null handle leaves it empty, and one with no destructor is only borrowed. C keeps alive what
  !> the handle `uses`, but their attachments must be kept here.
  subroutine adopt(object, made, stat, uses, also_uses)
    class(spry_object), intent(inout) :: object
    type(outcome), intent(in) :: made
    integer, intent(out), optional :: stat
    class(spry_object), intent(in), optional :: uses, also_uses
    type(record), pointer :: new

    call finish(made%status, stat)
    if (made%status /= spry_ok) return
    if (.not. c_associated(made%handle)) then
      call object%free()
      return
    end if
    new => new_record(made)
    if (present(uses)) call keep(uses%token%lease%held%record, new%kept(1))
    if (present(also_uses)) call keep(also_uses%token%lease%held%record, new%kept(2))
    call bind_to(object, new)
  end subroutine adopt

  subroutine keep(used, kept)
    type(record), pointer, intent(in) :: used
    type(link), intent(inout) :: kept

    if (.not. any([associated(used%attachment), associated(used%kept(1)%to), &
                   associated(used%kept(2)%to)])) return
    kept%to => used
    used%holds = used%holds + 1
  end subroutine keep

  !> Makes the object another name for the source, which may be empty.
  subroutine share(object, source)
    class(spry_object), intent(inout) :: object
    class(spry_object), intent(in) :: source

    if (source%exists()) then
      call bind_to(object, source%token%lease%held%record)
    else
      call object%free()
    end if
  end subroutine share

  !> Empties every object that refers to a borrowed handle.
  subroutine end_loan(object)
    class(spry_object), intent(in) :: object
    type(record), pointer :: lent

    lent => object%token%lease%held%record
    call revoke(lent)
  end subroutine end_loan

  !> Makes the object a cache, which is emptied when the last holder of `other` lets go.
  subroutine end_with(object, other)
    class(spry_object), intent(in) :: object, other
    type(record), pointer :: leader

    call keep_nothing(object)
    leader => other%token%lease%held%record
    if (.not. allocated(leader%followers)) allocate (leader%followers(0))
    leader%followers = [pack(leader%followers, is_alive(leader%followers)), object%token%lease%held]
  end subroutine end_with

  !> For an object whose handle has no more need of the attachments of those that it uses.
  subroutine keep_nothing(object)
    class(spry_object), intent(in) :: object
    type(record), pointer :: own

    own => object%token%lease%held%record
    call release_kept(own)
  end subroutine keep_nothing

  !> Has `data` deallocated with the handle, in place of any earlier data.
  subroutine attach(object, data)
    class(spry_object), intent(in) :: object
    class(*), intent(inout), target :: data
    type(record), pointer :: own

    own => object%token%lease%held%record
    if (associated(own%attachment)) deallocate (own%attachment)
    own%attachment => data
  end subroutine attach

  !> For an object whose values can change through something else, such as a slice.
  subroutine expose(object)
    class(spry_object), intent(in) :: object
    type(record), pointer :: own

    if (.not. object%exists()) return
    own => object%token%lease%held%record
    own%is_exposed = .true.
  end subroutine expose

  !> Says what a copy of the object gets, in place of what its type does.
  subroutine set_copying(object, copying)
    class(spry_object), intent(inout) :: object
    integer, intent(in) :: copying

    if (allocated(object%token)) object%token%copying = copying
  end subroutine set_copying

  subroutine bind_to(object, shared)
    class(spry_object), intent(inout) :: object
    type(record), pointer, intent(in) :: shared
    class(token), allocatable, target :: new

    allocate (new)
    call hold(new, shared, copying_of(object, shared%handle))
    object%last_use = new%last_use
    call object%free()
    call move_alloc(new, object%token)
  end subroutine bind_to

  integer function copying_of(object, handle) result(copying)
    class(spry_object), intent(in) :: object
    type(c_ptr), intent(in) :: handle

    copying = as_name
    select type (object)
    class is (vec_object)
      copying = as_vec
    class is (mat_object)
      if (spry_fortran_has_entries(handle) /= 0) copying = as_mat
    class is (numbering_object)
      copying = as_numbering
    end select
  end function copying_of

end module spry_objects
