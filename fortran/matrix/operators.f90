! Matrices with no entries: callbacks and preconditioners.

!@ for FROM in plain object
!> An object needs the attribute target or pointer, and must outlive the operator.
subroutine from_FROM(a, ctx, rows, cols, apply, type, stat)
  class(spry_mat), intent(inout) :: a
  type(spry_context), intent(in) :: ctx
  class(*), intent(in) :: rows, cols
  !@ if plain
  procedure(spry_apply) :: apply
  !@ else
  class(spry_operator), intent(inout), target :: apply
  !@ end
  class(*), intent(in), optional :: type
  integer, intent(out), optional :: stat
  type(operator_call), pointer :: user
  type(outcome) :: made

  allocate (user)
  user%FROM => apply
  made = mat_from_callback(handle(ctx, "ctx"), type_tag(type, spry_f64), whole(rows, "rows"), &
                           whole(cols, "cols"), c_funloc(call_operator), c_loc(user))
  call adopt_operator(a, made, user, stat)
end subroutine from_FROM

subroutine from_FROM_on(a, rows, apply, cols, type, stat)
  class(spry_mat), intent(inout) :: a
  type(spry_partition), intent(in) :: rows
  !@ if plain
  procedure(spry_apply) :: apply
  !@ else
  class(spry_operator), intent(inout), target :: apply
  !@ end
  type(spry_partition), intent(in), optional :: cols
  class(*), intent(in), optional :: type
  integer, intent(out), optional :: stat
  type(operator_call), pointer :: user
  type(c_ptr) :: columns
  type(outcome) :: made

  columns = handle(cols, "cols")
  allocate (user)
  user%FROM => apply
  made = mat_from_callback_on(handle(rows, "rows"), columns, vetted(type_tag(type, spry_f64)), &
                              c_funloc(call_operator), c_loc(user))
  call adopt_operator(a, made, user, stat)
end subroutine from_FROM_on
!@ end

subroutine adopt_operator(a, made, user, stat)
  class(spry_mat), intent(inout) :: a
  type(outcome), intent(in) :: made
  type(operator_call), pointer, intent(inout) :: user
  integer, intent(out), optional :: stat

  call adopt(a, made, stat)
  if (made%status == spry_ok) call attach(a, user)
  if (made%status /= spry_ok) deallocate (user)
end subroutine adopt_operator

subroutine from_local(a, local, halo, stat)
  class(spry_mat), intent(inout) :: a
  type(spry_mat), intent(in) :: local
  type(spry_halo), intent(in) :: halo
  integer, intent(out), optional :: stat

  call adopt(a, mat_from_local(handle(local, "local"), handle(halo, "the halo")), stat, uses=local)
end subroutine from_local

!> Makes M approximate the inverse of A.
subroutine create_precond(m, a, options, stat)
  class(spry_mat), intent(inout) :: m
  type(spry_mat), intent(in) :: a
  class(*), intent(in), optional :: options
  integer, intent(out), optional :: stat

  call adopt(m, precond_create(handle(a, "A"), option_text(options)), stat, uses=a)
end subroutine create_precond

subroutine update_precond(m, stat)
  class(spry_mat), intent(in) :: m
  integer, intent(out), optional :: stat

  call finish(spry_precond_update(handle(m, "M")), stat)
end subroutine update_precond

subroutine freeze_precond(m, stat)
  class(spry_mat), intent(in) :: m
  integer, intent(out), optional :: stat
  integer :: status

  status = spry_precond_freeze(handle(m, "M"))
  call finish(status, stat)
  if (status == spry_ok) call keep_nothing(m)
end subroutine freeze_precond

!@ for WHAT in summary hierarchy
function precond_WHAT(m) result(text)
  class(spry_mat), intent(in) :: m
  character(:), allocatable :: text

  text = from_c(spry_precond_WHAT(handle_or_stop(m, "spry_precond_WHAT")))
end function precond_WHAT
!@ end

integer function precond_levels(m)
  class(spry_mat), intent(in) :: m

  precond_levels = int(spry_precond_level_count(handle_or_stop(m, "spry_precond_level_count")))
end function precond_levels

!> The array starts at 0, as the printed hierarchy does.
subroutine get_precond_levels(m, levels)
  class(spry_mat), intent(in) :: m
  type(raw_level), allocatable, intent(out) :: levels(:)
  integer(int64) :: k

  allocate (levels(0:m%precond_levels() - 1))
  do k = 0, size(levels) - 1
    call finish(spry_precond_level_describe(m%c_handle(), k, levels(k)))
  end do
end subroutine get_precond_levels
