!> The assignment of matrices, which is external for the reason that ../assignment.f90 gives.

!@ for NAME in s d c z i ls ld lc lz
impure elemental subroutine psb_assign_NAMEspmat(a, source)
  use, intrinsic :: iso_c_binding, only: c_loc
  !@ if s d c z i
  use psb_mat_mod, only: psb_NAMEspmat_type
  !@ else
  use psb_long_mat_mod, only: psb_NAMEspmat_type
  !@ end
  use spry_objects, only: begin_assignment, end_assignment_leaving
  implicit none
  type(psb_NAMEspmat_type), intent(inout), target :: a
  class(psb_NAMEspmat_type), intent(in) :: source
  type(psb_NAMEspmat_type) :: copy
  type(psb_NAMEspmat_type), pointer :: replaced
  class(*), pointer :: remains
  integer :: info

  call begin_assignment(c_loc(a))
  allocate (replaced)
  remains => replaced
  call source%clone(copy, info)
  if (info == 0) call a%move_alloc(replaced, info)
  if (info == 0) call copy%move_alloc(a, info)
  call end_assignment_leaving(remains)
end subroutine psb_assign_NAMEspmat
!@ end
