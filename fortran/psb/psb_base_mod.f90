!> The core of the psb interface. doc/psb.md is the manual.
module psb_base_mod
  ! The environment and descriptors
  use psb_cdall_mod, only: psb_cd_get_large_threshold, psb_cd_set_large_threshold, psb_cdall, &
                           psb_parts
  use psb_collective_mod, only: psb_amn, psb_amx, psb_bcast, psb_max, psb_min, psb_rcv, psb_snd, &
                                psb_sum
  use psb_const_mod
  use psb_ctxt_mod, only: psb_abort, psb_barrier, psb_ctxt_type, psb_error, psb_error_handler, &
                          psb_exit, psb_get_mpi_comm, psb_get_mpi_rank, psb_info, psb_init, &
                          psb_wtime
  use psb_desc_mod, only: psb_desc_type, psb_sizeof
  use psb_desc_tools_mod, only: psb_cd_get_context, psb_cd_get_global_cols, &
                                psb_cd_get_global_rows, psb_cd_get_local_cols, &
                                psb_cd_get_local_rows, psb_cdasb, psb_cdbldext, psb_cdfree, &
                                psb_cdins, psb_glob_to_loc, psb_is_local, psb_is_owned, &
                                psb_loc_to_glob
  use psb_error_mod, only: psb_clean_errstack, psb_erractionrestore, psb_erractionsave, &
                           psb_errpush, psb_errstatus_fatal, psb_get_errstatus, &
                           psb_set_debug_level, psb_set_erract_abort, psb_set_erract_print, &
                           psb_set_erract_return, psb_set_errverbosity, psb_set_strict
  use psb_realloc_mod, only: psb_realloc, psb_size
  use spry_errors, only: psb_tolower => lower_case, psb_toupper => upper_case
  use psb_timer_mod, only: psb_get_timer_idx, psb_init_timers, psb_print_timers, psb_tic, psb_toc

  ! Vectors
  !@ for s d c z i l
  use psb_base_vect_mod, only: psb_KK_base_vect_type
  use psb_vect_mod, only: psb_KK_vect_type
  !@ end
  use psb_geins_mod, only: psb_geins
  use psb_halo_mod, only: psb_halo, psb_ovrl
  use psb_scatter_mod, only: psb_gather, psb_scatter
  use psb_vect_blas_mod, only: psb_geabs, psb_geaddconst, psb_geamax, psb_geasum, psb_geaxpby, &
                               psb_gediv, psb_gedot, psb_geinv, psb_gemlt, psb_genrm2, psb_norm1, &
                               psb_norm2, psb_normi, psb_upd_xyz
  use psb_vect_mod, only: psb_clear_vect_default, psb_set_vect_default
  use psb_vect_tools_mod, only: psb_geall, psb_geasb, psb_gefree

  ! Matrices
  !@ for s d c z i
  use psb_base_mat_mod, only: psb_KK_base_sparse_mat
  use psb_format_mod, only: psb_KK_csc_sparse_mat
  use psb_listed_mat_mod, only: psb_KK_coo_sparse_mat, psb_KK_csr_sparse_mat
  use psb_mat_mod, only: psb_KKspmat_type
  !@ end
  !@ for s d c z
  use psb_long_mat_mod, only: psb_lKKspmat_type
  !@ end
  use psb_mat_blas_mod, only: psb_spmm, psb_spnrm1, psb_spnrmi, psb_spsm
  use psb_mat_making_mod, only: psb_set_mat_default
  use psb_mat_tools_mod, only: psb_gather, psb_spall, psb_spasb, psb_spfree, psb_sprn
  use psb_mat_wrapper_mod, only: psb_sizeof
  use psb_spins_mod, only: psb_spins

  implicit none
  public
end module psb_base_mod
