!@ for OBJECT in vec mat
!> What vectors and matrices share: values of one type, on the host and the device.
module spry_OBJECT_mirrors
  use spry_common
  implicit none
  private
  public :: OBJECT_mirror, require_OBJECT_type

  type, abstract, extends(OBJECT_object) :: OBJECT_mirror
  contains
    procedure :: share => share_with, value_type, state, place
    procedure :: release, to_gpu, from_gpu, sync, set_host, set_sync, set_dev
    !@ for ACCESS in view edit overwrite
    !@ generic ACCESS ACCESS_*
    !@ end
  end type OBJECT_mirror

  !> C's pointer to no values may be null, but Fortran's must be associated.
  !@ for s d c z i l
  type(VALUE_T), target :: none_KK(0)
  !@ end

contains

  !> Makes `object` another name for the source, where an assignment would make a copy.
  subroutine share_with(object, source)
    class(OBJECT_mirror), intent(inout) :: object
    class(OBJECT_mirror), intent(in) :: source

    call share(object, source)
  end subroutine share_with

  integer function value_type(object)
    class(OBJECT_mirror), intent(in) :: object

    value_type = spry_OBJECT_type(handle_or_stop(object, "spry_OBJECT_type"))
  end function value_type

  subroutine require_OBJECT_type(object, tag)
    class(OBJECT_mirror), intent(in) :: object
    integer, intent(in) :: tag

    if (object%exists()) call require_type("the array", tag, spry_OBJECT_type(object%c_handle()))
  end subroutine require_OBJECT_type

  integer function state(object)
    class(OBJECT_mirror), intent(in) :: object

    state = spry_OBJECT_state(handle_or_stop(object, "spry_OBJECT_state"))
  end function state

  subroutine place(object, placement, stat)
    class(OBJECT_mirror), intent(in) :: object
    integer, intent(in) :: placement
    integer, intent(out), optional :: stat

    call finish(spry_OBJECT_place(handle(object, "the object"), placement), stat)
  end subroutine place

  !@ for ACTION in release to_gpu from_gpu sync set_host set_sync set_dev
  subroutine ACTION(object, stat)
    class(OBJECT_mirror), intent(in) :: object
    integer, intent(out), optional :: stat

    call finish(spry_OBJECT_ACTION(handle(object, "the object")), stat)
  end subroutine ACTION
  !@ end

  !@ for ACCESS in view edit overwrite
  !> By default on the device.
  subroutine ACCESS_address(object, values, side, stat)
    class(OBJECT_mirror), intent(in) :: object
    type(c_ptr), intent(out) :: values
    integer, intent(in), optional :: side
    integer, intent(out), optional :: stat

    call finish(spry_OBJECT_ACCESS(handle(object, "the object"), given_or(spry_on_device, side), &
                                   values), stat)
  end subroutine ACCESS_address

  !@ for s d c z i l
  subroutine ACCESS_KK(object, values, stat)
    class(OBJECT_mirror), intent(in) :: object
    type(VALUE_T), pointer, intent(out) :: values(:)
    integer, intent(out), optional :: stat
    type(c_ptr) :: address
    integer(int64) :: count

    call open_on_host(spry_OBJECT_ACCESS, "ACCESS", object, VALUE_TAG, address, count, stat)
    values => null()
    if (count == 0) values => none_KK
    if (count > 0) call c_f_pointer(address, values, [count])
  end subroutine ACCESS_KK
  !@ end
  !@ end

  !> The count is negative after an error.
  subroutine open_on_host(access, name, object, tag, address, count, stat)
    procedure(spry_OBJECT_view) :: access
    character(*), intent(in) :: name
    class(OBJECT_mirror), intent(in) :: object
    integer, intent(in) :: tag
    type(c_ptr), intent(out) :: address
    integer(int64), intent(out) :: count
    integer, intent(out), optional :: stat
    integer :: status
    !@ if mat
    type(raw_pattern) :: pattern
    !@ end

    address = c_null_ptr
    count = -1
    call require_OBJECT_type(object, tag)
    if (refuses("spry_OBJECT_" // name, stat)) return
    !@ if vec
    status = access(handle(object, "the object"), spry_on_host, address)
    if (status == spry_ok) count = spry_vec_size(object%c_handle())
    !@ else
    status = spry_mat_pattern(handle(object, "the object"), spry_on_host, pattern)
    if (status == spry_ok) status = access(object%c_handle(), spry_on_host, address)
    if (status == spry_ok) count = pattern%slots
    !@ end
    call finish(status, stat)
  end subroutine open_on_host

end module spry_OBJECT_mirrors
!@ end
