#include "precond/simple/dense.h"
#include "matrix/format.h"

#include <stdio.h>
#include <string.h>

/* The host's systems should stay in its caches, and the device needs many at once. */
enum { HOST_SCRATCH_BYTES = 4 << 20, DEVICE_SCRATCH_BYTES = 128 << 20 };

/* Larger systems would not stay in a GPU's caches, if each of its threads had one. */
enum { MOST_ROWS_FOR_A_THREAD = 8 };

static spry_status arrays_by_rows(spry_mat *A, spry_side side, spry_mat **copy,
                                  spry_sparse *arrays) {
  SPRY_TRY(spry_mat_arrays(A, side, arrays));
  if (!spry_is_by_columns(A)) return SPRY_OK;
  SPRY_TRY(*copy ? spry_mat_gather(*copy, side, arrays->values, false)
                 : spry_mat_as_csr(SPRY_OP_N, A, side, copy));
  return spry_mat_arrays(*copy, side, arrays);
}

/* Room for as many systems as are wanted, or as fit. */
static spry_status make_room(spry_workspace *w, spry_type type, int64_t elements, int64_t wanted,
                             spry_array *room) {
  const int64_t bytes = w->side == SPRY_ON_HOST ? HOST_SCRATCH_BYTES : DEVICE_SCRATCH_BYTES;
  const int64_t most = bytes / (elements * spry_type_size(type));
  spry_status status = SPRY_ERR_MEMORY;
  for (int64_t count = wanted < most ? wanted : most; count > 0 && status == SPRY_ERR_MEMORY;
       count /= 2)
    status = spry_scratch(w, type, count * elements, room);
  return status;
}

static spry_status run_in_batches(spry_workspace *w, spry_setup_id kernel, int64_t count,
                                  spry_dense_systems_args p) {
  const int64_t elements = (int64_t)p.rows * p.columns;
  SPRY_TRY(make_room(w, spry_double_type(p.A.type), elements, count, &p.systems));
  const int64_t batch = p.systems.count / elements;
  /* On the device, neighbouring threads should touch neighbouring elements. */
  p.is_shared = p.rows > MOST_ROWS_FOR_A_THREAD;
  const bool interleaves = w->side == SPRY_ON_DEVICE && !p.is_shared;
  p.system_step = interleaves ? 1 : elements;
  p.cell_step = interleaves ? batch : 1;
  for (int64_t done = 0; done < count; done += batch) {
    p.first = (int32_t)done;
    SPRY_TRY(spry_run_setup(w, kernel, count - done < batch ? count - done : batch, &p));
  }
  return SPRY_OK;
}

spry_status spry_solve_dense(const spry_precond *M, spry_dense_systems *systems,
                             spry_setup_id kernel, int64_t count, spry_dense_systems_args p) {
  SPRY_WORKSPACE(w, spry_mat_context(M->A), spry_mat_side(M->A));
  const double shift = M->options.shift;
  spry_count_call(w.ctx, w.side);
  SPRY_TRY(arrays_by_rows(M->A, w.side, &systems->rows, &p.A));
  if (shift > 0) {
    SPRY_TRY(spry_scratch(&w, spry_double_type(p.A.type), p.A.rows, &p.diagonal));
    SPRY_TRY(
        SPRY_RUN(&w, shift_diagonal, p.A.rows, .A = p.A, .results = p.diagonal, .shift = shift));
  }
  SPRY_TRY(spry_scratch_mark(&w, &p.bad_pivot));
  p.rows = systems->largest, p.columns = systems->largest + systems->sides;
  SPRY_TRY(run_in_batches(&w, kernel, count, p));

  spry_scalar rows_left;
  SPRY_TRY(spry_peek(&w, p.bad_pivot, 0, &rows_left));
  if (rows_left.re == 0) return SPRY_OK;
  return spry_bad_pivot(M, p.A.rows - (int64_t)rows_left.re, "zero or too small",
                        shift > 0 ? "a larger shift" : "shift=0.01");
}

void spry_mention_shift(spry_precond *M) {
  const size_t used = strlen(M->summary);
  if (M->options.shift > 0)
    snprintf(M->summary + used, sizeof M->summary - used, ", shift %g", M->options.shift);
}
