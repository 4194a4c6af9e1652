!> What a program has asked of a preconditioner, and the Spry options that stand for it.
module psb_prec_choice_mod
  use, intrinsic :: iso_fortran_env, only: real64
  use psb_amg_choice_mod, only: amg_choice, refuse
  use psb_string_mod, only: decimal, psb_toupper
  implicit none
  private
  public :: exact_text

  character(6), parameter :: ilut_scales(6) = ["NONE  ", "MAXVAL", "DIAG  ", "ARWSUM", "ACLSUM", &
                                               "ARCSUM"]
  !> Spry's ILUT drops the same entries of any multiple of a matrix, so MAXVAL is no scaling.
  character(8), parameter :: scalings(6) = ["none    ", "none    ", "diagonal", "rows    ", &
                                            "columns ", "both    "]

  type, public :: prec_choice
    character(4) :: ptype = "" !< NONE, DIAG, BJAC or AMG, once there is one.
    character(4) :: sub_solve = "ILU"
    logical :: has_fill_level = .true.
    logical :: is_modified = .false.
    integer :: fillin = 0, inv_fillin = 0, ilut_scale = 1
    real(real64) :: iluthrs = 0
    type(amg_choice) :: amg
  contains
    procedure :: set_text, set_integer, set_real, options, request, is_stood_in_for
  end type prec_choice

contains

  subroutine set_text(choice, what, string, info)
    class(prec_choice), intent(inout) :: choice
    character(*), intent(in) :: what, string
    integer, intent(out) :: info
    character(len(string)) :: word

    info = 0
    word = psb_toupper(adjustl(string))
    select case (psb_toupper(adjustl(what)))
    case ("SUB_SOLVE")
      choice%has_fill_level = word == "ILU"
      choice%sub_solve = "ILU"
      if (any(word == ["ILUT", "AINV", "INVK", "INVT"])) choice%sub_solve = word
    case ("ILU_ALG")
      choice%is_modified = word == "MILU"
    case ("ILUT_SCALE")
      if (any(word == ilut_scales)) then
        choice%ilut_scale = findloc(word == ilut_scales, .true., dim=1)
      else
        call refuse("ILUT_SCALE is NONE, MAXVAL, DIAG, ARWSUM, ACLSUM or ARCSUM, not '" // &
                    trim(string) // "'", info)
      end if
    case default ! AINV_ALG, or a key of another package
    end select
  end subroutine set_text

  subroutine set_integer(choice, what, val, info)
    class(prec_choice), intent(inout) :: choice
    character(*), intent(in) :: what
    integer, intent(in) :: val
    integer, intent(out) :: info

    info = 0
    if (all(psb_toupper(adjustl(what)) /= ["SUB_FILLIN", "INV_FILLIN"])) then
      call refuse("the integer keys are SUB_FILLIN and INV_FILLIN, not '" // trim(what) // "'", &
                  info)
    else if (val < 0) then
      call refuse(trim(what) // " is " // decimal(val) // ", and must not be negative", info)
    else if (psb_toupper(adjustl(what)) == "SUB_FILLIN") then
      choice%fillin = val
    else
      choice%inv_fillin = val
    end if
  end subroutine set_integer

  subroutine set_real(choice, what, val, info)
    class(prec_choice), intent(inout) :: choice
    character(*), intent(in) :: what
    real(real64), intent(in) :: val
    integer, intent(out) :: info

    info = 0
    if (all(psb_toupper(adjustl(what)) /= ["SUB_ILUTHRS", "INV_THRESH "])) then
      call refuse("the real keys are SUB_ILUTHRS and INV_THRESH, not '" // trim(what) // "'", info)
    else if (.not. val >= 0) then
      call refuse(trim(what) // " must be a number that is not negative", info)
    else if (psb_toupper(adjustl(what)) == "SUB_ILUTHRS") then
      choice%iluthrs = val
    end if
  end subroutine set_real

  function options(choice)
    class(prec_choice), intent(in) :: choice
    character(:), allocatable :: options

    select case (merge(choice%sub_solve, choice%ptype, choice%ptype == "BJAC"))
    case ("NONE")
      options = "precond=none"
    case ("DIAG")
      options = "precond=jacobi zero_as_one=1"
    case ("AMG")
      options = choice%amg%options()
    case ("ILU")
      options = "precond=ilu fill=" // decimal(ilu_level(choice)) // " relax=" // &
                merge("1", "0", choice%is_modified)
    case ("ILUT")
      options = "precond=ilut keep=" // decimal(choice%fillin) // " scaling=" // &
                scalings(choice%ilut_scale) // " drop=" // &
                exact_text(min(choice%iluthrs, 1.0_real64))
    case ("INVK")
      options = "precond=fsai fill=" // decimal(min(choice%fillin, 99) + min(choice%inv_fillin, 99))
    case default ! these count entries, not levels
      options = "precond=fsai fill=" // merge("1", "0", max(choice%fillin, choice%inv_fillin) > 0)
    end select
  end function options

  pure integer function ilu_level(choice)
    type(prec_choice), intent(in) :: choice

    ilu_level = merge(choice%fillin, 0, choice%has_fill_level)
  end function ilu_level

  !> In the program's own words.
  function request(choice)
    class(prec_choice), intent(in) :: choice
    character(:), allocatable :: request
    character(8) :: threshold

    request = trim(choice%ptype)
    if (choice%ptype /= "BJAC") return
    select case (choice%sub_solve)
    case ("ILU")
      request = "BJAC with " // trim(merge("MILU", "ILU ", choice%is_modified)) // "(" // &
                decimal(ilu_level(choice)) // ")"
    case ("ILUT")
      write (threshold, "(es8.2)") choice%iluthrs
      request = "BJAC with ILUT(" // decimal(choice%fillin) // ", " // threshold // "), scale " // &
                trim(ilut_scales(choice%ilut_scale))
    case default
      request = "BJAC with " // choice%sub_solve
    end select
  end function request

  !> Whether Spry's approximate inverse takes the place of what was asked for.
  pure logical function is_stood_in_for(choice)
    class(prec_choice), intent(in) :: choice

    is_stood_in_for = choice%ptype == "BJAC" .and. choice%sub_solve(:3) /= "ILU"
  end function is_stood_in_for

  pure function exact_text(number) result(text)
    real(real64), intent(in) :: number
    character(:), allocatable :: text
    character(25) :: digits

    write (digits, "(es25.16e3)") number
    text = trim(adjustl(digits))
  end function exact_text

end module psb_prec_choice_mod
