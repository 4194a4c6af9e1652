/* The spry program: its commands, and its one process, which holds everything whole. */
#include "cli/problem.h"

#include <limits.h>

static const command bench = {
    "bench",
    "[spmv|spmm|trsv|cg|bicgstab|gmres|ilu|amg|mixed|solve|steps|upload|assemble|calls]\n"
    "             [MATRIX|FOLDER...] [--matrices FOLDER] [--all-formats] [--columns LIST]\n"
    "             [--order column|row] [--cases LIST] [--plot FILE.svg]",
    "time Spry beside cuSPARSE; with no matrix, on the suite, whose real matrices are in FOLDER.\n"
    "      solve times Spry alone, to the solution for the file's own b, with the nodes'\n"
    "      coordinates from NAME.xyz if that lies beside NAME.petsc; steps times a moving\n"
    "      source with guesses and lag, beside starting from the last x; calls times all\n"
    "      other calls beside their byte floors, or those with a word of --cases, such as "
    "ilu,-fill",
    " matrices all_formats columns order cases plot ",
    0,
    INT_MAX,
    run_bench};

const program this_program = {
    "spry", "Sparse linear algebra on the GPU.", "", "",
    (const command *const[]){&info_command, &show_command, &convert_command, &spmv_command,
                             &trsv_command, &solve_command, &bench, NULL}};

void begin_program(void) {}
bool is_root(void) { return true; }
void check_other_ranks(void) {}
int64_t from_root(int64_t value) { return value; }
int64_t total_of(int64_t count) { return count; }

void end_program(int exit_status, const char *complaint) {
  if (complaint) fprintf(stderr, "spry: %s\n", complaint);
  exit(exit_status);
}

problem load_matrix(const arguments *args, bool with_own_rhs) {
  problem p = {0};
  check(spry_context_create(args->options, &p.ctx));
  p.A = read_system(p.ctx, args->operands[0], args->type, SPRY_DEFAULT_FORMAT,
                    with_own_rhs ? &p.own_rhs : NULL);
  return p;
}

spry_mat *cast_matrix(const problem *p, spry_type type) {
  spry_mat *cast;
  check(spry_mat_cast(p->A, type, &cast));
  return cast;
}

spry_mat *spread_square(const problem *p, spry_mat *whole, const bool *is_in) {
  (void)p, (void)is_in;
  return whole;
}

int64_t deal_whole_nodes(const arguments *args, problem *p, int64_t unknowns) {
  (void)args, (void)p;
  return unknowns;
}

spry_block spread_block(const problem *p, spry_op op, spry_block whole) {
  (void)p, (void)op;
  return whole;
}

spry_block collect_block(const problem *p, spry_op op, const spry_block *X) {
  (void)p, (void)op;
  spry_block whole = *X;
  check(spry_vec_slice(X->vector, 0, X->rows * X->cols, &whole.vector));
  return whole;
}

double norm_of(const problem *p, spry_status (*norm)(spry_vec *, double *), const spry_block *X) {
  (void)p;
  double value;
  check(norm(X->vector, &value));
  return value;
}

void put_ranks(record *r, const problem *p) { (void)r, (void)p; }
