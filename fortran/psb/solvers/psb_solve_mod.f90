!> psb_krylov and psb_richardson, for all kinds of value.
module psb_solve_mod
  use, intrinsic :: iso_c_binding, only: c_intptr_t
  use psb_desc_mod, only: fail_together, psb_desc_type
  use psb_environment_mod
  use psb_mat_wrapper_mod, only: mat_wrapper
  use psb_operand_mod, only: vect_operand, vect_parts
  use psb_prec_choice_mod, only: exact_text
  use psb_prec_root_mod, only: is_unbuilt, prec_root, prec_state, take_system
  use psb_richardson_mod, only: richardson
  use spry_objects, only: end_with
  implicit none
  private
  public :: plan_solve, solve

  character(*), parameter :: name = "psb_krylov"
  logical :: warned_of_slowness = .false.

  type, public :: solve_plan
    character(:), allocatable :: method !< By its psb name.
    character(:), allocatable :: options
    real(real64) :: eps
    integer :: itmax, itrace, istop
    logical :: speaks !< Whether this is the rank that prints.
  end type solve_plan

  !> Prints every so many of the residuals that a solver has logged.
  type, extends(spry_monitor) :: tracer
    type(solve_plan) :: plan
    type(spry_solver), pointer :: solver => null()
    integer(int64) :: next = 0
  contains
    procedure :: watch
  end type tracer

contains

  !> GMRES is the flexible one for a preconditioner that `may_vary`. Without `istop`, the criterion
  !> is Spry's default, which is relative to |b| as PSBLAS's is.
  subroutine plan_solve(plan, method, eps, desc, may_vary, info, itmax, itrace, irst, istop)
    type(solve_plan), intent(out) :: plan
    character(*), intent(in) :: method
    real(real64), intent(in) :: eps
    type(psb_desc_type), intent(in) :: desc
    logical, intent(in) :: may_vary
    integer, intent(out) :: info
    integer, intent(in), optional :: itmax, itrace, irst, istop
    character(12), parameter :: criteria(3) = ["backward-inf", "rhs         ", "initial     "]
    integer :: iam, np

    if (halted(info)) return
    call psb_info(desc%get_context(), iam, np)
    plan%speaks = iam == psb_root_
    plan%eps = eps
    plan%itmax = max(given_or(1000, itmax), 0)
    plan%itrace = given_or(-1, itrace)
    plan%istop = given_or(2, istop)
    plan%method = trim(upper_case(adjustl(method)))
    select case (plan%method)
    case ("CG", "FCG", "CGS", "BICG", "BICGSTAB", "RICHARDSON")
      plan%options = "method=" // lower_case(plan%method)
    case ("BICGSTABL")
      plan%options = "method=bicgstabl ell=" // decimal(given_or(1, irst))
      call require_irst(given_or(1, irst), 8, info)
    case ("GCR", "RGMRES", "GMRES")
      plan%options = "method=" // merge("fgmres", "gmres ", may_vary)
      if (plan%method == "GCR") plan%options = "method=gcr"
      plan%options = plan%options // " restart=" // decimal(given_or(10, irst))
      call require_irst(given_or(10, irst), huge(0), info)
    case default
      call warn(plan, "there is no method '" // trim(method) // "', so BICGSTAB runs")
      plan%method = "BICGSTAB"
      plan%options = "method=bicgstab"
    end select
    if (info /= 0) return
    if (all(plan%istop /= [1, 2, 3])) then
      call complain(name, "istop is 1, 2 or 3, not " // decimal(plan%istop), info, &
                    psb_err_invalid_istop_)
    else if (.not. eps >= 0) then
      call complain(name, "eps must be a number that is not negative", info)
    else
      plan%options = plan%options // " maxit=" // decimal(plan%itmax) // &
                     " rtol=" // exact_text(min(eps, 1.0_real64))
      if (present(istop)) plan%options = plan%options // " criterion=" // criteria(istop)
    end if
  end subroutine plan_solve

  subroutine require_irst(irst, most, info)
    integer, intent(in) :: irst, most
    integer, intent(inout) :: info

    if (irst >= 1 .and. irst <= most) return
    call complain(name, "irst is " // decimal(irst) // ", and must be from 1 to " // &
                  decimal(most), info, psb_err_invalid_irst_)
  end subroutine require_irst

  subroutine warn(plan, text)
    type(solve_plan), intent(in) :: plan
    character(*), intent(in) :: text

    if (plan%speaks) write (psb_err_unit, "(3a)") name, ": warning: ", text
  end subroutine warn

  !> Collective, even for a rank that comes with an error in `info`. With `user`, that is applied in
  !> place of the preconditioner.
  recursive subroutine solve(plan, a, prec, b, x, desc, report, info, user)
    type(solve_plan), intent(in) :: plan
    class(mat_wrapper), intent(in) :: a
    class(prec_root), intent(inout), target :: prec
    class(vect_operand), intent(inout), target :: b, x
    type(psb_desc_type), intent(in) :: desc
    type(spry_report), intent(out) :: report
    integer, intent(inout) :: info
    class(spry_operator), intent(inout), target, optional :: user
    type(spry_mat) :: matrix, inverse
    type(spry_solver), target :: for_user
    type(vect_parts), pointer :: of_b, of_x
    type(spry_vec), pointer :: rhs, solution
    integer :: placement, stat

    if (info == 0) call take_system(name, a, desc, matrix, placement, info)
    if (info == 0 .and. .not. present(user)) then
      if (is_unbuilt(name, prec, desc, info)) continue
    end if
    if (info == 0) of_b => b%parts(name, desc%get_local_rows(), info, reads_only=.true.)
    if (info == 0) of_x => x%parts(name, desc%get_local_rows(), info)
    if (info == 0) rhs => of_b%stage(name, of_b%owned, placement == spry_anywhere, info)
    if (info == 0) solution => of_x%stage(name, of_x%owned, placement == spry_anywhere, info)
    if (fail_together(name, desc, info)) return

    stat = 0
    if (present(user)) then
      call inverse%from_callback(desc%partition, user, type=matrix%value_type(), stat=stat)
      if (stat == 0) call inverse%place(placement, stat=stat)
    else
      call inverse%share(prec%spry_state%inverse)
    end if
    if (plan%method == "RICHARDSON") then
      if (stat == 0) call relax(plan, matrix, inverse, desc, rhs, solution, report, info)
      if (info /= 0) return
    else if (present(user)) then
      if (stat == 0) call make_solver(for_user, plan, matrix, inverse, desc, stat)
      if (stat == 0) call run(for_user, plan, rhs, solution, report, stat)
    else
      call provide_solver(prec%spry_state, plan, matrix, placement, desc, stat)
      if (stat == 0) call run(prec%spry_state%solver, plan, rhs, solution, report, stat)
    end if
    if (.not. failed(name, stat, info)) call of_x%unstage(name, solution, info)
    ! The error leaves out what no x can meet, but a caller has only `err` to tell success by.
    if (report%reason == spry_inconsistent) report%error = max(report%error, report%residual)
    if (info == 0) call judge(plan, report, info)
  end subroutine solve

  recursive subroutine run(solver, plan, b, x, report, stat)
    type(spry_solver), intent(inout), target :: solver
    type(solve_plan), intent(in) :: plan
    type(spry_vec), intent(in) :: b, x
    type(spry_report), intent(inout) :: report
    integer, intent(inout) :: stat
    type(tracer), target :: trace

    if (plan%itrace > 0) then
      trace%plan = plan
      trace%solver => solver
      call solver%set_monitor(trace, stat=stat)
    end if
    if (stat == 0) call solver%solve(b, x, report, stat=stat)
    if (solver%exists()) call solver%remove_monitor()
  end subroutine run

  recursive subroutine relax(plan, matrix, inverse, desc, b, x, report, info)
    type(solve_plan), intent(in) :: plan
    type(spry_mat), intent(in) :: matrix, inverse
    type(psb_desc_type), intent(in) :: desc
    type(spry_vec), intent(in) :: b, x
    type(spry_report), intent(inout) :: report
    integer, intent(out) :: info
    type(richardson) :: it
    integer :: stat

    call it%start(matrix, desc, plan%istop, b, x, info)
    do while (info == 0)
      call it%measure(b, x, plan%eps, plan%itmax, report, stat)
      if (stat == 0 .and. plan%speaks .and. plan%itrace > 0) then
        if (mod(int(report%iterations), plan%itrace) == 0) then
          call trace_step(plan, report%iterations, report%residual)
        end if
      end if
      if (stat == 0 .and. report%reason == 0) call it%step(inverse, x, stat)
      if (failed(name, stat, info)) continue
      if (fail_together(name, desc, info) .or. report%reason /= 0) return
      report%iterations = report%iterations + 1
    end do
  end subroutine relax

  !> A solver keeps its matrix and halo alive, so no others can have their addresses. It sees to
  !> changes in the matrix itself.
  subroutine provide_solver(state, plan, matrix, placement, desc, stat)
    type(prec_state), intent(inout) :: state
    type(solve_plan), intent(in) :: plan
    type(spry_mat), intent(in) :: matrix
    integer, intent(in) :: placement
    type(psb_desc_type), intent(in) :: desc
    integer, intent(out) :: stat
    integer(c_intptr_t) :: key(size(state%solver_key))
    integer :: serves

    key = [integer(c_intptr_t) :: transfer(matrix%c_handle(), key(1)), 0, matrix%cols(), placement]
    if (desc%is_spread) key(2) = transfer(desc%halo%c_handle(), key(2))
    serves = merge(1, 0, all(key == state%solver_key) .and. plan%options == state%solver_options)
    if (.not. state%solver%exists()) serves = 0
    if (desc%is_spread) call psb_min(desc%get_context(), serves)
    stat = 0
    if (serves == 1) return
    call state%solver%free()
    call make_solver(state%solver, plan, matrix, state%inverse, desc, stat)
    if (stat /= 0) return
    call end_with(state%solver, matrix)
    state%solver_key = key
    state%solver_options = plan%options
  end subroutine provide_solver

  recursive subroutine make_solver(solver, plan, matrix, inverse, desc, stat)
    type(spry_solver), intent(inout) :: solver
    type(solve_plan), intent(in) :: plan
    type(spry_mat), intent(in) :: matrix, inverse
    type(psb_desc_type), intent(in) :: desc
    integer, intent(out) :: stat
    type(spry_mat) :: system

    stat = 0
    call system%share(matrix)
    if (desc%is_spread) call system%from_local(matrix, desc%halo, stat=stat)
    if (stat == 0) call solver%create(system, plan%options, inverse, stat=stat)
  end subroutine make_solver

  logical function watch(self, progress) result(stops)
    class(tracer), intent(inout) :: self
    type(spry_progress), intent(in) :: progress
    real(real64), allocatable :: residuals(:)

    stops = .false.
    if (.not. self%plan%speaks .or. self%next > progress%iteration) return
    call self%solver%get_history(residuals)
    do while (self%next <= progress%iteration)
      call trace_step(self%plan, self%next, residuals(self%next))
      self%next = self%next + self%plan%itrace
    end do
  end function watch

  subroutine trace_step(plan, iteration, residual)
    type(solve_plan), intent(in) :: plan
    integer(int64), intent(in) :: iteration
    real(real64), intent(in) :: residual

    write (psb_out_unit, "(a, ': iteration ', i0, ', |r| / |b| = ', es12.4e3)") plan%method, &
      iteration, residual
  end subroutine trace_step

  !> A caller may expect a solve that is too slow, and compare `err` with `eps`. Worse ends get a
  !> warning each time, since that test may well pass NaN.
  subroutine judge(plan, report, info)
    type(solve_plan), intent(in) :: plan
    type(spry_report), intent(in) :: report
    integer, intent(inout) :: info
    character(160) :: outcome

    if (report%converged .and. plan%itrace <= 0) return
    write (outcome, "(5a, i0, a, es12.4e3, a, es12.4e3)") plan%method, ": ", &
      trim(merge("converged       ", "did not converge", report%converged)), " (", &
      spry_reason_name(report%reason) // ") after ", report%iterations, " iterations, err = ", &
      report%error, ", eps = ", plan%eps
    if (plan%speaks .and. plan%itrace >= 0) write (psb_out_unit, "(a)") trim(outcome)
    if (report%converged) return
    if (is_strict()) then
      call complain(name, trim(outcome), info)
    else if (all(report%reason /= [spry_limit, spry_stagnation])) then
      call warn(plan, trim(outcome))
    else if (plan%speaks) then
      call tolerate(name, trim(outcome), warned_of_slowness, info)
    end if
  end subroutine judge

end module psb_solve_mod
