!> Spreading a matrix from one process.
module psb_distribution_tests
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use harness, only: check, run, skip
  use psb_base_mod
  use psb_cuda_mod
  use psb_fixture, only: check_error, ctxt, iam, np
  use psb_util_mod
  implicit none
  private
  public :: run_distribution_tests

  integer, parameter :: long = psb_lpk_, n = 60

contains

  subroutine run_distribution_tests()
    !@ for s d c z
    call run("matdist_spreads_the_root_s_matrix_KK", spreading_KK)
    !@ end
    call run("a_bad_matdist_fails_on_every_process", bad_spreading)
    call run("metis_cuts_a_scattered_ring_in_few_places", metis)
  end subroutine run_distribution_tests

  !> Row i has i on the diagonal, and -1 in this column. These links form one ring.
  elemental integer(long) function next_of(i)
    integer(long), intent(in) :: i

    next_of = mod(i + 6, int(n, long)) + 1
  end function next_of
  !@ for s d c z

  subroutine make_ring_KK(whole)
    type(psb_lKKspmat_type), intent(inout) :: whole
    type(VALUE_T) :: values(2 * n)
    integer(long) :: rows(n), last, i
    integer :: info

    last = n
    rows = [(i, i=1, n)]
    values(:n) = int(rows)
    values(n + 1:) = -1
    call whole%allocate(last, last, info)
    call whole%csput(2 * last, [rows, rows], [rows, next_of(rows)], values, 1_long, last, 1_long, &
                     last, info)
    call whole%cscnv(info, type="COO")
  end subroutine make_ring_KK

  subroutine expect_ring_KK(a, desc, format)
    type(psb_KKspmat_type), intent(in) :: a
    type(psb_desc_type), intent(in) :: desc
    character(*), intent(in) :: format
    type(psb_KK_vect_type) :: x, y
    type(VALUE_T), allocatable :: values(:)
    integer(long), allocatable :: own(:)
    integer :: info

    allocate (own, source=desc%get_global_indices())
    allocate (values(size(own)))
    values(:) = int(own)
    call check(desc%is_asb() .and. desc%get_global_rows() == n, HERE)
    call check(a%get_fmt() == format, HERE)
    call x%bld(values)
    call psb_geasb(y, desc, info, scratch=.true.)
    call psb_spmm(KKone, a, x, KKzero, y, desc, info)
    values(:) = y%get_vect(size(own))
    call check(info == 0 .and. all(abs(values - int(own**2 - next_of(own))) <= 0), HERE)
  end subroutine expect_ring_KK

  subroutine spreading_KK()
    type(psb_lKKspmat_type) :: whole
    type(psb_KKspmat_type) :: a
    type(psb_KK_cuda_hlg_sparse_mat) :: mold
    type(psb_desc_type) :: desc
    integer :: info, i

    if (iam == np - 1) call make_ring_KK(whole)
    call psb_matdist(whole, a, ctxt, desc, info, parts=part_block, inroot=np - 1)
    call expect_ring_KK(a, desc, "CSR")
    call psb_matdist(whole, a, ctxt, desc, info, vg=[(mod(i, np), i=1, n)], inroot=np - 1, &
                     fmt="coo")
    call expect_ring_KK(a, desc, "COO")
    call psb_matdist(whole, a, ctxt, desc, info, vsz=[n, (0, i=2, np)], inroot=np - 1, mold=mold)
    call check(desc%get_local_rows() == merge(n, 0, iam == 0), HERE)
    call expect_ring_KK(a, desc, "HLG")
  end subroutine spreading_KK
  !@ end

  subroutine bad_spreading()
    type(psb_ldspmat_type) :: whole
    type(psb_dspmat_type) :: a, wide
    type(psb_desc_type) :: desc
    integer :: info, i

    call psb_matdist(whole, a, ctxt, desc, info, parts=part_block)
    call check_error("psb_matdist", info)
    call wide%allocate(2, 3, info)
    call wide%cscnv(info)
    call psb_matdist(wide, a, ctxt, desc, info, parts=part_block)
    call check_error("not square", info)
    if (iam == 0) call make_ring_d(whole)
    call psb_matdist(whole, a, ctxt, desc, info)
    call check_error("just one of", info)
    call psb_matdist(whole, a, ctxt, desc, info, vg=[0])
    call check_error("vg has fewer", info)
    call psb_matdist(whole, a, ctxt, desc, info, vsz=[(1, i=1, np)])
    call check_error("60 x 60", info)
    call psb_matdist(whole, a, ctxt, desc, info, parts=part_block, fmt="XYZ")
    call check_error("XYZ", info)
  end subroutine bad_spreading

  subroutine metis()
    type(psb_ldspmat_type) :: whole
    type(psb_dspmat_type) :: a
    type(psb_desc_type) :: desc
    integer, allocatable :: owners(:)
    integer :: info

    call make_ring_d(whole)
    call build_mtpart(whole, 2_long, weights=[3.0, 1.0])
    if (psb_errstatus_fatal()) then
      call check_error("built without METIS")
      call skip("there is no METIS")
      return
    end if
    call getv_mtpart(owners)
    call check(abs(count(owners == 0) - 45) < 5 .and. all(owners == 0 .or. owners == 1), HERE)
    call build_mtpart(whole, 0_long)
    call check_error("nparts is 0")
    call distr_mtpart(0, ctxt)
    call check_error("has not called build_mtpart")
    call getv_mtpart(owners)
    call check_error("no partition")

    if (iam == 0) call build_mtpart(whole, int(np, long))
    call distr_mtpart(0, ctxt)
    call getv_mtpart(owners)
    call psb_matdist(whole, a, ctxt, desc, info, vg=owners)
    call expect_ring_d(a, desc, "CSR")
    call check(abs(desc%get_local_rows() - n / np) < 5, HERE)
    call check(desc%get_local_cols() - desc%get_local_rows() < 4, HERE)
  end subroutine metis

end module psb_distribution_tests
