!> Scenarios that take a whole run of two processes. psb.test checks how each ends.
program endings
  use mpi, only: mpi_barrier, mpi_comm_world, mpi_finalize, mpi_init
  use psb_base_mod
  use psb_cuda_mod, only: psb_cuda_exit, psb_cuda_init
  use psb_error_mod, only: is_strict
  implicit none
  type(psb_ctxt_type) :: ctxt
  type(psb_desc_type) :: desc
  character(40) :: scenario
  integer :: iam, np, info, action

  call get_command_argument(1, scenario)
  if (scenario == "the_program_runs_mpi") call mpi_init(info)
  call psb_init(ctxt)
  call psb_info(ctxt, iam, np)

  select case (scenario)
  case ("objects_outlive_the_library")
    call outlive()
    stop
  case ("the_program_runs_mpi")
    call psb_exit(ctxt, close=.false.)
    call psb_init(ctxt)
    call psb_cdall(ctxt, desc, info, nl=3)
    call psb_exit(ctxt, close=.false.)
    call mpi_barrier(mpi_comm_world, info)
    call mpi_finalize(info)
    call psb_cdfree(desc, info)
  case ("the_print_action_goes_on")
    call psb_set_erract_print()
    call psb_cdasb(desc, info)
    if (info == 0) error stop 2
  case ("one_rank_fails")
    if (iam == 1) call psb_cdasb(desc, info)
    call psb_barrier(ctxt)
  case ("the_handler_aborts")
    call psb_erractionsave(action)
    call psb_errpush(psb_err_from_subroutine_, "own_routine", a_err="inner_call")
    call psb_error_handler(ctxt, action)
  case ("psb_error_aborts")
    call psb_errpush(psb_err_alloc_dealloc_, "own_routine")
    call psb_error(ctxt)
  case ("psb_abort_passes_its_code")
    write (psb_out_unit, "(a)") "giving up"
    call psb_abort(ctxt, 7)
  case ("init_after_the_end")
    call psb_exit(ctxt)
    call psb_init(ctxt)
  case ("strictness")
    if (is_strict()) print "(a)", "strict"
  case default
    error stop 2
  end select
  call psb_exit(ctxt)

contains

  subroutine outlive()
    type(psb_desc_type) :: freed, finalised

    call psb_cuda_init(ctxt)
    call psb_cdall(ctxt, freed, info, nl=3)
    call psb_cdins(1, [6_psb_lpk_], freed, info)
    call psb_cdasb(freed, info)
    call freed%clone(finalised, info)
    call psb_cuda_exit()
    call psb_exit(ctxt)
    call psb_cdfree(freed, info)
    if (info /= 0) error stop 2
  end subroutine outlive

end program endings
