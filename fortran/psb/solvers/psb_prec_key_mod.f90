!> The keys of a preconditioner's `set`, and the values that a program has given them.
module psb_prec_key_mod
  use psb_environment_mod
  implicit none
  private
  public :: refuse, listed

  character(27), parameter :: texts(*) = &
    [character(27) :: "ML_CYCLE", "ML_PRECISION", "PAR_AGGR_ALG", "AGGR_TYPE", "AGGR_PROL", &
     "AGGR_ORD", "AGGR_FILTER", "AGGR_OMEGA_ALG", "AGGR_EIG", "SMOOTHER_TYPE", "POLY_VARIANT", &
     "POLY_RHO_ESTIMATE", "SUB_SOLVE", "SUB_RESTR", "SUB_PROL", "ILU_ALG", "ILUT_SCALE", &
     "AINV_ALG", "MUMPS_LOC_GLOB", "COARSE_SOLVE", "COARSE_SUBSOLVE", "COARSE_MAT", "BJAC_STOP", &
     "BJAC_TRACE", "KRM_METHOD", "KRM_KPREC", "KRM_SUB_SOLVE", "KRM_GLOBAL"]
  character(27), parameter :: integers(*) = &
    [character(27) :: "OUTER_SWEEPS", "CYCLE_SWEEPS", "MAX_LEVS", "MIN_COARSE_SIZE", &
     "MIN_COARSE_SIZE_PER_PROCESS", "AGGR_SIZE", "GATHER_SIZE", "BLOCK_SIZE", "SMOOTHER_SWEEPS", &
     "SOLVER_SWEEPS", "POLY_DEGREE", "SUB_OVR", "SUB_FILLIN", "INV_FILLIN", "MUMPS_IPAR_ENTRY", &
     "COARSE_SWEEPS", "COARSE_FILLIN", "BJAC_ITRACE", "BJAC_RESCHECK", "KRM_IRST", "KRM_ISTOPC", &
     "KRM_ITMAX", "KRM_ITRACE", "KRM_FILLIN"]
  character(27), parameter :: reals(*) = &
    [character(27) :: "MIN_CR_RATIO", "AGGR_THRESH", "AGGR_STRENGTH", "AGGR_OMEGA_VAL", &
     "POLY_RHO_BA", "SUB_ILUTHRS", "INV_THRESH", "MUMPS_RPAR_ENTRY", "COARSE_ILUTHRS", &
     "BJAC_STOPTOL", "KRM_EPS"]
  character(27), parameter, public :: keys(*) = [texts, integers, reals]

  !> Spry's own keys, and the options that they are.
  character(13), parameter, public :: own_keys(*) = ["GATHER_SIZE  ", "BLOCK_SIZE   ", &
                                                     "AGGR_STRENGTH"], &
                                      own_options(*) = ["gather    ", "block_size", "strength  "]

  type, public :: key_values
    character(24) :: words(size(keys)) = "" !< Blank for a key that is not set.
    real(real64) :: numbers(size(keys)) = 0
    logical :: is_for_part(size(keys)) = .false. !< Set for some levels, or for one smoother.
  contains
    procedure :: set, word, whole, number, strike
  end type key_values

contains

  !> With `is_for_part`, the value is only checked.
  subroutine set(values, key, val, is_for_part, info)
    class(key_values), intent(inout) :: values
    character(*), intent(in) :: key
    class(*), intent(in) :: val
    logical, intent(in) :: is_for_part
    integer, intent(out) :: info
    character(len(values%words)) :: text
    real(real64) :: amount

    info = 0
    amount = 0
    select type (val)
    type is (character(*))
      text = upper_case(adjustl(val))
      call require_key("text", texts)
      if (info == 0) call require_word(key, text, info)
    type is (integer)
      text = decimal(val)
      amount = val
      call require_key("integer", integers)
    type is (real(real64))
      write (text, "(es9.2)") val
      amount = val
      call require_key("real", reals)
    end select
    if (info == 0) call require_range(key, val, amount, info)
    if (info /= 0) return
    values%is_for_part(place_of(key)) = is_for_part
    if (is_for_part) return
    values%words(place_of(key)) = adjustl(text)
    values%numbers(place_of(key)) = amount

  contains

    subroutine require_key(sort, known)
      character(*), intent(in) :: sort, known(:)

      if (any(key == known)) return
      call refuse("the " // sort // " keys are " // listed(known) // ", not '" // key // "'", info)
    end subroutine require_key
  end subroutine set

  !> The keys that choose nothing in Spry take any word.
  subroutine require_word(key, text, info)
    character(*), intent(in) :: key, text
    integer, intent(inout) :: info
    character(*), parameter :: sweeps = "JACOBI, L1-JACOBI, GS, FWGS, BGS, BWGS, FBGS, L1-GS, " // &
                               "L1-FBGS, ", blocks = "BJAC, L1-BJAC, "
    character(*), parameter :: factors = "ILU, MILU, ILUT, INVK, INVT, AINV, UMF, SLU, SLUDIST, " &
                               // "MUMPS, "
    character(:), allocatable :: words

    select case (key)
    case ("ML_CYCLE")
      words = "VCYCLE, MULT, WCYCLE, KCYCLE, KCYCLESYM, ADD, "
    case ("ML_PRECISION")
      words = "FULL, SINGLE, "
    case ("SMOOTHER_TYPE")
      words = "POLY, " // sweeps // blocks // "AS, NONE, "
    case ("SUB_SOLVE", "COARSE_SUBSOLVE", "KRM_SUB_SOLVE")
      words = "ILU(0), " // factors // sweeps
    case ("COARSE_SOLVE")
      words = factors // sweeps // blocks // "KRM, "
    case ("KRM_METHOD")
      words = "CG, FCG, CGS, GCR, BICG, BICGSTAB, BICGSTABL, RGMRES, "
    case ("SUB_PROL")
      words = "NONE, SUM, AVG, "
    case ("ILUT_SCALE")
      words = "NONE, MAXVAL, DIAG, ARWSUM, ACLSUM, ARCSUM, "
    case default
      return
    end select
    if (index(" " // words, " " // trim(text) // ",") > 0) return
    call refuse(key // " is one of " // words // "not '" // trim(text) // "'", info)
  end subroutine require_word

  subroutine require_range(key, val, amount, info)
    character(*), intent(in) :: key
    class(*), intent(in) :: val
    real(real64), intent(in) :: amount
    integer, intent(inout) :: info
    type(spry_options) :: checked
    character(:), allocatable :: cause
    integer :: stat

    if (any(key == own_keys)) then
      call checked%set(own_options(findloc(key == own_keys, .true., dim=1)), val, stat)
      if (stat == 0) return
      cause = spry_last_error()
      call refuse(key // cause(index(cause, ":"):), info)
    else if (.not. amount >= 0) then
      if (any([character(6) :: "MIN_", "MUMPS_", "BJAC_"] == key(:index(key, "_")))) return
      if (key /= "KRM_ITRACE") call refuse(key // " must be a number that is not negative", info)
    end if
  end subroutine require_range

  pure integer function place_of(key)
    character(*), intent(in) :: key

    place_of = findloc(key == keys, .true., dim=1)
  end function place_of

  !> These three give `default` for a key that is not set.
  pure function word(values, key, default)
    class(key_values), intent(in) :: values
    character(*), intent(in) :: key, default
    character(:), allocatable :: word

    word = trim(values%words(place_of(key)))
    if (word == "") word = default
  end function word

  pure integer function whole(values, key, default)
    class(key_values), intent(in) :: values
    character(*), intent(in) :: key
    integer, intent(in) :: default

    whole = int(values%number(key, real(default, real64)))
  end function whole

  pure real(real64) function number(values, key, default)
    class(key_values), intent(in) :: values
    character(*), intent(in) :: key
    real(real64), intent(in) :: default

    number = merge(default, values%numbers(place_of(key)), values%words(place_of(key)) == "")
  end function number

  pure subroutine strike(values, key)
    class(key_values), intent(inout) :: values
    character(*), intent(in) :: key

    where (keys == key) values%words = ""
  end subroutine strike

  pure function listed(words) result(text)
    character(*), intent(in) :: words(:)
    character(:), allocatable :: text
    integer :: i

    text = trim(words(1))
    do i = 2, size(words)
      text = text // ", " // trim(words(i))
    end do
  end function listed

  subroutine refuse(cause, info)
    character(*), intent(in) :: cause
    integer, intent(out) :: info

    call complain("prec%set", cause, info, psb_err_invalid_preca_)
  end subroutine refuse

end module psb_prec_key_mod
