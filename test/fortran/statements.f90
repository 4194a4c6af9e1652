!> Ordinary statements on objects. Each gives what it would on plain arrays, or else an error that
!> names the remedy. A vector here has one element.
module statement_tests
  use, intrinsic :: iso_fortran_env, only: compiler_options, real64
  use fixture
  use harness, only: check, has_gfortran, run, run_fatal, skip
  use spry
  implicit none
  private
  public :: run_statement_tests

  type :: level
    type(spry_vec) :: u
  end type level

  type, extends(level) :: nested
    type(level) :: inner
  end type nested

  type :: state
    type(spry_vec), allocatable :: u(:)
  end type state

  !> Where a compiler gets a statement wrong even on this, Spry's objects can only do the same.
  type :: plain
    integer, allocatable :: values(:)
  end type plain

  interface operator(+)
    module procedure plus
  end interface operator(+)

contains

  subroutine run_statement_tests()
    !@ for TEST in sections_of_vectors sections_of_types expressions constructors time_steps
    call run("TEST", TEST)
    !@ end
    !@ for TEST in unallocated_left_sides appending growing sourced_copies sourced_aliases
    call run("TEST", TEST)
    !@ end
    call run("value_dummies", value_dummies)
    call run("merging", merging)
    call run("rotation", rotation)
    if (has_gfortran) call run_fatal("source_is_open", source_is_open, "release it first")
    if (.not. has_gfortran) call run("source_is_open", source_is_open)
  end subroutine run_statement_tests

  impure elemental subroutine make(v, value)
    type(spry_vec), intent(inout) :: v
    integer, intent(in) :: value

    call v%create(ctx, [real(value, real64)])
  end subroutine make

  function plus(a, b) result(c)
    type(spry_vec), intent(in) :: a, b
    type(spry_vec) :: c

    c = a
    call c%axpby(1, b)
  end function plus

  !> -1 after an error.
  impure elemental integer function value_of(v)
    type(spry_vec), intent(in) :: v
    real(real64) :: values(1)
    integer :: stat

    values = -1
    call v%store(values, stat=stat)
    value_of = nint(values(1))
  end function value_of

  !> Only gfortran tells Spry of a sourced allocation in time.
  subroutine check_sourced(copy, value, where)
    type(spry_vec), intent(in) :: copy
    integer, intent(in) :: value
    character(*), intent(in) :: where

    call check(value_of(copy) == merge(value, -1, has_gfortran), where)
    if (.not. has_gfortran) call check(index(spry_last_error(), "with =") > 0, where)
  end subroutine check_sourced

  subroutine sections_of_vectors()
    type(spry_vec) :: u(3)
    integer :: i, j

    call make(u, [1, 2, 3])
    u(2:3) = u(1:2)
    call u(1)%fill(4)
    call check(all(value_of(u) == [4, 1, 2]), HERE)
    u = u(3:1:-1)
    call check(all(value_of(u) == [2, 1, 4]), HERE)
    u([1, 2]) = u([2, 1])
    call check(all(value_of(u) == [1, 2, 4]), HERE)
    u([2, 1]) = u([1, 2])
    call check(all(value_of(u) == [2, 1, 4]), HERE)
    u = cshift(u, 1)
    call check(all(value_of(u) == [1, 4, 2]), HERE)
    u(3:2:-1) = u(2:1:-1)
    call check(all(value_of(u) == [1, 1, 4]), HERE)
    i = 3
    j = value_of(u(3)) - 1
    u(i) = u(j)
    call check(value_of(u(3)) == 4, HERE)
    call check(live_objects() == 3, HERE)
  end subroutine sections_of_vectors

  subroutine sections_of_types()
    !@ for TYPE in level nested
    block
      type(TYPE) :: t(3)
      integer :: i

      do i = 1, 3
        call make(t(i)%u, i)
      end do
      t = t(3:1:-1)
      call check(all([(value_of(t(i)%u), i=1, 3)] == [3, 2, 1]), HERE)
      t = t([2, 3, 1])
      call check(all([(value_of(t(i)%u), i=1, 3)] == [2, 1, 3]), HERE)
      t = cshift(t, 1)
      call check(all([(value_of(t(i)%u), i=1, 3)] == [1, 3, 2]), HERE)
      t(2:3) = t(1:2)
      call t(1)%u%fill(4)
      call check(all([(value_of(t(i)%u), i=1, 3)] == [4, 1, 3]), HERE)
    end block
    !@ end
  end subroutine sections_of_types

  !> gfortran overwrites the first element before it reads it, whatever allocatable a type has.
  subroutine rotation()
    type(spry_vec) :: u(3), v

    if (index(compiler_options(), "sanitize=address") > 0) then
      call skip("the sanitizer would stop at gfortran's read of freed memory")
      return
    end if
    call make(u, [1, 2, 3])
    u = [u(2), u(3), u(1)]
    call check(all(value_of(u(:2)) == [2, 3]), HERE)
    call check_overwritten(u(3), 1)

    call make(v, 5)
    u = v
    call u(1)%fill(6)
    u = [u(2), u(3), u(1)]
    call check_overwritten(u(3), 6)

    call make(u, [1, 2, 3])
    u = u(2)
    call check_overwritten(u(3), 2)
  contains
    subroutine check_overwritten(x, value)
      type(spry_vec), intent(in) :: x
      integer, intent(in) :: value

      if (value_of(x) == value) return
      call check(value_of(x) == -1 .and. has_gfortran, HERE)
      call check(index(spry_last_error(), "assign from a separate array") > 0, HERE)
    end subroutine check_overwritten
  end subroutine rotation

  !> gfortran does not copy the components.
  subroutine value_dummies()
    type(plain) :: p
    type(spry_vec) :: v

    allocate (p%values(1), source=7)
    call make(v, 7)
    call triple(p, v)
    call check(value_of(v) == p%values(1), HERE)
    call check(live_objects() == 1, HERE)
  contains
    subroutine triple(q, w)
      type(plain), value :: q
      type(spry_vec), value :: w

      q%values(1) = 3 * q%values(1)
      call w%scale(3)
      call check(value_of(w) == 21, HERE)
    end subroutine triple
  end subroutine value_dummies

  !> gfortran does not copy the components, and would free them twice if these were not saved.
  subroutine merging()
    type(plain), save :: p(3)
    type(spry_vec), save :: u(3)

    allocate (p(1)%values(1), p(2)%values(1), source=7)
    call make(u(:2), [7, 2])
    p(3) = merge(p(1), p(2), u(1)%exists())
    u(3) = merge(u(1), u(2), u(1)%exists())
    p(3)%values(1) = 21
    call u(3)%scale(3)
    call check(all(value_of(u) == [p(1)%values(1), 2, 21]), HERE)
    call u(:merge(3, 2, p(1)%values(1) == 7))%free()
  end subroutine merging

  subroutine expressions()
    type(spry_vec) :: u(3), v, w

    call make(u, [1, 2, 3])
    call make(v, 7)
    v = v + u(1)
    w = u(1) + u(2) + u(3)
    call check(all([value_of(v), value_of(w)] == [8, 6]), HERE)
    call check(live_objects() == 5, HERE)
  end subroutine expressions

  subroutine constructors()
    type(spry_vec) :: v
    type(level) :: one
    type(state) :: made

    call make(v, 7)
    one = level(v)
    made = state_of(4)
    call v%fill(9)
    call check(all([value_of(one%u), value_of(made%u(1))] == [7, 4]), HERE)
  end subroutine constructors

  type(state) function state_of(value)
    integer, intent(in) :: value

    allocate (state_of%u(1))
    call make(state_of%u(1), value)
  end function state_of

  subroutine time_steps()
    type(state) :: old, new
    type(spry_vec) :: part

    new = state_of(1)
    old = new
    call new%u(1)%scale(2)
    call check(value_of(old%u(1)) == 1, HERE)
    call new%u(1)%slice(1, 1, part)
    old = new
    call part%scale(2)
    call check(all([value_of(old%u(1)), value_of(new%u(1))] == [2, 4]), HERE)
  end subroutine time_steps

  subroutine unallocated_left_sides()
    type(spry_vec) :: u(3)
    type(spry_vec), allocatable :: one, list(:)

    call make(u, [1, 2, 3])
    call assign(one, list)
    call u%free()
    call check(all([value_of(one), value_of(list)] == [2, 1, 2, 3]), HERE)
  contains
    subroutine assign(scalar, array)
      type(spry_vec), allocatable, intent(inout) :: scalar, array(:)

      scalar = u(2)
      array = u
    end subroutine assign
  end subroutine unallocated_left_sides

  subroutine appending()
    type(level) :: next
    type(spry_vec), allocatable :: list(:)
    type(level), allocatable :: levels(:)
    integer :: i

    allocate (list(0), levels(0))
    do i = 1, 4
      call make(next%u, i)
      list = [list, next%u]
      levels = [levels, next]
    end do
    call check(size(list) == 4 .and. size(levels) == 4, HERE)
    call check(all([(value_of(list(i)) == i, value_of(levels(i)%u) == i, i=1, 4)]), HERE)
    call check(live_objects() == 9, HERE)
  end subroutine appending

  subroutine growing()
    type(spry_vec), allocatable :: list(:), more(:)
    type(level), allocatable :: levels(:), fewer(:)

    allocate (list(2), more(3), levels(3))
    call make(list, [1, 2])
    more(1:2) = list
    call make(more(3), 7)
    call move_alloc(more, list)
    call check(all(value_of(list) == [1, 2, 7]), HERE)

    call make(levels(2)%u, 2)
    allocate (fewer(2), source=levels(1:2))
    call move_alloc(fewer, levels)
    call check(live_objects() == merge(4, 3, has_gfortran), HERE)
    call check_sourced(levels(2)%u, 2, HERE)
  end subroutine growing

  subroutine sourced_copies()
    type(spry_vec) :: v
    type(spry_vec), allocatable :: early, late, orphan, copy_of_copy

    call make(v, 7)
    allocate (early, late, source=v)
    call early%axpby(1, v)
    call v%fill(9)
    call check(value_of(early) == 14, HERE)
    call check_sourced(late, 7, HERE)

    allocate (orphan, source=v)
    call v%free()
    allocate (copy_of_copy, source=orphan)
    call make(v, 2) ! which takes over the record, and perhaps the token's address
    call check_sourced(orphan, 9, HERE)
    deallocate (orphan, copy_of_copy)
    call check(value_of(v) == 2, HERE)
  end subroutine sourced_copies

  subroutine sourced_aliases()
    type(spry_vec) :: v, part, wrapped
    type(spry_vec), allocatable :: of_whole, of_wrapped
    real(real64), target :: array(1)

    call make(v, 7)
    call v%slice(1, 1, part)
    allocate (of_whole, source=v)
    call part%fill(9)
    call part%free()
    call check_sourced(of_whole, 7, HERE)

    array = 7
    call wrapped%wrap(ctx, array)
    allocate (of_wrapped, source=wrapped)
    array = 9
    call check_sourced(of_wrapped, 7, HERE)
  end subroutine sourced_aliases

  subroutine source_is_open()
    type(spry_vec) :: v
    type(spry_vec), allocatable :: copy
    real(real64), pointer :: values(:)

    call make(v, 7)
    call v%edit(values)
    allocate (copy, source=v)
    values = 9
    call v%release()
    call check_sourced(copy, 7, HERE)
  end subroutine source_is_open

end module statement_tests
