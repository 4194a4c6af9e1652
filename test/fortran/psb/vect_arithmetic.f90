!> Arithmetic on vectors with every mix of molds, and on plain arrays, against Fortran's own.
module psb_vect_arithmetic_tests
  use, intrinsic :: ieee_arithmetic, only: ieee_quiet_nan, ieee_value
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use harness, only: check, run
  use psb_base_mod
  use psb_fixture, only: check_error, ctxt
  use psb_vect_fixture, only: check_transfers, check_values, choose_mold, device_mold, make_ring, &
                              mark_transfers, no_mold, ring_size
  implicit none
  private
  public :: run_vect_arithmetic_tests

contains

  subroutine run_vect_arithmetic_tests()
    !@ for s d c z
    call run("vector_arithmetic_with_any_molds_KK", with_any_molds_KK)
    call run("arithmetic_on_plain_arrays_KK", on_plain_arrays_KK)
    !@ end
    call run("vector_norms_keep_their_range_over_ranks", range_of_norms)
    call run("vector_operands_must_suit_each_other", bad_operands)
  end subroutine run_vect_arithmetic_tests

  !@ for s d c z
  elemental type(VALUE_T) function sample_KK(row, shift) result(sample)
    integer(psb_lpk_), intent(in) :: row
    integer, intent(in) :: shift

    !@ if s d
    sample = real(2 * row + shift, VALUE_KIND)
    !@ else
    sample = cmplx(2 * row + shift, 3 - row, VALUE_KIND)
    !@ end
  end function sample_KK

  subroutine with_any_molds_KK()
    type(psb_desc_type) :: desc
    class(psb_KK_base_vect_type), allocatable :: mold, other_mold
    integer(psb_lpk_), allocatable :: rows(:)
    integer :: choice, other

    call make_ring(desc, rows)
    do choice = no_mold, device_mold
      do other = no_mold, device_mold
        call choose_mold(choice, mold)
        call choose_mold(other, other_mold)
        call compare_KK(desc, sample_KK(rows, -7), sample_KK(rows, 1), mold, other_mold)
      end do
    end do
  end subroutine with_any_molds_KK

  subroutine compare_KK(desc, a, b, mold, other_mold)
    type(psb_desc_type), intent(in) :: desc
    type(VALUE_T), intent(in) :: a(:), b(:)
    class(psb_KK_base_vect_type), intent(in), optional :: mold, other_mold
    type(psb_KK_vect_type) :: x, y, z
    type(VALUE_T) :: alpha, beta, whole_a(ring_size), whole_b(ring_size)
    integer(psb_lpk_) :: i
    integer :: n, info

    n = desc%get_local_rows()
    alpha = sample_KK(lone, 1)
    beta = sample_KK(lone, -4)
    whole_a = sample_KK([(i, i=1, ring_size)], -7)
    whole_b = sample_KK([(i, i=1, ring_size)], 1)
    call x%bld(a, mold)
    call y%bld(b, other_mold)
    call z%bld(a(:n) * ieee_value(RRone, ieee_quiet_nan), mold)

    call check_values([psb_gedot(x, y, desc, info)], [dot_product(whole_a, whole_b)], HERE)
    call check_values([psb_gedot(x, y, desc, info, .false.)], [dot_product(a(:n), b(:n))], HERE)
    call check_values([x%dot(n, y)], [dot_product(a(:n), b(:n))], HERE)
    call check_values([psb_genrm2(x, desc, info)], [norm2(abs(whole_a))], HERE)
    call check_values([psb_geamax(x, desc, info)], [maxval(abs(whole_a))], HERE)
    call check_values([psb_geasum(x, desc, info)], [sum(abs(whole_a))], HERE)
    call check_values([psb_norm2(x, desc, info, global=.false.)], [norm2(abs(a(:n)))], HERE)

    call psb_geaxpby(alpha, x, KKzero, z, desc, info)
    call check_values(z, alpha * a(:n), HERE)
    call psb_geaxpby(alpha, x, beta, y, z, desc, info)
    call check_values(z, alpha * a(:n) + beta * b(:n), HERE)
    call psb_geaddconst(x, alpha, z, desc, info)
    call psb_gemlt(alpha, x, y, beta, z, desc, info)
    call check_values(z, alpha * a(:n) * b(:n) + beta * (a(:n) + alpha), HERE)
    call psb_gemlt(KKone, x, y, KKzero, z, desc, info, conjgx="c", conjgy="N")
    call check_values(z, [(dot_product(a(i:i), b(i:i)), i=1, n)], HERE)
    call psb_gediv(x, y, z, desc, info)
    call check_values(z, a(:n) / b(:n), HERE)
    call psb_geinv(y, z, desc, info)
    call check_values(z, 1 / b(:n), HERE)
    call psb_geabs(x, z, desc, info)
    call check_values(z, KKone * abs(a(:n)), HERE)

    call z%set(a)
    call psb_upd_xyz(alpha, beta, 2 * KKone, -KKone, x, y, z, desc, info)
    call check_values(y, [alpha * a(:n) + beta * b(:n), b(n + 1:)], HERE)
    call check_values(z, 2 * (alpha * a(:n) + beta * b(:n)) - a(:n), HERE)
    call y%set(b)
    call psb_gemlt(x, y, desc, info)
    call check_values(y, [a(:n) * b(:n), b(n + 1:)], HERE)
    call psb_gediv(y, x, desc, info)
    call y%mlt(x, info)
    call y%absval()
    call check_values(y, KKone * abs(a * b), HERE)
    call check_values(x, a, HERE)
  end subroutine compare_KK

  subroutine on_plain_arrays_KK()
    type(psb_desc_type) :: desc
    integer(psb_lpk_), allocatable :: rows(:)
    type(VALUE_T), allocatable :: a(:, :), b(:, :), c(:, :)
    type(VALUE_T) :: whole(ring_size)
    integer(psb_lpk_) :: i
    integer :: n, info

    call make_ring(desc, rows)
    n = desc%get_local_rows()
    whole = sample_KK([(i, i=1, ring_size)], 0)
    allocate (a(2, n), b(n, 2), c(2, n))
    a(1, :) = whole(rows(:n))
    a(2, :) = 2 * a(1, :)
    b(:, :) = transpose(a)
    c(:, :) = 0
    call mark_transfers()
    call check_values([psb_gedot(a(1, :), a(2, :), desc, info)], [2 * dot_product(whole, whole)], &
                      HERE)
    call check_values([psb_gedot(b, b, desc, info, jy=2)], [2 * dot_product(whole, whole)], HERE)
    call check_values([psb_norm1(a(2, :), desc, info)], [2 * sum(abs(whole))], HERE)
    call check_values([psb_normi(b, desc, info)], [maxval(abs(whole))], HERE)
    call check_values([psb_norm2(b, desc, info, jx=2)], [2 * norm2(abs(whole))], HERE)
    call psb_geaxpby(KKone, a(1, :), KKone, a(2, :), c(2, :), desc, info)
    call psb_geaxpby(-KKone, a(1, :), KKone, c(2, :), desc, info)
    call check_values([c(1, :), c(2, :)], [0 * a(1, :), a(2, :)], HERE)
    call psb_geaxpby(KKone, transpose(a), 2 * KKone, b, desc, info)
    call check_values([b], [3 * transpose(a)], HERE)
    call check_transfers(0, 0, HERE)
    call check(.not. psb_geasum(b, desc, info, jx=3) >= 0, HERE)
    call check_error("there is no column 3 among 2", info)
  end subroutine on_plain_arrays_KK
  !@ end

  subroutine range_of_norms()
    type(psb_desc_type) :: desc
    type(psb_d_vect_type) :: x
    integer(psb_lpk_), allocatable :: rows(:)
    integer :: info

    call make_ring(desc, rows)
    call x%bld(spread(1e300_psb_dpk_, 1, size(rows)))
    call check_values([psb_genrm2(x, desc, info)], [1e300_psb_dpk_ * sqrt(ring_size * done)], HERE)
  end subroutine range_of_norms

  subroutine bad_operands()
    type(psb_desc_type) :: desc, unmade
    type(psb_d_vect_type) :: x, short, empty
    type(psb_s_vect_type) :: single
    integer :: info

    call psb_cdall(ctxt, desc, info, nl=2)
    call x%bld([1, 2] * done)
    call short%bld(1)
    call single%bld(2)
    call psb_geaxpby(done, short, done, x, desc, info)
    call check_error("a vector has 1 elements where 2", info, psb_err_invalid_vect_state_)
    call psb_upd_xyz(done, done, done, done, x, x, short, desc, info)
    call check_error("z has 1 elements where 2", info)
    call psb_geinv(empty, x, desc, info)
    call check_error("has not been allocated", info)
    call psb_gemlt(single, x, desc, info)
    call check_error("has type f64 where f32 is needed", info)
    call psb_gemlt(done, x, x, done, x, desc, info, conjgy="yes")
    call check_error("not 'yes'", info)
    call psb_geabs(x, x, unmade, info)
    call check_error("has not been through psb_cdall", info, psb_err_invalid_cd_state_)
    call check_values(x, [1, 2] * done, HERE)
  end subroutine bad_operands

end module psb_vect_arithmetic_tests
