! A first program: assemble a matrix, and solve with it. A namelist file may choose the options.
!   gfortran first_fortran.f90 $(pkg-config --cflags --libs spry-fortran) && ./a.out [FILE]
program first
  use, intrinsic :: iso_fortran_env, only: real64
  use spry, only: spry_context, spry_mat, spry_options, spry_report, spry_solver, spry_vec
  implicit none
  integer, parameter :: n = 100
  type(spry_options) :: options
  type(spry_context) :: ctx
  type(spry_mat) :: a
  type(spry_vec) :: b, x
  type(spry_solver) :: solver
  type(spry_report) :: report
  real(real64), pointer :: values(:)
  character(4096) :: path
  integer :: i

  call options%set("method", "cg")
  call options%set("rtol", 1e-10_real64)
  call get_command_argument(1, path)
  if (path /= "") call options%read(path) ! such as: &spry precond='ic', maxit=50 /
  call ctx%create(options) ! a GPU if there is one

  call a%create(ctx, n, n)
  call a%insert(1, [1, 2], real([2, -1], real64))
  do i = 2, n - 1
    call a%insert(i, [i - 1, i, i + 1], real([-1, 2, -1], real64))
  end do
  call a%insert(n, [n - 1, n], real([-1, 2], real64))
  call a%assemble()

  call x%create(ctx, n)
  b = x
  call x%fill(1)
  call a%multiply(x, b) ! uploads A on first use
  call x%fill(0)

  call solver%create(a)
  call solver%solve(b, x, report)
  if (.not. report%converged) error stop "the solve did not converge"

  call x%view(values) ! downloads x
  print "('x(1) = ', f6.4, ' after ', i0, ' iterations')", values(1), report%iterations
  call x%release()
end program first
