!> How a storage object holds its Spry matrix.
!>
!> An operation that reads asks for the `current` matrix, and one that writes must first `own` it.
!> These two deal with arrays that the program may have edited.
module psb_mat_holder_mod
  use psb_environment_mod
  use psb_mat_facts_mod, only: mat_facts
  use spry_objects, only: is_lost, why_lost
  implicit none
  private
  public :: format_of, is_device_type, placement_of, has_two_copies, state_of
  public :: would_read_stray_edits
  public :: current, own, duplicate, make_empty, complete, assembly_code, add_unit

  !> A storage type is known by its name alone.
  character(5), parameter :: host_names(*) = [character(5) :: "CSR", "ELL", "", "HLL", "DIA", &
                                              "HDIA", "DNS", "COO", "CSC"]
  character(5), parameter :: device_names(*) = [character(5) :: "CSRG", "ELG", "HYBG", "HLG", &
                                                "DIAG", "HDIAG", "DNSG"]
  integer, parameter :: formats(0:*) = [-1, spry_csr, spry_ell, spry_hyb, spry_sell, spry_dia, &
                                        spry_hdia, spry_dense, spry_coo, spry_csc]

  type, abstract, extends(mat_facts), public :: mat_holder
    type(spry_mat) :: matrix
    logical :: roams = .false. !< Whether a host type uses the device, for want of a mold.
    logical :: offers_arrays = .true.
  contains
    procedure(tag_of), deferred, nopass :: value_type
    procedure, nopass :: get_fmt
    procedure :: shows_arrays, read_arrays, write_arrays
  end type mat_holder

  abstract interface
    pure integer function tag_of()
      implicit none
    end function tag_of
  end interface

contains

  pure character(5) function get_fmt()
    get_fmt = "NULL"
  end function get_fmt

  !> Whether any array that the program can edit is allocated. Only COO and CSR have them.
  logical function shows_arrays(a)
    class(mat_holder), intent(in) :: a

    shows_arrays = .false.
  end function shows_arrays

  !> Makes the matrix agree with the arrays.
  subroutine read_arrays(a, name, matrix, info)
    class(mat_holder), intent(in) :: a
    character(*), intent(in) :: name
    type(spry_mat), intent(in) :: matrix
    integer, intent(out) :: info

    call complete(a, name, matrix, info)
  end subroutine read_arrays

  !> Makes the arrays agree with the object's matrix, or else deallocates them.
  subroutine write_arrays(a, shows, stat)
    class(mat_holder), intent(inout) :: a
    logical, intent(in) :: shows
    integer, intent(out) :: stat

    stat = 0
  end subroutine write_arrays

  !> Negative for the root type.
  integer function format_of(a)
    class(mat_holder), intent(in) :: a

    format_of = formats(findloc(host_names == a%get_fmt(), .true., dim=1) + &
                        findloc(device_names == a%get_fmt(), .true., dim=1))
  end function format_of

  logical function is_device_type(a)
    class(mat_holder), intent(in) :: a

    is_device_type = any(device_names == a%get_fmt())
  end function is_device_type

  integer function placement_of(a)
    class(mat_holder), intent(in) :: a

    placement_of = merge(spry_anywhere, spry_host_only, is_device_type(a))
    if (a%roams) placement_of = spry_anywhere
  end function placement_of

  !> Whether the program sees a state flag.
  logical function has_two_copies(a)
    class(mat_holder), intent(in) :: a

    has_two_copies = is_device_type(a)
    if (has_two_copies) has_two_copies = has_device()
  end function has_two_copies

  integer function state_of(a) result(state)
    class(mat_holder), intent(in) :: a

    state = spry_sync
    if (.not. has_two_copies(a)) return
    state = spry_host
    if (lives_in_arrays(a)) return
    if (.not. a%matrix%exists()) return
    if (a%matrix%pending() == 0) state = a%matrix%state()
  end function state_of

  !> Whether the arrays are all that counts. A device type has a matrix beside them, and a flag.
  logical function lives_in_arrays(a)
    class(mat_holder), intent(in) :: a

    lives_in_arrays = a%shows_arrays()
    if (.not. lives_in_arrays) return
    if (.not. is_device_type(a)) return
    lives_in_arrays = .not. any([a%matrix%exists(), is_lost(a%matrix)])
  end function lives_in_arrays

  !> Whether `own` would read a device type's arrays, though no set_host has announced an edit.
  logical function would_read_stray_edits(a) result(would)
    class(mat_holder), intent(in) :: a

    would = all([is_device_type(a), a%shows_arrays()])
    if (would) would = a%matrix%exists()
    if (would) would = a%matrix%nnz() > 0
    if (would) would = state_of(a) == spry_sync
  end function would_read_stray_edits

  !> It always sets `info`.
  logical function lacks_matrix(a, name, info)
    class(mat_holder), intent(in) :: a
    character(*), intent(in) :: name
    integer, intent(out) :: info

    info = 0
    lacks_matrix = .not. a%matrix%exists()
    if (.not. lacks_matrix) return
    if (is_lost(a%matrix)) then
      call complain(name, "the matrix" // trim(why_lost(a%matrix)), info, &
                    psb_err_invalid_mat_state_)
    else
      call complain(name, "the matrix has not been allocated, or has been freed", info, &
                    psb_err_invalid_mat_state_)
    end if
  end function lacks_matrix

  !> The entries as an assembled Spry matrix, which may be a's own and so must not be changed.
  subroutine current(a, name, matrix, info)
    class(mat_holder), intent(in) :: a
    character(*), intent(in) :: name
    type(spry_mat), intent(inout) :: matrix
    integer, intent(out) :: info

    if (halted(info)) return
    if (lives_in_arrays(a)) then
      call duplicate(a, name, matrix, info)
      return
    end if
    if (lacks_matrix(a, name, info)) return
    if (a%shows_arrays()) then
      if (state_of(a) == spry_host) call a%read_arrays(name, a%matrix, info)
      if (.not. has_two_copies(a)) call a%read_arrays(name, a%matrix, info)
      if (info /= 0) return
    end if
    if (all([a%matrix%pending(), a%matrix%rows(), a%matrix%cols()] == [0, a%rows, a%cols])) then
      call matrix%share(a%matrix)
    else
      call duplicate(a, name, matrix, info)
      if (info == 0) call complete(a, name, matrix, info)
    end if
  end subroutine current

  !> Readies a%matrix for a change, after which any arrays must be written or deallocated.
  subroutine own(a, name, info)
    class(mat_holder), intent(inout) :: a
    character(*), intent(in) :: name
    integer, intent(out) :: info

    if (lives_in_arrays(a)) then
      call renew(a, name, info)
    else if (.not. lacks_matrix(a, name, info)) then
      if (.not. a%shows_arrays()) return
      if (state_of(a) /= spry_dev) call a%read_arrays(name, a%matrix, info)
    end if
  end subroutine own

  subroutine renew(a, name, info)
    class(mat_holder), intent(inout) :: a
    character(*), intent(in) :: name
    integer, intent(out) :: info
    type(spry_mat) :: matrix

    call duplicate(a, name, matrix, info)
    if (info == 0) call a%matrix%share(matrix)
  end subroutine renew

  !> A new matrix with a's entries, which may still wait to be assembled.
  subroutine duplicate(a, name, matrix, info)
    class(mat_holder), intent(in) :: a
    character(*), intent(in) :: name
    type(spry_mat), intent(inout) :: matrix
    integer, intent(out) :: info
    integer :: stat

    if (a%shows_arrays()) then
      call make_empty(a, name, matrix, info)
      if (info == 0) call a%read_arrays(name, matrix, info)
    else if (.not. lacks_matrix(a, name, info)) then
      call a%matrix%clone(matrix, stat=stat)
      if (failed(name, stat, info)) return
    end if
  end subroutine duplicate

  !> Until it is complete it is in CSR, where columns cost nothing.
  subroutine make_empty(a, name, matrix, info)
    class(mat_holder), intent(in) :: a
    character(*), intent(in) :: name
    type(spry_mat), intent(inout) :: matrix
    integer, intent(out) :: info
    integer :: tag, stat

    tag = a%value_type()
    call matrix%create(default_context(), a%rows, a%cols, tag, spry_csr, stat=stat)
    if (stat == 0) call matrix%place(placement_of(a), stat=stat)
    if (failed(name, stat, info)) return
  end subroutine make_empty

  !> Gives the matrix a's size, and assembles the entries that wait.
  subroutine complete(a, name, matrix, info)
    class(mat_holder), intent(in) :: a
    character(*), intent(in) :: name
    type(spry_mat), intent(in) :: matrix
    integer, intent(out) :: info
    integer :: stat

    call matrix%resize(a%rows, a%cols, stat=stat)
    if (failed(name, stat, info)) return
    call matrix%assemble(a%repeats(), stat=stat)
    if (failed(name, stat, info, assembly_code(a))) return
  end subroutine complete

  !> The code of a failed assembly.
  pure integer function assembly_code(a)
    class(mat_holder), intent(in) :: a

    assembly_code = psb_err_from_subroutine_
    if (a%repeats() == spry_repeats_refuse) assembly_code = psb_err_duplicate_coo_
  end function assembly_code

  !> If a has a unit diagonal, replaces the matrix by a new one that stores it.
  subroutine add_unit(a, name, matrix, info)
    class(mat_holder), intent(in) :: a
    character(*), intent(in) :: name
    type(spry_mat), intent(inout) :: matrix
    integer, intent(inout) :: info
    type(spry_mat) :: ones, identity, total
    integer, allocatable :: places(:)
    integer :: i, tag, stat

    if (info /= 0 .or. .not. a%unit) return
    tag = a%value_type()
    allocate (places, source=[(i, i=1, min(a%rows, a%cols))])
    call ones%from_coo(default_context(), a%rows, a%cols, places, places, &
                       spread(1, 1, size(places)), spry_csr, stat=stat)
    if (stat == 0) call ones%cast(tag, identity, stat=stat)
    if (stat == 0) call matrix%add(identity, total, stat=stat)
    if (.not. failed(name, stat, info)) call matrix%share(total)
  end subroutine add_unit

end module psb_mat_holder_mod
