/* Prints the tables of options.md, from the library's own. */
#include <spry.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static void check(spry_status status) {
  if (status == SPRY_OK) return;
  fprintf(stderr, "%s\n", spry_last_error());
  exit(EXIT_FAILURE);
}

/* An option's description does not say who takes it, so ask a solver. */
static bool suits_a_solver(spry_mat *A, const spry_option *option) {
  char word[256];
  spry_solver *solver;
  snprintf(word, sizeof word, "%s=%s", option->name, option->default_value);
  if (spry_solver_create(A, word, &solver) != SPRY_OK) return false;
  spry_solver_destroy(solver);
  return true;
}

static void print_table(const char *heading, spry_mat *A, bool for_solvers) {
  printf("\n## %s\n\n| Option | Default | Takes | Meaning |\n|---|---|---|---|\n", heading);
  for (int64_t i = 0; i < spry_option_count(); i++) {
    spry_option option;
    check(spry_option_describe(i, &option));
    if (suits_a_solver(A, &option) != for_solvers) continue;
    printf("| `%s` | %s | %s | ", option.name, option.default_value, option.accepts);
    for (const char *c = option.help; *c; c++) printf(*c == '|' ? "\\%c" : "%c", *c);
    puts(" |");
  }
}

int main(void) {
  spry_context *ctx;
  spry_mat *A;
  check(spry_context_create("backend=host", &ctx));
  check(spry_mat_read(ctx, "gen:poisson2d:2", SPRY_F64, SPRY_CSR, &A));
  print_table("Only for a context", A, false);
  print_table("For a context, a solver or a preconditioner", A, true);
  spry_mat_destroy(A);
  spry_context_destroy(ctx);
  return EXIT_SUCCESS;
}
