!> The host formats beyond CSR, CSC and COO.
module psb_ext_mod
  implicit none
  public
end module psb_ext_mod
