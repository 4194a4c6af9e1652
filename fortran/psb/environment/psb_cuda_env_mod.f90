!> Choosing the GPU, and asking about it. Without one, the backend stands in as the only device.
module psb_cuda_env_mod
  use psb_const_mod, only: psb_dpk_
  use psb_ctxt_mod, only: psb_ctxt_type, psb_info
  use psb_device_mod, only: choose_device, chosen_device, close_device, default_context, &
                            wait_for_device
  use psb_error_mod, only: failed
  use spry, only: spry_context, spry_describe_gpus, spry_gpu
  implicit none
  private
  public :: psb_cuda_init, psb_cuda_exit, psb_cuda_devicesync, psb_cuda_setdevice
  public :: psb_cuda_getdevice, psb_cuda_getdevicecount, psb_cuda_devicename, psb_cuda_devicehasuva
  public :: psb_cuda_memorypeakbandwidth, psb_cuda_memoryclockrate, psb_cuda_memorybuswidth
  public :: psb_cuda_warpsize, psb_cuda_multiprocessors, psb_cuda_maxthreadspermp
  public :: psb_cuda_maxregistersperblock

contains

  !> Without `dev`, psb_init has chosen: the processes of a node take its GPUs in turn.
  subroutine psb_cuda_init(ctxt, dev)
    type(psb_ctxt_type), intent(in) :: ctxt
    integer, intent(in), optional :: dev
    type(spry_context), pointer :: opened
    integer :: iam, np, info

    call psb_info(ctxt, iam, np)
    if (present(dev)) then
      call choose_device("psb_cuda_init", dev, info)
    else if (iam >= 0) then
      opened => default_context()
    end if
  end subroutine psb_cuda_init

  subroutine psb_cuda_exit()
    call wait_for_device("psb_cuda_exit")
    call close_device()
  end subroutine psb_cuda_exit

  subroutine psb_cuda_devicesync()
    call wait_for_device("psb_cuda_DeviceSync")
  end subroutine psb_cuda_devicesync

  integer function psb_cuda_setdevice(dev) result(info)
    integer, intent(in) :: dev

    call choose_device("psb_cuda_setDevice", dev, info)
  end function psb_cuda_setdevice

  integer function psb_cuda_getdevice()
    psb_cuda_getdevice = chosen_device()
  end function psb_cuda_getdevice

  integer function psb_cuda_getdevicecount() result(count)
    type(spry_gpu), allocatable :: gpus(:)
    integer :: stat

    count = 1
    call spry_describe_gpus(gpus, stat)
    if (.not. failed("psb_cuda_getDeviceCount", stat)) count = max(1, size(gpus))
  end function psb_cuda_getdevicecount

  !> Without a GPU, all but the name and the warp size are 0.
  type(spry_gpu) function device() result(gpu)
    type(spry_context), pointer :: context
    type(spry_gpu), allocatable :: gpus(:)
    integer :: stat

    context => default_context()
    gpu = spry_gpu("none", 0, 0, 0, 0, 0, 0, 32, 0, 0, 0, 0, .false.)
    if (.not. context%exists()) return
    gpu%name = "no GPU: Spry's " // context%backend() // " backend"
    if (context%backend() /= "cuda") return
    call spry_describe_gpus(gpus, stat)
    if (.not. failed("psb_cuda_mod", stat)) gpu = gpus(chosen_device())
  end function device

  !> In MB/s.
  real(psb_dpk_) function psb_cuda_memorypeakbandwidth()
    type(spry_gpu) :: gpu

    gpu = device()
    psb_cuda_memorypeakbandwidth = gpu%bandwidth / 1e6_psb_dpk_
  end function psb_cuda_memorypeakbandwidth

  !@ for NAME:FIELD:ANSWER in devicename:name:character(256) warpsize:warp_size:integer
  !@ & devicehasuva:has_unified_addressing:logical multiprocessors:multiprocessors:integer
  !@ & maxthreadspermp:threads_per_multiprocessor:integer memorybuswidth:memory_bus_bits:integer
  !@ & maxregistersperblock:registers_per_block:integer memoryclockrate:memory_kilohertz:integer
  type(ANSWER) function psb_cuda_NAME()
    type(spry_gpu) :: gpu

    gpu = device()
    psb_cuda_NAME = gpu%FIELD
  end function psb_cuda_NAME
  !@ end

end module psb_cuda_env_mod
