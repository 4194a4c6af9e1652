!> The tests of the psb modules, on any number of ranks. SPRY_OPTIONS chooses the backend.
program psb_suite
  use harness, only: finish_tests, start_tests
  use psb_base_mod, only: psb_exit, psb_info, psb_init
  use psb_fixture, only: ctxt, iam, np, set_up, tear_down

  ! The environment and descriptors
  use psb_collective_tests, only: run_collective_tests
  use psb_context_tests, only: run_context_tests
  use psb_descriptor_tests, only: run_descriptor_tests
  use psb_distribution_tests, only: run_distribution_tests
  use psb_utility_tests, only: run_utility_tests

  ! Vectors
  use psb_vect_arithmetic_tests, only: run_vect_arithmetic_tests
  use psb_vect_building_tests, only: run_vect_building_tests
  use psb_vect_copy_tests, only: run_vect_copy_tests
  use psb_vect_no_mold_tests, only: run_vect_no_mold_tests
  use psb_vect_state_tests, only: run_vect_state_tests

  ! Matrices
  use psb_mat_arithmetic_tests, only: run_mat_arithmetic_tests
  use psb_mat_building_tests, only: run_mat_building_tests
  use psb_mat_storage_tests, only: run_mat_storage_tests
  use psb_mat_wrapper_tests, only: run_mat_wrapper_tests
  use psb_thread_tests, only: run_thread_tests

  ! Solvers and files
  use psb_amg4psblas_tests, only: run_amg4psblas_tests
  use psb_component_tests, only: run_component_tests
  use psb_file_tests, only: run_file_tests
  use psb_form_tests, only: run_form_tests
  use psb_krylov_cost_tests, only: run_krylov_cost_tests
  use psb_krylov_extension_tests, only: run_krylov_extension_tests
  use psb_krylov_tests, only: run_krylov_tests
  use psb_multigrid_tests, only: run_multigrid_tests
  use psb_preconditioner_tests, only: run_preconditioner_tests
  use psb_renumbering_tests, only: run_renumbering_tests

  implicit none

  call psb_init(ctxt)
  call psb_info(ctxt, iam, np)
  call start_tests(set_up, tear_down, iam)

  ! The environment and descriptors
  call run_context_tests()
  call run_collective_tests()
  call run_utility_tests()
  call run_descriptor_tests()
  call run_distribution_tests()

  ! Vectors
  call run_vect_state_tests()
  call run_vect_no_mold_tests()
  call run_vect_copy_tests()
  call run_vect_building_tests()
  call run_vect_arithmetic_tests()

  ! Matrices
  call run_mat_storage_tests()
  call run_mat_wrapper_tests()
  call run_mat_building_tests()
  call run_mat_arithmetic_tests()
  call run_thread_tests()

  ! Solvers and files
  call run_preconditioner_tests()
  call run_multigrid_tests()
  call run_amg4psblas_tests()
  call run_krylov_tests()
  call run_krylov_cost_tests()
  call run_krylov_extension_tests()
  call run_component_tests()
  call run_file_tests()
  call run_form_tests()
  call run_renumbering_tests()

  call psb_exit(ctxt)
  call finish_tests()
end program psb_suite
