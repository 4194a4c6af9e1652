!> Lets the processes of a collective call fail together, so that none is left waiting.
module psb_agreement_mod
  use psb_collective_mod, only: psb_bcast, psb_min
  use psb_ctxt_mod, only: is_outside, psb_ctxt_type, psb_info
  use psb_error_mod, only: complain, halted, psb_errstatus_fatal
  use spry_errors, only: decimal
  implicit none
  private
  public :: any_objects

contains

  !> Collective. Whether any process has a `cause` that is not blank, or an error on its stack. All
  !> then have an error, and `info` is always set.
  logical function any_objects(name, ctxt, cause, info, code)
    character(*), intent(in) :: name, cause
    type(psb_ctxt_type), intent(in) :: ctxt
    integer, intent(out) :: info
    integer, intent(in), optional :: code
    character(512) :: first_cause
    integer :: iam, np, first

    any_objects = is_outside(name, ctxt, info)
    if (any_objects) return
    call psb_info(ctxt, iam, np)
    first_cause = cause
    if (psb_errstatus_fatal()) first_cause = "an earlier error is on the stack"
    first = merge(iam, np, first_cause /= "")
    call psb_min(ctxt, first)
    any_objects = first < np
    if (.not. any_objects) return
    call psb_bcast(ctxt, first_cause, first)
    if (first /= iam) first_cause = "on rank " // decimal(first) // ", " // trim(first_cause)
    if (.not. halted(info)) call complain(name, first_cause, info, code)
  end function any_objects

end module psb_agreement_mod
