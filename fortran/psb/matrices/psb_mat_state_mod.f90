!> The state flag of a storage object. Only the device types show theirs.
module psb_mat_state_mod
  use psb_environment_mod
  use psb_mat_holder_mod, only: complete, format_of, has_two_copies, is_device_type, own, &
                                state_of, would_read_stray_edits
  use psb_mat_storage_mod, only: mat_storage, offer
  implicit none
  private

  type, abstract, extends(mat_storage), public :: mat_state
  contains
    procedure :: is_host, is_dev, is_sync, set_host, set_dev, set_sync, sync, to_gpu, from_gpu
  end type mat_state

contains

  !> What has only one copy is "sync", and is_host too.
  logical function is_host(a)
    class(mat_state), intent(in) :: a

    is_host = .not. has_two_copies(a)
    if (.not. is_host) is_host = state_of(a) == spry_host
  end function is_host

  !@ for STATE in dev sync
  logical function is_STATE(a)
    class(mat_state), intent(in) :: a

    is_STATE = state_of(a) == spry_STATE
  end function is_STATE

  subroutine set_STATE(a)
    class(mat_state), intent(inout) :: a
    integer :: info, stat

    !@ if dev
    call undo_edits(a, "set_dev")
    !@ end
    if (.not. can_move(a, "set_STATE", info)) return
    call a%matrix%set_STATE(stat=stat)
    if (failed("set_STATE", stat, info, psb_err_invalid_mat_state_)) return
  end subroutine set_STATE
  !@ end

  !> Begins a call on the state flag, which does nothing for a host type or an empty object.
  logical function can_move(a, name, info)
    class(mat_state), intent(inout) :: a
    character(*), intent(in) :: name
    integer, intent(out) :: info
    integer :: stat

    can_move = .false.
    if (halted(info)) return
    if (.not. is_device_type(a)) return
    if (.not. a%shows_arrays() .and. a%is_null()) return
    call own(a, name, info)
    if (info == 0) call complete(a, name, a%matrix, info)
    if (info /= 0) return
    call a%matrix%reformat(format_of(a), stat=stat)
    can_move = .not. failed(name, stat, info)
  end function can_move

  !> Begins a call that puts the device's copy first, which edits to the arrays must not reach.
  subroutine undo_edits(a, name)
    class(mat_state), intent(inout) :: a
    character(*), intent(in) :: name
    integer :: info

    if (halted(info)) return
    if (would_read_stray_edits(a)) call offer(a, name, info)
  end subroutine undo_edits

  subroutine set_host(a)
    class(mat_state), intent(inout) :: a
    integer :: info

    if (can_move(a, "set_host", info)) call prefer_host(a, "set_host", info)
  end subroutine set_host

  !> A matrix that was made on the device first gets a copy on the host.
  subroutine prefer_host(a, name, info)
    class(mat_state), intent(inout) :: a
    character(*), intent(in) :: name
    integer, intent(out) :: info
    integer :: stat

    stat = 0
    if (a%matrix%bytes(spry_on_host) < a%matrix%bytes(spry_on_device)) then
      call a%matrix%from_gpu(stat=stat)
    end if
    if (stat == 0) call a%matrix%set_host(stat=stat)
    if (failed(name, stat, info)) return
    if (a%shows_arrays()) call a%read_arrays(name, a%matrix, info)
  end subroutine prefer_host

  !> An upload leaves the arrays alone, so their entries stay in the program's order.
  subroutine sync(a)
    class(mat_state), intent(inout) :: a
    logical :: has_current_arrays
    integer :: info, stat

    if (.not. can_move(a, "sync", info)) return
    has_current_arrays = all([a%shows_arrays(), state_of(a) /= spry_dev])
    call a%matrix%sync(stat=stat)
    if (failed("sync", stat)) return
    if (.not. has_current_arrays) call offer(a, "sync", info)
  end subroutine sync

  !> Rows need no spare room, since an assembly lays them out anew. So `nzrm` has no effect.
  subroutine to_gpu(a, info, nzrm)
    class(mat_state), intent(inout) :: a
    integer, intent(out) :: info
    integer, intent(in), optional :: nzrm
    integer :: stat

    if (.not. can_move(a, "to_gpu", info)) return
    call prefer_host(a, "to_gpu", info)
    if (info /= 0) return
    call a%matrix%to_gpu(stat=stat)
    if (failed("to_gpu", stat, info)) return
  end subroutine to_gpu

  !> If the matrix has never been on the device, its entries stay as they are.
  subroutine from_gpu(a, info)
    class(mat_state), intent(inout) :: a
    integer, intent(out) :: info
    integer :: stat

    call undo_edits(a, "from_gpu")
    if (.not. can_move(a, "from_gpu", info)) return
    stat = 0
    if (a%matrix%bytes(spry_on_device) > 0) then
      call a%matrix%set_dev(stat=stat)
    else if (a%shows_arrays()) then
      return
    end if
    if (stat == 0) call a%matrix%from_gpu(stat=stat)
    if (.not. failed("from_gpu", stat, info)) call offer(a, "from_gpu", info)
  end subroutine from_gpu

end module psb_mat_state_mod
