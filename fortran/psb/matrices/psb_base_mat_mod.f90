!> The root of each kind's storage types.
module psb_base_mat_mod
  use psb_mat_storage_mod, only: copy_as_it_is
  !@ for s d c z i
  use psb_mat_operations_mod, only: stored_KK
  !@ end
  implicit none
  private

  !@ for s d c z i
  type, extends(stored_KK), public :: psb_KK_base_sparse_mat
  contains
    procedure :: mold => mold_KK, clone => clone_KK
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
  !@ end

end module psb_base_mat_mod
