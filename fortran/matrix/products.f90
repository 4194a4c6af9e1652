! SpMV, SpMM and triangular solves, on vectors, blocks, and arrays of one or two dimensions. By
! default alpha is 1, beta is 0 and op is N.

!@ for ON in vec block
!> y = alpha op(A) x + beta y
subroutine multiply_ON(a, x, y, alpha, beta, op, stat)
  class(spry_mat), intent(in) :: a
  type(spry_ON), intent(in) :: x, y
  class(*), intent(in), optional :: alpha, beta, op
  integer, intent(out), optional :: stat

  !@ if vec
  call finish(spry_spmv_complex(product_op(op, alpha, beta), scalar(alpha, 1), handle(a, "A"), &
                                handle(x, "x"), scalar(beta), handle(y, "y")), stat)
  !@ else
  call multiply_blocks(a, raw(x, "X"), raw(y, "Y"), alpha, beta, op, stat)
  !@ end
end subroutine multiply_ON

!> y = alpha left op(T)^-1 right x + beta y, where T is that half of A.
subroutine solve_ON(a, half, x, y, alpha, beta, op, unit, left, right, leading_block, stat)
  class(spry_mat), intent(in) :: a
  integer, intent(in) :: half
  type(spry_ON), intent(in) :: x, y
  class(*), intent(in), optional :: alpha, beta, op
  logical, intent(in), optional :: unit, leading_block
  type(spry_vec), intent(in), optional :: left, right
  integer, intent(out), optional :: stat
  type(raw_triangle) :: t

  t = triangle_of(half, unit, left, right, leading_block)
  !@ if vec
  call finish(spry_trsv_complex(product_op(op, alpha, beta), scalar(alpha, 1), handle(a, "A"), &
                                t, handle(x, "x"), scalar(beta), handle(y, "y")), stat)
  !@ else
  call solve_blocks(a, t, raw(x, "X"), raw(y, "Y"), alpha, beta, op, stat)
  !@ end
end subroutine solve_ON
!@ end

!@ for s d c z i
!@ for RANK in 1 2
subroutine multiply_KKRANK(a, x, y, alpha, beta, op, stat)
  class(spry_mat), intent(in) :: a
  type(VALUE_T), intent(in), contiguous :: x(DIMS_RANK)
  type(VALUE_T), intent(inout), contiguous, target :: y(DIMS_RANK)
  class(*), intent(in), optional :: alpha, beta, op
  integer, intent(out), optional :: stat

  call require_mat_type(a, VALUE_TAG)
  call multiply_blocks(a, array_block(address_of(x), shape(x, int64)), &
                       array_block(c_loc(y), shape(y, int64)), alpha, beta, op, stat)
end subroutine multiply_KKRANK

subroutine solve_KKRANK(a, half, x, y, alpha, beta, op, unit, left, right, leading_block, stat)
  class(spry_mat), intent(in) :: a
  integer, intent(in) :: half
  type(VALUE_T), intent(in), contiguous :: x(DIMS_RANK)
  type(VALUE_T), intent(inout), contiguous, target :: y(DIMS_RANK)
  class(*), intent(in), optional :: alpha, beta, op
  logical, intent(in), optional :: unit, leading_block
  type(spry_vec), intent(in), optional :: left, right
  integer, intent(out), optional :: stat

  call require_mat_type(a, VALUE_TAG)
  call solve_blocks(a, triangle_of(half, unit, left, right, leading_block), &
                    array_block(address_of(x), shape(x, int64)), &
                    array_block(c_loc(y), shape(y, int64)), alpha, beta, op, stat)
end subroutine solve_KKRANK
!@ end
!@ end

subroutine multiply_blocks(a, x, y, alpha, beta, op, stat)
  class(spry_mat), intent(in) :: a
  type(raw_block), intent(in) :: x, y
  class(*), intent(in), optional :: alpha, beta, op
  integer, intent(out), optional :: stat

  call finish(spry_spmm_complex(product_op(op, alpha, beta), scalar(alpha, 1), handle(a, "A"), &
                                x, scalar(beta), y), stat)
end subroutine multiply_blocks

subroutine solve_blocks(a, t, x, y, alpha, beta, op, stat)
  class(spry_mat), intent(in) :: a
  type(raw_triangle), intent(in) :: t
  type(raw_block), intent(in) :: x, y
  class(*), intent(in), optional :: alpha, beta, op
  integer, intent(out), optional :: stat

  call finish(spry_trsm_complex(product_op(op, alpha, beta), scalar(alpha, 1), handle(a, "A"), &
                                t, x, scalar(beta), y), stat)
end subroutine solve_blocks

type(raw_triangle) function triangle_of(half, unit, left, right, leading_block) result(t)
  integer, intent(in) :: half
  logical, intent(in), optional :: unit, leading_block
  type(spry_vec), intent(in), optional :: left, right

  t = raw_triangle(half=half)
  if (present(unit)) t%unit_diagonal = merge(1, 0, unit)
  if (present(left)) t%left = handle(left, "left")
  if (present(right)) t%right = handle(right, "right")
  if (present(leading_block)) t%leading_block = merge(1, 0, leading_block)
end function triangle_of

subroutine prepare(a, op, stat)
  class(spry_mat), intent(in) :: a
  class(*), intent(in), optional :: op
  integer, intent(out), optional :: stat

  call finish(spry_mat_prepare(op_tag(op), handle(a, "A")), stat)
end subroutine prepare

subroutine prepare_solve(a, half, op, unit, leading_block, stat)
  class(spry_mat), intent(in) :: a
  integer, intent(in) :: half
  class(*), intent(in), optional :: op
  logical, intent(in), optional :: unit, leading_block
  integer, intent(out), optional :: stat

  call finish(spry_mat_prepare_solve(op_tag(op), handle(a, "A"), &
                                     triangle_of(half, unit, leading_block=leading_block)), stat)
end subroutine prepare_solve

function plan(a)
  class(spry_mat), intent(in) :: a
  character(:), allocatable :: plan

  plan = from_c(spry_mat_plan(handle_or_stop(a, "spry_mat_plan")))
end function plan
