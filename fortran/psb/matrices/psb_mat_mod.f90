!> The matrices that programs declare: each wraps a storage object of the type that a mold gave it.
module psb_mat_mod
  use psb_base_mat_mod
  use psb_environment_mod
  use psb_mat_facts_mod, only: no_half
  use psb_mat_holder_mod, only: current
  use psb_mat_parts_mod, only: clip, leaves_triangle, print_matrix, window, window_of
  use psb_mat_storage_mod, only: take
  use psb_mat_wrapper_mod, only: is_missing, is_unassembled
  use psb_operand_mod, only: vect_operand
  !@ for s d c z i
  use psb_mat_making_mod, only: mat_making_KK
  !@ end
  implicit none
  private

  !@ for s d c z i
  type, abstract, extends(mat_making_KK), public :: spmat_KK
  contains
    procedure :: tril => tril_KK, triu => triu_KK, csclip => csclip_KK
    procedure :: clean_zeros => clean_zeros_KK
    !@ generic transp transp_*_KK
    !@ generic print print_*_KK
    !@ generic csput csput_*_KK
  end type spmat_KK

  !@ for SPMAT in psb_KKspmat_type long_spmat_KK
  type, extends(spmat_KK), public :: SPMAT
  contains
    !@ for WHAT in nrows ncols nzeros
    procedure :: get_WHAT => get_WHAT_SPMAT
    !@ end
    !@ generic cscnv cscnv_SPMAT
  end type SPMAT
  !@ end
  !@ end

contains

  !@ for s d c z i
  !@ for SPMAT:COUNT:STATUS in psb_KKspmat_type:integer:iinfo long_spmat_KK:integer(psb_lpk_):info
  !@ for WHAT in nrows ncols nzeros
  type(COUNT) function get_WHAT_SPMAT(a) result(count)
    class(SPMAT), intent(in) :: a

    count = 0
    if (allocated(a%a)) count = a%a%get_WHAT()
  end function get_WHAT_SPMAT
  !@ end

  subroutine cscnv_SPMAT(a, STATUS, type, mold, dupl)
    class(SPMAT), intent(inout) :: a
    integer, intent(out) :: STATUS
    character(*), intent(in), optional :: type
    class(psb_KK_base_sparse_mat), intent(in), optional :: mold
    integer, intent(in), optional :: dupl

    call a%convert("cscnv", STATUS, type, mold, dupl)
  end subroutine cscnv_SPMAT
  !@ end

  subroutine transp_in_place_KK(a)
    class(spmat_KK), intent(inout) :: a
    integer :: info

    if (.not. is_missing("transp", a, info)) call a%a%transp()
  end subroutine transp_in_place_KK

  subroutine transp_into_KK(a, b)
    class(spmat_KK), intent(in) :: a
    class(spmat_KK), intent(inout) :: b
    integer :: info

    if (.not. is_missing("transp", a, info)) call a%clone(b, info)
    if (info == 0) call b%a%transp()
  end subroutine transp_into_KK

  !@ for HALF in l u
  !> If the result is a triangle, it is flagged as one.
  subroutine triHALF_KK(a, HALF, info, diag, imin, imax, jmin, jmax, rscale, cscale)
    class(spmat_KK), intent(in) :: a
    class(spmat_KK), intent(inout) :: HALF
    integer, intent(out) :: info
    integer, intent(in), optional :: diag, imin, imax, jmin, jmax
    logical, intent(in), optional :: rscale, cscale

    if (is_missing("triHALF", a, info)) return
    call cut_KK("triHALF", a, merge(spry_lower, spry_upper, "HALF" == "l"), given_or(0, diag), &
                window_of(a%a%rows, a%a%cols, imin, imax, jmin, jmax, rscale, cscale), HALF, info)
  end subroutine triHALF_KK
  !@ end

  subroutine csclip_KK(a, b, info, imin, imax, jmin, jmax, rscale, cscale)
    class(spmat_KK), intent(in) :: a
    class(spmat_KK), intent(inout) :: b
    integer, intent(out) :: info
    integer, intent(in), optional :: imin, imax, jmin, jmax
    logical, intent(in), optional :: rscale, cscale

    if (is_missing("csclip", a, info)) return
    call cut_KK("csclip", a, no_half, 0, &
                window_of(a%a%rows, a%a%cols, imin, imax, jmin, jmax, rscale, cscale), b, info)
  end subroutine csclip_KK

  subroutine cut_KK(name, a, half, diagonal, w, b, info)
    character(*), intent(in) :: name
    class(spmat_KK), intent(in) :: a
    integer, intent(in) :: half, diagonal
    type(window), intent(in) :: w
    class(spmat_KK), intent(inout) :: b
    integer, intent(out) :: info
    type(spry_mat) :: whole, part

    call a%get_matrix(name, whole, info)
    if (info == 0) call clip(name, whole, half, diagonal, w, part, info)
    if (info == 0) call b%set_matrix(name, part, info, mold=a%a)
    if (info /= 0) return
    b%a%triangle = leaves_triangle(half, diagonal, w)
    if (b%a%triangle) b%a%half = half
  end subroutine cut_KK

  subroutine clean_zeros_KK(a, info)
    class(spmat_KK), intent(inout) :: a
    integer, intent(out) :: info
    character(*), parameter :: name = "clean_zeros"
    type(spry_mat) :: matrix, cleaned
    integer, allocatable :: rows(:), columns(:)
    type(VALUE_T), allocatable :: values(:)
    integer :: stat

    if (.not. is_unassembled(name, a, info)) call current(a%a, name, matrix, info)
    if (info /= 0) return
    call matrix%get_entries(rows, columns, values, stat=stat)
    if (failed(name, stat, info)) return
    if (all(values /= 0)) return
    call cleaned%from_coo(default_context(), matrix%rows(), matrix%cols(), &
                          pack(rows, values /= 0), pack(columns, values /= 0), &
                          pack(values, values /= 0), stat=stat)
    if (.not. failed(name, stat, info)) call take(a%a, name, cleaned, a%a%mat_facts, info)
  end subroutine clean_zeros_KK

  subroutine print_file_KK(a, fname, iv, head, ivr, ivc)
    class(spmat_KK), intent(in) :: a
    character(*), intent(in) :: fname
    class(*), intent(in), optional :: iv(:), ivr(:), ivc(:)
    character(*), intent(in), optional :: head

    call print_matrix(a, iv, head, ivr, ivc, fname=fname)
  end subroutine print_file_KK

  subroutine print_unit_KK(a, iout, iv, head, ivr, ivc)
    class(spmat_KK), intent(in) :: a
    integer, intent(in) :: iout
    class(*), intent(in), optional :: iv(:), ivr(:), ivc(:)
    character(*), intent(in), optional :: head

    call print_matrix(a, iv, head, ivr, ivc, iout=iout)
  end subroutine print_unit_KK

  !@ for FORM in csput_a csput_v
  subroutine FORM_KK(a, nz, ia, ja, val, imin, imax, jmin, jmax, info)
    class(spmat_KK), intent(inout) :: a
    !@ if csput_a
    integer, intent(in) :: ia(:), ja(:)
    type(VALUE_T), intent(in) :: val(:)
    !@ else
    class(vect_operand), intent(inout), target :: ia, ja, val
    !@ end
    integer, intent(in) :: nz, imin, imax, jmin, jmax
    integer, intent(out) :: info

    if (is_missing("csput", a, info)) return
    call a%a%FORM(nz, ia, ja, val, imin, imax, jmin, jmax, info)
  end subroutine FORM_KK
  !@ end
  !@ end

end module psb_mat_mod
