!> Arithmetic on the rows that a descriptor gives this rank. Ghosts are left as they are.
module psb_vect_blas_mod
  use, intrinsic :: ieee_arithmetic, only: ieee_is_finite
  use psb_desc_mod, only: lacks_rows, psb_desc_type
  use psb_environment_mod
  use psb_halo_mod, only: withdraws
  use psb_operand_mod, only: array_operand, c_of, d_of, is_short, reduced, s_of, vect_operand, &
                             vect_parts, z_of
  use psb_vect_mod
  implicit none
  private
  public :: psb_geaxpby, psb_upd_xyz, psb_gemlt, psb_gediv, psb_geinv, psb_geabs, psb_geaddconst
  public :: psb_gedot, psb_genrm2, psb_geamax, psb_geasum, psb_norm2, psb_normi, psb_norm1

  !@ interface psb_geaxpby axpby_*
  !@ interface psb_gemlt mlt_*
  !@ interface psb_gediv div_*
  !@ for NAME in upd_xyz geinv geabs geaddconst
  !@ interface psb_NAME NAME
  !@ end
  !@ for NAME:NORM in gedot:dot genrm2:nrm2 norm2:nrm2 geamax:amax normi:amax
  !@ & geasum:asum norm1:asum
  !@ interface psb_NAME NORM_*
  !@ end

contains

  subroutine axpby_in_place(alpha, x, beta, y, desc_a, info)
    class(*), intent(in) :: alpha, beta
    class(vect_operand), intent(inout), target :: x, y
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info

    if (lacks_rows("psb_geaxpby", desc_a, info)) return
    call y%axpby(desc_a%get_local_rows(), alpha, x, beta, info)
  end subroutine axpby_in_place

  subroutine axpby_into(alpha, x, beta, y, z, desc_a, info)
    class(*), intent(in) :: alpha, beta
    class(vect_operand), intent(inout), target :: x, y, z
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info

    if (lacks_rows("psb_geaxpby", desc_a, info)) return
    call z%axpby(desc_a%get_local_rows(), alpha, x, beta, y, info)
  end subroutine axpby_into

  subroutine upd_xyz(alpha, beta, gamma, delta, x, y, z, desc_a, info)
    class(*), intent(in) :: alpha, beta, gamma, delta
    class(vect_operand), intent(inout), target :: x, y, z
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info

    if (lacks_rows("psb_upd_xyz", desc_a, info)) return
    call z%upd_xyz(desc_a%get_local_rows(), alpha, beta, gamma, delta, x, y, info)
  end subroutine upd_xyz

  subroutine mlt_in_place(x, y, desc_a, info)
    class(vect_operand), intent(inout), target :: x, y
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info

    call mlt_into(1, x, y, 0, y, desc_a, info)
  end subroutine mlt_in_place

  subroutine mlt_into(alpha, x, y, beta, z, desc_a, info, conjgx, conjgy)
    class(*), intent(in) :: alpha, beta
    class(vect_operand), intent(inout), target :: x, y, z
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    character(*), intent(in), optional :: conjgx, conjgy

    if (lacks_rows("psb_gemlt", desc_a, info)) return
    call z%mlt(alpha, x, y, beta, info, conjgx, conjgy, desc_a%get_local_rows())
  end subroutine mlt_into

  subroutine div_in_place(x, y, desc_a, info, flag)
    class(vect_operand), intent(inout), target :: x, y
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    logical, intent(in), optional :: flag

    call div_into(x, y, x, desc_a, info, flag)
  end subroutine div_in_place

  subroutine div_into(x, y, z, desc_a, info, flag)
    class(vect_operand), intent(inout), target :: x, y, z
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    logical, intent(in), optional :: flag
    type(vect_parts), pointer :: of_x, of_y, of_z
    integer :: stat

    if (lacks_rows("psb_gediv", desc_a, info)) return
    of_x => x%parts("psb_gediv", desc_a%get_local_rows(), info, reads_only=.true.)
    of_y => y%parts("psb_gediv", desc_a%get_local_rows(), info, reads_only=.true.)
    of_z => z%parts("psb_gediv", desc_a%get_local_rows(), info)
    if (info == 0 .and. is_set(flag)) call require_divisors("psb_gediv", of_y%owned, info)
    if (info /= 0) return
    call of_z%owned%divide(of_x%owned, of_y%owned, stat=stat)
    if (failed("psb_gediv", stat, info)) return
  end subroutine div_into

  subroutine geinv(x, y, desc_a, info, flag)
    class(vect_operand), intent(inout), target :: x, y
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    logical, intent(in), optional :: flag
    type(vect_parts), pointer :: of_x, of_y
    integer :: stat

    if (lacks_rows("psb_geinv", desc_a, info)) return
    of_x => x%parts("psb_geinv", desc_a%get_local_rows(), info, reads_only=.true.)
    of_y => y%parts("psb_geinv", desc_a%get_local_rows(), info)
    if (info == 0 .and. is_set(flag)) call require_divisors("psb_geinv", of_x%owned, info)
    if (info /= 0) return
    call of_y%owned%invert(of_x%owned, stat=stat)
    if (failed("psb_geinv", stat, info)) return
  end subroutine geinv

  subroutine require_divisors(name, x, info)
    character(*), intent(in) :: name
    type(spry_vec), intent(in) :: x
    integer, intent(out) :: info
    type(spry_vec) :: inverse
    real(real64) :: largest
    integer :: stat

    call x%clone(inverse, stat=stat)
    if (stat == 0) call inverse%invert(x, stat=stat)
    if (stat == 0) largest = inverse%norm_inf(stat=stat)
    if (failed(name, stat, info)) return
    if (.not. ieee_is_finite(largest)) call complain(name, "a divisor is zero or NaN", info)
  end subroutine require_divisors

  subroutine geabs(x, y, desc_a, info)
    class(vect_operand), intent(inout), target :: x, y
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info

    if (.not. lacks_rows("psb_geabs", desc_a, info)) call x%absval(y, desc_a%get_local_rows(), info)
  end subroutine geabs

  subroutine geaddconst(x, b, z, desc_a, info)
    class(vect_operand), intent(inout), target :: x, z
    class(*), intent(in) :: b
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    type(vect_parts), pointer :: of_x, of_z
    integer :: stat

    if (lacks_rows("psb_geaddconst", desc_a, info)) return
    of_x => x%parts("psb_geaddconst", desc_a%get_local_rows(), info, reads_only=.true.)
    of_z => z%parts("psb_geaddconst", desc_a%get_local_rows(), info)
    if (info /= 0) return
    call of_z%owned%shift(b, of_x%owned, stat=stat)
    if (failed("psb_geaddconst", stat, info)) return
  end subroutine geaddconst

  complex(real64) function over_rows(name, x, desc, info, global, y)
    character(*), intent(in) :: name
    class(vect_operand), intent(inout), target :: x
    type(psb_desc_type), intent(in) :: desc
    integer, intent(out) :: info
    logical, intent(in), optional :: global
    class(vect_operand), intent(inout), target, optional :: y
    type(vect_parts), pointer :: ready
    logical :: is_global

    is_global = desc%is_spread
    if (present(global)) is_global = is_global .and. global
    if (lacks_rows("psb_ge" // name, desc, info)) continue
    if (is_global) then
      ready => x%parts(name, desc%get_local_rows(), info, reads_only=.true.)
      if (present(y)) ready => y%parts(name, desc%get_local_rows(), info, reads_only=.true.)
      if (withdraws("psb_ge" // name, desc, info)) continue
      over_rows = reduced(name, x, desc%get_local_rows(), info, y, desc%partition)
    else
      over_rows = reduced(name, x, desc%get_local_rows(), info, y)
    end if
  end function over_rows

  !> The column that a reduction takes: the first by default, and 0 after a complaint.
  integer function column_of(name, count, number) result(column)
    character(*), intent(in) :: name
    integer, intent(in) :: count
    integer, intent(in), optional :: number

    column = given_or(1, number)
    if (column >= 1 .and. column <= count) return
    call complain(name, "there is no column " // decimal(column) // " among " // decimal(count))
    column = 0
  end function column_of

  !@ for s d c z
  subroutine axpby_array_KK(alpha, x, beta, y, desc_a, info)
    type(VALUE_T), intent(in) :: alpha, beta
    type(VALUE_T), intent(in), contiguous, target :: x(:)
    type(VALUE_T), intent(inout), contiguous, target :: y(:)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    type(array_operand) :: of_x, of_y

    call of_x%wrap("psb_geaxpby", x)
    call of_y%wrap("psb_geaxpby", y)
    call axpby_in_place(alpha, of_x, beta, of_y, desc_a, info)
  end subroutine axpby_array_KK

  subroutine axpby_array_into_KK(alpha, x, beta, y, z, desc_a, info)
    type(VALUE_T), intent(in) :: alpha, beta
    type(VALUE_T), intent(in), contiguous, target :: x(:), y(:)
    type(VALUE_T), intent(inout), contiguous, target :: z(:)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    type(array_operand) :: of_x, of_y, of_z

    call of_x%wrap("psb_geaxpby", x)
    call of_y%wrap("psb_geaxpby", y)
    call of_z%wrap("psb_geaxpby", z)
    call axpby_into(alpha, of_x, beta, of_y, of_z, desc_a, info)
  end subroutine axpby_array_into_KK

  subroutine axpby_columns_KK(alpha, x, beta, y, desc_a, info)
    type(VALUE_T), intent(in) :: alpha, beta
    type(VALUE_T), intent(in), contiguous :: x(:, :)
    type(VALUE_T), intent(inout), contiguous :: y(:, :)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    integer :: j

    if (is_short("psb_geaxpby", "a row of y", size(y, 2), size(x, 2), info)) return
    do j = 1, size(x, 2)
      if (info == 0) call axpby_array_KK(alpha, x(:, j), beta, y(:, j), desc_a, info)
    end do
  end subroutine axpby_columns_KK

  type(VALUE_T) function dot_vector_KK(x, y, desc_a, info, global) result(dot)
    type(psb_KK_vect_type), intent(inout), target :: x, y
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    logical, intent(in), optional :: global

    dot = KK_of(over_rows("dot", x, desc_a, info, global, y))
  end function dot_vector_KK

  type(VALUE_T) function dot_array_KK(x, y, desc_a, info, global) result(dot)
    type(VALUE_T), intent(in), contiguous, target :: x(:), y(:)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    logical, intent(in), optional :: global
    type(array_operand) :: of_x, of_y

    call of_x%wrap("psb_gedot", x)
    call of_y%wrap("psb_gedot", y)
    dot = KK_of(over_rows("dot", of_x, desc_a, info, global, of_y))
  end function dot_array_KK

  type(VALUE_T) function dot_column_KK(x, y, desc_a, info, global, jx, jy) result(dot)
    type(VALUE_T), intent(in), contiguous :: x(:, :), y(:, :)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    logical, intent(in), optional :: global
    integer, intent(in), optional :: jx, jy
    type(VALUE_T) :: nothing(0)
    integer :: i, j

    i = column_of("psb_gedot", size(x, 2), jx)
    j = column_of("psb_gedot", size(y, 2), jy)
    if (min(i, j) > 0) then
      dot = dot_array_KK(x(:, i), y(:, j), desc_a, info, global)
    else
      dot = dot_array_KK(nothing, nothing, desc_a, info, global)
    end if
  end function dot_column_KK

  !> The 2-norm of the elements' products with their weights.
  real(VALUE_KIND) function nrm2_weighted_KK(x, w, desc_a, info, global, aux) result(norm)
    type(psb_KK_vect_type), intent(inout) :: x, w
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    logical, intent(in), optional :: global
    type(psb_KK_vect_type), intent(inout), optional :: aux
    type(psb_KK_vect_type) :: products

    call x%clone(products, info)
    if (info == 0) call mlt_in_place(w, products, desc_a, info)
    norm = nrm2_vector_KK(products, desc_a, info, global)
  end function nrm2_weighted_KK

  !@ for NORM in nrm2 amax asum
  real(VALUE_KIND) function NORM_vector_KK(x, desc_a, info, global) result(norm)
    type(psb_KK_vect_type), intent(inout) :: x
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    logical, intent(in), optional :: global

    norm = RR_of(over_rows("NORM", x, desc_a, info, global))
  end function NORM_vector_KK

  real(VALUE_KIND) function NORM_array_KK(x, desc_a, info, global) result(norm)
    type(VALUE_T), intent(in), contiguous, target :: x(:)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    logical, intent(in), optional :: global
    type(array_operand) :: of_x

    call of_x%wrap("psb_geNORM", x)
    norm = RR_of(over_rows("NORM", of_x, desc_a, info, global))
  end function NORM_array_KK

  real(VALUE_KIND) function NORM_column_KK(x, desc_a, info, global, jx) result(norm)
    type(VALUE_T), intent(in), contiguous :: x(:, :)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    logical, intent(in), optional :: global
    integer, intent(in), optional :: jx
    type(VALUE_T) :: nothing(0)
    integer :: j

    j = column_of("psb_geNORM", size(x, 2), jx)
    if (j > 0) then
      norm = NORM_array_KK(x(:, j), desc_a, info, global)
    else
      norm = NORM_array_KK(nothing, desc_a, info, global)
    end if
  end function NORM_column_KK
  !@ end
  !@ end

end module psb_vect_blas_mod
