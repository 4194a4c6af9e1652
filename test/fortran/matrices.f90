module matrix_tests
  use, intrinsic :: iso_c_binding, only: c_f_pointer, c_ptr
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use fixture
  use harness, only: check, run
  use spry
  implicit none
  private
  public :: run_matrix_tests

  integer, parameter :: wide(2, 3) = reshape([1, 0, 0, 2, 3, 4], [2, 3])

contains

  subroutine run_matrix_tests()
    !@ for s d c z i
    !@ for int32 int64
    call run("matrix_making_KK_II", making_KK_II)
    !@ end
    call run("matrix_products_KK", products_KK)
    !@ end
    !@ for TEST in insertion wrapping conversion algebra triangular_solves files modes
    call run("matrix_TEST", TEST)
    !@ end
  end subroutine run_matrix_tests

  !> Whether the matrix has these values, of any type.
  logical function is(a, dense)
    type(spry_mat), intent(in) :: a
    integer, intent(in) :: dense(:, :)
    complex(real64), allocatable :: values(:)
    integer, allocatable :: rows(:), cols(:)
    integer :: found(size(dense, 1), size(dense, 2)), k
    type(spry_mat) :: general

    is = all([a%rows(), a%cols()] == shape(dense))
    if (.not. is) return
    call a%cast(spry_c64, general)
    call general%get_entries(rows, cols, values)
    found = 0
    do k = 1, size(values)
      found(rows(k), cols(k)) = nint(values(k)%re)
    end do
    is = all(found == dense)
  end function is

  !@ for s d c z i
  !@ for int32 int64
  subroutine making_KK_II()
    integer(II), parameter :: rows(4) = [1, 1, 2, 2], cols(4) = [1, 3, 2, 3], offsets(3) = [1, 3, 5]
    type(VALUE_T), parameter :: values(4) = [1, 3, 2, 4]
    integer(II), allocatable :: i(:), j(:)
    type(VALUE_T), allocatable :: v(:)
    type(spry_mat) :: a

    call a%from_coo(ctx, 2, 3, rows, cols, values, "coo")
    call check(is(a, wide), HERE)
    call check(a%value_type() == VALUE_TAG, HERE)
    call a%from_csr(ctx, 2, 3, offsets, cols, values)
    call check(is(a, wide), HERE)
    call a%from_pattern(ctx, 2, 3, rows, cols, VALUE_TAG)
    call a%set_values(values)
    call a%update(rows, cols, values)
    call check(is(a, 2 * wide), HERE)
    call a%create(ctx, 2, 3, VALUE_TAG)
    call a%insert(rows(1), cols(1), values(1))
    call a%insert(rows(2:2), cols(2:2), values(2:2))
    call a%insert(rows(3), cols(3:), values(3:))
    call a%assemble()
    call check(is(a, wide), HERE)
    call a%get_entries(i, j, v, first_row=2)
    call check(all(i == 2) .and. all(j == [2, 3]) .and. all(int(v) == [2, 4]), HERE)
  end subroutine making_KK_II
  !@ end

  subroutine products_KK()
    type(VALUE_T) :: dense(2, 3), xs(3, 2), ys(2, 2)
    type(VALUE_T), pointer :: values(:)
    type(spry_mat) :: a
    type(spry_vec) :: x, y

    dense = wide
    xs = reshape([1, 2, 3, 4, 5, 6], [3, 2])
    call a%from_dense(ctx, dense)
    call a%multiply(xs, ys)
    call check(all(int(ys) == int(matmul(dense, xs))), HERE)
    call a%multiply(xs(:, 1), ys(:, 2), alpha=2, beta=-1)
    call check(all(int(ys(:, 2)) == [-2, -2]), HERE)

    call x%create(ctx, ys(:, 1))
    call y%create(ctx, xs(:, 1))
    call a%multiply(x, y, beta=1, op=spry_op_t)
    call check(holds(y, matmul(ys(:, 1), dense) + xs(:, 1)), HERE)
    call a%edit(values)
    values = 2 * values
    call a%release()
    call x%create(ctx, pack(xs, .true.))
    call y%create(ctx, 4, VALUE_TAG)
    call a%multiply(spry_block(x, 3, 2), spry_block(y, 2, 2, order=spry_row_major))
    call check(holds(y, pack(transpose(matmul(2 * dense, xs)), .true.)), HERE)
  end subroutine products_KK
  !@ end

  subroutine insertion()
    type(spry_mat) :: a
    type(spry_vec) :: rows, cols, values
    integer(int64) :: skipped
    integer :: stat

    call a%create(ctx, 2, 2)
    call a%reserve(50)
    call a%insert(1, [1, 1], [5d0, 7d0])
    call check(all([a%pending(), a%capacity()] == [2, 50]), HERE)
    call a%assemble(spry_repeats_refuse, stat)
    call check_error(stat, "entry (1, 1), counting from 1", HERE)
    call a%assemble(spry_repeats_overwrite)
    call a%insert(2, 2, 1d0)
    call a%discard()
    call a%trim()
    call check(a%capacity() == 1, HERE)
    call a%resize(1, 2)
    call a%update([1, 1], [1, 2], [1d0, 1d0], skipped=skipped)
    call check(is(a, reshape([8, 0], [1, 2])) .and. skipped == 1, HERE)
    call rows%create(ctx, [1, 1])
    call cols%create(ctx, [2, 1])
    call values%create(ctx, [2d0, 3d0])
    call a%update(rows, cols, values, stat=stat)
    call check(stat == spry_err_argument, HERE)
    call a%update(rows, cols, values, spry_repeats_overwrite, skipped)
    call check(is(a, reshape([3, 0], [1, 2])) .and. skipped == 1, HERE)
  end subroutine insertion

  subroutine wrapping()
    integer, target :: offsets(3), columns(4)
    real(real64), target :: values(4)
    integer, pointer :: seen(:)
    type(spry_mat) :: a, b
    type(spry_pattern) :: pattern
    type(c_ptr) :: on_device

    offsets = [0, 2, 4]
    columns = [0, 2, 1, 2]
    values = [1, 3, 2, 4]
    call a%wrap_csr(ctx, 2, 3, offsets, columns, values)
    values = 2 * values
    call a%set_host()
    call check(is(a, 2 * wide), HERE)
    call a%get_pattern(pattern)
    call c_f_pointer(pattern%columns, seen, [pattern%slots])
    call check(associated(seen, columns), HERE)

    call a%get_pattern(pattern, spry_on_device)
    call a%view(on_device)
    call b%wrap_csr(ctx, 2, 3, 4, pattern%offsets, pattern%columns, on_device, spry_f64)
    call check(is(b, 2 * wide), HERE)
    call b%from_pattern(ctx, 2, 3, [1, 1, 2, 2], columns + 1)
    call b%set_values(on_device)
    call check(is(b, 2 * wide), HERE)
    call b%from_arrays(ctx, 2, 3, 4, spry_f64, row_offsets=pattern%offsets, &
                       col_indices=pattern%columns, values=on_device, base=0, format="ell")
    call check(is(b, 2 * wide), HERE)
    call b%from_arrays(ctx, 2, 3, 4, spry_f64, row_offsets=pattern%offsets, &
                       col_indices=pattern%columns, base=0)
    call b%set_values(on_device)
    call check(is(b, 2 * wide), HERE)
    call a%release()
  end subroutine wrapping

  subroutine conversion()
    type(spry_mat) :: a, b
    type(spry_pattern) :: pattern
    integer :: format, stat

    call small_matrix(a)
    do format = spry_csr, spry_dense
      call a%convert(spry_format_name(format), b)
      call check(is(b, small_dense), HERE)
      call check(b%format() == format, HERE)
      call check(b%bytes(spry_on_host) == a%bytes_in(format), HERE)
    end do
    call a%convert(spry_hyb, b, width=1)
    call b%get_pattern(pattern)
    call check(pattern%width == 1, HERE)
    call a%convert(spry_ell, b, width=1, stat=stat)
    call check_error(stat, "only the format hyb takes a width", HERE)
    call a%prepare("T")
    call check(len(a%plan()) > 0, HERE)
  end subroutine conversion

  subroutine algebra()
    type(spry_mat) :: a, w, c
    type(spry_vec) :: d

    call small_matrix(a)
    call w%from_dense(ctx, real(wide, real64))
    call w%transpose(c)
    call check(is(c, transpose(wide)), HERE)
    call c%add(w, a, alpha=2, op_b="T")
    call check(is(a, 3 * transpose(wide)), HERE)
    call small_matrix(a)
    call a%times(w, c, op_b="T")
    call check(is(c, matmul(small_dense, transpose(wide))), HERE)
    call a%submatrix(2, 2, 1, 2, c)
    call check(is(c, small_dense(2:3, 1:2)), HERE)
    call w%triangle(spry_upper, c, diagonal=1)
    call check(is(c, reshape([0, 0, 0, 0, 3, 4], [2, 3])), HERE)

    call d%create(ctx, 3)
    call w%row_sums(d, "T")
    call check(holds(d, [1d0, 2d0, 7d0]), HERE)
    call a%diagonal(d)
    call w%scale_right(d)
    call d%resize(2)
    call w%scale_left(d)
    call w%scale(-1)
    call check(is(w, -reshape([16, 0, 0, 50, 72, 120], [2, 3])), HERE)
    call check(nint(w%norm(spry_norm_infinity)) == 170, HERE)
  end subroutine algebra

  subroutine triangular_solves()
    real(real64) :: xs(3, 2), ys(3, 2)
    type(spry_mat) :: a
    type(spry_vec) :: x, y, d

    call small_matrix(a)
    xs = reshape([4, 4, 4, 3, 3, 6], [3, 2])
    call a%prepare_solve(spry_lower)
    call a%solve(spry_lower, xs(:, 1), ys(:, 1))
    call a%solve(spry_lower, xs(:, 2:2), ys(:, 2:2), op="T")
    call check(all(abs(ys - 1) < 1d-14), HERE)
    call x%create(ctx, [1d0, 1d0, 1d0])
    call d%create(ctx, [1d0, 2d0, 3d0])
    y = x
    call a%solve(spry_upper, x, y, alpha=2, beta=1, unit=.true., left=d)
    call check(holds(y, [9d0, 13d0, 7d0]), HERE)
    call a%solve(spry_upper, spry_block(x, 3, 1), spry_block(y, 3, 1), unit=.true., right=d)
    call check(holds(y, [9d0, 8d0, 3d0]), HERE)
    call a%from_dense(ctx, real(wide, real64))
    call a%solve(spry_upper, xs(1:2, 1), ys(1:2, 1), leading_block=.true.)
    call check(all(nint(ys(1:2, 1)) == [4, 2]), HERE)
  end subroutine triangular_solves

  subroutine files()
    type(spry_mat) :: a, b
    type(spry_vec) :: x
    type(spry_block) :: guesses, sides
    type(spry_file_info) :: info

    call small_matrix(a)
    call a%write(scratch_path(), "Symmetric ")
    call b%read(ctx, scratch_path(), info=info)
    call check(is(b, small_dense) .and. info%symmetry == "symmetric" .and. info%entries == 5, HERE)
    call a%write(scratch_path(), comment="made here")
    call check(index(text_of(scratch_path()), "made here") > 0, HERE)

    call x%create(ctx, [1d0, 2d0, 3d0])
    call a%write_boeing(scratch_path(), key="small", right_hand_sides=spry_block(x, 3, 1), &
                        guesses=spry_block(x, 3, 1))
    call b%read(ctx, scratch_path(), info=info)
    call check(info%key == "small" .and. info%guesses == 1 .and. info%solutions == 0, HERE)
    call guesses%read(ctx, scratch_path(), part=spry_guesses)
    call guesses%get_vector(x)
    call check(holds(x, [1d0, 2d0, 3d0]), HERE)
    call b%read_system(ctx, scratch_path(), sides)
    call sides%get_vector(x)
    call check(is(b, small_dense) .and. holds(x, [1d0, 2d0, 3d0]) .and. sides%rows == 3, HERE)
    call sides%read_info(ctx, scratch_path(), info, least_cols=1)
    call check(sides%rows == 3 .and. info%kind == "Harwell-Boeing", HERE)
    call b%convert_file(ctx, scratch_path(), "/dev/null", info=info)
    call check(is(b, small_dense) .and. index(info%note, "left out") > 0, HERE)
    call a%write(scratch_path())
    call b%read_system(ctx, scratch_path(), sides, info=info)
    call check(is(b, small_dense) .and. .not. sides%exists(), HERE)
    call check(info%kind == "Matrix Market", HERE)
    call a%plot(scratch_path(), "A spy")
    call check(index(text_of(scratch_path()), "A spy") > 0, HERE)
  end subroutine files

  subroutine modes()
    type(spry_mat) :: a, b
    type(spry_vec) :: x
    real(real64) :: xyz(3, 2), vectors(6, 2)
    integer :: stat

    call a%read(ctx, "gen:chain:6")
    xyz = reshape([0, 0, 0, 1, 2, 3], shape(xyz))
    call a%set_coordinates(xyz)
    call a%set_coordinates(real(transpose(xyz), real32))
    call a%set_coordinates(xyz(1:2, :), stat)
    call check_error(stat, "6 rows are not 2 nodes of 2 unknowns", HERE)

    vectors = 1
    call x%create(ctx, vectors(:, 1))
    call a%set_modes(spry_block(x, 6, 1), 2_int64)
    call a%set_modes(vectors(:, 1))
    call a%set_modes(vectors, 4, stat)
    call check_error(stat, "not whole nodes of 4", HERE)
    call a%set_modes(real(vectors, real32), stat=stat)
    call check_error(stat, "type f32 where f64", HERE)

    ! A cast shows whether the matrix has this value, which single precision cannot hold.
    vectors(6, 2) = 1d300
    call a%set_modes(vectors, block_size=3)
    call a%cast(spry_f32, b, stat)
    call check_error(stat, "a mode's value", HERE)
    call a%remove_modes()
    call a%cast(spry_f32, b, stat)
    call check(stat == spry_ok, HERE)
  end subroutine modes

end module matrix_tests
