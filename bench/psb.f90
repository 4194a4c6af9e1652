!> What the psb modules cost on one process, over the C calls on another copy of the problem.
module psb_costs
  use fortran_problem, only: iterations, multiply_in_c, require, row_starts, set_up, solve_in_c, &
                             source => a
  use fortran_timing, only: compare, now, print_insertion
  use psb_base_mod
  use psb_cuda_mod
  use psb_krylov_mod
  use psb_prec_mod
  implicit none
  private
  public :: measure

  integer, parameter :: from_c = 1, no_mold = 2, device_molds = 3
  character(*), parameter :: ways(*) = [character(12) :: "C", "no mold", "device molds"]

  type(psb_desc_type) :: desc
  type(psb_dspmat_type) :: a(no_mold:device_molds)
  type(psb_d_vect_type) :: b(no_mold:device_molds), x(no_mold:device_molds)
  type(psb_dprec_type) :: prec(no_mold:device_molds)

contains

  !> Any error ends the run, as it does by default.
  subroutine measure()
    type(psb_ctxt_type) :: ctxt
    type(psb_d_cuda_hlg_sparse_mat) :: matrix_mold
    type(psb_d_vect_cuda) :: vector_mold
    integer :: way, info

    call psb_init(ctxt)
    call psb_cuda_init(ctxt)
    call set_up()
    call psb_cdall(ctxt, desc, info, nl=source%rows())
    call time_insertion(a(no_mold))
    call a(no_mold)%cscnv(a(device_molds), info, mold=matrix_mold)
    call psb_geasb(b(no_mold), desc, info, scratch=.true.)
    call psb_geasb(b(device_molds), desc, info, mold=vector_mold, scratch=.true.)
    do way = no_mold, device_molds
      call b(way)%set(done)
      x(way) = b(way)
      call prec(way)%init(ctxt, "DIAG", info)
      call prec(way)%build(a(way), desc, info)
    end do
    call compare("product", ways, multiply)
    call compare("solve", ways, solve)
    call psb_exit(ctxt)
  end subroutine measure

  !> With no hint of the number of entries.
  subroutine time_insertion(matrix)
    type(psb_dspmat_type), intent(inout) :: matrix
    integer(psb_lpk_), allocatable :: rows(:), cols(:)
    real(psb_dpk_), allocatable :: values(:)
    integer, allocatable :: starts(:)
    real(psb_dpk_) :: start, inserted
    integer :: i, info

    call source%get_entries(rows, cols, values)
    allocate (starts, source=row_starts(int(rows)))
    call psb_spall(matrix, desc, info)
    start = now()
    do i = 1, size(starts) - 1
      associate (k => starts(i))
        call psb_spins(starts(i + 1) - k, rows(k:), cols(k:), values(k:), matrix, desc, info)
      end associate
    end do
    inserted = now()
    call psb_cdasb(desc, info)
    call psb_spasb(matrix, desc, info)
    call print_insertion("psb_spins", size(rows), inserted - start, now() - start)
  end subroutine time_insertion

  subroutine multiply(way, repeats)
    integer, intent(in) :: way, repeats
    integer :: i, info

    if (way == from_c) then
      call multiply_in_c(repeats)
      return
    end if
    do i = 1, repeats
      call psb_spmm(done, a(way), b(way), dzero, x(way), desc, info)
    end do
    call psb_cuda_DeviceSync()
  end subroutine multiply

  subroutine solve(way, repeats)
    integer, intent(in) :: way, repeats
    integer :: i, count, info

    if (way == from_c) then
      call solve_in_c(repeats)
      return
    end if
    do i = 1, repeats
      call x(way)%zero()
      call psb_krylov("CG", a(way), prec(way), b(way), x(way), dzero, desc, info, &
                      itmax=iterations, iter=count)
      call require(count == iterations)
    end do
  end subroutine solve

end module psb_costs

program psb
  use psb_costs, only: measure
  implicit none

  call measure()
end program psb
