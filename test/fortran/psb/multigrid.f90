!> The preconditioner AMG.
module psb_multigrid_tests
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use harness, only: check, run
  use psb_base_mod
  use psb_cuda_mod, only: psb_d_cuda_elg_sparse_mat
  use psb_fixture, only: backend_is, check_error, counters, ctxt, iam, is_consolidated, lines_of, np
  use psb_krylov_mod
  use psb_pde, only: problem_c, problem_d, problem_s, problem_z
  use psb_prec_mod
  use spry, only: spry_counters
  implicit none
  private
  public :: run_multigrid_tests

contains

  subroutine run_multigrid_tests()
    !@ for s d c z
    call run("amg_solves_KK", solves_KK)
    !@ end
    call run("amg_is_one_hierarchy_over_all_ranks", one_hierarchy)
    call run("amg_keys_choose_what_descr_tells", keys)
    call run("amg_lies_where_amold_says", molds)
    call run("amg_takes_coordinates", coordinates)
    call run("amg_copies_outlast_the_matrix_and_the_descriptor", copies)
    call run("amg_refuses_bad_keys", bad_keys)
    call run("amg_fails_on_all_ranks_together", failures)
  end subroutine run_multigrid_tests

  !@ for s d c z
  !> Of three ranks, the last has no rows.
  subroutine solves_KK()
    type(problem_KK) :: p
    type(psb_KKprec_type) :: prec
    type(MODULUS_T) :: err
    integer :: info

    call p%make(16, 2, wind=0.2_real64, share=merge(256, 150, np == 1))
    call prec%init(ctxt, "AMG", info)
    call prec%build(p%a, p%desc, info)
    call psb_krylov("BICG", p%a, prec, p%b, p%x, RRone / 10000, p%desc, info, itmax=15)
    err = p%residual(2)
    call check(info == 0 .and. err < 2e-4, HERE)
  end subroutine solves_KK
  !@ end

  integer function iterations(p, prec)
    type(problem_d), intent(inout) :: p
    type(psb_dprec_type), intent(inout) :: prec
    real(real64) :: err
    integer :: info

    call prec%build(p%a, p%desc, info)
    call p%x%zero()
    call psb_krylov("CG", p%a, prec, p%b, p%x, 1e-8_real64, p%desc, info, iter=iterations, err=err)
    call check(info == 0 .and. err <= 1e-8_real64, HERE)
  end function iterations

  function description(prec) result(text)
    type(psb_dprec_type), intent(in) :: prec
    character(:), allocatable :: text
    integer :: unit, info

    open (newunit=unit, status="scratch")
    call prec%descr(info, unit, root=-1, prefix=">")
    text = lines_of(unit)
  end function description

  subroutine one_hierarchy()
    type(problem_d) :: p
    type(psb_dprec_type) :: prec
    character(:), allocatable :: text
    integer :: alone, together, info

    call p%make(40, 2, share=1600)
    call prec%init(ctxt, "ml", info)
    alone = iterations(p, prec)
    call p%make(40, 2)
    together = iterations(p, prec)
    call check(together <= ceiling(1.2 * alone) .and. together <= 20, HERE)
    text = description(prec)
    call check(index(text, "> Preconditioner: AMG;>   runs as Spry's amg (") == 1, text)
    call check(index(text, ";>       0         1600           7840 ") > 0, text)
    call check(index(text, " solved;>   operator complexity 1.") > 0, text)
    call check(prec%sizeof() > p%a%sizeof(), HERE)
  end subroutine one_hierarchy

  subroutine keys()
    type(problem_d) :: p
    type(psb_dprec_type) :: prec
    integer :: by_degree(3), info

    call p%make(24, 2)
    call prec%init(ctxt, "AMG", info)
    call prec%set("smoother_type", "poly", info)
    call prec%set("smoother_sweeps", 1, info)
    by_degree(1) = iterations(p, prec)
    call prec%set("poly_degree", 6, info)
    by_degree(2) = iterations(p, prec)
    call prec%set("smoother_sweeps", 2, info)
    call prec%set("poly_degree", 3, info)
    by_degree(3) = iterations(p, prec)
    call check(by_degree(1) > by_degree(2) .and. by_degree(2) == by_degree(3), HERE)

    call prec%set("ML_CYCLE", "WCYCLE", info)
    call expect("W cycle, chebyshev")
    call prec%set("ML_CYCLE", "VCYCLE", info)
    call prec%set("SMOOTHER_TYPE", "L1-JACOBI", info)
    call prec%set("ML_PRECISION", "SINGLE", info)
    call expect("V cycle, l1-jacobi, single precision")
    call prec%set("MIN_COARSE_SIZE", 400, info)
    call expect("amg (2 levels")
    call prec%set("MIN_COARSE_SIZE", 4, info)
    call check(has_changed(), HERE)
    call check(.not. has_changed(), HERE)
    call prec%set("GATHER_SIZE", 0, info)
    call check(has_changed() .eqv. (np > 1 .neqv. is_consolidated()), HERE)
    call prec%set("AGGR_STRENGTH", 0.1, info)
    call check(has_changed(), HERE)
    call prec%set("BLOCK_SIZE", 2, info)
    call check(has_changed(), HERE)
    call expect(trim(merge("      1  solved", "  solved       ", np > 1 .neqv. is_consolidated())))
    call prec%set("BLOCK_SIZE", 7, info)
    call prec%build(p%a, p%desc, info)
    call check_error("block_size=7 does not divide", info)

  contains

    subroutine expect(part)
      character(*), intent(in) :: part
      character(:), allocatable :: text

      call check(iterations(p, prec) < 40, part)
      text = description(prec)
      call check(index(text, part) > 0, part // " in " // text)
    end subroutine expect

    !> Whether a new build gives other levels than the last.
    logical function has_changed()
      character(:), allocatable :: before

      before = levels()
      call check(iterations(p, prec) < 40, HERE)
      has_changed = levels() /= before
    end function has_changed

    function levels() result(text)
      character(:), allocatable :: text

      text = description(prec)
      text = text(index(text, "amg ("):)
    end function levels

  end subroutine keys

  subroutine molds()
    type(problem_d) :: p
    type(psb_dprec_type) :: prec
    type(psb_d_csr_sparse_mat) :: on_host
    type(psb_d_cuda_elg_sparse_mat) :: on_device
    type(spry_counters) :: before, after
    real(real64) :: err
    integer :: info

    call p%make(16, 2)
    call p%a%cscnv(info, mold=on_device)
    call prec%init(ctxt, "AMG", info)
    call prec%build(p%a, p%desc, info, amold=on_host)
    call check(index(description(prec), "backend host") > 0, HERE)
    call psb_krylov("CG", p%a, prec, p%b, p%x, 1e-8_real64, p%desc, info, 20, err=err)
    call check(err <= 1e-8_real64, HERE)

    call p%make(16, 2)
    call prec%build(p%a, p%desc, info)
    before = counters()
    call prec%apply(p%b, p%x, p%desc, info)
    after = counters()
    if (.not. backend_is("host")) call check(after%host_calls == before%host_calls, HERE)
  end subroutine molds

  !> A beam of nodes, held at one end, with springs along the squares' sides and diagonals. The
  !> second of three ranks has no nodes, and sets no coordinates.
  subroutine coordinates()
    integer, parameter :: width = 6, nodes = 40 * width
    type(problem_d) :: p
    type(psb_dprec_type) :: prec, copy
    real(real64), allocatable :: xyz(:, :)
    integer(psb_lpk_) :: row
    integer :: owned, without, k, node, other, info

    owned = nodes / min(np, 2)
    if (iam > 0 .and. iam < np - 1) owned = 0
    call psb_cdall(ctxt, p%desc, info, nl=2 * owned)
    call psb_spall(p%a, p%desc, info)
    allocate (xyz(2, owned))
    do k = 1, owned
      call p%desc%l2g(2 * k, row, info)
      node = int(row / 2)
      xyz(:, k) = place_of(node)
      if (node <= width) call add_block(node, node, reshape([done, dzero, dzero, done], [2, 2]))
      do other = 1, nodes
        if (maxval(abs(place_of(other) - place_of(node))) == 1) call add_spring(node, other)
      end do
    end do
    call psb_cdasb(p%desc, info)
    call psb_spasb(p%a, p%desc, info)
    call psb_geasb(p%b, p%desc, info, scratch=.true.)
    call psb_geasb(p%x, p%desc, info, scratch=.true.)
    call p%b%set(done)

    call prec%init(ctxt, "AMG", info)
    call prec%set("BLOCK_SIZE", 1, info) ! or else it would find the rotations itself
    without = iterations(p, prec)
    if (owned > 0) call prec%set("coordinates", xyz, info)
    copy = prec
    call check(iterations(p, prec) < 0.8 * without, HERE)
    if (iam == 0) call prec%set("coordinates", real(xyz(:, 2:)), info)
    call prec%build(p%a, p%desc, info)
    call check_error("nodes of 2 unknowns", info)
    call prec%init(ctxt, "AMG", info)
    call prec%set("BLOCK_SIZE", 1, info)
    call check(iterations(p, prec) == without, HERE)
    call check(iterations(p, copy) < 0.8 * without, HERE)

  contains

    pure function place_of(node) result(place)
      integer, intent(in) :: node
      integer :: place(2)

      place = [mod(node - 1, width), (node - 1) / width]
    end function place_of

    subroutine add_spring(from, to)
      integer, intent(in) :: from, to
      real(real64) :: along(2, 1)

      along(:, 1) = place_of(to) - place_of(from)
      call add_block(from, from, matmul(along, transpose(along)))
      call add_block(from, to, -matmul(along, transpose(along)))
    end subroutine add_spring

    subroutine add_block(from, to, values)
      integer, intent(in) :: from, to
      real(real64), intent(in) :: values(2, 2)

      call psb_spins(4, 2_psb_lpk_ * from - [1, 0, 1, 0], 2_psb_lpk_ * to - [1, 1, 0, 0], &
                     reshape(values, [4]), p%a, p%desc, info)
    end subroutine add_block

  end subroutine coordinates

  subroutine copies()
    type(problem_d) :: p
    type(psb_dprec_type) :: prec, cloned, assigned
    real(real64), allocatable :: wanted(:)
    real(real64) :: err
    integer :: n, info

    call p%make(16, 2)
    n = p%desc%get_local_rows()
    call prec%init(ctxt, "AMG", info)
    call prec%build(p%a, p%desc, info)
    call prec%apply(p%b, p%x, p%desc, info)
    allocate (wanted, source=p%x%get_vect(n))
    call prec%clone(cloned, info)
    assigned = prec

    call p%a%scal(2.0_real64, info)
    call psb_krylov("CG", p%a, prec, p%b, p%x, 1e-8_real64, p%desc, info, 20, err=err)
    call check(err <= 1e-8_real64, HERE)
    call expect(prec, 1)
    call prec%build(p%a, p%desc, info)
    call expect(prec, 2)
    call prec%free(info)
    call psb_spfree(p%a, p%desc, info)
    call expect(assigned, 1)

    call psb_cdfree(p%desc, info)
    call p%make(16, 2)
    call expect(cloned, 1)
    call p%x%zero()
    call psb_krylov("CG", p%a, cloned, p%b, p%x, 1e-8_real64, p%desc, info, 20, err=err)
    call check(info == 0 .and. err <= 1e-8_real64, HERE)

  contains

    subroutine expect(copy, multiple)
      type(psb_dprec_type), intent(inout) :: copy
      integer, intent(in) :: multiple
      real(real64) :: x(n)

      x = p%b%get_vect(n)
      call copy%apply(x, p%desc, info)
      call check(info == 0 .and. all(abs(multiple * x - wanted) < 1e-12_real64), HERE)
    end subroutine expect

  end subroutine copies

  subroutine bad_keys()
    type(psb_dprec_type) :: prec
    real(real64) :: xyz(4, 2)
    integer :: info

    xyz = 0
    call prec%init(ctxt, "AMG", info)
    call prec%set("ML_CYCLE", "FCYCLE", info)
    call check_error("KCYCLESYM, ADD, not 'FCYCLE'", info, psb_err_invalid_preca_)
    call prec%set("SMOOTHER_TYPE", "SOR", info, pos="post")
    call check_error("one of POLY, JACOBI, L1-JACOBI, ", info)
    call prec%set("SMOOTHER", "POLY", info)
    call check_error("the text keys are ML_CYCLE, ", info)
    call prec%set("ML_CYCLE", 1, info)
    call check_error("KRM_FILLIN, not 'ML_CYCLE'", info)
    call prec%set("SMOOTHER_SWEEPS", -1, info)
    call check_error("SMOOTHER_SWEEPS must be a number that is not negative", info)
    call prec%set("AGGR_STRENGTH", 2 * done, info)
    call check_error("takes a number from 0 to", info)
    call prec%set("COORDINATES", xyz, info)
    call check_error("2 or 3 axes, not 4", info)
    call prec%set("MODES", xyz(:2, :), info)
    call check_error("only AMG's key COORDINATES", info)
    call prec%init(ctxt, "BJAC", info)
    call prec%set("COORDINATES", xyz(:2, :), info)
    call check_error("only AMG's key COORDINATES", info)
  end subroutine bad_keys

  subroutine failures()
    type(problem_d) :: p
    type(psb_dprec_type) :: prec
    type(psb_dspmat_type) :: none
    real(real64), allocatable :: x(:)
    integer(psb_lpk_) :: last
    integer :: info

    call p%make(12, 2)
    last = p%desc%get_global_rows()
    call prec%init(ctxt, "AMG", info)
    if (iam == np - 1) call prec%build(none, p%desc, info)
    if (iam /= np - 1) call prec%build(p%a, p%desc, info)
    call expect("not been allocated")
    call prec%build(p%a, p%desc, info)
    call prec%apply(p%b, p%desc, info, merge("X", "N", iam == np - 1))
    call expect("trans is N, T or C")
    allocate (x(merge(1, p%desc%get_local_rows(), iam == np - 1)), source=done)
    call prec%apply(x, p%desc, info)
    call expect("has 1 elements")

    if (iam == np - 1) then ! the last row keeps one entry, which is off the diagonal
      call psb_sprn(p%a, p%desc, info)
      call psb_spins(1, [last], [last - 1], [done], p%a, p%desc, info)
      call psb_spasb(p%a, p%desc, info)
    end if
    call prec%build(p%a, p%desc, info)
    call check_error("zero or missing in row", info)
    call prec%apply(p%b, p%desc, info)
    call check_error("has not been built", info)

  contains

    subroutine expect(cause)
      character(*), intent(in) :: cause

      if (iam == np - 1) call check_error(cause, info)
      if (iam /= np - 1) call check_error("on rank", info)
    end subroutine expect

  end subroutine failures

end module psb_multigrid_tests
