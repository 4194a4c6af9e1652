!> What an operation takes for a vector: a storage object, its wrapper, or a plain array. The
!> arithmetic is written once for them all, and Spry checks that the kinds agree.
module psb_operand_mod
  use, intrinsic :: iso_c_binding, only: c_associated, c_null_ptr, c_ptr
  use psb_environment_mod
  use spry_objects, only: set_copying
  use spry_tokens, only: as_nothing
  implicit none
  private
  public :: is_short, reduced, s_of, d_of, c_of, z_of

  !> A Spry vector, and slices of it that are kept until other sizes are asked for. A copy of
  !> this type has no slices.
  type, public :: vect_parts
    type(spry_vec) :: whole
    type(spry_vec) :: owned !< Elements 1 to rows.
    type(spry_vec) :: ghosts !< Elements rows + 1 to cols.
    type(spry_vec) :: local !< Both.
    type(c_ptr) :: host_address = c_null_ptr !< Of a host vector, if there is a device.
    type(spry_vec), private :: staged !< Wraps the same array, and keeps room on the device.
    integer, private :: rows = -1, cols = -1
  contains
    procedure :: cut, clear, stage, unstage
  end type vect_parts

  !> For `x = [x(2), x(1)]`, gfortran would read storage that it has already freed. It makes a
  !> temporary first if a component has any defined assignment, and this one fits no statement.
  type, public :: overlap_guard
  contains
    procedure, private :: fit_nothing
    generic :: assignment(=) => fit_nothing
  end type overlap_guard

  type, abstract, public :: vect_operand
  contains
    procedure(parts_of), deferred :: parts
    procedure(size_of), deferred :: get_nrows
    procedure :: scal, upd_xyz
    !@ generic axpby axpby_*
    !@ generic mlt mlt_*
    !@ generic absval abs_*
  end type vect_operand

  !> An array that is worked on where it is, on the host.
  type, extends(vect_operand), public :: array_operand
    private
    type(vect_parts) :: slices
  contains
    procedure :: parts => parts_of_array, get_nrows => size_of_array
    !@ generic wrap wrap_*
  end type array_operand

  abstract interface
    !> Readies x for the operation called `name`. It must have `rows` elements, and grows to `cols`,
    !> without which only `whole` and `owned` are valid. Like `halted`, it always sets `info`, so
    !> one test serves after several operands. After an error the result is null.
    function parts_of(x, name, rows, info, cols, reads_only) result(parts)
      import :: vect_operand, vect_parts
      implicit none
      class(vect_operand), intent(inout), target :: x
      character(*), intent(in) :: name
      integer, intent(in) :: rows
      integer, intent(out) :: info
      integer, intent(in), optional :: cols
      logical, intent(in), optional :: reads_only !< The ghosts may still be refreshed.
      type(vect_parts), pointer :: parts
    end function parts_of

    integer function size_of(x)
      import :: vect_operand
      implicit none
      class(vect_operand), intent(in), target :: x
    end function size_of
  end interface

contains

  subroutine fit_nothing(guard, other)
    class(overlap_guard), intent(inout) :: guard
    type(vect_parts), intent(in) :: other
  end subroutine fit_nothing

  subroutine cut(parts, rows, cols, stat)
    class(vect_parts), intent(inout) :: parts
    integer, intent(in) :: rows
    integer, intent(in), optional :: cols
    integer, intent(out) :: stat

    stat = 0
    if (rows /= parts%rows) then
      call cut_one(parts%whole, 1, rows, parts%owned, stat)
      parts%rows = merge(rows, -1, stat == 0)
      parts%cols = -1
    end if
    if (stat /= 0 .or. .not. present(cols)) return
    if (cols == parts%cols) return
    call cut_one(parts%whole, rows + 1, cols - rows, parts%ghosts, stat)
    if (stat == 0) call cut_one(parts%whole, 1, cols, parts%local, stat)
    parts%cols = merge(cols, -1, stat == 0)
  end subroutine cut

  subroutine cut_one(whole, first, count, part, stat)
    type(spry_vec), intent(in) :: whole
    integer, intent(in) :: first, count
    type(spry_vec), intent(inout) :: part
    integer, intent(out) :: stat

    call whole%slice(first, count, part, stat=stat)
    call set_copying(part, as_nothing)
  end subroutine cut_one

  subroutine clear(parts)
    class(vect_parts), intent(inout) :: parts

    call parts%whole%free()
    call parts%owned%free()
    call parts%ghosts%free()
    call parts%local%free()
    parts%rows = -1
    parts%cols = -1
  end subroutine clear

  !> `owned` or `local`, for one operation that is `wanted` on the device. A host vector would keep
  !> it on the host, so a second wrap of its array stands in.
  function stage(parts, name, part, wanted, info) result(operand)
    class(vect_parts), intent(inout), target :: parts
    character(*), intent(in) :: name
    type(spry_vec), intent(in), target :: part
    logical, intent(in) :: wanted
    integer, intent(inout) :: info
    type(spry_vec), pointer :: operand
    logical :: fits
    integer :: stat

    operand => part
    if (info /= 0 .or. .not. (wanted .and. c_associated(parts%host_address))) return
    fits = parts%staged%exists()
    if (fits) fits = parts%staged%size() == part%size()
    if (fits) then
      call parts%staged%set_host(stat=stat)
    else
      call parts%staged%wrap(default_context(), parts%host_address, part%size(), &
                             part%value_type(), spry_on_host, stat=stat)
      call set_copying(parts%staged, as_nothing)
    end if
    if (.not. failed(name, stat, info)) operand => parts%staged
  end function stage

  !> Downloads what the operation has written to a stand-in, unless it has failed.
  subroutine unstage(parts, name, operand, info)
    class(vect_parts), intent(in), target :: parts
    character(*), intent(in) :: name
    type(spry_vec), pointer, intent(in) :: operand
    integer, intent(inout) :: info
    integer :: stat

    if (info /= 0 .or. .not. associated(operand, parts%staged)) return
    call operand%from_gpu(stat=stat)
    if (failed(name, stat, info)) return
  end subroutine unstage

  !> As `halted`, and complains unless `what` has the elements that are needed.
  logical function is_short(name, what, has, needs, info)
    character(*), intent(in) :: name, what
    integer, intent(in) :: has, needs
    integer, intent(out) :: info

    if (.not. halted(info)) then
      if (needs < 0) then
        call complain(name, "the count " // decimal(needs) // " is negative", info)
      else if (has < needs) then
        call complain(name, what // " has " // decimal(has) // " elements where " // &
                      decimal(needs) // " are needed", info, psb_err_invalid_vect_state_)
      end if
    end if
    is_short = info /= 0
  end function is_short

  !@ for s d c z i l
  !> The array must be contiguous, and outlast its use here.
  subroutine wrap_KK(x, name, array)
    class(array_operand), intent(inout) :: x
    character(*), intent(in) :: name
    type(VALUE_T), pointer, intent(in) :: array(:)
    integer :: stat

    call x%slices%clear()
    call x%slices%whole%wrap(default_context(), array, stat=stat)
    if (stat == 0) call x%slices%whole%place(spry_host_only, stat=stat)
    if (failed(name, stat)) return
  end subroutine wrap_KK
  !@ end

  function parts_of_array(x, name, rows, info, cols, reads_only) result(parts)
    class(array_operand), intent(inout), target :: x
    character(*), intent(in) :: name
    integer, intent(in) :: rows
    integer, intent(out) :: info
    integer, intent(in), optional :: cols
    logical, intent(in), optional :: reads_only
    type(vect_parts), pointer :: parts
    integer :: needs, stat

    parts => null()
    needs = given_or(rows, cols)
    if (is_short(name, "an array", x%get_nrows(), needs, info)) return
    call x%slices%cut(rows, cols, stat)
    if (.not. failed(name, stat, info)) parts => x%slices
  end function parts_of_array

  integer function size_of_array(x)
    class(array_operand), intent(in), target :: x

    size_of_array = 0
    if (x%slices%whole%exists()) size_of_array = x%slices%whole%size()
  end function size_of_array

  subroutine scal(x, alpha)
    class(vect_operand), intent(inout), target :: x
    class(*), intent(in) :: alpha
    type(vect_parts), pointer :: of_x
    integer :: info, stat

    of_x => x%parts("scal", 0, info)
    if (info /= 0) return
    call of_x%whole%scale(alpha, stat=stat)
    if (failed("scal", stat)) return
  end subroutine scal

  !> z = alpha x + beta z, in the first m elements.
  subroutine axpby_in_place(z, m, alpha, x, beta, info)
    class(vect_operand), intent(inout), target :: z, x
    integer, intent(in) :: m
    class(*), intent(in) :: alpha, beta
    integer, intent(out) :: info
    type(vect_parts), pointer :: of_x, of_z
    integer :: stat

    of_x => x%parts("axpby", m, info, reads_only=.true.)
    of_z => z%parts("axpby", m, info)
    if (info /= 0) return
    call of_z%owned%axpby(alpha, of_x%owned, beta, stat=stat)
    if (failed("axpby", stat, info)) return
  end subroutine axpby_in_place

  !> z = alpha x + beta y
  subroutine axpby_into(z, m, alpha, x, beta, y, info)
    class(vect_operand), intent(inout), target :: z, x, y
    integer, intent(in) :: m
    class(*), intent(in) :: alpha, beta
    integer, intent(out) :: info
    type(vect_parts), pointer :: of_x, of_y, of_z
    integer :: stat

    of_x => x%parts("axpby", m, info, reads_only=.true.)
    of_y => y%parts("axpby", m, info, reads_only=.true.)
    of_z => z%parts("axpby", m, info)
    if (info /= 0) return
    call of_z%owned%waxpby(alpha, of_x%owned, beta, of_y%owned, stat=stat)
    if (failed("axpby", stat, info)) return
  end subroutine axpby_into

  !> y = alpha x + beta y, and then z = gamma y + delta z.
  subroutine upd_xyz(z, m, alpha, beta, gamma, delta, x, y, info)
    class(vect_operand), intent(inout), target :: z, x, y
    integer, intent(in) :: m
    class(*), intent(in) :: alpha, beta, gamma, delta
    integer, intent(out) :: info

    if (is_short("upd_xyz", "z", z%get_nrows(), m, info)) return
    call y%axpby(m, alpha, x, beta, info)
    if (info == 0) call z%axpby(m, gamma, y, delta, info)
  end subroutine upd_xyz

  !> y = x y, in the elements that both have.
  subroutine mlt_in_place(y, x, info)
    class(vect_operand), intent(inout), target :: y, x
    integer, intent(out) :: info

    call y%mlt(1, x, y, 0, info)
  end subroutine mlt_in_place

  !> z = alpha x y + beta z, in the first m elements or else those that all have.
  subroutine mlt_into(z, alpha, x, y, beta, info, conjgx, conjgy, m)
    class(vect_operand), intent(inout), target :: z, x, y
    class(*), intent(in) :: alpha, beta
    integer, intent(out) :: info
    character(*), intent(in), optional :: conjgx, conjgy
    integer, intent(in), optional :: m
    type(vect_parts), pointer :: of_z
    type(spry_vec) :: left, right
    integer :: rows, stat

    rows = given_or(min(x%get_nrows(), y%get_nrows(), z%get_nrows()), m)
    call take_factor(x, rows, conjgx, left, info)
    call take_factor(y, rows, conjgy, right, info)
    of_z => z%parts("mlt", rows, info)
    if (info /= 0) return
    call of_z%owned%multiply_add(alpha, left, right, beta, stat=stat)
    if (failed("mlt", stat, info)) return
  end subroutine mlt_into

  subroutine take_factor(x, rows, conjugation, factor, info)
    class(vect_operand), intent(inout), target :: x
    integer, intent(in) :: rows
    character(*), intent(in), optional :: conjugation
    type(spry_vec), intent(inout) :: factor
    integer, intent(out) :: info
    type(vect_parts), pointer :: of_x
    integer :: stat

    of_x => x%parts("mlt", rows, info, reads_only=.true.)
    if (info /= 0) return
    call factor%share(of_x%owned)
    if (.not. present(conjugation)) return
    select case (upper_case(conjugation))
    case ("N", "T")
    case ("C")
      call of_x%owned%clone(factor, stat=stat)
      if (stat == 0) call factor%conjugate(of_x%owned, stat=stat)
      if (failed("mlt", stat, info)) return
    case default
      call complain("mlt", "conjgx and conjgy are N or C, not '" // trim(conjugation) // "'", info)
    end select
  end subroutine take_factor

  subroutine abs_in_place(x)
    class(vect_operand), intent(inout), target :: x

    call x%absval(x)
  end subroutine abs_in_place

  !> y = |x|, in the first m elements or else those that both have.
  subroutine abs_into(x, y, m, info)
    class(vect_operand), intent(inout), target :: x, y
    integer, intent(in), optional :: m
    integer, intent(out), optional :: info
    type(vect_parts), pointer :: of_x, of_y
    integer :: rows, code, stat

    rows = given_or(min(x%get_nrows(), y%get_nrows()), m)
    of_x => x%parts("absval", rows, code, reads_only=.true.)
    of_y => y%parts("absval", rows, code)
    if (present(info)) info = code
    if (code /= 0) return
    call of_y%owned%abs(of_x%owned, stat=stat)
    if (failed("absval", stat, info)) return
  end subroutine abs_into

  !> The "dot", "nrm2", "amax" or "asum" of the first n elements, or NaN after an error. With a
  !> partition it is collective, and covers all ranks.
  complex(real64) function reduced(name, x, n, info, y, partition)
    character(*), intent(in) :: name
    class(vect_operand), intent(inout), target :: x
    integer, intent(in) :: n
    integer, intent(out) :: info
    class(vect_operand), intent(inout), target, optional :: y
    type(spry_partition), intent(in), optional :: partition
    type(vect_parts), pointer :: of_x, of_y
    integer :: stat

    reduced = transfer([-1_int64, -1_int64], reduced)
    of_x => x%parts(name, n, info, reads_only=.true.)
    of_y => of_x
    if (present(y)) of_y => y%parts(name, n, info, reads_only=.true.)
    if (info /= 0) return
    if (present(partition)) call of_x%owned%set_partition(partition)
    select case (name)
    case ("dot")
      reduced = of_x%owned%dot_complex(of_y%owned, stat=stat)
    case ("nrm2")
      reduced = of_x%owned%norm2(stat=stat)
    case ("amax")
      reduced = of_x%owned%norm_inf(stat=stat)
    case default
      reduced = of_x%owned%norm1(stat=stat)
    end select
    if (present(partition)) call of_x%owned%set_partition()
    if (failed(name, stat, info)) return
  end function reduced

  !@ for s d c z
  elemental type(VALUE_T) function KK_of(number)
    complex(real64), intent(in) :: number

    !@ if s d
    KK_of = real(number, VALUE_KIND)
    !@ else
    KK_of = cmplx(number, kind=VALUE_KIND)
    !@ end
  end function KK_of
  !@ end

end module psb_operand_mod
