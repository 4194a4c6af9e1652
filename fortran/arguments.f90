!> Fortran's arguments as C takes them. Each bad one raises an objection (see errors.f90).
module spry_arguments
  use, intrinsic :: iso_c_binding, only: c_intptr_t, c_loc, c_null_ptr, c_ptr
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use spry_c, only: spry_format_name, spry_op_from_letter, spry_type_name
  use spry_constants, only: spry_default_format, spry_f32, spry_i32, spry_i64, spry_ok, spry_op_n
  use spry_errors, only: decimal, from_c, has_objection, lower_case, object_that, refuses
  implicit none
  private
  public :: is_given, whole, offset_of, scalar, refuses_scalars, given_or, is_set
  public :: type_tag, format_tag, op_tag, product_op, int32_tag, int64_tag
  public :: require_type, require_size, entry_count, vetted, find_lasting, address_of

  integer, parameter :: int32_tag = spry_i32, int64_tag = spry_i64, no_tag = -99

  !@ interface given_or given_or_*

  !> The length that the arrays of a list of entries share.
  !@ interface entry_count entry_count_*

  !> The argument, or after an objection one that C refuses.
  !@ interface vetted vetted_*

  !> The place of an array that C goes on using after the call, and so cannot be a copy.
  !@ interface find_lasting find_lasting_*

  !> c_loc for a contiguous argument that C only reads. Were that a target itself, gfortran 13 would
  !> pass `transpose(m)` to it with the shape of m.
  !@ interface address_of address_of_*

contains

  !> gfortran makes an absent argument look present when it is passed on as class(*).
  logical function is_given(argument)
    class(*), intent(in), optional, target :: argument
    class(*), pointer :: data

    is_given = present(argument)
    if (.not. is_given) return
    data => argument
    is_given = associated(data)
  end function is_given

  !@ for BASIC in integer logical
  pure type(BASIC) function given_or_BASIC(default, argument) result(chosen)
    type(BASIC), intent(in) :: default
    type(BASIC), intent(in), optional :: argument

    chosen = default
    if (present(argument)) chosen = argument
  end function given_or_BASIC
  !@ end

  pure logical function is_set(switch)
    logical, intent(in), optional :: switch

    is_set = given_or(.false., switch)
  end function is_set

  !> An integer of either kind. If it is absent, the default or else 0.
  integer(int64) function whole(argument, name, default)
    class(*), intent(in), optional :: argument
    character(*), intent(in) :: name
    integer, intent(in), optional :: default

    whole = given_or(0, default)
    if (.not. is_given(argument)) return
    select type (argument)
    type is (integer(int32))
      whole = argument
    type is (integer(int64))
      whole = argument
    class default
      call object_that(name // " must be an integer of 32 or 64 bits")
      whole = -1
    end select
  end function whole

  !> Where `count` of `total` items start, counting from 0, if they start at number `first` or 1.
  integer(int64) function offset_of(first, count, total, items) result(offset)
    class(*), intent(in), optional :: first
    integer(int64), intent(in) :: count, total
    character(*), intent(in) :: items

    offset = max(whole(first, "the first of the " // items, 1), -huge(offset)) - 1
    if (offset < 0 .or. max(count, 0_int64) > total - max(offset, 0_int64)) then
      call object_that(decimal(count) // " " // items // " from number " // decimal(offset + 1) // &
                       " on do not lie within 1 to " // decimal(total))
    end if
    offset = vetted(offset)
  end function offset_of

  complex(real64) function scalar(argument, default)
    class(*), intent(in), optional :: argument
    integer, intent(in), optional :: default

    scalar = given_or(0, default)
    if (.not. is_given(argument)) return
    select type (argument)
    !@ for d s z c i l
    type is (VALUE_TYPE)
      scalar = cmplx(argument, kind=real64)
    !@ end
    class default
      call object_that("a scalar must be an integer, a real or a complex of 32 or 64 bits")
    end select
  end function scalar

  subroutine require_scalars(alpha, beta)
    class(*), intent(in), optional :: alpha, beta
    complex(real64) :: unused

    unused = scalar(alpha)
    unused = scalar(beta)
  end subroutine require_scalars

  !> Ends the call unless these are numbers.
  logical function refuses_scalars(name, stat, alpha, beta)
    character(*), intent(in) :: name
    integer, intent(out), optional :: stat
    class(*), intent(in), optional :: alpha, beta

    call require_scalars(alpha, beta)
    refuses_scalars = refuses(name, stat)
  end function refuses_scalars

  integer function type_tag(argument, default) result(tag)
    class(*), intent(in), optional :: argument
    integer, intent(in) :: default

    tag = default
    if (is_given(argument)) tag = choice(argument, "type", spry_type_name, spry_f32, spry_i64)
  end function type_tag

  integer function format_tag(argument) result(tag)
    class(*), intent(in), optional :: argument

    tag = spry_default_format
    if (is_given(argument)) tag = choice(argument, "format", spry_format_name, 0, huge(0) - 1)
  end function format_tag

  !> One of the constants, or its name. They end at `last`, or where their names do.
  integer function choice(argument, what, name_of, first, last) result(tag)
    class(*), intent(in) :: argument
    character(*), intent(in) :: what
    procedure(spry_type_name) :: name_of
    integer, intent(in) :: first, last
    character(:), allocatable :: name, names

    select type (argument)
    type is (character(*))
      names = ""
      do tag = first, last
        name = from_c(name_of(tag))
        if (name == "") exit
        if (name == lower_case(adjustl(argument))) return
        names = names // " " // name
      end do
      call object_that("unknown " // what // " '" // trim(argument) // "'; the " // what // &
                       "s are" // names)
      tag = no_tag
    class default
      tag = constant(argument, "the " // what)
    end select
  end function choice

  !> One of the constants, or a BLAS letter.
  integer function op_tag(argument) result(tag)
    class(*), intent(in), optional :: argument
    character :: letter

    tag = spry_op_n
    if (.not. is_given(argument)) return
    select type (argument)
    type is (character(*))
      if (len_trim(adjustl(argument)) == 1) then
        letter = adjustl(argument)
        if (spry_op_from_letter(letter, tag) == spry_ok) return
      end if
      call object_that("unknown op '" // trim(argument) // "'; the ops are N, T, and C or H")
      tag = no_tag
    class default
      tag = constant(argument, "the op")
    end select
  end function op_tag

  !> C takes any scalars, so it is the op that stands in for a bad one.
  integer function product_op(op, alpha, beta)
    class(*), intent(in), optional :: op, alpha, beta

    call require_scalars(alpha, beta)
    product_op = vetted(op_tag(op))
  end function product_op

  integer function constant(argument, name)
    class(*), intent(in) :: argument
    character(*), intent(in) :: name

    select type (argument)
    type is (integer)
      constant = argument
    class default
      call object_that(name // " must be one of Spry's constants, or a name")
      constant = no_tag
    end select
  end function constant

  subroutine require_type(name, given, needed)
    character(*), intent(in) :: name
    integer, intent(in) :: given, needed

    if (given == needed) return
    call object_that(name // " has type " // from_c(spry_type_name(given)) // " where " // &
                     from_c(spry_type_name(needed)) // " is needed")
  end subroutine require_type

  subroutine require_size(name, given, needed)
    character(*), intent(in) :: name
    integer(int64), intent(in) :: given, needed

    if (given == needed) return
    call object_that(name // " has " // decimal(given) // " elements where " // decimal(needed) // &
                     " are needed")
  end subroutine require_size

  !@ for int32 int64
  integer(int64) function entry_count_II(row_indices, col_indices, values) result(count)
    integer(II), intent(in) :: row_indices(:), col_indices(:)
    integer(int64), intent(in), optional :: values

    count = size(row_indices, kind=int64)
    call require_size("col_indices", size(col_indices, kind=int64), count)
    if (present(values)) call require_size("values", values, count)
    count = vetted(count)
  end function entry_count_II
  !@ end

  integer(int64) function vetted_count(count)
    integer(int64), intent(in) :: count

    vetted_count = merge(-1_int64, count, has_objection())
  end function vetted_count

  integer function vetted_tag(tag)
    integer, intent(in) :: tag

    vetted_tag = merge(no_tag, tag, has_objection())
  end function vetted_tag

  type(c_ptr) function vetted_address(address)
    type(c_ptr), intent(in) :: address

    vetted_address = merge(c_null_ptr, address, has_objection())
  end function vetted_address

  !@ for s d c z i l
  !> The addresses decide, since is_contiguous() is wrong about a component of an array.
  subroutine find_lasting_KK(array, name, address, count)
    type(VALUE_T), pointer, intent(in) :: array(:)
    character(*), intent(in) :: name
    type(c_ptr), intent(out) :: address
    integer(int64), intent(out) :: count
    integer(c_intptr_t) :: step

    address = c_null_ptr
    count = 0
    if (.not. associated(array)) then
      call object_that(name // " is not allocated or associated")
      return
    end if
    count = size(array, kind=int64)
    if (count > 0) address = c_loc(array(lbound(array, 1)))
    if (count < 2) return
    step = transfer(c_loc(array(lbound(array, 1) + 1)), step) - transfer(address, step)
    if (8 * step /= storage_size(array)) then
      call object_that(name // " must be contiguous, since it is used after the call")
    end if
  end subroutine find_lasting_KK
  !@ end

  !@ for s d c z i
  !@ for RANK in 1 2
  type(c_ptr) function address_of_KKRANK(array) result(address)
    type(VALUE_T), intent(in), target :: array(DIMS_RANK)

    address = c_loc(array)
  end function address_of_KKRANK
  !@ end
  !@ end

end module spry_arguments
