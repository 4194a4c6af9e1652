!> What a program has asked of multigrid. A key has AMG4PSBLAS's name if it means the same there.
module psb_amg_choice_mod
  use, intrinsic :: iso_fortran_env, only: real64
  use psb_const_mod, only: psb_err_invalid_preca_
  use psb_error_mod, only: complain
  use psb_string_mod, only: decimal, psb_toupper
  use spry, only: spry_last_error, spry_options
  implicit none
  private
  public :: refuse

  enum, bind(c)
    enumerator :: ml_cycle = 1, smoother_type, ml_precision
    enumerator :: smoother_sweeps, poly_degree, min_coarse_size, gather_size, block_size
    enumerator :: aggr_strength
  end enum

  character(*), parameter :: keys(*) = [character(15) :: &
                                        "ML_CYCLE", "SMOOTHER_TYPE", "ML_PRECISION", &
                                        "SMOOTHER_SWEEPS", "POLY_DEGREE", "MIN_COARSE_SIZE", &
                                        "GATHER_SIZE", "BLOCK_SIZE", "AGGR_STRENGTH"]
  character(*), parameter :: names(*) = [character(10) :: &
                                         "cycle", "smoother", "single", "degree", "degree", &
                                         "coarsest", "gather", "block_size", "strength"]

  type, public :: amg_choice
    character(48) :: words(size(keys)) = "" !< Spry's name=value for each key that has been set.
    integer :: factors(smoother_sweeps:poly_degree) = 0 !< Of the degree; 0 if not set.
  contains
    procedure :: set_text, set_integer, set_real, options
  end type amg_choice

contains

  subroutine set_text(choice, what, string, info)
    class(amg_choice), intent(inout) :: choice
    character(*), intent(in) :: what, string
    integer, intent(out) :: info
    integer :: key

    key = key_among(ml_cycle, ml_precision, "text", what, info)
    select case (key)
    case (ml_cycle)
      call choose(["VCYCLE", "MULT  ", "WCYCLE"], ["v", "v", "w"])
    case (smoother_type)
      call choose(["POLY     ", "L1-JACOBI"], ["chebyshev", "l1-jacobi"])
    case (ml_precision)
      call choose(["FULL  ", "SINGLE"], ["0", "1"])
    case default
    end select

  contains

    subroutine choose(words, meanings)
      character(*), intent(in) :: words(:), meanings(:)
      integer :: place

      place = findloc(psb_toupper(adjustl(string)) == words, .true., dim=1)
      if (place > 0) then
        choice%words(key) = trim(names(key)) // "=" // meanings(place)
      else
        call refuse(trim(keys(key)) // " is one of " // listed(words) // ", not '" // &
                    trim(string) // "'", info)
      end if
    end subroutine choose

  end subroutine set_text

  subroutine set_integer(choice, what, val, info)
    class(amg_choice), intent(inout) :: choice
    character(*), intent(in) :: what
    integer, intent(in) :: val
    integer, intent(out) :: info
    integer :: key

    key = key_among(smoother_sweeps, block_size, "integer", what, info)
    if (info == 0) call set_number(choice, key, val, info)
    if (info == 0 .and. key <= poly_degree) choice%factors(key) = val
  end subroutine set_integer

  subroutine set_real(choice, what, val, info)
    class(amg_choice), intent(inout) :: choice
    character(*), intent(in) :: what
    real(real64), intent(in) :: val
    integer, intent(out) :: info
    integer :: key

    key = key_among(aggr_strength, aggr_strength, "real", what, info)
    if (info == 0) call set_number(choice, key, val, info)
  end subroutine set_real

  !> Only Spry's table of options knows the ranges.
  subroutine set_number(choice, key, val, info)
    type(amg_choice), intent(inout) :: choice
    integer, intent(in) :: key
    class(*), intent(in) :: val
    integer, intent(inout) :: info
    type(spry_options) :: checked
    character(:), allocatable :: cause
    integer :: stat

    call checked%set(names(key), val, stat)
    if (stat == 0) then
      choice%words(key) = checked%text()
    else
      cause = spry_last_error()
      call refuse(trim(keys(key)) // cause(index(cause, ":"):), info)
    end if
  end subroutine set_number

  !> 0, and an error, if `what` is none of those keys.
  integer function key_among(first, last, sort, what, info) result(key)
    integer, intent(in) :: first, last
    character(*), intent(in) :: sort, what
    integer, intent(out) :: info

    info = 0
    key = findloc(psb_toupper(adjustl(what)) == keys, .true., dim=1)
    if (key >= first .and. key <= last) return
    key = 0
    call refuse("AMG has no " // sort // " key '" // trim(what) // "', only " // &
                listed(keys(first:last)), info)
  end function key_among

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

  !> One polynomial of the whole degree takes the place of several sweeps of a lower one.
  function options(choice)
    class(amg_choice), intent(in) :: choice
    character(:), allocatable :: options
    integer :: factors(smoother_sweeps:poly_degree), key

    options = "precond=amg"
    do key = 1, size(keys)
      if (names(key) /= "degree") options = options // " " // trim(choice%words(key))
    end do
    factors = choice%factors
    if (choice%words(smoother_type) == "smoother=l1-jacobi") factors(poly_degree) = 0
    if (any(factors > 0)) options = options // " degree=" // decimal(product(max(factors, 1)))
  end function options

end module psb_amg_choice_mod
