! The manual's fragments that use the module spry. An error in one stops the program.
include "fragments/fortran-callbacks.fortran"

program serial
  use, intrinsic :: iso_fortran_env, only: real64
  implicit none
  integer, parameter :: n = 2, rows(2) = [1, 2], cols(2) = [1, 2]
  real(real64), parameter :: entries(2) = [2, 4], rhs(2) = [6, 4]

  call readme()
  call first_steps()
  call namelists()
  call operators()

contains

  subroutine readme()
    use spry
    type(spry_context) :: ctx
    type(spry_mat) :: a
    type(spry_solver) :: solver
    type(spry_report) :: report
    real(real64) :: b(64), x(64)

    b = 1
    x = 0
    block
      include "fragments/README-from-fortran.fortran"
    end block
    if (.not. (report%converged .and. all(x > 0))) error stop "the README's solve is wrong"
  end subroutine readme

  subroutine first_steps()
    include "fragments/fortran.fortran"
    if (abs(x%norm_inf() - 3) > 1e-9_real64) error stop "the first solve is wrong"
  end subroutine first_steps

  subroutine namelists()
    use spry
    type(spry_context) :: ctx
    include "fragments/fortran-options-and-namelists.fortran"
    if (index(options%text(), "method=gmres restart=50") == 0) error stop "the namelist is lost"
  end subroutine namelists

  subroutine operators()
    use callbacks, only: shifted, watch
    use spry
    type(spry_context) :: ctx
    type(shifted), target :: action
    type(spry_mat) :: a
    type(spry_solver) :: solver
    type(spry_report) :: report
    real(real64) :: x(n)

    call ctx%create()
    call action%a%from_coo(ctx, n, n, rows, cols, entries)
    action%sigma = 1
    call a%from_callback(ctx, n, n, action)
    call solver%create(a)
    call solver%set_monitor(watch)
    x = 0
    call solver%solve(rhs, x, report)
    if (any(abs(x - rhs / (entries - 1)) > 1e-7_real64)) error stop "the operator is wrong"
  end subroutine operators

end program serial
