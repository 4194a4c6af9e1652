!> What the tests of vectors share.
module psb_vect_fixture
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use harness, only: check
  use psb_base_mod
  use psb_cuda_mod
  use psb_fixture, only: backend_is, counters, ctxt, iam, np
  use spry, only: spry_counters
  implicit none
  private
  public :: make_ring, choose_mold, check_values, mark_transfers, check_transfers

  integer, parameter, public :: no_mold = 1, host_mold = 2, device_mold = 3
  integer, parameter, public :: ring_size = 11

  interface choose_mold
    !@ for s d c z i l
    module procedure choose_mold_KK
    !@ end
  end interface choose_mold

  interface check_values
    !@ for s d c z i l
    module procedure check_vector_KK, check_array_KK
    !@ end
  end interface check_values

  type(spry_counters) :: mark

contains

  !> Two ranks deal out the rows, from the last down, and any others own none. Each rank's ghosts
  !> are row 1 and the successors of its own. `rows` gets the global indices of both.
  subroutine make_ring(desc, rows, is_open)
    type(psb_desc_type), intent(inout) :: desc
    integer(psb_lpk_), allocatable, intent(out) :: rows(:)
    logical, intent(in), optional :: is_open !< If present, psb_cdasb is left to the caller.
    integer(psb_lpk_) :: i
    integer :: info

    rows = [(i, i=ring_size, 1, -1)]
    rows = pack(rows, mod(int(rows), min(np, 2)) == iam)
    call psb_cdall(ctxt, desc, info, vl=rows)
    call psb_cdins(size(rows) + 1, [1_psb_lpk_, mod(rows, ring_size * lone) + 1], desc, info)
    if (.not. present(is_open)) call psb_cdasb(desc, info)
    rows = desc%get_global_indices(owned=.false.)
  end subroutine make_ring

  subroutine mark_transfers()
    mark = counters()
  end subroutine mark_transfers

  !> Since the last mark or check. The host backend never has any.
  subroutine check_transfers(uploads, downloads, where)
    integer, intent(in) :: uploads, downloads
    character(*), intent(in) :: where
    type(spry_counters) :: now
    integer(int64) :: seen(2)
    character(40) :: text

    now = counters()
    seen = [now%uploads - mark%uploads, now%downloads - mark%downloads]
    write (text, "(': ', i0, ' up and ', i0, ' down')") seen
    call check(all(seen == merge(0, [uploads, downloads], backend_is("host"))), where // trim(text))
    mark = now
  end subroutine check_transfers

  !@ for s d c z i l
  !> No mold is one that is not allocated, and so counts as absent.
  subroutine choose_mold_KK(choice, mold)
    integer, intent(in) :: choice
    class(psb_KK_base_vect_type), allocatable, intent(out) :: mold

    !@ if s d c z i
    if (choice == device_mold) allocate (psb_KK_vect_cuda :: mold)
    !@ end
    if (choice == host_mold) allocate (psb_KK_base_vect_type :: mold)
  end subroutine choose_mold_KK

  !> x must begin with these values.
  subroutine check_vector_KK(x, wanted, where)
    type(psb_KK_vect_type), intent(inout) :: x
    type(VALUE_T), intent(in) :: wanted(:)
    character(*), intent(in) :: where

    call check_array_KK(x%get_vect(), wanted, where // " " // x%get_fmt())
  end subroutine check_vector_KK

  subroutine check_array_KK(x, wanted, where)
    type(VALUE_T), intent(in) :: x(:), wanted(:)
    character(*), intent(in) :: where

    if (size(x) < size(wanted)) then
      call check(.false., where // ": too short")
    else
      !@ if i l
      call check(all(x(:size(wanted)) == wanted), where)
      !@ else
      call check(all(abs(x(:size(wanted)) - wanted) <= 16 * epsilon(RRone) * abs(wanted)), where)
      !@ end
    end if
  end subroutine check_array_KK
  !@ end

end module psb_vect_fixture
