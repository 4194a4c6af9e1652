!> The tests of `use spry_mpi`, and of what lies on partitions.
module rank_tests
  use, intrinsic :: iso_c_binding, only: c_loc
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use fixture
  use harness, only: check, run, skip
  use mpi_f08, only: mpi_comm, mpi_comm_null, mpi_comm_self, mpi_comm_world, operator(==)
  use spry
  use spry_mpi
  implicit none
  private
  public :: run_rank_tests, context_on_all_ranks

  integer, parameter :: n = 7
  integer :: rank, last

contains

  subroutine run_rank_tests()
    !@ for TEST in communicators partitions vectors halos numberings matrices operators
    call run("TEST", TEST)
    !@ end
    !@ for TEST in one_bad_argument_fails_everywhere one_bad_operand_fails_everywhere
    call run("TEST", TEST)
    !@ end
    !@ for TEST in one_bad_partition_fails_everywhere metis multigrid fields reports
    call run("TEST", TEST)
    !@ end
  end subroutine run_rank_tests

  subroutine context_on_all_ranks()
    call spry_mpi_context_create(mpi_comm_world, ctx)
    rank = ctx%rank()
    last = ctx%ranks() - 1
  end subroutine context_on_all_ranks

  subroutine communicators()
    use mpi, only: integer_world => mpi_comm_world, integer_null => mpi_comm_null
    type(spry_context) :: own
    type(mpi_comm) :: sharers
    integer :: comm, count, device, threads, stat

    call spry_mpi_context_create(integer_world, own, "Backend=host")
    call check(all([own%rank(), own%ranks()] == [rank, last + 1]), HERE)
    call spry_mpi_gpu_comm(own, comm, count)
    call spry_mpi_gpu_comm(own, sharers, count)
    call check(comm == integer_null .and. sharers == mpi_comm_null .and. count == 0, HERE)
    call spry_mpi_context_create(mpi_comm_self, own)
    call check(own%ranks() == 1, HERE)
    call spry_mpi_context_create(mpi_comm_null, own, stat=stat)
    call check_error(stat, "spry_mpi_context_create: ", HERE)
    call spry_mpi_node_share(mpi_comm_world, device, threads, "backend=host threads=3")
    call check(device == -1 .and. threads == 3, HERE)
  end subroutine communicators

  !> Row i is on rank mod(i, ranks).
  subroutine deal(p)
    type(spry_partition), intent(inout) :: p
    integer :: i

    call p%from_owners(ctx, [(mod(i, last + 1), i=1, n)])
  end subroutine deal

  function own_rows(p) result(rows)
    type(spry_partition), intent(in) :: p
    integer(int64), allocatable :: rows(:)
    integer :: i

    rows = p%index([(i, i=1, p%count())])
  end function own_rows

  subroutine partitions()
    type(spry_partition) :: p, lent
    type(spry_context) :: alone
    integer :: owners(2)

    call p%from_count(ctx, 2)
    call check(all(own_rows(p) == 2 * rank + [1, 2]), HERE)
    call check(all(p%place([2 * rank + 2, 2 * rank + 3]) == [2, 0]), HERE)
    call check(all(p%index([0, 3]) == 0), HERE)
    call p%from_list(ctx, [last + 1_int64 - rank])
    call p%owners([1, last + 1], owners)
    call check(all(owners == [last, 0]), HERE)
    call deal(p)
    call alone%create()
    call p%lend(alone, lent)
    call check(all(mod(own_rows(lent), last + 1_int64) == rank), HERE)
    call check(lent%size() == n, HERE)
  end subroutine partitions

  !> Element i is i.
  subroutine count_up(p, x)
    type(spry_partition), intent(in) :: p
    type(spry_vec), intent(inout) :: x

    call x%create(ctx, real(own_rows(p), real64))
    call x%set_partition(p)
  end subroutine count_up

  subroutine vectors()
    type(spry_partition) :: p
    type(spry_vec) :: x, y, whole

    call deal(p)
    call count_up(p, x)
    y = x
    call check(nint(y%norm1()) == 28, HERE)
    call y%insert([n, 1], [1d0, -1d0])
    if (rank == last) call whole%create(ctx, n)
    call y%collect(whole, root=last)
    if (rank == last) then
      call check(holds(whole, real([-last, 2, 3, 4, 5, 6, 8 + last], real64)), HERE)
      call whole%fill(2)
    end if
    call y%distribute(whole, last)
    call check(nint(y%dot(x)) == 56, HERE)
    call y%set_partition()
    call y%get_partition(p)
    call check(.not. p%exists(), HERE)
  end subroutine vectors

  subroutine halos()
    type(spry_partition) :: p
    type(spry_halo) :: halo
    type(spry_halo_info) :: info
    type(spry_vec) :: x, ghosts

    call deal(p)
    call count_up(p, x)
    call halo%create(p, [n, 1])
    call halo%describe(info)
    call check(info%ghosts == 2 .and. all(info%indices == [n, 1]), HERE)
    call ghosts%create(ctx, 2)
    call halo%exchange(x, ghosts)
    call check(holds(ghosts, [7d0, 1d0]), HERE)
    call halo%begin(x, ghosts, "T")
    call halo%end(x, ghosts, "T")
    call check(nint(x%norm1()) == 28 + 8 * (last + 1), HERE)
  end subroutine halos

  subroutine numberings()
    type(spry_partition) :: p
    type(spry_numbering) :: numbering
    integer(int64) :: indices(2)
    integer :: places(2)

    call p%from_count(ctx, 1)
    call numbering%create(p)
    call numbering%places([rank + 1, last + 1], places)
    call check(all(places == [1, merge(1, -1, rank == last)]), HERE)
    call numbering%places([rank + 1_int64, last + 1_int64], places, spry_all_indices)
    call numbering%indices(places, indices)
    call check(all(indices == [rank, last] + 1), HERE)
    call check(numbering%count() == merge(1, 2, rank == last), HERE)
  end subroutine numberings

  !> The chain's rows take x(i) - x(i - 1).
  subroutine expect_chain(a, where)
    type(spry_mat), intent(in) :: a
    character(*), intent(in) :: where
    type(spry_partition) :: p
    type(spry_vec) :: x, y

    call a%get_partition(p)
    call count_up(p, x)
    call x%multiply(x, x)
    call y%create(p)
    call a%multiply(x, y)
    call check(holds(y, 2 * real(own_rows(p), real64) - 1), where)
  end subroutine expect_chain

  subroutine matrices()
    integer :: i
    integer, parameter :: rows(*) = [(i, i=1, n), (i, i=2, n)]
    integer, parameter :: cols(*) = [(i, i=1, n), (i, i=1, n - 1)]
    real(real64), parameter :: values(*) = merge(1, -1, rows == cols)
    type(spry_partition) :: p
    type(spry_mat) :: a, b, whole
    type(spry_halo) :: halo
    type(spry_halo_info) :: info
    integer(int64), target :: pairs(size(rows), 2)
    real(real64), target :: v(size(rows))

    call deal(p)
    call a%create(p, format="ell")
    call a%insert(rows(rank + 1::last + 1), cols(rank + 1::last + 1), values(rank + 1::last + 1))
    call a%assemble()
    b = a
    call a%get_halo(halo)
    call a%insert(1, n, 1d0)
    call a%assemble()
    call check(all([a%total_nnz(), b%total_nnz()] == [14, 13]), HERE)
    call expect_chain(b, HERE)
    call b%collect(whole, last)
    call check(whole%exists() .eqv. rank == last, HERE)
    call b%free()
    call halo%describe(info)
    call check(info%ghosts > 0 .eqv. last > 0, HERE)

    call b%distribute(whole, p, root=last)
    call expect_chain(b, HERE)
    call b%from_pattern(p, rows, cols, repeats=spry_repeats_overwrite)
    call b%set_values(values)
    call expect_chain(b, HERE)
    pairs(:, 1) = rows
    pairs(:, 2) = cols
    v = values
    call b%from_arrays(p, size(v), spry_f64, c_loc(pairs(1, 1)), c_loc(pairs(1, 2)), c_loc(v), &
                       index_type=spry_i64, side=spry_on_host, repeats=spry_repeats_overwrite)
    call expect_chain(b, HERE)
    call b%read_on(ctx, "gen:chain:7", p)
    call expect_chain(b, HERE)
    call b%own_block(whole)
    call check(whole%cols() == p%count(), HERE)
  end subroutine matrices

  subroutine normalise(op, x, y, stat)
    integer, intent(in) :: op
    type(spry_vec), intent(in) :: x
    type(spry_vec), intent(inout) :: y
    integer, intent(out) :: stat

    call check(op == spry_op_n, HERE)
    call y%axpby(1 / x%norm1(), x, 0, stat)
  end subroutine normalise

  subroutine operators()
    type(spry_partition) :: p
    type(spry_halo) :: halo
    type(spry_mat) :: a, local
    type(spry_vec) :: x, y
    type(spry_solver) :: solver
    type(spry_report) :: report

    call p%from_count(ctx, 1)
    call count_up(p, x)
    y = x
    call a%from_callback(p, normalise)
    call a%multiply(x, y)
    call check(abs(y%norm1() - 1) < 1d-14, HERE)

    call halo%create(p, [1])
    call local%from_dense(ctx, reshape([2d0, 1d0], [1, 2]))
    call a%from_local(local, halo)
    call a%multiply(x, y)
    call check(holds(y, [2d0 * rank + 3]), HERE)
    call solver%create(a, "method=gmres precond=none")
    call x%fill(0)
    call solver%solve(y, x, report)
    call check(holds(x, [rank + 1d0]), HERE)
  end subroutine operators

  subroutine one_bad_argument_fails_everywhere()
    real(real64), parameter :: values(2) = 1
    type(spry_partition) :: p
    type(spry_vec) :: x
    type(spry_mat) :: a
    type(spry_solver) :: solver
    type(spry_report) :: told(2)
    real(real64), allocatable :: sides(:, :), guesses(:, :)
    integer :: stat, given

    given = merge(2, 1, rank == last)
    call deal(p)
    call x%create(p)
    call x%insert([1], values(:given), stat=stat)
    call check_refusal(stat, "values has 2 elements where 1 are needed", HERE)
    call a%from_pattern(p, [1], [1])
    call a%set_values(values(:given), stat)
    call check(stat == spry_err_argument, HERE)
    call a%from_pattern(p, spread(1, 1, 2 - given), spread(1, 1, 2 - given))
    call a%set_values(values(:1), stat)
    call check_refusal(stat, "values has 1 elements where 0 are needed", HERE)
    call a%read_on(ctx, "gen:chain:7")
    call a%get_partition(p)
    call check(p%size() == n, HERE)
    allocate (sides(p%count(), 1), guesses(p%count(), 1), source=1d0)
    call solver%create(a, "method=gmres precond=none")
    call solver%solve(sides, guesses, told(:given), stat)
    call check_refusal(stat, "reports has 2 elements where 1 are needed", HERE)
    call check(.not. told(1)%converged, HERE)
    call solver%solve(sides, guesses, told(:1))
    call check(told(1)%converged, HERE)
  end subroutine one_bad_argument_fails_everywhere

  subroutine check_refusal(stat, cause, where)
    integer, intent(in) :: stat
    character(*), intent(in) :: cause, where

    call check(stat == spry_err_argument, where)
    if (rank == last) call check_error(stat, cause, where)
  end subroutine check_refusal

  subroutine one_bad_operand_fails_everywhere()
    type(spry_partition) :: p
    type(spry_mat) :: a
    type(spry_vec) :: x, y
    class(*), allocatable :: alpha
    real(real64), allocatable :: doubles(:, :)
    real, allocatable :: singles(:, :)
    integer :: stat

    call a%read_on(ctx, "gen:chain:7")
    call a%get_partition(p)
    allocate (doubles(p%count(), 2), source=1d0)
    allocate (singles(p%count(), 2), source=1.0)
    if (rank == last) then
      allocate (alpha, source="2")
      call a%multiply(singles(:, 1), singles(:, 2), stat=stat)
    else
      allocate (alpha, source=2)
      call a%multiply(doubles(:, 1), doubles(:, 2), stat=stat)
    end if
    call check_refusal(stat, "spry_spmm: the array has type f32 where f64 is needed", HERE)
    call count_up(p, x)
    y = x
    call a%multiply(x, y, alpha, stat=stat)
    call check_refusal(stat, "spry_spmv: a scalar must be", HERE)
    call a%multiply(doubles(:, 1), doubles(:, 2), beta=alpha, stat=stat)
    call check_refusal(stat, "spry_spmm: a scalar must be", HERE)
    call a%scale(alpha, stat)
    call check_refusal(stat, "spry_mat_scale: a scalar must be", HERE)
    call expect_chain(a, HERE)
  end subroutine one_bad_operand_fails_everywhere

  subroutine one_bad_partition_fails_everywhere()
    type(spry_partition) :: p, freed
    type(spry_mat) :: a, whole
    integer :: stat

    call deal(p)
    call deal(freed)
    if (rank == last) call freed%free()
    call a%read_on(ctx, "gen:chain:7", p)
    call a%collect(whole)
    call a%create(p, freed, stat=stat)
    call check_refusal(stat, "spry_mat_create_on: cols has not been created", HERE)
    call a%from_callback(p, normalise, freed, stat=stat)
    call check_refusal(stat, "spry_mat_from_callback_on: cols has not been created", HERE)
    call a%distribute(whole, p, freed, stat=stat)
    call check_refusal(stat, "spry_mat_distribute: cols has not been created", HERE)
    call a%read_on(ctx, "gen:chain:7", freed, stat=stat)
    call check_refusal(stat, "spry_mat_read_on: rows has not been created", HERE)
    call a%read_on(ctx, "gen:chain:7", type=merge("f65", "f64", rank == last), stat=stat)
    call check_refusal(stat, "spry_mat_read_on: unknown type 'f65'", HERE)
    call whole%read(ctx, "gen:poisson2d:2")
    call whole%write(scratch_path())
    call a%read_on(ctx, scratch_path(), type=merge("f65", "f64", rank == last), stat=stat)
    call check_refusal(stat, "spry_mat_read_on: unknown type 'f65'", HERE)
    call check(len(text_of(scratch_path())) > 0, HERE)
    call expect_chain(a, HERE)
  end subroutine one_bad_partition_fails_everywhere

  subroutine metis()
    type(spry_partition) :: p
    type(spry_mat) :: a, whole
    integer :: stat

    if (rank == 0) call whole%read(ctx, "gen:chain:7")
    call spry_mpi_partition_by_metis(ctx, whole, p, stat=stat)
    if (stat /= spry_ok) then
      call check_error(stat, "built without METIS", HERE)
      call skip("no METIS")
      return
    end if
    call a%distribute(whole, p)
    call expect_chain(a, HERE)
  end subroutine metis

  !> In mixed precision, so that the solver hands out a hierarchy of another type than its matrix.
  subroutine multigrid()
    type(spry_level), allocatable :: levels(:)
    type(spry_partition) :: p
    type(spry_mat) :: a, m
    type(spry_vec) :: b, x
    type(spry_solver) :: solver
    type(spry_report) :: report

    call a%read_on(ctx, "gen:poisson2d:30")
    call a%get_partition(p)
    call count_up(p, b)
    call x%create(p)
    call solver%create(a, "method=cg precond=amg precision=mixed consolidate=0")
    call solver%solve(b, x, report)
    call check(report%converged .and. report%iterations <= 20, HERE)
    call solver%get_precond(m)
    call m%get_precond_levels(levels)
    call check(m%value_type() == spry_f32 .and. size(levels) > 1, HERE)
    call check(levels(0)%rows == 900 .and. levels(0)%ranks == last + 1, HERE)
  end subroutine multigrid

  !> From three ranks on, the last has no rows.
  subroutine fields()
    type(spry_partition) :: p
    type(spry_mat) :: a
    type(spry_vec) :: b, x
    type(spry_solver) :: solver
    type(spry_report) :: report
    integer :: i, none(0), stat

    call p%from_owners(ctx, [(mod(i, min(last + 1, 2)), i=1, 16)])
    call a%read_on(ctx, "gen:poisson2d:4", p)
    call a%set_fields([(merge(1, 0, p%index(i) > 8), i=1, int(p%count()))])
    if (rank == last) then
      call a%set_field(1.5, none, stat)
    else
      call a%set_field(1, none, stat)
    end if
    call check(stat == spry_err_argument, HERE)
    call count_up(p, b)
    call x%create(p)
    call solver%create_from(a, a, "precond=fieldsplit")
    call solver%solve(b, x, report)
    call check(report%converged, HERE)
  end subroutine fields

  subroutine reports()
    character(:), allocatable :: text
    integer :: unit, stat

    open (newunit=unit, file=scratch_path(), action="write", status="replace")
    call spry_mpi_print_summary(ctx, unit)
    call spry_mpi_print_profile(ctx, unit)
    close (unit)
    open (newunit=unit, file=scratch_path(), action="read", status="old")
    call spry_mpi_print_summary(ctx, unit, stat)
    call check(stat == spry_err_file, HERE)
    close (unit)
    text = text_of(scratch_path())
    call check(index(text, "Spry ") == 1 .and. index(text, "uploads") > 0 .eqv. rank == 0, HERE)
  end subroutine reports

end module rank_tests
