program mpi_suite
  use fixture, only: check_for_leaks
  use harness, only: finish_tests, start_tests
  use mpi_f08, only: mpi_comm_rank, mpi_comm_world, mpi_finalize, mpi_init_thread, &
                     mpi_thread_funneled
  use rank_tests, only: context_on_all_ranks, run_rank_tests
  implicit none
  integer :: rank, provided

  call mpi_init_thread(mpi_thread_funneled, provided)
  call mpi_comm_rank(mpi_comm_world, rank)
  call start_tests(context_on_all_ranks, check_for_leaks, rank)
  call run_rank_tests()
  call mpi_finalize()
  call finish_tests()
end program mpi_suite
