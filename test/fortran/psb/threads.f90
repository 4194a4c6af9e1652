!> Insertion from OpenMP threads. They share `info`, as in PSBLAS's samples.
module psb_thread_tests
  use, intrinsic :: iso_fortran_env, only: real64
  use harness, only: check, run
  use mpi_f08, only: mpi_query_thread, mpi_thread_funneled
  use omp_lib, only: omp_get_num_threads
  use psb_base_mod
  use psb_cuda_mod
  use psb_fixture, only: ctxt, iam, np, printed_errors
  use psb_vect_fixture, only: check_values, choose_mold, device_mold, no_mold
  implicit none
  private
  public :: run_thread_tests

  !> Each rank has n rows, and each row is inserted `repeats` times.
  integer, parameter :: threads = 4, n = 3000, repeats = 4

contains

  subroutine run_thread_tests()
    call run("threads_build_and_update_a_matrix", matrix)
    call run("threads_insert_into_the_same_elements", vectors)
    call run("threads_number_ghosts_while_others_look_them_up", ghosts)
    call run("threads_put_entries_by_local_indices", local_entries)
    call run("threads_lose_no_error", errors)
    call run("psb_init_tells_mpi_of_threads", thread_level)
  end subroutine run_thread_tests

  subroutine thread_level()
    integer :: provided

    call mpi_query_thread(provided)
    call check(provided >= mpi_thread_funneled, HERE)
  end subroutine thread_level

  !> The row of step k, on this rank or on the next.
  pure integer(psb_lpk_) function row_of(k, on_next)
    integer, intent(in) :: k
    logical, intent(in) :: on_next

    row_of = 1 + mod(k, n) + n * mod(iam + merge(1, 0, on_next), np)
  end function row_of

  !> Each row gets 1 on the diagonal and 2 in the next rank's column from its owner, and 4 on the
  !> diagonal from the rank before. The first also gets 8 at each step, from vectors.
  subroutine matrix()
    type(psb_desc_type) :: desc
    type(psb_dspmat_type) :: a
    type(psb_l_vect_type) :: first
    type(psb_d_vect_type) :: eight
    real(real64), allocatable :: x(:), y(:)
    integer :: pass, k, info

    call psb_cdall(ctxt, desc, info, nl=n)
    call psb_spall(a, desc, info, nnz=1, bldmode=psb_matbld_remote_)
    call first%bld([row_of(0, .false.)])
    call eight%bld([8 * done])
    do pass = 1, 2
      !$omp parallel do num_threads(threads) schedule(dynamic, 7)
      do k = 1, repeats * n
        call insert(k, row_of(k, .false.), row_of(k, .true.))
      end do
      if (pass == 1) call psb_cdasb(desc, info)
      call psb_spasb(a, desc, info)
      call check(info == 0 .and. a%get_nzeros() == min(np, 2) * n, HERE)
      x = spread(done, 1, desc%get_local_cols())
      y = x
      call psb_spmm(done, a, x, dzero, y, desc, info)
      call check_values(y, repeats * [7 + 8 * n, spread(7, 1, n - 1)] * done, HERE)
      call psb_sprn(a, desc, info)
    end do
  contains
    subroutine insert(k, own, next)
      integer, intent(in) :: k
      integer(psb_lpk_), intent(in) :: own, next

      if (mod(k, 2) == 0) call psb_spins(2, [own, own], [own, next], [1, 2] * done, a, desc, info)
      if (mod(k, 2) == 1) call psb_spins(1, own, [1, 3], [own, next], [1, 2] * done, a, desc, info)
      call psb_spins(1, first, first, eight, a, desc, info)
      call psb_spins(1, [next], [next], [4 * done], a, desc, info)
    end subroutine insert
  end subroutine matrix

  !> The data of a device vector are on the device when the threads begin.
  subroutine vectors()
    integer, parameter :: steps = 20 * n
    type(psb_desc_type) :: desc
    type(psb_d_vect_type) :: x
    class(psb_d_base_vect_type), allocatable :: mold
    real(real64), allocatable :: array(:), columns(:, :)
    integer(psb_lpk_) :: own(1), next(1)
    integer :: choice, k, info

    call psb_cdall(ctxt, desc, info, nl=n)
    call psb_cdasb(desc, info)
    own = row_of(0, .false.)
    next = row_of(1, .true.)
    do choice = no_mold, device_mold, device_mold - no_mold
      call choose_mold(choice, mold)
      call psb_geall(x, desc, info, bldmode=psb_matbld_remote_)
      call psb_geall(array, desc, info)
      call psb_geall(columns, desc, info, n=2)
      call psb_geasb(x, desc, info, mold)
      call x%set(done)
      !$omp parallel do num_threads(threads) schedule(dynamic, 7)
      do k = 1, steps
        call psb_geins(1, own, [done], x, desc, info)
        call psb_geins(2, [own, next], [done, 3 * done], x, desc, info)
        call x%ins(1, [3], [4 * done], psb_dupl_add_, info)
        call psb_geins(1, own, [done], array, desc, info)
        call psb_geins(1, own, reshape([done, 2 * done], [1, 2]), columns, desc, info)
      end do
      call psb_geasb(x, desc, info, mold)
      call check_values(x, 1 + [2, 3, 4, 0] * steps * done, HERE)
      call check_values([array(1), columns(1, :)], [1, 1, 2] * steps * done, HERE)
    end do
  end subroutine vectors

  subroutine ghosts()
    type(psb_desc_type) :: desc
    integer(psb_lpk_) :: next(1), back
    integer :: places(repeats * n), place, team, k, info
    logical :: agrees

    call psb_cdall(ctxt, desc, info, nl=n)
    agrees = .true.
    team = 0
    !$omp parallel do num_threads(threads) schedule(dynamic, 7) private(next, back, place) &
    !$omp reduction(.and.: agrees) reduction(max: team)
    do k = 1, size(places)
      next = row_of(k, .true.)
      if (mod(k, 2) == 0) call psb_cdins(1, next, desc, info, jla=places(k:k))
      if (mod(k, 2) == 1) call psb_cdins(1, [row_of(k, .false.)], next, desc, info, jla=places(k:k))
      call psb_glob_to_loc(next(1), place, desc, info, iact="A")
      call desc%l2g(place, back, info)
      if (.not. psb_is_local(next(1), desc)) agrees = .false.
      if (place /= places(k) .or. back /= next(1)) agrees = .false.
      team = omp_get_num_threads()
    end do
    call check(team > 1, "the loop has one thread")
    call check(agrees .and. desc%get_local_cols() == min(np, 2) * n, HERE)
    call check(all(places == [(places(:n), k=1, repeats)]), HERE)
  end subroutine ghosts

  !> A wrapper, and a COO object with arrays of its own.
  subroutine local_entries()
    type(psb_dspmat_type) :: a
    type(psb_d_coo_sparse_mat) :: coo
    integer :: k, info

    call a%allocate(n, n, info, nz=1)
    call coo%allocate(n, n, 1)
    !$omp parallel do num_threads(threads) schedule(dynamic, 7)
    do k = 1, repeats * n
      call a%csput(1, [1 + mod(k, n)], [1 + mod(k, n)], [done], 1, n, 1, n, info)
      call coo%csput(1, [1 + mod(k, n)], [1 + mod(k, n)], [done], 1, n, 1, n, info)
    end do
    call check_values(a%get_diag(info), spread(repeats * done, 1, n), HERE)
    call check_values(coo%get_diag(info), spread(repeats * done, 1, n), HERE)
  end subroutine local_entries

  subroutine errors()
    character(:), allocatable :: text
    integer :: k

    !$omp parallel do num_threads(threads) schedule(dynamic, 7)
    do k = 1, n
      call psb_errpush(k, "thread")
    end do
    call psb_set_errverbosity(2)
    text = printed_errors()
    call check(count([(text(k:k) == ";", k=1, len(text))]) == n, HERE)
    call psb_set_errverbosity(1)
    call psb_clean_errstack()
  end subroutine errors

end module psb_thread_tests
