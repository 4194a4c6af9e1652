!> What a psb matrix says about itself, apart from its entries.
module psb_mat_facts_mod
  use psb_environment_mod
  implicit none
  private
  public :: is_bad_dupl

  !> A matrix is `filled` if it was copied from one that was being built. It counts as assembled,
  !> and yet takes more entries and an assembly.
  integer, parameter, public :: no_matrix = 0, building = 1, filled = 2, assembled = 3, updating = 4
  integer, parameter, public :: no_half = 0

  type, public :: mat_facts
    integer :: rows = 0, cols = 0
    integer :: phase = no_matrix
    integer :: dupl = psb_dupl_def_
    integer :: half = no_half
    logical :: triangle = .false., unit = .false.
  contains
    procedure :: get_nrows, get_ncols, set_nrows, set_ncols, get_dupl, set_dupl, repeats
    procedure :: is_null, is_bld, is_upd, is_asb
    !@ for FLAG in triangle unit lower upper
    procedure :: is_FLAG, set_FLAG
    !@ end
  end type mat_facts

contains

  !@ for SIZE in rows cols
  pure integer function get_nSIZE(a)
    class(mat_facts), intent(in) :: a

    get_nSIZE = a%SIZE
  end function get_nSIZE

  subroutine set_nSIZE(a, n)
    class(mat_facts), intent(inout) :: a
    integer, intent(in) :: n

    a%SIZE = n
  end subroutine set_nSIZE
  !@ end

  pure integer function get_dupl(a)
    class(mat_facts), intent(in) :: a

    get_dupl = a%dupl
  end function get_dupl

  subroutine set_dupl(a, n)
    class(mat_facts), intent(inout) :: a
    integer, intent(in) :: n
    integer :: info

    if (.not. is_bad_dupl("set_dupl", n, info)) a%dupl = n
  end subroutine set_dupl

  !> It always sets `info`.
  logical function is_bad_dupl(name, dupl, info)
    character(*), intent(in) :: name
    integer, intent(in), optional :: dupl
    integer, intent(out) :: info

    info = 0
    is_bad_dupl = present(dupl)
    if (is_bad_dupl) is_bad_dupl = all(dupl /= [psb_dupl_add_, psb_dupl_ovwrt_, psb_dupl_err_])
    if (is_bad_dupl) call complain(name, "dupl is " // decimal(dupl) // ", which is none of " // &
                                   "psb_dupl_add_, psb_dupl_ovwrt_ and psb_dupl_err_", info)
  end function is_bad_dupl

  !> In an update every value meets a stored entry, so that cannot be an error.
  pure integer function repeats(a)
    class(mat_facts), intent(in) :: a

    repeats = spry_repeats_overwrite
    if (a%dupl == psb_dupl_add_) repeats = spry_repeats_add
    if (a%dupl == psb_dupl_err_ .and. a%phase /= updating) repeats = spry_repeats_refuse
  end function repeats

  !@ for NAME:PHASE in null:no_matrix bld:building upd:updating
  pure logical function is_NAME(a)
    class(mat_facts), intent(in) :: a

    is_NAME = a%phase == PHASE
  end function is_NAME
  !@ end

  pure logical function is_asb(a)
    class(mat_facts), intent(in) :: a

    is_asb = a%phase == assembled .or. a%phase == filled
  end function is_asb

  !@ for FLAG in triangle unit lower upper
  pure logical function is_FLAG(a)
    class(mat_facts), intent(in) :: a

    !@ if triangle unit
    is_FLAG = a%FLAG
    !@ else
    is_FLAG = a%half == spry_FLAG
    !@ end
  end function is_FLAG

  subroutine set_FLAG(a, val)
    class(mat_facts), intent(inout) :: a
    logical, intent(in), optional :: val
    logical :: holds

    holds = given_or(.true., val)
    !@ if triangle unit
    a%FLAG = holds
    !@ else
    a%half = merge(spry_FLAG, spry_lower + spry_upper - spry_FLAG, holds)
    !@ end
  end subroutine set_FLAG
  !@ end

end module psb_mat_facts_mod
