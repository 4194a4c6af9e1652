!> Contexts: the groups of processes that work together.
module psb_ctxt_mod
  use, intrinsic :: iso_fortran_env, only: int32, int64
  use mpi_f08, only: mpi_barrier, mpi_comm, mpi_comm_free, mpi_comm_null, mpi_comm_rank, &
                     mpi_comm_size, mpi_comm_split, mpi_comm_world, mpi_finalize, mpi_finalized, &
                     mpi_init_thread, mpi_thread_funneled, mpi_undefined
  use psb_const_mod, only: psb_dpk_
  use psb_device_mod, only: share_node
  use psb_error_mod, only: complain, end_run, failed, mpi_is_running, psb_error, &
                           psb_error_handler, psb_errstatus_fatal
  use psb_outbox_mod, only: drain_outbox
  use spry_errors, only: decimal
  use spry, only: spry_context
  use spry_mpi, only: spry_mpi_context_create
  implicit none
  private
  public :: psb_init, psb_info, psb_exit, psb_abort, psb_barrier, psb_wtime
  public :: psb_get_mpi_comm, psb_get_mpi_rank, psb_error, psb_error_handler
  public :: is_outside, is_no_rank, comm_of, ranks_of

  !> It outlasts psb_exit, so that every copy of a context sees that it has ended.
  type :: group
    type(mpi_comm) :: comm
    integer :: rank = -1, size = -1
    type(spry_context) :: ranks
    type(group), pointer :: older => null()
  end type group

  type, public :: psb_ctxt_type
    private
    type(group), pointer :: group => null()
  end type psb_ctxt_type

  !@ interface psb_info info_*
  !@ interface psb_init init_within_*
  !@ interface psb_error print_and_abort
  !@ interface psb_error_handler handle_error

  type(group), pointer :: newest => null()

contains

  !> `basectxt` is a context here, and an MPI communicator in the next.
  subroutine init_within_context(ctxt, np, basectxt, ids)
    type(psb_ctxt_type), intent(out) :: ctxt
    integer, intent(in), optional :: np, ids(:)
    type(psb_ctxt_type), intent(in), optional :: basectxt

    if (.not. present(basectxt)) then
      call init_within_communicator(ctxt, np, mpi_comm_world%mpi_val, ids)
    else if (associated(basectxt%group)) then
      call init_within_communicator(ctxt, np, psb_get_mpi_comm(basectxt), ids)
    else
      call complain("psb_init", "basectxt does not come from psb_init")
    end if
  end subroutine init_within_context

  subroutine init_within_communicator(ctxt, np, basectxt, ids)
    type(psb_ctxt_type), intent(out) :: ctxt
    integer, intent(in), optional :: np, ids(:)
    integer, intent(in) :: basectxt
    integer, allocatable :: members(:)
    integer :: rank, place, stat

    if (.not. starts_mpi()) return
    allocate (ctxt%group)
    ctxt%group%comm = mpi_comm_null
    ctxt%group%older => newest
    newest => ctxt%group
    if (basectxt == mpi_comm_null%mpi_val) return
    call list_members(mpi_comm(basectxt), np, ids, members)
    if (.not. allocated(members)) return
    call share_node(mpi_comm(basectxt), stat)
    if (failed("psb_init", stat)) return

    call mpi_comm_rank(mpi_comm(basectxt), rank)
    place = findloc(members, rank, dim=1)
    call mpi_comm_split(mpi_comm(basectxt), merge(0, mpi_undefined, place > 0), place, newest%comm)
    if (place == 0) return
    call spry_mpi_context_create(newest%comm, newest%ranks, "backend=host", stat=stat)
    if (failed("psb_init", stat)) return
    newest%rank = place - 1
    newest%size = size(members)
  end subroutine init_within_communicator

  logical function starts_mpi()
    logical :: has_ended
    integer :: provided

    call mpi_finalized(has_ended)
    starts_mpi = .not. has_ended
    if (has_ended) then
      call complain("psb_init", "MPI has ended; keep it running with psb_exit(close=.false.)")
    else if (.not. mpi_is_running()) then
      call mpi_init_thread(mpi_thread_funneled, provided)
    end if
  end function starts_mpi

  !> The ranks in `base`, in their new order; not allocated after an error.
  subroutine list_members(base, np, ids, members)
    type(mpi_comm), intent(in) :: base
    integer, intent(in), optional :: np, ids(:)
    integer, allocatable, intent(out) :: members(:)
    integer :: available, wanted, i

    call mpi_comm_size(base, available)
    wanted = available
    if (present(ids)) wanted = size(ids)
    if (present(np)) wanted = np
    if (wanted < 1 .or. wanted > available) then
      call complain("psb_init", decimal(wanted) // " processes are asked for, and there are " // &
                    decimal(available))
    else if (.not. present(ids)) then
      members = [(i, i=0, wanted - 1)]
    else if (size(ids) < wanted) then
      call complain("psb_init", "ids has fewer than np elements")
    else if (count([(any(ids(:wanted) == i), i=0, available - 1)]) < wanted) then
      call complain("psb_init", "ids must be different ranks, from 0 to " // decimal(available - 1))
    else
      members = ids(:wanted)
    end if
  end subroutine list_members

  !> Both are -1 outside the context.
  !@ for int32 int64
  subroutine info_II(ctxt, iam, np)
    type(psb_ctxt_type), intent(in) :: ctxt
    integer(II), intent(out) :: iam, np

    iam = -1
    np = -1
    if (.not. associated(ctxt%group)) return
    iam = ctxt%group%rank
    np = ctxt%group%size
  end subroutine info_II
  !@ end

  subroutine psb_exit(ctxt, close)
    type(psb_ctxt_type), intent(in) :: ctxt
    logical, intent(in), optional :: close
    type(group), pointer :: each

    if (associated(ctxt%group)) call disband(ctxt%group)
    if (present(close)) then
      if (.not. close) return
    end if
    each => newest
    do while (associated(each))
      call disband(each)
      each => each%older
    end do
    if (mpi_is_running()) call mpi_finalize()
  end subroutine psb_exit

  subroutine disband(members)
    type(group), intent(inout) :: members

    if (members%rank < 0) return
    call members%ranks%free()
    if (mpi_is_running()) then
      call drain_outbox(members%comm)
      call mpi_comm_free(members%comm)
    end if
    members%comm = mpi_comm_null
    members%rank = -1
    members%size = -1
  end subroutine disband

  !> Whatever the context, it ends the whole run.
  subroutine psb_abort(ctxt, errc)
    type(psb_ctxt_type), intent(in) :: ctxt
    integer, intent(in), optional :: errc

    if (present(errc)) call end_run(errc)
    call end_run(1)
  end subroutine psb_abort

  subroutine print_and_abort(ctxt, abrt)
    type(psb_ctxt_type), intent(in) :: ctxt
    logical, intent(in), optional :: abrt

    call psb_error()
    if (present(abrt)) then
      if (.not. abrt) return
    end if
    if (psb_errstatus_fatal()) call psb_abort(ctxt)
  end subroutine print_and_abort

  subroutine handle_error(ctxt, err_act)
    type(psb_ctxt_type), intent(in) :: ctxt
    integer, intent(in) :: err_act

    call psb_error_handler(err_act)
  end subroutine handle_error

  !> A process outside the context goes straight on.
  subroutine psb_barrier(ctxt)
    type(psb_ctxt_type), intent(in) :: ctxt

    if (psb_get_mpi_comm(ctxt) /= mpi_comm_null%mpi_val) call mpi_barrier(ctxt%group%comm)
  end subroutine psb_barrier

  real(psb_dpk_) function psb_wtime()
    integer(int64) :: ticks, rate

    call system_clock(ticks, rate)
    psb_wtime = real(ticks, psb_dpk_) / real(rate, psb_dpk_)
  end function psb_wtime

  integer function psb_get_mpi_comm(ctxt)
    type(psb_ctxt_type), intent(in) :: ctxt

    psb_get_mpi_comm = mpi_comm_null%mpi_val
    if (associated(ctxt%group)) psb_get_mpi_comm = ctxt%group%comm%mpi_val
  end function psb_get_mpi_comm

  !> A context numbers its processes as its communicator does.
  integer function psb_get_mpi_rank(ctxt, id)
    type(psb_ctxt_type), intent(in) :: ctxt
    integer, intent(in) :: id
    integer :: iam, np

    call psb_info(ctxt, iam, np)
    psb_get_mpi_rank = merge(id, mpi_undefined, id >= 0 .and. id < np)
  end function psb_get_mpi_rank

  type(mpi_comm) function comm_of(ctxt)
    type(psb_ctxt_type), intent(in) :: ctxt

    comm_of = mpi_comm(psb_get_mpi_comm(ctxt))
  end function comm_of

  !> Spry's context on the same processes. It has no device: it makes partitions, and agrees.
  function ranks_of(ctxt)
    type(psb_ctxt_type), intent(in) :: ctxt
    type(spry_context), pointer :: ranks_of

    ranks_of => ctxt%group%ranks
  end function ranks_of

  !> Complains unless this process is in the context. It always sets `info`.
  logical function is_outside(name, ctxt, info)
    character(*), intent(in) :: name
    type(psb_ctxt_type), intent(in) :: ctxt
    integer, intent(out), optional :: info

    if (present(info)) info = 0
    is_outside = .true.
    if (.not. associated(ctxt%group)) then
      call complain(name, "the context does not come from psb_init", info)
    else if (ctxt%group%rank < 0) then
      call complain(name, "this process is outside the context, or psb_exit has ended it", info)
    else
      is_outside = .false.
    end if
  end function is_outside

  !> The same, and complains unless the argument called `role` is one of the context's ranks.
  logical function is_no_rank(name, ctxt, role, rank, info)
    character(*), intent(in) :: name, role
    type(psb_ctxt_type), intent(in) :: ctxt
    integer, intent(in) :: rank
    integer, intent(out), optional :: info

    is_no_rank = is_outside(name, ctxt, info)
    if (is_no_rank) return
    is_no_rank = rank < 0 .or. rank >= ctxt%group%size
    if (is_no_rank) call complain(name, role // " is " // decimal(rank) // &
                                  ", but the ranks are 0 to " // decimal(ctxt%group%size - 1), info)
  end function is_no_rank

end module psb_ctxt_mod
