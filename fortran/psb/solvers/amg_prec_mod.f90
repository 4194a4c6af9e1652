!> AMG4PSBLAS's preconditioners, which are psb_prec_mod's with a few more calls. doc/psb.md is the
!> manual.
module amg_prec_mod
  use psb_base_mod
  use psb_environment_mod
  use psb_mat_holder_mod, only: is_device_type, mat_holder
  use psb_mat_wrapper_mod, only: mat_wrapper
  use psb_prec_mod, only: amg_precbld => psb_precbld, amg_precfree => psb_precfree, &
                          amg_precinit => psb_precinit
  use psb_prec_root_mod, only: build_from, prec_root
  use spry_c, only: spry_fortran_mat_version
  !@ for s d c z
  use psb_prec_mod, only: psb_KKprec_type
  !@ end
  implicit none
  private
  public :: amg_precinit, amg_precbld, amg_precfree

  character(*), parameter, public :: amg_version_string_ = "1.1.0"
  integer, parameter :: usual_max_levs = 20
  logical :: warned_of_dump = .false.

  !> Programs count these, and may look no further.
  type :: level
  end type level

  !@ for s d c z
  type, extends(psb_KKprec_type), public :: amg_KKprec_type
    type(level), allocatable :: precv(:)
    !> From hierarchy_build until the next build: the mark of its matrix.
    integer(int64), private :: source(2) = 0
  contains
    !@ for NAME in init free build clone hierarchy_build smoothers_build get_nlevs memory_use dump
    procedure :: NAME => NAME_KK
    !@ end
  end type amg_KKprec_type
  !@ end

contains

  !> Tells a matrix from others, and from itself with other values.
  function mark_of(a) result(mark)
    class(mat_wrapper), intent(in) :: a
    integer(int64) :: mark(2)
    type(spry_mat) :: matrix
    integer :: info

    mark = -1
    if (.not. a%is_asb()) return
    call a%get_matrix("prec%build", matrix, info)
    if (info /= 0) return
    mark = [transfer(matrix%c_handle(), mark(1)), spry_fortran_mat_version(matrix%c_handle())]
  end function mark_of

  !> A host type only names a format for the levels, which Spry chooses itself.
  logical function asks_for_device(amold)
    class(mat_holder), intent(in), optional :: amold

    asks_for_device = present(amold)
    if (asks_for_device) asks_for_device = is_device_type(amold)
  end function asks_for_device

  integer function rank_in(prec) result(iam)
    class(prec_root), intent(in) :: prec
    integer :: np

    call psb_info(prec%spry_state%ctxt, iam, np)
  end function rank_in

  !@ for s d c z
  subroutine init_KK(prec, ctxt, ptype, info)
    class(amg_KKprec_type), intent(inout) :: prec
    type(psb_ctxt_type), intent(in) :: ctxt
    character(*), intent(in) :: ptype
    integer, intent(out) :: info

    call prec%psb_KKprec_type%init(ctxt, ptype, info)
    if (info /= 0) return
    prec%spry_state%choice%is_lenient = .false.
    call count_levels_KK(prec, merge(usual_max_levs, 1, prec%spry_state%choice%ptype == "AMG"))
  end subroutine init_KK

  subroutine count_levels_KK(prec, levels)
    class(amg_KKprec_type), intent(inout) :: prec
    integer, intent(in) :: levels

    prec%source = 0
    if (allocated(prec%precv)) deallocate (prec%precv)
    if (levels > 0) allocate (prec%precv(levels))
  end subroutine count_levels_KK

  subroutine free_KK(prec, info)
    class(amg_KKprec_type), intent(inout) :: prec
    integer, intent(out) :: info

    call prec%psb_KKprec_type%free(info)
    call count_levels_KK(prec, 0)
  end subroutine free_KK

  subroutine clone_KK(prec, precout, info)
    class(amg_KKprec_type), intent(inout) :: prec
    class(psb_KKprec_type), intent(inout) :: precout
    integer, intent(out) :: info

    call prec%psb_KKprec_type%clone(precout, info)
    select type (precout)
    class is (amg_KKprec_type)
      if (info == 0) call count_levels_KK(precout, prec%get_nlevs())
    end select
  end subroutine clone_KK

  integer function get_nlevs_KK(prec) result(levels)
    class(amg_KKprec_type), intent(in) :: prec

    levels = 0
    if (allocated(prec%precv)) levels = size(prec%precv)
  end function get_nlevs_KK

  !> Spry sets up the smoothers with the levels, so this does all the work.
  subroutine hierarchy_build_KK(prec, a, desc_a, info)
    class(amg_KKprec_type), intent(inout), target :: prec
    type(psb_KKspmat_type), intent(in), target :: a
    type(psb_desc_type), intent(in), target :: desc_a
    integer, intent(out) :: info

    if (all(prec%spry_state%choice%ptype /= ["AMG", "   "])) then
      if (halted(info)) continue
    else
      call prec%build(a, desc_a, info)
      if (info == 0) prec%source = mark_of(a)
    end if
  end subroutine hierarchy_build_KK

  !@ for NAME in build smoothers_build
  subroutine NAME_KK(prec, a, desc_a, info, amold, vmold, imold)
    class(amg_KKprec_type), intent(inout), target :: prec
    type(psb_KKspmat_type), intent(in), target :: a
    type(psb_desc_type), intent(in), target :: desc_a
    integer, intent(out) :: info
    class(psb_KK_base_sparse_mat), intent(in), optional :: amold
    class(psb_KK_base_vect_type), intent(in), optional :: vmold
    class(psb_i_base_vect_type), intent(in), optional :: imold
    !@ if build
    type(amg_KKprec_type) :: plain

    if (asks_for_device(amold)) then
      call build_from(prec, same_type_as(prec, plain), a, desc_a, info, amold)
    else
      call build_from(prec, same_type_as(prec, plain), a, desc_a, info)
    end if
    if (info == 0) call count_levels_KK(prec, max(prec%spry_state%inverse%precond_levels(), 1))
    !@ else
    if (is_as_built_KK(prec, a, desc_a, asks_for_device(amold))) then
      if (.not. halted(info)) prec%spry_state%built = prec%spry_state%choice
      prec%source = 0
    else
      call prec%build(a, desc_a, info, amold, vmold, imold)
    end if
    !@ end
  end subroutine NAME_KK
  !@ end

  !> Collective. Whether another build would only repeat that of hierarchy_build.
  logical function is_as_built_KK(prec, a, desc, wants_device) result(is_as_built)
    class(amg_KKprec_type), intent(in) :: prec
    type(psb_KKspmat_type), intent(in) :: a
    type(psb_desc_type), intent(in) :: desc
    logical, intent(in) :: wants_device
    integer :: agrees

    associate (state => prec%spry_state)
      agrees = merge(1, 0, all(prec%source == mark_of(a)))
      if (state%built%options() /= state%choice%options()) agrees = 0
      if (state%is_on_host .and. wants_device) agrees = 0
    end associate
    if (desc%is_spread) call psb_min(desc%get_context(), agrees)
    is_as_built = agrees == 1
  end function is_as_built_KK

  !> With `global`, it is collective.
  subroutine memory_use_KK(prec, info, iout, root, verbosity, prefix, global)
    class(amg_KKprec_type), intent(in) :: prec
    integer, intent(out) :: info
    integer, intent(in), optional :: iout, root, verbosity
    character(*), intent(in), optional :: prefix
    logical, intent(in), optional :: global
    character(:), allocatable :: line
    character(256) :: cause
    integer :: status

    line = "Preconditioner memory: " // decimal(prec%sizeof(global)) // " bytes on "
    if (is_set(global)) line = line // "all ranks"
    if (.not. is_set(global)) line = line // "rank " // decimal(rank_in(prec))
    if (present(prefix)) line = trim(prefix) // " " // line
    if (halted(info) .or. given_or(0, verbosity) < 0) return
    if (all(given_or(psb_root_, root) /= [rank_in(prec), -1])) return
    write (given_or(psb_out_unit, iout), "(a)", iostat=status, iomsg=cause) line
    if (status /= 0) call complain("prec%memory_use", trim(cause), info)
  end subroutine memory_use_KK

  !> Spry does not hand out the levels' matrices, so there is only the description to write.
  subroutine dump_KK(prec, info, istart, iend, prefix, head, ac, rp, smoother, solver, tprol, &
                     global_num)
    class(amg_KKprec_type), intent(in) :: prec
    integer, intent(out) :: info
    integer, intent(in), optional :: istart, iend
    character(*), intent(in), optional :: prefix, head
    logical, intent(in), optional :: ac, rp, smoother, solver, tprol, global_num
    character(:), allocatable :: path
    character(256) :: cause
    integer :: unit, status

    if (halted(info)) return
    path = "dump"
    if (present(prefix)) path = trim(prefix)
    path = path // "_p" // decimal(rank_in(prec)) // ".txt"
    if (any([is_set(ac), is_set(rp), is_set(smoother), is_set(solver), is_set(tprol)])) then
      call tolerate("prec%dump", "no matrices are written, only the description in " // path, &
                    warned_of_dump, info)
    end if
    if (info /= 0) return
    open (newunit=unit, file=path, action="write", status="replace", iostat=status, iomsg=cause)
    if (status == 0) then
      call prec%descr(info, unit, root=-1, prefix=head)
      close (unit, iostat=status, iomsg=cause)
    end if
    if (status /= 0) call complain("prec%dump", trim(cause), info)
  end subroutine dump_KK
  !@ end

end module amg_prec_mod
