!> This folder and `use spry`, as the modules of the other folders see them. Programs do not.
module psb_environment_mod
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use psb_agreement_mod, only: any_objects
  use psb_collective_mod, only: psb_bcast, psb_max, psb_min, psb_sum
  use psb_const_mod
  use psb_ctxt_mod, only: is_no_rank, psb_ctxt_type, psb_info, ranks_of
  use psb_device_mod, only: default_context, has_device
  use psb_error_mod, only: complain, failed, halted, is_news, is_strict, psb_errstatus_fatal, &
                           tolerate
  use psb_message_mod, only: roots_differ
  use psb_realloc_mod, only: psb_realloc, psb_size
  use spry
  use spry_arguments, only: given_or, is_set
  use spry_c, only: lock => spry_fortran_lock, unlock => spry_fortran_unlock
  use spry_errors, only: decimal, lower_case, upper_case
  implicit none
  public
end module psb_environment_mod
