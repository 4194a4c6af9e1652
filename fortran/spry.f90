!> Spry: sparse linear algebra on NVIDIA GPUs. doc/fortran.md is the manual.
module spry
  use spry_blocks, only: spry_block
  use spry_c, only: spry_counters => raw_counters, spry_memory_use => raw_memory_use, &
                    spry_level => raw_level, spry_pattern => raw_pattern
  use spry_callbacks, only: spry_apply, spry_monitor, spry_operator, spry_progress, spry_watch
  use spry_constants
  use spry_contexts, only: spry_context, spry_pinned, spry_profile_row
  use spry_errors, only: spry_last_error => last_error
  use spry_file_infos, only: spry_file_info
  use spry_halos, only: spry_halo, spry_halo_info, spry_numbering
  use spry_library, only: spry_describe_gpus, spry_gpu, spry_version => version, &
                          spry_type_size => type_size, spry_type_name => type_name, &
                          spry_format_name => format_name, spry_state_name => state_name, &
                          spry_reason_name => reason_name
  use spry_matrices, only: spry_mat
  use spry_option_lists, only: spry_describe_options, spry_option, spry_options
  use spry_partitions, only: spry_partition
  use spry_solvers, only: spry_report, spry_solver
  use spry_vectors, only: spry_vec
  implicit none
  public
end module spry
