!> The calls on a descriptor that are not bound to its type, apart from psb_cdall.
module psb_desc_tools_mod
  use psb_base_vect_mod, only: psb_i_base_vect_type
  use psb_desc_mod, only: assemble_halo, find_columns, find_entries, lacks_halo, lacks_rows, &
                          psb_desc_type
  use psb_environment_mod
  use psb_mat_wrapper_mod, only: mat_wrapper
  implicit none
  private
  public :: psb_cdins, psb_cdasb, psb_cdfree, psb_cdbldext
  public :: psb_is_owned, psb_is_local, psb_glob_to_loc, psb_loc_to_glob
  public :: psb_cd_get_local_rows, psb_cd_get_local_cols, psb_cd_get_global_rows
  public :: psb_cd_get_global_cols, psb_cd_get_context

  !@ interface psb_cdins insert_entries insert_columns
  !@ interface psb_glob_to_loc to_local_*
  !@ interface psb_loc_to_glob to_global_*

contains

  subroutine insert_entries(nz, ia, ja, desc_a, info, ila, jla)
    integer, intent(in) :: nz
    integer(psb_lpk_), intent(in) :: ia(:), ja(:)
    type(psb_desc_type), intent(inout) :: desc_a
    integer, intent(out) :: info
    integer, intent(out), optional :: ila(:), jla(:)
    integer, allocatable :: rows(:), columns(:)
    integer :: room, stat

    room = min(size(ia), size(ja))
    if (present(ila)) room = min(room, size(ila))
    if (present(jla)) room = min(room, size(jla))
    call lock()
    if (.not. cannot_insert(desc_a, nz, room, info)) then
      allocate (rows(nz), columns(nz))
      call find_entries(desc_a, ia(:nz), ja(:nz), rows, columns, .true., stat)
      if (.not. failed("psb_cdins", stat, info)) then
        if (present(ila)) ila(:nz) = rows
        if (present(jla)) jla(:nz) = columns
      end if
    end if
    call unlock()
  end subroutine insert_entries

  subroutine insert_columns(nz, ja, desc, info, jla, mask, lidx)
    integer, intent(in) :: nz
    integer(psb_lpk_), intent(in) :: ja(:)
    type(psb_desc_type), intent(inout) :: desc
    integer, intent(out) :: info
    integer, intent(out), optional :: jla(:)
    logical, intent(in), optional :: mask(:)
    integer, intent(in), optional :: lidx(:)
    integer(psb_lpk_), allocatable :: wanted(:)
    integer, allocatable :: columns(:)
    integer :: room, stat

    room = size(ja)
    if (present(jla)) room = min(room, size(jla))
    if (present(mask)) room = min(room, size(mask))
    if (present(lidx)) room = min(room, size(lidx))
    call lock()
    if (.not. cannot_insert(desc, nz, room, info)) then
      allocate (wanted(nz), columns(nz))
      wanted(:) = ja(:nz)
      if (present(mask)) wanted = merge(wanted, 0_psb_lpk_, mask(:nz))
      if (present(lidx)) call insert_at(desc, wanted, lidx(:nz), info)
      if (info == 0) then
        call find_columns(desc, wanted, columns, .not. present(lidx), stat)
        if (.not. failed("psb_cdins", stat, info) .and. present(jla)) jla(:nz) = columns
      end if
    end if
    call unlock()
  end subroutine insert_columns

  !> Adds the new indices in the order of their places, which must follow on from those in use.
  subroutine insert_at(desc, indices, places, info)
    type(psb_desc_type), intent(inout) :: desc
    integer(psb_lpk_), intent(in) :: indices(:)
    integer, intent(in) :: places(:)
    integer, intent(out) :: info
    integer(psb_lpk_), allocatable :: ordered(:)
    integer, allocatable :: found(:)
    logical, allocatable :: is_new(:)
    integer :: used, k, stat

    used = desc%get_local_cols()
    allocate (found(size(indices)), is_new(size(indices)))
    allocate (ordered(size(indices)), source=0_psb_lpk_)
    call find_columns(desc, indices, found, .false., stat)
    is_new(:) = found < 0 .and. indices > 0
    do k = 1, size(indices)
      if (.not. is_new(k) .or. places(k) <= used .or. places(k) > used + size(ordered)) cycle
      ordered(places(k) - used) = indices(k)
    end do
    call find_columns(desc, ordered, found, .true., stat)
    if (failed("psb_cdins", stat, info)) return
    call find_columns(desc, indices, found, .false., stat)
    if (any(is_new .and. found /= places)) then
      call complain("psb_cdins", "lidx must give the new indices the local indices from " // &
                    decimal(used + 1) // " on, with no gap", info)
    end if
  end subroutine insert_at

  logical function cannot_insert(desc, nz, room, info)
    type(psb_desc_type), intent(in) :: desc
    integer, intent(in) :: nz, room
    integer, intent(out) :: info

    cannot_insert = lacks_rows("psb_cdins", desc, info)
    if (cannot_insert) return
    if (desc%is_asb()) then
      call complain("psb_cdins", "the descriptor is assembled", info, psb_err_invalid_cd_state_)
    else if (nz < 0 .or. nz > room) then
      call complain("psb_cdins", "nz is " // decimal(nz) // ", and the shortest array has " // &
                    decimal(room) // " elements", info)
    end if
    cannot_insert = info /= 0
  end function cannot_insert

  subroutine psb_cdasb(desc, info, mold)
    type(psb_desc_type), intent(inout) :: desc
    integer, intent(out) :: info
    class(psb_i_base_vect_type), intent(in), optional :: mold

    if (.not. allocated(desc%indxmap)) then
      if (lacks_rows("psb_cdasb", desc, info)) return
    end if
    if (any_objects("psb_cdasb", desc%get_context(), "", info)) return
    call assemble_halo("psb_cdasb", desc, info)
  end subroutine psb_cdasb

  subroutine psb_cdfree(desc, info)
    type(psb_desc_type), intent(inout) :: desc
    integer, intent(out) :: info

    call desc%free(info)
  end subroutine psb_cdfree

  !> With no layers of overlap, neither the matrix nor the kind of overlap matters.
  subroutine psb_cdbldext(a, desc_a, novr, desc_ov, info, extype)
    class(mat_wrapper), intent(in) :: a
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(in) :: novr
    type(psb_desc_type), intent(inout) :: desc_ov
    integer, intent(out) :: info
    integer, intent(in), optional :: extype

    if (lacks_halo("psb_cdbldext", desc_a, info)) return
    if (novr < 0 .or. (novr > 0 .and. desc_a%is_spread)) then
      call complain("psb_cdbldext", "novr is " // decimal(novr) // &
                    ", but overlap is not supported", info)
    else
      call desc_a%clone(desc_ov, info)
    end if
  end subroutine psb_cdbldext

  !@ for WHAT:ANSWER in local_rows:integer local_cols:integer context:psb_ctxt_type
  !@ & global_rows:integer(psb_lpk_) global_cols:integer(psb_lpk_)
  type(ANSWER) function psb_cd_get_WHAT(desc) result(answer)
    type(psb_desc_type), intent(in) :: desc

    answer = desc%get_WHAT()
  end function psb_cd_get_WHAT
  !@ end

  !@ for WHAT in owned local
  logical function psb_is_WHAT(idx, desc)
    integer(psb_lpk_), intent(in) :: idx
    type(psb_desc_type), intent(in) :: desc
    integer :: place, info

    call desc%g2l(idx, place, info, owned="WHAT" == "owned")
    psb_is_WHAT = place > 0
  end function psb_is_WHAT
  !@ end
  !@ for RANK in 0 1

  subroutine to_local_RANK(x, y, desc_a, info, iact, owned)
    integer(psb_lpk_), intent(in) :: x(DIMS_RANK)
    integer, intent(out) :: y(DIMS_RANK)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    character(*), intent(in), optional :: iact
    logical, intent(in), optional :: owned

    call desc_a%g2l(x, y, info, owned=owned)
    if (info /= 0 .or. .not. present(iact)) return
    call act_on_misses("psb_glob_to_loc", reshape([y < 0], [size([x])]), iact, info)
  end subroutine to_local_RANK

  subroutine to_global_RANK(x, y, desc_a, info, iact)
    integer, intent(in) :: x(DIMS_RANK)
    integer(psb_lpk_), intent(out) :: y(DIMS_RANK)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    character(*), intent(in), optional :: iact

    call desc_a%l2g(x, y, info)
    if (info /= 0 .or. .not. present(iact)) return
    call act_on_misses("psb_loc_to_glob", reshape([y < 0], [size([x])]), iact, info)
  end subroutine to_global_RANK
  !@ end

  subroutine act_on_misses(name, is_missing, iact, info)
    character(*), intent(in) :: name, iact
    logical, intent(in) :: is_missing(:)
    integer, intent(inout) :: info
    character(:), allocatable :: cause

    call lock()
    cause = "element " // decimal(findloc(is_missing, .true., dim=1)) // " of x is unknown here"
    select case (upper_case(iact(:min(1, len(iact)))))
    case ("I")
    case ("W")
      if (any(is_missing)) write (psb_err_unit, "(a)") "warning in " // name // ": " // cause
    case ("A", "E")
      if (any(is_missing)) call complain(name, cause, info)
    case default
      call complain(name, "iact must be I (ignore), W (warn), or A or E (error)", info)
    end select
    call unlock()
  end subroutine act_on_misses

end module psb_desc_tools_mod
