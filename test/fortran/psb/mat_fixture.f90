!> What the tests of matrices share. Values are small whole numbers, so that results are exact.
module psb_mat_fixture
  use, intrinsic :: iso_fortran_env, only: int32, real32, real64
  use harness, only: check
  use psb_base_mod
  use psb_cuda_mod
  use psb_ext_mod
  implicit none
  private
  public :: make_mold, fill_sample, insert_rows, load, check_entries

  !> Mold 0 is none, and host molds come before device molds.
  integer, parameter, public :: first_device_mold = 9, last_mold = 15
  character(5), parameter, public :: mold_names(0:last_mold) = [character(5) :: &
    "CSR", "COO", "CSR", "CSC", "ELL", "HLL", "DIA", "HDIA", "DNS", &
    "CSRG", "ELG", "HYBG", "HLG", "DIAG", "HDIAG", "DNSG"]

  !@ for NAME in make_mold fill_sample insert_rows load
  interface NAME
    !@ for s d c z i
    module procedure NAME_KK
    !@ end
  end interface NAME
  !@ end

  interface check_entries
    !@ for s d c z i
    module procedure check_storage_KK, check_wrapper_KK
    !@ end
  end interface check_entries

contains

  !@ for s d c z i
  subroutine make_mold_KK(choice, mold)
    integer, intent(in) :: choice
    class(psb_KK_base_sparse_mat), allocatable, intent(inout) :: mold

    if (allocated(mold)) deallocate (mold)
    if (choice == 0) return
    select case (mold_names(choice))
    !@ for FMT in COO CSR CSC ELL HLL DIA HDIA DNS
    case ("FMT")
      allocate (psb_KK_FMT_sparse_mat :: mold)
    !@ end
    !@ for FMT in CSRG ELG HYBG HLG DIAG HDIAG DNSG
    case ("FMT")
      allocate (psb_KK_cuda_FMT_sparse_mat :: mold)
    !@ end
    case default
      call check(.false., "no such mold")
    end select
  end subroutine make_mold_KK

  !> Unsymmetric, with entries on the diagonal, in column 1 and in each row's cyclic successor.
  subroutine fill_sample_KK(dense)
    type(VALUE_T), intent(out) :: dense(:, :)
    integer :: i

    dense = 0
    do i = 1, size(dense, 1)
      dense(i, 1) = 3
      dense(i, mod(i, size(dense, 2)) + 1) = -i
      if (i <= size(dense, 2)) dense(i, i) = 2**mod(i, 3)
    end do
    !@ if c z
    dense(2, 1) = (1, 2)
    !@ end
  end subroutine fill_sample_KK

  !> Inserts these rows' entries, a row at a time.
  subroutine insert_rows_KK(dense, rows, a, desc, info)
    type(VALUE_T), intent(in) :: dense(:, :)
    integer(psb_lpk_), intent(in) :: rows(:)
    type(psb_KKspmat_type), intent(inout) :: a
    type(psb_desc_type), intent(inout) :: desc
    integer, intent(out) :: info
    integer(psb_lpk_), allocatable :: columns(:)
    integer(psb_lpk_) :: j
    integer :: k

    info = 0
    do k = 1, size(rows)
      columns = pack([(j, j=size(dense, 2), 1, -1)], dense(rows(k), size(dense, 2):1:-1) /= 0)
      call psb_spins(size(columns), spread(rows(k), 1, size(columns)), columns, &
                     dense(rows(k), columns), a, desc, info)
    end do
  end subroutine insert_rows_KK

  !> Leaves the COO object in the build state.
  subroutine load_KK(dense, coo)
    type(VALUE_T), intent(in) :: dense(:, :)
    type(psb_KK_coo_sparse_mat), intent(inout) :: coo
    integer :: i, j, info

    call coo%allocate(size(dense, 1), size(dense, 2), 1)
    do j = 1, size(dense, 2)
      do i = 1, size(dense, 1)
        if (dense(i, j) /= 0) call coo%csput(1, [i], [j], [dense(i, j)], 1, i, 1, j, info)
      end do
    end do
  end subroutine load_KK

  subroutine check_storage_KK(a, dense, where)
    class(psb_KK_base_sparse_mat), intent(in) :: a
    type(VALUE_T), intent(in) :: dense(:, :)
    character(*), intent(in) :: where
    type(VALUE_T), allocatable :: seen(:, :), val(:)
    integer, allocatable :: ia(:), ja(:)
    integer :: nz, k, info

    call a%csget(1, a%get_nrows(), nz, ia, ja, val, info)
    if (info /= 0 .or. any([a%get_nrows(), a%get_ncols()] /= shape(dense))) then
      call check(.false., where // ": no entries, or another size, in " // a%get_fmt())
      return
    end if
    allocate (seen, mold=dense)
    seen = 0
    do k = 1, nz
      seen(ia(k), ja(k)) = val(k)
    end do
    call check(all(seen == dense), where // " in " // a%get_fmt())
  end subroutine check_storage_KK

  subroutine check_wrapper_KK(a, dense, where)
    type(psb_KKspmat_type), intent(in) :: a
    type(VALUE_T), intent(in) :: dense(:, :)
    character(*), intent(in) :: where

    call check(allocated(a%a), where // ": no storage")
    if (allocated(a%a)) call check_storage_KK(a%a, dense, where)
  end subroutine check_wrapper_KK
  !@ end

end module psb_mat_fixture
