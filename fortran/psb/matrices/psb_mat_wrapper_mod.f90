!> What the matrices that programs declare pass on to their storage, for any kind.
module psb_mat_wrapper_mod
  use psb_environment_mod
  use psb_mat_holder_mod, only: add_unit, current
  use psb_mat_state_mod, only: mat_state
  use psb_operand_mod, only: overlap_guard
  implicit none
  private
  public :: is_missing, is_unassembled, psb_sizeof

  type, abstract, public :: mat_wrapper
    type(overlap_guard), private :: guard
  contains
    procedure(storage_in), deferred :: storage
    procedure :: get_fmt, sizeof, get_dupl, get_size, is_null, is_bld, is_upd, is_asb
    procedure :: is_host, is_dev, is_sync, set_host, set_dev, set_sync, sync, set_asb, set_bld
    procedure :: set_upd, get_matrix, cp_to
    !@ for FLAG in triangle unit lower upper
    procedure :: is_FLAG, set_FLAG
    !@ end
  end type mat_wrapper

  abstract interface
    !> Null if there is none.
    function storage_in(a) result(storage)
      import :: mat_state, mat_wrapper
      implicit none
      class(mat_wrapper), intent(in), target :: a
      class(mat_state), pointer :: storage
    end function storage_in
  end interface

  !@ interface psb_sizeof sizeof

contains

  !> Begins a call, as `halted` does, and complains if there is no storage.
  logical function is_missing(name, a, info)
    character(*), intent(in) :: name
    class(mat_wrapper), intent(in), target :: a
    integer, intent(out) :: info
    class(mat_state), pointer :: storage

    storage => a%storage()
    if (.not. halted(info) .and. .not. associated(storage)) then
      call complain(name, "the matrix has not been allocated, or has been freed", info, &
                    psb_err_invalid_mat_state_)
    end if
    is_missing = info /= 0
  end function is_missing

  !> The same, for a call that needs the matrix assembled.
  logical function is_unassembled(name, a, info)
    character(*), intent(in) :: name
    class(mat_wrapper), intent(in) :: a
    integer, intent(out) :: info

    if (.not. is_missing(name, a, info)) then
      if (.not. a%is_asb()) call complain(name, "the matrix is not assembled; call " // &
                                          "psb_spasb or cscnv", info, psb_err_invalid_mat_state_)
    end if
    is_unassembled = info /= 0
  end function is_unassembled

  !> For the other psb modules: the entries, with any unit diagonal, in a matrix only to be read.
  subroutine get_matrix(a, name, matrix, info)
    class(mat_wrapper), intent(in), target :: a
    character(*), intent(in) :: name
    type(spry_mat), intent(inout) :: matrix
    integer, intent(out) :: info
    class(mat_state), pointer :: storage

    if (is_missing(name, a, info)) return
    storage => a%storage()
    call current(storage, name, matrix, info)
    call add_unit(storage, name, matrix, info)
  end subroutine get_matrix

  !> A matrix with no storage answers as an empty one on the host.
  !@ for QUERY:ANSWER:NONE in get_fmt:character(5):"NULL" sizeof:integer(psb_epk_):0
  !@ & get_dupl:integer:0 get_size:integer:0
  type(ANSWER) function QUERY(a)
    class(mat_wrapper), intent(in), target :: a
    class(mat_state), pointer :: storage

    storage => a%storage()
    QUERY = NONE
    if (associated(storage)) QUERY = storage%QUERY()
  end function QUERY
  !@ end

  !@ for FLAG in null host sync dev bld upd asb triangle unit lower upper
  logical function is_FLAG(a)
    class(mat_wrapper), intent(in), target :: a
    class(mat_state), pointer :: storage

    storage => a%storage()
    is_FLAG = any("FLAG" == ["null", "host", "sync"])
    if (associated(storage)) is_FLAG = storage%is_FLAG()
  end function is_FLAG
  !@ end

  !@ for FLAG in triangle unit lower upper
  subroutine set_FLAG(a, val)
    class(mat_wrapper), intent(inout), target :: a
    logical, intent(in), optional :: val
    class(mat_state), pointer :: storage
    integer :: info

    if (is_missing("set_FLAG", a, info)) return
    storage => a%storage()
    call storage%set_FLAG(val)
  end subroutine set_FLAG
  !@ end

  !@ for ACTION in sync set_host set_dev set_sync set_asb set_bld set_upd
  subroutine ACTION(a)
    class(mat_wrapper), intent(inout), target :: a
    class(mat_state), pointer :: storage

    storage => a%storage()
    if (associated(storage)) call storage%ACTION()
  end subroutine ACTION
  !@ end

  subroutine cp_to(a, b)
    class(mat_wrapper), intent(in), target :: a
    class(mat_state), intent(inout) :: b
    class(mat_state), pointer :: storage
    integer :: info

    if (is_missing("cp_to", a, info)) return
    storage => a%storage()
    call b%cp_from_fmt(storage, info)
  end subroutine cp_to

end module psb_mat_wrapper_mod
