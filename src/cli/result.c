#include "cli/result.h"

#include <math.h>

const char *flaw_in_values(const problem *p) {
  if (isfinite(norm_of(p, spry_vec_norm_inf, &p->result))) return NULL;
  return "the result has infinity or NaN, from an overflow or from the input";
}

/* A wrap changes an element by a multiple of 2^32, which is far above the rounding of f64. */
const char *flaw_in_integers(const problem *p, const spry_block *difference) {
  if (norm_of(p, spry_vec_norm_inf, difference) < 0x1p31) return NULL;
  return "the result overflows type i32, and has wrapped around";
}

void save_result(const arguments *args, const problem *p, spry_op op, const char *comment) {
  guard_temporaries();
  if (!args->output) return;
  const spry_block whole = collect_block(p, op, &p->result);
  if (is_root()) check(spry_block_write(&whole, comment, args->output));
  spry_vec_destroy(whole.vector);
}

record begin_result(const arguments *args, const problem *p) {
  record r = begin_record(args);
  put_matrix(&r, args->operands[0], p->A);
  put_backend(&r, p->ctx);
  put_ranks(&r, p);
  if (p->rhs_source) put_text(&r, "rhs", p->rhs_source);
  return r;
}

int end_with_result(const arguments *args, problem *p, const char *flaw) {
  save_result(args, p, args->op, flaw);
  if (flaw && is_root()) fprintf(stderr, "%s: %s\n", this_program.name, flaw);
  close_problem(args, p);
  return flaw ? EXIT_NO_ANSWER : EXIT_DONE;
}
