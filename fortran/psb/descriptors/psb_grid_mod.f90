!> Numbering the points of a grid, first index fastest, and dividing a range among processes.
module psb_grid_mod
  use psb_environment_mod
  implicit none
  private
  public :: idx2ijk, ijk2idx, dist1didx, part_block

  !@ interface idx2ijk point_*
  !@ interface ijk2idx number_*

contains
  !@ for int32 int64

  pure subroutine point_3d_II(i, j, k, idx, nx, ny, nz, base)
    integer, intent(out) :: i, j, k
    integer(II), intent(in) :: idx
    integer, intent(in) :: nx, ny, nz
    integer, intent(in), optional :: base

    i = coordinate(int(idx, int64), 1_int64, nx, base)
    j = coordinate(int(idx, int64), int(nx, int64), ny, base)
    k = coordinate(int(idx, int64), int(nx, int64) * ny, nz, base)
  end subroutine point_3d_II

  pure subroutine point_2d_II(i, j, idx, nx, ny, base)
    integer, intent(out) :: i, j
    integer(II), intent(in) :: idx
    integer, intent(in) :: nx, ny
    integer, intent(in), optional :: base
    integer :: k

    call point_3d_II(i, j, k, idx, nx, ny, 1, base)
  end subroutine point_2d_II

  pure subroutine number_3d_II(idx, i, j, k, nx, ny, nz, base)
    integer(II), intent(out) :: idx
    integer, intent(in) :: i, j, k, nx, ny, nz
    integer, intent(in), optional :: base

    associate (first => int(given_or(1, base), II))
      idx = i + nx * ((j - first) + ny * (k - first))
    end associate
  end subroutine number_3d_II

  pure subroutine number_2d_II(idx, i, j, nx, ny, base)
    integer(II), intent(out) :: idx
    integer, intent(in) :: i, j, nx, ny
    integer, intent(in), optional :: base

    call number_3d_II(idx, i, j, given_or(1, base), nx, ny, 1, base)
  end subroutine number_2d_II
  !@ end

  pure integer function coordinate(idx, stride, extent, base)
    integer(int64), intent(in) :: idx, stride
    integer, intent(in) :: extent
    integer, intent(in), optional :: base

    associate (first => given_or(1, base))
      coordinate = first + int(mod((idx - first) / stride, int(extent, int64)))
    end associate
  end function coordinate

  !> The np + 1 boundaries of parts that are equal to within one, the longer ones first.
  pure subroutine dist1didx(v, n, np, base)
    integer, intent(out) :: v(0:)
    integer, intent(in) :: n, np
    integer, intent(in), optional :: base
    integer :: part

    v(:np) = [(given_or(1, base) + part * (n / np) + min(part, mod(n, np)), part=0, np)]
  end subroutine dist1didx

  subroutine part_block(global_indx, n, np, pv, nv)
    integer(psb_lpk_), intent(in) :: global_indx, n
    integer, intent(in) :: np
    integer, intent(out) :: pv(*), nv

    nv = 1
    pv(1) = int((global_indx - 1) / ((n + np - 1) / np))
  end subroutine part_block

end module psb_grid_mod
