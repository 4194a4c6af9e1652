!> The root of each kind's storage types, and their operations on plain arrays.
module psb_base_mat_mod
  use, intrinsic :: iso_fortran_env, only: int32, real32, real64
  use psb_device_mod, only: default_context
  use psb_error_mod, only: complain, failed, halted
  use psb_mat_algebra_mod, only: is_bad_trans, multiply, scale_by, solve
  use psb_mat_entries_mod
  use psb_mat_storage_mod, only: copy_as_it_is
  use psb_string_mod, only: decimal
  use spry, only: spry_vec
  implicit none
  private

  !@ for s d c z i
  type, extends(mat_entries_KK), public :: psb_KK_base_sparse_mat
  contains
    procedure :: mold => mold_KK, clone => clone_KK, scalv => scalv_KK
    procedure :: csmv => csmv_KK, csmm => csmm_KK, cssv => cssv_KK, cssm => cssm_KK
    generic :: scal => scalv
    generic :: spmm => csmv, csmm
    generic :: spsm => cssv, cssm
  end type psb_KK_base_sparse_mat
  !@ end

contains

  !> As `halted`, and complains unless the two arrays have as many columns.
  logical function are_unequal(name, of_x, of_y, info)
    character(*), intent(in) :: name
    integer, intent(in) :: of_x, of_y
    integer, intent(out) :: info

    if (.not. halted(info) .and. of_x /= of_y) then
      call complain(name, "x has " // decimal(of_x) // " columns, and y " // decimal(of_y), info)
    end if
    are_unequal = info /= 0
  end function are_unequal

  subroutine bring_back(name, y, info)
    character(*), intent(in) :: name
    type(spry_vec), intent(in) :: y
    integer, intent(out) :: info
    integer :: stat

    call y%from_gpu(stat=stat)
    if (failed(name, stat, info)) return
  end subroutine bring_back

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

  !> The array is contiguous, and outlasts the vector. It always sets `info`.
  subroutine wrap_KK(name, array, vector, info)
    character(*), intent(in) :: name
    type(VALUE_T), pointer, intent(in) :: array(:)
    type(spry_vec), intent(inout) :: vector
    integer, intent(out) :: info
    integer :: stat

    if (halted(info)) return
    call vector%wrap(default_context(), array, stat=stat)
    if (failed(name, stat, info)) return
  end subroutine wrap_KK

  subroutine scalv_KK(a, d, info, side)
    class(psb_KK_base_sparse_mat), intent(inout) :: a
    type(VALUE_T), intent(in), contiguous, target :: d(:)
    integer, intent(out) :: info
    character(*), intent(in), optional :: side
    type(spry_vec) :: factors

    call wrap_KK("scal", d, factors, info)
    if (info == 0) call scale_by(a, factors, info, side)
  end subroutine scalv_KK

  !@ for NAME in csmv csmm cssv cssm
  !@ if csmv csmm
  subroutine NAME_KK(a, alpha, x, beta, y, info, trans)
  !@ else
  subroutine NAME_KK(a, alpha, x, beta, y, info, trans, scale, d)
    character(*), intent(in), optional :: scale
    type(VALUE_T), intent(in), optional :: d(:)
  !@ end
    class(psb_KK_base_sparse_mat), intent(in) :: a
    type(VALUE_T), intent(in) :: alpha, beta
    !@ if csmv cssv
    type(VALUE_T), intent(in), contiguous, target :: x(:)
    type(VALUE_T), intent(inout), contiguous, target :: y(:)
    !@ else
    type(VALUE_T), intent(in), contiguous, target :: x(:, :)
    type(VALUE_T), intent(inout), contiguous, target :: y(:, :)
    !@ end
    integer, intent(out) :: info
    character(*), intent(in), optional :: trans
    type(VALUE_T), pointer :: all_of(:)
    type(spry_vec) :: in, out
    integer :: columns, op
    !@ if cssv cssm
    type(spry_vec) :: factors
    integer :: stat
    !@ end

    !@ if csmv cssv
    columns = 1
    !@ else
    columns = size(y, 2)
    if (are_unequal("NAME", size(x, 2), columns, info)) return
    !@ end
    if (is_bad_trans("NAME", trans, op, info)) return
    all_of(1:size(x)) => x
    call wrap_KK("NAME", all_of, in, info)
    all_of(1:size(y)) => y
    call wrap_KK("NAME", all_of, out, info)
    if (info /= 0) return
    !@ if csmv csmm
    call multiply(a, "NAME", op, alpha, in, beta, out, columns, info)
    !@ else
    stat = 0
    if (present(d)) call factors%create(default_context(), d, stat=stat)
    if (failed("NAME", stat, info)) return
    call solve(a, "NAME", op, alpha, in, beta, out, columns, factors, info, scale)
    !@ end
    if (info == 0) call bring_back("NAME", out, info)
  end subroutine NAME_KK
  !@ end
  !@ end

end module psb_base_mat_mod
