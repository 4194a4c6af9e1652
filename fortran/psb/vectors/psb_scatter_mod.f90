!> psb_scatter and psb_gather, between a global array and the ranks' own rows.
module psb_scatter_mod
  use psb_base_vect_mod
  use psb_desc_mod, only: lacks_halo, lacks_rows, psb_desc_type
  use psb_environment_mod
  use psb_halo_mod, only: psb_halo, withdraws
  use psb_vect_mod
  use psb_vect_tools_mod, only: psb_geall, psb_geasb
  implicit none
  private
  public :: psb_scatter, psb_gather

  !@ interface psb_scatter scatter_*
  !@ interface psb_gather gather_*

  !> As a root, it stands for every rank.
  integer, parameter :: all_ranks = -1

contains

  logical function is_root(desc, root)
    type(psb_desc_type), intent(in) :: desc
    integer, intent(in) :: root
    integer :: iam, np

    call psb_info(desc%get_context(), iam, np)
    is_root = root == iam .or. root == all_ranks
  end function is_root

  !> Collective. `what` must have the elements that are needed, on every rank.
  logical function cannot_move(name, desc, root, what, has, needs, info)
    character(*), intent(in) :: name, what
    type(psb_desc_type), intent(in) :: desc
    integer, intent(in) :: root
    integer(psb_lpk_), intent(in) :: has, needs
    integer, intent(out) :: info
    character(:), allocatable :: cause
    integer :: iam, np

    if (.not. (desc%is_bld() .or. desc%is_asb())) then
      cannot_move = lacks_rows(name, desc, info)
      return
    end if
    cannot_move = roots_differ(name, desc%get_context(), root, info)
    if (cannot_move) return
    call psb_info(desc%get_context(), iam, np)
    cause = ""
    if (desc%last_index > desc%get_global_rows()) then
      cause = "the descriptor's indices have gaps, so they are not the rows of one array"
    else if (has < needs) then
      cause = what // " has " // decimal(has) // " rows where " // decimal(needs) // " are needed"
    else if (root < all_ranks .or. root >= np) then
      cause = "root is " // decimal(root) // ", but the ranks are 0 to " // decimal(np - 1)
    else if (desc%get_global_rows() > huge(0)) then
      cause = "the " // decimal(desc%get_global_rows()) // " rows are too many for one array"
    end if
    cannot_move = any_objects(name, desc%get_context(), cause, info)
  end function cannot_move

  logical function cannot_scatter(desc, root, has, info)
    type(psb_desc_type), intent(in) :: desc
    integer, intent(in) :: root
    integer(psb_lpk_), intent(in) :: has
    integer, intent(out) :: info

    cannot_scatter = cannot_move("psb_scatter", desc, root, "globx", has, &
                                 merge(desc%get_global_rows(), has, is_root(desc, root)), info)
    if (.not. cannot_scatter) cannot_scatter = lacks_halo("psb_scatter", desc, info)
  end function cannot_scatter

  logical function cannot_gather(desc, root, has, info)
    type(psb_desc_type), intent(in) :: desc
    integer, intent(in) :: root, has
    integer, intent(out) :: info

    cannot_gather = cannot_move("psb_gather", desc, root, "locx", int(has, psb_lpk_), &
                                int(desc%get_local_rows(), psb_lpk_), info)
  end function cannot_gather

  !@ for s d c z i l
  !@ for MOVE in distribute collect
  !> Collective. Only the root has the whole.
  subroutine MOVE_KK(name, own, desc, root, info, whole)
    character(*), intent(in) :: name
    type(psb_desc_type), intent(in) :: desc
    integer, intent(in) :: root
    integer, intent(out) :: info
    !@ if distribute
    type(VALUE_T), intent(inout), contiguous, target :: own(:)
    type(VALUE_T), intent(in), contiguous, target, optional :: whole(:)
    !@ else
    type(VALUE_T), intent(in), contiguous, target :: own(:)
    type(VALUE_T), intent(inout), contiguous, target, optional :: whole(:)
    !@ end
    type(spry_vec) :: part, all
    integer :: stat

    call part%wrap(default_context(), own(:desc%get_local_rows()), stat=stat)
    if (stat == 0) call part%set_partition(desc%partition, stat=stat)
    if (stat == 0 .and. present(whole)) then
      call all%wrap(default_context(), whole(:desc%get_global_rows()), stat=stat)
    end if
    if (failed(name, stat, info)) continue
    if (withdraws(name, desc, info)) return
    call part%MOVE(all, root, stat=stat)
    if (failed(name, stat, info)) return
  end subroutine MOVE_KK
  !@ end

  !> Off the root, globx may be an undefined pointer: there nothing may look at it.
  subroutine spread_KK(globx, own, desc, root, info)
    type(VALUE_T), intent(in) :: globx(:)
    type(VALUE_T), intent(inout), contiguous :: own(:)
    type(psb_desc_type), intent(in) :: desc
    integer, intent(in) :: root
    integer, intent(out) :: info

    info = 0
    if (root == all_ranks .or. .not. desc%is_spread) then
      if (is_root(desc, root)) own(:desc%get_local_rows()) = globx(desc%get_global_indices())
      if (root /= all_ranks) call psb_bcast(desc%get_context(), own, root)
    else if (is_root(desc, root)) then
      call distribute_KK("psb_scatter", own, desc, root, info, globx)
    else
      call distribute_KK("psb_scatter", own, desc, root, info)
    end if
  end subroutine spread_KK

  subroutine scatter_array_KK(globx, locx, desc_a, info, root)
    type(VALUE_T), intent(in) :: globx(:)
    type(VALUE_T), allocatable, intent(inout) :: locx(:)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    integer, intent(in), optional :: root
    integer(psb_lpk_) :: rows

    rows = 0
    if (is_root(desc_a, given_or(psb_root_, root))) rows = size(globx, kind=psb_lpk_)
    if (cannot_scatter(desc_a, given_or(psb_root_, root), rows, info)) return
    call psb_geall(locx, desc_a, info)
    if (withdraws("psb_scatter", desc_a, info)) return
    call spread_KK(globx, locx, desc_a, given_or(psb_root_, root), info)
    if (info == 0) call psb_halo(locx, desc_a, info)
  end subroutine scatter_array_KK

  subroutine scatter_vector_KK(globx, locx, desc_a, info, root, mold)
    type(VALUE_T), intent(in) :: globx(:)
    type(psb_KK_vect_type), intent(inout) :: locx
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    integer, intent(in), optional :: root
    class(psb_KK_base_vect_type), intent(in), optional :: mold
    type(VALUE_T), allocatable :: values(:)

    call scatter_array_KK(globx, values, desc_a, info, root)
    if (info == 0) call locx%bld(values, mold)
    if (halted(info)) return
  end subroutine scatter_vector_KK

  subroutine scatter_columns_KK(globx, locx, desc_a, info, root)
    type(VALUE_T), intent(in) :: globx(:, :)
    type(VALUE_T), allocatable, intent(inout) :: locx(:, :)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    integer, intent(in), optional :: root
    type(VALUE_T) :: nothing(0)
    integer(psb_lpk_) :: rows
    integer :: source, count, j

    source = given_or(psb_root_, root)
    rows = 0
    count = 0
    if (is_root(desc_a, source)) then
      rows = size(globx, 1, psb_lpk_)
      count = size(globx, 2)
    end if
    if (cannot_scatter(desc_a, source, rows, info)) return
    if (source /= all_ranks) call psb_bcast(desc_a%get_context(), count, source)
    call psb_geall(locx, desc_a, info, count)
    if (withdraws("psb_scatter", desc_a, info)) return
    do j = 1, count
      if (is_root(desc_a, source)) then
        call spread_KK(globx(:, j), locx(:, j), desc_a, source, info)
      else
        call spread_KK(nothing, locx(:, j), desc_a, source, info)
      end if
      if (info /= 0) return
    end do
    call psb_halo(locx, desc_a, info)
  end subroutine scatter_columns_KK

  subroutine gather_array_KK(globx, locx, desc_a, info, root)
    type(VALUE_T), allocatable, intent(out) :: globx(:)
    type(VALUE_T), intent(in) :: locx(:)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    integer, intent(in), optional :: root
    integer :: target

    target = given_or(all_ranks, root)
    if (cannot_gather(desc_a, target, size(locx), info)) return
    if (is_root(desc_a, target)) call psb_realloc(int(desc_a%get_global_rows()), globx, info)
    if (withdraws("psb_gather", desc_a, info)) return
    if (desc_a%is_spread) then
      call collect_KK("psb_gather", locx, desc_a, max(target, 0), info, globx)
      if (info == 0 .and. target == all_ranks) call psb_bcast(desc_a%get_context(), globx, 0)
    else if (allocated(globx)) then
      globx(:) = locx(:size(globx))
    end if
  end subroutine gather_array_KK

  subroutine gather_vector_KK(globx, locx, desc_a, info, root)
    type(VALUE_T), allocatable, intent(out) :: globx(:)
    type(psb_KK_vect_type), intent(inout) :: locx
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    integer, intent(in), optional :: root

    call gather_array_KK(globx, locx%get_vect(), desc_a, info, root)
  end subroutine gather_vector_KK

  subroutine gather_columns_KK(globx, locx, desc_a, info, root)
    type(VALUE_T), allocatable, intent(out) :: globx(:, :)
    type(VALUE_T), intent(in) :: locx(:, :)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    integer, intent(in), optional :: root
    type(VALUE_T), allocatable :: column(:)
    integer :: j

    if (cannot_gather(desc_a, given_or(all_ranks, root), size(locx, 1), info)) return
    if (is_root(desc_a, given_or(all_ranks, root))) then
      call psb_realloc(int(desc_a%get_global_rows()), size(locx, 2), globx, info)
    end if
    do j = 1, size(locx, 2)
      call gather_array_KK(column, locx(:, j), desc_a, info, root)
      if (info /= 0) return
      if (allocated(column)) globx(:, j) = column
    end do
  end subroutine gather_columns_KK
  !@ end

end module psb_scatter_mod
