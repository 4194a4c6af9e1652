!> SpMV, SpMM, triangular solves and norms over all ranks.
module psb_mat_arithmetic_tests
  use, intrinsic :: ieee_arithmetic, only: ieee_is_nan, ieee_quiet_nan, ieee_value
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use harness, only: check, run
  use psb_base_mod
  use psb_fixture, only: check_error, counters, iam, np
  use psb_mat_fixture, only: insert_rows, fill_sample, last_mold, make_mold
  use psb_vect_fixture, only: check_transfers, check_values, choose_mold, device_mold, make_ring, &
                              mark_transfers, no_mold, n => ring_size
  use spry, only: spry_counters
  implicit none
  private
  public :: run_mat_arithmetic_tests

  character, parameter :: ops(3) = ["N", "t", "C"]

contains

  subroutine run_mat_arithmetic_tests()
    !@ for s d c z i
    call run("spmm_mixes_any_operands_KK", spmm_mixes_any_operands_KK)
    call run("spmm_takes_arrays_KK", spmm_takes_arrays_KK)
    !@ end
    !@ for s d c z
    call run("spsm_solves_with_each_block_KK", spsm_solves_with_each_block_KK)
    call run("matrix_norms_cover_all_ranks_KK", matrix_norms_cover_all_ranks_KK)
    !@ end
    call run("spmm_can_skip_the_exchange", spmm_can_skip_the_exchange)
    call run("spmm_allows_a_halo_that_grew", spmm_allows_a_halo_that_grew)
    call run("a_repeated_spmm_allocates_nothing", a_repeated_spmm_allocates_nothing)
    call run("a_failed_spmm_reaches_all_ranks", a_failed_spmm_reaches_all_ranks)
  end subroutine run_mat_arithmetic_tests

  !@ for s d c z i
  !> `rows` gets the global indices of the owned rows.
  subroutine make_sample_KK(choice, dense, a, desc, rows)
    integer, intent(in) :: choice
    type(VALUE_T), intent(out) :: dense(n, n)
    type(psb_KKspmat_type), intent(inout) :: a
    type(psb_desc_type), intent(inout) :: desc
    integer(psb_lpk_), allocatable, intent(out) :: rows(:)
    class(psb_KK_base_sparse_mat), allocatable :: mold
    integer :: info

    call fill_sample(dense)
    call make_ring(desc, rows)
    rows = desc%get_global_indices()
    call make_mold(choice, mold)
    call psb_spall(a, desc, info)
    call insert_rows(dense, rows, a, desc, info)
    call psb_spasb(a, desc, info, mold=mold)
  end subroutine make_sample_KK

  function turned_KK(dense, op) result(turned)
    type(VALUE_T), intent(in) :: dense(:, :)
    character, intent(in) :: op
    type(VALUE_T) :: turned(size(dense, 1), size(dense, 1))

    turned = dense
    if (op /= "N") turned = transpose(dense)
    !@ if c z
    if (op == "C") turned = conjg(turned)
    !@ end
  end function turned_KK

  !> The vectors start too short, and so must grow.
  subroutine spmm_mixes_any_operands_KK()
    class(psb_KK_base_vect_type), allocatable :: of_x, of_y
    type(psb_desc_type) :: desc
    type(psb_KKspmat_type) :: a
    type(psb_KK_vect_type) :: x, y
    integer(psb_lpk_), allocatable :: rows(:)
    type(VALUE_T) :: dense(n, n), whole(n), wanted(n)
    integer :: choice, turn, i, info

    whole = [(i, i=1, n)]
    do choice = 0, last_mold
      call make_sample_KK(choice, dense, a, desc, rows)
      do turn = 0, 8
        call choose_mold(no_mold + turn / 3, of_x)
        call choose_mold(no_mold + mod(turn, 3), of_y)
        call x%bld(whole(rows), mold=of_x)
        call y%bld(5 * whole(rows), mold=of_y)
        i = 1 + mod(turn + choice + turn / 3, 3)
        call psb_spmm(2 * KKone, a, x, -KKone, y, desc, info, ops(i))
        call psb_spmm(KKone, a, x, KKone, y, desc, info, ops(i))
        wanted = 3 * matmul(turned_KK(dense, ops(i)), whole) - 5 * whole
        call check_values(y, wanted(rows), a%get_fmt() // ops(i))
      end do
    end do
  end subroutine spmm_mixes_any_operands_KK

  subroutine spmm_takes_arrays_KK()
    type(psb_desc_type) :: desc
    type(psb_KKspmat_type) :: a
    integer(psb_lpk_), allocatable :: rows(:)
    type(VALUE_T) :: dense(n, n), whole(n, 2), wanted(n, 2), x(2 * n + 2, 2), y(n + 1, 2), work(1)
    integer :: choice, i, info

    whole = reshape([(i, i=1, 2 * n)], shape(whole))
    do choice = 0, last_mold, 5
      call make_sample_KK(choice, dense, a, desc, rows)
      call a%set_unit(choice > 5)
      do i = 1, merge(n, 0, a%is_unit())
        dense(i, i) = dense(i, i) + 1
      end do
      do i = 1, size(ops)
        x = 99
        y = 1
        x(1:2 * size(rows):2, :) = whole(rows, :)
        wanted = matmul(turned_KK(dense, ops(i)), whole) + 1
        call psb_spmm(KKone, a, x(::2, :), KKone, y, desc, info, trans=ops(i), work=work)
        call check(all(y(:size(rows), :) == wanted(rows, :)), a%get_fmt() // ops(i))
        call psb_spmm(KKone, a, x(::2, 2), KKzero, y(:, 1), desc, info, ops(i))
        call check_values(y(:, 1), wanted(rows, 2) - 1, a%get_fmt() // ops(i))
      end do
    end do
  end subroutine spmm_takes_arrays_KK
  !@ end

  !@ for s d c z
  !> Each right-hand side is made from its solution.
  subroutine spsm_solves_with_each_block_KK()
    character, parameter :: scales(4) = ["U", "L", "R", "l"]
    type(psb_desc_type) :: desc
    type(psb_KKspmat_type) :: a, t
    type(psb_KK_vect_type) :: x, y, diag
    integer(psb_lpk_), allocatable :: rows(:)
    type(VALUE_T), allocatable :: block(:, :), z(:), d(:), b(:), wanted(:), ys(:, :)
    type(VALUE_T) :: dense(n, n)
    logical :: is_lower, is_unit
    integer :: choice, turn, i, j, info

    call make_ring(desc, rows)
    i = desc%get_local_rows()
    allocate (block(i, i), z(i), d(i), b(i), wanted(i), ys(i, 2))
    do choice = 0, last_mold
      call make_sample_KK(choice, dense, a, desc, rows)
      is_lower = btest(choice, 0)
      is_unit = btest(choice, 1)
      if (is_lower) call a%tril(t, info, diag=merge(-1, 0, is_unit))
      if (.not. is_lower) call a%triu(t, info, diag=merge(1, 0, is_unit))
      call t%set_unit(is_unit)
      block = dense(rows, rows)
      do concurrent(i=1:size(rows), j=1:size(rows))
        if (merge(j > i, j < i, is_lower)) block(i, j) = 0
        if (i == j .and. is_unit) block(i, j) = 1
      end do
      z = int(rows)
      d = 2**mod(int(rows), 2)
      call diag%bld(d)
      do turn = 1, size(scales)
        associate (op => ops(1 + mod(turn + choice, 3)), scale => scales(turn))
          b = matmul(turned_KK(block, op), z)
          if (scale == "R") b = b / d
          wanted = 2 * merge(z, d * z, scale == "U" .or. scale == "R") + z
          call x%bld(b)
          call y%bld(z)
          ys = spread(z, 2, 2)
          if (scale == "U") then
            call psb_spsm(2 * KKone, t, x, KKone, y, desc, info, op, "R", psb_none_)
            call psb_spsm(2 * KKone, t, spread(b, 2, 2), KKone, ys, desc, info, op)
          else if (scale == "l") then
            call psb_spsm(2 * KKone, t, x, KKone, y, desc, info, op, diag=diag)
            call psb_spsm(2 * KKone, t, b, KKone, ys(:, 2), desc, info, op, diag=d)
          else
            call psb_spsm(2 * KKone, t, x, KKone, y, desc, info, op, scale, diag=diag)
            call psb_spsm(2 * KKone, t, spread(b, 2, 2), KKone, ys, desc, info, op, scale, diag=d)
          end if
          call check_values(y, wanted, t%get_fmt() // op // scale)
          call check_values(ys(:, 2), wanted, t%get_fmt() // op // scale)
        end associate
      end do
    end do
    call psb_spsm(KKone, t, x, KKzero, y, desc, info, scale="U", diag=diag)
    call check_error("with a diagonal, scale is L or R", info)
    call t%set_unit(.false.)
    call t%spsm(KKone, x, KKzero, y, info)
    if (size(rows) > 0) call check_error("the diagonal is zero or missing in row 1", info)
  end subroutine spsm_solves_with_each_block_KK

  subroutine matrix_norms_cover_all_ranks_KK()
    type(psb_desc_type) :: desc
    type(psb_KKspmat_type) :: a
    integer(psb_lpk_), allocatable :: rows(:)
    type(VALUE_T) :: dense(n, n)
    type(MODULUS_T) :: norms(4)
    integer :: choice, info

    do choice = 0, last_mold, 3
      call make_sample_KK(choice, dense, a, desc, rows)
      norms(1) = psb_spnrmi(a, desc, info)
      norms(2) = psb_spnrm1(a, desc, info)
      norms(3) = psb_spnrmi(a, desc, info, global=.false.)
      norms(4) = psb_spnrm1(a, desc, info, global=.false.)
      call check_values(norms, [maxval(sum(abs(dense), 2)), maxval(sum(abs(dense), 1)), &
                                max(maxval(sum(abs(dense(rows, :)), 2)), RRzero), &
                                maxval(sum(abs(dense(rows, :)), 1))], a%get_fmt())
    end do
    call a%set_unit()
    call check_values([psb_spnrmi(a, desc, info)], norms(:1) + 1, HERE)
    if (iam == 0) call a%scal(ieee_value(RRone, ieee_quiet_nan) * KKone, info)
    call check(ieee_is_nan(psb_spnrm1(a, desc, info)), HERE)
  end subroutine matrix_norms_cover_all_ranks_KK
  !@ end

  subroutine spmm_can_skip_the_exchange()
    type(psb_desc_type) :: desc
    type(psb_dspmat_type) :: a
    type(psb_d_vect_type) :: x, y
    integer(psb_lpk_), allocatable :: rows(:), columns(:)
    real(real64), allocatable :: values(:)
    real(real64) :: dense(n, n)
    integer :: i, info

    call make_sample_d(0, dense, a, desc, rows)
    allocate (columns, source=desc%get_global_indices(owned=.false.))
    values = [(i, i=1, size(columns))]
    call x%bld(values)
    call y%bld(values * ieee_value(done, ieee_quiet_nan))
    call psb_spmm(done, a, x, dzero, y, desc, info, doswap=.false.)
    call check_values(y, matmul(dense(rows, columns), values), HERE)
    call psb_spmm(done, a, x, dzero, y, desc, info, "T", doswap=.false.)
    call check_values(y, matmul(values(:size(rows)), dense(rows, columns)), HERE)
    call x%set(real(rows, real64))
    call psb_spmm(done, a, x, dzero, y, desc, info)
    call check_values(x, real(columns, real64), "the halo of x is refreshed")
  end subroutine spmm_can_skip_the_exchange

  subroutine spmm_allows_a_halo_that_grew()
    type(psb_desc_type) :: desc
    type(psb_dspmat_type) :: a, full
    type(psb_d_vect_type) :: x, y
    integer(psb_lpk_), allocatable :: rows(:)
    real(real64) :: dense(n, n)
    integer :: info

    call make_sample_d(0, dense, a, desc, rows)
    call psb_spall(full, desc, info, bldmode=psb_matbld_remote_)
    call insert_rows(dense + 100, rows, full, desc, info)
    call psb_spasb(full, desc, info)
    call x%bld(spread(done, 1, size(rows)))
    call y%bld(spread(done, 1, desc%get_local_cols()))
    call psb_spmm(done, a, x, dzero, y, desc, info, "T")
    call check_values(y, sum(dense(:, rows), 1), HERE)
    call psb_spmm(done, a, x, dzero, y, desc, info)
    call psb_spmm(done, full, x, -done, y, desc, info)
    call check_values(y, spread(100 * n * done, 1, size(rows)), HERE)
  end subroutine spmm_allows_a_halo_that_grew

  subroutine a_repeated_spmm_allocates_nothing()
    class(psb_d_base_vect_type), allocatable :: mold
    type(psb_desc_type) :: desc
    type(psb_dspmat_type) :: a
    type(psb_d_vect_type) :: x, y
    type(spry_counters) :: before, after
    integer(psb_lpk_), allocatable :: rows(:)
    real(real64) :: dense(n, n)
    integer :: choice, step, info

    do choice = no_mold, device_mold, device_mold - no_mold
      call make_sample_d(merge(0, last_mold, choice == no_mold), dense, a, desc, rows)
      call choose_mold(choice, mold)
      call x%bld(dense(rows, 1), mold=mold)
      call y%bld(dense(rows, 1), mold=mold)
      do step = 1, 2
        call mark_transfers()
        before = counters()
        call psb_spmm(done, a, x, dzero, y, desc, info)
      end do
      after = counters()
      call check(after%host%allocations == before%host%allocations .and. &
                 after%device%allocations == before%device%allocations, HERE)
      if (np > 1) cycle
      call check_transfers(0, 0, HERE)
      call check(calls(after) == calls(before) + 1, HERE)
    end do
  contains
    integer(int64) function calls(c)
      type(spry_counters), intent(in) :: c

      calls = c%host_calls + c%native_calls + c%cusparse_calls + c%cublas_calls
    end function calls
  end subroutine a_repeated_spmm_allocates_nothing

  subroutine a_failed_spmm_reaches_all_ranks()
    type(psb_desc_type) :: desc
    type(psb_dspmat_type) :: a
    type(psb_d_vect_type) :: x, y
    integer(psb_lpk_), allocatable :: rows(:)
    real(real64) :: dense(n, n), sums(n + 1)
    integer :: i, info

    call make_sample_d(0, dense, a, desc, rows)
    call x%bld(dense(rows, 1))
    if (iam > 0) call y%bld(dense(rows, 1))
    do i = 1, 2
      call psb_spmm(done, a, x, dzero, y, desc, info, ops(i))
      call check_error("psb_spmm", info)
    end do
    if (iam == 0) call a%free()
    sums = 0
    call psb_spmm(done, a, dense(:, 1), dzero, sums, desc, info)
    call check_error(trim(merge("not been allocated  ", "on that rank's stack", iam == 0)), info)
    sums(1) = psb_spnrm1(a, desc, info)
    call check_error("psb_spnrm1", info)
  end subroutine a_failed_spmm_reaches_all_ranks

end module psb_mat_arithmetic_tests
