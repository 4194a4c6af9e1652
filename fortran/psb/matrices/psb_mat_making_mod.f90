!> A wrapper's storage: making it, converting it, and moving it in and out.
module psb_mat_making_mod
  use psb_base_mat_mod
  use psb_environment_mod
  use psb_mat_facts_mod, only: assembled, is_bad_dupl, mat_facts
  use psb_mat_holder_mod, only: is_device_type
  use psb_mat_state_mod, only: mat_state
  use psb_mat_storage_mod, only: move, start, take
  use psb_mat_wrapper_mod, only: is_missing
  use psb_remote_mod
  !@ for s d c z i
  use psb_format_mod, only: psb_KK_csc_sparse_mat
  use psb_listed_mat_mod, only: psb_KK_coo_sparse_mat, psb_KK_csr_sparse_mat
  use psb_mat_operations_mod, only: wrapper_KK
  !@ end
  implicit none
  private
  public :: psb_set_mat_default

  !@ for s d c z i
  type, abstract, extends(wrapper_KK), public :: mat_making_KK
    class(psb_KK_base_sparse_mat), allocatable :: a
    type(outbox_KK), allocatable :: outbox !< Allocated under psb_matbld_remote_.
  contains
    procedure :: storage => storage_KK, free => free_KK, clone => clone_KK
    procedure :: move_alloc => hand_over_KK
    procedure :: cp_from => cp_from_KK, mv_from => mv_from_KK, mv_to => mv_to_KK
    procedure :: set_matrix => set_matrix_KK, convert => convert_KK
    !@ generic allocate allocate_KK
    !@ generic cscnv cscnv_copy_KK
  end type mat_making_KK
  !@ end

contains

  !> No conversion looks at the default, so there is nothing to keep.
  subroutine psb_set_mat_default(mold)
    class(mat_facts), intent(in) :: mold
  end subroutine psb_set_mat_default

  !@ for s d c z i
  function storage_KK(a) result(storage)
    class(mat_making_KK), intent(in), target :: a
    class(mat_state), pointer :: storage

    storage => null()
    if (allocated(a%a)) storage => a%a
  end function storage_KK

  subroutine free_KK(a)
    class(mat_making_KK), intent(inout) :: a

    if (allocated(a%a)) deallocate (a%a)
    if (allocated(a%outbox)) deallocate (a%outbox)
  end subroutine free_KK

  !> Begins a call, as `halted` does. Without a mold the storage may use the device.
  subroutine make_storage_KK(name, default, made, info, type, mold)
    character(*), intent(in) :: name, default
    class(psb_KK_base_sparse_mat), allocatable, intent(out) :: made
    integer, intent(out) :: info
    character(*), intent(in), optional :: type
    class(psb_KK_base_sparse_mat), intent(in), optional :: mold
    character(:), allocatable :: chosen

    if (halted(info)) return
    chosen = default
    if (present(type)) chosen = trim(type)
    if (present(mold) .and. present(type)) then
      call complain(name, "give the format by its name or by a mold, not both", info)
    else if (present(mold)) then
      call mold%mold(made, info)
    !@ for FMT in CSR COO CSC
    else if (upper_case(chosen) == "FMT") then
      allocate (psb_KK_FMT_sparse_mat :: made)
    !@ end
    else
      call complain(name, "the format '" // chosen // "' is none of CSR, COO and CSC; the " // &
                    "others need a mold", info, psb_err_format_unknown_)
    end if
    if (info /= 0) return
    made%roams = made%roams .or. .not. present(mold)
    made%offers_arrays = .false.
  end subroutine make_storage_KK

  subroutine install_KK(made, a)
    class(psb_KK_base_sparse_mat), allocatable, intent(inout) :: made
    class(mat_making_KK), intent(inout) :: a

    call a%free()
    call move_alloc(made, a%a)
  end subroutine install_KK

  subroutine allocate_KK(a, nr, nc, info, nz, type, mold)
    class(mat_making_KK), intent(inout) :: a
    integer, intent(in) :: nr, nc
    integer, intent(out) :: info
    integer, intent(in), optional :: nz
    character(*), intent(in), optional :: type
    class(psb_KK_base_sparse_mat), intent(in), optional :: mold
    class(psb_KK_base_sparse_mat), allocatable :: made

    call make_storage_KK("allocate", "COO", made, info, type, mold)
    if (info == 0) call start(made, "allocate", nr, nc, info, nz)
    if (info == 0) call install_KK(made, a)
  end subroutine allocate_KK

  !> For the other psb modules: gives a an assembled Spry matrix that nothing else will use.
  subroutine set_matrix_KK(a, name, matrix, info, type, mold)
    class(mat_making_KK), intent(inout) :: a
    character(*), intent(in) :: name
    type(spry_mat), intent(in) :: matrix
    integer, intent(out) :: info
    character(*), intent(in), optional :: type
    class(psb_KK_base_sparse_mat), intent(in), optional :: mold
    class(psb_KK_base_sparse_mat), allocatable :: made

    call make_storage_KK(name, "CSR", made, info, type, mold)
    if (info == 0) call take(made, name, matrix, mat_facts(), info)
    if (info == 0) call install_KK(made, a)
  end subroutine set_matrix_KK

  !> Begins a call that needs all of a's entries.
  logical function is_partial_KK(name, a, info) result(is_partial)
    character(*), intent(in) :: name
    class(mat_making_KK), intent(in) :: a
    integer, intent(out) :: info

    if (.not. is_missing(name, a, info) .and. allocated(a%outbox)) then
      if (a%outbox%count > 0) call complain(name, "entries wait to go to other processes; " // &
                                            "call psb_spasb", info, psb_err_invalid_mat_state_)
    end if
    is_partial = info /= 0
  end function is_partial_KK

  !> For the other psb modules: cscnv in place.
  subroutine convert_KK(a, name, info, type, mold, dupl)
    class(mat_making_KK), intent(inout) :: a
    character(*), intent(in) :: name
    integer, intent(out) :: info
    character(*), intent(in), optional :: type
    class(psb_KK_base_sparse_mat), intent(in), optional :: mold
    integer, intent(in), optional :: dupl
    class(psb_KK_base_sparse_mat), allocatable :: made

    if (is_partial_KK(name, a, info)) return
    if (is_bad_dupl(name, dupl, info)) return
    call make_storage_KK(name, "CSR", made, info, type, mold)
    if (info /= 0) return
    if (present(dupl)) a%a%dupl = dupl
    call move(name, a%a, made, info)
    if (info /= 0) return
    made%phase = assembled
    deallocate (a%a)
    call move_alloc(made, a%a)
  end subroutine convert_KK

  subroutine cscnv_copy_KK(a, b, info, type, mold, upd, dupl)
    class(mat_making_KK), intent(in) :: a
    class(mat_making_KK), intent(inout) :: b
    integer, intent(out) :: info
    character(*), intent(in), optional :: type
    class(psb_KK_base_sparse_mat), intent(in), optional :: mold
    integer, intent(in), optional :: upd, dupl
    class(psb_KK_base_sparse_mat), allocatable :: made, copy

    if (is_partial_KK("cscnv", a, info)) return
    if (is_bad_dupl("cscnv", dupl, info)) return
    call make_storage_KK("cscnv", "CSR", made, info, type, mold)
    if (info /= 0) return
    if (present(dupl)) then
      call a%a%clone(copy, info)
      if (info == 0) copy%dupl = dupl
      if (info == 0) call move("cscnv", copy, made, info)
    else
      call made%cp_from_fmt(a%a, info)
    end if
    if (info /= 0) return
    made%phase = assembled
    call install_KK(made, b)
    if (allocated(a%outbox)) allocate (b%outbox)
  end subroutine cscnv_copy_KK

  subroutine clone_KK(a, b, info)
    class(mat_making_KK), intent(in) :: a
    class(mat_making_KK), intent(inout) :: b
    integer, intent(out) :: info
    class(psb_KK_base_sparse_mat), allocatable :: made
    type(outbox_KK), allocatable :: outbox

    info = 0
    if (allocated(a%a)) call a%a%clone(made, info)
    if (info /= 0) return
    if (allocated(a%outbox)) allocate (outbox, source=a%outbox)
    call install_KK(made, b)
    call move_alloc(outbox, b%outbox)
  end subroutine clone_KK

  subroutine hand_over_KK(a, b, info)
    class(mat_making_KK), intent(inout) :: a, b
    integer, intent(out) :: info

    info = 0
    call install_KK(a%a, b)
    call move_alloc(a%outbox, b%outbox)
  end subroutine hand_over_KK

  !@ for HOW in cp mv
  !> The storage has b's type. A host type may use the device, since it was not given as a mold.
  subroutine HOW_from_KK(a, b)
    class(mat_making_KK), intent(inout) :: a
    !@ if cp
    class(psb_KK_base_sparse_mat), intent(in) :: b
    !@ else
    class(psb_KK_base_sparse_mat), intent(inout) :: b
    !@ end
    class(psb_KK_base_sparse_mat), allocatable :: made
    integer :: info

    call make_storage_KK("HOW_from", "", made, info, mold=b)
    if (info /= 0) return
    made%roams = .not. is_device_type(made)
    call made%HOW_from_fmt(b, info)
    if (info == 0) call install_KK(made, a)
  end subroutine HOW_from_KK
  !@ end

  subroutine mv_to_KK(a, b)
    class(mat_making_KK), intent(inout) :: a
    class(psb_KK_base_sparse_mat), intent(inout) :: b
    integer :: info

    if (is_partial_KK("mv_to", a, info)) return
    call move("mv_to", a%a, b, info)
    if (info == 0) call a%free()
  end subroutine mv_to_KK
  !@ end

end module psb_mat_making_mod
