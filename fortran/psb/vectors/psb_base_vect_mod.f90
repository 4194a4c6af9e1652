!> The storage types of vectors, which also serve as molds.
module psb_base_vect_mod
  use, intrinsic :: iso_c_binding, only: c_loc
  use psb_environment_mod
  use psb_operand_mod, only: c_of, d_of, s_of, z_of, is_short, reduced, vect_parts
  use psb_vect_storage_mod, only: host_array, vect_storage
  implicit none
  private
  public :: is_bad_dupl, put

  !> Adds values to an array's elements, or replaces these. Places outside it are dropped.
  !@ interface put put_*

  !@ for s d c z i l
  !> It lives in `v`, which programs read and write at any time.
  type, extends(vect_storage), public :: psb_KK_base_vect_type
    type(VALUE_T), allocatable :: v(:)
  contains
    procedure, nopass :: is_device_type => never, get_fmt => base_format
    procedure :: find_v => find_v_KK, resize_v => resize_v_KK, fill_v => fill_v_KK
    procedure :: zero => zero_KK, get_vect => get_vect_KK, copy => copy_KK
    !@ generic bld bld_*_KK
    !@ generic set set_*_KK
    !@ generic ins ins_*_KK
    !@ if s d c z
    procedure :: dot => dot_KK, nrm2 => nrm2_KK, amax => amax_KK, asum => asum_KK
    !@ end
  end type psb_KK_base_vect_type

  !@ if s d c z i
  type, extends(psb_KK_base_vect_type), public :: psb_KK_vect_cuda
  contains
    procedure, nopass :: is_device_type => always, get_fmt => device_format_KK
  end type psb_KK_vect_cuda
  !@ end
  !@ end

  logical :: warned_of_range = .false.

contains

  !@ for NAME:ANSWER in never:.false. always:.true.
  pure logical function NAME()
    NAME = ANSWER
  end function NAME
  !@ end

  pure character(5) function base_format()
    base_format = "BASE"
  end function base_format

  logical function is_bad_dupl(name, dupl, info)
    character(*), intent(in) :: name
    integer, intent(in) :: dupl
    integer, intent(out) :: info

    info = 0
    is_bad_dupl = dupl /= psb_dupl_add_ .and. dupl /= psb_dupl_ovwrt_
    if (is_bad_dupl) call complain(name, "dupl is " // decimal(dupl) // ", but vectors take " // &
                                   "only psb_dupl_add_ and psb_dupl_ovwrt_", info)
  end function is_bad_dupl

  logical function cannot_insert(n, irl, val, dupl, info)
    integer, intent(in) :: n, dupl
    integer, intent(in) :: irl, val !< Their sizes.
    integer, intent(out) :: info

    cannot_insert = is_short("ins", "irl or val", min(irl, val), n, info)
    if (.not. cannot_insert) cannot_insert = is_bad_dupl("ins", dupl, info)
  end function cannot_insert

  !> The elements that `set` writes, of which there are at most `count` by default.
  subroutine find_range(x, first, last, count, low, high, info)
    class(vect_storage), intent(in) :: x
    integer, intent(in), optional :: first, last
    integer, intent(in) :: count
    integer, intent(out) :: low, high, info

    info = 0
    low = given_or(1, first)
    high = given_or(low - 1 + min(count, x%get_nrows() - max(low, 1) + 1), last)
    if (low < 1 .or. low > x%get_nrows() + 1 .or. high > x%get_nrows()) then
      call complain("set", "elements " // decimal(low) // " to " // decimal(high) // &
                    " do not lie within the vector's " // decimal(x%get_nrows()), info)
    else if (high >= low) then
      if (is_short("set", "val", count, high - low + 1, info)) return
    end if
  end subroutine find_range

  subroutine fill_on_device(x, value, low, high)
    class(vect_storage), intent(inout), target :: x
    class(*), intent(in) :: value
    integer, intent(in) :: low, high
    type(vect_parts), pointer :: of_x
    type(spry_vec) :: range
    integer :: info, stat

    of_x => x%parts("set", 0, info)
    if (info /= 0) return
    call of_x%whole%slice(low, high - low + 1, range, stat=stat)
    if (stat == 0) call range%fill(value, stat=stat)
    if (failed("set", stat)) return
  end subroutine fill_on_device

  !> False, with x as it was, if an index repeats or is out of range.
  logical function inserts_on_device(x, n, irl, val, dupl, info)
    class(vect_storage), intent(inout), target :: x, irl, val
    integer, intent(in) :: n, dupl
    integer, intent(out) :: info
    type(vect_parts), pointer :: of_x, of_irl, of_val
    type(spry_vec) :: values
    integer :: stat

    inserts_on_device = .true.
    of_irl => irl%parts("ins", n, info, reads_only=.true.)
    of_val => val%parts("ins", n, info, reads_only=.true.)
    if (info == 0) call values%share(of_val%owned)
    of_x => x%parts("ins", 0, info)
    if (info /= 0) return
    stat = 0
    if (dupl == psb_dupl_add_) then
      call of_val%owned%clone(values, stat=stat)
      if (stat == 0) call values%gather(of_irl%owned, of_x%whole, stat=stat)
      if (stat == 0) call values%axpby(1, of_val%owned, 1, stat=stat)
    end if
    if (stat == 0) call of_x%whole%scatter(of_irl%owned, values, stat=stat)
    inserts_on_device = stat /= spry_err_argument
    if (.not. inserts_on_device) return
    if (failed("ins", stat, info)) return
  end function inserts_on_device

  !@ for s d c z i l
  !@ if s d c z i
  pure character(5) function device_format_KK()
    device_format_KK = "KKGPU"
  end function device_format_KK
  !@ end

  type(host_array) function find_v_KK(x) result(v)
    class(psb_KK_base_vect_type), intent(in), target :: x

    v%tag = VALUE_TAG
    if (allocated(x%v)) v%size = size(x%v)
    if (v%size > 0) v%address = c_loc(x%v)
  end function find_v_KK

  subroutine resize_v_KK(x, name, size, info)
    class(psb_KK_base_vect_type), intent(inout) :: x
    character(*), intent(in) :: name
    integer, intent(in) :: size
    integer, intent(out) :: info
    type(VALUE_T), allocatable :: resized(:)
    integer :: kept

    info = 0
    if (size >= 0) allocate (resized(size), stat=info)
    if (info /= 0) then
      call complain(name, "there is no memory for " // decimal(size) // " elements", info, &
                    psb_err_alloc_dealloc_)
      return
    end if
    kept = 0
    if (allocated(x%v)) kept = min(size, x%get_nrows())
    if (kept > 0) resized(:kept) = x%v(:kept)
    if (size > 0) resized(kept + 1:) = 0
    call move_alloc(resized, x%v)
  end subroutine resize_v_KK

  subroutine fill_v_KK(x, vector, stat)
    class(psb_KK_base_vect_type), intent(inout) :: x
    type(spry_vec), intent(in) :: vector
    integer, intent(out) :: stat

    call vector%store(x%v, stat=stat)
  end subroutine fill_v_KK

  !> x keeps its own type, and nothing moves between the sides unless that type needs it.
  subroutine copy_KK(x, name, source, info)
    class(psb_KK_base_vect_type), intent(inout), target :: x
    character(*), intent(in) :: name
    class(psb_KK_base_vect_type), intent(in), target :: source
    integer, intent(out) :: info
    type(VALUE_T), allocatable :: values(:)
    type(spry_vec) :: data

    call source%snapshot(name, data, info)
    if (info /= 0) return
    if (.not. data%exists()) then
      if (allocated(source%v)) allocate (values, source=source%v)
      call move_alloc(values, x%v)
    end if
    call x%take(name, data, info)
  end subroutine copy_KK

  subroutine bld_zeros_KK(x, n)
    class(psb_KK_base_vect_type), intent(inout) :: x
    integer, intent(in) :: n
    integer :: info

    if (n < 0) then
      call complain("bld", "the size " // decimal(n) // " is negative")
    else
      call x%free(info)
      call x%resize_v("bld", n, info)
    end if
  end subroutine bld_zeros_KK

  subroutine bld_array_KK(x, invect)
    class(psb_KK_base_vect_type), intent(inout) :: x
    type(VALUE_T), intent(in) :: invect(:)
    type(VALUE_T), allocatable :: values(:)

    allocate (values(size(invect)), source=invect)
    call x%unlink()
    call move_alloc(values, x%v)
    call x%sync()
  end subroutine bld_array_KK

  subroutine zero_KK(x)
    class(psb_KK_base_vect_type), intent(inout) :: x
    type(VALUE_T), parameter :: zero = 0

    call x%set(zero)
  end subroutine zero_KK

  subroutine set_scalar_KK(x, val, first, last)
    class(psb_KK_base_vect_type), intent(inout), target :: x
    type(VALUE_T), intent(in) :: val
    integer, intent(in), optional :: first, last
    integer :: low, high, info

    call find_range(x, first, last, huge(0), low, high, info)
    if (info /= 0 .or. high < low) return
    if (x%is_device_type()) then
      call fill_on_device(x, val, low, high)
    else
      x%v(low:high) = val
    end if
  end subroutine set_scalar_KK

  subroutine set_array_KK(x, val, first, last)
    class(psb_KK_base_vect_type), intent(inout), target :: x
    type(VALUE_T), intent(in) :: val(:)
    integer, intent(in), optional :: first, last
    integer :: low, high, info

    call find_range(x, first, last, size(val), low, high, info)
    if (info /= 0 .or. high < low) return
    call x%open_v("set", high - low + 1 == x%get_nrows(), info)
    if (info == 0) x%v(low:high) = val(:high - low + 1)
  end subroutine set_array_KK

  !> With n, it has n elements: x's first, and then zeros.
  function get_vect_KK(x, n) result(values)
    class(psb_KK_base_vect_type), intent(inout), target :: x
    integer, intent(in), optional :: n
    type(VALUE_T), allocatable :: values(:)
    integer :: count

    count = x%get_nrows()
    if (present(n)) count = max(n, 0)
    allocate (values(count))
    count = min(count, x%get_nrows())
    values(count + 1:) = 0
    call x%sync()
    if (x%is_dev()) then
      values = transfer([-1_int64, -1_int64], values(1)) ! NaN, since the download has failed
    else if (count > 0) then
      values(:count) = x%v(:count)
    end if
  end function get_vect_KK

  !> x(irl) = val, or x(irl) + val, in order. Indices outside x are dropped.
  subroutine ins_arrays_KK(x, n, irl, val, dupl, info)
    class(psb_KK_base_vect_type), intent(inout), target :: x
    integer, intent(in) :: n, irl(:), dupl
    type(VALUE_T), intent(in) :: val(:)
    integer, intent(out) :: info

    call lock()
    if (.not. cannot_insert(n, size(irl), size(val), dupl, info)) then
      if (any(irl(:n) < 1 .or. irl(:n) > x%get_nrows())) then
        call tolerate("ins", "an index lies outside the vector, and its value is not inserted", &
                      warned_of_range, info)
      end if
      if (info == 0) call x%open_v("ins", .false., info)
      if (info == 0 .and. allocated(x%v)) call put_KK(irl(:n), val, dupl, x%v)
    end if
    call unlock()
  end subroutine ins_arrays_KK

  pure subroutine put_KK(places, values, dupl, array)
    integer, intent(in) :: places(:), dupl
    type(VALUE_T), intent(in) :: values(:)
    type(VALUE_T), intent(inout) :: array(:)
    integer :: k

    do k = 1, size(places)
      if (places(k) < 1 .or. places(k) > size(array)) cycle
      if (dupl == psb_dupl_add_) then
        array(places(k)) = array(places(k)) + values(k)
      else
        array(places(k)) = values(k)
      end if
    end do
  end subroutine put_KK

  subroutine ins_vectors_KK(x, n, irl, val, dupl, info)
    class(psb_KK_base_vect_type), intent(inout), target :: x, val
    integer, intent(in) :: n, dupl
    class(psb_i_base_vect_type), intent(inout), target :: irl
    integer, intent(out) :: info
    logical :: is_done

    call lock()
    is_done = cannot_insert(n, irl%get_nrows(), val%get_nrows(), dupl, info)
    if (x%is_device_type() .and. .not. is_done) then
      is_done = inserts_on_device(x, n, irl, val, dupl, info)
    end if
    if (.not. is_done) call x%ins(n, irl%get_vect(n), val%get_vect(n), dupl, info)
    call unlock()
  end subroutine ins_vectors_KK

  !@ for OPERAND in psb_KK_base_vect_type
  !@ include reductions.f90
  !@ end
  !@ end

end module psb_base_vect_mod
