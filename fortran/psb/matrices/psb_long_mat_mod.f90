!> Matrices on one process that count in 64 bits. They hold fewer than 2**31 rows, like any other.
module psb_long_mat_mod
  use psb_base_mat_mod
  use psb_environment_mod
  use psb_mat_entries_mod, only: narrowed
  use psb_mat_mod
  implicit none
  private

  !@ for s d c z
  type, extends(long_spmat_KK), public :: psb_lKKspmat_type
  contains
    !@ for NAME in allocate csput csget
    !@ generic NAME long_NAME_KK
    !@ end
  end type psb_lKKspmat_type
  !@ end

contains

  !@ for s d c z
  subroutine long_allocate_KK(a, nr, nc, info, nz, type, mold)
    class(psb_lKKspmat_type), intent(inout) :: a
    integer(psb_lpk_), intent(in) :: nr, nc
    integer, intent(out) :: info
    integer(psb_lpk_), intent(in), optional :: nz
    character(*), intent(in), optional :: type
    class(psb_KK_base_sparse_mat), intent(in), optional :: mold
    integer(psb_lpk_) :: sizes(3)

    sizes = [nr, nc, 0_psb_lpk_]
    if (present(nz)) sizes(3) = nz
    if (.not. halted(info) .and. maxval(sizes) > huge(0)) then
      call complain("allocate", "one process holds at most " // decimal(huge(0)) // " rows, " // &
                    "columns and entries, not " // decimal(maxval(sizes)), info)
    end if
    if (info == 0) call a%allocate(narrowed(nr), narrowed(nc), info, narrowed(sizes(3)), type, mold)
  end subroutine long_allocate_KK

  subroutine long_csput_KK(a, nz, ia, ja, val, imin, imax, jmin, jmax, info)
    class(psb_lKKspmat_type), intent(inout) :: a
    integer(psb_lpk_), intent(in) :: nz, ia(:), ja(:), imin, imax, jmin, jmax
    type(VALUE_T), intent(in) :: val(:)
    integer, intent(out) :: info

    call a%csput(narrowed(nz), narrowed(ia(:min(nz, size(ia, kind=psb_lpk_)))), &
                 narrowed(ja(:min(nz, size(ja, kind=psb_lpk_)))), val, narrowed(imin), &
                 narrowed(imax), narrowed(jmin), narrowed(jmax), info)
  end subroutine long_csput_KK

  subroutine long_csget_KK(a, imin, imax, nz, ia, ja, val, info, jmin, jmax)
    class(psb_lKKspmat_type), intent(in) :: a
    integer(psb_lpk_), intent(in) :: imin, imax
    integer(psb_lpk_), intent(out) :: nz
    integer(psb_lpk_), allocatable, intent(inout) :: ia(:), ja(:)
    type(VALUE_T), allocatable, intent(inout) :: val(:)
    integer, intent(out) :: info
    integer(psb_lpk_), intent(in), optional :: jmin, jmax
    integer, allocatable :: rows(:), columns(:)
    integer :: count, first, last

    first = 1
    last = huge(last)
    if (present(jmin)) first = narrowed(jmin)
    if (present(jmax)) last = narrowed(jmax)
    call a%csget(narrowed(imin), narrowed(imax), count, rows, columns, val, info, first, last)
    nz = count
    if (info /= 0) return
    ia = rows
    ja = columns
  end subroutine long_csget_KK
  !@ end

end module psb_long_mat_mod
