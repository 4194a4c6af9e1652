/* The calls of spry_mpi.h that Fortran cannot make itself: those with an MPI_Comm or a FILE. */
#ifndef SPRY_FORTRAN_MPI_SUPPORT_H
#define SPRY_FORTRAN_MPI_SUPPORT_H

#include <spry.h>

SPRY_API spry_status spry_fortran_mpi_context_create(int comm, const char *options,
                                                     spry_context **ctx);
SPRY_API spry_status spry_fortran_mpi_node_share(int comm, const char *options, int *device,
                                                 int *threads);
SPRY_API spry_status spry_fortran_mpi_gpu_comm(const spry_context *ctx, int *comm, int *count);

/* The text is the caller's to free, even after an error. */
SPRY_API spry_status spry_fortran_mpi_print_summary(spry_context *ctx, char **text);
SPRY_API spry_status spry_fortran_mpi_print_profile(spry_context *ctx, char **text);

#endif
