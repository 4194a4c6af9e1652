!> psb_krylov's methods, criteria and messages.
module psb_krylov_tests
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use harness, only: check, run, skip
  use psb_base_mod
  use psb_fixture, only: check_error, ctxt, iam, lines_of, np
  use psb_krylov_fixture, only: build, eps, iterations, methods
  use psb_krylov_mod
  use psb_pde, only: problem_c, problem_d, problem_s, problem_z
  use psb_prec_mod
  implicit none
  private
  public :: run_krylov_tests

contains

  subroutine run_krylov_tests()
    call run("krylov_meets_the_counts_of_psblas", reference_counts)
    !@ for s d c z
    call run("krylov_takes_every_method_and_preconditioner_KK", everything_KK)
    !@ end
    call run("krylov_stops_as_istop_says", criteria)
    call run("krylov_without_istop_solves_penalty_rows", penalty)
    call run("krylov_gives_least_squares_for_an_inconsistent_system", inconsistency)
    call run("krylov_reaches_itmax_with_no_error_unless_strict", limits)
    call run("krylov_traces_and_warns", traces)
    call run("krylov_refuses_bad_arguments", refusals)
  end subroutine run_krylov_tests

  subroutine reference_counts()
    integer, parameter :: sides(3) = [10, 20, 16], dimensions(3) = [3, 3, 2]
    !> By ranks, method, preconditioner and problem.
    integer, parameter :: counts(2, 3, 2, 3) = reshape([ &
                          33, 33, 26, 26, 33, 33, 12, 15, 8, 9, 12, 14, &
                          62, 62, 47, 51, 81, 81, 21, 25, 14, 17, 21, 24, &
                          43, 43, 31, 31, 48, 48, 16, 19, 10, 12, 15, 19], shape(counts))
    character(8), parameter :: tabled(3) = ["CG      ", "BICGSTAB", "RGMRES  "]
    character(4), parameter :: ptypes(3) = ["NONE", "DIAG", "BJAC"]
    type(problem_d) :: p
    type(psb_dprec_type) :: prec
    character(64) :: what
    integer :: i, j, m, wanted, got, slack

    if (np > 2) call skip("the counts are for one rank and for two")
    if (np > 2) return
    do i = 1, 3
      call p%make(sides(i), dimensions(i))
      do j = 1, 3
        call build(prec, ptypes(j), p)
        do m = 1, 3
          wanted = counts(np, m, merge(2, 1, j == 3), i)
          slack = merge(merge(1, 15 * wanted / 100, j == 3), 0, m == 2)
          got = iterations(tabled(m), prec, p, irst=30)
          write (what, "(2(a, 1x), i0, ': ', i0, ', not ', i0)") tabled(m), ptypes(j), sides(i), &
            got, wanted
          call check(abs(got - wanted) <= slack, trim(what))
          call check(iterations(tabled(m), prec, p, irst=30, istop=2) == got, trim(what))
        end do
      end do
    end do
  end subroutine reference_counts

  !@ for s d c z
  subroutine everything_KK()
    character(4), parameter :: choices(9) = ["NONE", "DIAG", "BJAC", "ILU ", "MILU", "AINV", &
                                             "INVK", "INVT", "ILUT"]
    type(MODULUS_T), parameter :: wanted = 1e-4_VALUE_KIND
    type(problem_KK) :: p
    type(psb_KKprec_type) :: prec
    type(MODULUS_T) :: err
    integer :: j, m, info
    logical :: is_hermitian

    do j = 1, 2 * size(choices) - 1
      is_hermitian = j > size(choices)
      associate (choice => choices(mod(j - 1, size(choices)) + 1))
        call p%make(7, 2, wind=merge(0.0_real64, 0.3_real64, is_hermitian))
        call prec%init(ctxt, merge(choice, "BJAC", any(choice == choices(:2))), info)
        call prec%set("sub_solve", choice, info)
        call prec%set("ilu_alg", choice, info)
        call prec%set("sub_fillin", merge(0, 1, choice == "BJAC"), info)
        call prec%set("sub_iluthrs", 1e-2_VALUE_KIND, info)
        call prec%build(p%a, p%desc, info)
        do m = merge(1, 3, is_hermitian), merge(2, size(methods), is_hermitian)
          if (choice == "MILU" .and. is_hermitian .and. scan("KK", "cz") > 0) cycle
          call p%x%zero()
          call psb_krylov(methods(m), p%a, prec, p%b, p%x, wanted, p%desc, info, err=err)
          call check(info == 0 .and. err <= wanted, HERE // " " // methods(m) // choice)
          call check(p%residual(2) < 1.1 * wanted, HERE // " " // methods(m) // choice)
        end do
      end associate
    end do
  end subroutine everything_KK
  !@ end

  subroutine criteria()
    type(problem_d) :: p
    type(psb_dprec_type) :: prec
    real(real64) :: err, first, wanted
    integer :: istop, m, iter, info

    call p%make(9, 2)
    call build(prec, "DIAG", p)
    do istop = 1, 3
      do m = 1, size(methods)
        call p%x%set(50.0_real64)
        first = p%residual(2)
        call psb_krylov(methods(m), p%a, prec, p%b, p%x, eps, p%desc, info, iter=iter, err=err, &
                        istop=istop)
        wanted = p%residual(min(istop, 2)) / merge(first, 1.0_real64, istop == 3)
        call check(err <= eps .and. abs(err / wanted - 1) < 1e-4_real64, HERE // " " // methods(m))
        call p%x%set(50.0_real64)
        call psb_krylov(methods(m), p%a, prec, p%b, p%x, eps, p%desc, info, itmax=iter - 1, &
                        err=err, istop=istop)
        call check(err > eps, HERE // " " // methods(m))
      end do
    end do
    call p%b%zero()
    do istop = 1, 3
      call psb_krylov("CG", p%a, prec, p%b, p%x, eps, p%desc, info, iter=iter, err=err, istop=istop)
      call check(info == 0 .and. iter == 0 .and. err <= 0, HERE)
      call check(psb_geamax(p%x, p%desc, info) <= 0, HERE)
    end do
  end subroutine criteria

  !> A rod whose ends are held at 100 and 20 by a large diagonal entry.
  subroutine penalty()
    real(real64), parameter :: large = 1e20_real64
    type(problem_d) :: p
    type(psb_dprec_type) :: prec
    integer(psb_lpk_) :: rows(5), i
    real(real64) :: wanted(size(rows)), err
    integer :: k, m, info

    call psb_cdall(ctxt, p%desc, info, nl=size(rows))
    rows = p%desc%get_global_indices()
    wanted = 100 - 80 * (rows - done) / (size(rows) * np - 1)
    call psb_spall(p%a, p%desc, info)
    call p%b%bld(size(rows))
    call p%x%bld(size(rows))
    do k = 1, size(rows)
      i = rows(k)
      if (i == 1 .or. i == size(rows) * np) then
        call psb_spins(2, [i, i], [i, merge(i + 1, i - 1, i == 1)], [large, -done], p%a, p%desc, &
                       info)
        p%b%v%v(k) = large * wanted(k)
      else
        call psb_spins(3, [i, i, i], i + [-1, 0, 1], [-1, 2, -1] * done, p%a, p%desc, info)
      end if
    end do
    call psb_cdasb(p%desc, info)
    call psb_spasb(p%a, p%desc, info)
    call build(prec, "DIAG", p)
    do m = 1, size(methods)
      call p%x%zero()
      call psb_krylov(methods(m), p%a, prec, p%b, p%x, 1e-8_real64, p%desc, info, err=err)
      call check(err <= 1e-8_real64, HERE // " " // methods(m))
      call check(all(abs(p%x%v%v(:size(rows)) / wanted - 1) < 1e-5_real64), HERE // methods(m))
    end do
  end subroutine penalty

  !> A free ring that is heated everywhere has no steady state.
  subroutine inconsistency()
    type(problem_d) :: p
    type(psb_dprec_type) :: prec
    integer(psb_lpk_) :: rows(4), i, n
    real(real64) :: wanted(size(rows)), err
    integer :: k, info

    call psb_cdall(ctxt, p%desc, info, nl=size(rows))
    rows = p%desc%get_global_indices()
    n = size(rows) * np
    wanted = (-1)**rows
    call psb_spall(p%a, p%desc, info)
    do k = 1, size(rows)
      i = rows(k)
      call psb_spins(3, [i, i, i], 1 + modulo(i + [-2, -1, 0], n), [-1, 2, -1] * done, p%a, &
                     p%desc, info)
    end do
    call psb_cdasb(p%desc, info)
    call psb_spasb(p%a, p%desc, info)
    call p%b%bld(4 * wanted + 3)
    call p%x%bld(0 * wanted)
    call build(prec, "DIAG", p)
    call psb_set_strict(.true.)
    call psb_krylov("CG", p%a, prec, p%b, p%x, eps, p%desc, info, err=err)
    call check_error("CG: did not converge (inconsistent)", info)
    call check(err > eps .and. all(abs(p%x%v%v(:size(rows)) - wanted) < 1e-6_real64), HERE)
  end subroutine inconsistency

  subroutine limits()
    real(real64), parameter :: angle = acos(-1.0_real64) / 26
    type(problem_d) :: p
    type(psb_dprec_type) :: prec
    real(real64) :: err, cond
    integer :: m, iter, info

    call p%make(12, 2)
    call build(prec, "NONE", p)
    do m = 1, size(methods)
      call p%x%zero()
      call psb_krylov(methods(m), p%a, prec, p%b, p%x, eps, p%desc, info, 13, iter, err, cond=cond)
      call check(info == 0 .and. iter == 13 .and. err > eps .and. (cond > 0 .eqv. m == 1), HERE)
    end do
    call p%x%zero()
    call psb_krylov("CG", p%a, prec, p%b, p%x, eps**2, p%desc, info, cond=cond)
    call check(abs(cond * tan(angle)**2 - 1) < 1e-3_real64, HERE)

    iter = iterations("RGMRES", prec, p)
    call check(iterations("RGMRES", prec, p, irst=10) == iter, HERE)
    call check(iterations("RGMRES", prec, p, irst=100) < iter, HERE)
    call check(iterations("BICGSTABL", prec, p, irst=4) > 0, HERE)

    call psb_set_strict(.true.)
    call check(iterations("CG", prec, p) > 3, HERE)
    call p%x%zero()
    call psb_krylov("CG", p%a, prec, p%b, p%x, eps, p%desc, info, itmax=3, iter=iter)
    call check(iter == 3, HERE)
    call check_error("CG: did not converge (limit) after 3 iterations", info)
  end subroutine limits

  subroutine traces()
    type(problem_d) :: p
    type(psb_dprec_type) :: prec
    character(:), allocatable :: text
    real(real64) :: nan

    call p%make(10, 3)
    call build(prec, "NONE", p)
    call listen("CG", -1, 5) ! this may be the first to reach itmax
    call listen("CG", -1, 5)
    call check(text == "", HERE)
    call listen("CG", 0, 99)
    call check(text == "", HERE)
    call listen("CG", 0, 5)
    call expect("CG: did not converge (limit) after 5 ")
    call listen("cg", 11, 99)
    call expect("CG: iteration 0, |r| / |b| =  1.0000E+000;CG: iteration 11, ")
    call expect(";CG: iteration 33, |r| / |b| =  5.57")
    call expect(";CG: converged (tolerance) after 33 iterations, err =  5.57")
    call listen("SOR", 99, 99)
    call expect("warning: there is no method 'SOR', so BICGSTAB runs;BICGSTAB: iteration 0")
    nan = transfer(-1_int64, nan)
    call p%b%set(nan)
    call listen("CG", -1, 5)
    call expect("warning: CG: did not converge (non-finite)")

  contains

    subroutine listen(method, itrace, itmax)
      character(*), intent(in) :: method
      integer, intent(in) :: itrace, itmax
      integer :: usual_units(2), info

      usual_units = [psb_out_unit, psb_err_unit]
      open (newunit=psb_out_unit, status="scratch")
      psb_err_unit = psb_out_unit
      call p%x%zero()
      call psb_krylov(method, p%a, prec, p%b, p%x, eps, p%desc, info, itmax, itrace=itrace)
      text = lines_of(psb_out_unit)
      psb_out_unit = usual_units(1)
      psb_err_unit = usual_units(2)
    end subroutine listen

    subroutine expect(part)
      character(*), intent(in) :: part

      call check(merge(index(text, part) > 0, text == "", iam == 0), part // " in " // text)
    end subroutine expect

  end subroutine traces

  subroutine refusals()
    type(problem_d) :: p, other
    type(psb_dprec_type) :: prec
    type(psb_d_vect_type) :: empty
    real(real64) :: err
    integer :: info

    call p%make(4, 2)
    call other%make(6, 2)
    call psb_krylov("CG", p%a, prec, p%b, p%x, eps, p%desc, info, err=err)
    call check(err > eps, HERE)
    call check_error("has not been through init", info, psb_err_invalid_preca_)
    call prec%init(ctxt, "DIAG", info)
    call psb_krylov("CG", p%a, prec, p%b, p%x, eps, p%desc, info)
    call check_error("has not been built", info, psb_err_invalid_preca_)
    call prec%build(other%a, other%desc, info)
    call psb_krylov("CG", p%a, prec, p%b, p%x, eps, p%desc, info)
    call check_error("was built for", info, psb_err_invalid_preca_)

    call prec%build(p%a, p%desc, info)
    call psb_krylov("CG", p%a, prec, p%b, p%x, eps, p%desc, info, istop=4)
    call check_error("istop is 1, 2 or 3, not 4", info, psb_err_invalid_istop_)
    call psb_krylov("GCR", p%a, prec, p%b, p%x, eps, p%desc, info, irst=0)
    call check_error("irst is 0", info, psb_err_invalid_irst_)
    call psb_krylov("BICGSTABL", p%a, prec, p%b, p%x, eps, p%desc, info, irst=9)
    call check_error("from 1 to 8", info, psb_err_invalid_irst_)
    call psb_krylov("CG", p%a, prec, p%b, p%x, -eps, p%desc, info)
    call check_error("eps must be", info)
    call psb_krylov("CG", other%a, prec, p%b, p%x, eps, p%desc, info)
    call check_error("but the descriptor", info, psb_err_invalid_mat_state_)
    if (iam == np - 1) then
      call psb_krylov("CG", p%a, prec, empty, p%x, eps, p%desc, info)
    else
      call psb_krylov("CG", p%a, prec, p%b, p%x, eps, p%desc, info)
    end if
    call check(info /= 0, HERE)
    call psb_clean_errstack()
    call check(iterations("CG", prec, p) > 0, HERE)
    call psb_sprn(p%a, p%desc, info)
    call psb_krylov("CG", p%a, prec, p%b, p%x, eps, p%desc, info)
    call check_error("not assembled", info, psb_err_invalid_mat_state_)
    call psb_spfree(p%a, p%desc, info)
    call psb_krylov("CG", p%a, prec, p%b, p%x, eps, p%desc, info)
    call check_error("has been freed", info, psb_err_invalid_mat_state_)
  end subroutine refusals

end module psb_krylov_tests
