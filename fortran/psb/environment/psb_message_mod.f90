!> Communication on data of any type and shape, which is known here by its kind's letter and its
!> bytes. As in MPI's own modules, NO_ARG_CHECK lets the compiler pass any such data by address.
module psb_message_mod
  use, intrinsic :: iso_c_binding, only: c_f_pointer, c_loc
  use, intrinsic :: iso_fortran_env, only: int8, int64
  use mpi_f08, only: mpi_allreduce, mpi_byte, mpi_comm, mpi_datatype, mpi_get_count, &
                     mpi_iallreduce, mpi_ibcast, mpi_in_place, mpi_integer, mpi_max, mpi_op, &
                     mpi_op_free, mpi_probe, mpi_recv, mpi_request, mpi_status, &
                     mpi_status_ignore, mpi_wait
  use psb_const_mod, only: psb_collective_end_, psb_collective_start_, psb_collective_sync_, &
                           psb_root_
  use psb_ctxt_mod, only: comm_of, is_no_rank, is_outside, psb_ctxt_type, psb_info
  use psb_error_mod, only: complain
  use psb_outbox_mod, only: post
  use psb_reduction_mod, only: find_reduction
  use spry_errors, only: decimal
  use spry_arguments, only: given_or
  implicit none
  private
  public :: collective, point_to_point, roots_differ

  integer, parameter :: all_ranks = -1

  !> A collective that has started works on a copy, since the caller's data may be a temporary.
  type :: started
    character(:), allocatable :: name
    integer(int8), allocatable :: bytes(:)
    type(mpi_request) :: request
    integer :: ticket = 1 !< The caller's request.
    logical :: is_wanted = .true. !< Whether this rank takes the result.
    type(started), pointer :: next => null()
  end type started

  type(started), target :: under_way !< Only the head of the list.

contains

  !> Collective. Complains, on all ranks, unless this one is in the context and all give one root.
  logical function roots_differ(name, ctxt, root, info)
    character(*), intent(in) :: name
    type(psb_ctxt_type), intent(in) :: ctxt
    integer, intent(in) :: root
    integer, intent(out), optional :: info
    integer :: bounds(2)

    roots_differ = is_outside(name, ctxt, info)
    if (roots_differ) return
    bounds = [not(root), root]
    call mpi_allreduce(mpi_in_place, bounds, 2, mpi_integer, mpi_max, comm_of(ctxt))
    roots_differ = not(bounds(1)) /= bounds(2)
    if (roots_differ) call complain(name, "the processes give different roots, from " // &
                                    decimal(not(bounds(1))) // " to " // decimal(bounds(2)), info)
  end function roots_differ

  !> `name` is that of the psb call, and says what to do. A reduction goes to all ranks, and its
  !> root only says which takes the result. So one that gives a bad root leaves none waiting.
  subroutine collective(name, letter, ctxt, bits, extents, root, mode, request, dat)
    character(*), intent(in) :: name, letter
    type(psb_ctxt_type), intent(in) :: ctxt
    integer, intent(in) :: bits, extents(:)
    integer, intent(in), optional :: root, mode
    integer, intent(inout), optional :: request
    !GCC$ attributes no_arg_check :: dat
    !DIR$ IGNORE_TKR dat
    integer(int8), intent(inout), target :: dat(*)
    integer(int8), pointer, contiguous :: bytes(:)
    type(mpi_request) :: own_request
    integer :: own_root, own_mode, ticket, iam, np
    logical :: is_wanted

    own_root = given_or(merge(psb_root_, all_ranks, name == "psb_bcast"), root)
    own_mode = given_or(psb_collective_sync_, mode)
    if (own_mode == psb_collective_start_ + psb_collective_end_) own_mode = psb_collective_sync_
    if (is_outside(name, ctxt)) return
    if (name == "psb_bcast") then
      if (own_mode == psb_collective_sync_) then
        if (roots_differ(name, ctxt, own_root)) return
      end if
      if (is_no_rank(name, ctxt, "the root", own_root)) return
    end if
    if (is_too_long(name, bits, extents)) return
    call c_f_pointer(c_loc(dat), bytes, [bits / 8 * product(extents)])
    call psb_info(ctxt, iam, np)
    is_wanted = name == "psb_bcast" .or. any(own_root == [all_ranks, iam])

    if (own_mode == psb_collective_sync_ .and. is_wanted) then
      call start(name, letter, ctxt, own_root, product(extents), bytes, own_request)
      call mpi_wait(own_request, mpi_status_ignore)
    else if (own_mode == psb_collective_sync_) then
      call start_on_copy(name, letter, ctxt, own_root, product(extents), bytes, is_wanted, ticket)
      call finish_on_copy(name, bytes, ticket)
    else if (all(own_mode /= [psb_collective_start_, psb_collective_end_])) then
      call complain(name, "there is no mode " // decimal(own_mode))
    else if (.not. present(request)) then
      call complain(name, "this mode needs a request")
    else if (own_mode == psb_collective_start_) then
      call start_on_copy(name, letter, ctxt, own_root, product(extents), bytes, is_wanted, request)
    else
      call finish_on_copy(name, bytes, request)
    end if
    if (is_wanted) return
    if (is_no_rank(name, ctxt, "the root", own_root)) return
  end subroutine collective

  subroutine start(name, letter, ctxt, root, count, bytes, request)
    character(*), intent(in) :: name, letter
    type(psb_ctxt_type), intent(in) :: ctxt
    integer, intent(in) :: root, count
    integer(int8), pointer, contiguous, intent(in) :: bytes(:)
    type(mpi_request), intent(out) :: request
    type(mpi_datatype) :: datatype
    type(mpi_op) :: op

    if (name == "psb_bcast") then
      call mpi_ibcast(bytes, size(bytes), mpi_byte, root, comm_of(ctxt), request)
      return
    end if
    call find_reduction(name, letter, datatype, op)
    call mpi_iallreduce(mpi_in_place, bytes, count, datatype, op, comm_of(ctxt), request)
    if (name /= "psb_sum") call mpi_op_free(op)
  end subroutine start

  subroutine start_on_copy(name, letter, ctxt, root, count, bytes, is_wanted, request)
    character(*), intent(in) :: name, letter
    type(psb_ctxt_type), intent(in) :: ctxt
    integer, intent(in) :: root, count
    integer(int8), intent(in) :: bytes(:)
    logical, intent(in) :: is_wanted
    integer, intent(out) :: request
    integer(int8), pointer, contiguous :: copy(:)
    type(started), pointer :: new

    allocate (new)
    allocate (new%bytes, source=bytes)
    new%name = name
    new%is_wanted = is_wanted
    new%next => under_way%next
    under_way%next => new
    copy => new%bytes
    call start(name, letter, ctxt, root, count, copy, new%request)
    if (associated(new%next)) new%ticket = new%next%ticket + 1
    request = new%ticket
  end subroutine start_on_copy

  subroutine finish_on_copy(name, bytes, request)
    character(*), intent(in) :: name
    integer(int8), intent(inout) :: bytes(:)
    integer, intent(inout) :: request
    type(started), pointer :: before, each

    before => under_way
    do while (associated(before%next))
      each => before%next
      if (each%ticket == request .and. each%name == name .and. size(each%bytes) == size(bytes)) then
        call mpi_wait(each%request, mpi_status_ignore)
        if (each%is_wanted) bytes = each%bytes
        before%next => each%next
        deallocate (each)
        request = 0
        return
      end if
      before => each
    end do
    call complain(name, "the request is not one that this call started on data of this size")
  end subroutine finish_on_copy

  !> Each kind has a tag of its own, so only messages of one kind need to be received in order.
  subroutine point_to_point(name, letter, ctxt, bits, extents, peer, dat)
    character(*), intent(in) :: name, letter
    type(psb_ctxt_type), intent(in) :: ctxt
    integer, intent(in) :: bits, extents(:), peer
    !GCC$ attributes no_arg_check :: dat
    !DIR$ IGNORE_TKR dat
    ! allow(missing-intent)
    integer(int8), target :: dat(*)
    integer(int8), pointer, contiguous :: bytes(:)

    if (is_no_rank(name, ctxt, merge("dst", "src", name == "psb_snd"), peer)) return
    if (is_too_long(name, bits, extents)) return
    call c_f_pointer(c_loc(dat), bytes, [bits / 8 * product(extents)])
    if (name == "psb_snd") then
      call post(comm_of(ctxt), peer, iachar(letter), bytes)
    else
      call receive(comm_of(ctxt), peer, iachar(letter), bytes)
    end if
  end subroutine point_to_point

  subroutine receive(comm, source, tag, bytes)
    type(mpi_comm), intent(in) :: comm
    integer, intent(in) :: source, tag
    integer(int8), intent(inout), contiguous :: bytes(:)
    type(mpi_status) :: status
    integer :: length

    call mpi_probe(source, tag, comm, status)
    call mpi_get_count(status, mpi_byte, length)
    if (length <= size(bytes)) then
      call mpi_recv(bytes, length, mpi_byte, source, tag, comm, status)
    else
      call complain("psb_rcv", "the message has " // decimal(length) // " bytes, and dat only " // &
                    decimal(size(bytes)))
    end if
  end subroutine receive

  logical function is_too_long(name, bits, extents)
    character(*), intent(in) :: name
    integer, intent(in) :: bits, extents(:)

    is_too_long = bits / 8 * product(int(extents, int64)) > huge(0)
    if (is_too_long) call complain(name, "dat has 2 GiB or more; pass it in parts")
  end function is_too_long

end module psb_message_mod
