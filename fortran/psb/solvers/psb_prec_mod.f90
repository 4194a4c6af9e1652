!> Preconditioners. doc/psb.md is the manual.
module psb_prec_mod
  use psb_base_mod
  use psb_desc_mod, only: fail_together
  use psb_environment_mod
  use psb_mat_algebra_mod, only: is_bad_trans
  use psb_operand_mod, only: is_short, vect_parts
  use psb_prec_root_mod, only: build_from, is_collective, is_unbuilt, prec_root
  use psb_vect_mod
  implicit none
  private
  public :: psb_precinit, psb_precbld, psb_precfree, psb_sizeof

  !@ for s d c z
  !> psb_krylov calls psb_KK_apply2_vect of a type that extends this one.
  type, extends(prec_root), public :: psb_KKprec_type
  contains
    procedure :: build => build_KK, clone => clone_KK, allocate_wrk => allocate_wrk_KK
    procedure :: psb_KK_apply2_vect, psb_KK_apply1_vect, psb_KK_apply2v, psb_KK_apply1v
    generic :: apply => psb_KK_apply2_vect, psb_KK_apply1_vect, psb_KK_apply2v, psb_KK_apply1v
  end type psb_KKprec_type
  !@ end

  !@ interface psb_precbld precbld_*
  !@ interface psb_sizeof bytes_of

contains

  subroutine psb_precinit(ctxt, prec, ptype, info)
    type(psb_ctxt_type), intent(in) :: ctxt
    class(prec_root), intent(inout) :: prec
    character(*), intent(in) :: ptype
    integer, intent(out) :: info

    call prec%init(ctxt, ptype, info)
  end subroutine psb_precinit

  subroutine psb_precfree(prec, info)
    class(prec_root), intent(inout) :: prec
    integer, intent(out) :: info

    call prec%free(info)
  end subroutine psb_precfree

  function bytes_of(prec) result(bytes)
    class(prec_root), intent(in) :: prec
    integer(psb_epk_) :: bytes

    bytes = prec%sizeof()
  end function bytes_of

  !@ for s d c z
  !> It lies where `amold` says, or else where the matrix does. Its vectors and indices go with it.
  subroutine build_KK(prec, a, desc_a, info, amold, vmold, imold)
    class(psb_KKprec_type), intent(inout), target :: prec
    type(psb_KKspmat_type), intent(in), target :: a
    type(psb_desc_type), intent(in), target :: desc_a
    integer, intent(out) :: info
    class(psb_KK_base_sparse_mat), intent(in), optional :: amold
    class(psb_KK_base_vect_type), intent(in), optional :: vmold
    class(psb_i_base_vect_type), intent(in), optional :: imold
    type(psb_KKprec_type) :: plain

    call build_from(prec, same_type_as(prec, plain), a, desc_a, info, amold)
  end subroutine build_KK

  subroutine precbld_KK(a, desc_a, prec, info, amold, vmold, imold)
    class(psb_KKprec_type), intent(inout), target :: prec
    type(psb_KKspmat_type), intent(in), target :: a
    type(psb_desc_type), intent(in), target :: desc_a
    integer, intent(out) :: info
    class(psb_KK_base_sparse_mat), intent(in), optional :: amold
    class(psb_KK_base_vect_type), intent(in), optional :: vmold
    class(psb_i_base_vect_type), intent(in), optional :: imold

    call prec%build(a, desc_a, info, amold, vmold, imold)
  end subroutine precbld_KK

  subroutine clone_KK(prec, precout, info)
    class(psb_KKprec_type), intent(inout) :: prec, precout
    integer, intent(out) :: info

    if (.not. halted(info)) precout%spry_state = prec%spry_state
  end subroutine clone_KK

  !> Applying needs no more memory than the build has taken.
  subroutine allocate_wrk_KK(prec, info, vmold, desc)
    class(psb_KKprec_type), intent(inout) :: prec
    integer, intent(out) :: info
    class(psb_KK_base_vect_type), intent(in), optional :: vmold
    type(psb_desc_type), intent(in), optional :: desc

    if (halted(info)) continue
  end subroutine allocate_wrk_KK

  !> y = op(M) x, in the owned rows.
  subroutine psb_KK_apply2_vect(prec, x, y, desc_data, info, trans, work)
    class(psb_KKprec_type), intent(inout) :: prec
    type(psb_KK_vect_type), intent(inout) :: x, y
    type(psb_desc_type), intent(in) :: desc_data
    integer, intent(out) :: info
    character(1), intent(in), optional :: trans
    type(VALUE_T), intent(inout), optional, target :: work(:)

    call apply_to_vectors(prec, x, y, desc_data, trans, info)
  end subroutine psb_KK_apply2_vect

  subroutine psb_KK_apply1_vect(prec, x, desc_data, info, trans, work)
    class(psb_KKprec_type), intent(inout) :: prec
    type(psb_KK_vect_type), intent(inout) :: x
    type(psb_desc_type), intent(in) :: desc_data
    integer, intent(out) :: info
    character(1), intent(in), optional :: trans
    type(VALUE_T), intent(inout), optional, target :: work(:)
    type(psb_KK_vect_type) :: given

    call x%clone(given, info)
    if (info == 0 .or. is_collective(prec)) call prec%apply(given, x, desc_data, info, trans, work)
  end subroutine psb_KK_apply1_vect

  subroutine psb_KK_apply2v(prec, x, y, desc_data, info, trans, work)
    class(psb_KKprec_type), intent(inout) :: prec
    type(VALUE_T), intent(inout) :: x(:), y(:)
    type(psb_desc_type), intent(in) :: desc_data
    integer, intent(out) :: info
    character(1), intent(in), optional :: trans
    type(VALUE_T), intent(inout), optional, target :: work(:)
    integer :: n, op, stat

    n = desc_data%get_local_rows()
    call check_application(prec, desc_data, trans, op, info)
    if (info == 0) then
      if (is_short("prec%apply", "an array", min(size(x), size(y)), n, info)) continue
    end if
    if (gives_up(prec, desc_data, info)) return
    call prec%spry_state%inverse%multiply(x(:n), y(:n), op=op, stat=stat)
    if (failed("prec%apply", stat, info)) return
  end subroutine psb_KK_apply2v

  subroutine psb_KK_apply1v(prec, x, desc_data, info, trans)
    class(psb_KKprec_type), intent(inout) :: prec
    type(VALUE_T), intent(inout) :: x(:)
    type(psb_desc_type), intent(in) :: desc_data
    integer, intent(out) :: info
    character(1), intent(in), optional :: trans
    type(VALUE_T), allocatable :: given(:)

    allocate (given, source=x)
    call prec%apply(given, x, desc_data, info, trans)
  end subroutine psb_KK_apply1v
  !@ end

  subroutine apply_to_vectors(prec, x, y, desc, trans, info)
    class(prec_root), intent(in) :: prec
    class(vect_wrapper), intent(inout), target :: x, y
    type(psb_desc_type), intent(in) :: desc
    character(*), intent(in), optional :: trans
    integer, intent(out) :: info
    character(*), parameter :: name = "prec%apply"
    type(vect_parts), pointer :: of_x, of_y
    type(spry_vec), pointer :: from, to
    logical :: on_device
    integer :: op, stat

    ! The host scales a host vector in less time than it takes to move it.
    on_device = .not. prec%spry_state%is_on_host .and. &
                all(prec%spry_state%built%ptype /= ["NONE", "DIAG"])
    call check_application(prec, desc, trans, op, info)
    if (info == 0) of_x => x%parts(name, desc%get_local_rows(), info, reads_only=.true.)
    if (info == 0) of_y => y%parts(name, desc%get_local_rows(), info)
    if (info == 0) from => of_x%stage(name, of_x%owned, on_device, info)
    if (info == 0) to => of_y%stage(name, of_y%owned, on_device, info)
    if (gives_up(prec, desc, info)) return
    call prec%spry_state%inverse%multiply(from, to, op=op, stat=stat)
    if (.not. failed(name, stat, info)) call of_y%unstage(name, to, info)
  end subroutine apply_to_vectors

  subroutine check_application(prec, desc, trans, op, info)
    class(prec_root), intent(in) :: prec
    type(psb_desc_type), intent(in) :: desc
    character(*), intent(in), optional :: trans
    integer, intent(out) :: op, info

    if (is_unbuilt("prec%apply", prec, desc, info)) return
    if (is_bad_trans("prec%apply", trans, op, info)) return
  end subroutine check_application

  !> A rank must not leave the others waiting in a cycle.
  logical function gives_up(prec, desc, info)
    class(prec_root), intent(in) :: prec
    type(psb_desc_type), intent(in) :: desc
    integer, intent(inout) :: info

    gives_up = info /= 0
    if (is_collective(prec)) gives_up = fail_together("prec%apply", desc, info)
  end function gives_up

end module psb_prec_mod
