!> Vectors with no mold, whose arrays a program reads and writes between any two calls.
module psb_vect_no_mold_tests
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use harness, only: check, run
  use psb_base_mod
  use psb_cuda_mod
  use psb_fixture, only: backend_is, counters, ctxt, iam, is_consolidated, np
  use psb_krylov_mod
  use psb_pde, only: problem_d
  use psb_prec_mod
  use psb_vect_fixture, only: check_transfers, check_values, make_ring, mark_transfers
  use spry, only: spry_counters
  implicit none
  private
  public :: run_vect_no_mold_tests

  real(real64), parameter :: eps = 1e-10_real64

  !> Jacobi, written on the arrays.
  type, extends(psb_dprec_type) :: array_prec
    real(real64), allocatable :: diagonal(:)
  contains
    procedure :: psb_d_apply2_vect => divide
  end type array_prec

contains

  subroutine run_vect_no_mold_tests()
    !@ for s d c z i
    call run("with_no_mold_the_array_is_the_vector_KK", bindings_KK)
    !@ end
    call run("with_no_mold_arithmetic_and_halos_keep_the_array_current", arithmetic)
    call run("with_no_mold_a_product_runs_where_the_matrix_mold_says", products)
    call run("with_no_mold_a_preconditioner_keeps_the_array_current", applications)
    call run("with_no_mold_krylov_runs_on_the_device_and_moves_b_and_x_once", solves)
    call run("with_no_mold_an_extension_may_work_on_the_arrays", extension)
  end subroutine run_vect_no_mold_tests

  !> Since `before`: these many host vectors have moved, and all work was on one side. Between
  !> ranks, halos may move too.
  subroutine check_cost(before, on_device, uploads, downloads, where)
    type(spry_counters), intent(in) :: before
    logical, intent(in) :: on_device
    integer, intent(in) :: uploads, downloads
    character(*), intent(in) :: where
    type(spry_counters) :: now

    if (backend_is("host") .or. np > 1) return
    call check_transfers(uploads, downloads, where)
    now = counters()
    call check(now%host_calls == before%host_calls .eqv. on_device, where // ": the side")
    call check(now%device%allocations == before%device%allocations, where // ": allocations")
  end subroutine check_cost

  type(spry_counters) function mark()
    call mark_transfers()
    mark = counters()
  end function mark

  !@ for s d c z i
  subroutine bindings_KK()
    type(psb_KK_vect_type), target :: x, y
    type(psb_KK_base_vect_type) :: base
    type(VALUE_T), pointer :: kept(:)
    integer :: info

    call mark_transfers()
    call x%bld([1, 2, 3] * KKone)
    call check(same_type_as(x%v, base) .and. x%get_fmt() == "BASE", HERE)
    kept => x%v%v
    call x%scal(2)
    call check(x%is_host() .and. x%is_sync() .and. .not. x%is_dev(), HERE)
    call check_values([x%v%v, sum(x%v%v), kept(3)], [2, 4, 6, 12, 6] * KKone, HERE)
    x%v%v(1) = 5
    y = x
    call y%axpby(3, KKone, x, KKone, info)
    call check_values(y%v%v, [10, 8, 12] * KKone, HERE)
    y%v%v(:) = 3
    call x%mlt(y, info)
    call x%set(-KKone, 2, 2)
    call check_values(kept, [15, -1, 18] * KKone, HERE)
    x%v%v = -2
    call x%absval(y)
    call check_values(y%v%v, [2, 2, 2] * KKone, HERE)
    call x%zero()
    kept(2) = 7
    call check_values(x%get_vect(4), [0, 7, 0, 0] * KKone, HERE)
    call check_transfers(0, 0, HERE)
  end subroutine bindings_KK
  !@ end

  subroutine arithmetic()
    type(psb_desc_type) :: desc
    type(psb_d_vect_type) :: x, y, z
    integer(psb_lpk_), allocatable :: rows(:)
    integer :: n, info

    call make_ring(desc, rows)
    n = desc%get_local_rows()
    call mark_transfers()
    call psb_geasb(x, desc, info, scratch=.true.)
    y = x
    z = x
    x%v%v(:n) = real(rows(:n), real64)
    call psb_halo(x, desc, info)
    call check_values(x%v%v, rows * done, HERE)
    call psb_geaxpby(2 * done, x, dzero, y, desc, info)
    call check_values(y%v%v, rows(:n) * 2 * done, HERE)
    y%v%v(:) = -4
    call psb_gemlt(x, y, desc, info)
    call psb_geabs(y, z, desc, info)
    call check_values([y%v%v(:n), z%v%v(:n)], [-4 * rows(:n), 4 * rows(:n)] * done, HERE)
    call psb_gediv(z, x, desc, info)
    call psb_geinv(z, y, desc, info)
    call psb_geaddconst(y, done, z, desc, info)
    call check_values(z%v%v, spread(1.25_real64, 1, n), HERE)
    call psb_upd_xyz(done, 4 * done, done, dzero, x, y, z, desc, info)
    call check_values([y%v%v(:n), z%v%v(:n)], ([rows(:n), rows(:n)] + 1) * done, HERE)
    y%v%v(:) = 2
    call check_values([psb_gedot(x, y, desc, info)], [132 * done], HERE)
    y%v%v(:) = -3
    call check_values([psb_geasum(y, desc, info)], [33 * done], HERE)
    call check_transfers(0, 0, HERE)
  end subroutine arithmetic

  !> The results are those on plain arrays.
  subroutine products()
    type(psb_d_cuda_csrg_sparse_mat), allocatable :: mold
    type(problem_d) :: p
    type(psb_dspmat_type) :: lower
    type(spry_counters) :: before
    real(real64), allocatable :: b(:), x(:)
    character :: trans
    integer :: moves, turn, n, i, info

    do moves = 0, 1
      if (moves == 1) allocate (mold)
      call p%make(6, 2, wind=0.5_real64, mold=mold)
      call p%a%tril(lower, info, jmax=p%desc%get_local_rows())
      n = p%desc%get_local_rows()
      do turn = 1, 4
        trans = merge("N", "T", mod(turn, 2) == 1)
        p%b%v%v(:) = [(turn * i, i=1, p%b%get_nrows())]
        p%x%v%v(:) = turn
        b = p%b%v%v
        x = p%x%v%v
        call psb_spmm(done, p%a, b, 2 * done, x, p%desc, info, trans)
        before = mark()
        call psb_spmm(done, p%a, p%b, 2 * done, p%x, p%desc, info, trans)
        if (turn > 2) call check_cost(before, moves == 1, 2 * moves, moves, HERE)
        call check(all(abs(p%x%v%v(:n) - x(:n)) < eps) .and. all(abs(p%b%v%v - b) <= 0), HERE)

        call psb_spsm(done, lower, b, dzero, x, p%desc, info, trans, diag=b)
        before = mark()
        call psb_spsm(done, lower, p%b, dzero, p%x, p%desc, info, trans, diag=p%b)
        if (turn > 2) call check_cost(before, moves == 1, moves, moves, HERE)
        call check(all(abs(p%x%v%v(:n) - x(:n)) <= eps * abs(x(:n))), HERE)
      end do
    end do
  end subroutine products

  subroutine applications()
    character(4), parameter :: ptypes(4) = ["NONE", "DIAG", "BJAC", "AMG "]
    type(problem_d) :: p
    type(psb_dprec_type) :: prec
    type(spry_counters) :: before
    real(real64), allocatable :: x(:)
    integer :: j, moves, turn, n, info

    call p%make(24, 2)
    n = p%desc%get_local_rows()
    allocate (x(n))
    do j = 1, size(ptypes)
      moves = merge(1, 0, j > 2)
      call prec%init(ctxt, ptypes(j), info)
      call prec%build(p%a, p%desc, info)
      do turn = 1, 2
        p%b%v%v(:) = turn + j
        call prec%apply(p%b%v%v, x, p%desc, info)
        before = mark()
        call prec%apply(p%b, p%x, p%desc, info)
        if (turn > 1) call check_cost(before, moves == 1, moves, moves, HERE // " " // ptypes(j))
        call prec%apply(p%b, p%desc, info)
        call check(all(abs(p%x%v%v(:n) - x) < eps * x .and. abs(p%b%v%v(:n) - x) < eps * x), HERE)
      end do
    end do
  end subroutine applications

  !> Each solve has a twin with device molds, which moves only scalars and halos. At the end the
  !> other ranks have no rows.
  subroutine solves()
    character(8), parameter :: methods(3) = ["CG      ", "BICGSTAB", "RGMRES  "]
    type(problem_d), target :: p, twin
    type(psb_d_vect_cuda) :: mold
    type(psb_dprec_type) :: prec
    integer(int64) :: costs(6), twin_costs(6)
    real(real64), pointer :: x(:)
    integer :: m, turn, n, info

    do m = 1, size(methods)
      call p%make(12, 2, share=merge(144, 144 / np, m == size(methods)))
      n = p%desc%get_local_rows()
      x => p%x%v%v
      call prec%init(ctxt, "BJAC", info)
      call prec%build(p%a, p%desc, info)
      do turn = 1, 3
        p%b%v%v(:) = turn
        x = -turn
        call twin%b%bld(p%b%v%v, mold)
        call twin%x%bld(x, mold)
        call solve(twin, twin_costs)
        call solve(p, costs)
        call check_values(x(:n), twin%x%get_vect(n), HERE)
        call check(p%residual(2) <= eps, HERE)
      end do
      if (is_consolidated()) then
        call check(iam == 0 .or. all(costs(:4) == 0), HERE // methods(m))
      else if (n > 0 .and. .not. backend_is("host")) then
        call check(all(costs - twin_costs == [2, 2 * 8 * n, 1, 8 * n, 0, 0]), HERE // methods(m))
        call check(all(costs(5:) == 0), HERE // methods(m))
      end if
      call psb_krylov(methods(m), p%a, prec, p%b, p%x, eps, p%desc, info, iter=turn)
      call check(turn == 0, "the array is the guess")
    end do
  contains
    subroutine solve(vectors, cost)
      type(problem_d), intent(inout), target :: vectors
      integer(int64), intent(out) :: cost(:)

      cost = -totals()
      call psb_krylov(methods(m), p%a, prec, vectors%b, vectors%x, eps, p%desc, info)
      cost = cost + totals()
    end subroutine solve
  end subroutine solves

  function totals()
    integer(int64) :: totals(6)
    type(spry_counters) :: now

    now = counters()
    totals = [now%uploads, now%upload_bytes, now%downloads, now%download_bytes, now%host_calls, &
              now%device%allocations]
  end function totals

  subroutine divide(prec, x, y, desc_data, info, trans, work)
    class(array_prec), intent(inout) :: prec
    type(psb_d_vect_type), intent(inout) :: x, y
    type(psb_desc_type), intent(in) :: desc_data
    integer, intent(out) :: info
    character(1), intent(in), optional :: trans
    real(real64), intent(inout), optional, target :: work(:)

    if (present(trans) .or. present(work)) continue
    info = 0
    y%v%v(:desc_data%get_local_rows()) = x%v%v(:desc_data%get_local_rows()) / prec%diagonal
  end subroutine divide

  subroutine extension()
    type(problem_d) :: p
    type(array_prec) :: own
    integer :: iter, info

    call p%make(10, 3)
    own%diagonal = p%a%get_diag(info)
    call psb_krylov("CG", p%a, own, p%b, p%x, 1e-6_real64, p%desc, info, iter=iter)
    call check(p%residual(2) <= 1e-6_real64 .and. iter == 33, HERE)
  end subroutine extension

end module psb_vect_no_mold_tests
