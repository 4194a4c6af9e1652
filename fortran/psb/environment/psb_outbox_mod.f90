!> Copies of messages that are on their way, so that a sender never waits for its receiver.
module psb_outbox_mod
  use, intrinsic :: iso_fortran_env, only: int8
  use mpi_f08, only: mpi_byte, mpi_comm, mpi_isend, mpi_request, mpi_status_ignore, mpi_test, &
                     mpi_wait
  implicit none
  private
  public :: post, drain_outbox

  type :: message
    integer(int8), allocatable :: bytes(:)
    type(mpi_comm) :: comm
    type(mpi_request) :: request
    type(message), pointer :: next => null()
  end type message

  type(message), target :: outbox !< Only the head of the list.

contains

  subroutine post(comm, destination, tag, bytes)
    type(mpi_comm), intent(in) :: comm
    integer, intent(in) :: destination, tag
    integer(int8), intent(in) :: bytes(:)
    type(message), pointer :: new

    call drain_outbox()
    allocate (new)
    allocate (new%bytes, source=bytes)
    new%comm = comm
    call mpi_isend(new%bytes, size(bytes), mpi_byte, destination, tag, comm, new%request)
    new%next => outbox%next
    outbox%next => new
  end subroutine post

  !> Drops the messages that have gone, and waits for those on `comm`.
  subroutine drain_outbox(comm)
    type(mpi_comm), intent(in), optional :: comm
    type(message), pointer :: before, each
    logical :: has_gone

    before => outbox
    do while (associated(before%next))
      each => before%next
      if (present(comm)) then
        if (each%comm%mpi_val == comm%mpi_val) call mpi_wait(each%request, mpi_status_ignore)
      end if
      call mpi_test(each%request, has_gone, mpi_status_ignore)
      if (has_gone) then
        before%next => each%next
        deallocate (each)
      else
        before => each
      end if
    end do
  end subroutine drain_outbox

end module psb_outbox_mod
