!> Resizing allocatable arrays. The leading elements stay, and new ones are `pad`, or else zero.
!> Lower bounds are 1 unless given.
module psb_realloc_mod
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use psb_const_mod, only: psb_err_alloc_dealloc_
  use psb_error_mod, only: complain
  use psb_string_mod, only: decimal
  use spry_arguments, only: given_or
  implicit none
  private
  public :: psb_realloc, psb_size

  !@ for s d c z i l b
  interface psb_realloc
    module procedure realloc_KK_1, realloc_KK_2
  end interface psb_realloc

  interface psb_size
    module procedure size_KK_1, size_KK_2
  end interface psb_size
  !@ end

contains
  !@ for s d c z i l b

  subroutine realloc_KK_1(len, rrax, info, pad, lb)
    integer, intent(in) :: len
    type(VALUE_T), allocatable, intent(inout) :: rrax(:)
    integer, intent(out) :: info
    type(VALUE_T), intent(in), optional :: pad
    integer, intent(in), optional :: lb
    type(VALUE_T), allocatable :: new(:)
    integer :: i, kept

    i = given_or(1, lb)
    allocate (new(i:i - 1 + len), source=padding_KK(pad), stat=info)
    if (is_refused([len], info)) return
    kept = min(len, psb_size(rrax))
    if (kept > 0) new(:i - 1 + kept) = rrax(:lbound(rrax, 1) - 1 + kept)
    call move_alloc(new, rrax)
  end subroutine realloc_KK_1

  subroutine realloc_KK_2(len1, len2, rrax, info, pad, lb1, lb2)
    integer, intent(in) :: len1, len2
    type(VALUE_T), allocatable, intent(inout) :: rrax(:, :)
    integer, intent(out) :: info
    type(VALUE_T), intent(in), optional :: pad
    integer, intent(in), optional :: lb1, lb2
    type(VALUE_T), allocatable :: new(:, :)
    integer :: i, j, rows, cols

    i = given_or(1, lb1)
    j = given_or(1, lb2)
    allocate (new(i:i - 1 + len1, j:j - 1 + len2), source=padding_KK(pad), stat=info)
    if (is_refused([len1, len2], info)) return
    rows = min(len1, psb_size(rrax, 1))
    cols = min(len2, psb_size(rrax, 2))
    if (allocated(rrax)) new(:i - 1 + rows, :j - 1 + cols) = &
      rrax(:lbound(rrax, 1) - 1 + rows, :lbound(rrax, 2) - 1 + cols)
    call move_alloc(new, rrax)
  end subroutine realloc_KK_2

  pure type(VALUE_T) function padding_KK(pad) result(padding)
    type(VALUE_T), intent(in), optional :: pad

    !@ if b
    padding = .false.
    !@ else
    padding = 0
    !@ end
    if (present(pad)) padding = pad
  end function padding_KK
  !@ for RANK in 1 2

  pure integer function size_KK_RANK(vin, dim) result(count)
    type(VALUE_T), allocatable, intent(in) :: vin(DIMS_RANK)
    integer, intent(in), optional :: dim

    count = 0
    if (.not. allocated(vin)) return
    count = size(vin)
    if (present(dim)) count = size(vin, dim)
  end function size_KK_RANK
  !@ end
  !@ end

  !> `info` comes with the allocation's status.
  logical function is_refused(lengths, info)
    integer, intent(in) :: lengths(:)
    integer, intent(inout) :: info

    if (any(lengths < 0)) then
      call complain("psb_realloc", "the length " // decimal(minval(lengths)) // " is negative", &
                    info)
    else if (info /= 0) then
      call complain("psb_realloc", "out of memory for " // &
                    decimal(product(int(lengths, int64))) // " elements", info, &
                    psb_err_alloc_dealloc_)
    end if
    is_refused = info /= 0
  end function is_refused

end module psb_realloc_mod
