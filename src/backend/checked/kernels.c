/* The checked backend's kernels are the host's, launched so that a graph can hold them. */
#include "backend/checked/checked.h"
#include "backend/host/host.h"
#include "backend/kernels/setup/all.h"

#include <string.h>

#define DEFINE_RUN(job)                                                      \
  static spry_status run_##job(spry_device *device, const void *arguments) { \
    return spry_host_##job(device, arguments);                               \
  }

/* Only a kernel that returns nothing to the host can be captured. */
#define DEFINE_LAUNCH(job, returns)                                                 \
  DEFINE_RUN(job)                                                                   \
  spry_status spry_checked_##job(spry_device *device, const spry_##job##_args *p) { \
    if (returns) SPRY_TRY(spry_allow_set_up(device));                               \
    return spry_checked_launch(device, run_##job, p, sizeof *p);                    \
  }
DEFINE_LAUNCH(fused, p->sums)
DEFINE_LAUNCH(basis, false)
DEFINE_LAUNCH(move, false)
DEFINE_LAUNCH(find_bad_index, true)
DEFINE_LAUNCH(scan, true)
DEFINE_LAUNCH(sort, false)
DEFINE_LAUNCH(sort_rows, false)
DEFINE_LAUNCH(colour, true)
DEFINE_LAUNCH(spgemm, false)
DEFINE_LAUNCH(triple_product, true)

#define DEFINE_MATRIX_LAUNCH(job, takes_plans_values)                                    \
  DEFINE_RUN(job)                                                                        \
  spry_status spry_checked_##job(spry_device *device, const spry_##job##_args *p) {      \
    SPRY_TRY(spry_checked_refuse_empty(&p->A));                                          \
    spry_##job##_args planned = *p;                                                      \
    if (p->plan && (takes_plans_values)) planned.A = spry_checked_arrays(p->plan, p->A); \
    return spry_checked_launch(device, run_##job, &planned, sizeof planned);             \
  }
DEFINE_MATRIX_LAUNCH(multiply, true)
DEFINE_MATRIX_LAUNCH(spmv_dot, true)
DEFINE_MATRIX_LAUNCH(relax, true)
DEFINE_MATRIX_LAUNCH(solve, true)
DEFINE_MATRIX_LAUNCH(factor, false)
DEFINE_MATRIX_LAUNCH(cg, true)

typedef struct {
  spry_setup_args call;
  spry_any_setup arguments;
} whole_setup;

static spry_status run_setup(spry_device *device, const void *arguments) {
  const whole_setup *whole = arguments;
  return spry_host_setup(device,
                         &(spry_setup_args){whole->call.id, whole->call.items, &whole->arguments});
}

spry_status spry_checked_setup(spry_device *device, const spry_setup_args *call) {
  whole_setup whole = {.call = *call};
  memcpy(&whole.arguments, call->arguments, spry_setup_info_of(call->id).bytes);
  return spry_checked_launch(device, run_setup, &whole, sizeof whole);
}
