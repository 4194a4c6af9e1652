!> The matrix type. Its procedures are in matrix/, with a file for each topic.
module spry_matrices
  use, intrinsic :: iso_c_binding, only: c_double_complex, c_funloc, c_int, c_loc, c_null_ptr, c_ptr
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use spry_arguments, only: address_of, entry_count, find_lasting, format_tag, given_or, &
                            int32_tag, int64_tag, is_given, offset_of, op_tag, product_op, &
                            refuses_scalars, require_size, scalar, type_tag, vetted, whole
  use spry_blocks, only: adopt_block, array_block, raw, spry_block
  use spry_c
  use spry_callbacks, only: call_operator, operator_call, spry_apply, spry_operator
  use spry_constants
  use spry_contexts, only: spry_context
  use spry_errors, only: fail, finish, from_c, object_that, refuses, to_c
  use spry_file_infos, only: describe, spry_file_info
  use spry_halos, only: spry_halo
  use spry_mat_mirrors, only: mat_mirror, require_mat_type
  use spry_objects, only: adopt, attach, expose, handle, handle_if_any, handle_or_stop, keep_nothing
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
    procedure, private :: create_local, create_on, wrap_addresses
    generic :: create => create_local, create_on
    generic :: wrap_csr => wrap_addresses
    procedure, private :: from_arrays_local, from_arrays_on
    generic :: from_arrays => from_arrays_local, from_arrays_on
    !@ for int32 int64
    procedure, private :: from_pattern_II, from_pattern_on_II
    generic :: from_pattern => from_pattern_II, from_pattern_on_II
    !@ end
    !@ for s d c z i
    procedure, private :: from_dense_KK, wrap_KK
    generic :: from_dense => from_dense_KK
    generic :: wrap_csr => wrap_KK
    !@ for int32 int64
    procedure, private :: from_coo_KK_II, from_csr_KK_II
    generic :: from_coo => from_coo_KK_II
    generic :: from_csr => from_csr_KK_II
    !@ end
    !@ end

    ! matrix/entries.f90
    procedure :: reserve, resize, trim => trim_room, discard => discard_room, assemble
    procedure, private :: set_values_at, update_from
    generic :: set_values => set_values_at
    generic :: update => update_from
    !@ for s d c z i
    procedure, private :: set_values_KK
    generic :: set_values => set_values_KK
    !@ for int32 int64
    procedure, private :: insert_KK_II, insert_row_KK_II, insert_one_KK_II
    generic :: insert => insert_KK_II, insert_row_KK_II, insert_one_KK_II
    procedure, private :: update_KK_II, get_entries_KK_II
    generic :: update => update_KK_II
    generic :: get_entries => get_entries_KK_II
    !@ end
    !@ end

    ! matrix/files.f90
    procedure :: read => read_file, read_on, read_system, convert_file
    procedure :: write => write_file, write_boeing, plot

    ! matrix/algebra.f90
    procedure :: scale => scale_by, scale_left, scale_right, diagonal, row_sums, row_norms, norm
    procedure :: triangle, submatrix, add, times

    ! matrix/products.f90
    procedure :: prepare, prepare_solve, plan
    !@ for ON in vec block
    procedure, private :: multiply_ON, solve_ON
    generic :: multiply => multiply_ON
    generic :: solve => solve_ON
    !@ end
    !@ for s d c z i
    !@ for RANK in 1 2
    procedure, private :: multiply_KKRANK, solve_KKRANK
    generic :: multiply => multiply_KKRANK
    generic :: solve => solve_KKRANK
    !@ end
    !@ end

    ! matrix/modes.f90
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

    ! matrix/fields.f90
    procedure :: set_fields, remove_fields, set_schur, remove_schur
    !@ for int32 int64
    procedure, private :: set_field_II
    generic :: set_field => set_field_II
    !@ end

    ! matrix/operators.f90
    !@ for FROM in plain object
    procedure, private :: from_FROM, from_FROM_on
    generic :: from_callback => from_FROM, from_FROM_on
    !@ end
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
