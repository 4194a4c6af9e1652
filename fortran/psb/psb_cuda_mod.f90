!> The GPU, and the vector and matrix types that live on it.
module psb_cuda_mod
  use psb_cuda_env_mod

  ! Vectors
  !@ for s d c z i
  use psb_base_vect_mod, only: psb_KK_vect_cuda
  !@ end

  ! Matrices

  implicit none
  public
end module psb_cuda_mod
