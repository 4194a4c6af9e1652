!> Renumbering a matrix that one process holds, and its vectors with it.
module psb_renum_mod
  use psb_environment_mod
  use psb_mat_facts_mod, only: mat_facts
  use psb_mat_parts_mod, only: renumber
  use psb_mat_storage_mod, only: mat_storage, take
  use psb_mat_wrapper_mod, only: mat_wrapper
  use spry_c, only: spry_fortran_order_rows
  implicit none
  private
  public :: psb_mat_renum, psb_cmp_bwpf, psb_gelp

  character(*), parameter, public :: psb_mat_renum_identity_ = "NONE", psb_mat_renum_gps_ = "GPS", &
                                     psb_mat_renum_amd_ = "AMD"

  !@ interface psb_mat_renum renumber_*
  !@ interface psb_cmp_bwpf measure_*
  !@ interface psb_gelp permute_*

contains

  !> Row order(i) is to become row i.
  subroutine find_order(alg, matrix, order, info)
    character(*), intent(in) :: alg
    type(spry_mat), intent(in) :: matrix
    integer, allocatable, intent(out) :: order(:)
    integer, intent(out) :: info
    character(*), parameter :: name = "psb_mat_renum"
    type(spry_mat) :: copy
    integer :: i, stat

    info = 0
    allocate (order, source=[(i, i=1, matrix%rows())])
    if (matrix%cols() /= size(order)) then
      call complain(name, "the matrix is " // decimal(size(order)) // " x " // &
                    decimal(matrix%cols()) // ", not square", info, psb_err_invalid_input_)
    else if (any(upper_case(adjustl(alg)) == ["GPS", "RCM", "AMD"])) then
      call matrix%convert(spry_csr, copy, stat=stat)
      if (stat == 0) call copy%place(spry_host_only, stat=stat)
      if (stat == 0) stat = spry_fortran_order_rows(copy%c_handle(), order)
      if (.not. failed(name, stat, info)) order = order + 1
    else if (all(upper_case(adjustl(alg)) /= ["NONE", "ID  "])) then
      call complain(name, "alg is GPS, RCM, AMD, NONE or ID, not '" // trim(alg) // "'", info, &
                    psb_err_invalid_input_)
    end if
  end subroutine find_order

  !> The lower and the upper bandwidth, and the sum of both over the rows.
  function widths_of(mat, info) result(widths)
    class(mat_wrapper), intent(in) :: mat
    integer, intent(out) :: info
    integer(int64) :: widths(3)
    type(spry_mat) :: matrix, copy
    integer, allocatable :: rows(:), columns(:), reach(:, :)
    complex(real64), allocatable :: values(:)
    integer :: k, stat

    widths = 0
    call mat%get_matrix("psb_cmp_bwpf", matrix, info)
    if (info /= 0) return
    call matrix%cast(spry_c64, copy, stat=stat)
    if (stat == 0) call copy%get_entries(rows, columns, values, stat=stat)
    if (failed("psb_cmp_bwpf", stat, info)) return
    allocate (reach(2, 0:matrix%rows()), source=0)
    do k = 1, size(rows)
      reach(:, rows(k)) = max(reach(:, rows(k)), [1, -1] * (rows(k) - columns(k)))
    end do
    widths = [int(maxval(reach, dim=2), int64), sum(int(reach, int64))]
  end function widths_of

  !> The row that each row of x takes its values from.
  subroutine find_sources(trans, iperm, rows, sources, info)
    character(*), intent(in) :: trans
    integer(int64), intent(in) :: iperm(:)
    integer, intent(in) :: rows
    integer, allocatable, intent(out) :: sources(:)
    integer, intent(out) :: info
    integer :: i

    if (halted(info)) return
    allocate (sources(rows), source=0)
    do i = 1, min(rows, size(iperm))
      if (iperm(i) >= 1 .and. iperm(i) <= rows) sources(iperm(i)) = i
    end do
    if (any(sources == 0)) then
      call complain("psb_gelp", "iperm must hold each of x's rows 1 to " // decimal(rows) // &
                    " once", info, psb_err_invalid_input_)
    else if (upper_case(trans) == "N") then
      sources = int(iperm(:rows))
    else if (upper_case(trans) /= "T") then
      call complain("psb_gelp", "trans is N or T, not '" // trans // "'", info, &
                    psb_err_invalid_input_)
    end if
  end subroutine find_sources

  subroutine renumber_only(alg, mat, info)
    character(*), intent(in) :: alg
    class(mat_wrapper), intent(inout) :: mat
    integer, intent(out) :: info
    integer, allocatable :: perm(:)

    call renumber_int32(alg, mat, info, perm)
  end subroutine renumber_only

  !@ for int32 int64
  subroutine measure_II(mat, bwl, bwu, prf, info)
    class(mat_wrapper), intent(in) :: mat
    integer(II), intent(out) :: bwl, bwu, prf
    integer, intent(out) :: info
    integer(int64) :: widths(3)

    widths = widths_of(mat, info)
    bwl = int(widths(1), II)
    bwu = int(widths(2), II)
    prf = int(min(widths(3), int(huge(prf), int64)), II)
    if (prf < widths(3)) call complain("psb_cmp_bwpf", "the profile needs 64-bit integers", info)
  end subroutine measure_II

  subroutine renumber_II(alg, mat, info, perm)
    character(*), intent(in) :: alg
    class(mat_wrapper), intent(inout), target :: mat
    integer, intent(out) :: info
    integer(II), allocatable, intent(out) :: perm(:)
    class(mat_storage), pointer :: storage
    type(spry_mat) :: matrix
    integer, allocatable :: order(:), places(:)
    integer :: i, stat

    call mat%get_matrix("psb_mat_renum", matrix, info)
    if (info == 0) call find_order(alg, matrix, order, info)
    if (info /= 0) return
    perm = order
    allocate (places(size(order)))
    places(order) = [(i, i=1, size(order))]
    if (all(order == [(i, i=1, size(order))])) return
    call renumber(matrix, spread(size(order), 1, 2), places, places, stat)
    if (failed("psb_mat_renum", stat, info)) return
    storage => mat%storage()
    call take(storage, "psb_mat_renum", matrix, mat_facts(), info)
  end subroutine renumber_II

  !@ for s d c z
  !@ for RANK in 1 2
  subroutine permute_KK_II_RANK(trans, iperm, x, info)
    character(*), intent(in) :: trans
    integer(II), intent(in) :: iperm(:)
    type(VALUE_T), intent(inout) :: x(DIMS_RANK)
    integer, intent(out) :: info
    integer, allocatable :: sources(:)

    call find_sources(trans, int(iperm, int64), size(x, 1), sources, info)
    !@ if 1
    if (info == 0) x = x(sources)
    !@ else
    if (info == 0) x = x(sources, :)
    !@ end
  end subroutine permute_KK_II_RANK
  !@ end
  !@ end
  !@ end

end module psb_renum_mod
