!> Spry: sparse linear algebra on NVIDIA GPUs.
module spry
  implicit none
  private
end module spry
