!> Sections, empty arrays, absent arguments, padded names, and arguments of the wrong kind.
module argument_tests
  use, intrinsic :: iso_fortran_env, only: int16, int64, real32, real64
  use fixture
  use harness, only: check, run, run_fatal
  use spry
  implicit none
  private
  public :: run_argument_tests

contains

  subroutine run_argument_tests()
    !@ for TEST in sections sections_are_not_kept empty_arrays absent_arguments padded_names
    call run("TEST", TEST)
    !@ end
    !@ for TEST in integers_and_scalars wrong_arrays places_count_from_one empty_objects
    call run("TEST", TEST)
    !@ end
    call run_fatal("an_error_without_stat_stops", error_without_stat, &
                   "spry_spmv: x has 2 elements where 3 are needed")
  end subroutine run_argument_tests

  subroutine sections()
    real(real64) :: x(5), y(3, 3), wide(5, 4)
    integer :: indices(2, 3)
    type(spry_vec) :: v
    type(spry_mat) :: a

    x = [1, -7, 2, -7, 3]
    call v%create(ctx, x(1:5:2))
    call check(holds(v, [1d0, 2d0, 3d0]), HERE)
    call v%load(x(5:1:-2))
    y = 0
    call v%store(y(2, :))
    call check(all(nint(y) == reshape([0, 3, 0, 0, 2, 0, 0, 1, 0], [3, 3])), HERE)

    indices = reshape([1, 3, 2, 2, 3, 1], [2, 3])
    call a%from_coo(ctx, 3, 3, indices(1, :), indices(2, :), x(1:5:2))
    call a%multiply(x(1:5:2), y(3, :))
    call check(all(nint(y(3, :)) == [3, 4, 3]), HERE)
    wide = -1
    call a%multiply(y(:, 1:3:2), wide(2:4, 1:4:3))
    call check(all(nint(wide(:, 4)) == [-1, 3, 2, 0, -1]) .and. all(nint(wide(:, 2)) == -1), HERE)

    wide(1:2, 1:3) = reshape([1, 2, 3, 4, 5, 6], [2, 3])
    call a%multiply(transpose(wide(1:2, 1:3)), y(:, 1:2))
    call check(all(nint(y(:, 2)) == [6, 8, 6]), HERE)
    call a%from_dense(ctx, transpose(wide(1:2, 1:3)))
    call a%multiply([1d0, 0d0], x(1:3))
    call check(all(nint(x(1:3)) == [1, 3, 5]), HERE)
  end subroutine sections

  subroutine sections_are_not_kept()
    type :: pair
      real(real64) :: first, second
    end type pair
    real(real64), target :: x(5)
    real(real64), pointer :: firsts(:)
    type(pair), target :: pairs(3)
    integer, target :: offsets(4), columns(6)
    type(spry_vec) :: v
    type(spry_mat) :: a
    integer(int64) :: ticket
    integer :: stat

    x = 1
    call v%wrap(ctx, x(1:5:2), stat)
    call check_error(stat, "spry_vec_wrap: the array must be contiguous", HERE)
    pairs = [pair(1, 2), pair(3, 4), pair(5, 6)]
    call v%create(ctx, pairs%second)
    call check(holds(v, [2d0, 4d0, 6d0]), HERE)
    firsts => pairs%first
    call v%load(firsts)
    call check(holds(v, [1d0, 3d0, 5d0]), HERE)
    call v%wrap(ctx, firsts, stat)
    call check_error(stat, "must be contiguous", HERE)
    call v%wrap(ctx, pairs%second, stat)
    call check_error(stat, "must be contiguous", HERE)
    firsts => null()
    call v%wrap(ctx, firsts, stat)
    call check_error(stat, "is not allocated or associated", HERE)

    call v%wrap(ctx, x(2:4))
    call v%scale(2)
    call v%sync()
    call check(all(nint(x) == [1, 2, 2, 2, 1]), HERE)
    call v%create(ctx, 3)
    call v%load_async(x(5:3:-1), ticket, stat=stat)
    call check_error(stat, "spry_vec_load_async: the array must be contiguous", HERE)
    call v%store_async(x(1:5:2), ticket, stat=stat)
    call check_error(stat, "spry_vec_store_async: the array must be contiguous", HERE)
    offsets = [0, 1, 2, 3]
    columns = 0
    call a%wrap_csr(ctx, 3, 3, offsets, columns(1:6:2), x(1:3), stat)
    call check_error(stat, "col_indices must be contiguous", HERE)
  end subroutine sections_are_not_kept

  subroutine empty_arrays()
    real(real64), target :: none(0), x(3)
    real(real64), pointer :: values(:)
    real(real64), allocatable :: entries(:)
    integer, allocatable :: rows(:), cols(:)
    integer :: no_indices(0)
    type(spry_vec) :: v
    type(spry_mat) :: a

    call v%create(ctx, none)
    call v%wrap(ctx, x(2:1))
    call v%load(none)
    call v%store(x(3:2))
    call v%view(values)
    call check(associated(values) .and. size(values) == 0, HERE)
    call v%release()
    call a%from_coo(ctx, 3, 0, no_indices, no_indices, none)
    call a%insert(no_indices, no_indices, none)
    call a%insert(1, no_indices, none)
    call a%assemble()
    x = 1
    call a%multiply(none, x)
    call check(all(nint(x) == 0), HERE)
    call a%get_entries(rows, cols, entries)
    call check(size(rows) + size(cols) + size(entries) == 0, HERE)
  end subroutine empty_arrays

  subroutine absent_arguments()
    real(real64), allocatable :: unallocated
    type(spry_mat) :: a

    call small_matrix(a)
    call pass_on(3)
    call pass_on(6, alpha=2d0)
    call pass_on(4, beta=1, op="t", format="ell", first=1_int64)
    call pass_on(3, alpha=unallocated)
  contains
    subroutine pass_on(wanted, alpha, beta, op, format, first, stat)
      integer, intent(in) :: wanted
      real(real64), intent(in), optional :: alpha
      integer, intent(in), optional :: beta
      character(*), intent(in), optional :: op, format
      integer(int64), intent(in), optional :: first
      integer, intent(out), optional :: stat
      type(spry_vec) :: x, y
      type(spry_mat) :: b
      real(real64) :: result(3)

      call x%create(ctx, [1d0, 1d0, 1d0])
      y = x
      call a%multiply(x, y, alpha, beta, op, stat)
      call y%store(result, first, stat)
      call check(nint(result(1)) == wanted, HERE)
      call b%create(ctx, 1, 1, format=format)
      call check(b%format() == merge(spry_ell, spry_csr, present(format)), HERE)
    end subroutine pass_on
  end subroutine absent_arguments

  subroutine padded_names()
    character(20) :: name
    character(200) :: source
    type(spry_mat) :: a, b
    type(spry_solver) :: solver
    integer :: stat

    source = "gen:chain:4"
    name = "hyb"
    call a%read(ctx, source, format=name, type=" C32 ")
    call check(a%format() == spry_hyb, HERE)
    call check(a%value_type() == spry_c32, HERE)
    name = " Sell"
    call a%reformat(name)
    call check(spry_format_name(a%format()) == "sell", HERE)
    call a%transpose(b, op="c  ")
    source = "Method=GMRES  PRECOND=none"
    call solver%create(a, source)
    call check(solver%method_name() == "gmres", HERE)
    call a%reformat("hll ", stat)
    call check_error(stat, "spry_mat_reformat: unknown format 'hll'; the formats are csr ell", HERE)
    call a%cast("double", b, stat)
    call check_error(stat, "unknown type 'double'; the types are f32 f64", HERE)
    call a%transpose(b, "no", stat)
    call check_error(stat, "unknown op 'no'", HERE)
    call a%prepare(" ", stat)
    call check_error(stat, "unknown op ''", HERE)
  end subroutine padded_names

  subroutine integers_and_scalars()
    type(spry_vec) :: v
    type(spry_mat) :: a, t
    integer :: stat

    call a%create(ctx, 2_int64, 3, capacity=10_int64)
    call check(a%capacity() >= 10, HERE)
    call v%create(ctx, 1_int64)
    call v%fill(2_int64)
    call v%scale(0.5)
    call v%scale((3d0, 0d0))
    call check(holds(v, [3d0]), HERE)
    call v%scale((0, 1), stat)
    call check_error(stat, "spry_vec_scale: ", HERE)
    call v%fill("1", stat)
    call check_error(stat, "spry_vec_fill: a scalar must be an integer, a real or a complex", HERE)
    call v%axpby(1, v, .true., stat)
    call check_error(stat, "a scalar must be", HERE)
    call v%resize(2.0, stat)
    call check_error(stat, "spry_vec_resize: size must be an integer of 32 or 64 bits", HERE)
    call v%create(ctx, 2_int16, stat=stat)
    call check_error(stat, "size must be an integer", HERE)
    call v%create(ctx, 2_int64**31, stat=stat)
    call check(stat == spry_err_limit, HERE)
    call check(holds(v, [3d0]), HERE)
    call a%triangle(spry_lower, t, 0d0, stat)
    call check_error(stat, "diagonal must be an integer", HERE)
    call a%reformat(1d0, stat)
    call check_error(stat, "the format must be one of Spry's constants, or a name", HERE)
  end subroutine integers_and_scalars

  subroutine wrong_arrays()
    real(real32), pointer :: singles(:)
    real(real64) :: x(3), y(2), xs(3, 2), ys(3, 2)
    type(spry_vec) :: v
    type(spry_mat) :: a
    type(spry_solver) :: solver
    type(spry_report) :: reports(1)
    integer :: stat

    x = 1
    xs = 1
    call v%create(ctx, x)
    call v%view(singles, stat)
    call check_error(stat, "spry_vec_view: the array has type f32 where f64 is needed", HERE)
    call check(.not. associated(singles), HERE)
    call v%load([1, 2, 3], stat=stat)
    call check_error(stat, "has type i32 where f64 is needed", HERE)
    call v%store(y, stat=stat)
    call check_error(stat, "spry_vec_store: the array has 2 elements where 3 are needed", HERE)

    call a%from_coo(ctx, 3, 3, [1, 2], [1, 2], x, stat=stat)
    call check_error(stat, "spry_mat_from_coo: values has 3 elements where 2 are needed", HERE)
    call a%from_csr(ctx, 3, 3, [1, 2, 4], [1, 2, 3], x, stat=stat)
    call check_error(stat, "row_offsets has 3 elements where 4 are needed", HERE)
    call a%from_pattern(ctx, 3, 3, [1, 2], [1, 2])
    call a%set_values(x, stat)
    call check_error(stat, "spry_mat_set_values: values has 3 elements where 2 are needed", HERE)
    call small_matrix(a)
    call a%insert([1, 2], [1], [1d0, 2d0], stat)
    call check_error(stat, "col_indices has 1 elements where 2 are needed", HERE)
    call a%insert(1, 1, 1.0, stat)
    call check_error(stat, "spry_mat_insert: the array has type f32 where f64 is needed", HERE)
    call check(a%pending() == 0, HERE)
    call a%multiply(x, y, stat=stat)
    call check_error(stat, "has 2 rows", HERE)
    call solver%create(a)
    call solver%solve(xs, ys, reports, stat)
    call check_error(stat, "reports has 1 elements where 2 are needed", HERE)
    call a%read(ctx, "gen:chain:3", "c64")
    call solver%create(a)
    call solver%solve(xs(:, 1), x, reports(1), stat)
    call check_error(stat, "has type f64 where c64 is needed", HERE)
  end subroutine wrong_arrays

  subroutine places_count_from_one()
    type(spry_vec) :: v, part, indices
    type(spry_mat) :: a, s
    integer :: stat

    call v%create(ctx, [1d0, 2d0, 3d0])
    call v%slice(0, 2, part, stat)
    call check_error(stat, "2 elements from number 0 on do not lie within 1 to 3", HERE)
    call v%load([1d0, 2d0], first=3, stat=stat)
    call check_error(stat, "2 elements from number 3 on do not lie within 1 to 3", HERE)
    call indices%create(ctx, [3, 0, 1])
    part = v
    call part%gather(indices, v, stat)
    call check_error(stat, "element 2 of the indices is 0, outside 1 to 3", HERE)
    call small_matrix(a)
    call a%submatrix(1, 3, 3, 2, s, stat)
    call check_error(stat, "2 columns from number 3 on do not lie within 1 to 3", HERE)
    call a%insert([1, 4], [1, 1], [1d0, 1d0], stat)
    call check_error(stat, "entry 2 has row index 4, outside 1 to 3", HERE)
    call a%from_coo(ctx, 3, 3, [1, 3], [1, 3], [1d0, 1d0])
    call a%solve(spry_lower, v, part, stat=stat)
    call check_error(stat, "row 2", HERE)
  end subroutine places_count_from_one

  !> An empty object is an error even where C would take a null pointer for a default.
  subroutine empty_objects()
    type(spry_vec) :: v, no_vector
    type(spry_mat) :: a, no_matrix
    type(spry_partition) :: p, no_partition
    type(spry_solver) :: solver
    integer :: stat

    call small_matrix(a)
    call v%create(ctx, [1d0, 2d0, 3d0])
    call a%solve(spry_lower, v, v, left=no_vector, stat=stat)
    call check_error(stat, "spry_trsv: left has not been created", HERE)
    call check(holds(v, [1d0, 2d0, 3d0]), HERE)
    call solver%create(a, precond=no_matrix, stat=stat)
    call check_error(stat, "the preconditioner has not been created", HERE)
    call check(.not. solver%exists(), HERE)
    call p%create(ctx, 3)
    call no_matrix%create(p, no_partition, stat=stat)
    call check_error(stat, "cols has not been created", HERE)
    call no_matrix%insert(1, 1, 1d0, stat)
    call check_error(stat, "spry_mat_insert: A has not been created", HERE)
    call v%fill(0, stat)
    call check(stat == spry_ok, HERE)
  end subroutine empty_objects

  subroutine error_without_stat()
    type(spry_vec) :: x, y
    type(spry_mat) :: a

    call small_matrix(a)
    call x%create(ctx, 2)
    call y%create(ctx, 3)
    call a%multiply(x, y)
  end subroutine error_without_stat

end module argument_tests
