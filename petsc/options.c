/* The user's options go to the context. The plug-in's own choices fill in for those not named. */
#include "plugin.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* This rank's share of its node. A context on a smaller communicator cannot see the node's other
 * ranks, and would take the first GPU and all of the cores. */
static struct {
  bool is_known;
  int device, threads;
} share;

/* A failure here must not stop a program that never uses Spry; a context will report it again. */
void share_node(void) {
  share.is_known =
      spry_mpi_node_share(PETSC_COMM_WORLD, NULL, &share.device, &share.threads) == SPRY_OK;
}

static bool names(const char *list, const char *option) {
  const size_t length = strlen(option);
  for (const char *word = list; word && (word = strstr(word, option)); word++)
    if ((word == list || isspace((unsigned char)word[-1])) && word[length] == '=') return true;
  return false;
}

bool user_names(const plugin *self, const char *option) {
  return names(self->options, option) || names(getenv("SPRY_OPTIONS"), option);
}

static void append(char list[MOST_TEXT], const char *option, const char *value) {
  const size_t length = strlen(list);
  snprintf(list + length, MOST_TEXT - length, "%s=%s ", option, value);
}

static void append_number(char list[MOST_TEXT], const char *option, double value) {
  char text[32];
  snprintf(text, sizeof text, "%g", value);
  append(list, option, text);
}

static void append_share(const plugin *self, char list[MOST_TEXT]) {
  append_number(list, "threads", share.threads);
  if (names(self->options, "first_gpu") || names(self->options, "last_gpu")) return;
  if (share.device >= 0)
    append_number(list, "device", share.device);
  else
    append(list, "backend", "host");
}

/* The program has no other use for a GPU, so only the rank that solves on each need open it. */
static void append_leaders(const plugin *self, char list[MOST_TEXT]) {
  if (user_names(self, "consolidate") || user_names(self, "ranks_per_gpu")) return;
  append(list, "consolidate", "1");
  append(list, "ranks_per_gpu", "1");
}

PetscErrorCode open_context(PC pc) {
  plugin *self = plugin_of(pc);
  MPI_Comm comm = PetscObjectComm((PetscObject)pc);
  char defaults[MOST_TEXT] = "", options[MOST_TEXT + MOST_OPTIONS];
  int ranks, all_ranks;
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &all_ranks));
  if (ranks < all_ranks && share.is_known) append_share(self, defaults);
  if (ranks > 1) append_leaders(self, defaults);
  snprintf(options, sizeof options, "%s%s", defaults, self->options);
  PetscCall(PetscLogEventBegin(opening_event, pc, 0, 0, 0));
  const spry_status status = ranks == 1 ? spry_context_create(options, &self->ctx)
                                        : spry_mpi_context_create(comm, options, &self->ctx);
  PetscCall(PetscLogEventEnd(opening_event, pc, 0, 0, 0));
  CALL_SPRY(pc, status);
  return PETSC_SUCCESS;
}

static PetscErrorCode append_block_size(PC pc, char list[MOST_TEXT]) {
  PetscInt size;
  PetscCall(MatGetBlockSize(pc->pmat, &size));
  if (size > 1 && size <= MOST_BLOCK_SIZE && !user_names(plugin_of(pc), "block_size"))
    append_number(list, "block_size", (double)size);
  return PETSC_SUCCESS;
}

/* Preonly promises an exact solve, so the KSP's tolerance can only tighten Spry's. */
PetscErrorCode solver_defaults(PC pc, char list[MOST_TEXT]) {
  const plugin *self = plugin_of(pc);
  const bool is_single = sizeof(PetscReal) == sizeof(float);
  const double usual = is_single ? 1e-5 : 1e-8;
  const bool is_tighter = self->ksp.rtol < usual;
  *list = 0;
  if ((is_tighter || is_single) && !user_names(self, "rtol")) {
    append_number(list, "rtol", is_tighter ? self->ksp.rtol : usual);
    if (is_tighter && !user_names(self, "atol")) append_number(list, "atol", self->ksp.atol);
  }
  return append_block_size(pc, list);
}

/* The method makes the preconditioner symmetric or definite where PETSc's needs that. A cycle in
 * single precision would be linear only to that precision. */
PetscErrorCode precond_defaults(PC pc, const char *precond, char list[MOST_TEXT]) {
  const plugin *self = plugin_of(pc);
  *list = 0;
  if (!user_names(self, "precond")) append(list, "precond", precond);
  if (!user_names(self, "single")) append(list, "single", "0");
  append(list, "method", self->ksp.method);
  return append_block_size(pc, list);
}
