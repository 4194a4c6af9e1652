!> Cutting a part out of a matrix, and printing its entries.
module psb_mat_parts_mod
  use psb_environment_mod
  use psb_mat_facts_mod, only: no_half
  use psb_mat_wrapper_mod, only: mat_wrapper
  use psb_operand_mod, only: is_short
  implicit none
  private
  public :: clip, renumber, window_of, leaves_triangle, print_matrix

  !> Rows, and then columns. Unless they are renumbered, the part keeps the whole's size.
  type, public :: window
    integer :: first(2), count(2)
    logical :: renumbers(2)
  end type window

contains

  !> Bounds that reach outside the matrix are cut back to it.
  pure type(window) function window_of(rows, cols, imin, imax, jmin, jmax, rscale, cscale) result(w)
    integer, intent(in) :: rows, cols
    integer, intent(in), optional :: imin, imax, jmin, jmax
    logical, intent(in), optional :: rscale, cscale

    w%first = min(max([given_or(1, imin), given_or(1, jmin)], 1), [rows, cols] + 1)
    w%count = max(min([given_or(rows, imax), given_or(cols, jmax)], [rows, cols]) - w%first + 1, 0)
    w%renumbers = [given_or(.true., rscale), given_or(.true., cscale)]
  end function window_of

  pure logical function leaves_triangle(half, diagonal, w)
    integer, intent(in) :: half, diagonal
    type(window), intent(in) :: w
    integer :: moves(2)

    moves = merge(w%first - 1, 0, w%renumbers)
    leaves_triangle = half /= no_half .and. &
                      merge(1, -1, half == spry_lower) * (diagonal + moves(1) - moves(2)) <= 0
  end function leaves_triangle

  !> What lies in the window, and in any half up to the diagonal j - i = `diagonal`.
  subroutine clip(name, whole, half, diagonal, w, part, info)
    character(*), intent(in) :: name
    type(spry_mat), intent(in) :: whole
    integer, intent(in) :: half, diagonal
    type(window), intent(in) :: w
    type(spry_mat), intent(inout) :: part
    integer, intent(out) :: info
    type(spry_mat) :: rectangle
    integer :: sizes(2), shifts(2), i, stat

    sizes = merge(w%count, [whole%rows(), whole%cols()], w%renumbers)
    shifts = merge(0, w%first - 1, w%renumbers)
    call whole%submatrix(w%first(1), w%count(1), w%first(2), w%count(2), rectangle, stat=stat)
    call part%share(rectangle)
    if (stat == 0 .and. half /= no_half) then
      call rectangle%triangle(half, part, int(diagonal, int64) + w%first(1) - w%first(2), stat=stat)
    end if
    if (stat == 0 .and. any(sizes /= w%count)) then
      call renumber(part, sizes, [(shifts(1) + i, i=1, w%count(1))], &
                    [(shifts(2) + i, i=1, w%count(2))], stat)
    end if
    if (failed(name, stat, info)) return
  end subroutine clip

  !> Replaces the matrix by one of these sizes, in which each row and column has its new place.
  subroutine renumber(matrix, sizes, row_places, col_places, stat)
    type(spry_mat), intent(inout) :: matrix
    integer, intent(in) :: sizes(2), row_places(:), col_places(:)
    integer, intent(out) :: stat
    integer, allocatable :: rows(:), columns(:)
    !@ for s d c z i
    type(VALUE_T), allocatable :: values_KK(:)
    !@ end

    !@ for s d c z i
    if (matrix%value_type() == VALUE_TAG) then
      call matrix%get_entries(rows, columns, values_KK, stat=stat)
      if (stat == 0) call matrix%from_coo(default_context(), sizes(1), sizes(2), row_places(rows), &
                                          col_places(columns), values_KK, stat=stat)
    end if
    !@ end
  end subroutine renumber

  !> Takes indices of either kind.
  subroutine widen(indices, wide, info)
    class(*), intent(in) :: indices(:)
    integer(int64), allocatable, intent(out) :: wide(:)
    integer, intent(inout) :: info

    select type (indices)
    type is (integer(int32))
      allocate (wide, source=int(indices, int64))
    type is (integer(int64))
      allocate (wide, source=indices)
    class default
      call complain("print", "iv, ivr and ivc must be integers", info)
    end select
  end subroutine widen

  !> In Matrix Market form, to a file or else a unit. `ivr` and `ivc` label the rows and the
  !> columns, and `iv` both.
  subroutine print_matrix(a, iv, head, ivr, ivc, fname, iout)
    class(mat_wrapper), intent(in) :: a
    class(*), intent(in), optional :: iv(:), ivr(:), ivc(:)
    character(*), intent(in), optional :: head, fname
    integer, intent(in), optional :: iout
    integer(int64), allocatable :: row_labels(:), col_labels(:)
    type(spry_mat) :: matrix
    character(256) :: cause
    integer :: unit, info, stat

    call a%get_matrix("print", matrix, info)
    if (present(iv)) call widen(iv, row_labels, info)
    if (present(iv)) call widen(iv, col_labels, info)
    if (present(ivr)) call widen(ivr, row_labels, info)
    if (present(ivc)) call widen(ivc, col_labels, info)
    if (info /= 0) return
    stat = 0
    unit = given_or(0, iout)
    if (present(fname)) then
      open (newunit=unit, file=fname, action="write", status="replace", iostat=stat, iomsg=cause)
      if (stat /= 0 .and. index(cause, trim(fname)) == 0) cause = trim(fname) // ": " // cause
    end if
    if (stat == 0) then
      !@ for s d c z i
      if (matrix%value_type() == VALUE_TAG) then
        call print_KK(matrix, unit, row_labels, col_labels, head)
      end if
      !@ end
      if (present(fname)) close (unit, iostat=stat, iomsg=cause)
    end if
    if (stat /= 0) call complain("print", trim(cause))
  end subroutine print_matrix

  !> Each line of the text gets its own mark, so that none is read as data.
  pure recursive function as_comment(text) result(lines)
    character(*), intent(in) :: text
    character(:), allocatable :: lines
    integer :: break

    break = scan(text // new_line(""), achar(13) // new_line(""))
    lines = "% " // text(:break - 1) // new_line("")
    if (break < len(text)) lines = lines // as_comment(text(break + 1:))
  end function as_comment

  subroutine relabel(labels, indices, extent, info)
    integer(int64), allocatable, intent(in) :: labels(:)
    integer(int64), intent(inout) :: indices(:), extent
    integer, intent(inout) :: info

    if (.not. allocated(labels)) return
    if (is_short("print", "iv, ivr or ivc", size(labels), int(max(maxval(indices), 0_int64)), &
                 info)) return
    indices = labels(indices)
    extent = max(extent, maxval(labels))
  end subroutine relabel

  !@ for s d c z i
  subroutine print_KK(matrix, unit, row_labels, col_labels, head)
    type(spry_mat), intent(in) :: matrix
    integer, intent(in) :: unit
    integer(int64), allocatable, intent(in) :: row_labels(:), col_labels(:)
    character(*), intent(in), optional :: head
    !@ if s d
    character(*), parameter :: field = "real", line = "(i0, 1x, i0, es25.16e3)"
    !@ end
    !@ if c z
    character(*), parameter :: field = "complex", line = "(i0, 1x, i0, 2es25.16e3)"
    !@ end
    !@ if i
    character(*), parameter :: field = "integer", line = "(i0, 1x, i0, 1x, i0)"
    !@ end
    integer(int64), allocatable :: rows(:), columns(:)
    type(VALUE_T), allocatable :: values(:)
    integer(int64) :: sizes(2)
    character(:), allocatable :: header
    character(256) :: cause
    integer :: k, info, stat

    call matrix%get_entries(rows, columns, values, stat=stat)
    if (failed("print", stat, info)) return
    sizes = [matrix%rows(), matrix%cols()]
    call relabel(row_labels, rows, sizes(1), info)
    call relabel(col_labels, columns, sizes(2), info)
    if (info /= 0) return
    header = "%%MatrixMarket matrix coordinate " // field // " general" // new_line("")
    if (present(head)) header = header // as_comment(trim(head))
    write (unit, "(a, 2(i0, 1x), i0)", iostat=stat, iomsg=cause) header, sizes, size(values)
    do k = 1, size(values)
      if (stat == 0) write (unit, line, iostat=stat, iomsg=cause) rows(k), columns(k), values(k)
    end do
    if (stat /= 0) call complain("print", "unit " // decimal(unit) // ": " // trim(cause), info)
  end subroutine print_KK
  !@ end

end module psb_mat_parts_mod
