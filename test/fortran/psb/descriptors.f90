!> Descriptors.
module psb_descriptor_tests
  use harness, only: check, has_gfortran, run, skip
  use psb_base_mod
  use psb_cuda_mod, only: psb_i_vect_cuda
  use psb_fixture, only: check_error, ctxt, iam, np
  use psb_util_mod, only: part_block
  use spry, only: spry_halo_info
  implicit none
  private
  public :: run_descriptor_tests

  integer, parameter :: long = psb_lpk_

contains

  subroutine run_descriptor_tests()
    call run("each_cdall_has_its_format_and_order", variants)
    call run("a_list_may_have_gaps", gaps)
    call run("a_bad_cdall_fails_on_every_process", bad_ownership)
    call run("overlap_is_refused", overlap)
    call run("ghosts_follow_in_order_of_insertion", ghosts)
    call run("ghosts_can_be_given_their_places", placed_ghosts)
    call run("indices_are_translated_both_ways", translation)
    call run("descriptors_have_states", states)
    call run("a_copied_descriptor_is_independent", copies)
  end subroutine run_descriptor_tests

  !> On one process, every descriptor is REPL and in the global order.
  subroutine expect(desc, format, rows, own)
    type(psb_desc_type), intent(in) :: desc
    character(*), intent(in) :: format
    integer, intent(in) :: rows, own(:)
    integer :: i

    call check(desc%get_global_rows() == rows .and. desc%get_global_cols() == rows, format)
    call check(desc%indxmap%get_fmt() == desc%get_fmt() .and. desc%is_bld(), format)
    if (np == 1) then
      call check(desc%get_fmt() == "REPL", format)
      call check(all(desc%get_global_indices() == [(i, i=1, rows)]), format)
    else
      call check(desc%get_fmt() == format .and. desc%get_local_rows() == size(own), format)
      call check(all(desc%get_global_indices() == own), format)
    end if
  end subroutine expect

  subroutine variants()
    type(psb_desc_type) :: desc
    integer :: dealt(3), info, i

    dealt = iam + 1 + np * [0, 1, 2]
    call psb_cdall(ctxt, desc, info, nl=iam)
    call expect(desc, "BLOCK", np * (np - 1) / 2, [(iam * (iam - 1) / 2 + i, i=1, iam)])
    call psb_cdall(ctxt, desc, info, mg=2_long * np, parts=part_block, nl=9)
    call expect(desc, "HASH", 2 * np, 2 * iam + [1, 2])
    call psb_cdall(ctxt, desc, info, mg=2_long, ng=2_long, repl=.true.)
    call expect(desc, "REPL", 2, [1, 2])
    call psb_cdall(ctxt, desc, info, vg=[(mod(i, np), i=0, 3 * np - 1)], repl=.false.)
    call expect(desc, "GLIST", 3 * np, dealt)
    call psb_cdall(ctxt, desc, info, vg=[(np - i, i=0, np)], flag=1, mg=int(np, long))
    call expect(desc, "GLIST", np, [np - iam])
    call psb_cdall(ctxt, desc, info, vl=int(dealt(3:1:-1), long), globalcheck=.true.)
    call expect(desc, "LIST", 3 * np, dealt(3:1:-1))
    call psb_cdall(ctxt, desc, info, vl=int([dealt, 0], long), nl=3, lidx=[2, 3, 1], usehash=.true.)
    call expect(desc, "HASH", 3 * np, dealt([3, 1, 2]))
  end subroutine variants

  subroutine gaps()
    integer(long), parameter :: far = 2_long**40
    type(psb_desc_type) :: desc
    integer :: info

    call psb_cdall(ctxt, desc, info, vl=[far + iam], globalcheck=.true.)
    call check_error("have an owner", info)
    call psb_cdall(ctxt, desc, info, vl=[far + iam])
    call psb_cdins(1, [far + mod(iam + 1, np)], desc, info)
    call psb_cdasb(desc, info)
    call check(info == 0 .and. desc%get_local_cols() == min(np, 2), HERE)
    call psb_cdall(ctxt, desc, info, vl=[far + iam])
    call psb_cdins(1, [far - 1], desc, info)
    call psb_cdasb(desc, info)
    call check_error("is on no rank", info)
  end subroutine gaps

  subroutine bad_ownership()
    type(psb_desc_type) :: desc
    integer :: bad, info

    bad = merge(1, 0, iam == np - 1)
    call psb_cdall(ctxt, desc, info, nl=4)
    call psb_cdall(ctxt, desc, info)
    call check_error("must say who owns", info)
    call psb_cdall(ctxt, desc, info, repl=.true.)
    call check_error("need mg", info)
    call psb_cdall(ctxt, desc, info, mg=3_long, ng=3_long + bad, parts=part_block)
    call check_error("ng differs", info)
    call psb_cdall(ctxt, desc, info, nl=-bad)
    call check_error("-1", info)
    call psb_cdall(ctxt, desc, info, vg=[0, np * bad])
    call check_error("the owner of index 2", info)
    call psb_cdall(ctxt, desc, info, vl=[iam + 1_long], nl=1 + bad)
    call check_error("nl is 2", info)
    call psb_cdall(ctxt, desc, info, vl=2 * iam + [1_long, 2_long], lidx=[1, 2 - bad])
    call check_error("lidx must hold", info)
    if (np > 1) then
      call psb_cdall(ctxt, desc, info, mg=3_long + bad, repl=.true.)
      call check_error("differ in mg", info)
      if (bad == 1) call psb_errpush(1, "earlier")
      call psb_cdall(ctxt, desc, info, nl=1)
      call check_error("earlier", info)
    end if
    call check(desc%get_local_rows() == 4, "a failed call has changed the descriptor")
  end subroutine bad_ownership

  subroutine shared_by_all(glob_index, nrow, ranks, pv, nv)
    integer(long), intent(in) :: glob_index, nrow
    integer, intent(in) :: ranks
    integer, intent(out) :: pv(*), nv
    integer :: i

    nv = merge(ranks, 1, glob_index == nrow)
    pv(:nv) = [(i, i=0, nv - 1)]
  end subroutine shared_by_all

  subroutine overlap()
    type(psb_desc_type) :: desc, wider
    type(psb_dspmat_type) :: a
    integer :: info

    if (np == 1) then
      call skip("it needs two processes")
      return
    end if
    call psb_cdall(ctxt, desc, info, mg=3_long, parts=shared_by_all)
    call check_error("overlap is not supported", info)
    call psb_cdall(ctxt, desc, info, vl=[1_long])
    call check_error("without overlap", info)
    call psb_cdall(ctxt, desc, info, nl=2)
    call psb_cdasb(desc, info)
    call psb_cdbldext(a, desc, 1, wider, info)
    call check_error("overlap is not supported", info)
    call psb_cdbldext(a, desc, 0, wider, info)
    call check(wider%is_asb() .and. wider%get_local_rows() == 2, HERE)
  end subroutine overlap

  !> The global indices of this process's three rows, or of those of a later one.
  function rows_of(later)
    integer, intent(in) :: later
    integer(long) :: rows_of(3)

    rows_of = 3 * mod(iam + later, np) + [1, 2, 3]
  end function rows_of

  subroutine ghosts()
    type(psb_desc_type) :: desc
    type(spry_halo_info) :: halo
    integer(long) :: own(3), next(3)
    integer :: rows(5), columns(5), info

    if (np == 1) then
      call skip("it needs two processes")
      return
    end if
    own = rows_of(0)
    next = rows_of(1)
    call psb_cdall(ctxt, desc, info, nl=3)
    call psb_cdins(5, [own(2), next(1), own], [next(3), next(2), own(3), 99_long, next(3)], desc, &
                   info, rows, columns)
    call check(all(rows == [2, -1, 1, 2, 3]) .and. all(columns == [4, -1, 3, -1, 4]), HERE)
    call psb_cdins(2, next(2:1:-1), desc, info, jla=columns, mask=[.false., .true.])
    call check(all(columns(:2) == [-1, 5]) .and. desc%get_local_cols() == 5, HERE)
    call desc%set_p_adjcncy([mod(iam + 1, np)])
    call psb_cdasb(desc, info)
    call desc%halo%describe(halo)
    call check(all(halo%indices == next([3, 1])) .and. halo%served == 2, HERE)
    call check(all(desc%get_global_indices(owned=.false.) == [own, next([3, 1])]), HERE)
    call check(psb_is_local(next(1), desc), HERE)
    call check(.not. psb_is_owned(next(1), desc), HERE)
    call check(.not. psb_is_local(next(2), desc), HERE)
    call desc%l2g([4, 1, 5], own, info, owned=.true.)
    call check(all(own == [-1, 3 * iam + 1, -1]), HERE)
  end subroutine ghosts

  subroutine placed_ghosts()
    type(psb_desc_type) :: desc
    integer(long) :: next(3)
    integer :: columns(2), info

    if (np == 1) then
      call skip("it needs two processes")
      return
    end if
    next = rows_of(1)
    call psb_cdall(ctxt, desc, info, nl=3)
    call psb_cdins(2, next, desc, info, jla=columns, lidx=[5, 4])
    call check(info == 0 .and. all(columns == [5, 4]), HERE)
    call psb_cdins(1, next(3:), desc, info, lidx=[9])
    call check_error("from 6 on", info)
  end subroutine placed_ghosts

  subroutine translation()
    type(psb_desc_type) :: desc
    integer(long) :: own(3), global(3), index
    integer :: local(3), place, info

    own = rows_of(0)
    call psb_cdall(ctxt, desc, info, nl=3)
    call desc%l2g(2, index, info)
    call desc%g2l(index, place, info)
    call check(index == own(2) .and. place == 2 .and. info == 0, HERE)
    call desc%l2g([3, 4, 2], global, info, mask=[.true., .true., .false.])
    call check(all(global == [own(3), -1_long, 2_long]), HERE)
    call desc%g2l(own(3:1:-2), local(::2), info)
    call check(all(local(::2) == [3, 1]), HERE)
    call desc%g2l(own, local(:2), info)
    call check_error("shorter", info)

    call psb_glob_to_loc([own(:2), 0_long], local, desc, info, iact="i")
    call check(info == 0 .and. all(local == [1, 2, -1]), HERE)
    call psb_loc_to_glob(3, index, desc, info, iact="Abort")
    call check(info == 0 .and. index == own(3), HERE)
    call psb_loc_to_glob([1, 7], global, desc, info, iact="A")
    call check_error("element 2 of x", info)
    call psb_glob_to_loc(index, place, desc, info, iact="?")
    call check_error("iact must be", info)
  end subroutine translation

  subroutine states()
    type(psb_desc_type) :: desc
    type(psb_i_vect_cuda) :: on_device
    integer :: rank, size, info

    call check(desc%get_fmt() == "NULL" .and. .not. (desc%is_bld() .or. desc%is_asb()), HERE)
    call psb_cdasb(desc, info)
    call check_error("psb_cdall", info, psb_err_invalid_cd_state_)
    call psb_cdall(ctxt, desc, info, nl=3)
    call psb_cdins(2, [1_long], desc, info)
    call check_error("nz is 2", info)
    call psb_cdasb(desc, info, mold=on_device)
    call desc%cnv(on_device)
    call check(desc%is_asb() .and. .not. desc%is_bld(), HERE)
    call check(psb_sizeof(desc) == desc%sizeof() .and. desc%sizeof() > 0, HERE)
    call psb_info(desc%get_context(), rank, size)
    call check(rank == iam .and. size == np, HERE)
    call psb_cdins(1, [1_long], desc, info)
    call check_error("is assembled", info, psb_err_invalid_cd_state_)
    call psb_cdfree(desc, info)
    call desc%free(info)
    call check(info == 0 .and. desc%get_local_rows() == 0 .and. desc%get_fmt() == "NULL", HERE)
  end subroutine states

  subroutine copies()
    type(psb_desc_type) :: desc, assigned, cloned(2)
    type(psb_desc_type), allocatable :: sourced
    integer(long) :: next(3)
    integer :: info

    next = rows_of(1)
    call psb_cdall(ctxt, desc, info, nl=3)
    call psb_cdins(1, next, desc, info)
    assigned = desc
    call desc%clone(cloned(1), info)
    cloned(2) = cloned(1)
    allocate (sourced, source=desc)
    call psb_cdins(1, next(2:), desc, info)
    if (np > 1 .and. has_gfortran) call check(.not. psb_is_local(next(2), sourced), HERE)
    call psb_cdins(1, next(3:), assigned, info)
    call psb_cdfree(desc, info)
    call psb_cdasb(assigned, info)
    call psb_cdasb(cloned(2), info)
    call check(info == 0 .and. cloned(1)%is_bld() .and. assigned%get_local_rows() == 3, HERE)
    if (np == 1) return
    call check(assigned%get_local_cols() == 5 .and. cloned(2)%get_local_cols() == 4, HERE)
    call check(all(assigned%get_global_indices(.false.) == [rows_of(0), next([1, 3])]), HERE)
  end subroutine copies

end module psb_descriptor_tests
