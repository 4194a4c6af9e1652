!> SpMV, SpMM, triangular solves and scaling on one process, for any kind and format.
module psb_mat_algebra_mod
  use psb_environment_mod
  use psb_mat_facts_mod, only: no_half
  use psb_mat_holder_mod, only: add_unit, complete, current, is_device_type, own
  use psb_mat_state_mod, only: mat_state
  use psb_mat_storage_mod, only: offer
  use psb_operand_mod, only: is_short, vect_operand, vect_parts
  implicit none
  private
  public :: is_bad_trans, multiply, multiply_parts, multiply_vect, solve, solve_vect
  public :: scale_all, scale_by

contains

  !> As `halted`, and complains unless `trans` is absent or names an op.
  logical function is_bad_trans(name, trans, op, info)
    character(*), intent(in) :: name
    character(*), intent(in), optional :: trans
    integer, intent(out) :: op, info

    op = spry_op_n
    if (.not. halted(info) .and. present(trans)) then
      select case (upper_case(trans))
      case ("N")
      case ("T")
        op = spry_op_t
      case ("C")
        op = spry_op_h
      case default
        call complain(name, "trans is N, T or C, not '" // trim(trans) // "'", info)
      end select
    end if
    is_bad_trans = info /= 0
  end function is_bad_trans

  !> x and y each have this many columns, which may be longer than the product needs.
  subroutine multiply(a, name, op, alpha, x, beta, y, columns, info)
    class(mat_state), intent(in) :: a
    character(*), intent(in) :: name
    integer, intent(in) :: op, columns
    class(*), intent(in) :: alpha, beta
    type(spry_vec), intent(in) :: x, y
    integer, intent(out) :: info
    type(spry_mat) :: matrix
    integer :: needs(2), stat

    needs = merge([a%cols, a%rows], [a%rows, a%cols], op == spry_op_n)
    call current(a, name, matrix, info)
    if (info /= 0 .or. columns == 0) return
    if (is_short(name, "x", x%size() / columns, needs(1), info)) return
    if (is_short(name, "y", y%size() / columns, needs(2), info)) return
    if (all([x%size(), y%size(), columns] == [needs, 1])) then
      call matrix%multiply(x, y, alpha, beta, op, stat=stat)
    else
      call matrix%multiply(spry_block(x, needs(1), columns, x%size() / columns), &
                           spry_block(y, needs(2), columns, y%size() / columns), alpha, beta, op, &
                           stat=stat)
    end if
    if (stat == 0 .and. a%unit) call add_leading(alpha, x, y, minval(needs), columns, stat)
    if (failed(name, stat, info)) return
  end subroutine multiply

  subroutine add_leading(alpha, x, y, rows, columns, stat)
    class(*), intent(in) :: alpha
    type(spry_vec), intent(in) :: x, y
    integer, intent(in) :: rows, columns
    integer, intent(inout) :: stat
    type(spry_vec) :: from, to
    integer :: j

    do j = 0, columns - 1
      if (stat == 0) call x%slice(1 + j * (x%size() / columns), rows, from, stat=stat)
      if (stat == 0) call y%slice(1 + j * (y%size() / columns), rows, to, stat=stat)
      if (stat == 0) call to%axpby(alpha, from, stat=stat)
    end do
  end subroutine add_leading

  !> The same on `owned` or `local` of two vectors. It runs on the device if a has a device type.
  subroutine multiply_parts(a, name, op, alpha, of_x, x, beta, of_y, y, info)
    class(mat_state), intent(in) :: a
    character(*), intent(in) :: name
    integer, intent(in) :: op
    class(*), intent(in) :: alpha, beta
    type(vect_parts), pointer, intent(in) :: of_x, of_y
    type(spry_vec), intent(in), target :: x, y
    integer, intent(out) :: info
    type(spry_vec), pointer :: from, to

    info = 0
    from => of_x%stage(name, x, is_device_type(a), info)
    to => of_y%stage(name, y, is_device_type(a), info)
    if (info == 0) call multiply(a, name, op, alpha, from, beta, to, 1, info)
    call of_y%unstage(name, to, info)
  end subroutine multiply_parts

  subroutine multiply_vect(a, alpha, x, beta, y, info, trans)
    class(mat_state), intent(in) :: a
    class(*), intent(in) :: alpha, beta
    class(vect_operand), intent(inout), target :: x, y
    integer, intent(out) :: info
    character(*), intent(in), optional :: trans
    type(vect_parts), pointer :: of_x, of_y
    integer :: op

    if (is_bad_trans("spmm", trans, op, info)) return
    of_x => x%parts("spmm", merge(a%cols, a%rows, op == spry_op_n), info, reads_only=.true.)
    of_y => y%parts("spmm", merge(a%rows, a%cols, op == spry_op_n), info)
    if (info /= 0) return
    call multiply_parts(a, "spmm", op, alpha, of_x, of_x%owned, beta, of_y, of_y%owned, info)
  end subroutine multiply_vect

  !> Solves with the leading square. x and y are as for `multiply`, and `d` may be an empty object.
  subroutine solve(a, name, op, alpha, x, beta, y, columns, d, info, scale)
    class(mat_state), intent(in) :: a
    character(*), intent(in) :: name
    class(*), intent(in) :: alpha, beta
    type(spry_vec), intent(in) :: x, y, d
    integer, intent(in) :: op, columns
    integer, intent(out) :: info
    character(*), intent(in), optional :: scale
    type(spry_mat) :: matrix
    type(spry_vec), target :: factors
    type(spry_vec), pointer :: left, right
    integer :: n, stat

    if (.not. a%triangle .or. a%half == no_half) then
      call complain(name, "the matrix needs set_triangle, and set_lower or set_upper", info, &
                    psb_err_invalid_mat_state_)
    end if
    call current(a, name, matrix, info)
    if (info /= 0 .or. columns == 0) return
    n = min(a%rows, a%cols)
    if (is_short(name, "x", x%size() / columns, n, info)) return
    if (is_short(name, "y", y%size() / columns, n, info)) return
    nullify (left, right)
    if (d%exists()) then
      if (is_short(name, "the diagonal", d%size(), n, info)) return
      call d%slice(1, n, factors, stat=stat)
      if (failed(name, stat, info)) return
      if (is_left(name, "with a diagonal, scale", scale, info)) left => factors
      if (.not. associated(left)) right => factors
      if (info /= 0) return
    end if
    call matrix%solve(a%half, spry_block(x, n, columns, x%size() / columns), &
                      spry_block(y, n, columns, y%size() / columns), alpha, beta, op, a%unit, &
                      left, right, leading_block=.true., stat=stat)
    if (failed(name, stat, info)) return
  end subroutine solve

  !> It always sets `info`.
  logical function is_left(name, what, side, info)
    character(*), intent(in) :: name, what
    character(*), intent(in), optional :: side
    integer, intent(out) :: info

    info = 0
    is_left = .true.
    if (.not. present(side)) return
    is_left = upper_case(side) == "L"
    if (.not. is_left .and. upper_case(side) /= "R") then
      call complain(name, what // " is L or R, not '" // trim(side) // "'", info)
    end if
  end function is_left

  subroutine solve_vect(a, name, alpha, x, beta, y, info, trans, scale, d)
    class(mat_state), intent(in) :: a
    character(*), intent(in) :: name
    class(*), intent(in) :: alpha, beta
    class(vect_operand), intent(inout), target :: x, y
    integer, intent(out) :: info
    character(*), intent(in), optional :: trans, scale
    class(vect_operand), intent(inout), optional, target :: d
    type(vect_parts), pointer :: of_x, of_y, of_d
    type(spry_vec), pointer :: from, to
    type(spry_vec) :: factors
    integer :: op

    if (is_bad_trans(name, trans, op, info)) return
    if (present(d)) then
      of_d => d%parts(name, min(a%rows, a%cols), info, reads_only=.true.)
      if (info == 0) call factors%share(of_d%stage(name, of_d%owned, is_device_type(a), info))
    end if
    of_x => x%parts(name, min(a%rows, a%cols), info, reads_only=.true.)
    of_y => y%parts(name, min(a%rows, a%cols), info)
    if (info /= 0) return
    from => of_x%stage(name, of_x%owned, is_device_type(a), info)
    to => of_y%stage(name, of_y%owned, is_device_type(a), info)
    if (info == 0) call solve(a, name, op, alpha, from, beta, to, 1, factors, info, scale)
    call of_y%unstage(name, to, info)
  end subroutine solve_vect

  subroutine scale_all(a, d, info)
    class(mat_state), intent(inout) :: a
    class(*), intent(in) :: d
    integer, intent(out) :: info
    integer :: stat

    call begin_scaling(a, info)
    if (info /= 0) return
    call a%matrix%scale(d, stat=stat)
    call end_scaling(a, stat, info)
  end subroutine scale_all

  subroutine scale_by(a, d, info, side)
    class(mat_state), intent(inout) :: a
    type(spry_vec), intent(in) :: d
    integer, intent(out) :: info
    character(*), intent(in), optional :: side
    type(spry_vec) :: factors
    logical :: scales_rows
    integer :: stat

    scales_rows = is_left("scal", "side", side, info)
    if (is_short("scal", "d", d%size(), merge(a%rows, a%cols, scales_rows), info)) return
    call begin_scaling(a, info)
    if (info /= 0) return
    call d%slice(1, merge(a%rows, a%cols, scales_rows), factors, stat=stat)
    if (stat == 0 .and. scales_rows) call a%matrix%scale_left(factors, stat=stat)
    if (stat == 0 .and. .not. scales_rows) call a%matrix%scale_right(factors, stat=stat)
    call end_scaling(a, stat, info)
  end subroutine scale_by

  subroutine begin_scaling(a, info)
    class(mat_state), intent(inout) :: a
    integer, intent(out) :: info
    type(spry_mat) :: matrix

    if (.not. halted(info)) call own(a, "scal", info)
    if (info == 0) call complete(a, "scal", a%matrix, info)
    if (info /= 0 .or. .not. a%unit) return
    call matrix%share(a%matrix)
    call add_unit(a, "scal", matrix, info)
    if (info /= 0) return
    call a%matrix%share(matrix)
    a%unit = .false.
  end subroutine begin_scaling

  !> The arrays are written even after a failure, since they may have gained a diagonal.
  subroutine end_scaling(a, stat, info)
    class(mat_state), intent(inout) :: a
    integer, intent(inout) :: stat
    integer, intent(out) :: info

    if (is_device_type(a) .and. stat == 0) call a%matrix%sync(stat=stat)
    call offer(a, "scal", info)
    if (info /= 0) return
    if (failed("scal", stat, info)) return
  end subroutine end_scaling

end module psb_mat_algebra_mod
