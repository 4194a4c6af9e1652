! Poisson's equation on a square, on any number of ranks. Each assembles its own rows by their
! global indices, and none holds the whole of anything.
!   gfortran distributed_fortran.f90 $(pkg-config --cflags --libs spry-mpi-fortran)
!   mpirun -np 4 ./a.out
program distributed
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use mpi_f08, only: mpi_comm_world, mpi_finalize, mpi_init_thread, mpi_thread_funneled
  use spry, only: spry_context, spry_mat, spry_partition, spry_report, spry_solver, spry_vec
  use spry_mpi, only: spry_mpi_context_create
  implicit none
  integer, parameter :: side = 40
  type(spry_context) :: ctx
  type(spry_partition) :: rows
  type(spry_mat) :: a
  type(spry_vec) :: exact, b, x
  type(spry_solver) :: solver
  type(spry_report) :: report
  real(real64) :: error
  integer :: place, provided

  call mpi_init_thread(mpi_thread_funneled, provided)  ! Spry has OpenMP threads
  call spry_mpi_context_create(mpi_comm_world, ctx)
  call rows%create(ctx, side**2)
  call a%create(rows)
  do place = 1, rows%count()
    call insert_row(rows%index(place))
  end do
  call a%assemble()

  ! From here on, it is the same as on one GPU.
  call x%create(rows)
  b = x
  exact = x
  call exact%fill(1)
  call a%multiply(exact, b)
  call solver%create(a, "method=cg precond=ic rtol=1e-10")
  call solver%solve(b, x, report)

  call x%axpby(-1, exact)
  error = x%norm_inf()
  if (ctx%rank() == 0) then
    print "(i0, ' iterations on ', i0, ' ranks, largest error ', es7.1)", report%iterations, &
      ctx%ranks(), error
  end if
  call mpi_finalize()
  if (.not. error < 1e-8_real64) error stop "the solution is wrong"

contains

  ! The five-point stencil. A column may be any rank's.
  subroutine insert_row(row)
    integer(int64), intent(in) :: row
    real(real64), parameter :: stencil(5) = [4, -1, -1, -1, -1]
    logical :: is_inside(5)
    integer :: i, j

    i = int(mod(row - 1, int(side, int64))) + 1
    j = int((row - 1) / side) + 1
    is_inside = [.true., i > 1, i < side, j > 1, j < side]
    call a%insert(row, pack(row + [0, -1, 1, -side, side], is_inside), pack(stencil, is_inside))
  end subroutine insert_row

end program distributed
