#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for process_vm_readv */
#include "support.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "comm/sharing.h"
#include "core/options.h"
#include "distributed/matrix.h"
#include "ordering/ordering.h"
#include "solver/solver.h"
#include "vector/partition.h"

void spry_fortran_set_error(const char *call, const char *cause) {
  spry_set_cause("%s", cause);
  spry_set_call(call);
}

spry_status spry_fortran_check_options(const char *call, const char *options) {
  spry_options unused = {0};
  return spry_signed(spry_options_parse(&unused, SPRY_FOR_CONTEXT, options), call);
}

spry_partition *spry_fortran_keep_partition(spry_partition *p) { return spry_partition_keep(p); }
spry_halo *spry_fortran_keep_halo(spry_halo *halo) { return spry_halo_keep(halo); }
spry_mat *spry_fortran_keep_mat(spry_mat *A) { return A ? spry_mat_keep(A) : NULL; }

/* The kernel does the reading, since the page may be gone. */
int spry_fortran_differs(const void *address, const void *copy, int64_t bytes) {
  char found[64];
  if (bytes > (int64_t)sizeof found) return 0;
  const struct iovec to = {found, (size_t)bytes}, from = {(void *)address, (size_t)bytes};
  const ssize_t got = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
  if (got < 0) return errno == EFAULT;
  return got < bytes || memcmp(found, copy, (size_t)bytes) != 0;
}

spry_status spry_fortran_clone_on_device(spry_vec *x, spry_vec **clone) {
  spry_mirror *mirror = spry_vec_mirror(x);
  const bool had_checksum = mirror->has_checksum;
  mirror->has_checksum = false;
  const spry_status status = spry_vec_clone(x, clone);
  mirror->has_checksum = had_checksum;
  return status;
}

/* A copy of a matrix that follows another would stop following it, so that counts as an operator.
 */
int spry_fortran_has_entries(const spry_mat *A) {
  return spry_has_entries(A) && !(spry_is_distributed(A) && spry_distributed_of(A)->local);
}

/* The end of an edit counts too, since the user's pointer has been writing until then. */
int64_t spry_fortran_vec_version(const spry_vec *x) {
  return (int64_t)(2 * x->storage->mirror.version + x->storage->mirror.writing);
}

int64_t spry_fortran_mat_version(const spry_mat *A) {
  const uint64_t version = 2 * spry_mat_version(A) + A->values.writing;
  return (int64_t)(((version << 32) + (uint64_t)A->pending.count) & INT64_MAX);
}

int64_t spry_fortran_pattern_pairs(const spry_mat *A) {
  const spry_distributed *d = spry_is_distributed(A) ? spry_distributed_of(A) : NULL;
  if (d) return d->has_pattern ? d->pairs : -1;
  return A->value_map.sources > 0 || spry_mat_nnz(A) == 0 ? A->value_map.sources : -1;
}

spry_status spry_fortran_order_rows(spry_mat *A, int32_t order[]) {
  int32_t colours;
  return spry_order_rows(A, SPRY_RCM_ORDER, order, &colours);
}

spry_type spry_fortran_solver_type(const spry_solver *solver) {
  return spry_mat_type(solver->loop.A);
}

int spry_fortran_consolidates(const spry_partition *p) {
  const spry_context *ctx = spry_partition_context(p);
  spry_sharing *s = NULL;
  return !SPRY_COLLECTIVELY(p->comm, spry_find_sharing(p->comm, ctx, &ctx->options, &s)) && s;
}

int64_t spry_fortran_columns_solved(const spry_solver *solver) { return solver->columns.count; }
