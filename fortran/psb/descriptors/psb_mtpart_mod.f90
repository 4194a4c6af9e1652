!> A partition of a matrix's graph by METIS: one process builds it, and hands it to the others.
module psb_mtpart_mod
  use psb_environment_mod
  use psb_mat_wrapper_mod, only: mat_wrapper
  use spry_mpi, only: spry_mpi_owners_by_metis
  implicit none
  private
  public :: build_mtpart, distr_mtpart, getv_mtpart

  integer, allocatable :: owners(:)

contains

  subroutine build_mtpart(a, nparts, weights)
    class(mat_wrapper), intent(in) :: a
    integer(psb_lpk_), intent(in) :: nparts
    real(psb_spk_), intent(in), optional :: weights(:)
    real(psb_dpk_), allocatable :: shares(:)
    integer, allocatable :: found(:)
    type(spry_mat) :: whole
    integer :: info, stat

    if (allocated(owners)) deallocate (owners)
    if (nparts < 1 .or. nparts > huge(0)) then
      call complain("build_mtpart", "nparts is " // decimal(nparts))
      return
    end if
    call a%get_matrix("build_mtpart", whole, info)
    if (info == 0) call psb_realloc(int(whole%rows()), found, info)
    if (info /= 0) return
    if (present(weights)) shares = weights
    call spry_mpi_owners_by_metis(whole, int(nparts), found, shares, stat)
    if (.not. failed("build_mtpart", stat)) call move_alloc(found, owners)
  end subroutine build_mtpart

  subroutine distr_mtpart(root, ctxt)
    integer, intent(in) :: root
    type(psb_ctxt_type), intent(in) :: ctxt
    character(:), allocatable :: fault
    integer :: iam, np, rows, info

    if (roots_differ("distr_mtpart", ctxt, root)) return
    if (is_no_rank("distr_mtpart", ctxt, "the root", root)) return
    call psb_info(ctxt, iam, np)
    fault = ""
    if (iam == root .and. .not. allocated(owners)) fault = "the root has not called build_mtpart"
    rows = psb_size(owners)
    call psb_bcast(ctxt, rows, root)
    if (iam /= root) call psb_realloc(rows, owners, info)
    if (.not. any_objects("distr_mtpart", ctxt, fault, info)) then
      call psb_bcast(ctxt, owners, root)
    else if (iam /= root .and. allocated(owners)) then
      deallocate (owners)
    end if
  end subroutine distr_mtpart

  !> Each row's part, from 0.
  subroutine getv_mtpart(ivg)
    integer, allocatable, intent(out) :: ivg(:)

    if (allocated(owners)) then
      ivg = owners
    else
      call complain("getv_mtpart", "no partition has come from build_mtpart or distr_mtpart")
    end if
  end subroutine getv_mtpart

end module psb_mtpart_mod
