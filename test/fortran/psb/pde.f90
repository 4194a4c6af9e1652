!> The diffusion problem whose iteration counts in PSBLAS are known, and variations on it.
module psb_pde
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use psb_base_mod
  use psb_fixture, only: ctxt, iam, np
  implicit none
  private

  !@ for s d c z
  type, public :: problem_KK
    type(psb_desc_type) :: desc
    type(psb_KKspmat_type) :: a
    type(psb_KK_vect_type) :: b, x
  contains
    procedure :: make => make_KK, insert => insert_KK, residual => residual_KK
  end type problem_KK
  !@ end

contains

  !> Row `row` of the problem with n points on a side, as its first `count` entries.
  subroutine find_row(n, dimensions, wind, row, count, columns, values, rhs)
    integer, intent(in) :: n, dimensions
    real(real64), intent(in) :: wind
    integer(psb_lpk_), intent(in) :: row
    integer, intent(out) :: count
    integer(psb_lpk_), intent(out) :: columns(7)
    real(real64), intent(out) :: values(7), rhs
    real(real64) :: h, w, point(3)
    integer :: place(3), axis, step

    h = 1.0_real64 / (n + 1)
    w = 1 / (80 * h**2)
    place = mod((int(row) - 1) / n**[0, 1, 2], n)
    count = 1
    columns(1) = row
    values(1) = 2 * dimensions * w
    rhs = 0
    do axis = 1, dimensions
      do step = -1, 1, 2
        if (place(axis) + step >= 0 .and. place(axis) + step < n) then
          count = count + 1
          columns(count) = row + step * n**(axis - 1)
          values(count) = -w * (1 + step * wind)
        else if (axis == 1 .and. step == 1) then
          rhs = rhs + w
        else if (place(1) == 0) then
          point = place * h
          point(axis) = max(step, 0)
          rhs = rhs + w * exp(merge(point(2)**2 - point(3)**2, -point(2)**2, dimensions == 3))
        end if
      end do
    end do
  end subroutine find_row

  !@ for s d c z
  !> The ranks hold blocks of `share` rows, by default as even as can be.
  subroutine make_KK(p, n, dimensions, wind, share, mold, vmold)
    class(problem_KK), intent(inout) :: p
    integer, intent(in) :: n, dimensions
    real(real64), intent(in), optional :: wind
    integer, intent(in), optional :: share
    class(psb_KK_base_sparse_mat), intent(in), optional :: mold
    class(psb_KK_base_vect_type), intent(in), optional :: vmold
    integer :: rows, info

    rows = (n**dimensions + np - 1) / np
    if (present(share)) rows = share
    call psb_cdall(ctxt, p%desc, info, nl=max(0, min(rows, n**dimensions - iam * rows)))
    call psb_spall(p%a, p%desc, info)
    call psb_geall(p%b, p%desc, info, dupl=psb_dupl_ovwrt_)
    call psb_geall(p%x, p%desc, info)
    call p%insert(n, dimensions, wind)
    call psb_cdasb(p%desc, info)
    call psb_spasb(p%a, p%desc, info, mold=mold)
    call psb_geasb(p%b, p%desc, info, mold=vmold)
    call psb_geasb(p%x, p%desc, info, mold=vmold)
  end subroutine make_KK

  !> With wind the matrix is unsymmetric. A complex one is turned so as to stay Hermitian without.
  subroutine insert_KK(p, n, dimensions, wind)
    class(problem_KK), intent(inout) :: p
    integer, intent(in) :: n, dimensions
    real(real64), intent(in), optional :: wind
    integer(psb_lpk_) :: row, columns(7)
    real(real64) :: values(7), rhs, strength
    type(VALUE_T) :: entries(7)
    integer :: i, count, info

    strength = 0
    if (present(wind)) strength = wind
    do i = 1, p%desc%get_local_rows()
      call p%desc%l2g(i, row, info)
      call find_row(n, dimensions, strength, row, count, columns, values, rhs)
      entries(:count) = real(values(:count), VALUE_KIND)
      !@ if c z
      entries(:count) = entries(:count) * exp(cmplx(0, row - columns(:count), VALUE_KIND))
      !@ end
      call psb_spins(count, spread(row, 1, 7), columns, entries, p%a, p%desc, info)
      call psb_geins(1, [row], [KKone * real(rhs, VALUE_KIND)], p%b, p%desc, info)
    end do
  end subroutine insert_KK

  !> What `err` must be under istop 1 or 2.
  type(MODULUS_T) function residual_KK(p, istop) result(ratio)
    class(problem_KK), intent(inout) :: p
    integer, intent(in) :: istop
    type(psb_KK_vect_type) :: r
    type(MODULUS_T) :: norms(4)
    integer :: info

    call p%b%clone(r, info)
    call psb_spmm(-KKone, p%a, p%x, KKone, r, p%desc, info)
    norms = 0
    if (istop == 1) then
      norms(1) = psb_geamax(r, p%desc, info)
      norms(2) = psb_geamax(p%b, p%desc, info)
      norms(3) = psb_spnrmi(p%a, p%desc, info)
      norms(4) = psb_geamax(p%x, p%desc, info)
    else
      norms(1) = psb_genrm2(r, p%desc, info)
      norms(2) = psb_genrm2(p%b, p%desc, info)
    end if
    ratio = norms(1) / (norms(2) + norms(3) * norms(4))
  end function residual_KK
  !@ end

end module psb_pde
