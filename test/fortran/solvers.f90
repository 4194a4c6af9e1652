module solver_tests
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use fixture
  use harness, only: check, run
  use spry
  implicit none
  private
  public :: run_solver_tests

  type, extends(spry_operator) :: scaled_matrix
    type(spry_mat) :: a
    real(real64) :: factor = 1
  contains
    procedure :: apply => apply_scaled
  end type scaled_matrix

  type, extends(spry_monitor) :: recorder
    type(spry_progress) :: latest
  contains
    procedure :: watch
  end type recorder

  type(spry_vec) :: kept_from_callback

contains

  subroutine run_solver_tests()
    !@ for s d c z
    call run("solve_KK", solve_KK)
    call run("solver_null_spaces_KK", null_spaces_KK)
    call run("solver_fields_KK", fields_KK)
    !@ end
    !@ for TEST in preconditioners second_matrices hierarchies coordinates
    call run("solver_TEST", TEST)
    !@ end
    !@ for TEST in operators kept_callbacks operator_errors monitors histories
    call run("solver_TEST", TEST)
    !@ end
  end subroutine run_solver_tests

  !@ for s d c z
  subroutine solve_KK()
    type(VALUE_T) :: wanted(3, 2), bs(3, 2), xs(3, 2)
    type(spry_mat) :: a
    type(spry_vec) :: b, x
    type(spry_solver) :: solver
    type(spry_report) :: report, reports(2)

    wanted = reshape([1, 2, 3, 4, 5, 6], [3, 2])
    call small_matrix(a, VALUE_TAG)
    call a%multiply(wanted, bs)
    call solver%create(a, "method=cg precond=none rtol=1e-5")
    call b%create(ctx, bs(:, 1))
    call x%create(ctx, 3, VALUE_TAG)
    call solver%solve(b, x, report)
    call check(report%converged .and. report%iterations == 3 .and. report%residual < 1d-5, HERE)
    call check(spry_reason_name(report%reason) == "tolerance" .and. report%condition > 1, HERE)
    call check(holds(x, wanted(:, 1)), HERE)
    xs = 0
    call solver%solve(bs(:, 2), xs(:, 2), report)
    call solver%solve(bs, xs, reports)
    call check(all(abs(xs - wanted) < 1e-4) .and. all(reports%iterations == [3, 0]), HERE)
    call x%fill(0)
    call solver%solve(spry_block(b, 3, 1), spry_block(x, 3, 1), reports(1:1))
    call check(holds(x, wanted(:, 1)), HERE)
  end subroutine solve_KK

  !> A free rod's constants are found, and those of the rod with alternating signs must be given.
  subroutine null_spaces_KK()
    integer, parameter :: rows(7) = [1, 1, 2, 2, 2, 3, 3], cols(7) = [1, 2, 1, 2, 3, 2, 3]
    type(VALUE_T), parameter :: rod(7) = [1, -1, -1, 2, -1, -1, 1], signs(3) = [1, -1, 1]
    type(VALUE_T), parameter :: b(3) = [0, 1, 2], wanted(3) = [-1, 0, 1]
    type(VALUE_T) :: x(3)
    type(spry_mat) :: a
    type(spry_vec) :: vector
    type(spry_solver) :: solver
    type(spry_report) :: report
    integer :: stat

    call a%from_coo(ctx, 3, 3, rows, cols, rod)
    call solver%create(a, "rtol=1e-5")
    x = 0
    call solver%solve(b, x, report)
    call check(.not. report%converged .and. report%reason == spry_inconsistent, HERE)
    call check(spry_reason_name(report%reason) == "inconsistent", HERE)
    call check(abs(report%removed**2 - 0.6) < 1e-5 .and. all(abs(x - wanted) < 1e-4), HERE)

    call a%from_coo(ctx, 3, 3, rows, cols, rod * signs(rows) * signs(cols))
    call solver%create(a, "rtol=1e-5")
    call solver%set_nullspace(signs)
    call check(is_projected(), HERE)
    call solver%remove_nullspace()
    x = 0
    call solver%solve(wanted, x, report)
    call check(report%converged .and. .not. report%removed > 0, HERE)
    call solver%set_nullspace(reshape(2 * signs, [3, 1]))
    call check(is_projected(), HERE)
    call solver%remove_nullspace()
    call vector%create(ctx, signs)
    call solver%set_nullspace(spry_block(vector, 3, 1))
    call solver%set_nullspace(b, stat)
    call check_error(stat, "spry_solver_set_nullspace: ", HERE)
    !@ if s
    call solver%set_nullspace([1d0, -1d0, 1d0], stat)
    call check_error(stat, "has type f64 where f32 is needed", HERE)
    !@ end
    call check(is_projected(), HERE)
  contains
    logical function is_projected()
      x = 0
      call solver%solve(b * signs, x, report)
      is_projected = report%converged .and. abs(report%removed**2 - 0.6) < 1e-5 .and. &
                     all(abs(x - wanted) < 1e-4)
    end function is_projected
  end subroutine null_spaces_KK

  !> Only rows 1 and 3 are coupled, so the additive form is exact if they share a field.
  subroutine fields_KK()
    character(*), parameter :: exact = "method=gmres rtol=1e-5 precond=fieldsplit " // &
                                       "field0.precond=ilu field1.precond=ilu "
    type(VALUE_T), parameter :: values(5) = [4, 1, 5, 2, 3], b(3) = [7, 10, 11]
    type(VALUE_T), parameter :: complement(1) = 2.5
    type(spry_mat) :: a, s
    type(spry_solver) :: solver
    integer :: stat

    call a%from_coo(ctx, 3, 3, [1, 1, 2, 3, 3], [1, 3, 2, 1, 3], values)
    call a%set_fields([0, 1, 0])
    call check(iterations("split=additive") == 1, HERE)
    call a%set_field(1, [3])
    call check(iterations("split=additive") > 1, HERE)
    call a%set_field(1_int64, [1_int64])
    call a%set_field(0, [2])
    call check(iterations("split=additive") == 1, HERE)
    call a%set_field(1, [0], stat)
    call check_error(stat, "spry_mat_set_field: ", HERE)
    call a%set_fields([0, 1], stat)
    call check_error(stat, "spry_mat_set_fields: ", HERE)

    call a%remove_fields()
    call a%set_field(1, [3])
    call a%set_schur(s, stat)
    call check_error(stat, "S has not been created", HERE)
    call s%from_coo(ctx, 1, 1, [1], [1], complement)
    call a%set_schur(s)
    call s%free()
    call check(iterations("split=schur schur=given") <= 2, HERE)
    call a%remove_schur()
    call solver%create(a, exact // "split=schur schur=given", stat=stat)
    call check_error(stat, "schur=given", HERE)
  contains
    integer function iterations(options)
      character(*), intent(in) :: options
      type(VALUE_T) :: x(3)
      type(spry_report) :: report

      x = 0
      call solver%create(a, exact // options)
      call solver%solve(b, x, report)
      call check(report%converged .and. all(abs(x - [1, 2, 3]) < 1e-3), HERE)
      iterations = int(report%iterations)
    end function iterations
  end subroutine fields_KK
  !@ end

  !> Solves with the small matrix's product with [1, 2, 3].
  type(spry_report) function solves_to(solver, wanted, where) result(report)
    type(spry_solver), intent(in) :: solver
    real(real64), intent(in) :: wanted(3)
    character(*), intent(in) :: where
    real(real64) :: x(3)

    x = 0
    call solver%solve([2d0, 3d0, 14d0], x, report)
    call check(all(abs(x - wanted) < 1d-6), where)
  end function solves_to

  subroutine preconditioners()
    type(spry_mat) :: a, m
    type(spry_solver) :: solver
    type(spry_report) :: report
    real(real64) :: y(3)
    integer :: stat

    call small_matrix(a)
    call a%scale(2)
    call m%create_precond(a, "precond=ilu")
    call a%scale(0.5)
    call m%update_precond()
    call m%multiply([2d0, 3d0, 14d0], y)
    call check(all(abs(y - [1, 2, 3]) < 1d-12), HERE)
    call m%freeze_precond()
    call m%update_precond(stat)
    call check_error(stat, "frozen", HERE)
    call check(index(m%precond_summary(), "ilu") == 1, HERE)
    call solver%create(a, precond=m)
    report = solves_to(solver, [1d0, 2d0, 3d0], HERE)
    call check(solver%precond_name() == "given" .and. report%iterations == 1, HERE)
    call check(len(solver%notes()) > 0, HERE)
  end subroutine preconditioners

  subroutine second_matrices()
    type(scaled_matrix), target :: scaled
    type(spry_mat) :: a, p
    type(spry_solver) :: solver
    type(spry_report) :: report
    integer :: stat

    call small_matrix(scaled%a)
    call a%from_callback(ctx, 3, 3, scaled)
    call solver%create_from(a, p, stat=stat)
    call check_error(stat, "P has not been created", HERE)
    call small_matrix(p)
    call p%scale(2)
    call solver%create_from(a, p, "precond=ilu")
    call a%free()
    call p%free()
    report = solves_to(solver, [1d0, 2d0, 3d0], HERE)
    call check(solver%precond_name() == "ilu" .and. report%iterations == 1, HERE)
  end subroutine second_matrices

  subroutine hierarchies()
    type(spry_level), allocatable :: levels(:)
    character(:), allocatable :: text
    type(spry_mat) :: a, m
    type(spry_solver) :: solver
    integer :: i, n

    call a%read(ctx, "gen:poisson2d:30")
    call solver%create(a, "method=cg precond=amg coarsest=20")
    call solver%get_precond(m)
    call solver%free()
    call m%get_precond_levels(levels)
    n = m%precond_levels()
    call check(n >= 3 .and. lbound(levels, 1) == 0 .and. size(levels) == n, HERE)
    call check(levels(0)%rows == 900 .and. levels(0)%entries == a%nnz(), HERE)
    call check(all(levels(1:)%rows < levels(:n - 2)%rows) .and. levels(n - 1)%rows <= 20, HERE)
    call check(all(levels%ranks == 1) .and. sum(levels%bytes) > 0, HERE)
    text = m%precond_hierarchy()
    call check(count([(text(i:i) == new_line(""), i=1, len(text))]) == n + 2, HERE)
    call check(index(text, " 900 ") > 0 .and. index(text, "operator complexity") > 0, HERE)

    call m%create_precond(a, "precond=jacobi")
    call m%get_precond_levels(levels)
    call check(size(levels) == 0 .and. len(m%precond_hierarchy()) == 0, HERE)
  end subroutine hierarchies

  subroutine coordinates()
    integer, parameter :: side = 7, nodes = side**3
    real(real64) :: xyz(3, nodes)
    type(spry_mat) :: a
    type(spry_solver) :: solver
    integer :: i, generated, without, with

    call a%read(ctx, "gen:elasticity3d:7")
    call solver%create(a, "method=cg precond=amg")
    generated = iterations()
    call a%remove_modes()
    call solver%create(a, "method=cg precond=amg rotations=0")
    without = iterations()
    call solver%create(a, "method=cg precond=amg")
    do i = 0, nodes - 1
      xyz(:, i + 1) = mod(i / side**[0, 1, 2], side)
    end do
    call a%set_coordinates(xyz)
    with = iterations()
    call check(with < without .and. abs(with - generated) <= 1, HERE)
  contains
    integer function iterations()
      real(real64) :: x(3 * nodes)
      type(spry_report) :: report

      x = 0
      call solver%solve(x + 1, x, report)
      call check(report%converged, HERE)
      iterations = int(report%iterations)
    end function iterations
  end subroutine coordinates

  subroutine apply_scaled(self, op, x, y, stat)
    class(scaled_matrix), intent(inout) :: self
    integer, intent(in) :: op
    type(spry_vec), intent(in) :: x
    type(spry_vec), intent(inout) :: y
    integer, intent(out) :: stat

    call self%a%multiply(x, y, self%factor, op=op, stat=stat)
  end subroutine apply_scaled

  subroutine apply_identity(op, x, y, stat)
    integer, intent(in) :: op
    type(spry_vec), intent(in) :: x
    type(spry_vec), intent(inout) :: y
    integer, intent(out) :: stat

    y = x
    call kept_from_callback%share(x)
    stat = merge(spry_ok, spry_err_argument, op == spry_op_n)
  end subroutine apply_identity

  subroutine operators()
    type(scaled_matrix), target :: scaled
    type(spry_mat) :: a, m
    type(spry_solver) :: solver
    type(spry_report) :: report
    real(real64) :: y(3)

    call small_matrix(scaled%a)
    call a%from_callback(ctx, 3, 3, scaled)
    call m%from_callback(ctx, 3, 3, apply_identity)
    call solver%create(a, "method=cg", m)
    call a%free()
    call m%free()
    report = solves_to(solver, [1d0, 2d0, 3d0], HERE)
    scaled%factor = 0.5
    report = solves_to(solver, [2d0, 4d0, 6d0], HERE)
    call check(.not. kept_from_callback%exists(), HERE)
    call solver%get_precond(m)
    call solver%free()
    call m%multiply([1d0, 2d0, 3d0], y)
    call check(all(nint(y) == [1, 2, 3]), HERE)
  end subroutine operators

  !> Each new operator would take the memory of a callback that had been freed.
  subroutine kept_callbacks()
    type(scaled_matrix), target :: scaled
    type(spry_mat) :: a, m
    type(spry_solver) :: solver
    real(real64) :: y(3), wanted(3)

    call small_matrix(scaled%a)
    call scaled%a%multiply([1d0, 2d0, 3d0], wanted, op="T")
    call a%from_callback(ctx, 3, 3, scaled)
    call a%transpose(m)
    call a%free()
    call a%from_callback(ctx, 3, 3, apply_identity)
    call m%multiply([1d0, 2d0, 3d0], y)
    call check(all(y == wanted), HERE)

    call solver%create(scaled%a, "method=cg", a)
    call solver%get_precond(m)
    call solver%free()
    call a%free()
    call a%from_callback(ctx, 3, 3, scaled)
    call m%multiply([1d0, 2d0, 3d0], y)
    call check(all(nint(y) == [1, 2, 3]), HERE)
  end subroutine kept_callbacks

  subroutine operator_errors()
    type(scaled_matrix), target :: scaled
    type(spry_mat) :: a
    real(real64) :: y(3)
    integer :: stat

    call a%from_callback(ctx, 3, 3, apply_identity)
    call a%multiply([1d0, 2d0, 3d0], y, op="T", stat=stat)
    call check_error(stat, "your callback returned status 1", HERE)
    call a%from_callback(ctx, 3, 3, scaled)
    call a%multiply([1d0, 2d0, 3d0], y, stat=stat)
    call check_error(stat, "A has not been created", HERE)
    call a%from_callback(ctx, -3, 3, scaled, stat=stat)
    call check_error(stat, "negative", HERE)
  end subroutine operator_errors

  logical function watch(self, progress)
    class(recorder), intent(inout) :: self
    type(spry_progress), intent(in) :: progress

    self%latest = progress
    watch = .false.
  end function watch

  logical function stop_at_two(progress)
    type(spry_progress), intent(in) :: progress

    stop_at_two = progress%iteration == 2
  end function stop_at_two

  subroutine monitors()
    type(recorder), target :: seen
    type(spry_mat) :: a
    type(spry_solver) :: solver
    type(spry_report) :: report

    call a%read(ctx, "gen:poisson2d:8")
    call solver%create(a, "method=cg batch=1")
    call solver%set_monitor(stop_at_two)
    call solve()
    call check(report%reason == spry_stopped .and. report%iterations == 2, HERE)
    call solver%set_monitor(seen)
    call solve()
    call check(report%converged .and. seen%latest%column == 1, HERE)
    call check(seen%latest%iteration > 2, HERE)
    seen%latest%column = 0
    call solver%remove_monitor()
    call solve()
    call check(seen%latest%column == 0, HERE)
  contains
    subroutine solve()
      real(real64) :: x(64)

      x = 0
      call solver%solve(x + 1, x, report)
    end subroutine solve
  end subroutine monitors

  subroutine histories()
    real(real64), allocatable :: residuals(:)
    type(spry_mat) :: a
    type(spry_solver) :: solver
    type(spry_report) :: report
    integer :: stat

    call small_matrix(a)
    call solver%create(a, "method=cg precond=none")
    report = solves_to(solver, [1d0, 2d0, 3d0], HERE)
    call solver%get_history(residuals)
    call check(lbound(residuals, 1) == 0 .and. ubound(residuals, 1) == report%iterations, HERE)
    call check(nint(residuals(0)) == 1 .and. residuals(3) < 1d-8, HERE)
    call solver%get_history(residuals, 2, stat)
    call check_error(stat, "from number 2 on do not lie within 1 to 1", HERE)
    call solver%write_history(scratch_path())
    call check(index(text_of(scratch_path()), new_line("") // "3,") > 0, HERE)
    call solver%plot_history(scratch_path(), "Progress")
    call check(index(text_of(scratch_path()), "Progress") > 0, HERE)
  end subroutine histories

end module solver_tests
