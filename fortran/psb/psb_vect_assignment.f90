!> The assignment of vectors, which is external for the reason that ../assignment.f90 gives.

!@ for s d c z i l
impure elemental subroutine psb_assign_vect_KK(x, source)
  use psb_vect_mod, only: psb_KK_vect_type
  implicit none
  type(psb_KK_vect_type), intent(inout) :: x
  class(psb_KK_vect_type), intent(in) :: source
  integer :: info

  call source%clone(x, info)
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
