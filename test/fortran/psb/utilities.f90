!> Arrays, strings, timers and grids.
module psb_utility_tests
  use harness, only: check, run
  use psb_base_mod
  use psb_fixture, only: check_error, ctxt, iam, lines_of
  use psb_util_mod, only: dist1didx, idx2ijk, ijk2idx, part_block
  implicit none
  private
  public :: run_utility_tests

contains

  subroutine run_utility_tests()
    call run("programs_keep_their_short_names", short_names)
    call run("realloc_keeps_the_contents", reallocation)
    call run("strings_change_case", cases)
    call run("timers_count_and_print", timers)
    call run("grids_are_numbered_first_index_fastest", grids)
    call run("ranges_are_divided", ranges)
  end subroutine run_utility_tests

  !> It would not compile if the modules exported one of these names, their own helpers' or MPI's.
  subroutine short_names()
    use psb_base_mod
    use psb_cuda_mod
    use psb_ext_mod
    use psb_krylov_mod
    use psb_prec_mod
    use psb_util_mod
    integer :: err, eps, iter, info, name, a, b, c, g, x, one, zero, rhs, dim, scale, cond, part, nb
    integer :: m, n, failed, halted, complain, decimal, real64, spry_ok, mpi_comm_world
    namelist /names/ err, eps, iter, info, name, a, b, c, g, x, one, zero, rhs, dim, scale, cond, &
      part, nb, m, n, failed, halted, complain, decimal, real64, spry_ok, mpi_comm_world

    call check(all([kind(sone), kind(zzero), kind(ione), kind(lone)] == &
                   [psb_spk_, psb_dpk_, kind(0), psb_lpk_]), HERE)
    call check(storage_size(done) == 8 * psb_sizeof_dp .and. digits(lone) == 63, HERE)
  end subroutine short_names

  subroutine reallocation()
    integer, allocatable :: list(:)
    real(psb_dpk_), allocatable :: table(:, :)
    integer :: info

    call check(psb_size(list) == 0 .and. psb_size(table, 2) == 0, HERE)
    call psb_realloc(2, list, info, pad=7)
    call psb_realloc(3, list, info, lb=0)
    call check(info == 0 .and. lbound(list, 1) == 0 .and. all(list == [7, 7, 0]), HERE)
    call psb_realloc(-1, list, info)
    call check_error("negative", info)
    call psb_realloc(1, list, info)
    call check(psb_size(list) == 1 .and. list(1) == 7, HERE)

    call psb_realloc(2, 2, table, info, lb2=5)
    table(:, :) = reshape([1, 2, 3, 4], [2, 2])
    call psb_realloc(1, 3, table, info, pad=-done)
    call check(psb_size(table, 2) == 3 .and. all(nint(table(1, :)) == [1, 3, -1]), HERE)
    call psb_realloc(huge(0), huge(0), table, info)
    call check_error("out of memory", info, psb_err_alloc_dealloc_)
    call check(psb_size(table) == 3, HERE)
  end subroutine reallocation

  subroutine cases()
    call check(psb_toupper("`az{ Mixed_1 ") == "`AZ{ MIXED_1", HERE)
    call check(len(psb_toupper("a ")) == 2, HERE)
    call check(psb_tolower("@AZ[ Mixed_1") == "@az[ mixed_1", HERE)
  end subroutine cases

  subroutine timers()
    character(:), allocatable :: text
    real(psb_dpk_) :: start, seconds
    integer :: used, unused, unit

    call psb_init_timers()
    used = psb_get_timer_idx("waiting")
    unused = psb_get_timer_idx("idle")
    call psb_tic(used)
    start = psb_wtime()
    do while (psb_wtime() < start + 0.002_psb_dpk_)
    end do
    call psb_toc(used)

    open (newunit=unit, status="scratch")
    call psb_print_timers(ctxt, iout=unit)
    text = lines_of(unit)
    call check(index(text, "waiting") > 0 .and. index(text, "idle") == 0, text)
    read (text(index(text, " 1 calls,") + 9:), *) seconds
    call check(seconds >= 0.002_psb_dpk_ .and. seconds < 60, text)
    open (newunit=unit, status="scratch")
    call psb_print_timers(ctxt, global=.true., iout=unit)
    text = lines_of(unit)
    call check(index(text, "least, mean and most") > 0 .eqv. iam == 0, text)
    call psb_tic(unused + 1)
    call check_error("there is no timer")
  end subroutine timers

  subroutine grids()
    integer(psb_lpk_) :: far
    integer :: idx, i, j, k

    call ijk2idx(idx, 2, 3, 4, 5, 6, 7)
    call idx2ijk(i, j, k, idx, 5, 6, 7)
    call check(idx == 2 + 5 * (2 + 6 * 3) .and. all([i, j, k] == [2, 3, 4]), HERE)
    call ijk2idx(idx, 2, 3, 5, 6, base=0)
    call idx2ijk(i, j, idx, 5, 6, base=0)
    call check(idx == 17 .and. all([i, j] == [2, 3]), HERE)
    call ijk2idx(far, 2000, 2000, 2000, 2000, 2000, 2000)
    call idx2ijk(i, j, k, far - 1, 2000, 2000, 2000)
    call check(far == 2000_psb_lpk_**3 .and. all([i, j, k] == [1999, 2000, 2000]), HERE)
  end subroutine grids

  subroutine ranges()
    integer :: bounds(0:3), owners(7), count
    integer(psb_lpk_) :: i

    call dist1didx(bounds, 11, 3)
    call check(all(bounds == [1, 5, 9, 12]), HERE)
    call dist1didx(bounds, 1, 3, base=0)
    call check(all(bounds == [0, 1, 1, 1]), HERE)
    do i = 1, 7
      call part_block(i, 7_psb_lpk_, 3, owners(i:), count)
    end do
    call check(count == 1 .and. all(owners == [0, 0, 0, 1, 1, 1, 2]), HERE)
  end subroutine ranges

end module psb_utility_tests
