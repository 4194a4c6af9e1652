!> amg_prec_mod, and Richardson's iteration.
module psb_amg4psblas_tests
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use amg_prec_mod
  use harness, only: check, run
  use psb_base_mod
  use psb_cuda_mod
  use psb_fixture, only: backend_is, check_error, counters, ctxt, iam, lines_of, np
  use psb_linsolve_mod
  use psb_pde, only: problem_c, problem_d, problem_s, problem_z
  use psb_prec_mod
  use spry, only: spry_counters
  implicit none
  private
  public :: run_amg4psblas_tests

contains

  subroutine run_amg4psblas_tests()
    !@ for s d c z
    call run("amg4_solves_with_every_type_KK", types_KK)
    call run("richardson_meets_each_criterion_KK", richardson_KK)
    !@ end
    call run("amg4_maps_keys_or_names_their_stand_ins", keys)
    call run("amg4_schwarz_overlaps_in_both_forms", schwarz)
    call run("amg4_builds_in_two_steps_at_the_cost_of_one", two_steps)
    call run("amg4_copies_and_reports", copies)
    call run("amg4_refuses_unknown_keys", bad_keys)
    call run("richardson_steps_as_defined_and_tells_of_failure", richardson_ends)
  end subroutine run_amg4psblas_tests

  !@ for s d c z
  !> Of three ranks, the last has no rows.
  subroutine types_KK()
    character(9), parameter :: types(*) = [character(9) :: "noprec", "JACOBI", "L1-JACOBI", &
                                           "POLY", "FBGS", "L1-BJAC", "BJAC", "AS", "ML"]
    type(problem_KK) :: p
    type(amg_KKprec_type) :: prec
    type(MODULUS_T) :: err
    integer :: iter(size(types)), i, info

    call p%make(12, 2, wind=0.2_real64, share=merge(144, 80, np == 1))
    do i = 1, size(types)
      call prec%init(ctxt, types(i), info)
      if (types(i) == "L1-JACOBI") call prec%set("smoother_sweeps", 4, info)
      call prec%hierarchy_build(p%a, p%desc, info)
      call prec%smoothers_build(p%a, p%desc, info)
      call p%x%zero()
      call psb_krylov("RGMRES", p%a, prec, p%b, p%x, RRone / 10000, p%desc, info, iter=iter(i), &
                      irst=50)
      err = p%residual(2)
      call check(info == 0 .and. err < 2e-4, HERE // types(i))
      call check(prec%get_nlevs() == merge(2, 1, types(i) == "ML"), HERE // types(i))
    end do
    call check(all(2 * iter(3:) < iter(2)), HERE)
  end subroutine types_KK

  subroutine richardson_KK()
    type(problem_KK) :: p
    type(amg_KKprec_type) :: prec
    type(MODULUS_T) :: err, wanted
    integer :: istop, iter, info

    call p%make(12, 2, share=merge(144, 80, np == 1))
    call prec%init(ctxt, "ML", info)
    call prec%build(p%a, p%desc, info)
    do istop = 1, 3
      call p%x%set(merge(KKone, KKzero, istop == 3))
      wanted = 1
      if (istop == 3) wanted = p%residual(2)
      call psb_richardson(p%a, prec, p%b, p%x, RRone / 1000, p%desc, info, 20, iter, err, &
                          istop=istop)
      wanted = p%residual(min(istop, 2)) / wanted
      call check(info == 0 .and. iter > 1 .and. err <= 1e-3, HERE)
      call check(abs(err - wanted) < 0.01 * wanted, HERE)
    end do
  end subroutine richardson_KK
  !@ end

  function description(prec) result(text)
    type(amg_dprec_type), intent(in) :: prec
    character(:), allocatable :: text
    integer :: unit, info

    open (newunit=unit, status="scratch")
    call prec%descr(info, unit, root=-1)
    text = lines_of(unit)
  end function description

  integer function iterations(p, prec, method)
    type(problem_d), intent(inout) :: p
    type(amg_dprec_type), intent(inout) :: prec
    character(*), intent(in) :: method
    real(real64) :: err
    integer :: info

    call prec%build(p%a, p%desc, info)
    call p%x%zero()
    call psb_krylov(method, p%a, prec, p%b, p%x, 1e-8_real64, p%desc, info, iter=iterations, &
                    err=err, irst=50)
    call check(info == 0 .and. err <= 1e-8_real64, HERE)
  end function iterations

  subroutine keys()
    type(problem_d) :: p
    type(amg_dprec_type) :: prec
    integer :: exact, info

    call p%make(24, 2)
    call prec%init(ctxt, "ML", info)
    call prec%set("OUTER_SWEEPS", 1, info)
    call prec%set("COARSE_SOLVE", "UMF", info)
    call prec%set("MIN_COARSE_SIZE_PER_PROCESS", 400, info)
    call prec%set("SMOOTHER_SWEEPS", 3, info, pos="pre")
    exact = iterations(p, prec, "CG")
    call check(index(description(prec), "in place") == 0, description(prec))
    call check(size(prec%precv) == 2, HERE)

    call prec%set("SMOOTHER_TYPE", "FBGS", info)
    call prec%set("SMOOTHER_SWEEPS", 1, info)
    call prec%set("SMOOTHER_SWEEPS", 0, info, pos="post")
    call prec%set("AGGR_THRESH", 0.05, info, ilev=2)
    call prec%set("AGGR_TYPE", "matchboxp", info)
    call prec%set("OUTER_SWEEPS", 4, info)
    call prec%set("COARSE_SOLVE", "BJAC", info)
    call check(iterations(p, prec, "CG") == exact, HERE)
    call expect("one cycle of that kind runs in place of OUTER_SWEEPS=4;")
    call expect("smoothed aggregation runs in place of AGGR_TYPE=MATCHBOXP;")
    call expect("that smoother runs in place of SMOOTHER_TYPE=FBGS;")
    call expect("a direct solve runs in place of COARSE_SOLVE=BJAC;")
    call expect("in spite of ilev or pos with SMOOTHER_SWEEPS, AGGR_THRESH;")

    call prec%set("COARSE_SWEEPS", 1, info)
    call check(iterations(p, prec, "CG") > exact, HERE)
    call prec%set("COARSE_FILLIN", 100, info)
    call check(iterations(p, prec, "CG") == exact, HERE)
    call prec%set("COARSE_SOLVE", "KRM", info)
    call check(iterations(p, prec, "FCG") <= exact + 1, HERE)
    call prec%set("KRM_ITMAX", 1, info)
    call check(iterations(p, prec, "RGMRES") > exact, HERE)

    call prec%init(ctxt, "BJAC", info)
    call prec%set("SUB_SOLVE", "GS", info)
    call prec%set("SOLVER_SWEEPS", 8, info)
    call check(iterations(p, prec, "CG") > exact, HERE)
    call expect("Spry's ilu, ")
    call expect("that runs once, in place of SUB_SOLVE=GS, SOLVER_SWEEPS=8;")

  contains

    subroutine expect(part)
      character(*), intent(in) :: part

      call check(index(description(prec), part) > 0, part // " in " // description(prec))
    end subroutine expect

  end subroutine keys

  !> With exact factors of subdomains that cover everything, the restricted form is the inverse, and
  !> the symmetric one counts it once for each rank.
  subroutine schwarz()
    type(problem_d) :: p
    type(amg_dprec_type) :: prec
    real(real64) :: err
    integer :: without, info

    call p%make(9, 2, wind=0.2_real64)
    call prec%init(ctxt, "AS", info)
    call prec%set("SUB_FILLIN", 100, info)
    call prec%set("SUB_OVR", 0, info)
    without = iterations(p, prec, "RGMRES")
    call prec%set("SUB_OVR", 1, info)
    call check(iterations(p, prec, "RGMRES") < without .or. np == 1, HERE)
    call prec%set("SUB_OVR", 20, info)
    call check(iterations(p, prec, "RGMRES") == 1, HERE)
    call prec%set("SUB_PROL", "SUM", info)
    call prec%build(p%a, p%desc, info)
    call prec%apply(p%b, p%x, p%desc, info)
    call p%x%scal(done / np)
    err = p%residual(2)
    call check(err < 1e-12_real64, HERE)
  end subroutine schwarz

  subroutine two_steps()
    type(problem_d) :: p
    type(amg_dprec_type) :: prec
    type(psb_d_csr_sparse_mat) :: on_host
    type(psb_d_cuda_hlg_sparse_mat) :: on_device
    type(spry_counters) :: before, after
    real(real64) :: sizes(2)
    integer :: info

    call p%make(16, 2)
    call prec%init(ctxt, "ML", info)
    call prec%hierarchy_build(p%a, p%desc, info)
    call check(prec%get_nlevs() == 2, HERE)
    before = counters()
    call prec%smoothers_build(p%a, p%desc, info)
    after = counters()
    call check(after%host%allocations == before%host%allocations, HERE)
    call prec%apply(p%b, p%x, p%desc, info)
    sizes(1) = psb_genrm2(p%x, p%desc, info)

    call prec%hierarchy_build(p%a, p%desc, info)
    call p%a%scal(2 * done, info)
    call prec%smoothers_build(p%a, p%desc, info)
    call prec%apply(p%b, p%x, p%desc, info)
    sizes(2) = psb_genrm2(p%x, p%desc, info)
    call check(abs(sizes(1) / sizes(2) - 2) < 1e-10_real64, HERE)

    call prec%hierarchy_build(p%a, p%desc, info)
    call prec%set("SMOOTHER_TYPE", "L1-JACOBI", info)
    call prec%smoothers_build(p%a, p%desc, info)
    call check(index(description(prec), "l1-jacobi") > 0, HERE)
    call prec%hierarchy_build(p%a, p%desc, info)
    call prec%smoothers_build(p%a, p%desc, info, amold=on_host)
    call check(index(description(prec), "backend host") > 0 .eqv. backend_is("host"), HERE)

    call p%make(16, 2, mold=on_host)
    call prec%hierarchy_build(p%a, p%desc, info)
    call prec%smoothers_build(p%a, p%desc, info, amold=on_host)
    call check(index(description(prec), "backend host") > 0, HERE)
    call prec%hierarchy_build(p%a, p%desc, info)
    call prec%smoothers_build(p%a, p%desc, info, amold=on_device)
    call check(index(description(prec), "backend host") > 0 .eqv. backend_is("host"), HERE)
  end subroutine two_steps

  subroutine copies()
    type(problem_d) :: p
    type(amg_dprec_type) :: prec, cloned, assigned
    character(:), allocatable :: text
    character(40) :: word
    integer :: unit, info

    call p%make(16, 2)
    call amg_precinit(ctxt, prec, "ML", info)
    call amg_precbld(p%a, p%desc, prec, info)
    call prec%clone(cloned, info)
    assigned = prec
    text = description(prec)
    call amg_precfree(prec, info)
    call check(prec%get_nlevs() == 0 .and. cloned%get_nlevs() == 2, HERE)
    call check(description(assigned) == text .and. assigned%get_nlevs() == 2, HERE)

    open (newunit=unit, status="scratch")
    call cloned%memory_use(info, unit, root=-1, global=.true.)
    write (word, "(i0, a)") cloned%sizeof(global=.true.), " bytes on all ranks"
    call check(lines_of(unit) == "Preconditioner memory: " // trim(word) // ";", HERE)

    call cloned%dump(info, prefix="amg4_dump")
    write (word, "(a, i0, a)") "amg4_dump_p", iam, ".txt"
    open (newunit=unit, file=word, status="old", action="read")
    call check(lines_of(unit) == text, HERE)
    open (newunit=unit, file=word, status="old", action="readwrite")
    close (unit, status="delete")
    call psb_set_strict(.true.)
    call cloned%dump(info, ac=.true.)
    call check_error("no matrices are written", info)
  end subroutine copies

  !> PSBLAS's own BJAC passes over the first two.
  subroutine bad_keys()
    type(problem_d) :: p
    type(amg_dprec_type) :: prec
    integer :: info

    call p%make(4, 2)
    call prec%hierarchy_build(p%a, p%desc, info)
    call check_error("has not been through init", info)
    call prec%init(ctxt, "BJAC", info)
    call prec%set("SUB_SOLVER", "ILU", info)
    call check_error("not 'SUB_SOLVER'", info, psb_err_invalid_preca_)
    call prec%set("SUB_SOLVE", "IL", info)
    call check_error("not 'IL'", info)
    call prec%set("SUB_OVR", -1, info)
    call check_error("not negative", info)
  end subroutine bad_keys

  subroutine richardson_ends()
    type(problem_d) :: p
    type(psb_dprec_type) :: prec
    real(real64), allocatable :: wanted(:)
    real(real64) :: err
    integer :: n, iter, usual_unit, info

    call p%make(6, 2)
    n = p%desc%get_local_rows()
    call prec%init(ctxt, "BJAC", info)
    call prec%build(p%a, p%desc, info)
    allocate (wanted, source=p%b%get_vect(n))
    call prec%apply(wanted, p%desc, info)
    call psb_set_strict(.true.)
    usual_unit = psb_out_unit
    open (newunit=psb_out_unit, status="scratch")
    call psb_richardson(p%a, prec, p%b, p%x, dzero, p%desc, info, 1, iter, itrace=1)
    call check(index(lines_of(psb_out_unit), "RICHARDSON: iteration 1, ") > 0 .eqv. iam == 0, HERE)
    psb_out_unit = usual_unit
    call check_error("(limit) after 1 iterations", info)
    call check(all(p%x%get_vect(n) == wanted), HERE)

    call p%a%scal(1e30_real64, info)
    call psb_richardson(p%a, prec, p%b, p%x, dzero, p%desc, info)
    call check_error("non-finite", info)
    call p%b%zero()
    call psb_richardson(p%a, prec, p%b, p%x, dzero, p%desc, info, iter=iter, err=err)
    call check(all(p%x%get_vect(n) == 0) .and. iter == 0 .and. err == 0, HERE)
  end subroutine richardson_ends

end module psb_amg4psblas_tests
