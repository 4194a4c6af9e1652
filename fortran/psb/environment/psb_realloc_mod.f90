!> Resizing allocatable arrays. The leading elements stay, and new ones are `pad`, or else zero.
!> Lower bounds are 1 unless given.
module psb_realloc_mod
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use psb_const_mod, only: psb_err_alloc_dealloc_
  use psb_error_mod, only: complain
  use spry_errors, only: decimal
  implicit none
  private
  public :: psb_realloc, psb_size

  !@ interface psb_realloc realloc_*
  !@ interface psb_size size_*

contains
  !@ for s d c z i l b
  !@ for int32 int64

  subroutine realloc_KK_1_II(len, rrax, info, pad, lb)
    integer(II), intent(in) :: len
    type(VALUE_T), allocatable, intent(inout) :: rrax(:)
    integer, intent(out) :: info
    type(VALUE_T), intent(in), optional :: pad
    integer(II), intent(in), optional :: lb
    type(VALUE_T), allocatable :: new(:)
    integer(int64) :: i, kept

    i = 1
    if (present(lb)) i = lb
    allocate (new(i:i - 1 + len), source=padding_KK(pad), stat=info)
    if (is_refused([integer(int64) :: len], info)) return
    if (allocated(rrax)) then
      kept = min(size(new, kind=int64), size(rrax, kind=int64))
      if (kept > 0) new(:i - 1 + kept) = rrax(:lbound(rrax, 1, int64) - 1 + kept)
    end if
    call move_alloc(new, rrax)
  end subroutine realloc_KK_1_II

  !@ for JJ in int32 int64
  subroutine realloc_KK_2_II_JJ(len1, len2, rrax, info, pad, lb1, lb2)
    integer(II), intent(in) :: len1
    integer(JJ), intent(in) :: len2
    type(VALUE_T), allocatable, intent(inout) :: rrax(:, :)
    integer, intent(out) :: info
    type(VALUE_T), intent(in), optional :: pad
    integer(II), intent(in), optional :: lb1
    integer(JJ), intent(in), optional :: lb2
    type(VALUE_T), allocatable :: new(:, :)
    integer(int64) :: i, j, kept(2), last(2)

    i = 1
    j = 1
    if (present(lb1)) i = lb1
    if (present(lb2)) j = lb2
    allocate (new(i:i - 1 + len1, j:j - 1 + len2), source=padding_KK(pad), stat=info)
    if (is_refused([integer(int64) :: len1, len2], info)) return
    if (allocated(rrax)) then
      kept = min(shape(new, int64), shape(rrax, int64))
      last = lbound(rrax, kind=int64) - 1 + kept
      if (all(kept > 0)) new(:i - 1 + kept(1), :j - 1 + kept(2)) = rrax(:last(1), :last(2))
    end if
    call move_alloc(new, rrax)
  end subroutine realloc_KK_2_II_JJ
  !@ end
  !@ end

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
    integer(int64), intent(in) :: lengths(:)
    integer, intent(inout) :: info

    if (any(lengths < 0)) then
      call complain("psb_realloc", "the length " // decimal(minval(lengths)) // " is negative", &
                    info)
    else if (info /= 0) then
      call complain("psb_realloc", "out of memory for " // decimal(product(lengths)) // &
                    " elements", info, psb_err_alloc_dealloc_)
    end if
    is_refused = info /= 0
  end function is_refused

end module psb_realloc_mod
