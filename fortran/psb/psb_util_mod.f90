!> Files, grids, and distributing a matrix.
module psb_util_mod
  use psb_grid_mod, only: dist1didx, idx2ijk, ijk2idx, part_block
  implicit none
  public
end module psb_util_mod
