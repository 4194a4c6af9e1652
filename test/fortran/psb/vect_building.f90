!> Building vectors and plain arrays, and moving their elements between ranks.
module psb_vect_building_tests
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use harness, only: check, run
  use psb_base_mod
  use psb_cuda_mod
  use psb_fixture, only: check_error, ctxt, iam, np
  use psb_vect_fixture, only: check_transfers, check_values, choose_mold, device_mold, make_ring, &
                              mark_transfers, no_mold, ring_size
  implicit none
  private
  public :: run_vect_building_tests

  !@ for s d c z i l
  !> One unit of each kind. A narrower kind cannot hold that of a wide one.
  !@ if s i
  type(VALUE_T), parameter :: unit_KK = KKone
  !@ end
  !@ if d
  type(VALUE_T), parameter :: unit_KK = 1 + 2d0**(-30)
  !@ end
  !@ if c
  type(VALUE_T), parameter :: unit_KK = (1, -2)
  !@ end
  !@ if z
  type(VALUE_T), parameter :: unit_KK = unit_d * (1, -2)
  !@ end
  !@ if l
  type(VALUE_T), parameter :: unit_KK = -2_int64**55 - 2_int64**31 - 1
  !@ end
  !@ end

contains

  subroutine run_vect_building_tests()
    !@ for s d c z i l
    call run("vectors_are_built_by_insertion_KK", insertion_KK)
    call run("vector_halos_go_both_ways_KK", halos_KK)
    call run("vectors_scatter_and_gather_KK", scatter_and_gather_KK)
    call run("plain_arrays_are_built_like_vectors_KK", plain_arrays_KK)
    !@ end
    call run("arrays_of_vectors_are_built_together", arrays_of_vectors)
    call run("vector_insertion_moves_the_vector_once", insertion_moves_once)
    call run("vector_insertion_refuses_what_it_should", bad_insertions)
    call run("vectors_on_a_replicated_descriptor", replicated)
    call run("indices_with_gaps_neither_scatter_nor_gather", gaps_are_no_array)
    call run("vector_calls_fail_on_all_ranks_together", failing_together)
  end subroutine run_vect_building_tests

  pure function all_rows()
    integer(psb_lpk_) :: all_rows(ring_size)
    integer :: i

    all_rows = [(i, i=1, ring_size)]
  end function all_rows

  !> How many ranks have each of these rows, as their own or as a ghost.
  function holders(rows)
    integer(psb_lpk_), intent(in) :: rows(:)
    integer :: holders(size(rows)), counts(ring_size)

    counts = 0
    counts(rows) = 1
    call psb_sum(ctxt, counts)
    holders = counts(rows)
  end function holders

  !@ for s d c z i l
  !> Every rank gives every row twice, and two that do not exist.
  subroutine insertion_KK()
    type(psb_desc_type) :: desc
    type(psb_KK_vect_type) :: added, replaced, shared
    class(psb_KK_base_vect_type), allocatable :: mold
    integer(psb_lpk_), allocatable :: rows(:), given(:)
    integer :: choice, pass, info

    allocate (given, source=[0_psb_lpk_, all_rows(), ring_size + 1_psb_lpk_])
    do choice = no_mold, device_mold
      call choose_mold(choice, mold)
      call make_ring(desc, rows, is_open=.true.)
      call psb_geall(added, desc, info)
      call psb_geall(replaced, desc, info, dupl=psb_dupl_ovwrt_)
      call psb_geall(shared, desc, info, bldmode=psb_matbld_remote_)
      do pass = 1, 2
        call psb_geins(size(given), given, pass * int(given) * unit_KK, added, desc, info)
        call psb_geins(size(given), given, pass * int(given) * unit_KK, replaced, desc, info)
        call psb_geins(size(given), given, pass * int(given) * unit_KK, shared, desc, info)
      end do
      call psb_cdasb(desc, info)
      call psb_geasb(added, desc, info, mold)
      call psb_geasb(replaced, desc, info, mold)
      call psb_geasb(shared, desc, info, mold)
      call psb_geasb(shared, desc, info, mold)
      call check(info == 0 .and. added%get_nrows() == size(rows) .and. added%is_sync(), HERE)
      call check_values(added%v%v, 3 * int(rows) * unit_KK, HERE)
      call check_values(replaced, 2 * int(rows) * unit_KK, HERE)
      call check_values(shared, 3 * np * int(rows) * unit_KK, HERE)

      call psb_geins(size(rows), given(2:), spread(unit_KK, 1, ring_size), shared, desc, info, &
                     local=.true.)
      call psb_geasb(shared, desc, info, mold)
      call check_values(shared, (3 * np * int(rows) + holders(rows)) * unit_KK, HERE)
    end do
  end subroutine insertion_KK

  subroutine halos_KK()
    type(psb_desc_type) :: desc
    type(psb_KK_vect_type) :: x
    class(psb_KK_base_vect_type), allocatable :: mold
    integer(psb_lpk_), allocatable :: rows(:)
    integer, allocatable :: sums(:)
    integer :: choice, own, info

    call make_ring(desc, rows)
    own = desc%get_local_rows()
    allocate (sums, source=int(rows) * holders(rows))
    do choice = no_mold, device_mold
      call choose_mold(choice, mold)
      call x%bld(int(rows(:own)) * unit_KK, mold)
      call psb_halo(x, desc, info)
      call psb_ovrl(x, desc, info, update=psb_sum_)
      call check_values(x, int(rows) * unit_KK, HERE)
      call psb_halo(x, desc, info, tran="t ")
      call psb_halo(x, desc, info, data=psb_comm_ovr_)
      call check_values(x, [sums(:own), int(rows(own + 1:))] * unit_KK, HERE)
      call psb_halo(x, desc, info, mode=psb_swap_send_)
      call x%zero()
      call psb_halo(x, desc, info, mode=psb_swap_recv_)
      call check_values(x, [0 * sums(:own), sums(own + 1:)] * unit_KK, HERE)
    end do
  end subroutine halos_KK

  subroutine scatter_and_gather_KK()
    type(psb_desc_type) :: desc
    type(psb_KK_vect_type) :: x
    class(psb_KK_base_vect_type), allocatable :: mold
    integer(psb_lpk_), allocatable :: rows(:)
    type(VALUE_T), parameter :: constant(ring_size) = unit_KK
    type(VALUE_T) :: whole(2, ring_size)
    type(VALUE_T), allocatable :: back(:), own(:), columns(:, :), all_columns(:, :)
    integer :: choice, info

    call make_ring(desc, rows)
    whole(1, :) = int(all_rows()) * unit_KK
    whole(2, :) = -whole(1, :)
    do choice = no_mold, device_mold
      call choose_mold(choice, mold)
      call psb_scatter(whole(1, :merge(ring_size, 0, iam == np - 1)), x, desc, info, np - 1, mold)
      call check_values(x, whole(1, rows), HERE)
      call psb_gather(back, x, desc, info, root=np - 1)
      call check(allocated(back) .eqv. iam == np - 1, HERE)
      if (allocated(back)) call check_values(back, whole(1, :), HERE)
    end do
    call psb_scatter(constant, own, desc, info)
    call check_values(own, constant(rows), HERE)
    call psb_scatter(whole(2, :), own, desc, info, root=-1)
    call psb_gather(back, own, desc, info)
    call check_values(back, whole(2, :), HERE)
    call psb_scatter(transpose(whole), columns, desc, info)
    call check_values(columns(:, 2), whole(2, rows), HERE)
    call psb_gather(all_columns, columns, desc, info)
    call check_values([transpose(all_columns)], [whole], HERE)
  end subroutine scatter_and_gather_KK

  subroutine plain_arrays_KK()
    type(psb_desc_type) :: desc
    integer(psb_lpk_), allocatable :: rows(:)
    type(VALUE_T), allocatable :: x(:), columns(:, :), spaced(:)
    type(VALUE_T) :: values(ring_size, 2)
    integer(psb_lpk_) :: given(ring_size)
    integer :: info

    given = all_rows()
    values = reshape([int(given), -int(given)] * unit_KK, shape(values))
    call make_ring(desc, rows, is_open=.true.)
    call psb_geall(x, desc, info)
    call psb_geall(columns, desc, info, n=2, lb=0)
    call psb_geins(0, given(:0), values(:0, 1), x, desc, info)
    call psb_geins(ring_size, given, values(:, 2), x, desc, info)
    call psb_geins(6, given(::2), values(::2, 1), x, desc, info, dupl=psb_dupl_ovwrt_)
    call psb_geins(ring_size, given, values, columns, desc, info)
    call psb_cdasb(desc, info)
    call psb_geasb(x, desc, info)
    call psb_geasb(columns, desc, info)
    call check_values(x, merge(values(rows, 1), values(rows, 2), mod(int(rows), 2) == 1), HERE)
    call check_values([columns(:, 0:1)], [values(rows, :)], HERE)

    allocate (spaced(2 * size(rows)), source=KKzero)
    spaced(1:2 * desc%get_local_rows():2) = values(rows(:desc%get_local_rows()), 1)
    call psb_halo(spaced(::2), desc, info)
    call check_values([spaced(::2), spaced(2::2)], [values(rows, 1), 0 * x], HERE)

    call psb_gefree(x, desc, info)
    call psb_geasb(x, desc, info, scratch=.true.)
    call psb_geasb(columns, desc, info, scratch=.true.)
    call check_values([x, columns(:, 1)], spread(KKzero, 1, 2 * size(rows)), HERE)
    call psb_gefree(columns, desc, info)
    call psb_geasb(columns, desc, info)
    call check_error("x has not been through psb_geall", info)
  end subroutine plain_arrays_KK
  !@ end

  subroutine arrays_of_vectors()
    type(psb_desc_type) :: desc
    type(psb_d_vect_type), allocatable :: x(:)
    type(psb_d_vect_cuda) :: mold
    integer(psb_lpk_), allocatable :: rows(:)
    integer :: info

    call make_ring(desc, rows)
    call psb_geall(x, desc, info)
    call psb_geall(x, desc, info, n=3, lb=0, bldmode=psb_matbld_remote_)
    call check(lbound(x, 1) == 0 .and. ubound(x, 1) == 2, HERE)
    call psb_geins(ring_size, all_rows(), all_rows() * done, x(2), desc, info)
    call psb_geasb(x, desc, info, mold)
    call check(x(0)%get_fmt() == "dGPU", HERE)
    call check_values(x(1), rows * dzero, HERE)
    call check_values(x(2), np * rows * done, HERE)
    call psb_geasb(x, desc, info)
    call check(x(2)%get_fmt() == "BASE", HERE)
    call psb_gefree(x, desc, info)
    call check(.not. allocated(x), HERE)
  end subroutine arrays_of_vectors

  subroutine insertion_moves_once()
    integer, parameter :: count = 1300
    type(psb_desc_type) :: desc
    type(psb_d_vect_type) :: x
    class(psb_d_base_vect_type), allocatable :: mold
    integer(psb_lpk_), allocatable :: rows(:)
    integer :: choice, i, info

    call psb_cdall(ctxt, desc, info, nl=count)
    call psb_cdasb(desc, info)
    allocate (rows, source=desc%get_global_indices())
    do choice = no_mold, device_mold, device_mold - no_mold
      call choose_mold(choice, mold)
      call x%bld(rows * done, mold)
      call x%scal(2)
      call mark_transfers()
      do i = 1, count
        call psb_geins(1, rows(i:), [done], x, desc, info)
      end do
      call psb_geins(1, [2 * lone], [2 * done], x, desc, info, local=.true.)
      call psb_geins(1, rows(2:), [-2 * done], x, desc, info)
      call psb_geins(1, [0 * lone], [done], x, desc, info)
      call psb_geins(count, rows, rows * done, x, desc, info)
      call psb_geasb(x, desc, info, mold)
      call x%scal(2)
      call check_transfers(merge(1, 0, allocated(mold)), merge(1, 0, allocated(mold)), HERE)
      call psb_geins(1, rows, [done], x, desc, info)
      call x%sync()
      call psb_geins(1, rows, [-done], x, desc, info)
      call x%scal(2)
      call check_values(x, (12 * rows + 4) * done, HERE)
    end do
  end subroutine insertion_moves_once

  subroutine bad_insertions()
    type(psb_desc_type) :: desc
    type(psb_d_vect_type) :: x
    integer(psb_lpk_), allocatable :: rows(:)
    integer :: info

    call make_ring(desc, rows, is_open=.true.)
    call psb_geins(1, [lone], [done], x, desc, info)
    call check_error("has not been allocated", info, psb_err_invalid_vect_state_)
    call psb_geall(x, desc, info, bldmode=5)
    call check_error("there is no bldmode 5", info)
    call psb_geall(x, desc, info, dupl=psb_dupl_err_)
    call psb_geins(1, [lone], [done], x, desc, info)
    call check_error("vectors take only psb_dupl_add_ and psb_dupl_ovwrt_", info)
    call psb_geall(x, desc, info)
    call psb_geins(2, [lone], [done, done], x, desc, info)
    call check_error("irw or val has 1 elements where 2", info)
    call psb_geins(1, [lone], [done], x, desc, info, local=.true.)
    call check_error("has not been through psb_cdasb", info, psb_err_invalid_cd_state_)
    call x%set(done, last=ring_size + 1)
    call check_error("elements 1 to 12 do not lie within")

    call psb_set_strict(.true.)
    call psb_geins(ring_size + 1, [all_rows(), 99 * lone], spread(done, 1, 12), x, desc, info)
    if (np == 1) call check_error("row 99 lies outside the vector", info)
    if (np > 1) call check_error("belongs to another process", info)
    call check_values(x, spread(dzero, 1, desc%get_local_rows()), HERE)
  end subroutine bad_insertions

  subroutine replicated()
    type(psb_desc_type) :: desc
    type(psb_d_vect_type) :: x
    real(psb_dpk_), allocatable :: back(:)
    integer :: info

    call psb_cdall(ctxt, desc, info, mg=2 * lone, repl=.true.)
    call psb_cdasb(desc, info)
    call psb_scatter([3, 4] * merge(done, dzero, iam == np - 1), x, desc, info, root=np - 1)
    call psb_gather(back, x, desc, info)
    call check_values([back, psb_genrm2(x, desc, info)], [3, 4, 5] * done, HERE)
  end subroutine replicated

  subroutine gaps_are_no_array()
    type(psb_desc_type) :: desc
    real(psb_dpk_), allocatable :: own(:), back(:)
    integer :: root, info

    call psb_cdall(ctxt, desc, info, vl=[1000000 * (iam + lone)])
    call psb_cdasb(desc, info)
    do root = -1, 0
      call psb_scatter(spread(done, 1, np), own, desc, info, root)
      call check_error("the descriptor's indices have gaps", info)
      call psb_gather(back, [done], desc, info, root)
      call check_error("the descriptor's indices have gaps", info)
    end do
  end subroutine gaps_are_no_array

  !> Only rank 0's vector is short.
  subroutine failing_together()
    type(psb_desc_type) :: desc
    type(psb_d_vect_type) :: x
    integer(psb_lpk_), allocatable :: rows(:)
    real(psb_dpk_), allocatable :: back(:)
    character(:), allocatable :: cause
    real(real64) :: columns(ring_size, 2)
    integer :: info

    call make_ring(desc, rows)
    call x%bld(merge(1, ring_size, iam == 0))
    cause = "an error is on that rank's stack"
    if (iam == 0) cause = "has 1 elements where"
    call psb_halo(x, desc, info)
    call check_error(cause, info)
    call check(.not. psb_geamax(x, desc, info) >= 0, HERE)
    call check_error(cause, info)
    call psb_gather(back, x, desc, info)
    call check_error("locx has 1 rows where", info)
    call psb_scatter([done], x, desc, info)
    call check_error("globx has 1 rows where 11 are needed", info)
    call psb_scatter([done], x, desc, info, root=np)
    call check_error("but the ranks are 0 to", info)
    call psb_halo(x, desc, info, tran="x")
    call check_error("tran is N, T or C, not 'x'", info)
    call psb_halo(x, desc, info, mode=0)
    call check_error("mode is 0", info)
    columns = 0
    call psb_halo(columns, desc, info, mode=ior(psb_swap_send_, merge(0, psb_swap_recv_, iam == 0)))
    if (iam == 0) cause = "cannot be split"
    call check_error(cause, info)
    call psb_geasb(x, desc, info)
    call check(info == 0, HERE)
  end subroutine failing_together

end module psb_vect_building_tests
