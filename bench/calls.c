/* spry bench calls: every other kind of call, each beside its floor. That is the time to move, at
 * the speed of a copy, the bytes that the call cannot avoid. */
#include "calls.h"
#include "campaign.h"
#include "whole_solve.h"

#include <math.h>
#include <string.h>

static const call calls[] = {{"spmv", multiplying, 1, .vectors = 2},
                             {"spmv", multiplying, 1, .vectors = 2, .op = SPRY_OP_H},
                             {"spmv", multiplying, 1, .vectors = 2, .columns = 8},
                             {"spmv", multiplying, 1, .vectors = 2, .columns = 8, .op = SPRY_OP_H},
                             {"trsv", substituting, 0.5, .vectors = 2},
                             {"trsv", substituting, 0.5, .vectors = 2, .op = SPRY_OP_H},
                             {"trsv", substituting, 0.5, .vectors = 2, .columns = 8},

                             {"method=cg", iterating, 1, .vectors = 11},
                             {"method=cg1", iterating, 1, .vectors = 13},
                             {"method=fcg", iterating, 1, .vectors = 12},
                             {"method=minres", iterating, 1, .vectors = 15},
                             {"method=bicg", iterating, 2, .vectors = 20},
                             {"method=cgs", iterating, 2, .vectors = 20},
                             {"method=bicgstab", iterating, 2, .vectors = 20},
                             {"method=bicgstabl", iterating, 2, .vectors = 24},
                             {"method=gmres", iterating, 1, .vectors = 35},
                             {"method=fgmres", iterating, 1, .vectors = 36},
                             {"method=gcr", iterating, 1, .vectors = 52},
                             {"method=lsqr", iterating, 2, .vectors = 15},
                             {"method=cg precision=mixed", iterating, 0.67, .vectors = 5.5},
                             {"method=cg precond=amg", iterating, 5, .vectors = 40},
                             {"method=cg", iterating, 1, .vectors = 11, .columns = 8},
                             {"method=bicgstab", iterating, 2, .vectors = 20, .columns = 8},
                             {"method=cg precond=amg", iterating, 5, .vectors = 40, .columns = 8},

                             {"precond=jacobi", preconditioning, 0, .vectors = 3},
                             {"precond=block-jacobi", preconditioning, 0, .vectors = 6},
                             {"precond=chebyshev", preconditioning, 3, .vectors = 18},
                             {"precond=fsai", preconditioning, 1, .vectors = 4},
                             {"precond=fsai fill=1", preconditioning, 2, .vectors = 4},
                             {"precond=ilu", preconditioning, 1, .vectors = 4},
                             {"precond=ilu", preconditioning, 1, .vectors = 4, .op = SPRY_OP_H},
                             {"precond=ilu sweeps=3", preconditioning, 3, .vectors = 14},
                             {"precond=ilu ordering=multicolour", preconditioning, 1, .vectors = 4},
                             {"precond=ilu ordering=rcm", preconditioning, 1, .vectors = 4},
                             {"precond=ilu matching=1", preconditioning, 1, .vectors = 4},
                             {"precond=ilu fill=1", preconditioning, 3, .vectors = 4},
                             {"precond=ic", preconditioning, 1, .vectors = 4},
                             {"precond=ilut", preconditioning, 2, .vectors = 4},
                             {"precond=amg", preconditioning, 4, .vectors = 30},
                             {"precond=fieldsplit", preconditioning, 4, .vectors = 30},
                             {"precond=lu", preconditioning, 20, .vectors = 4, .most_rows = 50000},

                             {"convert coo", converting, 2.3, .format = SPRY_COO},
                             {"convert csc", converting, 2, .format = SPRY_CSC},
                             {"convert ell", converting, 2, .format = SPRY_ELL},
                             {"convert hyb", converting, 2, .format = SPRY_HYB},
                             {"convert sell", converting, 2, .format = SPRY_SELL},
                             {"algebra", algebra, .matrices = 1},
                             {"file", filing, .matrices = 1},
                             {"context", starting, .matrices = 0},
                             {NULL}};

/* A case runs if it has one of the list's words, or there are none, and lacks those after a minus.
 */
static bool is_chosen(const char *name, const char *list) {
  bool has_words = false, has_one = false;
  while (list && *list) {
    const bool is_against = *list == '-';
    const int length = (int)strcspn(list, ",");
    char word[64];
    snprintf(word, sizeof word, "%.*s", length - is_against, list + is_against);
    if (is_against && strstr(name, word)) return false;
    has_words |= !is_against;
    has_one |= strstr(name, word) != NULL;
    list += length + (list[length] == ',');
  }
  return has_one || !has_words;
}

static void repeat(void *data) {
  trial *t = data;
  check(t->stage->run(t));
}

/* The first call also warms up, unless it is too long for that to matter. */
static spry_status time_stage(trial *t, double *us) {
  check(spry_context_wait(t->task.ctx));
  const double start = wall_seconds();
  t->iterations = 1;
  const spry_status status = t->stage->run(t);
  if (status != SPRY_OK) return status;
  *us = us_since(&t->task, start);
  if (*us < 5e5) *us = median_us(&t->task, repeat, t);
  *us /= (double)t->iterations;
  return SPRY_OK;
}

static double floor_us(const campaign *s, const trial *t) {
  const spry_mat *A = t->task.A;
  const double size = (double)spry_type_size(spry_mat_type(A));
  const double matrix = (double)spry_mat_nnz(A) * (size + 4) + 4 * (double)spry_mat_rows(A);
  const double block = (double)(t->task.X.rows * t->task.X.cols) * size;
  const double bytes = (t->call->matrices + t->stage->matrices) * matrix + t->call->vectors * block;
  return 1e6 * bytes / s->copy_rate;
}

static spry_block block_of(const task *t, int64_t columns) {
  const int64_t n = spry_mat_rows(t->A);
  return (spry_block){.vector = random_vector(t, n * columns), .rows = n, .cols = columns};
}

static void run_case(campaign *s, const char *name, trial t) {
  t.task.X = block_of(&t.task, t.call->columns ? t.call->columns : 1);
  t.task.Y = block_of(&t.task, t.task.X.cols);
  for (t.stage = t.call->stages; t.stage->name; t.stage++) {
    outcome o = {t.task, .error = NAN};
    if (time_stage(&t, &o.spry.us) != SPRY_OK) {
      if (!s->is_rehearsal) fprintf(stderr, "spry: left out: %s: %s\n", name, last_cause());
      break;
    }
    o.spry.pass_us = o.spry.us;
    add_word(&o, "case", name);
    add_word(&o, "stage", t.stage->name);
    add_number(&o, "floor_us", floor_us(s, &t));
    report(s, t.task.A, &o);
  }
  end_trial(&t);
  destroy_vectors(&t.task);
}

static void run(campaign *s, const arguments *args, task t) {
  for (const call *c = calls; c->name; c++) {
    char name[128];
    snprintf(name, sizeof name, "%s%s%s", c->name, c->columns ? " block" : "",
             c->op == SPRY_OP_N ? "" : " transposed");
    if (is_chosen(name, args->cases) && (!c->most_rows || spry_mat_rows(t.A) <= c->most_rows))
      run_case(s, name, (trial){t, c, .options = args->options});
  }
}

const operation calls_operation = {
    .name = "calls",
    .suite = {"gen:poisson3d:40"},
    .needs_square = true,
    .run = run,
};
