!> The other storage types. Each only gives its name, which settles its format and its placement.
module psb_format_mod
  use psb_base_mat_mod
  !@ for s d c z i
  use psb_listed_mat_mod, only: psb_KK_csr_sparse_mat
  !@ end
  implicit none
  private

  !@ for s d c z i
  !@ for FMT in CSC ELL HLL DIA HDIA DNS
  type, extends(psb_KK_base_sparse_mat), public :: psb_KK_FMT_sparse_mat
  contains
    procedure, nopass :: get_fmt => name_of_FMT
  end type psb_KK_FMT_sparse_mat
  !@ end

  !@ for FMT:HOST in CSRG:csr HYBG:csr ELG:ell HLG:hll DIAG:dia HDIAG:hdia DNSG:dns
  type, extends(psb_KK_HOST_sparse_mat), public :: psb_KK_cuda_FMT_sparse_mat
  contains
    procedure, nopass :: get_fmt => name_of_FMT
  end type psb_KK_cuda_FMT_sparse_mat
  !@ end
  !@ end

contains

  !@ for FMT in CSC ELL HLL DIA HDIA DNS CSRG HYBG ELG HLG DIAG HDIAG DNSG
  pure character(5) function name_of_FMT()
    name_of_FMT = "FMT"
  end function name_of_FMT
  !@ end

end module psb_format_mod
