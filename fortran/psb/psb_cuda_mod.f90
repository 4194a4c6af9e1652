!> The GPU, and the vector and matrix types that live on it.
module psb_cuda_mod
  use psb_cuda_env_mod

  ! Vectors
  !@ for s d c z i
  use psb_base_vect_mod, only: psb_KK_vect_cuda
  !@ end

  ! Matrices
  !@ for s d c z i
  !@ for FMT in csrg elg hybg hlg diag hdiag dnsg
  use psb_format_mod, only: psb_KK_cuda_FMT_sparse_mat
  !@ end
  !@ end

  implicit none
  public
end module psb_cuda_mod
