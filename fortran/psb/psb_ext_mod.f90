!> The host formats beyond CSR, CSC and COO.
module psb_ext_mod
  !@ for s d c z i
  !@ for FMT in ell hll dia hdia dns
  use psb_format_mod, only: psb_KK_FMT_sparse_mat
  !@ end
  !@ end
  implicit none
  public
end module psb_ext_mod
