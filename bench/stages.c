/* What the cases of spry bench calls do. */
#include "calls.h"

#include <unistd.h>

/* Frees a stage's earlier result, and gives the place for the next. */
static spry_mat **anew(spry_mat **A) {
  spry_mat_destroy(*A);
  *A = NULL;
  return A;
}

static spry_status multiply_by(spry_mat *A, const trial *t) {
  return t->call->columns ? spry_spmm(t->call->op, 1, A, &t->task.X, 0, &t->task.Y)
                          : spry_spmv(t->call->op, 1, A, t->task.X.vector, 0, t->task.Y.vector);
}

static spry_status multiply(trial *t) { return multiply_by(t->task.A, t); }

const stage multiplying[] = {{"product", multiply, 0}, {NULL}};

static spry_status substitute(trial *t) {
  const spry_triangle lower = {.half = SPRY_LOWER};
  return spry_trsm(t->call->op, 1, t->task.A, &lower, &t->task.X, 0, &t->task.Y);
}

const stage substituting[] = {{"solve", substitute, 0}, {NULL}};

static spry_status iterate(trial *t) {
  char options[128];
  spry_report reports[USUAL_WIDTH];
  snprintf(options, sizeof options, "precond=jacobi maxit=%d %s", 2 * GMRES_RESTART, t->call->name);
  spry_status status = t->solver ? SPRY_OK : spry_solver_create(t->task.A, options, &t->solver);
  if (status == SPRY_OK) status = spry_vec_fill(t->task.Y.vector, 0);
  if (status == SPRY_OK) status = spry_solve_block(t->solver, &t->task.X, &t->task.Y, reports);
  if (status == SPRY_OK && reports[0].iterations > 0) t->iterations = reports[0].iterations;
  return status;
}

const stage iterating[] = {{"iteration", iterate, 0}, {NULL}};

static spry_status set_up(trial *t) {
  const spry_status status = spry_precond_create(t->task.A, t->call->name, anew(&t->made));
  return status == SPRY_OK ? spry_mat_prepare(t->call->op, t->made) : status;
}

static spry_status update(trial *t) {
  void *values;
  check(spry_mat_edit(t->task.A, SPRY_ON_DEVICE, &values)); /* which marks them as changed */
  check(spry_mat_release(t->task.A));
  const spry_status status = spry_precond_update(t->made);
  return status == SPRY_OK ? spry_mat_prepare(t->call->op, t->made) : status;
}

static spry_status apply(trial *t) { return multiply_by(t->made, t); }

const stage preconditioning[] = {
    {"set-up", set_up, 1}, {"new values", update, 1}, {"application", apply, 0}, {NULL}};

static spry_status convert(trial *t) {
  return spry_mat_convert(t->task.A, t->call->format, anew(&t->made));
}

static spry_status convert_back(trial *t) {
  return spry_mat_convert(t->made, SPRY_CSR, anew(&t->remade));
}

const stage converting[] = {{"from csr", convert, 0}, {"to csr", convert_back, 0}, {NULL}};

static spry_status norm(trial *t, spry_norm_kind kind) {
  return spry_mat_norm(t->task.A, kind, &(double){0});
}

static spry_status norm_one(trial *t) { return norm(t, SPRY_NORM_ONE); }
static spry_status norm_infinity(trial *t) { return norm(t, SPRY_NORM_INFINITY); }
static spry_status norm_frobenius(trial *t) { return norm(t, SPRY_NORM_FROBENIUS); }
static spry_status diagonal(trial *t) { return spry_mat_diagonal(t->task.A, t->task.Y.vector); }

static spry_status row_sums(trial *t) {
  return spry_mat_row_sums(SPRY_OP_N, t->task.A, t->task.Y.vector);
}

static spry_status column_sums(trial *t) {
  return spry_mat_row_sums(SPRY_OP_T, t->task.A, t->task.Y.vector);
}

static spry_status copy(trial *t) { return spry_mat_clone(t->task.A, anew(&t->made)); }

static spry_status scale_columns(trial *t) {
  check(spry_vec_fill(t->task.Y.vector, -1));
  return spry_mat_scale_right(t->task.Y.vector, t->made);
}

static spry_status cast(trial *t) { return spry_mat_cast(t->task.A, SPRY_C32, anew(&t->made)); }

static spry_status transpose(trial *t) {
  return spry_mat_transpose(SPRY_OP_T, t->task.A, anew(&t->made));
}

static spry_status triangle(trial *t) {
  return spry_mat_triangle(t->task.A, SPRY_LOWER, 0, anew(&t->made));
}

static spry_status submatrix(trial *t) {
  const int64_t half = t->task.X.rows / 2;
  return spry_mat_submatrix(t->task.A, 0, half, 0, half, anew(&t->made));
}

static spry_status add(trial *t) {
  return spry_mat_add(SPRY_OP_N, t->task.A, 2, SPRY_OP_N, t->task.A, anew(&t->made));
}

static spry_status square(trial *t) {
  return spry_spgemm(SPRY_OP_N, t->task.A, SPRY_OP_N, t->task.A, anew(&t->made));
}

const stage algebra[] = {{"one norm", norm_one, 0},
                         {"infinity norm", norm_infinity, -0.3},
                         {"Frobenius norm", norm_frobenius, -0.3},
                         {"diagonal", diagonal, -0.7},
                         {"row sums", row_sums, -0.3},
                         {"column sums", column_sums, 0},
                         {"clone", copy, 1},
                         {"scale columns", scale_columns, 0.7},
                         {"cast", cast, 1},
                         {"transpose", transpose, 1},
                         {"triangle", triangle, 0.2},
                         {"submatrix", submatrix, 0},
                         {"sum", add, 2},
                         {"product", square, 6},
                         {NULL}};

static spry_status write_file(trial *t) {
  if (!t->path[0]) {
    const char *folder = getenv("TMPDIR");
    snprintf(t->path, sizeof t->path, "%s/spry-XXXXXX", folder ? folder : "/tmp");
    const int file = mkstemp(t->path);
    if (file < 0) fail(EXIT_FAULT, "cannot write %s; set TMPDIR to another folder", t->path);
    close(file);
  }
  return spry_mat_write(t->task.A, NULL, NULL, t->path);
}

static spry_status read_file(trial *t) {
  return spry_mat_read(t->task.ctx, t->path, spry_mat_type(t->task.A), SPRY_CSR, anew(&t->made));
}

const stage filing[] = {{"write", write_file, 0}, {"read", read_file, 0}, {NULL}};

static spry_status open_context(trial *t) {
  spry_context *ctx = NULL;
  const spry_status status = spry_context_create(t->options, &ctx);
  spry_context_destroy(ctx);
  return status;
}

const stage starting[] = {{"create", open_context, 0}, {NULL}};

void end_trial(trial *t) {
  spry_solver_destroy(t->solver);
  spry_mat_destroy(t->made);
  spry_mat_destroy(t->remade);
  if (t->path[0]) unlink(t->path);
}
