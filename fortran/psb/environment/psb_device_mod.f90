!> The one Spry context that holds all of this process's vectors and matrices, whatever psb contexts
!> they are used in. It is opened at first use, so that a program can choose its GPU until then.
module psb_device_mod
  use mpi_f08, only: mpi_comm, mpi_comm_self
  use psb_error_mod, only: complain, failed, mpi_is_running
  use spry_errors, only: decimal
  use spry, only: spry_context, spry_counters
  use spry_mpi, only: spry_mpi_context_create, spry_mpi_node_share
  implicit none
  private
  public :: default_context, has_device, share_node, choose_device, chosen_device
  public :: wait_for_device, close_device

  integer, parameter :: no_gpu = -1, unsettled = -2

  type(spry_context), target :: home
  integer :: shared_device = unsettled, device = unsettled, threads = 0

contains

  !> If it cannot be opened, that is an error, and the context is empty.
  function default_context() result(context)
    type(spry_context), pointer :: context

    context => home
    if (.not. home%exists()) call open_on("the default context", device)
  end function default_context

  logical function has_device()
    type(spry_context), pointer :: context

    context => default_context()
    has_device = context%exists()
    if (has_device) has_device = context%backend() /= "host"
  end function has_device

  !> Collective. The first call settles this process's GPU and threads.
  subroutine share_node(comm, stat)
    type(mpi_comm), intent(in) :: comm
    integer, intent(out) :: stat
    integer :: own_device, own_threads

    call spry_mpi_node_share(comm, own_device, own_threads, stat=stat)
    if (stat /= 0 .or. shared_device /= unsettled) return
    shared_device = own_device
    threads = own_threads
    if (device == unsettled) call close_device()
  end subroutine share_node

  !> A context on MPI makes its GPU the current one, and can send halos straight from it.
  subroutine open_on(name, wanted, info)
    character(*), intent(in) :: name
    integer, intent(in) :: wanted
    integer, intent(out), optional :: info
    character(:), allocatable :: options
    integer :: stat

    options = ""
    if (threads > 0) options = "threads=" // decimal(threads)
    if (wanted == no_gpu) options = options // " backend=host"
    if (wanted >= 0) options = options // " device=" // decimal(wanted)
    if (mpi_is_running()) then
      call spry_mpi_context_create(mpi_comm_self, home, options, stat=stat)
    else
      call home%create(options, stat=stat)
    end if
    if (.not. failed(name, stat, info)) device = wanted
  end subroutine open_on

  subroutine choose_device(name, wanted, info)
    character(*), intent(in) :: name
    integer, intent(in) :: wanted
    integer, intent(out) :: info

    info = 0
    if (wanted < 0) then
      call complain(name, "there is no device " // decimal(wanted), info)
    else if (.not. is_in_use()) then
      if (wanted /= device .or. .not. home%exists()) call open_on(name, wanted, info)
    else if (home%backend() == "host") then
      device = wanted
    else if (wanted /= chosen_device()) then
      call complain(name, "descriptors, vectors or matrices exist on device " // &
                    decimal(chosen_device()) // "; choose the device first, or free them", info)
    end if
  end subroutine choose_device

  integer function chosen_device()
    chosen_device = max(device, 0)
  end function chosen_device

  logical function is_in_use()
    type(spry_counters) :: counters

    is_in_use = home%exists()
    if (.not. is_in_use) return
    counters = home%counters()
    is_in_use = counters%holders > 0
  end function is_in_use

  subroutine wait_for_device(name)
    character(*), intent(in) :: name
    integer :: stat

    if (.not. home%exists()) return
    call home%wait(stat=stat)
    if (failed(name, stat)) return
  end subroutine wait_for_device

  !> While there are objects it stays open, so that they still work with later ones.
  subroutine close_device()
    if (is_in_use()) return
    call home%free()
    device = shared_device
  end subroutine close_device

end module psb_device_mod
