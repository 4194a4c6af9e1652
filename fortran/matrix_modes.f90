!> The near null space of a matrix, for multigrid.
module spry_matrix_modes
  use, intrinsic :: iso_c_binding, only: c_loc, c_null_ptr
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use spry_arguments, only: address_of, vetted, whole
  use spry_blocks, only: array_block, raw, spry_block
  use spry_c
  use spry_constants
  use spry_errors, only: finish
  use spry_mat_mirrors, only: require_mat_type
  use spry_matrix_products, only: mat_products
  use spry_objects, only: handle
  implicit none
  private
  public :: mat_modes

  type, abstract, extends(mat_products) :: mat_modes
  contains
    procedure :: remove_modes
    procedure, private :: set_modes_block
    generic :: set_modes => set_modes_block
    !@ for s d c z
    !@ for RANK in 1 2
    procedure, private :: set_modes_KKRANK
    generic :: set_modes => set_modes_KKRANK
    !@ end
    !@ end
    !@ for s d
    procedure, private :: set_coordinates_KK
    generic :: set_coordinates => set_coordinates_KK
    !@ end
  end type mat_modes

contains

  subroutine set_modes_block(a, modes, block_size, stat)
    class(mat_modes), intent(in) :: a
    type(spry_block), intent(in) :: modes
    class(*), intent(in), optional :: block_size
    integer, intent(out), optional :: stat

    call set_raw_modes(a, raw(modes, "modes"), block_size, stat)
  end subroutine set_modes_block

  !@ for s d c z
  !@ for RANK in 1 2
  subroutine set_modes_KKRANK(a, modes, block_size, stat)
    class(mat_modes), intent(in) :: a
    !@ if 1
    type(VALUE_T), intent(in), contiguous :: modes(:)
    !@ else
    type(VALUE_T), intent(in), contiguous :: modes(:, :)
    !@ end
    class(*), intent(in), optional :: block_size
    integer, intent(out), optional :: stat

    call require_mat_type(a, VALUE_TAG)
    call set_raw_modes(a, array_block(address_of(modes), shape(modes, int64)), block_size, stat)
  end subroutine set_modes_KKRANK
  !@ end
  !@ end

  subroutine set_raw_modes(a, modes, block_size, stat)
    class(mat_modes), intent(in) :: a
    type(raw_block), intent(in), target :: modes
    class(*), intent(in), optional :: block_size
    integer, intent(out), optional :: stat

    call finish(spry_mat_set_modes(handle(a, "A"), vetted(whole(block_size, "block_size", 1)), &
                                   c_loc(modes)), stat)
  end subroutine set_raw_modes

  subroutine remove_modes(a, stat)
    class(mat_modes), intent(in) :: a
    integer, intent(out), optional :: stat

    call finish(spry_mat_set_modes(handle(a, "A"), 1_int64, c_null_ptr), stat)
  end subroutine remove_modes

  !@ for s d
  !> A column of `xyz` for each node.
  subroutine set_coordinates_KK(a, xyz, stat)
    class(mat_modes), intent(in) :: a
    type(VALUE_T), intent(in) :: xyz(:, :)
    integer, intent(out), optional :: stat

    call finish(spry_mat_set_coordinates(handle(a, "A"), size(xyz, 2, int64), size(xyz, 1, int64), &
                                         real(xyz, real64)), stat)
  end subroutine set_coordinates_KK
  !@ end

end module spry_matrix_modes
