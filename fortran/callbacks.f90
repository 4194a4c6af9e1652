!> Operators and monitors of the user's: a procedure, or an object of a type that extends ours.
module spry_callbacks
  use spry_common
  use spry_vectors, only: spry_vec
  implicit none
  private
  public :: spry_operator, spry_apply, spry_monitor, spry_watch, spry_progress
  public :: operator_call, call_operator, monitor_call, call_monitor

  type, abstract :: spry_operator
  contains
    procedure(apply_method), deferred :: apply
  end type spry_operator

  type, abstract :: spry_monitor
  contains
    procedure(watch_method), deferred :: watch
  end type spry_monitor

  type :: spry_progress
    integer :: column
    integer(int64) :: iteration
    real(real64) :: residual !< The recurrence's, over |b|.
  end type spry_progress

  abstract interface
    !> Sets all of y to op(A) x, and stat to spry_ok or an error.
    subroutine spry_apply(op, x, y, stat)
      import :: spry_vec
      implicit none
      integer, intent(in) :: op
      type(spry_vec), intent(in) :: x
      type(spry_vec), intent(inout) :: y
      integer, intent(out) :: stat
    end subroutine spry_apply

    subroutine apply_method(self, op, x, y, stat)
      import :: spry_operator, spry_vec
      implicit none
      class(spry_operator), intent(inout) :: self
      integer, intent(in) :: op
      type(spry_vec), intent(in) :: x
      type(spry_vec), intent(inout) :: y
      integer, intent(out) :: stat
    end subroutine apply_method

    !> Returns whether to stop the solve.
    logical function spry_watch(progress)
      import :: spry_progress
      implicit none
      type(spry_progress), intent(in) :: progress
    end function spry_watch

    logical function watch_method(self, progress)
      import :: spry_monitor, spry_progress
      implicit none
      class(spry_monitor), intent(inout) :: self
      type(spry_progress), intent(in) :: progress
    end function watch_method
  end interface

  !> What C's `data` points to. The object comes through a target argument: gfortran 12 would take a
  !> polymorphic pointer with intent(in) as a promise that it is not kept.
  type :: operator_call
    procedure(spry_apply), pointer, nopass :: plain => null()
    class(spry_operator), pointer :: object => null()
  end type operator_call

  type :: monitor_call
    procedure(spry_watch), pointer, nopass :: plain => null()
    class(spry_monitor), pointer :: object => null()
  end type monitor_call

contains

  recursive function call_operator(data, op, c_x, c_y) result(status) bind(c, name="")
    type(c_ptr), value :: data, c_x, c_y
    integer(c_int), value :: op
    integer(c_int) :: status
    type(operator_call), pointer :: user
    type(spry_vec) :: x, y, lent

    call c_f_pointer(data, user)
    call adopt(x, outcome(handle=c_x))
    call adopt(lent, outcome(handle=c_y))
    call y%share(lent)
    if (associated(user%plain)) then
      call user%plain(op, x, y, status)
    else
      call user%object%apply(op, x, y, status)
    end if
    ! After `y = x` the result is in a new vector.
    if (status == spry_ok) then
      if (.not. c_associated(y%c_handle(), c_y)) call lent%copy(y, status)
    end if
    call end_loan(x)
    call end_loan(lent)
  end function call_operator

  recursive function call_monitor(data, column, iteration, residual) result(stops) bind(c, name="")
    type(c_ptr), value :: data
    integer(c_int64_t), value :: column, iteration
    real(c_double), value :: residual
    integer(c_int) :: stops
    type(monitor_call), pointer :: user
    type(spry_progress) :: progress

    call c_f_pointer(data, user)
    progress = spry_progress(int(column) + 1, iteration, residual)
    if (associated(user%plain)) then
      stops = merge(1, 0, user%plain(progress))
    else
      stops = merge(1, 0, user%object%watch(progress))
    end if
  end function call_monitor

end module spry_callbacks
