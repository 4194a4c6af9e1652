!> psb_spins: entries with global indices go into the local matrix, or wait in its outbox.
module psb_spins_mod
  use psb_desc_mod, only: find_columns, find_entries, find_rows, lacks_halo, lacks_rows, &
                          needs_no_translation, psb_desc_type
  use psb_environment_mod
  use psb_listed_mat_mod, only: expand_rows
  use psb_mat_entries_mod, only: fetch_l, is_closed, lacks_items, narrowed, note_skipped, &
                                 update_from
  use psb_mat_facts_mod, only: mat_facts
  use psb_mat_mod
  use psb_mat_state_mod, only: mat_state
  use psb_mat_wrapper_mod, only: is_missing, is_unassembled, mat_wrapper
  use psb_vect_mod
  !@ for s d c z i
  use psb_mat_entries_mod, only: fetch_KK
  !@ end
  implicit none
  private
  public :: psb_spins, is_misfit, check_matrix

  !@ interface psb_spins insert_triplets_* insert_rows_* insert_vectors_* insert_between_*

  logical :: warned_of_range = .false., warned_of_owner = .false.

contains

  !> Complains unless the matrix has the descriptor's rows and no more than its columns.
  logical function is_misfit(name, a, desc, info)
    character(*), intent(in) :: name
    class(mat_facts), intent(in) :: a
    type(psb_desc_type), intent(in) :: desc
    integer, intent(inout) :: info

    if (a%rows /= desc%get_local_rows() .or. a%cols < a%rows .or. &
        a%cols > desc%get_local_cols()) then
      call complain(name, "the matrix is " // decimal(a%rows) // " x " // decimal(a%cols) // &
                    ", but the descriptor has " // decimal(desc%get_local_rows()) // &
                    " rows and " // decimal(desc%get_local_cols()) // " columns", info, &
                    psb_err_invalid_mat_state_)
    end if
    is_misfit = info /= 0
  end function is_misfit

  !> Begins a call that needs an assembled matrix, which fits an assembled descriptor.
  subroutine check_matrix(name, a, desc, info)
    character(*), intent(in) :: name
    class(mat_wrapper), intent(in), target :: a
    type(psb_desc_type), intent(in) :: desc
    integer, intent(out) :: info
    class(mat_state), pointer :: storage

    if (lacks_halo(name, desc, info)) return
    if (is_unassembled(name, a, info)) return
    storage => a%storage()
    if (is_misfit(name, storage, desc, info)) return
  end subroutine check_matrix

  logical function cannot_insert(a, desc, is_local, info)
    class(mat_wrapper), intent(in), target :: a
    type(psb_desc_type), intent(in) :: desc
    logical, intent(in) :: is_local
    integer, intent(out) :: info
    class(mat_state), pointer :: storage

    cannot_insert = .true.
    if (lacks_rows("psb_spins", desc, info)) return
    if (is_local) then
      if (lacks_halo("psb_spins", desc, info)) return
    end if
    if (is_missing("psb_spins", a, info)) return
    storage => a%storage()
    if (is_closed("psb_spins", storage, info)) return
    cannot_insert = is_misfit("psb_spins", storage, desc, info)
  end function cannot_insert

  function entry_name(i, j)
    integer(psb_lpk_), intent(in) :: i, j
    character(:), allocatable :: entry_name

    entry_name = "entry (" // decimal(i) // ", " // decimal(j) // ")"
  end function entry_name

  !> Settles what becomes of the entries that have no local place: each is sent, dropped or refused.
  subroutine sort_out(sizes, ia, ja, rows, columns, sends, is_update, is_sent, info)
    integer(psb_lpk_), intent(in) :: sizes(2), ia(:), ja(:)
    integer, intent(in) :: rows(:), columns(:)
    logical, intent(in) :: sends, is_update
    logical, allocatable, intent(out) :: is_sent(:)
    integer, intent(out) :: info
    integer :: k

    info = 0
    allocate (is_sent(size(ia)), source=.false.)
    do k = 1, size(ia)
      if (columns(k) > 0) cycle
      if (min(ia(k), ja(k)) < 1 .or. any([ia(k), ja(k)] > sizes)) then
        call drop("lies outside the matrix", warned_of_range)
      else if (sends) then
        is_sent(k) = .true.
      else if (rows(k) < 1) then
        call drop("is in a row that belongs to another process", warned_of_owner)
      else if (is_update) then
        call note_skipped("psb_spins", 1_int64, info)
      else
        call complain("psb_spins", entry_name(ia(k), ja(k)) // " is in a column that the " // &
                      "assembled descriptor lacks; insert it before psb_cdasb, or use " // &
                      "psb_matbld_remote_", info, psb_err_invalid_cd_state_)
      end if
      if (info /= 0) return
    end do
  contains
    subroutine drop(cause, has_warned)
      character(*), intent(in) :: cause
      logical, intent(inout) :: has_warned

      if (.not. is_news(has_warned)) return
      call tolerate("psb_spins", entry_name(ia(k), ja(k)) // " " // cause // &
                    ", and is not inserted", has_warned, info)
    end subroutine drop
  end subroutine sort_out

  !@ for s d c z i
  !> The arrays have explicit shapes, so that only those with gaps are copied.
  subroutine insert_global_KK(nz, ia, ja, val, a, desc, rebuild, info)
    integer, intent(in) :: nz
    integer(psb_lpk_), intent(in) :: ia(nz), ja(nz)
    type(VALUE_T), intent(in) :: val(nz)
    type(psb_KKspmat_type), intent(inout) :: a
    type(psb_desc_type), intent(inout) :: desc
    logical, intent(in) :: rebuild
    integer, intent(out) :: info
    integer, allocatable :: places(:, :)
    logical, allocatable :: is_sent(:)
    logical :: is_update
    integer(int64) :: skipped
    integer :: stat

    is_update = a%a%is_upd()
    allocate (places(nz, 2))
    associate (rows => places(:, 1), columns => places(:, 2))
      call find_entries(desc, ia, ja, rows, columns, desc%is_bld() .and. .not. is_update, stat)
      if (failed("psb_spins", stat, info)) return
      if (.not. is_update) a%a%cols = desc%get_local_cols()
      if (all(columns > 0)) then
        call a%a%put("psb_spins", places(:, 1), places(:, 2), val, skipped, info)
      else
        call sort_out(spread(desc%last_index, 1, 2), ia, ja, rows, columns, allocated(a%outbox), &
                      is_update, is_sent, info)
        if (info /= 0) return
        call a%a%put("psb_spins", pack(rows, columns > 0), pack(columns, columns > 0), &
                     pack(val, columns > 0), skipped, info)
        if (info == 0 .and. allocated(a%outbox)) then
          call a%outbox%post(pack(ia, is_sent), pack(val, is_sent), info, pack(ja, is_sent))
        end if
      end if
    end associate
    if (rebuild .and. skipped > 0 .and. info == 0) then
      call complain("psb_spins", "an update cannot add to the pattern, even with rebuild", info)
    end if
  end subroutine insert_global_KK

  subroutine insert_triplets_KK(nz, ia, ja, val, a, desc_a, info, rebuild, local)
    integer, intent(in) :: nz
    integer(psb_lpk_), intent(in) :: ia(:), ja(:)
    type(VALUE_T), intent(in) :: val(:)
    type(psb_KKspmat_type), intent(inout) :: a
    type(psb_desc_type), intent(inout) :: desc_a
    integer, intent(out) :: info
    logical, intent(in), optional :: rebuild, local
    integer(psb_lpk_), allocatable :: rows(:), columns(:)

    call lock()
    insertion: block
      if (cannot_insert(a, desc_a, is_set(local), info)) exit insertion
      if (lacks_items("psb_spins", nz, size(ia), size(ja), size(val), info)) exit insertion
      if (is_set(local)) then
        allocate (rows(nz), columns(nz))
        call desc_a%l2g(narrowed(ia(:nz)), rows, info)
        call desc_a%l2g(narrowed(ja(:nz)), columns, info)
        call insert_global_KK(nz, rows, columns, val(:nz), a, desc_a, is_set(rebuild), info)
      else
        call insert_global_KK(nz, ia(:nz), ja(:nz), val(:nz), a, desc_a, is_set(rebuild), info)
      end if
    end block insertion
    call unlock()
  end subroutine insert_triplets_KK

  subroutine insert_rows_KK(nr, irw, irp, ja, val, a, desc_a, info, rebuild, local)
    integer, intent(in) :: nr, irp(:)
    integer(psb_lpk_), intent(in) :: irw, ja(:)
    type(VALUE_T), intent(in) :: val(:)
    type(psb_KKspmat_type), intent(inout) :: a
    type(psb_desc_type), intent(inout) :: desc_a
    integer, intent(out) :: info
    logical, intent(in), optional :: rebuild, local
    integer, allocatable :: rows(:)

    call lock()
    call expand_rows("psb_spins", irp, nr, min(size(ja), size(val)), rows, info)
    if (info == 0) call insert_triplets_KK(size(rows), irw - 1 + rows, ja(irp(1):), val(irp(1):), &
                                           a, desc_a, info, rebuild, local)
    call unlock()
  end subroutine insert_rows_KK

  !> One descriptor numbers the rows, and another the columns.
  subroutine insert_between_KK(nz, ia, ja, val, a, desc_ar, desc_ac, info)
    integer, intent(in) :: nz
    integer(psb_lpk_), intent(in) :: ia(:), ja(:)
    type(VALUE_T), intent(in) :: val(:)
    type(psb_KKspmat_type), intent(inout) :: a
    type(psb_desc_type), intent(in) :: desc_ar
    type(psb_desc_type), intent(inout) :: desc_ac
    integer, intent(out) :: info
    integer, allocatable :: rows(:), columns(:)
    logical, allocatable :: is_sent(:)
    integer(int64) :: skipped
    integer :: stat

    call lock()
    insertion: block
      if (lacks_rows("psb_spins", desc_ar, info)) exit insertion
      if (lacks_rows("psb_spins", desc_ac, info)) exit insertion
      if (is_missing("psb_spins", a, info)) exit insertion
      if (is_closed("psb_spins", a%a, info)) exit insertion
      if (lacks_items("psb_spins", nz, size(ia), size(ja), size(val), info)) exit insertion
      if (allocated(a%outbox)) then
        call complain("psb_spins", "two descriptors do not go with psb_matbld_remote_", info)
        exit insertion
      end if
      allocate (rows(nz), columns(nz))
      call find_rows(desc_ar, ia(:nz), rows)
      call find_columns(desc_ac, merge(ja(:nz), 0_psb_lpk_, rows > 0), columns, &
                        desc_ac%is_bld() .and. .not. a%a%is_upd(), stat)
      if (failed("psb_spins", stat, info)) exit insertion
      if (.not. a%a%is_upd()) a%a%cols = desc_ac%get_local_cols()
      call sort_out([desc_ar%last_index, desc_ac%last_index], ia(:nz), ja(:nz), rows, columns, &
                    .false., a%a%is_upd(), is_sent, info)
      if (info == 0) call a%a%put("psb_spins", pack(rows, columns > 0), &
                                  pack(columns, columns > 0), pack(val(:nz), columns > 0), &
                                  skipped, info)
    end block insertion
    call unlock()
  end subroutine insert_between_KK

  !> An update stays on the device if its indices need no translation and no checks.
  subroutine insert_vectors_KK(nz, ia, ja, val, a, desc_a, info, rebuild, local)
    integer, intent(in) :: nz
    type(psb_l_vect_type), intent(inout), target :: ia, ja
    type(psb_KK_vect_type), intent(inout), target :: val
    type(psb_KKspmat_type), intent(inout) :: a
    type(psb_desc_type), intent(inout) :: desc_a
    integer, intent(out) :: info
    logical, intent(in), optional :: rebuild, local
    integer(psb_lpk_), allocatable :: rows(:), columns(:)
    type(VALUE_T), allocatable :: values(:)
    logical :: are_local, needs_checks

    call lock()
    if (.not. cannot_insert(a, desc_a, is_set(local), info)) then
      are_local = is_set(local) .or. needs_no_translation(desc_a)
      needs_checks = any([is_strict(), is_set(rebuild), allocated(a%outbox)])
      if (a%a%is_upd() .and. are_local .and. .not. needs_checks) then
        call update_from(a%a, "psb_spins", nz, ia, ja, val, a%a%repeats(), info)
      else
        call fetch_l("psb_spins", ia, nz, rows, info)
        call fetch_l("psb_spins", ja, nz, columns, info)
        call fetch_KK("psb_spins", val, nz, values, info)
        if (info == 0) call psb_spins(nz, rows, columns, values, a, desc_a, info, rebuild, local)
      end if
    end if
    call unlock()
  end subroutine insert_vectors_KK
  !@ end

end module psb_spins_mod
