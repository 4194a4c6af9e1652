!> psb_spall, psb_spasb, psb_sprn and psb_spfree, and psb_gather of a matrix.
module psb_mat_tools_mod
  use psb_base_mat_mod
  use psb_desc_mod, only: assemble_halo, fail_together, find_entries, lacks_halo, lacks_rows, &
                          psb_desc_type
  use psb_environment_mod
  use psb_mat_entries_mod, only: usual_room
  use psb_mat_facts_mod, only: assembled, is_bad_dupl
  use psb_mat_holder_mod, only: assembly_code
  use psb_mat_mod
  use psb_mat_state_mod, only: mat_state
  use psb_mat_storage_mod, only: begin_update
  use psb_mat_wrapper_mod, only: is_missing, mat_wrapper
  use psb_spins_mod, only: check_matrix, is_misfit
  implicit none
  private
  public :: psb_spall, psb_spasb, psb_sprn, psb_spfree, psb_gather

  !@ for NAME in spall spasb spfree gather
  !@ interface psb_NAME NAME_*
  !@ end

contains

  !> A matrix that is being built, and has no entries yet, stays as it is.
  subroutine psb_sprn(a, desc_a, info, clear)
    class(mat_wrapper), intent(inout), target :: a
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    logical, intent(in), optional :: clear
    class(mat_state), pointer :: storage

    if (lacks_rows("psb_sprn", desc_a, info)) return
    if (is_missing("psb_sprn", a, info)) return
    storage => a%storage()
    if (.not. storage%is_bld()) then
      call begin_update(storage, "psb_sprn", info, clear)
    else if (storage%get_nzeros() > 0) then
      call complain("psb_sprn", "the matrix has not been through psb_spasb", info, &
                    psb_err_invalid_mat_state_)
    end if
  end subroutine psb_sprn

  subroutine check_assembly(a, desc, info)
    class(mat_wrapper), intent(in), target :: a
    type(psb_desc_type), intent(in) :: desc
    integer, intent(out) :: info
    class(mat_state), pointer :: storage

    if (lacks_halo("psb_spasb", desc, info)) return
    if (is_missing("psb_spasb", a, info)) return
    storage => a%storage()
    if (is_misfit("psb_spasb", storage, desc, info)) return
    if (storage%phase == assembled) then
      call complain("psb_spasb", "the matrix is assembled already; convert it with cscnv", info, &
                    psb_err_invalid_mat_state_)
    end if
  end subroutine check_assembly

  !@ for s d c z i
  subroutine spall_KK(a, desc_a, info, nnz, dupl, bldmode)
    type(psb_KKspmat_type), intent(inout) :: a
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    integer, intent(in), optional :: nnz, dupl, bldmode
    integer :: mode

    if (lacks_rows("psb_spall", desc_a, info)) return
    if (is_bad_dupl("psb_spall", dupl, info)) return
    mode = given_or(psb_matbld_noremote_, bldmode)
    if (mode /= psb_matbld_noremote_ .and. mode /= psb_matbld_remote_) then
      call complain("psb_spall", "bldmode is " // decimal(mode) // ", which is neither " // &
                    "psb_matbld_noremote_ nor psb_matbld_remote_", info)
      return
    end if
    call a%allocate(desc_a%get_local_rows(), desc_a%get_local_cols(), info, &
                    given_or(usual_room(desc_a%get_local_rows()), nnz))
    if (info /= 0) return
    if (present(dupl)) a%a%dupl = dupl
    if (mode == psb_matbld_remote_ .and. desc_a%is_spread) allocate (a%outbox)
  end subroutine spall_KK

  !> Collective. The outboxes go into a distributed matrix, from which each rank reads its rows.
  subroutine deliver_KK(a, desc, info)
    type(psb_KKspmat_type), intent(inout) :: a
    type(psb_desc_type), intent(inout) :: desc
    integer, intent(out) :: info
    type(spry_mat) :: courier
    integer(psb_lpk_), allocatable :: ia(:), ja(:)
    type(VALUE_T), allocatable :: values(:)
    integer, allocatable :: rows(:), columns(:)
    integer(int64) :: skipped
    integer :: stat

    call courier%create(desc%partition, type=VALUE_TAG, format=spry_csr, stat=stat)
    if (failed("psb_spasb", stat, info)) return
    associate (n => a%outbox%count, box => a%outbox)
      if (n > 0) call courier%insert(box%rows(:n), box%columns(:n), box%values(:n), stat=stat)
    end associate
    if (failed("psb_spasb", stat, info)) continue
    if (fail_together("psb_spasb", desc, info)) return
    call courier%assemble(a%a%repeats(), stat=stat)
    if (failed("psb_spasb", stat, info, assembly_code(a%a))) return
    call courier%get_entries(ia, ja, values, stat=stat)
    if (stat == 0) then
      allocate (rows(size(ia)), columns(size(ia)))
      call find_entries(desc, ia, ja, rows, columns, .not. a%a%is_upd(), stat)
    end if
    if (failed("psb_spasb", stat, info)) continue
    if (fail_together("psb_spasb", desc, info)) return
    if (.not. a%a%is_upd()) then
      call assemble_halo("psb_spasb", desc, info)
      a%a%cols = desc%get_local_cols()
    end if
    if (info == 0) call a%a%put("psb_spasb", rows, columns, values, skipped, info)
    if (info == 0) a%outbox%count = 0
  end subroutine deliver_KK

  !> Only under psb_matbld_remote_ is it collective.
  subroutine spasb_KK(a, desc_a, info, afmt, upd, mold, bld_and)
    type(psb_KKspmat_type), intent(inout) :: a
    type(psb_desc_type), intent(inout) :: desc_a
    integer, intent(out) :: info
    character(*), intent(in), optional :: afmt
    integer, intent(in), optional :: upd
    class(psb_KK_base_sparse_mat), intent(in), optional :: mold
    logical, intent(in), optional :: bld_and

    call check_assembly(a, desc_a, info)
    if (allocated(a%outbox) .and. desc_a%is_spread) then
      if (.not. fail_together("psb_spasb", desc_a, info)) call deliver_KK(a, desc_a, info)
    end if
    if (info /= 0) return
    if (.not. a%a%is_upd()) a%a%cols = desc_a%get_local_cols()
    call a%convert("psb_spasb", info, afmt, mold)
  end subroutine spasb_KK

  !> The descriptor may have been freed first.
  subroutine spfree_KK(a, desc_a, info)
    type(psb_KKspmat_type), intent(inout) :: a
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info

    info = 0
    call a%free()
  end subroutine spfree_KK

  !> Collective. Without a root, every rank gets the whole. No entry is on two, so `dupl` is idle.
  subroutine gather_KK(globa, loca, desc_a, info, root, dupl, keepnum, keeploc)
    class(spmat_KK), intent(inout) :: globa
    type(psb_KKspmat_type), intent(inout) :: loca
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    integer, intent(in), optional :: root, dupl
    logical, intent(in), optional :: keepnum, keeploc
    type(spry_mat) :: whole

    call collect(loca, desc_a, given_or(-1, root), given_or(.true., keepnum), whole, info)
    if (info /= 0) return
    if (.not. given_or(.true., keeploc)) call loca%free()
    if (whole%exists()) call globa%set_matrix("psb_gather", whole, info, "COO")
  end subroutine gather_KK
  !@ end

  subroutine collect(a, desc, root, keeps_numbers, whole, info)
    class(mat_wrapper), intent(in), target :: a
    type(psb_desc_type), intent(in) :: desc
    integer, intent(in) :: root
    logical, intent(in) :: keeps_numbers
    type(spry_mat), intent(inout) :: whole
    integer, intent(out) :: info
    character(*), parameter :: name = "psb_gather"
    type(spry_mat) :: own, system, nothing
    character(:), allocatable :: cause
    integer :: iam, np, rank, stat

    if (.not. (desc%is_bld() .or. desc%is_asb())) then
      if (lacks_rows(name, desc, info)) return
    end if
    if (roots_differ(name, desc%get_context(), root, info)) return
    call psb_info(desc%get_context(), iam, np)
    call check_matrix(name, a, desc, info)
    if (info == 0) call a%get_matrix(name, own, info)
    cause = ""
    if (root < -1 .or. root >= np) cause = "root is " // decimal(root) // ", which is no rank"
    if (.not. keeps_numbers) cause = "only the global numbering is supported, so leave out keepnum"
    if (desc%last_index > desc%get_global_rows()) cause = "the descriptor's indices have gaps"
    if (any_objects(name, desc%get_context(), cause, info)) return
    stat = 0
    if (desc%is_spread) then
      call system%from_local(own, desc%halo, stat=stat)
      do rank = max(root, 0), merge(np - 1, root, root == -1)
        if (stat == 0 .and. rank == iam) call system%collect(whole, rank, stat=stat)
        if (stat == 0 .and. rank /= iam) call system%collect(nothing, rank, stat=stat)
      end do
    else if (any(root == [iam, -1])) then
      call own%clone(whole, stat=stat)
    end if
    if (failed(name, stat, info)) return
  end subroutine collect

end module psb_mat_tools_mod
