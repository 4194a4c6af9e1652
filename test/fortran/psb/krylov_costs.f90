!> Where psb_krylov runs, what it keeps between calls, and what it costs.
module psb_krylov_cost_tests
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use harness, only: check, run, skip
  use psb_base_mod
  use psb_cuda_mod
  use psb_device_mod, only: default_context
  use psb_fixture, only: backend_is, counters, iam, np
  use psb_krylov_fixture, only: build, eps, iterations
  use psb_krylov_mod
  use psb_pde, only: problem_d
  use psb_prec_mod
  use spry, only: spry_counters, spry_mat, spry_report, spry_solver, spry_vec
  implicit none
  private
  public :: run_krylov_cost_tests

contains

  subroutine run_krylov_cost_tests()
    call run("krylov_works_on_any_storage", storage)
    call run("krylov_keeps_its_solver_and_is_never_stale", reuse)
    call run("krylov_costs_what_a_spry_solver_does", cost)
    call run("krylov_lets_a_freed_matrix_go", letting_go)
  end subroutine run_krylov_cost_tests

  subroutine storage()
    type(psb_d_csc_sparse_mat) :: csc
    type(psb_d_cuda_hlg_sparse_mat) :: hlg
    type(psb_d_base_vect_type) :: on_host
    type(psb_d_vect_cuda) :: on_device
    type(problem_d) :: p
    type(psb_dprec_type) :: prec
    type(spry_counters) :: before, after
    integer :: usual, info

    call p%make(8, 2)
    call build(prec, "BJAC", p)
    usual = iterations("CG", prec, p)
    call p%make(8, 2, mold=hlg, vmold=on_host)
    call prec%build(p%a, p%desc, info, amold=csc)
    call check(iterations("CG", prec, p) == usual, HERE)
    call p%make(8, 2, mold=csc, vmold=on_device)
    call prec%build(p%a, p%desc, info, hlg, on_device)
    call check(iterations("CG", prec, p) == usual, HERE)

    call p%make(8, 2, mold=csc, vmold=on_host)
    before = counters()
    call prec%build(p%a, p%desc, info)
    call check(iterations("CG", prec, p) == usual, HERE)
    after = counters()
    call check(after%native_calls + after%cusparse_calls == &
               before%native_calls + before%cusparse_calls, HERE)

    call p%make(8, 2, share=64) ! the other ranks have no rows
    call build(prec, "BJAC", p)
    call check(iterations("BICG", prec, p) <= usual, HERE)
  end subroutine storage

  subroutine reuse()
    type(problem_d) :: p, windy
    type(psb_dprec_type) :: prec
    type(psb_d_cuda_elg_sparse_mat) :: elg
    type(spry_counters) :: before, after
    integer :: first, iter, info

    call p%make(8, 2)
    call build(prec, "DIAG", p)
    first = iterations("BICGSTAB", prec, p)
    call p%x%zero()
    before = counters()
    call psb_krylov("BICGSTAB", p%a, prec, p%b, p%x, eps, p%desc, info, iter=iter)
    after = counters()
    call check(iter == first .and. after%plans_built == before%plans_built, HERE)
    call check(after%device%allocations == before%device%allocations, HERE)
    call check(after%host%allocations == before%host%allocations, HERE)

    call psb_sprn(p%a, p%desc, info)
    call p%insert(8, 2, wind=0.5_real64)
    call psb_spasb(p%a, p%desc, info)
    iter = iterations("BICGSTAB", prec, p)
    call check(iter /= first, HERE)
    call p%a%scal(3.0_real64, info)
    call check(iterations("BICGSTAB", prec, p) > 0, HERE)
    call p%a%cscnv(info, mold=elg)
    call check(iterations("BICGSTAB", prec, p) > 0, HERE)
    call windy%make(8, 2, wind=0.5_real64)
    call check(iterations("BICGSTAB", prec, windy) == iter, HERE)
    call windy%make(8, 2)
    call check(iterations("BICGSTAB", prec, windy) == first, HERE)
    if (iam == 0) call prec%free_wrk(info)
    call check(iterations("BICGSTAB", prec, windy) == first, HERE)
    call build(prec, "BJAC", windy)
    call check(iterations("BICGSTAB", prec, windy) < first, HERE)
  end subroutine reuse

  subroutine letting_go()
    type(problem_d) :: p
    type(psb_dprec_type) :: prec
    type(spry_counters) :: before, after
    integer :: info

    call p%make(12, 3)
    call build(prec, "DIAG", p)
    call check(iterations("CG", prec, p) > 0, HERE)
    call psb_spfree(p%a, p%desc, info)
    call psb_gefree(p%b, p%desc, info)
    call psb_gefree(p%x, p%desc, info)
    call psb_cdfree(p%desc, info)
    if (backend_is("checked")) call check(prec%sizeof(global=.true.) == 8 * 12**3, HERE)
    before = counters()
    call prec%free(info)
    after = counters()
    call check(before%host%bytes + before%device%bytes - after%host%bytes - after%device%bytes &
               <= 2 * 8 * 12**3 / np, HERE)
  end subroutine letting_go

  !> A warmed-up solve makes the same calls as Spry's own solver with its fused Jacobi.
  subroutine cost()
    type(problem_d) :: p
    type(psb_dprec_type) :: prec
    type(spry_mat) :: matrix
    type(spry_vec) :: b, x
    type(spry_solver) :: solver
    type(spry_report) :: report
    integer(int64) :: marks(3)
    integer :: turn, iter, info

    if (np > 1) call skip("the comparison is on one rank")
    if (np > 1) return
    call p%make(10, 3)
    call build(prec, "DIAG", p)
    call p%a%get_matrix("cost", matrix, info)
    call solver%create(matrix, "method=cg precond=jacobi rtol=1e-6 maxit=1000")
    call b%create(default_context(), p%b%get_vect())
    call x%create(default_context(), b%size())
    do turn = 1, 3
      call x%fill(0)
      call p%x%zero()
      marks(1) = calls()
      call solver%solve(b, x, report)
      marks(2) = calls()
      call psb_krylov("CG", p%a, prec, p%b, p%x, eps, p%desc, info, iter=iter)
      marks(3) = calls()
    end do
    call check(iter == report%iterations .and. marks(3) - marks(2) == marks(2) - marks(1), HERE)
  end subroutine cost

  integer(int64) function calls()
    type(spry_counters) :: now

    now = counters()
    calls = now%host_calls + now%native_calls + now%cusparse_calls + now%cublas_calls + now%replays
  end function calls

end module psb_krylov_cost_tests
