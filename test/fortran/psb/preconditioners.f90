!> Preconditioners on their own.
module psb_preconditioner_tests
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use harness, only: check, run
  use psb_base_mod
  use psb_fixture, only: check_error, ctxt, iam, is_consolidated, lines_of, np
  use psb_krylov_mod
  use psb_pde, only: problem_c, problem_d, problem_s, problem_z
  use psb_prec_mod
  implicit none
  private
  public :: run_preconditioner_tests

contains

  subroutine run_preconditioner_tests()
    !@ for s d c z
    call run("prec_applies_to_vectors_and_arrays_KK", applications_KK)
    !@ end
    call run("prec_diag_takes_a_zero_for_one", zero_diagonal)
    call run("prec_keys_choose_what_descr_tells", keys)
    call run("prec_milu_keeps_the_row_sums", row_sums)
    call run("prec_copies_are_independent_and_outlast_the_matrix", copies)
    call run("prec_refuses_bad_use", refusals)
  end subroutine run_preconditioner_tests

  !@ for s d c z
  !> With all its fill, BJAC inverts the rank's diagonal block.
  subroutine applications_KK()
    character, parameter :: ops(3) = ["N", "t", "C"]
    type(problem_KK) :: p
    type(psb_KKprec_type) :: prec
    type(psb_KKspmat_type) :: own
    type(VALUE_T), allocatable :: wanted(:), given(:), got(:), strided(:)
    integer :: i, n, op, info

    call p%make(5, 2, wind=0.4_real64)
    n = p%desc%get_local_rows()
    call p%a%csclip(own, info, jmax=n)
    call psb_precinit(ctxt, prec, "bjac", info)
    call prec%set("SUB_FILLIN", 25, info)
    call psb_precbld(p%a, p%desc, prec, info)
    call prec%allocate_wrk(info, desc=p%desc)
    allocate (wanted(n), given(n), got(n), strided(2 * n))
    wanted(:) = [(i, i=1, n)]
    do op = 1, 3
      call own%spmm(KKone, wanted, KKzero, given, info, ops(op))
      call p%b%set(given)
      call prec%apply(p%b, p%x, p%desc, info, ops(op))
      call expect(p%x%get_vect(n))
      call prec%apply(p%b, p%desc, info, trans=ops(op))
      call expect(p%b%get_vect(n))
      call prec%apply(given, got, p%desc, info, ops(op))
      call expect(got)
      strided(::2) = given
      call prec%apply(strided(::2), p%desc, info, ops(op))
      call expect(strided(::2))
    end do
    call check(prec%sizeof(global=.true.) > 0, HERE)
    call check(psb_sizeof(prec) == prec%sizeof(), HERE)
    call psb_precfree(prec, info)
    call check(info == 0 .and. prec%sizeof() == 0, HERE)

  contains

    subroutine expect(values)
      type(VALUE_T), intent(in) :: values(:)

      call check(info == 0 .and. all(abs(values - wanted) < 1e3 * epsilon(RRone)), HERE // ops(op))
    end subroutine expect

  end subroutine applications_KK
  !@ end

  !> Each rank has the block [4 1; 1 0], or with `is_singular` [0 1; 1 0].
  subroutine make_saddle(is_singular, desc, a)
    logical, intent(in) :: is_singular
    type(psb_desc_type), intent(inout) :: desc
    type(psb_dspmat_type), intent(inout) :: a
    integer :: info

    call psb_cdall(ctxt, desc, info, nl=2)
    call psb_spall(a, desc, info)
    call psb_spins(4, 2_psb_lpk_ * iam + [1, 1, 2, 2], 2_psb_lpk_ * iam + [1, 2, 1, 2], &
                   done * [merge(0, 4, is_singular), 1, 1, 0], a, desc, info)
    call psb_cdasb(desc, info)
    call psb_spasb(a, desc, info)
  end subroutine make_saddle

  subroutine zero_diagonal()
    type(psb_desc_type) :: desc
    type(psb_dspmat_type) :: a
    type(psb_dprec_type) :: prec
    real(real64) :: x(2)
    integer :: row, info

    call make_saddle(.false., desc, a)
    call prec%init(ctxt, "DIAG", info)
    call prec%build(a, desc, info)
    x = [8, 3]
    call prec%apply(x, desc, info)
    call check(all(abs(x - [2, 3]) <= 0), HERE)
    call prec%init(ctxt, "NOPREC", info)
    call prec%build(a, desc, info)
    call prec%apply(x, desc, info)
    call check(info == 0 .and. all(abs(x - [2, 3]) <= 0), HERE)

    call make_saddle(iam == np - 1, desc, a)
    call prec%init(ctxt, "BJAC", info)
    call prec%build(a, desc, info)
    call check(info /= 0, HERE)
    row = merge(2 * np - 1, 1, is_consolidated())
    if (iam == np - 1) call check_error("pivot that is zero or missing in row " // achar(48 + row))
    call psb_clean_errstack()
    call prec%apply(x, desc, info)
    call check_error("has not been built", info)
  end subroutine zero_diagonal

  subroutine keys()
    type(problem_d) :: p
    type(psb_dprec_type) :: prec
    integer :: unit, iter, info

    call p%make(8, 3, wind=0.2_real64)
    call prec%init(ctxt, "BJAC", info)
    call expect("> Preconditioner: BJAC with ILU(0);>   runs as Spry's ilu, on rank")
    call prec%set("sub_fillin", 2, info)
    call prec%set("smoother_type", "for another package", info)
    call expect("ILU(2);>   runs as Spry's ilu(2), ")
    call prec%set("sub_solve", "UMF", info)
    call expect("ILU(0);>   runs as Spry's ilu, ")
    call prec%set("sub_solve", "ilu", info)
    call prec%set("ilu_alg", "milu", info)
    call expect("MILU(2);>   runs as Spry's ilu(2), ")
    call expect("relax 1")
    call prec%set("sub_solve", "ILUT", info)
    call prec%set("sub_iluthrs", 1e-3_real64, info)
    call prec%set("ilut_scale", "arcsum", info)
    call expect("ILUT(2, 1.00E-03), scale ARCSUM;>   runs as Spry's ilut, ")
    call expect(", scaled")
    call prec%set("sub_solve", "INVK", info)
    call prec%set("sub_fillin", 0, info)
    call prec%set("inv_fillin", 1, info)
    call prec%set("inv_thresh", 0.1_real64, info)
    call prec%set("ainv_alg", "LLK", info)
    call expect("INVK;>   runs as Spry's fsai(1), ")
    call prec%set("sub_solve", "ILU", info) ! which waits for the next build
    open (newunit=unit, status="scratch")
    if (iam == 0) call prec%descr(info, iout=unit)
    if (iam == 0) call prec%descr(info, iout=unit, verbosity=-1)
    if (iam /= 0) call prec%descr(info, iout=unit)
    call check(count_of("no thresholds", lines_of(unit)) == merge(1, 0, iam == 0), HERE)

  contains

    subroutine expect(part)
      character(*), intent(in) :: part
      character(:), allocatable :: text
      real(real64) :: err

      call prec%build(p%a, p%desc, info)
      open (newunit=unit, status="scratch")
      call prec%descr(info, unit, root=-1, prefix=">")
      text = lines_of(unit)
      call check(index(text, part) > 0, part // " in " // text)
      call p%x%zero()
      call psb_krylov("BICGSTAB", p%a, prec, p%b, p%x, 1e-6_real64, p%desc, info, 20, iter, err)
      call check(err <= 1e-6_real64, HERE // " " // part)
    end subroutine expect

    integer function count_of(part, text)
      character(*), intent(in) :: part, text
      integer :: i

      count_of = count([(text(i:i + len(part) - 1) == part, i=1, len(text) - len(part) + 1)])
    end function count_of

  end subroutine keys

  subroutine row_sums()
    type(problem_d) :: p
    type(psb_dprec_type) :: prec
    type(psb_dspmat_type) :: own
    real(real64), allocatable :: sums(:)
    integer :: n, info

    call p%make(9, 2)
    n = p%desc%get_local_rows()
    allocate (sums(n))
    call p%a%csclip(own, info, jmax=n)
    call own%spmm(done, spread(done, 1, n), dzero, sums, info)
    call prec%init(ctxt, "BJAC", info)
    call prec%set("ILU_ALG", "MILU", info)
    call prec%build(p%a, p%desc, info)
    call prec%apply(sums, p%desc, info)
    call check(all(abs(sums - 1) < 1e-12_real64), HERE)
  end subroutine row_sums

  subroutine copies()
    type(problem_d) :: p
    type(psb_dprec_type) :: prec, cloned, several(2)
    type(psb_dprec_type), allocatable :: assigned, sourced
    real(real64), allocatable :: wanted(:)
    integer :: n, info

    call p%make(6, 2)
    n = p%desc%get_local_rows()
    call prec%init(ctxt, "BJAC", info)
    call prec%build(p%a, p%desc, info)
    call psb_krylov("CG", p%a, prec, p%b, p%x, 1e-6_real64, p%desc, info)
    call prec%apply(p%b, p%x, p%desc, info)
    allocate (wanted, source=p%x%get_vect(n))

    call prec%clone(cloned, info)
    allocate (assigned)
    assigned = prec
    several = prec
    allocate (sourced, source=prec)
    call p%a%scal(2.0_real64, info)
    call expect(prec)
    call expect(sourced)
    call prec%build(p%a, p%desc, info)
    call prec%apply(p%b, p%x, p%desc, info)
    call check(all(abs(2 * p%x%get_vect(n) - wanted) < 1e-12_real64), HERE)
    call prec%free(info)
    call prec%free(info)
    call psb_spfree(p%a, p%desc, info)
    call expect(assigned)
    deallocate (assigned)
    call expect(cloned)
    call expect(several(2))
    call expect(sourced)
    cloned = prec
    call cloned%apply(p%b, p%x, p%desc, info)
    call check_error("has been freed", info)

  contains

    subroutine expect(copy)
      type(psb_dprec_type), intent(inout) :: copy

      call p%x%zero()
      call copy%apply(p%b, p%x, p%desc, info)
      call check(all(abs(p%x%get_vect(n) - wanted) < 1e-12_real64), HERE)
    end subroutine expect

  end subroutine copies

  subroutine refusals()
    type(problem_d) :: p
    type(psb_dprec_type) :: prec
    type(psb_dspmat_type) :: none
    real(real64) :: short(1)
    integer :: info

    call p%make(4, 2)
    call prec%set("SUB_FILLIN", 1, info)
    call check_error("has not been through init", info, psb_err_invalid_preca_)
    call prec%init(ctxt, "SOR", info)
    call check_error("not 'SOR'", info, psb_err_invalid_preca_)
    call prec%init(ctxt, "BJAC", info)
    call prec%set("SWEEPS", 1, info)
    call check_error("not 'SWEEPS'", info)
    call prec%set("SUB_FILLIN", 1.0, info)
    call check_error("the real keys are", info)
    call prec%set("SUB_FILLIN", -1, info)
    call check_error("SUB_FILLIN must be a number that is not negative", info)
    call prec%set("SUB_ILUTHRS", -done, info)
    call check_error("not negative", info)
    call prec%set("ILUT_SCALE", "ROWS", info)
    call check_error("not 'ROWS'", info)
    call prec%build(none, p%desc, info)
    call check_error("not been allocated", info, psb_err_invalid_mat_state_)
    call prec%build(p%a, p%desc, info)
    call prec%apply(p%b, p%desc, info, "X")
    call check_error("trans is N, T or C", info)
    short = 0
    call prec%apply(short, p%desc, info)
    call check_error("has 1 elements", info)
  end subroutine refusals

end module psb_preconditioner_tests
