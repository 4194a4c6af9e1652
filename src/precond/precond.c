/* The table of preconditioners. */
#include "precond/precond.h"

#define INDEX(name) PRECOND_##name,
enum { PRECOND_auto = SPRY_AUTO, SPRY_PRECONDS(INDEX) };

#define ROW(name) [PRECOND_##name] = {#name, spry_##name##_precond},
static const struct {
  const char *name;
  spry_precond_setup *set_up;
} table[] = {SPRY_PRECONDS(ROW)};

spry_status spry_none_precond(spry_mat *A, spry_precond *M) {
  (void)A, (void)M;
  return SPRY_OK;
}

static spry_status set_up(int64_t choice, spry_mat *A, spry_precond *M) {
  spry_precond_free(M);
  M->name = table[choice].name;
  return table[choice].set_up(A, M);
}

spry_status spry_precond_set_up(int64_t choice, spry_mat *A, spry_precond *M) {
  if (choice != SPRY_AUTO) return set_up(choice, A, M);
  const spry_status status = set_up(PRECOND_jacobi, A, M);
  return status == SPRY_ERR_ZERO_PIVOT ? set_up(PRECOND_none, A, M) : status;
}

void spry_precond_free(spry_precond *M) {
  spry_vec_destroy(M->inverse_diagonal);
  M->inverse_diagonal = NULL;
}
