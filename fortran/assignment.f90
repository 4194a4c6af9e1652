!> The assignment of each type of object.
!>
!> These are external so that their interfaces can say intent(out), though the left side is freed
!> only once the copy has been made. With a true intent(out), `v = v` would free v before reading
!> it. With a visible intent(inout), gfortran assigns a type that has an object among its components
!> through a temporary, which version 12 frees too early and version 13 never.

!@ for NAME in context pinned partition vec block halo numbering mat solver
impure elemental subroutine spry_assign_NAME(object, source)
  use, intrinsic :: iso_c_binding, only: c_loc
  use spry, only: spry_NAME
  use spry_objects, only: begin_assignment, end_assignment, share
  implicit none
  type(spry_NAME), intent(inout), target :: object
  class(spry_NAME), intent(in) :: source
  type(spry_NAME) :: value

  call begin_assignment(c_loc(object))
  call share(value, source)
  !@ if vec numbering
  if (source%exists()) call source%clone(value)
  !@ end
  !@ if mat
  if (source%exists()) then
    if (.not. source%is_operator()) call source%clone(value)
  end if
  !@ end
  !@ if block
  object%rows = source%rows
  object%cols = source%cols
  object%ld = source%ld
  object%order = source%order
  !@ end
  call end_assignment(object, value)
end subroutine spry_assign_NAME
!@ end
