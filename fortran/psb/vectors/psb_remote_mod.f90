!> Entries with global indices, which an assembly will take to the ranks that own their rows.
module psb_remote_mod
  use psb_environment_mod
  implicit none
  private

  !@ for s d c z i l
  type, public :: outbox_KK
    integer :: count = 0
    integer(psb_lpk_), allocatable :: rows(:), columns(:) !< A vector's has no columns.
    type(VALUE_T), allocatable :: values(:)
  contains
    procedure :: post => post_KK
  end type outbox_KK
  !@ end

contains

  !@ for s d c z i l
  subroutine post_KK(outbox, rows, values, info, columns)
    class(outbox_KK), intent(inout) :: outbox
    integer(psb_lpk_), intent(in) :: rows(:)
    type(VALUE_T), intent(in) :: values(:)
    integer, intent(inout) :: info
    integer(psb_lpk_), intent(in), optional :: columns(:)
    integer :: total, room

    total = outbox%count + size(values)
    if (total > psb_size(outbox%values)) then
      room = total + min(total / 2, huge(total) - total)
      call psb_realloc(room, outbox%rows, info)
      if (info == 0 .and. present(columns)) call psb_realloc(room, outbox%columns, info)
      if (info == 0) call psb_realloc(room, outbox%values, info)
    end if
    if (info /= 0 .or. size(values) == 0) return
    outbox%rows(outbox%count + 1:total) = rows
    if (present(columns)) outbox%columns(outbox%count + 1:total) = columns
    outbox%values(outbox%count + 1:total) = values
    outbox%count = total
  end subroutine post_KK
  !@ end

end module psb_remote_mod
