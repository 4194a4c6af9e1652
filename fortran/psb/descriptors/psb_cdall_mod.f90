!> psb_cdall, which says who owns each row.
module psb_cdall_mod
  use psb_desc_mod, only: lay_out, psb_desc_type
  use psb_environment_mod
  implicit none
  private
  public :: psb_cdall, psb_parts, psb_cd_set_large_threshold, psb_cd_get_large_threshold

  character(*), parameter :: name = "psb_cdall"
  integer(psb_lpk_) :: large = 2**20 !< Above this, PSBLAS calls a list HASH.

  !@ interface psb_cd_set_large_threshold set_large_*

  abstract interface
    !> Lists the `nv` ranks that own an index.
    subroutine psb_parts(glob_index, nrow, np, pv, nv)
      import :: psb_lpk_
      implicit none
      integer(psb_lpk_), intent(in) :: glob_index, nrow
      integer, intent(in) :: np
      integer, intent(out) :: pv(*), nv
    end subroutine psb_parts
  end interface

contains

  !@ for int32 int64
  subroutine set_large_II(ith)
    integer(II), intent(in) :: ith

    if (ith > 0) large = ith
  end subroutine set_large_II
  !@ end

  integer(psb_lpk_) function psb_cd_get_large_threshold()
    psb_cd_get_large_threshold = large
  end function psb_cd_get_large_threshold

  subroutine psb_cdall(ctxt, desc, info, mg, ng, parts, vg, vl, flag, nl, repl, globalcheck, lidx, &
                       usehash)
    type(psb_ctxt_type), intent(in) :: ctxt
    type(psb_desc_type), intent(inout) :: desc
    integer, intent(out) :: info
    integer(psb_lpk_), intent(in), optional :: mg, ng, vl(:)
    procedure(psb_parts), optional :: parts
    integer, intent(in), optional :: vg(:), flag, nl, lidx(:)
    logical, intent(in), optional :: repl, globalcheck, usehash
    type(spry_partition) :: partition
    character(5) :: format
    integer(psb_lpk_) :: last
    integer :: iam, np, stat

    last = 0
    call psb_info(ctxt, iam, np)
    if (present(parts)) then
      format = "HASH"
    else if (is_set(repl)) then
      format = "REPL"
    else if (present(vg)) then
      format = "GLIST"
    else if (present(vl)) then
      format = "LIST"
    else
      format = "BLOCK"
    end if
    if (any_objects(name, ctxt, fault_in_sizes(format, mg, ng, nl), info)) return

    select case (format)
    case ("HASH")
      call by_parts(ctxt, mg, parts, partition, info)
    case ("REPL")
      call by_replication(ctxt, mg, partition, info)
    case ("GLIST")
      call by_owners(ctxt, vg, mg, flag, partition, info)
    case ("LIST")
      call by_list(ctxt, vl, nl, lidx, is_set(globalcheck), partition, last, info)
    case default
      call by_count(ctxt, nl, partition, info)
    end select
    if (info /= 0) return

    if (np == 1) format = "REPL"
    if (format /= "REPL" .and. is_set(usehash)) format = "HASH"
    if (partition%size() > large .and. np > 2 .and. index(format, "LIST") > 0) format = "HASH"
    call lay_out(desc, ctxt, partition, format, stat)
    if (stat == 0) then
      desc%last_index = max(desc%last_index, last)
      if (any_objects(name, ctxt, "", info)) call desc%free(stat)
    else
      if (any_objects(name, ctxt, spry_last_error(), info)) call desc%free(stat)
    end if
  end subroutine psb_cdall

  function fault_in_sizes(format, mg, ng, nl) result(fault)
    character(*), intent(in) :: format
    integer(psb_lpk_), intent(in), optional :: mg, ng
    integer, intent(in), optional :: nl
    character(:), allocatable :: fault

    fault = ""
    if (format == "BLOCK" .and. .not. present(nl)) then
      fault = "one of parts, repl, vg, vl and nl must say who owns the rows"
    else if (.not. present(mg)) then
      if (format == "HASH" .or. format == "REPL") fault = "parts and repl need mg"
      if (present(ng)) fault = "ng needs mg"
    else if (mg < 0) then
      fault = "mg is negative (" // decimal(mg) // ")"
    else if (present(ng)) then
      if (ng /= mg) fault = "ng differs from mg, but rows and columns share one set of indices"
    end if
  end function fault_in_sizes

  subroutine by_count(ctxt, count, partition, info)
    type(psb_ctxt_type), intent(in) :: ctxt
    integer, intent(in) :: count
    type(spry_partition), intent(inout) :: partition
    integer, intent(out) :: info
    integer :: stat

    call partition%from_count(ranks_of(ctxt), count, stat)
    if (failed(name, stat, info)) return
  end subroutine by_count

  !> The default context has this process as its only rank.
  subroutine by_replication(ctxt, mg, partition, info)
    type(psb_ctxt_type), intent(in) :: ctxt
    integer(psb_lpk_), intent(in) :: mg
    type(spry_partition), intent(inout) :: partition
    integer, intent(out) :: info
    integer(psb_lpk_) :: extremes(2)
    character(:), allocatable :: fault
    integer :: stat

    extremes = [mg, -mg]
    call psb_max(ctxt, extremes)
    call partition%create(default_context(), mg, stat)
    fault = ""
    if (stat /= 0) fault = spry_last_error()
    if (sum(extremes) /= 0) fault = "the processes differ in mg"
    if (any_objects(name, ctxt, fault, info)) return
  end subroutine by_replication

  subroutine by_parts(ctxt, mg, parts, partition, info)
    type(psb_ctxt_type), intent(in) :: ctxt
    integer(psb_lpk_), intent(in) :: mg
    procedure(psb_parts) :: parts
    type(spry_partition), intent(inout) :: partition
    integer, intent(out) :: info
    integer, allocatable :: owners(:), pv(:)
    character(:), allocatable :: fault
    integer(psb_lpk_) :: i
    integer :: iam, np, nv, stat

    call psb_info(ctxt, iam, np)
    fault = ""
    allocate (pv(np + 1))
    allocate (owners(mg), stat=stat)
    if (stat /= 0) fault = "out of memory for the owners of " // decimal(mg) // " rows"
    do i = 1, merge(mg, 0_psb_lpk_, stat == 0)
      call parts(i, mg, np, pv, nv)
      if (nv /= 1) then
        fault = "parts gives index " // decimal(i) // " to " // decimal(nv) // " processes"
        if (nv > 1) fault = fault // ", but overlap is not supported"
        exit
      end if
      owners(i) = pv(1)
    end do
    if (any_objects(name, ctxt, fault, info)) return
    call by_owners(ctxt, owners, mg, 0, partition, info)
  end subroutine by_parts

  subroutine by_owners(ctxt, vg, mg, flag, partition, info)
    type(psb_ctxt_type), intent(in) :: ctxt
    integer, intent(in) :: vg(:)
    integer(psb_lpk_), intent(in), optional :: mg
    integer, intent(in), optional :: flag
    type(spry_partition), intent(inout) :: partition
    integer, intent(out) :: info
    character(:), allocatable :: fault
    integer(psb_lpk_) :: rows, i
    integer :: iam, np, first, stat

    call psb_info(ctxt, iam, np)
    rows = size(vg, kind=psb_lpk_)
    if (present(mg)) rows = mg
    first = given_or(0, flag)
    fault = ""
    if (first /= 0 .and. first /= 1) then
      fault = "flag is " // decimal(first) // ", and must be 0 or 1"
    else if (rows > size(vg, kind=psb_lpk_)) then
      fault = "vg has fewer than mg elements"
    else
      i = findloc(vg(:rows) < first .or. vg(:rows) >= first + np, .true., dim=1, kind=psb_lpk_)
      if (i > 0) fault = "the owner of index " // decimal(i) // " is " // decimal(vg(i)) // &
                         ", outside " // decimal(first) // " to " // decimal(first + np - 1)
    end if
    if (any_objects(name, ctxt, fault, info)) return
    if (np == 1) call partition%create(ranks_of(ctxt), rows, stat)
    if (np > 1) call partition%from_owners(ranks_of(ctxt), vg(:rows) - first, stat)
    if (failed(name, stat, info)) return
  end subroutine by_owners

  subroutine by_list(ctxt, vl, nl, lidx, refuses_gaps, partition, last, info)
    type(psb_ctxt_type), intent(in) :: ctxt
    integer(psb_lpk_), intent(in) :: vl(:)
    integer, intent(in), optional :: nl, lidx(:)
    logical, intent(in) :: refuses_gaps
    type(spry_partition), intent(inout) :: partition
    integer(psb_lpk_), intent(inout) :: last
    integer, intent(out) :: info
    integer(psb_lpk_), allocatable :: list(:)
    character(:), allocatable :: fault
    integer :: iam, np, stat

    call put_in_local_order(vl, nl, lidx, list, fault)
    if (any_objects(name, ctxt, fault, info)) return
    call partition%from_list(ranks_of(ctxt), list, stat)
    if (stat == spry_err_argument) then
      call complain(name, "vl must hold positive indices, without overlap: " // spry_last_error(), &
                    info)
      return
    end if
    if (failed(name, stat, info)) return

    call psb_info(ctxt, iam, np)
    last = maxval(list)
    call psb_max(ctxt, last)
    if (last <= partition%size()) then
      if (np == 1) call by_count(ctxt, size(list), partition, info)
    else if (refuses_gaps) then
      call complain(name, "the indices run to " // decimal(last) // ", but only " // &
                    decimal(partition%size()) // " have an owner", info)
    end if
  end subroutine by_list

  subroutine put_in_local_order(vl, nl, lidx, list, fault)
    integer(psb_lpk_), intent(in) :: vl(:)
    integer, intent(in), optional :: nl, lidx(:)
    integer(psb_lpk_), allocatable, intent(out) :: list(:)
    character(:), allocatable, intent(out) :: fault
    logical, allocatable :: is_taken(:)
    integer :: rows, i

    rows = given_or(size(vl), nl)
    fault = "nl is " // decimal(rows) // ", and vl has " // decimal(size(vl)) // " elements"
    if (rows < 0 .or. rows > size(vl)) return
    list = vl(:rows)
    if (present(lidx)) then
      fault = "lidx must hold each of the local indices 1 to " // decimal(rows) // " once"
      if (size(lidx) < rows) return
      allocate (is_taken(rows), source=.false.)
      do i = 1, rows
        if (lidx(i) < 1 .or. lidx(i) > rows) return
        if (is_taken(lidx(i))) return
        is_taken(lidx(i)) = .true.
        list(lidx(i)) = vl(i)
      end do
    end if
    fault = ""
  end subroutine put_in_local_order

end module psb_cdall_mod
