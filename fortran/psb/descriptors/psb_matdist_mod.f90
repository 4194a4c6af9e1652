!> psb_matdist, which spreads a matrix that one process holds.
module psb_matdist_mod
  use psb_base_mat_mod
  use psb_cdall_mod, only: psb_cdall, psb_parts
  use psb_desc_mod, only: psb_desc_type
  use psb_desc_tools_mod, only: psb_cdasb
  use psb_environment_mod
  use psb_mat_mod
  use psb_mat_tools_mod, only: psb_spall, psb_spasb
  use psb_mat_wrapper_mod, only: mat_wrapper
  use psb_spins_mod, only: psb_spins
  implicit none
  private
  public :: psb_matdist

  character(*), parameter :: name = "psb_matdist"

  !@ interface psb_matdist matdist_*

contains
  !@ for s d c z

  !> `a_glob` is touched on the root alone.
  subroutine matdist_KK(a_glob, a, ctxt, desc_a, info, parts, vg, vsz, inroot, fmt, mold)
    class(spmat_KK), intent(in) :: a_glob
    type(psb_KKspmat_type), intent(inout) :: a
    type(psb_ctxt_type), intent(in) :: ctxt
    type(psb_desc_type), intent(inout) :: desc_a
    integer, intent(out) :: info
    procedure(psb_parts), optional :: parts
    integer, intent(in), optional :: vg(:), vsz(:), inroot
    character(*), intent(in), optional :: fmt
    class(psb_KK_base_sparse_mat), intent(in), optional :: mold
    type(spry_mat) :: own_rows
    integer(psb_lpk_), allocatable :: ia(:), ja(:)
    type(VALUE_T), allocatable :: val(:)
    integer :: stat

    call spread_rows(a_glob, ctxt, desc_a, own_rows, info, parts, vg, vsz, inroot)
    if (info /= 0) return
    call own_rows%get_entries(ia, ja, val, stat=stat)
    call own_rows%free()
    if (.not. failed(name, stat, info)) call psb_spall(a, desc_a, info, nnz=size(val))
    if (info == 0) call psb_spins(size(val), ia, ja, val, a, desc_a, info)
    call psb_cdasb(desc_a, info)
    if (info == 0) call psb_spasb(a, desc_a, info, afmt=fmt, mold=mold)
    if (any_objects(name, ctxt, "", info)) return
  end subroutine matdist_KK
  !@ end

  subroutine spread_rows(a_glob, ctxt, desc, own_rows, info, parts, vg, vsz, inroot)
    class(mat_wrapper), intent(in) :: a_glob
    type(psb_ctxt_type), intent(in) :: ctxt
    type(psb_desc_type), intent(inout) :: desc
    type(spry_mat), intent(inout) :: own_rows
    integer, intent(out) :: info
    procedure(psb_parts), optional :: parts
    integer, intent(in), optional :: vg(:), vsz(:), inroot
    type(spry_mat) :: whole
    integer(psb_lpk_) :: sizes(2)
    integer :: iam, np, root, stat

    root = given_or(psb_root_, inroot)
    if (roots_differ(name, ctxt, root, info)) return
    if (is_no_rank(name, ctxt, "inroot", root, info)) return
    call psb_info(ctxt, iam, np)
    sizes = 0
    if (iam == root) call a_glob%get_matrix(name, whole, info)
    if (iam == root .and. info == 0) sizes = [whole%rows(), whole%cols()]
    call psb_bcast(ctxt, sizes, root)
    if (any_objects(name, ctxt, fault_in(sizes, np, present(parts), vg, vsz), info)) return

    if (present(parts) .or. present(vg)) then
      call psb_cdall(ctxt, desc, info, mg=sizes(1), parts=parts, vg=vg)
    else
      call psb_cdall(ctxt, desc, info, nl=vsz(iam + 1))
    end if
    if (info /= 0) return
    call own_rows%distribute(whole, desc%partition, root=root, stat=stat)
    if (failed(name, stat, info)) return
  end subroutine spread_rows

  function fault_in(sizes, np, has_parts, vg, vsz) result(fault)
    integer(psb_lpk_), intent(in) :: sizes(2)
    integer, intent(in) :: np
    logical, intent(in) :: has_parts
    integer, intent(in), optional :: vg(:), vsz(:)
    character(:), allocatable :: fault

    fault = ""
    if (sizes(1) /= sizes(2)) then
      fault = "a_glob is " // decimal(sizes(1)) // " x " // decimal(sizes(2)) // ", not square"
    else if (count([has_parts, present(vg), present(vsz)]) /= 1) then
      fault = "just one of parts, vg and vsz must say who owns the rows"
    else if (present(vg)) then
      if (size(vg) < sizes(1)) fault = "vg has fewer elements than a_glob has rows"
    else if (present(vsz)) then
      if (size(vsz) < np) fault = "vsz has fewer elements than there are processes"
    end if
  end function fault_in

end module psb_matdist_mod
