!> All that a binding of a C call needs: the call, its arguments, its handles and its errors.
module spry_common
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use spry_arguments
  use spry_c ! and with it iso_c_binding
  use spry_constants
  use spry_errors
  use spry_objects
  implicit none
  public
end module spry_common
