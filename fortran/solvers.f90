!> Krylov solvers, on vectors, blocks, and arrays of one or two dimensions.
module spry_solvers
  use spry_blocks, only: array_block, raw, spry_block
  use spry_callbacks, only: call_monitor, monitor_call, spry_monitor, spry_watch
  use spry_common
  use spry_matrices, only: spry_mat
  use spry_option_lists, only: option_text
  use spry_vectors, only: spry_vec
  implicit none
  private
  public :: spry_solver, spry_report

  type, extends(spry_object) :: spry_solver
  contains
    procedure :: create, create_from, remove_nullspace, notes => notes_of
    procedure :: method_name => method_name_of, precond_name => precond_name_of
    procedure :: get_precond, get_history, write_history, plot_history, remove_monitor
    !@ generic solve solve_vec solve_block solve_*[12]
    !@ generic set_monitor set_plain set_object
    !@ generic set_nullspace set_nullspace_*
  end type spry_solver

  type :: spry_report
    logical :: converged = .false.
    integer :: reason = 0
    integer(int64) :: iterations = 0
    real(real64) :: residual = 0, error = 0, condition = 0, setup_seconds = 0, solve_seconds = 0
    real(real64) :: removed = 0
  end type spry_report

contains

  !> `precond` is a preconditioner of the caller's.
  subroutine create(solver, a, options, precond, stat)
    class(spry_solver), intent(inout) :: solver
    type(spry_mat), intent(in) :: a
    class(*), intent(in), optional :: options
    type(spry_mat), intent(in), optional :: precond
    integer, intent(out), optional :: stat

    if (present(precond)) then
      call adopt(solver, solver_create_with(handle(a, "A"), handle(precond, "the preconditioner"), &
                                            option_text(options)), stat, a, precond)
    else
      call adopt(solver, solver_create(handle(a, "A"), option_text(options)), stat, a)
    end if
  end subroutine create

  !> The preconditioner is built from P.
  subroutine create_from(solver, a, p, options, stat)
    class(spry_solver), intent(inout) :: solver
    type(spry_mat), intent(in) :: a, p
    class(*), intent(in), optional :: options
    integer, intent(out), optional :: stat

    call adopt(solver, solver_create_from(handle(a, "A"), handle(p, "P"), option_text(options)), &
               stat, a, p)
  end subroutine create_from

  !@ for WHAT in method_name precond_name notes
  function WHAT_of(solver) result(text)
    class(spry_solver), intent(in) :: solver
    character(:), allocatable :: text

    text = from_c(spry_solver_WHAT(handle_or_stop(solver, "spry_solver_WHAT")))
  end function WHAT_of
  !@ end

  !> M becomes another name for the one in use, whose callback the solver may be keeping.
  subroutine get_precond(solver, m)
    class(spry_solver), intent(in) :: solver
    type(spry_mat), intent(inout) :: m
    type(c_ptr) :: own

    own = spry_solver_precond(handle_or_stop(solver, "spry_solver_precond"))
    call adopt(m, outcome(spry_ok, spry_fortran_keep_mat(own), spry_mat_destroy), uses=solver)
  end subroutine get_precond

  !@ for FROM in plain object
  !> An object needs the attribute target or pointer, and must outlive the solves.
  subroutine set_FROM(solver, monitor, stat)
    class(spry_solver), intent(in) :: solver
    !@ if plain
    procedure(spry_watch) :: monitor
    !@ else
    class(spry_monitor), intent(inout), target :: monitor
    !@ end
    integer, intent(out), optional :: stat
    type(monitor_call), pointer :: user
    type(c_ptr) :: own

    own = handle(solver, "the solver")
    if (refuses("spry_solver_set_monitor", stat)) return
    allocate (user)
    user%FROM => monitor
    call finish(spry_solver_set_monitor(own, c_funloc(call_monitor), c_loc(user)), stat)
    call attach(solver, user)
  end subroutine set_FROM
  !@ end

  subroutine remove_monitor(solver, stat)
    class(spry_solver), intent(in) :: solver
    integer, intent(out), optional :: stat

    call finish(spry_solver_set_monitor(handle(solver, "the solver"), c_null_funptr, c_null_ptr), &
                stat)
  end subroutine remove_monitor

  subroutine set_nullspace_block(solver, vectors, stat)
    class(spry_solver), intent(in) :: solver
    type(spry_block), intent(in) :: vectors
    integer, intent(out), optional :: stat

    call set_raw_nullspace(solver, raw(vectors, "vectors"), stat)
  end subroutine set_nullspace_block

  !@ for s d c z
  !@ for RANK in 1 2
  subroutine set_nullspace_KKRANK(solver, vectors, stat)
    class(spry_solver), intent(in) :: solver
    type(VALUE_T), intent(in), contiguous :: vectors(DIMS_RANK)
    integer, intent(out), optional :: stat

    call require_solver_type(solver, VALUE_TAG)
    call set_raw_nullspace(solver, array_block(address_of(vectors), shape(vectors, int64)), stat)
  end subroutine set_nullspace_KKRANK
  !@ end
  !@ end

  subroutine set_raw_nullspace(solver, vectors, stat)
    class(spry_solver), intent(in) :: solver
    type(raw_block), intent(in) :: vectors
    integer, intent(out), optional :: stat
    type(raw_block), target :: given

    given = vectors
    given%rows = vetted(vectors%rows)
    call finish(spry_solver_set_nullspace(handle(solver, "the solver"), c_loc(given)), stat)
  end subroutine set_raw_nullspace

  subroutine remove_nullspace(solver, stat)
    class(spry_solver), intent(in) :: solver
    integer, intent(out), optional :: stat

    call finish(spry_solver_set_nullspace(handle(solver, "the solver"), c_null_ptr), stat)
  end subroutine remove_nullspace

  !> Improves the guess in x. Not converging is told by the report, and is no error.
  subroutine solve_vec(solver, b, x, report, stat)
    class(spry_solver), intent(in) :: solver
    type(spry_vec), intent(in) :: b, x
    type(spry_report), intent(out) :: report
    integer, intent(out), optional :: stat
    type(raw_report) :: told

    call finish(spry_solve(handle(solver, "the solver"), handle(b, "b"), handle(x, "x"), told), &
                stat)
    report = report_of(told)
  end subroutine solve_vec

  subroutine solve_block(solver, b, x, reports, stat)
    class(spry_solver), intent(in) :: solver
    type(spry_block), intent(in) :: b, x
    type(spry_report), intent(out) :: reports(:)
    integer, intent(out), optional :: stat

    call solve_blocks(solver, raw(b, "B"), raw(x, "X"), reports, stat)
  end subroutine solve_block

  !@ for s d c z
  subroutine solve_KK1(solver, b, x, report, stat)
    class(spry_solver), intent(in) :: solver
    type(VALUE_T), intent(in), contiguous :: b(:)
    type(VALUE_T), intent(inout), contiguous, target :: x(:)
    type(spry_report), intent(out) :: report
    integer, intent(out), optional :: stat
    type(spry_report) :: reports(1)

    call require_solver_type(solver, VALUE_TAG)
    call solve_blocks(solver, array_block(address_of(b), shape(b, int64)), &
                      array_block(c_loc(x), shape(x, int64)), reports, stat)
    report = reports(1)
  end subroutine solve_KK1

  subroutine solve_KK2(solver, b, x, reports, stat)
    class(spry_solver), intent(in) :: solver
    type(VALUE_T), intent(in), contiguous :: b(:, :)
    type(VALUE_T), intent(inout), contiguous, target :: x(:, :)
    type(spry_report), intent(out) :: reports(:)
    integer, intent(out), optional :: stat

    call require_solver_type(solver, VALUE_TAG)
    call solve_blocks(solver, array_block(address_of(b), shape(b, int64)), &
                      array_block(c_loc(x), shape(x, int64)), reports, stat)
  end subroutine solve_KK2
  !@ end

  subroutine require_solver_type(solver, tag)
    class(spry_solver), intent(in) :: solver
    integer, intent(in) :: tag

    if (.not. solver%exists()) return
    call require_type("the array", tag, spry_fortran_solver_type(solver%c_handle()))
  end subroutine require_solver_type

  subroutine solve_blocks(solver, b, x, reports, stat)
    class(spry_solver), intent(in) :: solver
    type(raw_block), intent(in) :: b, x
    type(spry_report), intent(out) :: reports(:)
    integer, intent(out), optional :: stat
    type(raw_report) :: told(size(reports))
    type(raw_block) :: sides

    call require_size("reports", size(reports, kind=int64), b%cols)
    sides = b
    sides%rows = vetted(b%rows)
    call finish(spry_solve_block(handle(solver, "the solver"), sides, x, told), stat)
    reports = report_of(told)
  end subroutine solve_blocks

  elemental type(spry_report) function report_of(told)
    type(raw_report), intent(in) :: told

    report_of = spry_report(told%converged /= 0, told%reason, told%iterations, told%residual, &
                            told%error, told%condition, told%setup_seconds, told%solve_seconds, &
                            told%removed)
  end function report_of

  !> The latest solve's, for one column or else the first. residuals(i) is that after iteration i,
  !> so the array starts at 0.
  subroutine get_history(solver, residuals, column, stat)
    class(spry_solver), intent(in) :: solver
    real(real64), allocatable, intent(out) :: residuals(:)
    class(*), intent(in), optional :: column
    integer, intent(out), optional :: stat
    real(real64), pointer :: own(:)
    type(c_ptr) :: address
    integer(int64) :: offset, count
    integer :: status

    offset = offset_of(column, 1_int64, columns_solved(solver), "columns")
    status = spry_solver_history(handle(solver, "the solver"), offset, count, address)
    call finish(status, stat)
    if (status /= spry_ok) return
    call c_f_pointer(address, own, [count])
    allocate (residuals(0:count - 1), source=own)
  end subroutine get_history

  integer(int64) function columns_solved(solver)
    class(spry_solver), intent(in) :: solver

    columns_solved = 0
    if (c_associated(handle(solver, "the solver"))) then
      columns_solved = spry_fortran_columns_solved(solver%c_handle())
    end if
  end function columns_solved

  !> These two take all columns of the latest solve.
  subroutine write_history(solver, path, stat)
    class(spry_solver), intent(in) :: solver
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    integer(int64), allocatable :: counts(:)
    type(c_ptr), allocatable :: curves(:)

    call find_curves(solver, counts, curves)
    if (refuses("spry_history_write", stat)) return
    call finish(spry_history_write(size(counts, kind=int64), counts, curves, to_c(path)), stat)
  end subroutine write_history

  subroutine plot_history(solver, path, title, stat)
    class(spry_solver), intent(in) :: solver
    character(*), intent(in) :: path
    character(*), intent(in), optional :: title
    integer, intent(out), optional :: stat
    integer(int64), allocatable :: counts(:)
    type(c_ptr), allocatable :: curves(:)

    call find_curves(solver, counts, curves)
    if (refuses("spry_history_plot", stat)) return
    call finish(spry_history_plot(size(counts, kind=int64), counts, curves, to_c(title), &
                                  to_c(path)), stat)
  end subroutine plot_history

  subroutine find_curves(solver, counts, curves)
    class(spry_solver), intent(in) :: solver
    integer(int64), allocatable, intent(out) :: counts(:)
    type(c_ptr), allocatable, intent(out) :: curves(:)
    integer(int64) :: columns, j

    columns = columns_solved(solver)
    allocate (counts(columns), curves(columns))
    do j = 1, columns
      call finish(spry_solver_history(solver%c_handle(), j - 1, counts(j), curves(j)))
    end do
  end subroutine find_curves

end module spry_solvers
