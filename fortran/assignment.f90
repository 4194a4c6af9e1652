!> The assignment of each type of object.
!>
!> These are external so that their interfaces can say intent(out), though the left side is freed
!> only once the copy has been made. With a true intent(out), `v = v` would free v before reading
!> it. With a visible intent(inout), gfortran assigns a type that has an object among its components
!> through a temporary, which version 12 frees too early and version 13 never.

!@ for NAME in context pinned partition vec block halo numbering mat solver
impure elemental subroutine spry_assign_NAME(object, source)
  use spry, only: spry_NAME
  use spry_objects, only: share
  implicit none
  type(spry_NAME), intent(inout) :: object
  class(spry_NAME), intent(in) :: source

  !@ if vec mat
  if (source%exists()) then
    !@ if vec
    call source%clone(object)
    return
    !@ else
    if (.not. source%is_operator()) then
      call source%clone(object)
      return
    end if
    !@ end
  end if
  !@ end
  !@ if numbering
  if (source%exists()) then
    call source%clone(object)
    return
  end if
  !@ end
  !@ if block
  object%rows = source%rows
  object%cols = source%cols
  object%ld = source%ld
  object%order = source%order
  !@ end
  call share(object, source)
end subroutine spry_assign_NAME
!@ end
