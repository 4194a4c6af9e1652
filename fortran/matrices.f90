!> The matrix type. Its procedures are in matrix/, with a file for each topic.
module spry_matrices
  use spry_blocks, only: adopt_block, array_block, raw, spry_block
  use spry_callbacks, only: call_operator, operator_call, spry_apply, spry_operator
  use spry_common
  use spry_contexts, only: spry_context
  use spry_file_infos, only: describe, spry_file_info
  use spry_halos, only: spry_halo
  use spry_mat_mirrors, only: mat_mirror, require_mat_type
  use spry_option_lists, only: option_text
  use spry_partitions, only: refer_to_partition, spry_partition
  use spry_vectors, only: finish_with, spry_vec
  implicit none
  private
  public :: spry_mat

  type, extends(mat_mirror) :: spry_mat
  contains
    ! matrix/storage.f90
    procedure :: rows => rows_of, cols => cols_of, nnz => nnz_of, format => format_of
    procedure :: capacity => capacity_of, pending => pending_of
    procedure :: total_nnz, is_operator, bytes => bytes_on, bytes_in, get_pattern
    procedure :: convert, reformat, cast, clone, own_block, transpose => transpose_into
    procedure :: distribute, collect, get_partition, get_halo

    ! matrix/making.f90
    !@ generic create create_local create_on
    !@ generic wrap_csr wrap_*
    !@ for FORM in arrays pattern dense coo csr
    !@ generic from_FORM from_FORM_*
    !@ end

    ! matrix/entries.f90
    procedure :: reserve, resize, trim => trim_room, discard => discard_room, assemble
    !@ generic set_values set_values_*
    !@ generic insert insert_*
    !@ generic update update_from update_*_int*
    !@ generic get_entries get_entries_*

    ! matrix/files.f90
    procedure :: read => read_file, read_on, read_system, convert_file
    procedure :: write => write_file, write_boeing, plot

    ! matrix/algebra.f90
    procedure :: scale => scale_by, scale_left, scale_right, diagonal, row_sums, row_norms, norm
    procedure :: triangle, submatrix, add, times

    ! matrix/products.f90
    procedure :: prepare, prepare_solve, plan
    !@ generic multiply multiply_vec multiply_block multiply_*[12]
    !@ generic solve solve_vec solve_block solve_*[12]

    ! matrix/modes.f90
    procedure :: remove_modes
    !@ generic set_modes set_modes_*
    !@ generic set_coordinates set_coordinates_*

    ! matrix/fields.f90
    procedure :: set_fields, remove_fields, set_schur, remove_schur
    !@ generic set_field set_field_*

    ! matrix/operators.f90
    !@ generic from_callback from_plain* from_object*
    procedure :: from_local, create_precond, update_precond, freeze_precond, precond_summary
    procedure :: precond_hierarchy, precond_levels, get_precond_levels
  end type spry_mat

  interface
    !> With the scalar's address, which can be null.
    integer(c_int) function c_scale(alpha, a) bind(c, name="spry_mat_scale_complex")
      import :: c_int, c_ptr
      implicit none
      type(c_ptr), value :: alpha, a
    end function c_scale
  end interface

contains

  !@ include matrix/storage.f90
  !@ include matrix/making.f90
  !@ include matrix/entries.f90
  !@ include matrix/files.f90
  !@ include matrix/algebra.f90
  !@ include matrix/products.f90
  !@ include matrix/modes.f90
  !@ include matrix/fields.f90
  !@ include matrix/operators.f90

end module spry_matrices
