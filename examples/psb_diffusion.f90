!> A program in the style of PSBLAS: diffusion on a square, with a source of 1 and a rim at 0.
!> It names no mold, so its solve runs on the GPU if there is one.
!>
!>   mpifort psb_diffusion.f90 $(pkg-config --cflags --libs spry-psb) && mpirun -np 2 ./a.out
program psb_diffusion
  use psb_base_mod
  use psb_prec_mod
  use psb_krylov_mod
  implicit none

  integer(psb_lpk_), parameter :: n = 63  ! points on a side
  type(psb_ctxt_type) :: ctxt
  type(psb_desc_type) :: desc
  type(psb_dspmat_type) :: a
  type(psb_d_vect_type) :: b, x
  type(psb_dprec_type) :: prec
  integer(psb_lpk_), allocatable :: rows(:)
  integer(psb_ipk_) :: rank, ranks, info, iterations, k
  real(psb_dpk_) :: error, peak

  call psb_init(ctxt)
  call psb_info(ctxt, rank, ranks)
  call psb_cdall(ctxt, desc, info, nl=int(n**2 * (rank + 1) / ranks - n**2 * rank / ranks))
  call psb_spall(a, desc, info)
  call psb_geall(b, desc, info)
  call psb_geall(x, desc, info)
  allocate (rows, source=desc%get_global_indices())
  do k = 1, size(rows)
    call insert_row(rows(k))
  end do
  call psb_cdasb(desc, info)
  call psb_spasb(a, desc, info)
  call psb_geasb(b, desc, info)
  call psb_geasb(x, desc, info)

  call prec%init(ctxt, "BJAC", info)
  call prec%set("SUB_FILLIN", 1, info)
  call prec%build(a, desc, info)
  call psb_krylov("CG", a, prec, b, x, 1e-8_psb_dpk_, desc, info, iter=iterations, err=error)
  peak = psb_geamax(x, desc, info)
  if (rank == psb_root_) then
    call prec%descr(info)
    print "('the peak is ', f6.4, ' after ', i0, ' iterations')", peak, iterations
  end if

  deallocate (rows)
  call psb_gefree(x, desc, info)
  call psb_gefree(b, desc, info)
  call prec%free(info)
  call psb_spfree(a, desc, info)
  call psb_cdfree(desc, info)
  call psb_exit(ctxt)
  if (error > 1e-8_psb_dpk_ .or. abs(peak - 0.0737_psb_dpk_) > 1e-4_psb_dpk_) stop 1

contains

  subroutine insert_row(row)
    integer(psb_lpk_), intent(in) :: row
    real(psb_dpk_), parameter :: stencil(5) = [-1, -1, 4, -1, -1] * real(n + 1, psb_dpk_)**2
    logical :: inside(5)

    inside = [row > n, mod(row, n) /= 1, .true., mod(row, n) /= 0, row <= n**2 - n]
    call psb_spins(count(inside), spread(row, 1, 5), &
                   pack([row - n, row - 1, row, row + 1, row + n], inside), pack(stencil, inside), &
                   a, desc, info)
    call psb_geins(1, [row], [done], b, desc, info)
  end subroutine insert_row

end program psb_diffusion
