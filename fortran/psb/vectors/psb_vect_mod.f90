!> The vectors that programs declare: each wraps a storage object of the type that a mold gave it.
module psb_vect_mod
  use psb_base_vect_mod
  use psb_environment_mod
  use psb_operand_mod, only: c_of, d_of, s_of, z_of, overlap_guard, reduced, vect_operand, &
                             vect_parts
  use psb_remote_mod
  use psb_vect_storage_mod, only: vect_storage
  implicit none
  private
  public :: psb_set_vect_default, psb_clear_vect_default, is_null

  type, abstract, extends(vect_operand), public :: vect_wrapper
    integer :: dupl = psb_dupl_def_ !< What psb_geall has settled for psb_geins.
    type(overlap_guard), private :: guard
  contains
    procedure(storage_of), deferred :: storage
    procedure :: parts, get_nrows, get_fmt, sizeof
    procedure :: is_host, is_dev, is_sync, set_host, set_dev, set_sync, sync
  end type vect_wrapper

  abstract interface
    !> Null if there is none.
    function storage_of(x) result(storage)
      import :: vect_storage, vect_wrapper
      implicit none
      class(vect_wrapper), intent(in), target :: x
      class(vect_storage), pointer :: storage
    end function storage_of
  end interface

  !@ for s d c z i l
  type, extends(vect_wrapper), public :: psb_KK_vect_type
    class(psb_KK_base_vect_type), allocatable :: v
    type(outbox_KK), allocatable :: outbox !< Allocated under psb_matbld_remote_.
  contains
    procedure :: storage => storage_KK, zero => zero_KK, get_vect => get_vect_KK, cnv => cnv_KK
    procedure :: clone => clone_KK, move_alloc => move_alloc_KK, free => free_KK
    !@ generic bld bld_*_KK
    !@ generic set set_[01]_KK
    !@ generic ins ins_*_KK
    !@ if s d c z
    procedure :: dot => dot_KK, nrm2 => nrm2_KK, amax => amax_KK, asum => asum_KK
    !@ end
  end type psb_KK_vect_type

  class(psb_KK_base_vect_type), allocatable :: default_KK
  !@ end

  !@ interface psb_set_vect_default set_default_*

contains

  subroutine psb_clear_vect_default()
    !@ for s d c z i l
    if (allocated(default_KK)) deallocate (default_KK)
    !@ end
  end subroutine psb_clear_vect_default

  !> Complains unless x has storage.
  logical function is_null(name, x, info)
    character(*), intent(in) :: name
    class(vect_wrapper), intent(in), target :: x
    integer, intent(out), optional :: info

    if (present(info)) info = 0
    is_null = .not. associated(x%storage())
    if (is_null) call complain(name, "a vector has not been allocated, or has been freed", info, &
                               psb_err_invalid_vect_state_)
  end function is_null

  function parts(x, name, rows, info, cols, reads_only)
    class(vect_wrapper), intent(inout), target :: x
    character(*), intent(in) :: name
    integer, intent(in) :: rows
    integer, intent(out) :: info
    integer, intent(in), optional :: cols
    logical, intent(in), optional :: reads_only
    type(vect_parts), pointer :: parts
    class(vect_storage), pointer :: storage

    parts => null()
    if (halted(info)) return
    if (is_null(name, x, info)) return
    storage => x%storage()
    parts => storage%parts(name, rows, info, cols, reads_only)
  end function parts

  !> A vector with no storage answers as an empty one on the host.
  !@ for QUERY:ANSWER:NONE in get_nrows:integer:0 get_fmt:character(5):"NULL" is_dev:logical:.false.
  !@ & sizeof:integer(psb_epk_):0 is_host:logical:.true. is_sync:logical:.true.
  type(ANSWER) function QUERY(x)
    class(vect_wrapper), intent(in), target :: x
    class(vect_storage), pointer :: storage

    storage => x%storage()
    QUERY = NONE
    if (associated(storage)) QUERY = storage%QUERY()
  end function QUERY
  !@ end

  !@ for ACTION in set_host set_dev set_sync sync
  subroutine ACTION(x)
    class(vect_wrapper), intent(inout), target :: x
    class(vect_storage), pointer :: storage

    storage => x%storage()
    if (associated(storage)) call storage%ACTION()
  end subroutine ACTION
  !@ end

  !@ for s d c z i l
  subroutine set_default_KK(mold)
    class(psb_KK_base_vect_type), intent(in) :: mold

    if (allocated(default_KK)) deallocate (default_KK)
    allocate (default_KK, mold=mold)
  end subroutine set_default_KK

  subroutine new_storage_KK(storage, mold)
    class(psb_KK_base_vect_type), allocatable, intent(out) :: storage
    class(psb_KK_base_vect_type), intent(in), optional :: mold

    if (present(mold)) then
      allocate (storage, mold=mold)
    else if (allocated(default_KK)) then
      allocate (storage, mold=default_KK)
    else
      allocate (storage)
    end if
  end subroutine new_storage_KK

  subroutine replace_KK(x, storage)
    class(psb_KK_vect_type), intent(inout) :: x
    class(psb_KK_base_vect_type), allocatable, intent(inout) :: storage

    if (allocated(x%v)) deallocate (x%v) ! gfortran's move_alloc would not finalise it
    call move_alloc(storage, x%v)
  end subroutine replace_KK

  function storage_KK(x) result(storage)
    class(psb_KK_vect_type), intent(in), target :: x
    class(vect_storage), pointer :: storage

    storage => null()
    if (allocated(x%v)) storage => x%v
  end function storage_KK

  subroutine free_KK(x, info)
    class(psb_KK_vect_type), intent(inout) :: x
    integer, intent(out) :: info

    info = 0
    if (allocated(x%v)) deallocate (x%v)
    if (allocated(x%outbox)) deallocate (x%outbox)
    x%dupl = psb_dupl_def_
  end subroutine free_KK

  !> The old storage goes last, since the arguments of `bld` may be parts of it.
  subroutine end_bld_KK(x, built)
    class(psb_KK_vect_type), intent(inout) :: x
    class(psb_KK_base_vect_type), allocatable, intent(inout) :: built

    if (.not. built%is_allocated()) return
    call replace_KK(x, built)
    if (allocated(x%outbox)) x%outbox%count = 0
  end subroutine end_bld_KK

  subroutine bld_zeros_KK(x, n, mold)
    class(psb_KK_vect_type), intent(inout) :: x
    integer, intent(in) :: n
    class(psb_KK_base_vect_type), intent(in), optional :: mold
    class(psb_KK_base_vect_type), allocatable :: built

    call new_storage_KK(built, mold)
    call built%bld(n)
    call end_bld_KK(x, built)
  end subroutine bld_zeros_KK

  subroutine bld_array_KK(x, invect, mold)
    class(psb_KK_vect_type), intent(inout) :: x
    type(VALUE_T), intent(in) :: invect(:)
    class(psb_KK_base_vect_type), intent(in), optional :: mold
    class(psb_KK_base_vect_type), allocatable :: built

    call new_storage_KK(built, mold)
    call built%bld(invect)
    call end_bld_KK(x, built)
  end subroutine bld_array_KK

  subroutine cnv_KK(x, mold)
    class(psb_KK_vect_type), intent(inout) :: x
    class(psb_KK_base_vect_type), intent(in), optional :: mold
    class(psb_KK_base_vect_type), allocatable :: converted
    integer :: info

    call new_storage_KK(converted, mold)
    if (allocated(x%v)) then
      if (same_type_as(converted, x%v)) return
      call converted%copy("cnv", x%v, info)
      if (info /= 0) return
      call converted%sync()
    end if
    call replace_KK(x, converted)
  end subroutine cnv_KK

  subroutine clone_KK(x, y, info)
    class(psb_KK_vect_type), intent(in), target :: x
    class(psb_KK_vect_type), intent(inout), target :: y
    integer, intent(out) :: info
    type(psb_KK_vect_type) :: copy

    info = 0
    if (allocated(x%v)) then
      allocate (copy%v, mold=x%v)
      call copy%v%copy("clone", x%v, info)
      if (info /= 0) return
    end if
    if (allocated(x%outbox)) allocate (copy%outbox, source=x%outbox)
    copy%dupl = x%dupl
    call copy%move_alloc(y, info)
  end subroutine clone_KK

  !> y gets all that x has.
  subroutine move_alloc_KK(x, y, info)
    class(psb_KK_vect_type), intent(inout) :: x, y
    integer, intent(out) :: info

    call replace_KK(y, x%v)
    call move_alloc(x%outbox, y%outbox)
    y%dupl = x%dupl
    call x%free(info)
  end subroutine move_alloc_KK

  subroutine zero_KK(x)
    class(psb_KK_vect_type), intent(inout) :: x

    if (allocated(x%v)) call x%v%zero()
  end subroutine zero_KK

  !@ for RANK in 0 1
  subroutine set_RANK_KK(x, val, first, last)
    class(psb_KK_vect_type), intent(inout) :: x
    type(VALUE_T), intent(in) :: val(DIMS_RANK)
    integer, intent(in), optional :: first, last

    if (.not. is_null("set", x)) call x%v%set(val, first, last)
  end subroutine set_RANK_KK
  !@ end

  function get_vect_KK(x, n) result(values)
    class(psb_KK_vect_type), intent(inout) :: x
    integer, intent(in), optional :: n
    type(VALUE_T), allocatable :: values(:)

    if (allocated(x%v)) then
      values = x%v%get_vect(n)
    else
      allocate (values(0))
    end if
  end function get_vect_KK

  subroutine ins_arrays_KK(x, n, irl, val, dupl, info)
    class(psb_KK_vect_type), intent(inout) :: x
    integer, intent(in) :: n, irl(:), dupl
    type(VALUE_T), intent(in) :: val(:)
    integer, intent(out) :: info

    if (.not. is_null("ins", x, info)) call x%v%ins(n, irl, val, dupl, info)
  end subroutine ins_arrays_KK

  subroutine ins_vectors_KK(x, n, irl, val, dupl, info)
    class(psb_KK_vect_type), intent(inout) :: x, val
    integer, intent(in) :: n, dupl
    class(psb_i_vect_type), intent(inout) :: irl
    integer, intent(out) :: info

    if (is_null("ins", x, info)) return
    if (is_null("ins", irl, info)) return
    if (.not. is_null("ins", val, info)) call x%v%ins(n, irl%v, val%v, dupl, info)
  end subroutine ins_vectors_KK

  !@ for OPERAND in psb_KK_vect_type
  !@ include reductions.f90
  !@ end
  !@ end

end module psb_vect_mod
