!> The assignment of vectors, which is external for the reason that ../assignment.f90 gives.

!@ for s d c z i l
impure elemental subroutine psb_assign_vect_KK(x, source)
  use, intrinsic :: iso_c_binding, only: c_loc
  use psb_vect_mod, only: psb_KK_vect_type
  use spry_objects, only: begin_assignment, end_assignment_leaving
  implicit none
  type(psb_KK_vect_type), intent(inout), target :: x
  class(psb_KK_vect_type), intent(in) :: source
  type(psb_KK_vect_type) :: value
  type(psb_KK_vect_type), pointer :: old
  class(*), pointer :: remains
  integer :: info

  call begin_assignment(c_loc(x))
  allocate (old)
  call source%clone(value, info)
  if (info == 0) call x%move_alloc(old, info)
  if (info == 0) call value%move_alloc(x, info)
  remains => old
  call end_assignment_leaving(remains)
end subroutine psb_assign_vect_KK

subroutine psb_assign_base_vect_KK(x, source)
  use psb_base_vect_mod, only: psb_KK_base_vect_type
  implicit none
  class(psb_KK_base_vect_type), intent(inout) :: x
  class(psb_KK_base_vect_type), intent(in) :: source
  integer :: info

  call x%copy("assignment", source, info)
end subroutine psb_assign_base_vect_KK
!@ end
