!> Putting entries into a storage object and getting them out, by their local indices.
module psb_mat_entries_mod
  use psb_environment_mod
  use psb_mat_facts_mod, only: assembled, building, updating
  use psb_mat_holder_mod, only: is_device_type, own
  use psb_mat_state_mod, only: mat_state
  use psb_mat_storage_mod, only: hide
  use psb_operand_mod, only: is_short, vect_operand, vect_parts
  use psb_vect_mod, only: vect_wrapper
  use psb_vect_storage_mod, only: vect_storage
  implicit none
  private
  public :: narrowed, usual_room, is_closed, lacks_items, note_skipped, update_from, fetch_l

  !@ for s d c z i
  public :: fetch_KK, put_KK

  type, abstract, extends(mat_state), public :: mat_entries_KK
  contains
    procedure, nopass :: value_type => value_type_KK
    procedure :: put => put_KK, csput_a => csput_a_KK, csput_v => csput_v_KK
    generic :: csput => csput_a, csput_v
  end type mat_entries_KK
  !@ end

  logical :: warned_of_pattern = .false.

contains

  !> The room for entries that a matrix gets unless it is told.
  pure integer function usual_room(rows)
    integer, intent(in) :: rows

    usual_room = narrowed(7_int64 * rows)
  end function usual_room

  !> What does not fit is outside any matrix, and stays so.
  elemental integer function narrowed(index)
    integer(int64), intent(in) :: index

    narrowed = int(max(-1_int64, min(index, int(huge(0), int64))))
  end function narrowed

  !> As `halted`, and complains unless the matrix takes entries.
  logical function is_closed(name, a, info)
    character(*), intent(in) :: name
    class(mat_state), intent(in) :: a
    integer, intent(out) :: info

    if (.not. halted(info) .and. a%phase == assembled) then
      call complain(name, "the matrix is assembled; begin an update with psb_sprn", info, &
                    psb_err_invalid_mat_state_)
    end if
    is_closed = info /= 0
  end function is_closed

  logical function lacks_items(name, nz, rows, columns, values, info)
    character(*), intent(in) :: name
    integer, intent(in) :: nz, rows, columns, values
    integer, intent(out) :: info

    lacks_items = is_short(name, "ia, ja or val", min(rows, columns, values), nz, info)
  end function lacks_items

  subroutine note_skipped(name, skipped, info)
    character(*), intent(in) :: name
    integer(int64), intent(in) :: skipped
    integer, intent(inout) :: info

    if (skipped > 0) call tolerate(name, "an update cannot add to the pattern, so an entry " // &
                                   "outside it is not inserted", warned_of_pattern, info)
  end subroutine note_skipped

  subroutine open_for_entries(a, name, info)
    class(mat_state), intent(inout) :: a
    character(*), intent(in) :: name
    integer, intent(out) :: info

    call own(a, name, info)
    if (info /= 0) return
    if (a%shows_arrays()) call hide(a)
    if (a%phase /= updating) a%phase = building
  end subroutine open_for_entries

  !> A matrix that has gained columns will gain more. In CSR it gets all that there can be.
  subroutine catch_up_in_size(a, stat)
    class(mat_state), intent(inout) :: a
    integer, intent(out) :: stat
    integer :: cols

    cols = merge(huge(0), a%cols, a%matrix%format() == spry_csr)
    call a%matrix%resize(a%rows, cols, stat=stat)
  end subroutine catch_up_in_size

  !> An update that runs on the device if a has a device type, or has no mold and val is there.
  subroutine update_from(a, name, nz, ia, ja, val, repeats, info)
    class(mat_state), intent(inout) :: a
    character(*), intent(in) :: name
    integer, intent(in) :: nz, repeats
    class(vect_operand), intent(inout), target :: ia, ja, val
    integer, intent(out) :: info
    type(vect_parts), pointer :: of_ia, of_ja, of_val
    type(spry_vec), pointer :: rows, columns, values
    integer(int64) :: skipped
    integer :: stat

    of_ia => ia%parts(name, nz, info, reads_only=.true.)
    of_ja => ja%parts(name, nz, info, reads_only=.true.)
    of_val => val%parts(name, nz, info, reads_only=.true.)
    if (info == 0) call open_for_entries(a, name, info)
    if (info /= 0) return
    rows => of_ia%stage(name, of_ia%owned, .true., info)
    columns => of_ja%stage(name, of_ja%owned, .true., info)
    values => of_val%stage(name, of_val%owned, is_device_type(a), info)
    if (info /= 0) return
    call a%matrix%update(rows, columns, values, repeats, skipped, stat=stat)
    if (.not. failed(name, stat, info)) call note_skipped(name, skipped, info)
  end subroutine update_from

  logical function is_device_vector(x)
    class(vect_operand), intent(in) :: x

    is_device_vector = .false.
    select type (x)
    class is (vect_storage)
      is_device_vector = index(x%get_fmt(), "GPU") > 0
    class is (vect_wrapper)
      is_device_vector = index(x%get_fmt(), "GPU") > 0
    end select
  end function is_device_vector

  !@ for s d c z i l
  !> The first `count` elements.
  subroutine fetch_KK(name, x, count, values, info)
    character(*), intent(in) :: name
    class(vect_operand), intent(inout), target :: x
    integer, intent(in) :: count
    type(VALUE_T), allocatable, intent(out) :: values(:)
    integer, intent(out) :: info
    type(vect_parts), pointer :: of_x
    integer :: stat

    of_x => x%parts(name, count, info, reads_only=.true.)
    if (info /= 0) return
    allocate (values(count))
    call of_x%owned%store(values, stat=stat)
    if (failed(name, stat, info)) return
  end subroutine fetch_KK
  !@ end

  !@ for s d c z i
  pure integer function value_type_KK()
    value_type_KK = VALUE_TAG
  end function value_type_KK

  !> Inserts entries, or in an update gives new values to those that exist and counts the others.
  subroutine put_KK(a, name, rows, columns, values, skipped, info)
    class(mat_entries_KK), intent(inout) :: a
    character(*), intent(in) :: name
    integer, intent(in), contiguous :: rows(:), columns(:)
    type(VALUE_T), intent(in), contiguous :: values(:)
    integer(int64), intent(out) :: skipped
    integer, intent(out) :: info
    integer :: stat

    skipped = 0
    call open_for_entries(a, name, info)
    if (info /= 0) return
    if (a%phase == updating) then
      call a%matrix%update(rows, columns, values, a%repeats(), skipped, stat=stat)
    else
      call a%matrix%insert(rows, columns, values, stat=stat)
      if (stat == spry_err_argument) then
        call catch_up_in_size(a, stat)
        if (stat == 0) call a%matrix%insert(rows, columns, values, stat=stat)
      end if
    end if
    if (.not. failed(name, stat, info)) call note_skipped(name, skipped, info)
  end subroutine put_KK

  !> Entries outside the bounds are left out.
  subroutine csput_a_KK(a, nz, ia, ja, val, imin, imax, jmin, jmax, info)
    class(mat_entries_KK), intent(inout) :: a
    integer, intent(in) :: nz, ia(:), ja(:), imin, imax, jmin, jmax
    type(VALUE_T), intent(in) :: val(:)
    integer, intent(out) :: info
    logical, allocatable :: kept(:)
    integer(int64) :: skipped
    integer :: k

    call lock()
    insertion: block
      if (is_closed("csput", a, info)) exit insertion
      if (lacks_items("csput", nz, size(ia), size(ja), size(val), info)) exit insertion
      associate (i => ia(:nz), j => ja(:nz))
        allocate (kept, source=i >= imin .and. i <= imax .and. j >= jmin .and. j <= jmax)
        k = findloc(kept .and. (min(i, j) < 1 .or. i > a%rows .or. j > a%cols), .true., dim=1)
        if (k > 0 .and. a%phase /= updating) then
          call complain("csput", "entry (" // decimal(i(k)) // ", " // decimal(j(k)) // ") " // &
                        "lies outside a matrix of " // decimal(a%rows) // " x " // &
                        decimal(a%cols), info)
        else
          call a%put("csput", pack(i, kept), pack(j, kept), pack(val(:nz), kept), skipped, info)
        end if
      end associate
    end block insertion
    call unlock()
  end subroutine csput_a_KK

  subroutine csput_v_KK(a, nz, ia, ja, val, imin, imax, jmin, jmax, info)
    class(mat_entries_KK), intent(inout) :: a
    integer, intent(in) :: nz, imin, imax, jmin, jmax
    class(vect_operand), intent(inout), target :: ia, ja, val
    integer, intent(out) :: info
    integer, allocatable :: rows(:), columns(:)
    type(VALUE_T), allocatable :: values(:)
    logical :: overwrites

    call lock()
    if (a%phase == updating .and. max(imin, jmin) <= 1 .and. imax >= a%rows .and. &
        jmax >= a%cols) then
      overwrites = all([a%get_fmt() == "ELG", is_device_vector(ia), is_device_vector(ja), &
                        is_device_vector(val)])
      call update_from(a, "csput", nz, ia, ja, val, &
                       merge(spry_repeats_overwrite, a%repeats(), overwrites), info)
    else
      call fetch_i("csput", ia, nz, rows, info)
      call fetch_i("csput", ja, nz, columns, info)
      call fetch_KK("csput", val, nz, values, info)
      if (info == 0) call a%csput(nz, rows, columns, values, imin, imax, jmin, jmax, info)
    end if
    call unlock()
  end subroutine csput_v_KK
  !@ end

end module psb_mat_entries_mod
