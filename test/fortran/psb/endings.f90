!> Scenarios that take a whole run of two processes. psb.test checks how each ends.
program endings
  use mpi, only: mpi_barrier, mpi_comm_world, mpi_finalize, mpi_init_thread, mpi_thread_funneled
  use psb_base_mod
  use psb_cuda_mod, only: psb_cuda_exit, psb_cuda_init, psb_d_cuda_elg_sparse_mat, psb_d_vect_cuda
  use psb_error_mod, only: is_strict
  use psb_krylov_mod, only: psb_krylov
  use psb_prec_mod, only: psb_dprec_type
  implicit none
  type(psb_ctxt_type) :: ctxt
  type(psb_desc_type) :: desc
  type(psb_d_vect_type) :: early !< It is older than the context.
  character(64) :: scenario
  integer :: iam, np, info, action, provided

  call get_command_argument(1, scenario)
  if (scenario == "the_program_runs_mpi") call mpi_init_thread(mpi_thread_funneled, provided, info)
  if (scenario == "objects_outlive_the_library") call early%bld([done, done, done])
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
    call do_thrice(scenario)
  end select
  call psb_exit(ctxt)

contains

  !> Solves and insertions with the matrix diag(1, 2, 3, 4). Process 1 inserts the stray entries.
  subroutine do_thrice(what)
    character(*), intent(in) :: what
    type(psb_dspmat_type) :: a
    type(psb_d_vect_type) :: b, x
    type(psb_l_vect_type) :: ia, ja
    type(psb_dprec_type) :: prec
    integer(psb_lpk_) :: own(2)
    real(psb_dpk_) :: array(2)
    integer :: turn, iter

    own = 2 * iam + [1, 2]
    call psb_cdall(ctxt, desc, info, nl=2)
    call psb_spall(a, desc, info)
    call psb_spins(2, own, own, own * done, a, desc, info)
    call psb_cdasb(desc, info)
    call psb_spasb(a, desc, info)
    call b%bld([done, done])
    call ia%bld([lone])
    call ja%bld([2 * lone])
    call prec%init(ctxt, "NONE", info)
    call prec%build(a, desc, info)
    if (index(what, "krylov") == 0) call psb_sprn(a, desc, info, clear=.false.)
    array = 0
    do turn = 1, 3
      call x%bld(2)
      select case (what)
      case ("krylov_converges")
        call psb_krylov("CG", a, prec, b, x, 1e-8_psb_dpk_, desc, info)
      case ("krylov_names_a_criterion_only_with_istop")
        call x%set(1e6_psb_dpk_)
        call psb_krylov("CG", a, prec, b, x, 0.5_psb_dpk_, desc, info, iter=iter)
        if (iter /= 1) error stop 2
        call x%set(1e6_psb_dpk_)
        call psb_krylov("CG", a, prec, b, x, 0.5_psb_dpk_, desc, info, iter=iter, istop=2)
        if (iter /= 4) error stop 2
      case ("krylov_reaches_itmax")
        call psb_krylov("CG", a, prec, b, x, 1e-8_psb_dpk_, desc, info, itmax=turn)
      case ("geins_drops_a_remote_row")
        call psb_geins(iam, [lone], [done], x, desc, info)
        call psb_geins(iam, [2 * lone], [done], array, desc, info)
      case ("geins_sends_a_remote_row")
        call psb_geall(x, desc, info, bldmode=psb_matbld_remote_)
        call psb_geins(iam, [lone], [done], x, desc, info)
      case ("geins_drops_a_row_out_of_range")
        call psb_geins(iam, [5 * lone], [done], array, desc, info)
      case ("ins_drops_an_index_out_of_range")
        call x%ins(iam, [3], [done], psb_dupl_add_, info)
      case ("spins_drops_a_remote_row")
        call psb_spins(iam, [lone], [lone], [done], a, desc, info)
      case ("spins_drops_an_entry_out_of_range")
        call psb_spins(iam, [3 * lone], [0 * lone], [done], a, desc, info)
      case ("an_update_drops_a_new_entry")
        call psb_spins(iam, [3 * lone], [4 * lone], [done], a, desc, info)
      case ("an_update_drops_a_new_column")
        call psb_spins(iam, [3 * lone], [lone], [done], a, desc, info)
      case ("an_update_from_vectors_drops_a_new_entry")
        call psb_spins(iam, ia, ja, b, a, desc, info, local=.true.)
      case default
        error stop 2
      end select
      if (info /= 0) error stop 2
    end do
    call psb_barrier(ctxt) ! mpirun may crash if one process aborts while the other ends MPI
  end subroutine do_thrice

  subroutine outlive()
    type(psb_desc_type) :: freed, finalised
    type(psb_dspmat_type) :: a
    type(psb_d_vect_type) :: y
    type(psb_d_cuda_elg_sparse_mat) :: matrix_mold
    type(psb_d_vect_cuda) :: vector_mold

    call psb_cuda_init(ctxt)
    call psb_cdall(ctxt, freed, info, nl=3)
    call psb_spall(a, freed, info)
    if (iam == 0) call psb_spins(1, [1_psb_lpk_], [6_psb_lpk_], [2 * done], a, freed, info)
    call psb_cdasb(freed, info)
    call psb_spasb(a, freed, info, mold=matrix_mold)
    call psb_geasb(y, freed, info, mold=vector_mold, scratch=.true.)
    call psb_spmm(done, a, early, dzero, y, freed, info)
    if (nint(psb_geamax(y, freed, info)) /= 2) error stop 2
    call freed%clone(finalised, info)
    call psb_cuda_exit()
    call psb_exit(ctxt)
    call psb_gefree(early, freed, info)
    call psb_spfree(a, freed, info)
    call psb_cdfree(freed, info)
    if (info /= 0) error stop 2
  end subroutine outlive

end program endings
