! The reductions of a vector or of its storage, which cover the first n elements.

!@ if s d c z
type(VALUE_T) function dot_KK(x, n, y) result(dot)
  class(OPERAND), intent(inout) :: x, y
  integer, intent(in) :: n
  integer :: info

  dot = KK_of(reduced("dot", x, n, info, y))
end function dot_KK

!@ for NORM in nrm2 amax asum
real(VALUE_KIND) function NORM_KK(x, n) result(norm)
  class(OPERAND), intent(inout) :: x
  integer, intent(in) :: n
  integer :: info

  norm = real(reduced("NORM", x, n, info), VALUE_KIND)
end function NORM_KK
!@ end
!@ end
