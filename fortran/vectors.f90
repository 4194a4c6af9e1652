!> Dense vectors and their arithmetic. An operation belongs to the vector that it writes.
module spry_vectors
  use spry_common
  use spry_vector_storage, only: vec_storage
  implicit none
  private
  public :: spry_vec, finish_with

  type, extends(vec_storage) :: spry_vec
  contains
    procedure :: fill, scale => scale_by, axpby, waxpby, shift, multiply_add
    procedure :: copy => copy_of, invert => invert_of, abs => abs_of, conjugate => conjugate_of
    procedure :: multiply, divide, gather, scatter
    procedure :: dot, dot_complex, sum_complex, reduce, reduce_length
    procedure :: norm1 => norm1_of, norm2 => norm2_of, norm_inf => norm_inf_of
  end type spry_vec

  !> Ends a function, whose result is NaN after an error.
  !@ interface finish_with finish_with_*

contains

  subroutine fill(x, value, stat)
    class(spry_vec), intent(in) :: x
    class(*), intent(in) :: value
    integer, intent(out), optional :: stat

    if (refuses_scalars("spry_vec_fill", stat, value)) return
    call finish(spry_vec_fill_complex(handle(x, "x"), scalar(value)), stat)
  end subroutine fill

  subroutine scale_by(x, alpha, stat)
    class(spry_vec), intent(in) :: x
    class(*), intent(in) :: alpha
    integer, intent(out), optional :: stat

    if (refuses_scalars("spry_vec_scale", stat, alpha)) return
    call finish(spry_vec_scale_complex(scalar(alpha), handle(x, "x")), stat)
  end subroutine scale_by

  !> y = alpha x + beta y, where beta is 1 by default.
  subroutine axpby(y, alpha, x, beta, stat)
    class(spry_vec), intent(in) :: y
    class(*), intent(in) :: alpha
    type(spry_vec), intent(in) :: x
    class(*), intent(in), optional :: beta
    integer, intent(out), optional :: stat

    if (refuses_scalars("spry_vec_axpby", stat, alpha, beta)) return
    call finish(spry_vec_axpby_complex(scalar(alpha), handle(x, "x"), scalar(beta, 1), &
                                       handle(y, "y")), stat)
  end subroutine axpby

  !> z = alpha x + beta y
  subroutine waxpby(z, alpha, x, beta, y, stat)
    class(spry_vec), intent(in) :: z
    class(*), intent(in) :: alpha, beta
    type(spry_vec), intent(in) :: x, y
    integer, intent(out), optional :: stat

    if (refuses_scalars("spry_vec_waxpby", stat, alpha, beta)) return
    call finish(spry_vec_waxpby_complex(scalar(alpha), handle(x, "x"), scalar(beta), &
                                        handle(y, "y"), handle(z, "z")), stat)
  end subroutine waxpby

  !> y = alpha + x
  subroutine shift(y, alpha, x, stat)
    class(spry_vec), intent(in) :: y
    class(*), intent(in) :: alpha
    type(spry_vec), intent(in) :: x
    integer, intent(out), optional :: stat

    if (refuses_scalars("spry_vec_shift", stat, alpha)) return
    call finish(spry_vec_shift_complex(scalar(alpha), handle(x, "x"), handle(y, "y")), stat)
  end subroutine shift

  !> z = alpha x y + beta z, where beta is 1 by default.
  subroutine multiply_add(z, alpha, x, y, beta, stat)
    class(spry_vec), intent(in) :: z
    class(*), intent(in) :: alpha
    type(spry_vec), intent(in) :: x, y
    class(*), intent(in), optional :: beta
    integer, intent(out), optional :: stat

    if (refuses_scalars("spry_vec_multiply_add", stat, alpha, beta)) return
    call finish(spry_vec_multiply_add_complex(scalar(alpha), handle(x, "x"), handle(y, "y"), &
                                              scalar(beta, 1), handle(z, "z")), stat)
  end subroutine multiply_add

  !@ for WHAT in copy invert abs conjugate
  subroutine WHAT_of(y, x, stat)
    class(spry_vec), intent(in) :: y
    type(spry_vec), intent(in) :: x
    integer, intent(out), optional :: stat

    call finish(spry_vec_WHAT(handle(x, "x"), handle(y, "y")), stat)
  end subroutine WHAT_of
  !@ end

  !@ for WHAT in multiply divide
  subroutine WHAT(z, x, y, stat)
    class(spry_vec), intent(in) :: z
    type(spry_vec), intent(in) :: x, y
    integer, intent(out), optional :: stat

    call finish(spry_vec_WHAT(handle(x, "x"), handle(y, "y"), handle(z, "z")), stat)
  end subroutine WHAT
  !@ end

  !@ for WHAT in gather scatter
  !> y = x(indices), and y(indices) = x
  subroutine WHAT(y, indices, x, stat)
    class(spry_vec), intent(in) :: y
    type(spry_vec), intent(in) :: indices, x
    integer, intent(out), optional :: stat

    call finish(spry_vec_WHAT(1, handle(indices, "indices"), handle(x, "x"), handle(y, "y")), stat)
  end subroutine WHAT
  !@ end

  !@ for DOT:BASIC in dot:real(real64) dot_complex:complex(real64)
  type(BASIC) function DOT(x, y, stat) result(total)
    class(spry_vec), intent(in) :: x
    type(spry_vec), intent(in) :: y
    integer, intent(out), optional :: stat
    integer :: status

    status = spry_vec_DOT(handle(x, "x"), handle(y, "y"), total)
    call finish_with(total, status, stat)
  end function DOT
  !@ end

  complex(real64) function sum_complex(x, stat) result(total)
    class(spry_vec), intent(in) :: x
    integer, intent(out), optional :: stat
    integer :: status

    status = spry_vec_sum_complex(handle(x, "x"), total)
    call finish_with(total, status, stat)
  end function sum_complex

  !@ for WHAT in norm1 norm2 norm_inf
  real(real64) function WHAT_of(x, stat) result(norm)
    class(spry_vec), intent(in) :: x
    integer, intent(out), optional :: stat
    integer :: status

    status = spry_vec_WHAT(handle(x, "x"), norm)
    call finish_with(norm, status, stat)
  end function WHAT_of
  !@ end

  real(real64) function reduce(x, reduction, stat) result(value)
    class(spry_vec), intent(in) :: x
    integer, intent(in) :: reduction
    integer, intent(out), optional :: stat
    integer :: status

    status = spry_vec_reduce(reduction, handle(x, "x"), value)
    call finish_with(value, status, stat)
  end function reduce

  real(real64) function reduce_length(x, y, z, reduction, stat) result(value)
    class(spry_vec), intent(in) :: x
    type(spry_vec), intent(in) :: y, z
    integer, intent(in) :: reduction
    integer, intent(out), optional :: stat
    integer :: status

    status = spry_vec_reduce_length(reduction, handle(x, "x"), handle(y, "y"), handle(z, "z"), &
                                    value)
    call finish_with(value, status, stat)
  end function reduce_length

  !@ for d z
  subroutine finish_with_KK(value, status, stat)
    type(VALUE_T), intent(inout) :: value
    integer, intent(in) :: status
    integer, intent(out), optional :: stat

    if (status /= spry_ok) value = transfer([-1_int64, -1_int64], value)
    call finish(status, stat)
  end subroutine finish_with_KK
  !@ end

end module spry_vectors
