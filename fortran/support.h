/* All that the Fortran modules call in C, from which bindings.awk writes their interfaces. */
#ifndef SPRY_FORTRAN_SUPPORT_H
#define SPRY_FORTRAN_SUPPORT_H

#include <spry.h>

/* One lock guards all that threads share. A thread that holds it may take it again. */
SPRY_API void spry_fortran_lock(void);
SPRY_API void spry_fortran_unlock(void);

/* Each thread has one pointer, at first null. Its data are destroyed when the thread ends. */
typedef void spry_fortran_destructor(void *data);
SPRY_API void *spry_fortran_thread_data(void);
SPRY_API void spry_fortran_set_thread_data(void *data, spry_fortran_destructor *destroy);

/* Makes this the thread's latest error. */
SPRY_API void spry_fortran_set_error(const char *call, const char *cause);

/* Whether a context would take these name=value words. An error names the call. */
SPRY_API spry_status spry_fortran_check_options(const char *call, const char *options);

/* These take a reference to a handle that is another object's own. */
SPRY_API spry_partition *spry_fortran_keep_partition(spry_partition *p);
SPRY_API spry_halo *spry_fortran_keep_halo(spry_halo *halo);
SPRY_API spry_mat *spry_fortran_keep_mat(spry_mat *A);

/* Whether the memory at an address, which may have been freed, is known not to equal a copy. */
SPRY_API int spry_fortran_differs(const void *address, const void *copy, int64_t bytes);

/* Clones a wrap whose data are on the device, and whose host array may have been freed. */
SPRY_API spry_status spry_fortran_clone_on_device(spry_vec *x, spry_vec **clone);

/* 0 for an operator. */
SPRY_API int spry_fortran_has_entries(const spry_mat *A);

/* A number that any change makes new. */
SPRY_API int64_t spry_fortran_vec_version(const spry_vec *x);
SPRY_API int64_t spry_fortran_mat_version(const spry_mat *A);

/* The length of the array that spry_mat_set_values() reads; -1 if A has no fixed pattern. */
SPRY_API int64_t spry_fortran_pattern_pairs(const spry_mat *A);

SPRY_API spry_type spry_fortran_solver_type(const spry_solver *solver);

/* Collective. Whether some of the partition's ranks would solve for others. */
SPRY_API int spry_fortran_consolidates(const spry_partition *p);

/* The right-hand sides of the latest solve. */
SPRY_API int64_t spry_fortran_columns_solved(const spry_solver *solver);

/* Lists the rows of a CSR matrix on the host in the reverse Cuthill-McKee order. */
SPRY_API spry_status spry_fortran_order_rows(spry_mat *A, int32_t order[]);

/* libspry_mpi_fortran has these twins of the calls that take an MPI_Comm or a FILE. `null` is
 * Fortran's MPI_COMM_NULL, and the text is the caller's to free, even after an error. */
SPRY_API spry_status spry_fortran_mpi_context_create(int comm, const char *options,
                                                     spry_context **ctx);
SPRY_API spry_status spry_fortran_mpi_node_share(int comm, const char *options, int *device,
                                                 int *threads);
SPRY_API spry_status spry_fortran_mpi_gpu_comm(const spry_context *ctx, int null, int *comm,
                                               int *count);
SPRY_API spry_status spry_fortran_mpi_print_summary(spry_context *ctx, char **text);
SPRY_API spry_status spry_fortran_mpi_print_profile(spry_context *ctx, char **text);

#endif
