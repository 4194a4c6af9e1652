!> psb_halo and psb_ovrl, and the delivery of elements to the ranks that own them.
module psb_halo_mod
  use psb_desc_mod, only: lacks_halo, psb_desc_type
  use psb_environment_mod
  use psb_operand_mod, only: array_operand, is_short, vect_operand, vect_parts
  use psb_vect_mod
  use spry_errors, only: fail
  implicit none
  private
  public :: psb_halo, psb_ovrl, deliver, withdraws

  !@ interface psb_halo halo_*
  !@ interface psb_ovrl ovrl_*

  !> Collective. Inserts values at any ranks' rows into the array of this rank's.
  !@ interface deliver deliver_*

  integer, parameter :: both_halves = psb_swap_send_ + psb_swap_recv_
  integer(int64), parameter :: half_range = 2_int64**32

contains

  !> After an error, takes this rank's place in the collective Spry call that the others are about
  !> to make, so that they fail too and do not wait.
  logical function withdraws(name, desc, info)
    character(*), intent(in) :: name
    type(psb_desc_type), intent(in) :: desc
    integer, intent(in) :: info
    type(spry_context), pointer :: ranks
    integer :: stat

    withdraws = info /= 0
    if (.not. (withdraws .and. desc%is_spread)) return
    ranks => ranks_of(desc%get_context())
    call fail(name, spry_err_argument, "an error is on that rank's stack", stat)
    call ranks%agree(spry_err_argument, stat=stat)
  end function withdraws

  subroutine exchange(x, desc, info, tran, mode, data)
    class(vect_operand), intent(inout), target :: x
    type(psb_desc_type), intent(in) :: desc
    integer, intent(out) :: info
    character(*), intent(in), optional :: tran
    integer, intent(in), optional :: mode, data
    type(vect_parts), pointer :: of_x
    integer :: op, halves, list, stat

    op = spry_op_n
    halves = given_or(both_halves, mode)
    list = given_or(psb_comm_halo_, data)
    if (.not. lacks_halo("psb_halo", desc, info)) call check_choices()
    if (info == 0 .and. (list /= psb_comm_halo_ .or. .not. desc%is_spread)) then
      if (is_short("psb_halo", "x", x%get_nrows(), desc%get_local_rows(), info)) continue
      return
    end if
    if (info == 0) of_x => x%parts("psb_halo", desc%get_local_rows(), info, desc%get_local_cols())
    if (withdraws("psb_halo", desc, info)) return
    select case (halves)
    case (psb_swap_send_)
      call desc%halo%begin(of_x%owned, of_x%ghosts, op, stat=stat)
    case (psb_swap_recv_)
      call desc%halo%end(of_x%owned, of_x%ghosts, op, stat=stat)
    case default
      call desc%halo%exchange(of_x%owned, of_x%ghosts, op, stat=stat)
    end select
    if (failed("psb_halo", stat, info)) return
  contains
    subroutine check_choices()
      if (present(tran)) then
        if (upper_case(tran) /= "N") op = spry_op_t
        if (all(upper_case(tran) /= ["N", "T", "C"])) then
          call complain("psb_halo", "tran is N, T or C, not '" // trim(tran) // "'", info)
        end if
      end if
      if (halves < psb_swap_send_ .or. halves > both_halves) then
        call complain("psb_halo", "mode is " // decimal(halves) // ", and must be " // &
                      "psb_swap_send_, psb_swap_recv_ or their sum", info)
      else if (list < psb_comm_halo_ .or. list > psb_comm_ext_) then
        call complain("psb_halo", "data is " // decimal(list) // ", and must be " // &
                      "psb_comm_halo_, psb_comm_ovr_ or psb_comm_ext_", info)
      end if
    end subroutine check_choices
  end subroutine exchange

  !> No index has two owners, so there is nothing to combine.
  subroutine check_overlap(count, desc, info, update)
    integer, intent(in) :: count
    type(psb_desc_type), intent(in) :: desc
    integer, intent(out) :: info
    integer, intent(in), optional :: update

    if (lacks_halo("psb_ovrl", desc, info)) return
    if (is_short("psb_ovrl", "x", count, desc%get_local_rows(), info)) return
    if (.not. present(update)) return
    if (update < psb_none_ .or. update > psb_setzero_) then
      call complain("psb_ovrl", "there is no update " // decimal(update), info)
    end if
  end subroutine check_overlap

  !> Spry sends and adds no 64-bit integers, so they travel as two halves, which add exactly.
  elemental complex(real64) function halved(number)
    integer(int64), intent(in) :: number

    halved = cmplx(number / half_range, mod(number, half_range), real64)
  end function halved

  elemental integer(int64) function joined(halves)
    complex(real64), intent(in) :: halves

    joined = int(real(halves), int64) * half_range + int(aimag(halves), int64)
  end function joined

  !@ for s d c z i l
  subroutine halo_vector_KK(x, desc_a, info, work, tran, mode, data)
    type(psb_KK_vect_type), intent(inout), target :: x
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    type(VALUE_T), intent(inout), optional :: work(:)
    character(*), intent(in), optional :: tran
    integer, intent(in), optional :: mode, data

    !@ if l
    if (allocated(x%v)) then
      if (x%get_nrows() >= desc_a%get_local_rows() .and. x%v%is_allocated()) then
        call x%v%grow("psb_halo", desc_a%get_local_cols(), info)
        call halo_array_l(x%v%v, desc_a, info, work, tran, mode, data)
        return
      end if
    end if
    !@ end
    call exchange(x, desc_a, info, tran, mode, data)
  end subroutine halo_vector_KK

  subroutine halo_array_KK(x, desc_a, info, work, tran, mode, data)
    type(VALUE_T), intent(inout), contiguous, target :: x(:)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    type(VALUE_T), intent(inout), optional :: work(:)
    character(*), intent(in), optional :: tran
    integer, intent(in), optional :: mode, data
    !@ if l
    complex(real64), allocatable :: halves(:)
    !@ else
    type(array_operand) :: operand
    !@ end

    !@ if l
    allocate (halves(size(x)), source=halved(x))
    call halo_array_z(halves, desc_a, info, tran=tran, mode=mode, data=data)
    x = joined(halves)
    !@ else
    call operand%wrap("psb_halo", x)
    call exchange(operand, desc_a, info, tran, mode, data)
    !@ end
  end subroutine halo_array_KK

  subroutine halo_columns_KK(x, desc_a, info, work, tran, mode, data)
    type(VALUE_T), intent(inout), contiguous :: x(:, :)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    type(VALUE_T), intent(inout), optional :: work(:)
    character(*), intent(in), optional :: tran
    integer, intent(in), optional :: mode, data
    integer :: j

    if (halted(info)) then
      continue ! even with no columns, the other ranks must hear of it
    else if (present(mode) .and. size(x, 2) > 1) then
      if (mode /= both_halves) call complain("psb_halo", "the exchange of several columns " // &
                                             "cannot be split into a send and a receive", info)
    end if
    if (withdraws("psb_halo", desc_a, info)) return
    do j = 1, size(x, 2)
      if (info == 0) call halo_array_KK(x(:, j), desc_a, info, work, tran, mode, data)
    end do
  end subroutine halo_columns_KK

  !@ for OPERAND:RANK:ROWS in psb_KK_vect_type:0:x%get_nrows() VALUE_TYPE:1:size(x)
  !@ & VALUE_TYPE:2:size(x,1)
  subroutine ovrl_RANK_KK(x, desc_a, info, work, update, mode)
    type(OPERAND), intent(inout) :: x(DIMS_RANK)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    type(VALUE_T), intent(inout), optional :: work(:)
    integer, intent(in), optional :: update, mode

    call check_overlap(ROWS, desc_a, info, update)
  end subroutine ovrl_RANK_KK
  !@ end

  subroutine deliver_KK(name, rows, values, dupl, x, desc, info)
    character(*), intent(in) :: name
    integer(psb_lpk_), intent(in) :: rows(:)
    type(VALUE_T), intent(in) :: values(:)
    integer, intent(in) :: dupl
    type(VALUE_T), intent(inout), contiguous, target :: x(:)
    type(psb_desc_type), intent(in) :: desc
    integer, intent(out) :: info
    !@ if l
    complex(real64), allocatable :: halves(:)
    !@ else
    type(array_operand), target :: operand
    type(vect_parts), pointer :: of_x
    integer :: repeats, stat
    !@ end

    !@ if l
    allocate (halves(size(x)), source=halved(x))
    call deliver_z(name, rows, halved(values), dupl, halves, desc, info)
    x = joined(halves)
    !@ else
    repeats = merge(spry_repeats_add, spry_repeats_overwrite, dupl == psb_dupl_add_)
    call operand%wrap(name, x)
    of_x => operand%parts(name, desc%get_local_rows(), info)
    if (withdraws(name, desc, info)) return
    call of_x%owned%set_partition(desc%partition)
    call of_x%owned%insert(rows, values, repeats, stat=stat)
    if (failed(name, stat, info)) return
    !@ end
  end subroutine deliver_KK
  !@ end

end module psb_halo_mod
