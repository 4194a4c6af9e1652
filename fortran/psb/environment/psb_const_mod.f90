!> Kinds and constants. Programs see every public name.
module psb_const_mod
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  implicit none
  private

  character(*), parameter, public :: psb_version_string_ = "3.9.0"

  integer, parameter, public :: psb_spk_ = real32, psb_dpk_ = real64
  integer, parameter, public :: psb_ipk_ = int32 !< Local indices.
  integer, parameter, public :: psb_lpk_ = int64 !< Global indices.
  integer, parameter, public :: psb_epk_ = int64 !< Counts of bytes.
  integer, parameter, public :: psb_mpk_ = int32 !< MPI's integers.

  !@ for s d c z i l
  type(VALUE_T), parameter, public :: KKzero = 0, KKone = 1
  !@ end
  integer, parameter, public :: itwo = 2, ithree = 3

  integer, public :: psb_inp_unit = 5, psb_out_unit = 6, psb_err_unit = 0
  integer, public :: psb_sizeof_sp = 4, psb_sizeof_dp = 8, psb_sizeof_ip = 4, psb_sizeof_lp = 8

  integer, parameter, public :: psb_root_ = 0
  integer, parameter, public :: psb_collective_start_ = 1, psb_collective_end_ = 2, &
                                psb_collective_sync_ = 4
  integer, parameter, public :: psb_swap_send_ = 1, psb_swap_recv_ = 2
  integer, parameter, public :: psb_comm_halo_ = 1, psb_comm_ovr_ = 2, psb_comm_ext_ = 3
  integer, parameter, public :: psb_none_ = 0, psb_sum_ = 1, psb_avg_ = 2, psb_square_root_ = 3, &
                                psb_setzero_ = 4

  integer, parameter, public :: psb_dupl_add_ = 0, psb_dupl_ovwrt_ = 1, psb_dupl_err_ = 2, &
                                psb_dupl_def_ = psb_dupl_add_
  integer, parameter, public :: psb_matbld_noremote_ = 0, psb_matbld_remote_ = 1
  integer, parameter, public :: psb_upd_srch_ = 98764, psb_upd_perm_ = 98765, &
                                psb_upd_dflt_ = psb_upd_srch_

  integer, parameter, public :: psb_act_ret_ = 0, psb_act_print_ = 1, psb_act_abort_ = 2
  integer, parameter, public :: psb_success_ = 0, &
                                psb_err_invalid_input_ = 5, &
                                psb_err_duplicate_coo_ = 130, &
                                psb_err_format_unknown_ = 136, &
                                psb_err_invalid_mat_state_ = 1121, &
                                psb_err_invalid_cd_state_ = 1122, &
                                psb_err_invalid_vect_state_ = 1124, &
                                psb_err_alloc_dealloc_ = 4000, &
                                psb_err_internal_error_ = 4001, &
                                psb_err_from_subroutine_ = 4010, &
                                psb_err_invalid_istop_ = 5001, &
                                psb_err_invalid_irst_ = 5002, &
                                psb_err_invalid_preca_ = 5004
end module psb_const_mod
