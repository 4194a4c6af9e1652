!> What can be asked before any context exists.
module spry_library
  use spry_common
  implicit none
  private
  public :: version, type_size, spry_gpu, spry_describe_gpus
  public :: type_name, format_name, state_name, reason_name

  type :: spry_gpu
    character(:), allocatable :: name
    integer(int64) :: memory_bytes
    real(real64) :: bandwidth
    integer :: major, minor, multiprocessors, double_slowdown
    integer :: warp_size, threads_per_multiprocessor, registers_per_block
    integer :: memory_kilohertz, memory_bus_bits
    logical :: has_unified_addressing
  end type spry_gpu

contains

  pure integer function spry_version_length()
    spry_version_length = length_at(spry_version())
  end function spry_version_length

  function version()
    character(spry_version_length()) :: version

    version = from_c(spry_version())
  end function version

  integer function type_size(tag)
    integer, intent(in) :: tag

    type_size = int(spry_type_size(tag))
  end function type_size

  !@ for WHAT in type format state reason
  pure integer function spry_WHAT_length(tag)
    integer, intent(in) :: tag

    spry_WHAT_length = length_at(spry_WHAT_name(tag))
  end function spry_WHAT_length

  function WHAT_name(tag) result(name)
    integer, intent(in) :: tag
    character(spry_WHAT_length(tag)) :: name

    name = from_c(spry_WHAT_name(tag))
  end function WHAT_name
  !@ end

  !> The visible GPUs. They count from 0, as the option `device` and CUDA's own tools do.
  subroutine spry_describe_gpus(gpus, stat)
    type(spry_gpu), allocatable, intent(out) :: gpus(:)
    integer, intent(out), optional :: stat
    type(raw_gpu) :: gpu
    integer(int64) :: count, i
    integer :: status

    status = spry_gpu_count(count)
    if (status /= spry_ok) count = 0
    allocate (gpus(0:count - 1))
    do i = 0, count - 1
      status = spry_gpu_describe(i, gpu)
      if (status /= spry_ok) exit
      gpus(i) = spry_gpu(null(), gpu%memory_bytes, gpu%bandwidth, gpu%major, gpu%minor, &
                         gpu%multiprocessors, gpu%double_slowdown, gpu%warp_size, &
                         gpu%threads_per_multiprocessor, gpu%registers_per_block, &
                         gpu%memory_kilohertz, gpu%memory_bus_bits, gpu%has_unified_addressing /= 0)
      gpus(i)%name = trim(from_c(gpu%name))
    end do
    call finish(status, stat)
  end subroutine spry_describe_gpus

end module spry_library
