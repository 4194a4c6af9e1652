!> psb_geins. It works on the host's copy, so a run of insertions costs at most one download.
module psb_geins_mod
  use psb_base_vect_mod, only: is_bad_dupl, put
  use psb_desc_mod, only: find_rows, lacks_halo, lacks_rows, psb_desc_type
  use psb_environment_mod
  use psb_operand_mod, only: is_short
  use psb_remote_mod
  use psb_vect_mod
  implicit none
  private
  public :: psb_geins

  !@ interface psb_geins into_*

  character(*), parameter :: name = "psb_geins"
  integer, parameter :: batch = 512
  logical :: warned_of_range = .false., warned_of_owner = .false.

contains

  !> The place of each owned row, and -1 for any other. It tells of rows that would be dropped.
  subroutine find_places(desc, irw, is_local, takes_remote, places, info)
    type(psb_desc_type), intent(in) :: desc
    integer(psb_lpk_), intent(in), contiguous :: irw(:)
    logical, intent(in) :: is_local, takes_remote
    integer, intent(out), contiguous :: places(:)
    integer, intent(inout) :: info
    integer :: k

    if (is_local) then
      places = int(merge(irw, -1_psb_lpk_, irw >= 1 .and. irw <= desc%get_local_rows()))
    else
      call find_rows(desc, irw, places)
    end if
    do k = 1, size(irw)
      if (places(k) > 0 .or. info /= 0) cycle
      if (remote_row(desc, irw(k), is_local) == 0) then
        if (is_news(warned_of_range)) call drop("lies outside the vector", warned_of_range)
      else if (.not. takes_remote) then
        if (is_news(warned_of_owner)) call drop("belongs to another process", warned_of_owner)
      end if
    end do
  contains
    subroutine drop(cause, has_warned)
      character(*), intent(in) :: cause
      logical, intent(inout) :: has_warned

      call tolerate(name, "row " // decimal(irw(k)) // " " // cause // ", and is not inserted", &
                    has_warned, info)
    end subroutine drop
  end subroutine find_places

  !> The same for one row, but 0 wherever cannot_insert might object.
  integer function usable_place(desc, index, is_local, room) result(place)
    type(psb_desc_type), intent(in) :: desc
    integer(psb_lpk_), intent(in) :: index
    logical, intent(in) :: is_local
    integer, intent(in) :: room

    place = 0
    if (psb_errstatus_fatal()) return
    if (index < 1 .or. desc%get_local_rows() == 0 .or. room < desc%get_local_rows()) return
    if (.not. is_local) then
      place = desc%partition%place(index)
    else if (desc%is_asb() .and. index <= desc%get_local_rows()) then
      place = int(index)
    end if
  end function usable_place

  !> The global index of a row that this rank does not own, or 0 if there is no such row.
  integer(psb_lpk_) function remote_row(desc, index, is_local) result(row)
    type(psb_desc_type), intent(in) :: desc
    integer(psb_lpk_), intent(in) :: index
    logical, intent(in) :: is_local
    integer :: info

    row = 0
    if (index < 1) return
    if (is_local) then
      if (index <= desc%get_local_cols()) call desc%l2g(int(index), row, info)
    else if (index <= desc%last_index) then
      row = index
    end if
  end function remote_row

  !> Everything is checked ahead, so that a call that fails changes nothing.
  logical function cannot_insert(m, irw, values, room, desc, dupl, is_local, takes_remote, info)
    integer, intent(in) :: m, values, room, dupl
    integer(psb_lpk_), intent(in), contiguous :: irw(:)
    type(psb_desc_type), intent(in) :: desc
    logical, intent(in) :: is_local, takes_remote
    integer, intent(out) :: info
    integer :: k, place(1)

    cannot_insert = .true.
    if (lacks_rows(name, desc, info)) return
    if (is_local) then
      if (lacks_halo(name, desc, info)) return
    end if
    if (is_short(name, "irw or val", min(size(irw), values), m, info)) return
    if (is_short(name, "x", room, desc%get_local_rows(), info)) return
    if (is_bad_dupl(name, dupl, info)) return
    do k = 1, merge(m, 0, is_strict())
      call find_places(desc, irw(k:k), is_local, takes_remote, place, info)
      if (info /= 0) return
    end do
    cannot_insert = .false.
  end function cannot_insert

  !@ for s d c z i l
  subroutine into_vector_KK(m, irw, val, x, desc_a, info, local)
    integer, intent(in) :: m
    integer(psb_lpk_), intent(in), contiguous :: irw(:)
    type(VALUE_T), intent(in) :: val(:)
    type(psb_KK_vect_type), intent(inout) :: x
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    logical, intent(in), optional :: local
    integer :: place

    call lock()
    ! Programs often insert one element a call, so the usual case of that has a short way.
    place = 0
    if (m == 1 .and. min(size(irw), size(val)) > 0 .and. allocated(x%v)) then
      if (x%v%v_is_open .and. allocated(x%v%v) .and. x%dupl /= psb_dupl_err_) then
        place = usable_place(desc_a, irw(1), is_set(local), size(x%v%v))
      end if
    end if
    info = 0
    if (place > 0 .and. x%dupl == psb_dupl_add_) then
      x%v%v(place) = x%v%v(place) + val(1)
    else if (place > 0) then
      x%v%v(place) = val(1)
    else if (.not. is_null(name, x, info)) then
      if (.not. cannot_insert(m, irw, size(val), x%v%get_nrows(), desc_a, x%dupl, is_set(local), &
                              allocated(x%outbox), info)) call x%v%open_v(name, .false., info)
      if (info == 0) then
        call place_all_KK(irw(:m), val, desc_a, x%dupl, is_set(local), info, x%v%v, x%outbox)
      end if
    end if
    call unlock()
  end subroutine into_vector_KK

  !> Rows that other ranks own go into any outbox. An array that is absent has no elements.
  subroutine place_all_KK(irw, val, desc, dupl, is_local, info, array, outbox)
    integer(psb_lpk_), intent(in), contiguous :: irw(:)
    type(VALUE_T), intent(in) :: val(:)
    type(psb_desc_type), intent(in) :: desc
    integer, intent(in) :: dupl
    logical, intent(in) :: is_local
    integer, intent(inout) :: info
    type(VALUE_T), intent(inout), optional :: array(:)
    type(outbox_KK), intent(inout), optional :: outbox
    integer(psb_lpk_) :: row
    integer :: places(batch), first, last, k

    do first = 1, size(irw), batch
      last = first + min(batch - 1, size(irw) - first)
      call find_places(desc, irw(first:last), is_local, present(outbox), &
                       places(:last - first + 1), info)
      if (present(array)) call put(places(:last - first + 1), val(first:last), dupl, array)
      if (.not. present(outbox)) cycle
      do k = first, last
        if (places(k - first + 1) > 0) cycle
        row = remote_row(desc, irw(k), is_local)
        if (row > 0) call outbox%post([row], val(k:k), info)
        if (info /= 0) return
      end do
    end do
  end subroutine place_all_KK

  subroutine into_array_KK(m, irw, val, x, desc_a, info, local, dupl)
    integer, intent(in) :: m
    integer(psb_lpk_), intent(in), contiguous :: irw(:)
    type(VALUE_T), intent(in) :: val(:)
    type(VALUE_T), intent(inout) :: x(:)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    logical, intent(in), optional :: local
    integer, intent(in), optional :: dupl
    integer :: rule

    rule = given_or(psb_dupl_def_, dupl)
    call lock()
    if (.not. cannot_insert(m, irw, size(val), size(x), desc_a, rule, is_set(local), .false., &
                            info)) then
      call place_all_KK(irw(:m), val, desc_a, rule, is_set(local), info, x)
    end if
    call unlock()
  end subroutine into_array_KK

  subroutine into_columns_KK(m, irw, val, x, desc_a, info, local, dupl)
    integer, intent(in) :: m
    integer(psb_lpk_), intent(in), contiguous :: irw(:)
    type(VALUE_T), intent(in) :: val(:, :)
    type(VALUE_T), intent(inout) :: x(:, :)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    logical, intent(in), optional :: local
    integer, intent(in), optional :: dupl
    integer :: j

    if (is_short(name, "a row of x", size(x, 2), size(val, 2), info)) return
    do j = 1, size(val, 2)
      if (info == 0) call into_array_KK(m, irw, val(:, j), x(:, j), desc_a, info, local, dupl)
    end do
  end subroutine into_columns_KK
  !@ end

end module psb_geins_mod
