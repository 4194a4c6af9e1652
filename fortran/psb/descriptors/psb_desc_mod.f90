!> Descriptors: who owns each global index, the local numbering, and the halo.
!>
!> A local index is a place in the numbering: owned rows come first, and then the ghosts.
module psb_desc_mod
  use, intrinsic :: iso_c_binding, only: c_associated, c_ptr
  use psb_base_vect_mod, only: psb_i_base_vect_type
  use psb_environment_mod
  use spry_c, only: spry_numbering_count, spry_numbering_places
  implicit none
  private
  public :: psb_sizeof, lacks_rows, lacks_halo, fail_together, lay_out, assemble_halo
  public :: find_rows, find_columns, find_entries, needs_no_translation

  type :: index_map
    character(5), private :: format = "NULL"
  contains
    procedure :: get_fmt => format_of_map
  end type index_map

  type, public :: psb_desc_type
    type(index_map), allocatable :: indxmap
    !> For the other psb modules. A vector of the owned rows that is put on the partition has global
    !> dots and norms. With one rank or `repl`, the partition has one rank and `is_spread` is false.
    type(spry_partition) :: partition
    type(spry_halo) :: halo
    logical :: is_spread = .false.
    integer(psb_lpk_) :: last_index = 0 !< Beyond the global rows if `vl` has left gaps.
    type(spry_numbering), private :: numbering
    type(psb_ctxt_type), private :: ctxt
    integer, private :: rows = 0, cols = 0
    integer(psb_lpk_), private :: global_rows = 0
    integer(psb_lpk_), private :: offset = -1 !< The rows before this rank's, if it has a block.
    logical, private :: is_assembled = .false.
  contains
    procedure :: get_local_rows, get_local_cols, get_global_rows, get_global_indices
    procedure :: get_global_cols => get_global_rows
    procedure :: get_context, get_fmt, is_bld, is_asb, set_p_adjcncy, cnv, clone, free
    procedure :: sizeof => bytes_of
    !@ generic l2g l2g_*
    !@ generic g2l g2l_*
  end type psb_desc_type

  !@ interface psb_sizeof bytes_of

contains

  !> Makes a descriptor in the build state, of a partition that any Spry context has made.
  subroutine lay_out(desc, ctxt, partition, format, stat)
    type(psb_desc_type), intent(inout) :: desc
    type(psb_ctxt_type), intent(in) :: ctxt
    type(spry_partition), intent(in) :: partition
    character(*), intent(in) :: format
    integer, intent(out) :: stat

    call desc%free(stat)
    call partition%lend(default_context(), desc%partition, stat)
    if (stat == 0) call desc%numbering%create(desc%partition, stat=stat)
    if (stat /= 0) return
    desc%indxmap = index_map(format)
    desc%ctxt = ctxt
    desc%is_spread = format /= "REPL"
    desc%rows = partition%count()
    desc%cols = desc%rows
    desc%global_rows = partition%size()
    desc%last_index = desc%global_rows
    if (format == "REPL") desc%offset = 0
    if (format == "BLOCK" .and. desc%rows > 0) desc%offset = partition%index(1) - 1
  end subroutine lay_out

  !> Collective. Makes the halo of all the ghosts so far, also on an assembled descriptor.
  subroutine assemble_halo(name, desc, info)
    character(*), intent(in) :: name
    type(psb_desc_type), intent(inout) :: desc
    integer, intent(out) :: info
    integer(psb_lpk_), allocatable :: ghosts(:)
    integer :: stat

    call list_indices(desc, desc%rows + 1, desc%cols, ghosts)
    call desc%halo%create(desc%partition, ghosts, stat=stat)
    if (.not. failed(name, stat, info)) desc%is_assembled = .true.
  end subroutine assemble_halo

  !> Begins a call that needs a descriptor from psb_cdall: as `halted`, and complains if it is not.
  logical function lacks_rows(name, desc, info)
    character(*), intent(in) :: name
    class(psb_desc_type), intent(in) :: desc
    integer, intent(out) :: info

    lacks_rows = halted(info)
    if (lacks_rows) return
    if (.not. allocated(desc%indxmap)) then
      call complain(name, "the descriptor has not been through psb_cdall, or has been freed", &
                    info, psb_err_invalid_cd_state_)
    else if (.not. is_intact(desc)) then
      call complain(name, "the descriptor was copied by Fortran alone, and its original is " // &
                    "gone or has changed; assign it with =", info, psb_err_invalid_cd_state_)
    end if
    lacks_rows = info /= 0
  end function lacks_rows

  !> Asking is a use, so a copy that flang has left unfinished holds all three from now on.
  logical function is_intact(desc)
    class(psb_desc_type), intent(in) :: desc

    is_intact = desc%partition%exists()
    if (is_intact) is_intact = desc%numbering%exists()
    if (is_intact .and. desc%is_assembled) is_intact = desc%halo%exists()
  end function is_intact

  !> The same, for a call that needs it assembled.
  logical function lacks_halo(name, desc, info)
    character(*), intent(in) :: name
    class(psb_desc_type), intent(in) :: desc
    integer, intent(out) :: info

    if (.not. lacks_rows(name, desc, info) .and. .not. desc%is_assembled) then
      call complain(name, "the descriptor has not been through psb_cdasb", info, &
                    psb_err_invalid_cd_state_)
    end if
    lacks_halo = info /= 0
  end function lacks_halo

  !> Collective. Whether any rank has an error by now, which all then have.
  logical function fail_together(name, desc, info)
    character(*), intent(in) :: name
    type(psb_desc_type), intent(in) :: desc
    integer, intent(inout) :: info
    integer :: shared

    if (desc%is_spread) then
      if (any_objects(name, desc%get_context(), "", shared) .and. info == 0) info = shared
    end if
    fail_together = info /= 0
  end function fail_together

  !> The local index of each owned row, and -1 for any other index.
  subroutine find_rows(desc, indices, places)
    type(psb_desc_type), intent(in) :: desc
    integer(psb_lpk_), intent(in) :: indices(:)
    integer, intent(out) :: places(:)

    call desc%numbering%places(indices, places, spry_own_indices)
  end subroutine find_rows

  !> The same for ghosts too. If `adds`, an index that is new and in range becomes a ghost, which an
  !> assembled descriptor must follow with assemble_halo. This and the next serve each row that is
  !> inserted, so they go straight to C, and their callers see to it that the sizes agree.
  subroutine find_columns(desc, indices, places, adds, stat)
    type(psb_desc_type), intent(inout) :: desc
    integer(psb_lpk_), intent(in) :: indices(:)
    integer, intent(out) :: places(:)
    logical, intent(in) :: adds
    integer, intent(out) :: stat
    type(c_ptr) :: numbering

    numbering = desc%numbering%c_handle()
    stat = spry_numbering_places(numbering, merge(spry_all_indices, spry_known_indices, adds), &
                                 size(places, kind=psb_lpk_), 1, indices, places)
    if (adds .and. c_associated(numbering)) desc%cols = int(spry_numbering_count(numbering))
  end subroutine find_columns

  !> Whether local indices are global ones.
  pure logical function needs_no_translation(desc)
    type(psb_desc_type), intent(in) :: desc

    needs_no_translation = .not. desc%is_spread .and. desc%last_index == desc%rows
  end function needs_no_translation

  !> Most entries do, and then need no search.
  pure logical function lie_in_block(desc, ia, ja)
    type(psb_desc_type), intent(in) :: desc
    integer(psb_lpk_), intent(in) :: ia(:), ja(:)

    lie_in_block = desc%offset >= 0 .and. (desc%is_spread .or. needs_no_translation(desc))
    if (lie_in_block) then
      lie_in_block = all(min(ia, ja) > desc%offset .and. max(ia, ja) <= desc%offset + desc%rows)
    end if
  end function lie_in_block

  !> Both at once. An entry outside the owned rows gets -1 twice, and makes no ghost.
  subroutine find_entries(desc, ia, ja, rows, columns, adds, stat)
    type(psb_desc_type), intent(inout) :: desc
    integer(psb_lpk_), intent(in) :: ia(:), ja(:)
    integer, intent(out) :: rows(:), columns(:)
    logical, intent(in) :: adds
    integer, intent(out) :: stat

    stat = 0
    if (lie_in_block(desc, ia, ja)) then
      rows = int(ia - desc%offset)
      columns = int(ja - desc%offset)
      return
    end if
    stat = spry_numbering_places(desc%numbering%c_handle(), spry_own_indices, &
                                 size(rows, kind=psb_lpk_), 1, ia, rows)
    if (stat /= 0) return
    if (all(rows > 0)) then
      call find_columns(desc, ja, columns, adds, stat)
    else
      call find_columns(desc, merge(ja, 0_psb_lpk_, rows > 0), columns, adds, stat)
    end if
  end subroutine find_entries

  subroutine list_indices(desc, first, last, indices)
    class(psb_desc_type), intent(in) :: desc
    integer, intent(in) :: first, last
    integer(psb_lpk_), allocatable, intent(out) :: indices(:)
    integer :: i

    allocate (indices(last - first + 1))
    if (last >= first) call desc%numbering%indices([(i, i=first, last)], indices)
  end subroutine list_indices

  function get_global_indices(desc, owned) result(indices)
    class(psb_desc_type), intent(in) :: desc
    logical, intent(in), optional :: owned
    integer(psb_lpk_), allocatable :: indices(:)

    call lock()
    call list_indices(desc, 1, last_place(desc, owned, by_default=.true.), indices)
    call unlock()
  end function get_global_indices

  pure integer function last_place(desc, owned, by_default)
    class(psb_desc_type), intent(in) :: desc
    logical, intent(in), optional :: owned
    logical, intent(in) :: by_default

    last_place = merge(desc%rows, desc%cols, given_or(by_default, owned))
  end function last_place

  logical function cannot_translate(name, desc, count, room, mask, info)
    character(*), intent(in) :: name
    class(psb_desc_type), intent(in) :: desc
    integer, intent(in) :: count, room
    logical, intent(in), optional :: mask(:)
    integer, intent(out) :: info

    cannot_translate = lacks_rows(name, desc, info)
    if (cannot_translate) return
    if (room < count) then
      call complain(name, "the output is shorter than the input", info)
    else if (present(mask)) then
      if (size(mask) < count) call complain(name, "the mask is shorter than the input", info)
    end if
    cannot_translate = info /= 0
  end function cannot_translate

  !@ for MAP:FROM:TO:LOOK_UP:PLACES in l2g:int32:int64:indices:idxin g2l:int64:int32:places:found
  !> An element that the mask leaves out is copied as it is.
  subroutine MAP_many(desc, idxin, idxout, info, mask, owned)
    class(psb_desc_type), intent(in) :: desc
    integer(FROM), intent(in) :: idxin(:)
    integer(TO), intent(out) :: idxout(:)
    integer, intent(out) :: info
    logical, intent(in), optional :: mask(:), owned

    call lock()
    if (.not. cannot_translate("MAP", desc, size(idxin), size(idxout), mask, info)) then
      associate (found => idxout(:size(idxin)))
        call desc%numbering%LOOK_UP(idxin, found)
        where (PLACES > last_place(desc, owned, by_default=.false.)) found = -1
        if (present(mask)) found = merge(found, int(idxin, TO), mask(:size(idxin)))
      end associate
    end if
    call unlock()
  end subroutine MAP_many

  subroutine MAP_one(desc, idxin, idxout, info, mask, owned)
    class(psb_desc_type), intent(in) :: desc
    integer(FROM), intent(in) :: idxin
    integer(TO), intent(out) :: idxout
    integer, intent(out) :: info
    logical, intent(in), optional :: mask, owned
    integer(TO) :: found(1)

    found = -1
    call MAP_many(desc, [idxin], found, info, [given_or(.true., mask)], owned)
    idxout = found(1)
  end subroutine MAP_one
  !@ end

  !@ for NAME:FIELD:ANSWER in get_local_rows:rows:integer get_local_cols:cols:integer
  !@ & get_global_rows:global_rows:integer(psb_lpk_) is_asb:is_assembled:logical
  pure type(ANSWER) function NAME(desc)
    class(psb_desc_type), intent(in) :: desc

    NAME = desc%FIELD
  end function NAME
  !@ end

  type(psb_ctxt_type) function get_context(desc)
    class(psb_desc_type), intent(in) :: desc

    get_context = desc%ctxt
  end function get_context

  pure character(5) function format_of_map(map)
    class(index_map), intent(in) :: map

    format_of_map = map%format
  end function format_of_map

  pure character(5) function get_fmt(desc)
    class(psb_desc_type), intent(in) :: desc

    get_fmt = "NULL"
    if (allocated(desc%indxmap)) get_fmt = desc%indxmap%format
  end function get_fmt

  pure logical function is_bld(desc)
    class(psb_desc_type), intent(in) :: desc

    is_bld = allocated(desc%indxmap) .and. .not. desc%is_assembled
  end function is_bld

  !> An estimate, from the lists and tables that each listed row and each ghost is in.
  pure integer(psb_epk_) function bytes_of(desc)
    class(psb_desc_type), intent(in) :: desc
    integer(psb_epk_), parameter :: for_a_row = 36, for_a_ghost = 64

    bytes_of = storage_size(desc) / 8 + for_a_ghost * (desc%cols - desc%rows)
    if (all(desc%get_fmt() /= ["BLOCK", "REPL "])) bytes_of = bytes_of + for_a_row * desc%rows
  end function bytes_of

  !> A halo finds its own neighbours, and needs no hint.
  subroutine set_p_adjcncy(desc, val)
    class(psb_desc_type), intent(inout) :: desc
    integer, intent(in) :: val(:)
  end subroutine set_p_adjcncy

  !> A halo moves its lists to wherever a vector is, so there is nothing to do.
  subroutine cnv(desc, mold)
    class(psb_desc_type), intent(inout) :: desc
    class(psb_i_base_vect_type), intent(in), optional :: mold
  end subroutine cnv

  subroutine clone(desc, desc_out, info)
    class(psb_desc_type), intent(in) :: desc
    type(psb_desc_type), intent(inout) :: desc_out
    integer, intent(out) :: info

    if (.not. halted(info)) desc_out = desc
  end subroutine clone

  subroutine free(desc, info)
    class(psb_desc_type), intent(inout) :: desc
    integer, intent(out) :: info

    info = 0
    call desc%halo%free()
    call desc%numbering%free()
    call desc%partition%free()
    if (allocated(desc%indxmap)) deallocate (desc%indxmap)
    desc%ctxt = psb_ctxt_type()
    desc%rows = 0
    desc%cols = 0
    desc%global_rows = 0
    desc%last_index = 0
    desc%offset = -1
    desc%is_spread = .false.
    desc%is_assembled = .false.
  end subroutine free

end module psb_desc_mod
