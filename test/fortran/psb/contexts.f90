!> Contexts, the error stack, and the choice of a device.
module psb_context_tests
  use harness, only: check, run, skip
  use mpi, only: mpi_comm_null, mpi_comm_rank, mpi_comm_self, mpi_comm_world
  use psb_base_mod
  use psb_cuda_mod
  use psb_fixture, only: backend_is, check_error, ctxt, iam, lines_of, np, printed_errors
  implicit none
  private
  public :: run_context_tests

contains

  subroutine run_context_tests()
    call run("a_context_has_its_own_communicator", own_communicator)
    call run("a_context_may_leave_processes_out", subsets)
    call run("a_vector_serves_several_contexts", shared_vector)
    call run("bad_contexts_are_refused", bad_contexts)
    call run("errors_form_a_stack", error_stack)
    call run("the_error_action_is_saved_and_restored", error_actions)
    call run("the_device_describes_itself", device_queries)
    call run("the_device_can_change_while_it_is_idle", device_choice)
  end subroutine run_context_tests

  subroutine own_communicator()
    type(psb_ctxt_type) :: alone, copy
    integer :: rank, size, info

    call mpi_comm_rank(psb_get_mpi_comm(ctxt), rank, info)
    call check(rank == iam .and. psb_get_mpi_comm(ctxt) /= mpi_comm_world, HERE)
    call check(psb_get_mpi_rank(ctxt, np - 1) == np - 1, HERE)
    call psb_init(alone, basectxt=mpi_comm_self)
    copy = alone
    call psb_info(copy, rank, size)
    call check(rank == 0 .and. size == 1, HERE)
    call psb_exit(alone, close=.false.)
    call psb_info(copy, rank, size)
    call check(rank < 0 .and. psb_get_mpi_comm(copy) == mpi_comm_null, HERE)
    call psb_exit(copy, close=.false.)
  end subroutine own_communicator

  subroutine subsets()
    type(psb_ctxt_type) :: reversed, first_two
    type(psb_desc_type) :: desc
    integer :: rank, size, total, info, i

    call psb_init(reversed, ids=[(np - i, i=1, np)])
    call psb_init(first_two, np=min(2, np), basectxt=reversed)
    call psb_info(first_two, rank, size)
    call check(rank == merge(np - 1 - iam, -1, iam >= np - 2), HERE)
    call psb_barrier(first_two)
    total = iam
    call psb_sum(first_two, total)
    if (rank < 0) call check_error("outside the context")
    call psb_cdall(first_two, desc, info, nl=2)
    if (rank < 0) then
      call check_error("outside the context", info)
    else
      call check(total == merge(2 * np - 3, 0, np > 1), HERE)
      call check(all(desc%get_global_indices() == 2 * rank + [1, 2]), HERE)
    end if
    call psb_exit(first_two, close=.false.)
    call psb_exit(reversed, close=.false.)
  end subroutine subsets

  subroutine shared_vector()
    type(psb_ctxt_type) :: reversed, alone
    type(psb_desc_type) :: forwards, backwards, serial
    type(psb_d_vect_type) :: x
    real(psb_dpk_) :: values(2)
    integer :: info, i

    call psb_init(reversed, ids=[(np - i, i=1, np)])
    call psb_init(alone, np=1)
    call x%bld([real(psb_dpk_) :: iam + 1, 0])
    call first_row_as_ghost(ctxt, forwards)
    call first_row_as_ghost(reversed, backwards)
    call psb_halo(x, forwards, info)
    values = x%get_vect()
    call check(nint(values(2)) == merge(0, 1, iam == 0), HERE)
    call psb_halo(x, backwards, info)
    values = x%get_vect()
    if (iam < np - 1) call check(nint(values(2)) == np, HERE)
    call check(nint(psb_geamax(x, backwards, info)) == np, HERE)
    if (iam == 0) then
      call first_row_as_ghost(alone, serial)
      call check(nint(psb_geamax(x, serial, info)) == 1, HERE)
    end if
    call psb_exit(alone, close=.false.)
    call psb_exit(reversed, close=.false.)
  end subroutine shared_vector

  subroutine first_row_as_ghost(within, desc)
    type(psb_ctxt_type), intent(in) :: within
    type(psb_desc_type), intent(out) :: desc
    integer :: info

    call psb_cdall(within, desc, info, nl=1)
    call psb_cdins(1, [lone], desc, info)
    call psb_cdasb(desc, info)
  end subroutine first_row_as_ghost

  subroutine bad_contexts()
    type(psb_ctxt_type) :: bad, never_made
    integer :: rank, size

    call psb_init(bad, np=np + 1)
    call check_error("processes are asked for")
    call psb_init(bad, ids=[np])
    call check_error("ids must be different ranks")
    call psb_init(bad, basectxt=never_made)
    call check_error("basectxt does not come from psb_init")
    call psb_info(bad, rank, size)
    call check(rank < 0, HERE)
    call psb_bcast(never_made, rank)
    call check_error("does not come from psb_init")
  end subroutine bad_contexts

  subroutine error_stack()
    type(psb_desc_type) :: desc
    character(:), allocatable :: text
    integer :: verbosity, info

    do verbosity = 2, 1, -1
      call check(psb_get_errstatus() == 0 .and. .not. psb_errstatus_fatal(), HERE)
      call psb_set_errverbosity(verbosity)
      call psb_errpush(psb_err_alloc_dealloc_, "inner   ", i_err=[3, 4])
      call psb_errpush(psb_err_from_subroutine_, "outer", a_err="inner")
      text = printed_errors()
      call check(index(text, "error 4000 in inner: 3, 4;") > 0, text)
      call check(index(text, "error 4010 in outer: inner;") > 0 .eqv. verbosity > 1, text)
      call check(printed_errors() == "", "an error is printed twice")
      call check(psb_errstatus_fatal() .and. psb_get_errstatus() == 4000, HERE)
      call psb_cdall(ctxt, desc, info, nl=1)
      call check(info /= 0 .and. desc%get_fmt() == "NULL", HERE)
      call psb_clean_errstack()
    end do
  end subroutine error_stack

  subroutine error_actions()
    type(psb_desc_type) :: desc
    character(:), allocatable :: text
    integer :: outer, inner, usual_unit, info

    call psb_set_erract_abort()
    call psb_error(ctxt)
    call psb_erractionsave(outer)
    call psb_erractionsave(inner)
    call check(outer == psb_act_abort_ .and. inner == psb_act_ret_, HERE)
    call psb_cdasb(desc, info)
    call psb_error_handler(inner)
    call psb_erractionrestore(outer)
    call psb_erractionsave(outer)
    call check(outer == psb_act_abort_, HERE)

    usual_unit = psb_err_unit
    open (newunit=psb_err_unit, status="scratch")
    call psb_error(ctxt, abrt=.false.)
    call psb_set_debug_level(1)
    call psb_errpush(1, "watched")
    call psb_set_debug_level(0)
    text = lines_of(psb_err_unit)
    call check(index(text, "psb_cdall") > 0 .and. index(text, "watched") > 0, text)
    psb_err_unit = usual_unit
    call psb_clean_errstack()
  end subroutine error_actions

  subroutine device_queries()
    integer :: sizes(5), device, devices
    logical :: is_gpu

    call psb_cuda_init(ctxt)
    call psb_cuda_devicesync()
    is_gpu = backend_is("cuda")
    device = psb_cuda_getdevice()
    devices = psb_cuda_getdevicecount()
    call check(device >= 0 .and. device < devices, HERE)
    call check(index(psb_cuda_devicename(), "no GPU") == 0 .eqv. is_gpu, HERE)
    call check(psb_cuda_memorypeakbandwidth() > 1e4 .eqv. is_gpu, HERE)
    call check(psb_cuda_devicehasuva() .eqv. is_gpu, HERE)
    call check(psb_cuda_warpsize() == 32, HERE)
    sizes = [psb_cuda_multiprocessors(), psb_cuda_maxthreadspermp(), psb_cuda_memorybuswidth(), &
             psb_cuda_maxregistersperblock(), psb_cuda_memoryclockrate()]
    call check(all(sizes > 0 .eqv. is_gpu), HERE)
    call psb_cuda_exit()
  end subroutine device_queries

  subroutine device_choice()
    type(psb_desc_type) :: desc
    integer :: usual, info

    usual = psb_cuda_getdevice()
    call check_error("no device -1", psb_cuda_setdevice(-1))
    if (backend_is("cuda")) call check_error("visible", psb_cuda_setdevice(999))
    call check(psb_cuda_setdevice(usual) == 0, HERE)
    if (.not. backend_is("checked")) then
      call skip("only the checked backend is sure to have several devices")
      return
    end if
    call psb_cuda_init(ctxt, dev=2)
    call psb_cdall(ctxt, desc, info, nl=1)
    call check(psb_cuda_setdevice(2) == 0, HERE)
    call check_error("exist on device 2", psb_cuda_setdevice(1))
    call psb_cuda_exit()
    call check(psb_cuda_getdevice() == 2, HERE)
    call psb_cdfree(desc, info)
    call check(psb_cuda_setdevice(1) == 0, HERE)
    call check(psb_cuda_getdevice() == 1, HERE)
    call psb_cuda_exit()
    call check(psb_cuda_getdevice() == usual, HERE)
  end subroutine device_choice

end module psb_context_tests
