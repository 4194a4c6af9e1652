module vector_tests
  use, intrinsic :: ieee_arithmetic, only: ieee_is_nan
  use, intrinsic :: iso_c_binding, only: c_ptr
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use fixture
  use harness, only: check, run
  use spry
  implicit none
  private
  public :: run_vector_tests

contains

  subroutine run_vector_tests()
    !@ for s d c z i l
    call run("vector_access_KK", access_KK)
    !@ end
    !@ for s d c z i
    call run("vector_arithmetic_KK", arithmetic_KK)
    !@ end
    !@ for TEST in state_flag reductions complex_results files
    call run("vector_TEST", TEST)
    !@ end
  end subroutine run_vector_tests

  !@ for s d c z i l
  subroutine access_KK()
    type(VALUE_T), pointer :: values(:), pinned(:)
    type(VALUE_T), target :: own(2)
    type(spry_vec) :: x, part
    type(spry_pinned) :: memory
    integer(int64) :: ticket

    call x%create(ctx, 4, VALUE_TAG)
    call x%overwrite(values)
    values = [1, 2, 3, 4]
    call x%release()
    call x%slice(2, 2, part)
    call part%edit(values)
    values(1) = 7
    call part%release()
    call x%view(values)
    call check(lbound(values, 1) == 1 .and. all(int(values) == [1, 7, 3, 4]), HERE)
    call x%release()
    call x%store(own, first=3)
    call x%load(own, first=1)
    call check(holds(x, [own, own]), HERE)

    call memory%allocate(ctx, 3, pinned)
    call x%store_async(pinned, ticket, first=2)
    call ctx%wait(ticket)
    call check(all(int(pinned) == [4, 3, 4]), HERE)
    call x%load_async(pinned(2:), ticket, first=2)
    call ctx%wait(ticket)
    call part%free()
    call x%resize(3)
    call check(holds(x, [own(1), own]), HERE)

    call x%wrap(ctx, own)
    call x%view(values)
    call check(associated(values, own), HERE)
    call x%release()
  end subroutine access_KK
  !@ end

  !@ for s d c z i
  subroutine arithmetic_KK()
    type(VALUE_T) :: u(3), v(3)
    type(spry_vec) :: x, y, z, indices

    u = [1, -2, 3]
    v = [4, 6, -9]
    call x%create(ctx, u)
    call y%create(ctx, v)
    call z%create(ctx, 3, VALUE_TAG)
    call z%copy(y)
    call z%axpby(2, x)
    call z%axpby(1, x, -1)
    call check(holds(z, -u - v), HERE)
    call z%waxpby(2, x, 3, y)
    call check(holds(z, 2 * u + 3 * v), HERE)
    call z%shift(5, x)
    call z%multiply_add(2, x, y)
    call check(holds(z, 5 + u + 2 * u * v), HERE)
    call z%multiply(x, y)
    call check(holds(z, u * v), HERE)
    call z%divide(y, x)
    call check(holds(z, v / u), HERE)
    call z%invert(x)
    call check(holds(z, 1 / u), HERE)
    call z%abs(x)
    call check(holds(z, u * [1, -1, 1]), HERE)
    call indices%create(ctx, [3_int64, 1_int64, 2_int64])
    call z%gather(indices, x)
    call check(holds(z, u([3, 1, 2])), HERE)
    call z%scatter(indices, x)
    call check(holds(z, u([2, 3, 1])), HERE)
    call check(nint(real(x%dot_complex(y))) == -35, HERE)
  end subroutine arithmetic_KK
  !@ end

  subroutine state_flag()
    type(spry_vec) :: x, alias
    type(c_ptr) :: on_device

    call x%create(ctx, [1d0, 2d0])
    call expect(spry_host, HERE)
    call x%to_gpu()
    call expect(spry_sync, HERE)
    call x%edit(on_device)
    call x%release()
    call expect(spry_dev, HERE)
    call alias%wrap(ctx, on_device, 2, "f64")
    call alias%scale(3)
    call x%from_gpu()
    call check(holds(x, [3d0, 6d0]), HERE)
    call x%set_dev()
    call expect(spry_dev, HERE)
    call x%sync()
    call x%set_host()
    call expect(spry_host, HERE)
    call x%to_gpu()
    call x%set_sync()
    call expect(spry_sync, HERE)
    call x%place(spry_host_only)
    call x%scale(2)
    call expect(spry_host, HERE)
  contains
    subroutine expect(state, where)
      integer, intent(in) :: state
      character(*), intent(in) :: where

      call check(x%state() == merge(state, spry_sync, has_device()), where)
    end subroutine expect
  end subroutine state_flag

  subroutine reductions()
    type(spry_vec) :: x, y
    integer :: stat

    call x%create(ctx, [3d0, -4d0])
    call y%create(ctx, 2)
    call check(all(nint([x%norm1(), x%norm2(), x%norm_inf(), x%dot(x)]) == [7, 5, 4, 25]), HERE)
    call check(nint(x%reduce(spry_reduce_min)) == -4, HERE)
    call check(nint(x%reduce_length(y, y, spry_reduce_sum)) == 7, HERE)
    call y%resize(3)
    call check(ieee_is_nan(x%dot(y, stat)), HERE)
    call check_error(stat, "spry_vec_dot: ", HERE)
  end subroutine reductions

  subroutine complex_results()
    type(spry_vec) :: x, y

    call x%create(ctx, [(1d0, 2d0), (0d0, 1d0)])
    y = x
    call y%conjugate(x)
    call y%scale((0, 1))
    call check(holds(y, [(2d0, 1d0), (1d0, 0d0)]), HERE)
    call check(abs(x%sum_complex() - (1, 3)) < 1d-14, HERE)
    call check(abs(x%dot_complex(y) - (4, -4)) < 1d-14, HERE)
  end subroutine complex_results

  subroutine files()
    type(spry_vec) :: x, y
    type(spry_block) :: columns, read

    call x%create(ctx, [1.5, 2.5, 3.5, 4.5])
    call x%write(scratch_path())
    call y%read(ctx, scratch_path(), spry_f32)
    call check(holds(y, [1.5, 2.5, 3.5, 4.5]), HERE)
    columns = spry_block(x, 2, 2, order=spry_row_major)
    call columns%write(scratch_path())
    call columns%write(scratch_path(), "turned")
    call read%read(ctx, scratch_path())
    call read%get_vector(y)
    call check(read%rows == 2 .and. read%cols == 2, HERE)
    call check(holds(y, [1.5d0, 3.5d0, 2.5d0, 4.5d0]), HERE)
    call check(index(text_of(scratch_path()), "turned") > 0, HERE)
  end subroutine files

end module vector_tests
