!> The root of each kind's storage types, and their operations on plain arrays.
module psb_base_mat_mod
  use psb_environment_mod
  use psb_mat_algebra_mod, only: is_bad_trans, multiply, scale_by, solve
  use psb_mat_storage_mod, only: copy_as_it_is
  !@ for s d c z i
  use psb_mat_entries_mod, only: mat_entries_KK
  !@ end
  implicit none
  private

  !@ for s d c z i
  type, extends(mat_entries_KK), public :: psb_KK_base_sparse_mat
  contains
    procedure :: mold => mold_KK, clone => clone_KK, scalv => scalv_KK
    procedure :: csmv => csm1_KK, csmm => csm2_KK, cssv => css1_KK, cssm => css2_KK
    generic :: scal => scalv
    generic :: spmm => csmv, csmm
    generic :: spsm => cssv, cssm
  end type psb_KK_base_sparse_mat
  !@ end

contains

  !@ for s d c z i
  !> Makes b an empty object of a's type.
  subroutine mold_KK(a, b, info)
    class(psb_KK_base_sparse_mat), intent(in) :: a
    class(psb_KK_base_sparse_mat), allocatable, intent(inout) :: b
    integer, intent(out) :: info
    class(psb_KK_base_sparse_mat), allocatable :: made

    info = 0
    allocate (made, mold=a)
    made%roams = a%roams
    if (allocated(b)) deallocate (b) ! gfortran's move_alloc would not finalise it
    call move_alloc(made, b)
  end subroutine mold_KK

  subroutine clone_KK(a, b, info)
    class(psb_KK_base_sparse_mat), intent(in) :: a
    class(psb_KK_base_sparse_mat), allocatable, intent(inout) :: b
    integer, intent(out) :: info
    class(psb_KK_base_sparse_mat), allocatable :: made

    call a%mold(made, info)
    made%offers_arrays = a%offers_arrays
    call copy_as_it_is(made, a, info)
    if (info /= 0) return
    if (allocated(b)) deallocate (b)
    call move_alloc(made, b)
  end subroutine clone_KK

  subroutine scalv_KK(a, d, info, side)
    class(psb_KK_base_sparse_mat), intent(inout) :: a
    type(VALUE_T), intent(in), contiguous, target :: d(:)
    integer, intent(out) :: info
    character(*), intent(in), optional :: side
    type(spry_vec) :: factors
    integer :: stat

    if (halted(info)) return
    call factors%wrap(default_context(), d, stat=stat)
    if (.not. failed("scal", stat, info)) call scale_by(a, factors, info, side)
  end subroutine scalv_KK

  !> A product or a solve, on arrays of these shapes.
  subroutine operate_KK(a, name, solves, alpha, x, of_x, beta, y, of_y, info, trans, scale, d)
    class(psb_KK_base_sparse_mat), intent(in) :: a
    character(*), intent(in) :: name
    logical, intent(in) :: solves
    integer, intent(in) :: of_x(:), of_y(:)
    type(VALUE_T), intent(in) :: alpha, beta
    type(VALUE_T), intent(in), target :: x(product(of_x))
    type(VALUE_T), intent(inout), target :: y(product(of_y))
    integer, intent(out) :: info
    character(*), intent(in), optional :: trans, scale
    type(VALUE_T), intent(in), optional :: d(:)
    type(spry_vec) :: in, out, factors
    integer :: columns, op, stat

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
      call solve(a, name, op, alpha, in, beta, out, columns, factors, info, scale)
    else
      call multiply(a, name, op, alpha, in, beta, out, columns, info)
    end if
    if (info /= 0) return
    call out%from_gpu(stat=stat)
    if (failed(name, stat, info)) return
  end subroutine operate_KK

  !@ for RANK in 1 2
  subroutine csmRANK_KK(a, alpha, x, beta, y, info, trans)
    class(psb_KK_base_sparse_mat), intent(in) :: a
    type(VALUE_T), intent(in) :: alpha, beta
    type(VALUE_T), intent(in) :: x(DIMS_RANK)
    type(VALUE_T), intent(inout) :: y(DIMS_RANK)
    integer, intent(out) :: info
    character(*), intent(in), optional :: trans

    call operate_KK(a, "spmm", .false., alpha, x, shape(x), beta, y, shape(y), info, trans)
  end subroutine csmRANK_KK

  subroutine cssRANK_KK(a, alpha, x, beta, y, info, trans, scale, d)
    class(psb_KK_base_sparse_mat), intent(in) :: a
    type(VALUE_T), intent(in) :: alpha, beta
    type(VALUE_T), intent(in) :: x(DIMS_RANK)
    type(VALUE_T), intent(inout) :: y(DIMS_RANK)
    integer, intent(out) :: info
    character(*), intent(in), optional :: trans, scale
    type(VALUE_T), intent(in), optional :: d(:)

    call operate_KK(a, "spsm", .true., alpha, x, shape(x), beta, y, shape(y), info, trans, scale, d)
  end subroutine cssRANK_KK
  !@ end
  !@ end

end module psb_base_mat_mod
