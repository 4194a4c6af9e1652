!> A lease is one hold on a record. It lies in memory that the compiler copies and frees.
!>
!> From version 13, gfortran frees some of that memory without finalising it, as it does the old
!> elements in `list = [list, v]`. So each thread keeps duplicates of its leases, and ends those
!> that are no longer where they were made.
module spry_leases
  use, intrinsic :: iso_c_binding, only: c_associated, c_f_pointer, c_funloc, c_intptr_t, c_loc, &
                                         c_null_ptr, c_ptr
  use, intrinsic :: iso_fortran_env, only: compiler_version, int64
  use spry_c, only: spry_fortran_differs, spry_fortran_set_thread_data, spry_fortran_thread_data
  use spry_records, only: is_alive, record, release, stamp
  implicit none
  private
  public :: begin_lease, end_lease, is_in_force, is_sealed, end_lost_leases, release_relics

  !> It has no default values, since gfortran 13 would finalise the constructor that holds them.
  type, public :: lease
    integer(int64) :: seal !< It comes first, where free() overwrites it.
    type(stamp) :: held !< The record, if any, with its life.
    integer(int64) :: serial, place !< Among the record's leases.
    integer(c_intptr_t) :: home !< Its own address, which a copy does not share.
  end type lease

  integer(int64), parameter :: unbroken = 6012458431926751597_int64

  !> For `u(2:3) = u(1:2)`, flang finalises the left side before it assigns from a temporary. So
  !> what it finalises lasts as a relic, until Spry is next used.
  logical, parameter :: keeps_relics = index(compiler_version(), "GCC") /= 1

  !> Each thread has one, which ends with it.
  type :: ledger
    type(lease), allocatable :: duplicates(:) !< The oldest comes first.
    integer :: count = 0
    type(stamp), allocatable :: relics(:)
  end type ledger

contains

  function own_ledger() result(own)
    type(ledger), pointer :: own
    type(c_ptr) :: address

    address = spry_fortran_thread_data()
    if (c_associated(address)) then
      call c_f_pointer(address, own)
    else
      allocate (own)
      allocate (own%duplicates(2))
      call spry_fortran_set_thread_data(c_loc(own), c_funloc(close_ledger))
    end if
  end function own_ledger

  subroutine close_ledger(address) bind(c, name="")
    type(c_ptr), value :: address
    type(ledger), pointer :: ended

    call c_f_pointer(address, ended)
    call release_relics_of(ended)
    deallocate (ended)
  end subroutine close_ledger

  !> With a null record it holds nothing.
  subroutine begin_lease(new, shared)
    type(lease), intent(out), target :: new
    type(record), pointer, intent(in) :: shared

    new = lease(unbroken, stamp(null(), 0), 0, 0, address_of(new))
    if (.not. associated(shared)) return
    if (all(shared%leases /= 0)) shared%leases = [shared%leases, 0 * shared%leases]
    shared%serials = shared%serials + 1
    shared%holds = shared%holds + 1
    new%held = stamp(shared, shared%life)
    new%serial = shared%serials
    new%place = findloc(shared%leases, 0, dim=1)
    shared%leases(new%place) = new%serial
    call duplicate(new)
  end subroutine begin_lease

  !> A lease that ends soon after it began costs no search.
  subroutine duplicate(new)
    type(lease), intent(in) :: new
    type(ledger), pointer :: own

    own => own_ledger()
    do while (own%count > 0)
      if (is_listed(own%duplicates(own%count))) exit
      own%count = own%count - 1
    end do
    if (own%count == size(own%duplicates)) then
      call end_lost_leases()
      if (2 * own%count > size(own%duplicates)) own%duplicates = [own%duplicates, own%duplicates]
    end if
    own%count = own%count + 1
    own%duplicates(own%count) = new
  end subroutine duplicate

  !> Looks at so many of the `latest`, or else at all.
  subroutine end_lost_leases(latest)
    integer, intent(in), optional :: latest
    type(lease), target :: one
    integer(int64), parameter :: bytes = 32 ! up to the serial number
    type(ledger), pointer :: own
    integer :: i, kept

    own => own_ledger()
    kept = 0
    if (present(latest)) kept = max(own%count - latest, 0)
    do i = kept + 1, own%count
      one = own%duplicates(i)
      if (.not. is_listed(one)) cycle
      if (spry_fortran_differs(transfer(one%home, c_null_ptr), c_loc(one), bytes) /= 0) then
        if (is_listed(one)) call let_go(one) ! unless another thread has just ended it
      else
        kept = kept + 1
        own%duplicates(kept) = one
      end if
    end do
    own%count = kept
  end subroutine end_lost_leases

  subroutine end_lease(old)
    type(lease), intent(inout), target :: old

    if (is_sealed(old)) then
      if (is_in_force(old)) call let_go(old)
    end if
    old%seal = 0
  end subroutine end_lease

  subroutine let_go(old)
    type(lease), intent(in) :: old
    type(ledger), pointer :: own

    old%held%record%leases(old%place) = 0
    if (keeps_relics) then
      own => own_ledger()
      if (.not. allocated(own%relics)) allocate (own%relics(0))
      own%relics = [own%relics, old%held]
    else
      call release(old%held%record)
    end if
  end subroutine let_go

  subroutine release_relics()
    if (keeps_relics) call release_relics_of(own_ledger())
  end subroutine release_relics

  subroutine release_relics_of(own)
    type(ledger), pointer, intent(in) :: own
    type(stamp), allocatable :: due(:)
    integer :: i

    if (.not. allocated(own%relics)) return
    call move_alloc(own%relics, due)
    do i = 1, size(due)
      if (is_alive(due(i))) call release(due(i)%record)
    end do
  end subroutine release_relics_of

  !> False once it has ended, or for memory that is no lease.
  pure logical function is_sealed(one)
    type(lease), intent(in) :: one

    is_sealed = one%seal == unbroken
  end function is_sealed

  !> Whether it keeps its record alive, which a copy of it does not.
  logical function is_in_force(one)
    type(lease), intent(in), target :: one

    is_in_force = one%home == address_of(one)
    if (is_in_force) is_in_force = is_listed(one)
  end function is_in_force

  pure logical function is_listed(one)
    type(lease), intent(in) :: one

    is_listed = is_alive(one%held)
    if (is_listed) is_listed = one%held%record%leases(one%place) == one%serial
  end function is_listed

  integer(c_intptr_t) function address_of(one)
    type(lease), intent(in), target :: one

    address_of = transfer(c_loc(one), address_of)
  end function address_of

end module spry_leases
