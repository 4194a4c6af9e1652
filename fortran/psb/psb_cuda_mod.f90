!> The GPU, and the vector and matrix types that live on it.
module psb_cuda_mod
  use psb_cuda_env_mod

  ! Vectors

  ! Matrices

  implicit none
  public
end module psb_cuda_mod
