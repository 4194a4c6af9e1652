!> How objects follow the compiler when it copies and deallocates them.
!>
!> An object has no assignment or finaliser of its own, since compilers get both wrong on arrays. It
!> has a polymorphic allocatable token, which the compiler copies and frees like any such component.
!> Each copy of a token calls `copy_token`: gfortran through the entry `_copy` of the type's table,
!> and other compilers as a defined assignment.
!>
!> The latter leaves out sourced allocation and temporaries. The lease of such a copy is not in
!> force, so it releases nothing. It is completed at its first use, unless that is too late.
module spry_tokens
  use, intrinsic :: iso_fortran_env, only: int64
  use spry_c
  use spry_constants, only: spry_dev, spry_sync
  use spry_errors, only: finish
  use spry_leases, only: begin_lease, end_lease, end_lost_leases, is_in_force, is_sealed, lease, &
                         release_relics
  use spry_records, only: is_alive, look_for_change, new_record, record, stamp
  implicit none
  private
  public :: token, hold, note_use

  !> What a copy gets: the same handle, none, a clone, or a clone only if the host's data are stale.
  integer, parameter, public :: as_name = 0, as_nothing = 1, as_vec = 2, as_mat = 3, &
                                as_numbering = 4, as_device_vec = 5

  !> Why a copy is empty although its original was not.
  integer, parameter, public :: no_fault = 0, came_too_late = 1, was_overwritten = 2

  type :: token
    type(lease) :: lease
    integer :: copying, fault
    integer(int64) :: uses !< The record's, at the latest through this token.
    type(stamp) :: last_use !< Of this token, or else of its original. The object has it too.
    logical :: is_copy, is_unused
    logical :: is_doubtful !< Whether its original was itself an unused copy.
  contains
    procedure, nopass :: _copy => copy_token
    procedure :: assign_token
    generic :: assignment(=) => assign_token
    final :: give_up
  end type token

contains

  !> Sets up a new token. With a null record it is empty.
  subroutine hold(holder, shared, copying)
    type(token), intent(inout), target :: holder
    type(record), pointer, intent(in) :: shared
    integer, value :: copying

    call begin_lease(holder%lease, shared)
    holder%copying = copying
    holder%fault = no_fault
    holder%is_copy = .false.
    holder%is_unused = .false.
    holder%is_doubtful = .false.
    holder%last_use = stamp(null(), 0)
    if (.not. associated(shared)) return
    holder%uses = shared%uses
    holder%last_use = stamp(shared, shared%uses)
    if (copying == as_numbering) shared%version_of => spry_numbering_count
    if (copying == as_mat) shared%version_of => spry_fortran_mat_version
    if (any(copying == [as_vec, as_device_vec])) shared%version_of => spry_fortran_vec_version
    if (shared%holds == 1) call end_lost_leases(latest=4) ! such as a function's result
  end subroutine hold

  !> It is elemental because gfortran 12 passes a wrong address to a scalar finaliser's target.
  impure elemental subroutine give_up(holder)
    type(token), intent(inout), target :: holder

    call end_lease(holder%lease)
  end subroutine give_up

  subroutine assign_token(copy, source)
    class(token), intent(inout), target :: copy
    class(token), intent(in), target :: source

    if (is_in_force(source%lease)) call release_relics() ! it is no temporary
    call copy_token(source, copy)
  end subroutine assign_token

  !> The copy is raw memory, or else the source itself. For `u = [u(2), u(1)]`, gfortran reads a
  !> source that it has freed. That has a broken seal, or has become an unused copy of another.
  subroutine copy_token(source, copy)
    type(token), intent(in), target :: source
    type(token), intent(inout), target :: copy
    type(record), pointer :: made
    type(stamp) :: last_use
    logical :: is_doubtful
    integer :: fault

    made => null()
    if (.not. is_sealed(source%lease)) then
      call hold(copy, made, as_nothing)
      copy%fault = was_overwritten
      return
    end if
    last_use = source%last_use
    is_doubtful = source%is_unused
    call copy_record(source, made, fault)
    call hold(copy, made, source%copying)
    copy%fault = fault
    copy%last_use = last_use
    copy%is_copy = .true.
    copy%is_unused = .true.
    copy%is_doubtful = is_doubtful
  end subroutine copy_token

  !> The record that a copy of the token holds, if any. A statement has no way to report an error.
  subroutine copy_record(source, made, fault)
    type(token), intent(in), target :: source
    type(record), pointer, intent(out) :: made
    integer, intent(out) :: fault
    type(outcome) :: clone

    made => null()
    fault = source%fault
    if (source%copying == as_nothing .or. .not. associated(source%lease%held%record)) return
    if (is_too_late(source)) then
      fault = came_too_late
      return
    end if
    associate (original => source%lease%held%record%handle)
      select case (source%copying)
      case (as_device_vec)
        if (spry_vec_state(original) /= spry_dev) return
        clone = fortran_clone_on_device(original)
      !@ for OBJECT in vec mat numbering
      case (as_OBJECT)
        clone = OBJECT_clone(original)
      !@ end
      case default
        made => source%lease%held%record
        return
      end select
    end associate
    call finish(clone%status)
    made => new_record(clone)
  end subroutine copy_record

  !> Whether the handle has gone, or may have changed since this token was copied with no call.
  logical function is_too_late(source)
    type(token), intent(in), target :: source
    type(record), pointer :: shared

    is_too_late = .not. is_alive(source%lease%held)
    if (is_too_late .or. source%copying == as_name) return
    if (is_in_force(source%lease)) return
    shared => source%lease%held%record
    call look_for_change(shared)
    if (source%copying == as_device_vec) then
      is_too_late = spry_vec_state(shared%handle) == spry_sync ! the copy has missed the download
    else
      is_too_late = shared%is_exposed
    end if
    is_too_late = is_too_late .or. source%uses < shared%changed_by
  end function is_too_late

  !> Comes before each use of the handle. `last_use` is the object's own note, which the compiler
  !> copies rightly even where it takes the wrong token.
  subroutine note_use(holder, last_use)
    type(token), intent(inout), target :: holder
    type(stamp), intent(inout) :: last_use
    type(record), pointer :: shared

    if (is_alive(holder%lease%held)) then
      if (.not. is_in_force(holder%lease)) call copy_token(holder, holder)
    end if
    if (holder%is_doubtful) call verify(holder, last_use)
    call release_relics()
    if (.not. is_alive(holder%lease%held)) return
    shared => holder%lease%held%record
    call look_for_change(shared)
    shared%uses = shared%uses + 1
    holder%uses = shared%uses
    holder%is_unused = .false.
    last_use = stamp(shared, shared%uses)
    holder%last_use = last_use
  end subroutine note_use

  subroutine verify(holder, last_use)
    type(token), intent(inout), target :: holder
    type(stamp), intent(in) :: last_use
    type(record), pointer :: none

    none => null()
    holder%is_doubtful = .false.
    if (last_use%number == holder%last_use%number .and. &
        associated(last_use%record, holder%last_use%record)) return
    call end_lease(holder%lease)
    call hold(holder, none, as_nothing)
    holder%fault = was_overwritten
  end subroutine verify

end module spry_tokens
