/* The operations that make one number of vectors. On distributed vectors they are collective. */
#include "backend/kernels/norm.h"
#include "vector/vector.h"

typedef struct {
  const char *operation;
  spry_fused_id id;
  int count;
  spry_vec *vectors[3];
  const char *unless_complex; /* the error, if the operation has another form for those */
} request;

static const spry_partition *partition_of(const request *r) {
  for (int j = 0; j < r->count; j++)
    if (r->vectors[j] && r->vectors[j]->partition) return r->vectors[j]->partition;
  return NULL;
}

static spry_status run(const request *r, spry_comm *comm, const void *result, spry_scalar *sums) {
  for (int j = 0; j < SPRY_MAX_SUMS; j++) sums[j] = spry_real(0);
  SPRY_REQUIRE(result, "the result's address is NULL");
  SPRY_TRY(spry_vec_check_operands(r->count, r->vectors));
  SPRY_REQUIRE(!r->unless_complex || !spry_is_complex(r->vectors[0]->type), "%s",
               r->unless_complex);
  const spry_fused_call fused = {
      r->id, {r->vectors[0], r->vectors[1], r->vectors[2]}, .operation = r->operation};
  spry_mark(comm, r->id);
  return spry_run_fused(&fused, comm, sums);
}

static spry_status sums_of(request r, const void *result, spry_scalar *sums) {
  spry_comm *comm = spry_partition_comm(partition_of(&r));
  return SPRY_COLLECTIVELY(comm, run(&r, comm, result, sums));
}

spry_status spry_vec_dot(spry_vec *x, spry_vec *y, double *dot) {
  spry_scalar sums[SPRY_MAX_SUMS];
  SPRY_TRY(sums_of(
      (request){"dot", SPRY_FUSED_dot, 2, {x, y}, "complex vectors need spry_vec_dot_complex"}, dot,
      sums));
  *dot = sums[0].re;
  return SPRY_OK;
}

spry_status spry_vec_dot_complex(spry_vec *x, spry_vec *y, spry_c64 *dot) {
  spry_scalar sums[SPRY_MAX_SUMS];
  SPRY_TRY(sums_of((request){"dot", SPRY_FUSED_dot, 2, {x, y}, NULL}, dot, sums));
  spry_store(SPRY_C64, dot, 0, sums[0]);
  return SPRY_OK;
}

spry_status spry_vec_norm(spry_comm *comm, spry_vec *x, double *norm) {
  spry_scalar sums[SPRY_MAX_SUMS];
  SPRY_TRY(run(&(request){"norm2", SPRY_FUSED_squares, 1, {x}, NULL}, comm, norm, sums));
  *norm = spry_norm_of_squares(sums);
  return SPRY_OK;
}

spry_status spry_vec_norm2(spry_vec *x, double *norm) {
  return SPRY_PASS(SPRY_COLLECTIVELY(spry_vec_comm(x), spry_vec_norm(spry_vec_comm(x), x, norm)));
}

spry_status spry_vec_norm1(spry_vec *x, double *norm) {
  spry_scalar sums[SPRY_MAX_SUMS];
  SPRY_TRY(sums_of((request){"norm1", SPRY_FUSED_total, 1, {x}, NULL}, norm, sums));
  *norm = sums[1].re;
  return SPRY_OK;
}

spry_status spry_vec_largest(spry_comm *comm, spry_vec *x, double *norm) {
  spry_scalar sums[SPRY_MAX_SUMS];
  SPRY_TRY(run(&(request){"norm_inf", SPRY_FUSED_extremes, 1, {x}, NULL}, comm, norm, sums));
  *norm = spry_larger(spry_larger(sums[0].re, sums[1].re), 0);
  return SPRY_OK;
}

spry_status spry_vec_norm_inf(spry_vec *x, double *norm) {
  return SPRY_PASS(
      SPRY_COLLECTIVELY(spry_vec_comm(x), spry_vec_largest(spry_vec_comm(x), x, norm)));
}

spry_status spry_vec_sum_complex(spry_vec *x, spry_c64 *sum) {
  spry_scalar sums[SPRY_MAX_SUMS];
  SPRY_TRY(sums_of((request){"sum", SPRY_FUSED_total, 1, {x}, NULL}, sum, sums));
  spry_store(SPRY_C64, sum, 0, sums[0]);
  return SPRY_OK;
}

/* Dividing first keeps the range: the norm may overflow where the mean does not. */
static double root_mean(spry_scalar *squares, int64_t count) {
  for (int range = SPRY_SMALL; range <= SPRY_LARGE && count > 0; range++)
    squares[range].re /= (double)count;
  return spry_norm_of_squares(squares);
}

/* The request has only its vectors: one, or the three components of a length. */
static spry_status reduce(spry_reduction reduction, request r, double *result) {
  static const struct {
    const char *name;
    spry_fused_id of_one, of_length;
  } table[] = {
      [SPRY_REDUCE_MIN] = {"min", SPRY_FUSED_extremes, SPRY_FUSED_length_extremes},
      [SPRY_REDUCE_MAX] = {"max", SPRY_FUSED_extremes, SPRY_FUSED_length_extremes},
      [SPRY_REDUCE_SUM] = {"sum", SPRY_FUSED_total, SPRY_FUSED_length_total},
      [SPRY_REDUCE_RMS] = {"rms", SPRY_FUSED_squares, SPRY_FUSED_length_squares},
      [SPRY_REDUCE_RMS_EXP] = {"rms_exp", SPRY_FUSED_exp_squares, SPRY_FUSED_length_exp_squares},
  };
  SPRY_REQUIRE(reduction >= SPRY_REDUCE_MIN && reduction <= SPRY_REDUCE_RMS_EXP,
               "reduction %d is none of SPRY_REDUCE_MIN, _MAX, _SUM, _RMS and _RMS_EXP",
               (int)reduction);
  const spry_partition *p = partition_of(&r);
  r.operation = table[reduction].name;
  r.id = r.count > 1 ? table[reduction].of_length : table[reduction].of_one;
  if (r.id == SPRY_FUSED_total)
    r.unless_complex = "the sum of a complex vector needs spry_vec_sum_complex";
  spry_scalar sums[SPRY_MAX_SUMS];
  SPRY_TRY(run(&r, spry_partition_comm(p), result, sums));
  switch (reduction) {
  case SPRY_REDUCE_MIN: *result = -sums[1].re; break;
  case SPRY_REDUCE_MAX:
  case SPRY_REDUCE_SUM: *result = sums[0].re; break;
  default: *result = root_mean(sums, p ? p->size : r.vectors[0]->size);
  }
  return SPRY_OK;
}

spry_status spry_vec_reduce(spry_reduction reduction, spry_vec *x, double *result) {
  const request r = {.count = 1, .vectors = {x}};
  return SPRY_PASS(SPRY_COLLECTIVELY(spry_vec_comm(x), reduce(reduction, r, result)));
}

spry_status spry_vec_reduce_length(spry_reduction reduction, spry_vec *x, spry_vec *y, spry_vec *z,
                                   double *result) {
  const request r = {.count = 3, .vectors = {x, y, z}};
  spry_comm *comm = spry_partition_comm(partition_of(&r));
  return SPRY_PASS(SPRY_COLLECTIVELY(comm, reduce(reduction, r, result)));
}
