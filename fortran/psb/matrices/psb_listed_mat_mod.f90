!> COO and CSR, whose stand-alone objects show their entries in arrays that a program may edit.
module psb_listed_mat_mod
  use psb_base_mat_mod
  use psb_environment_mod
  use psb_mat_entries_mod, only: usual_room
  use psb_mat_facts_mod, only: building, updating
  use psb_mat_holder_mod, only: complete
  use psb_mat_storage_mod, only: entries_held, offer, reserve, room_held, start
  !@ for s d c z i
  use psb_mat_entries_mod, only: put_KK
  !@ end
  implicit none
  private
  public :: expand_rows

  !@ for s d c z i
  !@ for FMT:ROWS in COO:ia CSR:irp
  type, extends(psb_KK_base_sparse_mat), public :: psb_KK_FMT_sparse_mat
    !@ if COO
    integer :: nnz = 0
    !@ end
    integer, allocatable :: ROWS(:), ja(:)
    type(VALUE_T), allocatable :: val(:)
  contains
    procedure, nopass :: get_fmt => name_of_FMT
    !@ for WHAT in shows_arrays read_arrays write_arrays allocate_mnnz reallocate_nz
    procedure :: WHAT => WHAT_FMT_KK
    !@ end
    procedure :: get_nzeros => get_nzeros_FMT_KK, get_size => get_size_FMT_KK
    !@ if COO
    procedure :: set_nzeros => set_nzeros_KK, put => append_KK
    !@ end
  end type psb_KK_FMT_sparse_mat
  !@ end
  !@ end

contains

  !@ for FMT in COO CSR
  pure character(5) function name_of_FMT()
    name_of_FMT = "FMT"
  end function name_of_FMT
  !@ end

  !> The row of each entry, counting from 1, for offsets that start anywhere.
  subroutine expand_rows(name, irp, count, room, rows, info)
    character(*), intent(in) :: name
    integer, intent(in) :: irp(:), count, room
    integer, allocatable, intent(out) :: rows(:)
    integer, intent(out) :: info
    integer :: i

    info = 0
    if (count < 0 .or. size(irp) <= count) then
      call complain(name, "irp has " // decimal(size(irp)) // " elements for " // &
                    decimal(count) // " rows", info)
    else if (irp(1) < 1 .or. any(irp(2:count + 1) < irp(:count)) .or. &
             irp(count + 1) - 1 > room) then
      call complain(name, "irp must ascend, and stay within the " // decimal(room) // &
                    " elements of ja and val", info)
    else
      allocate (rows(irp(1):irp(count + 1) - 1))
      do i = 1, count
        rows(irp(i):irp(i + 1) - 1) = i
      end do
    end if
  end subroutine expand_rows

  !@ for s d c z i
  subroutine fill_KK(array, values)
    type(VALUE_T), allocatable, intent(inout) :: array(:)
    type(VALUE_T), intent(in) :: values(:)

    if (psb_size(array) > size(values)) then
      array(:size(values)) = values
    else
      array = values
    end if
  end subroutine fill_KK

  !> If the pattern is the matrix's own, its plans stay. If the values are too, so does its state.
  subroutine agree_KK(a, name, matrix, rows, columns, values, info)
    class(psb_KK_base_sparse_mat), intent(in) :: a
    character(*), intent(in) :: name
    type(spry_mat), intent(in) :: matrix
    integer, intent(in), contiguous :: rows(:), columns(:)
    type(VALUE_T), intent(in), contiguous :: values(:)
    integer, intent(out) :: info
    integer, allocatable :: old_rows(:), old_columns(:)
    type(VALUE_T), allocatable :: old_values(:)
    integer :: stat

    call matrix%discard()
    if (all([matrix%rows(), matrix%cols(), matrix%nnz()] == [a%rows, a%cols, size(values)])) then
      call matrix%get_entries(old_rows, old_columns, old_values, stat=stat)
      if (failed(name, stat, info)) return
      if (all(rows == old_rows .and. columns == old_columns)) then
        if (all(transfer(values, [0]) == transfer(old_values, [0]))) return ! NaN too
        call matrix%update(rows, columns, values, spry_repeats_overwrite, stat=stat)
        if (failed(name, stat, info)) continue
        return
      end if
    end if
    call matrix%resize(0, 0, stat=stat)
    if (stat == 0) call matrix%resize(a%rows, a%cols, stat=stat)
    if (stat == 0) call matrix%insert(rows, columns, values, stat=stat)
    if (.not. failed(name, stat, info)) call complete(a, name, matrix, info)
  end subroutine agree_KK

  !@ for FMT:ROWS in COO:ia CSR:irp
  logical function shows_arrays_FMT_KK(a) result(shows)
    class(psb_KK_FMT_sparse_mat), intent(in) :: a

    shows = allocated(a%ROWS) .or. allocated(a%ja) .or. allocated(a%val)
  end function shows_arrays_FMT_KK

  subroutine read_arrays_FMT_KK(a, name, matrix, info)
    class(psb_KK_FMT_sparse_mat), intent(in) :: a
    character(*), intent(in) :: name
    type(spry_mat), intent(in) :: matrix
    integer, intent(out) :: info
    !@ if CSR
    integer, allocatable :: rows(:)
    !@ end

    if (.not. (allocated(a%ROWS) .and. allocated(a%ja) .and. allocated(a%val))) then
      call complain(name, "only some of the matrix's arrays are allocated; to edit its " // &
                    "entries, copy it with cp_to and back with cp_from", info, &
                    psb_err_invalid_mat_state_)
      return
    end if
    !@ if COO
    if (a%nnz < 0 .or. a%nnz > a%get_size()) then
      call complain(name, "the matrix has " // decimal(a%nnz) // " entries in arrays of " // &
                    decimal(a%get_size()), info)
    else
      call agree_KK(a, name, matrix, a%ia(:a%nnz), a%ja(:a%nnz), a%val(:a%nnz), info)
    end if
    !@ else
    call expand_rows(name, a%irp, a%rows, a%get_size(), rows, info)
    if (info /= 0) return
    associate (first => a%irp(1), last => a%irp(a%rows + 1) - 1)
      call agree_KK(a, name, matrix, rows, a%ja(first:last), a%val(first:last), info)
    end associate
    !@ end
  end subroutine read_arrays_FMT_KK

  !> Arrays that are long enough stay as they are, since a program may count on their room.
  subroutine write_arrays_FMT_KK(a, shows, stat)
    class(psb_KK_FMT_sparse_mat), intent(inout) :: a
    logical, intent(in) :: shows
    integer, intent(out) :: stat
    integer, allocatable :: rows(:), columns(:)
    type(VALUE_T), allocatable :: values(:)
    !@ if CSR
    integer :: i, k
    !@ end

    stat = 0
    if (.not. shows) then
      !@ if COO
      a%nnz = 0
      !@ end
      if (allocated(a%ROWS)) deallocate (a%ROWS)
      if (allocated(a%ja)) deallocate (a%ja)
      if (allocated(a%val)) deallocate (a%val)
      return
    end if
    call a%matrix%get_entries(rows, columns, values, stat=stat)
    if (stat /= 0) return
    call fill_i(a%ja, columns)
    call fill_KK(a%val, values)
    !@ if COO
    call fill_i(a%ia, rows)
    a%nnz = size(rows)
    !@ else
    a%irp = spread(1, 1, a%matrix%rows() + 1)
    do k = 1, size(rows)
      a%irp(rows(k) + 1) = k + 1
    end do
    do i = 2, size(a%irp)
      a%irp(i) = max(a%irp(i), a%irp(i - 1))
    end do
    !@ end
  end subroutine write_arrays_FMT_KK

  subroutine allocate_mnnz_FMT_KK(a, m, n, nz)
    class(psb_KK_FMT_sparse_mat), intent(inout) :: a
    integer, intent(in) :: m, n
    integer, intent(in), optional :: nz
    integer :: info

    call start(a, "allocate", m, n, info, nz)
    if (info /= 0 .or. .not. a%offers_arrays) return
    call a%matrix%trim()
    call offer(a, "allocate", info)
    call a%reallocate(given_or(usual_room(m), nz))
  end subroutine allocate_mnnz_FMT_KK

  subroutine reallocate_nz_FMT_KK(a, nz)
    class(psb_KK_FMT_sparse_mat), intent(inout) :: a
    integer, intent(in) :: nz
    integer :: room, info

    if (.not. a%shows_arrays()) then
      call reserve(a, nz)
      return
    end if
    room = max(nz, a%get_nzeros())
    call psb_realloc(room, a%ja, info)
    if (info == 0) call psb_realloc(room, a%val, info)
    !@ if COO
    if (info == 0) call psb_realloc(room, a%ia, info)
    !@ end
  end subroutine reallocate_nz_FMT_KK

  integer function get_nzeros_FMT_KK(a) result(count)
    class(psb_KK_FMT_sparse_mat), intent(in) :: a

    count = entries_held(a)
    !@ if COO
    if (a%shows_arrays()) count = a%nnz
    !@ else
    if (psb_size(a%irp) > max(a%rows, 0)) count = a%irp(max(a%rows, 0) + 1) - a%irp(1)
    !@ end
  end function get_nzeros_FMT_KK

  integer function get_size_FMT_KK(a) result(room)
    class(psb_KK_FMT_sparse_mat), intent(in) :: a

    room = room_held(a)
    if (a%shows_arrays()) room = min(psb_size(a%ja), psb_size(a%val))
    !@ if COO
    if (a%shows_arrays()) room = min(room, psb_size(a%ia))
    !@ end
  end function get_size_FMT_KK
  !@ end

  subroutine set_nzeros_KK(a, nz)
    class(psb_KK_coo_sparse_mat), intent(inout) :: a
    integer, intent(in) :: nz

    if (a%shows_arrays()) then
      a%nnz = nz
    else if (nz /= a%get_nzeros()) then
      call complain("set_nzeros", "the matrix has no arrays to edit; copy it with cp_to and " // &
                    "back with cp_from", code=psb_err_invalid_mat_state_)
    end if
  end subroutine set_nzeros_KK

  subroutine append_KK(a, name, rows, columns, values, skipped, info)
    class(psb_KK_coo_sparse_mat), intent(inout) :: a
    character(*), intent(in) :: name
    integer, intent(in), contiguous :: rows(:), columns(:)
    type(VALUE_T), intent(in), contiguous :: values(:)
    integer(int64), intent(out) :: skipped
    integer, intent(out) :: info
    integer :: total

    if (.not. allocated(a%val) .or. a%phase == updating) then
      call put_KK(a, name, rows, columns, values, skipped, info)
      return
    end if
    skipped = 0
    total = a%nnz + size(values)
    if (total > a%get_size()) call a%reallocate(total + min(a%nnz / 2, huge(0) - total))
    if (halted(info)) return
    a%ia(a%nnz + 1:total) = rows
    a%ja(a%nnz + 1:total) = columns
    a%val(a%nnz + 1:total) = values
    a%nnz = total
    a%phase = building
  end subroutine append_KK
  !@ end

end module psb_listed_mat_mod
