!> The assignment of matrices, which is external for the reason that ../assignment.f90 gives.

!@ for NAME in s d c z i ls ld lc lz
impure elemental subroutine psb_assign_NAMEspmat(a, source)
  !@ if s d c z i
  use psb_mat_mod, only: psb_NAMEspmat_type
  !@ else
  use psb_long_mat_mod, only: psb_NAMEspmat_type
  !@ end
  implicit none
  type(psb_NAMEspmat_type), intent(inout) :: a
  class(psb_NAMEspmat_type), intent(in) :: source
  integer :: info

  call source%clone(a, info)
end subroutine psb_assign_NAMEspmat
!@ end
