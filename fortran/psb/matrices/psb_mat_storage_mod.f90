!> A storage object's life and its conversions, for any kind and format.
module psb_mat_storage_mod
  use psb_environment_mod
  use psb_mat_facts_mod, only: assembled, building, filled, mat_facts, no_half, updating
  use psb_mat_holder_mod, only: complete, current, duplicate, format_of, is_device_type, &
                                make_empty, mat_holder, own, placement_of
  implicit none
  private
  public :: start, take, move, offer, hide, copy_as_it_is, begin_update
  public :: reserve, entries_held, room_held

  type, abstract, extends(mat_holder), public :: mat_storage
  contains
    procedure :: allocate_mnnz, reallocate_nz => reserve, free
    procedure :: get_nzeros => entries_held, get_size => room_held, sizeof => bytes_of
    generic :: allocate => allocate_mnnz
    generic :: reallocate => reallocate_nz
    procedure :: set_bld, set_upd, set_asb, fix, reinit, transp
    procedure :: cp_from_fmt, mv_from_fmt, cp_to_fmt, mv_to_fmt
    !@ for HOW in cp_from mv_from cp_to mv_to
    procedure :: HOW_coo => HOW_fmt
    !@ end
  end type mat_storage

contains

  !> It always sets `info`.
  logical function is_root(a, name, info)
    class(mat_storage), intent(in) :: a
    character(*), intent(in) :: name
    integer, intent(out) :: info

    info = 0
    is_root = format_of(a) < 0
    if (is_root) call complain(name, "the root type has no format; use one that extends it", info, &
                               psb_err_format_unknown_)
  end function is_root

  !> Makes a matrix in the build state, with no entries and no arrays.
  subroutine start(a, name, rows, cols, info, capacity)
    class(mat_storage), intent(inout) :: a
    character(*), intent(in) :: name
    integer, intent(in) :: rows, cols
    integer, intent(out) :: info
    integer, intent(in), optional :: capacity
    type(spry_mat) :: matrix
    type(mat_facts) :: before
    integer :: stat

    if (halted(info)) return
    if (is_root(a, name, info)) return
    before = a%mat_facts
    a%mat_facts = mat_facts(rows, cols, building)
    call make_empty(a, name, matrix, info)
    if (info == 0 .and. present(capacity)) then
      call matrix%reserve(capacity, stat=stat)
      if (failed(name, stat, info)) continue
    end if
    if (info /= 0) a%mat_facts = before
    if (info /= 0) return
    call hide(a)
    call a%matrix%share(matrix)
  end subroutine start

  subroutine allocate_mnnz(a, m, n, nz)
    class(mat_storage), intent(inout) :: a
    integer, intent(in) :: m, n
    integer, intent(in), optional :: nz
    integer :: info

    call start(a, "allocate", m, n, info, nz)
  end subroutine allocate_mnnz

  !> Makes room for at least nz entries, and keeps those that there are.
  subroutine reserve(a, nz)
    class(mat_storage), intent(inout) :: a
    integer, intent(in) :: nz
    integer :: info, stat

    if (.not. halted(info)) call own(a, "reallocate", info)
    if (info /= 0) return
    call a%matrix%reserve(nz, stat=stat)
    if (failed("reallocate", stat)) return
  end subroutine reserve

  subroutine free(a)
    class(mat_storage), intent(inout) :: a

    call hide(a)
    call a%matrix%free()
    a%mat_facts = mat_facts()
  end subroutine free

  !> Entries that wait count, repeats included.
  integer function entries_held(a)
    class(mat_storage), intent(in) :: a

    entries_held = 0
    if (a%matrix%exists()) entries_held = a%matrix%nnz() + a%matrix%pending()
  end function entries_held

  integer function room_held(a)
    class(mat_storage), intent(in) :: a

    room_held = 0
    if (a%matrix%exists()) room_held = a%matrix%capacity()
  end function room_held

  !> The bytes of one copy, and of the room for more entries.
  integer(psb_epk_) function bytes_of(a) result(bytes)
    class(mat_storage), intent(in) :: a
    integer :: listed

    bytes = 0
    listed = a%get_size()
    if (a%matrix%exists()) then
      bytes = max(a%matrix%bytes(spry_on_host), a%matrix%bytes(spry_on_device))
      listed = max(listed - a%matrix%nnz(), 0)
    end if
    bytes = bytes + listed * int(2 * storage_size(listed) / 8 + spry_type_size(a%value_type()), &
                                 psb_epk_)
  end function bytes_of

  !> Ends a change: a stand-alone COO or CSR object gets its arrays.
  subroutine offer(a, name, info)
    class(mat_storage), intent(inout) :: a
    character(*), intent(in) :: name
    integer, intent(out) :: info
    integer :: stat

    call a%write_arrays(a%offers_arrays, stat)
    if (failed(name, stat, info)) call hide(a)
    if (.not. a%shows_arrays()) return
    if (.not. is_device_type(a)) call a%matrix%free()
  end subroutine offer

  subroutine hide(a)
    class(mat_storage), intent(inout) :: a
    integer :: stat

    call a%write_arrays(.false., stat)
  end subroutine hide

  !> Gives a an assembled matrix that nothing else will use, and the flags among these facts.
  subroutine take(a, name, matrix, facts, info)
    class(mat_storage), intent(inout) :: a
    character(*), intent(in) :: name
    type(spry_mat), intent(in) :: matrix
    type(mat_facts), value :: facts
    integer, intent(out) :: info
    integer :: stat

    if (is_root(a, name, info)) return
    if (matrix%value_type() /= a%value_type()) then
      call complain(name, "a matrix of type " // spry_type_name(matrix%value_type()) // &
                    " cannot become one of type " // spry_type_name(a%value_type()), info)
      return
    end if
    call matrix%reformat(format_of(a), stat=stat)
    if (stat == 0) call matrix%place(placement_of(a), stat=stat)
    if (is_device_type(a)) then
      if (stat == 0) call matrix%to_gpu(stat=stat)
      if (stat == 0 .and. facts%phase /= updating) call matrix%from_gpu(stat=stat)
    end if
    if (failed(name, stat, info)) return
    call a%matrix%share(matrix)
    a%mat_facts = facts
    a%rows = matrix%rows()
    a%cols = matrix%cols()
    a%phase = merge(filled, assembled, facts%phase == building)
    call offer(a, name, info)
  end subroutine take

  subroutine cp_from_fmt(a, b, info)
    class(mat_storage), intent(inout) :: a
    class(mat_storage), intent(in) :: b
    integer, intent(out) :: info
    type(spry_mat) :: source, copy
    integer :: stat

    call current(b, "cp_from", source, info)
    if (info /= 0) return
    if (is_root(a, "cp_from", info)) return
    call source%convert(format_of(a), copy, stat=stat)
    if (.not. failed("cp_from", stat, info)) call take(a, "cp_from", copy, b%mat_facts, info)
  end subroutine cp_from_fmt

  !> Gives an empty object of b's type a copy of b, in whatever phase that is.
  subroutine copy_as_it_is(a, b, info)
    class(mat_storage), intent(inout) :: a
    class(mat_storage), intent(in) :: b
    integer, intent(out) :: info
    type(spry_mat) :: copy
    integer :: stat

    info = 0
    a%mat_facts = b%mat_facts
    if (.not. b%shows_arrays() .and. b%is_null()) return
    call duplicate(b, "clone", copy, info)
    if (info /= 0) return
    call a%matrix%share(copy)
    if (copy%pending() > 0) return
    stat = 0
    if (is_device_type(a)) call copy%sync(stat=stat)
    if (.not. failed("clone", stat, info)) call offer(a, "clone", info)
  end subroutine copy_as_it_is

  !> If the format stays, nothing is copied and the plans are kept.
  subroutine move(name, from, to, info)
    character(*), intent(in) :: name
    class(mat_storage), intent(inout) :: from, to
    integer, intent(out) :: info

    if (.not. halted(info)) call own(from, name, info)
    if (info == 0) call complete(from, name, from%matrix, info)
    if (info == 0) call take(to, name, from%matrix, from%mat_facts, info)
    if (info == 0) call from%free()
  end subroutine move

  subroutine mv_from_fmt(a, b, info)
    class(mat_storage), intent(inout) :: a, b
    integer, intent(out) :: info

    call move("mv_from", b, a, info)
  end subroutine mv_from_fmt

  !@ for HOW in cp mv
  subroutine HOW_to_fmt(a, b, info)
    !@ if cp
    class(mat_storage), intent(in) :: a
    !@ else
    class(mat_storage), intent(inout) :: a
    !@ end
    class(mat_storage), intent(inout) :: b
    integer, intent(out) :: info

    call b%HOW_from_fmt(a, info)
  end subroutine HOW_to_fmt
  !@ end

  !> Sorts the entries, and merges repeats as `dupl` says.
  subroutine fix(a, info)
    class(mat_storage), intent(inout) :: a
    integer, intent(out) :: info
    type(spry_mat) :: matrix

    if (.not. halted(info)) call own(a, "fix", info)
    if (info == 0) call complete(a, "fix", a%matrix, info)
    if (info /= 0) return
    call matrix%share(a%matrix)
    call take(a, "fix", matrix, a%mat_facts, info)
    if (info == 0) a%phase = assembled
  end subroutine fix

  subroutine set_asb(a)
    class(mat_storage), intent(inout) :: a
    integer :: info

    call a%fix(info)
  end subroutine set_asb

  subroutine set_bld(a)
    class(mat_storage), intent(inout) :: a

    a%phase = building
  end subroutine set_bld

  subroutine set_upd(a)
    class(mat_storage), intent(inout) :: a

    call a%reinit(clear=.false.)
  end subroutine set_upd

  subroutine reinit(a, clear)
    class(mat_storage), intent(inout) :: a
    logical, intent(in), optional :: clear
    integer :: info

    call begin_update(a, "reinit", info, clear)
  end subroutine reinit

  !> The zeros go where the new values are likely to: to the host, unless the last ones were written
  !> on the device.
  subroutine begin_update(a, name, info, clear)
    class(mat_storage), intent(inout) :: a
    character(*), intent(in) :: name
    integer, intent(out) :: info
    logical, intent(in), optional :: clear
    integer :: stat

    if (.not. halted(info)) call own(a, name, info)
    if (info == 0) call complete(a, name, a%matrix, info)
    if (info /= 0) return
    a%phase = updating
    if (present(clear)) then
      if (.not. clear) return
    end if
    stat = 0
    if (a%matrix%state() == spry_sync) call a%matrix%set_host(stat=stat)
    if (stat == 0) call a%matrix%scale(0, stat=stat)
    if (.not. failed(name, stat, info)) call offer(a, name, info)
  end subroutine begin_update

  subroutine transp(a)
    class(mat_storage), intent(inout) :: a
    type(spry_mat) :: matrix, turned
    integer :: info, stat

    call current(a, "transp", matrix, info)
    if (info /= 0) return
    call matrix%transpose(turned, stat=stat)
    if (.not. failed("transp", stat, info)) call take(a, "transp", turned, a%mat_facts, info)
    if (info == 0 .and. a%half /= no_half) a%half = spry_lower + spry_upper - a%half
  end subroutine transp

end module psb_mat_storage_mod
