!> Broadcasts, reductions and messages.
module psb_collective_tests
  use, intrinsic :: ieee_arithmetic, only: ieee_is_nan, ieee_quiet_nan, ieee_value
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use harness, only: check, run, skip
  use psb_base_mod
  use psb_fixture, only: check_error, ctxt, iam, np
  use psb_util_mod, only: distr_mtpart, part_block, psb_matdist
  implicit none
  private
  public :: run_collective_tests

contains

  subroutine run_collective_tests()
    !@ for s d c z i l
    call run("collectives_take_any_rank_KK", any_rank_KK)
    !@ end
    call run("text_and_logicals_travel", text_and_logicals)
    call run("reductions_keep_nan_and_agree_on_ties", nan_and_ties)
    call run("a_collective_can_start_and_end_apart", split_phases)
    call run("a_sender_does_not_wait", buffered_sends)
    call run("bad_collectives_are_refused", bad_collectives)
    call run("one_rank_with_another_root_leaves_none_waiting", stray_roots)
  end subroutine run_collective_tests
  !@ for s d c z i l

  subroutine any_rank_KK()
    integer, parameter :: table(3, 2) = reshape([1, -2, 3, -4, 5, -6], [3, 2])
    type(VALUE_T) :: scalar, list(3), block(3, 2), none(0)
    integer :: total

    total = np * (np + 1) / 2
    scalar = iam + 1
    call psb_sum(ctxt, scalar)
    call check(abs(scalar - total) <= 0, HERE)
    call psb_sum(ctxt, none)
    block = (iam + 1) * table
    call psb_sum(ctxt, block(1:3:2, :), root=np - 1)
    call check(all(abs(block(2, :) - (iam + 1) * table(2, :)) <= 0), HERE)
    if (iam < np - 1) total = iam + 1
    call check(all(abs(block(3, :) - total * table(3, :)) <= 0), HERE)

    block = (iam + 1) * table
    list = block(:, 2)
    call psb_amx(ctxt, block)
    call psb_amn(ctxt, list)
    call check(all(abs(block - np * table) <= 0) .and. all(abs(list - table(:, 2)) <= 0), HERE)
    !@ if s d i l
    block = (iam + 1) * table
    call psb_max(ctxt, block(:, 1))
    call psb_min(ctxt, block(:, 2))
    call check(all(abs(block - reshape([np, -2, 3 * np, -4 * np, 5, -6 * np], [3, 2])) <= 0), HERE)
    !@ end

    block = iam * table
    scalar = iam + 7
    call psb_bcast(ctxt, block, np - 1)
    call psb_bcast(ctxt, scalar)
    call check(all(abs(block - (np - 1) * table) <= 0) .and. abs(scalar - 7) <= 0, HERE)
    block = iam * table
    call psb_snd(ctxt, block(2:3, :), modulo(iam - 1, np))
    call psb_rcv(ctxt, block(1:2, :), modulo(iam + 1, np))
    call check(all(abs(block(1:2, :) - modulo(iam + 1, np) * table(2:3, :)) <= 0), HERE)
  end subroutine any_rank_KK
  !@ end

  subroutine text_and_logicals()
    character(8) :: word, words(2)
    logical :: flag, flags(2)

    word = merge("root", "leaf", iam == 0)
    words = word
    flag = iam == 0
    flags = [flag, .not. flag]
    call psb_bcast(ctxt, word)
    call psb_bcast(ctxt, words)
    call psb_bcast(ctxt, flag)
    call psb_bcast(ctxt, flags)
    call check(all([word, words] == "root") .and. flag .and. flags(1) .and. .not. flags(2), HERE)
    call psb_snd(ctxt, "a letter", iam)
    call psb_snd(ctxt, .false., iam)
    call psb_rcv(ctxt, flag, iam)
    call psb_rcv(ctxt, word, iam)
    call check(word == "a letter" .and. .not. flag, HERE)
  end subroutine text_and_logicals

  subroutine nan_and_ties()
    real(psb_dpk_) :: values(np), least(np)
    complex(psb_spk_) :: turned

    values = 1
    values(iam + 1) = ieee_value(done, ieee_quiet_nan)
    least = values
    call psb_amx(ctxt, values)
    call psb_min(ctxt, least)
    call check(all(ieee_is_nan(values)) .and. all(ieee_is_nan(least)), HERE)
    turned = (0, 1)**(iam + 1)
    call psb_amx(ctxt, turned)
    call check(abs(turned - (0, 1)) <= 0, HERE)
  end subroutine nan_and_ties

  !> The last rank starts only once the first has got past its own start.
  subroutine split_phases()
    integer :: values(3), peak, requests(2), token

    values = iam + 1
    peak = iam
    if (iam == np - 1 .and. np > 1) call psb_rcv(ctxt, token, 0)
    call psb_sum(ctxt, values(::2), mode=psb_collective_start_, request=requests(1))
    call psb_max(ctxt, peak, mode=psb_collective_start_, request=requests(2))
    if (iam == 0 .and. np > 1) call psb_snd(ctxt, 1, np - 1)
    call psb_sum(ctxt, values(::2), mode=psb_collective_end_, request=requests(1))
    call psb_max(ctxt, peak, mode=psb_collective_end_, request=requests(2))
    call check(all(values(::2) == np * (np + 1) / 2) .and. values(2) == iam + 1, HERE)
    call check(peak == np - 1, HERE)
    call psb_max(ctxt, peak, mode=psb_collective_end_, request=requests(2))
    call check_error("the request is not one")
  end subroutine split_phases

  subroutine buffered_sends()
    real(psb_dpk_), allocatable :: large(:)
    integer :: round

    allocate (large(100000))
    do round = 1, 3
      large = round + 10 * iam
      call psb_snd(ctxt, large, modulo(iam + 1, np))
    end do
    do round = 1, 3
      call psb_rcv(ctxt, large, modulo(iam - 1, np))
      call check(all(nint(large) == round + 10 * modulo(iam - 1, np)), HERE)
    end do
  end subroutine buffered_sends

  subroutine bad_collectives()
    integer :: values(2)

    values = 0
    call psb_bcast(ctxt, values, root=np)
    call check_error("the root is")
    call psb_sum(ctxt, values, mode=psb_collective_start_)
    call check_error("needs a request")
    call psb_sum(ctxt, values, mode=64)
    call check_error("no mode 64")
    call psb_snd(ctxt, values, -1)
    call check_error("dst is -1")
    call psb_snd(ctxt, [5, 6], iam)
    call psb_rcv(ctxt, values(1), iam)
    call check_error("the message has 8 bytes")
    call psb_rcv(ctxt, values, iam)
    call check(all(values == [5, 6]), HERE)
  end subroutine bad_collectives

  !> The last rank gives first a root that does not exist, and then itself.
  subroutine stray_roots()
    type(psb_desc_type) :: desc
    type(psb_dspmat_type) :: whole, a
    integer, allocatable :: own(:)
    integer :: stray, root, total, info

    if (np == 1) call skip("it needs two processes")
    if (np == 1) return
    do stray = np, np - 1, -1
      root = merge(stray, 0, iam == np - 1)
      total = 1
      call psb_sum(ctxt, total, root)
      call check(total == merge(np, 1, root == iam), HERE)
      if (root == np) call check_error("the root is")
      total = iam
      call psb_bcast(ctxt, total, root)
      call check(total == iam, HERE)
      call check_error("different roots, from 0 to")
      call psb_matdist(whole, a, ctxt, desc, info, parts=part_block, inroot=root)
      call check_error("psb_matdist: the processes give different roots", info)
      call distr_mtpart(root, ctxt)
      call check_error("distr_mtpart: the processes give different roots")
      call psb_cdall(ctxt, desc, info, nl=1)
      call psb_cdasb(desc, info)
      call psb_scatter(spread(1, 1, np), own, desc, info, root)
      call check_error("psb_scatter: the processes give different roots", info)
      call psb_gather(own, [1], desc, info, root - 1)
      call check_error("psb_gather: the processes give different roots", info)
    end do
  end subroutine stray_roots

end module psb_collective_tests
