!> Files, grids, and renumbering and distributing a matrix.
module psb_util_mod
  use psb_grid_mod, only: dist1didx, idx2ijk, ijk2idx, part_block
  use psb_io_mod, only: hb_read, hb_write, mm_array_read, mm_array_write, mm_mat_read, mm_mat_write
  use psb_matdist_mod, only: psb_matdist
  use psb_mtpart_mod, only: build_mtpart, distr_mtpart, getv_mtpart
  use psb_renum_mod, only: psb_cmp_bwpf, psb_gelp, psb_mat_renum, psb_mat_renum_amd_, &
                           psb_mat_renum_gps_, psb_mat_renum_identity_
  implicit none
  public
end module psb_util_mod
