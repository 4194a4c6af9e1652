!> Copies and finalisation. The fixture checks that every object has been released.
module ownership_tests
  use, intrinsic :: iso_c_binding, only: c_associated
  use, intrinsic :: iso_fortran_env, only: real64
  use fixture
  use harness, only: check, run, run_fatal
  use spry
  implicit none
  private
  public :: run_ownership_tests

  type :: state
    type(spry_vec) :: u
    type(spry_mat) :: a
    type(spry_context) :: ctx
  end type state

contains

  subroutine run_ownership_tests()
    !@ for TEST in assignment_copies self_assignment handles_are_shared sourced_allocation
    call run("TEST", TEST)
    !@ end
    !@ for TEST in allocatable_components intent_out function_results arrays_of_objects
    call run("TEST", TEST)
    !@ end
    !@ for TEST in components freeing_twice any_order_of_release failure_keeps_the_object
    call run("TEST", TEST)
    !@ end
    call run("many_holders", many_holders)
    call run_fatal("inquiry_of_nothing", inquiry_of_nothing, &
                   "spry_vec_size: the object has not been created, or has been freed")
  end subroutine run_ownership_tests

  function constant(value) result(x)
    integer, intent(in) :: value
    type(spry_vec) :: x

    call x%create(ctx, 1)
    call x%fill(value)
  end function constant

  logical function equals(x, value)
    type(spry_vec), intent(in) :: x
    integer, intent(in) :: value

    equals = holds(x, [real(value, real64)])
  end function equals

  subroutine assignment_copies()
    type(spry_vec) :: v, w, empty
    type(spry_mat) :: a, b

    call v%create(ctx, [1d0, 2d0])
    call w%create(ctx, 5, "i32")
    w = v
    call v%scale(2)
    call check(holds(w, [1d0, 2d0]), HERE)
    call check(holds(v, [2d0, 4d0]), HERE)
    call check(live_objects() == 2, HERE)
    call w%share(v)
    call v%fill(7)
    call check(holds(w, [7d0, 7d0]), HERE)
    w = empty
    call check(.not. w%exists(), HERE)
    call small_matrix(a)
    b = a
    call a%scale(0)
    call check(nint(b%norm(spry_norm_one)) == 8, HERE)
  end subroutine assignment_copies

  subroutine self_assignment()
    type(spry_vec), target :: v
    type(state), target :: s
    type(spry_vec), pointer :: same_v
    type(state), pointer :: same_s

    same_v => v
    same_s => s
    v = constant(3)
    v = same_v
    call check(equals(v, 3), HERE)
    s%u = v
    s = same_s
    call check(equals(s%u, 3), HERE)
    call check(live_objects() == 2, HERE)
  end subroutine self_assignment

  subroutine handles_are_shared()
    type(spry_context) :: other
    type(spry_mat) :: a, m, same_m
    type(spry_solver) :: solver, same_solver
    type(spry_partition) :: p, same_p

    other = ctx
    call check(c_associated(other%c_handle(), ctx%c_handle()), HERE)
    call small_matrix(a)
    call m%create_precond(a, "precond=jacobi")
    same_m = m
    call check(c_associated(same_m%c_handle(), m%c_handle()), HERE)
    call solver%create(a, "method=cg")
    same_solver = solver
    call solver%free()
    call check(same_solver%method_name() == "cg", HERE)
    call p%create(ctx, 4)
    same_p = p
    call p%free()
    call check(same_p%size() == 4, HERE)
  end subroutine handles_are_shared

  subroutine sourced_allocation()
    type(spry_vec) :: v
    type(spry_vec), allocatable :: unused, w, many(:)
    class(spry_vec), allocatable :: any_kind

    v = constant(1)
    allocate (unused, w, source=v)
    allocate (any_kind, source=v)
    allocate (many(3), source=v)
    deallocate (unused)
    call w%fill(2)
    call check(equals(v, 1), HERE)
    call many(1)%axpby(2, v)
    call check(equals(many(1), 3), HERE)
    call check(equals(many(2), 1), HERE)
    call v%free()
    call check(equals(w, 2), HERE)
    deallocate (many)
    deallocate (w)
    deallocate (any_kind)
    call check(live_objects() == 0, HERE)
  end subroutine sourced_allocation

  subroutine allocatable_components()
    type :: fields
      type(spry_vec), allocatable :: u(:)
      type(spry_mat), allocatable :: a
      type(spry_block), allocatable :: b
    end type fields
    type(fields) :: old, new
    type(spry_vec) :: in_block

    allocate (new%u(2), new%a, new%b)
    new%u = constant(1)
    new%b = spry_block(new%u(1), 1, 1)
    call small_matrix(new%a)
    old = new
    call check(equals(new%u(2), 1), HERE)
    call new%u(1)%fill(2)
    call check(equals(old%u(1), 1), HERE)
    call old%u(2)%scale(3)
    call check(equals(old%u(2), 3), HERE)
    call check(equals(new%u(2), 1), HERE)
    call old%b%get_vector(in_block)
    call check(equals(in_block, 2), HERE)
    call old%a%scale(0)
    call check(nint(new%a%norm(spry_norm_one)) == 8, HERE)
    old = new
    call new%a%insert(1, 1, 1d0)
    call check(old%a%pending() == 0, HERE)
  end subroutine allocatable_components

  subroutine intent_out()
    type(spry_vec) :: v, many(2)

    v = constant(1)
    many = v
    call forget(v, many)
    call check(live_objects() == 0, HERE)
  contains
    subroutine forget(x, xs)
      type(spry_vec), intent(out) :: x, xs(:)

      call check(.not. x%exists(), HERE)
      call check(.not. xs(2)%exists(), HERE)
    end subroutine forget
  end subroutine intent_out

  subroutine function_results()
    type(spry_vec) :: v
    integer :: i

    do i = 1, 3
      v = constant(i)
      call v%axpby(1, constant(10))
    end do
    call check(equals(v, 13), HERE)
    call check(live_objects() == 1, HERE)
  end subroutine function_results

  subroutine arrays_of_objects()
    type(spry_vec) :: v(3), w(3)
    type(spry_vec), allocatable :: grown(:), moved(:)
    integer :: i

    do i = 1, 3
      v(i) = constant(i)
    end do
    w = v
    v = v(3:1:-1)
    w(2:3) = w(1:2)
    v = v(3:1:-1)
    v = v(3:1:-1)
    call check(all([(equals(v(i), 4 - i), i=1, 3)]), HERE)
    call check(all([(equals(w(i), max(i - 1, 1)), i=1, 3)]), HERE)
    call check(live_objects() == 6, HERE)
    allocate (grown(2))
    grown = [v(1), w(3)]
    call v%free()
    call w%free()
    call move_alloc(grown, moved)
    call check(equals(moved(1), 3), HERE)
    call check(live_objects() == 2, HERE)
  end subroutine arrays_of_objects

  subroutine components()
    type(state) :: now, history(2)
    integer :: i

    now%ctx = ctx
    call small_matrix(now%a)
    now%u = constant(0)
    do i = 1, 2
      call now%u%fill(i)
      history(i) = now
    end do
    call now%u%free()
    call check(equals(history(1)%u, 1), HERE)
    call check(equals(history(2)%u, 2), HERE)
    call check(history(1)%a%nnz() == 7, HERE)
    call check(live_objects() == 5, HERE)
  end subroutine components

  subroutine freeing_twice()
    type(spry_vec) :: v, w, never_made
    integer :: stat

    v = constant(1)
    call w%share(v)
    call v%free()
    call v%free()
    call never_made%free()
    call check(equals(w, 1), HERE)
    call v%fill(2, stat)
    call check_error(stat, "spry_vec_fill: x has not been created, or has been freed", HERE)
  end subroutine freeing_twice

  subroutine any_order_of_release()
    type(spry_context) :: own
    type(spry_vec) :: v, part
    type(spry_partition) :: p, found

    call own%create()
    call p%create(own, 3)
    call v%create(p)
    call own%free()
    call p%free()
    call v%fill(5)
    call v%slice(2, 1, part)
    call v%get_partition(found)
    call v%free()
    call check(equals(part, 5), HERE)
    call check(found%size() == 3, HERE)
  end subroutine any_order_of_release

  subroutine failure_keeps_the_object()
    type(spry_vec) :: v
    integer :: stat

    v = constant(4)
    call v%create(ctx, -1, stat=stat)
    call check_error(stat, "negative", HERE)
    call check(equals(v, 4), HERE)
  end subroutine failure_keeps_the_object

  subroutine many_holders()
    type(spry_vec) :: v(100)
    integer :: i

    v(1) = constant(1)
    do i = 2, size(v)
      call v(i)%share(v(i - 1))
    end do
    call v(:99)%free()
    call check(equals(v(100), 1), HERE)
  end subroutine many_holders

  subroutine inquiry_of_nothing()
    type(spry_vec) :: v

    call check(v%size() == 0, HERE)
  end subroutine inquiry_of_nothing

end module ownership_tests
