!> How objects follow the compiler when it copies and deallocates them.
!>
!> An object has no assignment or finaliser of its own, since compilers get both wrong on arrays. It
!> has a polymorphic allocatable token, which the compiler copies and frees like any such component.
!> Each copy of a token calls `copy_token`: gfortran through the entry `_copy` of the type's table,
!> and other compilers as a defined assignment.
!>
!> The latter leaves out sourced allocation and temporaries. Such a copy is not among its record's
!> holders, so it releases nothing. It is completed at its first use, unless that is too late.
module spry_tokens
  use, intrinsic :: iso_c_binding, only: c_intptr_t, c_loc, c_ptr
  use, intrinsic :: iso_fortran_env, only: compiler_version, int64
  use spry_c
  use spry_constants, only: spry_dev, spry_sync
  use spry_errors, only: finish
  use spry_records, only: add_holder, is_alive, look_for_change, new_record, record, release, stamp
  implicit none
  private
  public :: token, hold, note_use, release_relics, reclaim_tokens

  !> What a copy gets: the same handle, none, a clone, or a clone only if the host's data are stale.
  integer, parameter, public :: as_name = 0, as_nothing = 1, as_vec = 2, as_mat = 3, &
                                as_numbering = 4, as_device_vec = 5

  !> Why a copy is empty although its original was not.
  integer, parameter, public :: no_fault = 0, came_too_late = 1, was_overwritten = 2

  !> It has no default values, since gfortran 13 would finalise the constructor that holds them.
  type :: token
    integer(int64) :: seal !< `unbroken` until it is finalised.
    type(stamp) :: held !< The record, with its life.
    integer :: place !< Among the holders.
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

  integer(int64), parameter :: unbroken = 6012458431926751597_int64

  !> For `u(2:3) = u(1:2)`, the others finalise the left side before they assign from a temporary.
  !> So what they finalise lasts as a relic, until Spry is next used.
  logical, parameter :: copies_first = index(compiler_version(), "GCC") == 1
  type(stamp), allocatable :: relics(:)

  !> gfortran frees some tokens without finalising them, as in `list = [list, v]`. That shows once a
  !> new token gets the address, so this has the latest token's record for each hash of an address.
  type(stamp), allocatable :: occupants(:)
  !$omp threadprivate(relics, occupants)

contains

  !> Makes a new token one of the record's holders. With a null record it is empty.
  subroutine hold(holder, shared, copying)
    type(token), intent(inout), target :: holder
    type(record), pointer, intent(in) :: shared
    integer, value :: copying
    type(stamp) :: former
    integer :: hash, place

    holder%seal = unbroken
    holder%held = stamp(null(), 0)
    holder%copying = copying
    holder%fault = no_fault
    holder%last_use = stamp(null(), 0)
    holder%is_copy = .false.
    holder%is_unused = .false.
    holder%is_doubtful = .false.
    if (.not. allocated(occupants)) allocate (occupants(0:4092), source=stamp(null(), 0))
    hash = int(modulo(address_of(holder), size(occupants, kind=c_intptr_t)))
    former = occupants(hash)
    place = place_in(former, holder)
    if (associated(shared)) then
      holder%held = stamp(shared, shared%life)
      holder%uses = shared%uses
      call add_holder(shared, address_of(holder), holder%place)
      occupants(hash) = holder%held
      if (copying == as_mat) shared%version_of => spry_fortran_mat_version
      if (any(copying == [as_vec, as_device_vec])) shared%version_of => spry_fortran_vec_version
    end if
    call let_go(former, place)
  end subroutine hold

  !> Releases what tokens held that were freed without being finalised, by taking their addresses.
  subroutine reclaim_tokens()
    type :: probe
      type(token), allocatable :: token
    end type probe
    type(probe) :: probes(256)
    type(record), pointer :: none
    integer :: i

    none => null()
    do i = 1, size(probes)
      allocate (probes(i)%token)
      call hold(probes(i)%token, none, as_nothing)
    end do
    call release_relics()
  end subroutine reclaim_tokens

  !> It is elemental because gfortran 12 passes a wrong address to a scalar finaliser's target.
  impure elemental subroutine give_up(holder)
    type(token), intent(inout), target :: holder

    if (holder%seal == unbroken) call let_go(holder%held, place_of(holder))
    holder%seal = 0
  end subroutine give_up

  subroutine let_go(held, place)
    type(stamp), intent(in) :: held
    integer, value :: place

    if (place == 0) return
    held%record%holders(place) = 0
    if (copies_first) then
      call release(held%record)
    else
      if (.not. allocated(relics)) allocate (relics(0))
      relics = [relics, held]
    end if
  end subroutine let_go

  subroutine release_relics()
    type(stamp), allocatable :: due(:)
    integer :: i

    if (copies_first .or. .not. allocated(relics)) return
    call move_alloc(relics, due)
    do i = 1, size(due)
      if (is_alive(due(i))) call release(due(i)%record)
    end do
  end subroutine release_relics

  subroutine assign_token(copy, source)
    class(token), intent(inout), target :: copy
    class(token), intent(in), target :: source

    if (place_of(source) > 0) call release_relics() ! it is no temporary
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
    if (source%seal /= unbroken) then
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
    type(c_ptr) :: clone

    made => null()
    fault = source%fault
    if (source%copying == as_nothing .or. .not. associated(source%held%record)) return
    if (is_too_late(source)) then
      fault = came_too_late
      return
    end if
    associate (original => source%held%record%handle)
      select case (source%copying)
      case (as_device_vec)
        if (spry_vec_state(original) /= spry_dev) return
        call finish(spry_vec_clone(original, clone))
        made => new_record(clone, spry_vec_destroy)
      !@ for OBJECT in vec mat numbering
      case (as_OBJECT)
        call finish(spry_OBJECT_clone(original, clone))
        made => new_record(clone, spry_OBJECT_destroy)
      !@ end
      case default
        made => source%held%record
      end select
    end associate
  end subroutine copy_record

  !> Whether the handle has gone, or may have changed since this token was copied with no call.
  logical function is_too_late(source)
    type(token), intent(in), target :: source
    type(record), pointer :: shared

    is_too_late = .not. is_alive(source%held)
    if (is_too_late .or. source%copying == as_name) return
    if (place_of(source) > 0) return
    shared => source%held%record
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

    if (is_alive(holder%held)) then
      if (place_of(holder) == 0) call copy_token(holder, holder)
    end if
    if (holder%is_doubtful) call verify(holder, last_use)
    call release_relics()
    if (.not. is_alive(holder%held)) return
    shared => holder%held%record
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

    holder%is_doubtful = .false.
    if (last_use%number == holder%last_use%number .and. &
        associated(last_use%record, holder%last_use%record)) return
    call let_go(holder%held, place_of(holder))
    holder%held%record => null()
    holder%fault = was_overwritten
  end subroutine verify

  !> Among its record's holders, or 0.
  integer function place_of(holder) result(place)
    type(token), intent(in), target :: holder

    place = 0
    if (.not. is_alive(holder%held)) return
    if (holder%held%record%holders(holder%place) == address_of(holder)) place = holder%place
  end function place_of

  !> The place of whatever token has had this one's address, or 0.
  integer function place_in(held, holder) result(place)
    type(stamp), intent(in) :: held
    type(token), intent(in), target :: holder

    place = 0
    if (is_alive(held)) place = findloc(held%record%holders, address_of(holder), dim=1)
  end function place_in

  integer(c_intptr_t) function address_of(holder)
    type(token), intent(in), target :: holder

    address_of = transfer(c_loc(holder), address_of)
  end function address_of

end module spry_tokens
