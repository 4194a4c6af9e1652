!> Building vectors, arrays of vectors and plain arrays on a descriptor.
module psb_vect_tools_mod
  use psb_base_vect_mod
  use psb_desc_mod, only: lacks_halo, lacks_rows, psb_desc_type
  use psb_environment_mod
  use psb_halo_mod, only: deliver, psb_halo, withdraws
  use psb_vect_mod
  implicit none
  private
  public :: psb_geall, psb_geasb, psb_gefree

  !@ for NAME in geall geasb gefree
  !@ interface psb_NAME NAME_*
  !@ end

contains

  !> Ghosts get their room once all are known.
  pure integer function first_size(desc)
    type(psb_desc_type), intent(in) :: desc

    first_size = merge(desc%get_local_cols(), desc%get_local_rows(), desc%is_asb())
  end function first_size

  logical function cannot_allocate(desc, info, n, dupl, bldmode)
    type(psb_desc_type), intent(in) :: desc
    integer, intent(out) :: info
    integer, intent(in), optional :: n, dupl, bldmode

    cannot_allocate = lacks_rows("psb_geall", desc, info)
    if (cannot_allocate) return
    if (given_or(1, n) < 0) then
      call complain("psb_geall", "n is " // decimal(n) // ", and must not be negative", info)
    else if (all(given_or(psb_matbld_remote_, bldmode) /= &
                 [psb_matbld_noremote_, psb_matbld_remote_])) then
      call complain("psb_geall", "there is no bldmode " // decimal(bldmode), info)
    else if (given_or(psb_dupl_err_, dupl) /= psb_dupl_err_) then
      if (is_bad_dupl("psb_geall", dupl, info)) continue
    end if
    cannot_allocate = info /= 0
  end function cannot_allocate

  !@ for s d c z i l
  subroutine geall_vector_KK(x, desc_a, info, dupl, bldmode)
    type(psb_KK_vect_type), intent(inout) :: x
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    integer, intent(in), optional :: dupl, bldmode

    if (cannot_allocate(desc_a, info, dupl=dupl, bldmode=bldmode)) return
    call x%free(info)
    call x%bld(first_size(desc_a))
    if (halted(info)) return
    x%dupl = given_or(psb_dupl_def_, dupl)
    if (given_or(psb_matbld_noremote_, bldmode) /= psb_matbld_remote_) return
    allocate (x%outbox)
    allocate (x%outbox%rows(0), x%outbox%values(0))
  end subroutine geall_vector_KK

  subroutine geall_vectors_KK(x, desc_a, info, n, lb, dupl, bldmode)
    type(psb_KK_vect_type), allocatable, intent(inout) :: x(:)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    integer, intent(in), optional :: n, lb, dupl, bldmode
    integer :: j

    if (cannot_allocate(desc_a, info, n, dupl, bldmode)) return
    call psb_gefree(x, desc_a, info)
    allocate (x(given_or(1, lb):given_or(1, lb) + given_or(1, n) - 1))
    do j = lbound(x, 1), ubound(x, 1)
      call psb_geall(x(j), desc_a, info, dupl, bldmode)
    end do
  end subroutine geall_vectors_KK

  subroutine geall_array_KK(x, desc_a, info, n)
    type(VALUE_T), allocatable, intent(inout) :: x(:)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    integer, intent(in), optional :: n

    if (cannot_allocate(desc_a, info, n)) return
    call psb_gefree(x, desc_a, info)
    call psb_realloc(first_size(desc_a), x, info)
  end subroutine geall_array_KK

  subroutine geall_columns_KK(x, desc_a, info, n, lb)
    type(VALUE_T), allocatable, intent(inout) :: x(:, :)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    integer, intent(in), optional :: n, lb

    if (cannot_allocate(desc_a, info, n)) return
    call psb_gefree(x, desc_a, info)
    call psb_realloc(first_size(desc_a), given_or(1, n), x, info, lb2=lb)
  end subroutine geall_columns_KK

  !> The halo is filled on the side that has the data.
  subroutine geasb_vector_KK(x, desc_a, info, mold, scratch)
    type(psb_KK_vect_type), intent(inout) :: x
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    class(psb_KK_base_vect_type), intent(in), optional :: mold
    logical, intent(in), optional :: scratch

    if (is_set(scratch)) then
      if (lacks_halo("psb_geasb", desc_a, info)) return
      call x%bld(desc_a%get_local_cols(), mold)
      if (halted(info)) continue
      return
    end if

    if (.not. lacks_halo("psb_geasb", desc_a, info)) then
      if (.not. is_null("psb_geasb", x, info)) then
        if (.not. x%v%is_allocated()) call x%v%bld(0)
        call x%v%grow("psb_geasb", desc_a%get_local_cols(), info)
      end if
    end if
    if (info == 0 .and. desc_a%is_spread) then
      if (allocated(x%outbox) .or. x%is_host()) call x%v%open_v("psb_geasb", .false., info)
    end if
    if (withdraws("psb_geasb", desc_a, info)) return
    if (allocated(x%outbox) .and. desc_a%is_spread) then
      call deliver("psb_geasb", x%outbox%rows(:x%outbox%count), x%outbox%values(:x%outbox%count), &
                   x%dupl, x%v%v, desc_a, info)
      if (info /= 0) return
      x%outbox%count = 0
    end if
    if (x%is_host()) then
      call psb_halo(x%v%v, desc_a, info)
    else
      call psb_halo(x, desc_a, info)
    end if
    if (info == 0) call x%cnv(mold)
    if (halted(info)) return
  end subroutine geasb_vector_KK

  subroutine geasb_vectors_KK(x, desc_a, info, mold, scratch)
    type(psb_KK_vect_type), intent(inout) :: x(:)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    class(psb_KK_base_vect_type), intent(in), optional :: mold
    logical, intent(in), optional :: scratch
    class(psb_KK_base_vect_type), allocatable :: lasting_mold ! the mold may be an element's
    integer :: j

    info = 0
    if (present(mold)) allocate (lasting_mold, mold=mold)
    do j = 1, size(x)
      if (info == 0) call psb_geasb(x(j), desc_a, info, lasting_mold, scratch)
    end do
  end subroutine geasb_vectors_KK

  !@ for RANK in 1 2
  subroutine geasb_RANK_KK(x, desc_a, info, scratch)
    type(VALUE_T), allocatable, intent(inout) :: x(DIMS_RANK)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    logical, intent(in), optional :: scratch

    if (lacks_halo("psb_geasb", desc_a, info)) then
      continue
    else if (.not. allocated(x) .and. is_set(scratch)) then
      call psb_geall(x, desc_a, info)
    else if (.not. allocated(x)) then
      call complain("psb_geasb", "x has not been through psb_geall", info)
    else if (is_set(scratch) .or. size(x, 1) < desc_a%get_local_cols()) then
      if (is_set(scratch)) x = 0
      !@ if 1
      call psb_realloc(desc_a%get_local_cols(), x, info)
      !@ else
      call psb_realloc(desc_a%get_local_cols(), size(x, 2), x, info, lb2=lbound(x, 2))
      !@ end
    end if
    if (is_set(scratch)) return
    if (.not. withdraws("psb_geasb", desc_a, info)) call psb_halo(x, desc_a, info)
  end subroutine geasb_RANK_KK
  !@ end

  !> These work whatever errors are on the stack, and whatever has become of the descriptor.
  subroutine gefree_vector_KK(x, desc_a, info)
    type(psb_KK_vect_type), intent(inout) :: x
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info

    call x%free(info)
  end subroutine gefree_vector_KK

  !@ for FORM:ITEM:RANK in vectors:psb_KK_vect_type:1 array:VALUE_TYPE:1 columns:VALUE_TYPE:2
  subroutine gefree_FORM_KK(x, desc_a, info)
    type(ITEM), allocatable, intent(inout) :: x(DIMS_RANK)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info

    info = 0
    if (allocated(x)) deallocate (x)
  end subroutine gefree_FORM_KK
  !@ end
  !@ end

end module psb_vect_tools_mod
