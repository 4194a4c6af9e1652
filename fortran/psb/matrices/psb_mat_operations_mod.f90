!> The operations that a storage object and its wrapper both have. They are written once, as a layer
!> that extends each.
module psb_mat_operations_mod
  use psb_environment_mod
  use psb_mat_algebra_mod, only: is_bad_trans, multiply, multiply_vect, scale_all, scale_by, &
                                 solve, solve_vect
  use psb_mat_holder_mod, only: add_unit, current
  use psb_mat_state_mod, only: mat_state
  use psb_mat_wrapper_mod, only: is_missing, is_unassembled, mat_wrapper
  use psb_operand_mod, only: is_short, vect_operand
  !@ for s d c z i
  use psb_mat_entries_mod, only: mat_entries_KK
  !@ end
  implicit none
  private

  !@ for s d c z i
  !@ for HOLDER:PARENT in stored:mat_entries_KK wrapper:mat_wrapper
  type, abstract, extends(PARENT), public :: HOLDER_KK
  contains
    !@ for NAME in vect_mv csmv csmm vect_cssv cssv cssm in_vect_sv scals scalv csgetrow get_diag
    procedure :: NAME => NAME_HOLDER_KK
    !@ end
    generic :: spmm => vect_mv, csmv, csmm
    generic :: spsm => vect_cssv, cssv, cssm
    generic :: scal => scals, scalv
    generic :: csget => csgetrow
  end type HOLDER_KK
  !@ end
  !@ end

contains

  !> Begins a call, as `halted` does. Only a wrapper can lack storage, or the assembly it needs.
  function storage_for(name, a, info, needs_assembly) result(s)
    character(*), intent(in) :: name
    class(*), intent(in), target :: a
    integer, intent(out) :: info
    logical, intent(in), optional :: needs_assembly
    class(mat_state), pointer :: s

    s => null()
    select type (a)
    class is (mat_state)
      if (.not. halted(info)) s => a
    class is (mat_wrapper)
      if (is_missing(name, a, info)) return
      if (is_set(needs_assembly)) then
        if (is_unassembled(name, a, info)) return
      end if
      s => a%storage()
    end select
  end function storage_for

  !@ for s d c z i
  !> A product or a solve, on arrays of these shapes.
  subroutine operate_KK(a, name, solves, alpha, x, of_x, beta, y, of_y, info, trans, scale, d)
    class(*), intent(in), target :: a
    character(*), intent(in) :: name
    logical, intent(in) :: solves
    integer, intent(in) :: of_x(:), of_y(:)
    type(VALUE_T), intent(in) :: alpha, beta
    type(VALUE_T), intent(in), target :: x(product(of_x))
    type(VALUE_T), intent(inout), target :: y(product(of_y))
    integer, intent(out) :: info
    character(*), intent(in), optional :: trans, scale
    type(VALUE_T), intent(in), optional :: d(:)
    class(mat_state), pointer :: s
    type(spry_vec) :: in, out, factors
    integer :: columns, op, stat

    s => storage_for(name, a, info, needs_assembly=.true.)
    if (info /= 0) return
    if (is_bad_trans(name, trans, op, info)) return
    columns = product(of_y(2:))
    if (product(of_x(2:)) /= columns) then
      call complain(name, "x has " // decimal(of_x(2)) // " columns, and y " // decimal(columns), &
                    info)
      return
    end if
    call in%wrap(default_context(), x, stat=stat)
    if (stat == 0) call out%wrap(default_context(), y, stat=stat)
    if (stat == 0 .and. present(d)) call factors%create(default_context(), d, stat=stat)
    if (failed(name, stat, info)) return
    if (solves) then
      call solve(s, name, op, alpha, in, beta, out, columns, factors, info, scale)
    else
      call multiply(s, name, op, alpha, in, beta, out, columns, info)
    end if
    if (info /= 0) return
    call out%from_gpu(stat=stat)
    if (failed(name, stat, info)) return
  end subroutine operate_KK

  !@ for HOLDER in stored wrapper
  !@ for ON:RANK in v:1 m:2
  subroutine csmON_HOLDER_KK(a, alpha, x, beta, y, info, trans)
    class(HOLDER_KK), intent(in), target :: a
    type(VALUE_T), intent(in) :: alpha, beta
    type(VALUE_T), intent(in) :: x(DIMS_RANK)
    type(VALUE_T), intent(inout) :: y(DIMS_RANK)
    integer, intent(out) :: info
    character(*), intent(in), optional :: trans

    call operate_KK(a, "spmm", .false., alpha, x, shape(x), beta, y, shape(y), info, trans)
  end subroutine csmON_HOLDER_KK

  subroutine cssON_HOLDER_KK(a, alpha, x, beta, y, info, trans, scale, d)
    class(HOLDER_KK), intent(in), target :: a
    type(VALUE_T), intent(in) :: alpha, beta
    type(VALUE_T), intent(in) :: x(DIMS_RANK)
    type(VALUE_T), intent(inout) :: y(DIMS_RANK)
    integer, intent(out) :: info
    character(*), intent(in), optional :: trans, scale
    type(VALUE_T), intent(in), optional :: d(:)

    call operate_KK(a, "spsm", .true., alpha, x, shape(x), beta, y, shape(y), info, trans, scale, d)
  end subroutine cssON_HOLDER_KK
  !@ end

  !@ for NAME in vect_mv in_vect_sv
  subroutine NAME_HOLDER_KK(a, alpha, x, beta, y, info, trans)
    class(HOLDER_KK), intent(in), target :: a
    class(*), intent(in) :: alpha, beta
    class(vect_operand), intent(inout), target :: x, y
    integer, intent(out) :: info
    character(*), intent(in), optional :: trans
    class(mat_state), pointer :: s

    !@ if vect_mv
    s => storage_for("spmm", a, info, needs_assembly=.true.)
    if (info == 0) call multiply_vect(s, alpha, x, beta, y, info, trans)
    !@ else
    s => storage_for("in_vect_sv", a, info, needs_assembly=.true.)
    if (info == 0) call solve_vect(s, "in_vect_sv", alpha, x, beta, y, info, trans)
    !@ end
  end subroutine NAME_HOLDER_KK
  !@ end

  subroutine vect_cssv_HOLDER_KK(a, alpha, x, beta, y, info, trans, scale, d)
    class(HOLDER_KK), intent(in), target :: a
    class(*), intent(in) :: alpha, beta
    class(vect_operand), intent(inout), target :: x, y
    integer, intent(out) :: info
    character(*), intent(in), optional :: trans, scale
    class(vect_operand), intent(inout), optional, target :: d
    class(mat_state), pointer :: s

    s => storage_for("spsm", a, info, needs_assembly=.true.)
    if (info == 0) call solve_vect(s, "spsm", alpha, x, beta, y, info, trans, scale, d)
  end subroutine vect_cssv_HOLDER_KK

  subroutine scals_HOLDER_KK(a, d, info)
    class(HOLDER_KK), intent(inout), target :: a
    class(*), intent(in) :: d
    integer, intent(out) :: info
    class(mat_state), pointer :: s

    s => storage_for("scal", a, info)
    if (info == 0) call scale_all(s, d, info)
  end subroutine scals_HOLDER_KK

  subroutine scalv_HOLDER_KK(a, d, info, side)
    class(HOLDER_KK), intent(inout), target :: a
    type(VALUE_T), intent(in), contiguous, target :: d(:)
    integer, intent(out) :: info
    character(*), intent(in), optional :: side
    class(mat_state), pointer :: s
    type(spry_vec) :: factors
    integer :: stat

    s => storage_for("scal", a, info)
    if (info /= 0) return
    call factors%wrap(default_context(), d, stat=stat)
    if (.not. failed("scal", stat, info)) call scale_by(s, factors, info, side)
  end subroutine scalv_HOLDER_KK

  !> The arrays grow as needed. With `append`, the nz new entries follow their first `nzin`.
  subroutine csgetrow_HOLDER_KK(a, imin, imax, nz, ia, ja, val, info, jmin, jmax, iren, append, &
                                nzin, rscale, cscale)
    class(HOLDER_KK), intent(in), target :: a
    integer, intent(in) :: imin, imax
    integer, intent(out) :: nz, info
    integer, allocatable, intent(inout) :: ia(:), ja(:)
    type(VALUE_T), allocatable, intent(inout) :: val(:)
    integer, intent(in), optional :: jmin, jmax, iren(:), nzin
    logical, intent(in), optional :: append, rscale, cscale
    class(mat_state), pointer :: s
    type(spry_mat) :: matrix
    integer, allocatable :: rows(:), columns(:)
    type(VALUE_T), allocatable :: values(:)
    integer :: first, before, k, stat

    nz = 0
    s => storage_for("csget", a, info)
    if (info == 0) call current(s, "csget", matrix, info)
    if (info /= 0) return
    first = min(max(imin, 1), s%rows + 1)
    call matrix%get_entries(rows, columns, values, first, max(min(imax, s%rows) - first + 1, 0), &
                            stat=stat)
    if (failed("csget", stat, info)) return
    if (present(iren)) then
      if (is_short("csget", "iren", size(iren), maxval([0, rows, columns]), info)) return
    end if
    before = merge(max(given_or(0, nzin), 0), 0, is_set(append))
    k = before + size(values)
    if (min(psb_size(ia), psb_size(ja), psb_size(val)) < max(k, 1)) then
      call psb_realloc(k + before, ia, info)
      if (info == 0) call psb_realloc(k + before, ja, info)
      if (info == 0) call psb_realloc(k + before, val, info)
      if (info /= 0) return
    end if
    do k = 1, size(values)
      if (columns(k) < given_or(1, jmin) .or. columns(k) > given_or(s%cols, jmax)) cycle
      nz = nz + 1
      if (present(iren)) rows(k) = iren(rows(k))
      if (present(iren)) columns(k) = iren(columns(k))
      ia(before + nz) = rows(k) - merge(imin - 1, 0, is_set(rscale))
      ja(before + nz) = columns(k) - merge(given_or(1, jmin) - 1, 0, is_set(cscale))
      val(before + nz) = values(k)
    end do
  end subroutine csgetrow_HOLDER_KK

  function get_diag_HOLDER_KK(a, info) result(d)
    class(HOLDER_KK), intent(in), target :: a
    integer, intent(out) :: info
    type(VALUE_T), allocatable :: d(:)
    class(mat_state), pointer :: s
    type(spry_mat) :: matrix
    type(spry_vec) :: diagonal
    integer :: stat

    s => storage_for("get_diag", a, info)
    allocate (d(0))
    if (info /= 0) return
    d = spread(0, 1, min(s%rows, s%cols))
    call current(s, "get_diag", matrix, info)
    call add_unit(s, "get_diag", matrix, info)
    if (info /= 0) return
    call diagonal%create(default_context(), size(d), VALUE_TAG, stat=stat)
    if (stat == 0) call matrix%diagonal(diagonal, stat=stat)
    if (stat == 0) call diagonal%store(d, stat=stat)
    if (failed("get_diag", stat, info)) return
  end function get_diag_HOLDER_KK
  !@ end
  !@ end

end module psb_mat_operations_mod
