#include "solver/candidates.h"
#include "precond/amg/amg.h"
#include "precond/fieldsplit/fieldsplit.h"
#include "precond/lu/lu.h"
#include "precond/precond.h"

/* Seconds: a fixed part, and one for each entry of a rank. No clock is read, so that a choice
 * repeats. The device's figures are an H100's, and the host's those of a few cores. */
typedef struct {
  double fixed, each;
} price;

typedef struct {
  price set_up[2], iteration[2]; /* by side */
  double iterations, per_root;   /* the second times the root of the number of rows */
} model;

/* Incomplete factorisations often fail, so their iterations are set high. */
static const model jacobi = {{{0, 0}, {0, 0}}, {{1e-6, 1e-9}, {6e-6, 6e-12}}, 0, 3},
                   amg = {{{2e-4, 6e-8}, {2e-3, 3e-10}}, {{1e-5, 1e-8}, {1e-4, 2e-11}}, 30, 0},
                   split = {{{4e-4, 8e-8}, {5e-3, 6e-10}}, {{2e-5, 1e-8}, {2e-4, 3e-11}}, 60, 0},
                   ilu = {{{1e-5, 2e-8}, {1e-3, 1e-9}}, {{2e-6, 3e-9}, {3e-4, 1e-10}}, 10, 3},
                   lu = {{{0, 0}, {1e-3, 0}}, {{1e-5, 3e-8}, {1e-4, 3e-8}}, 1, 0},
                   ilut = {{{1e-4, 5e-7}, {2e-3, 5e-7}}, {{2e-6, 6e-9}, {1e-3, 3e-10}}, 10, 1.5},
                   close = {{{1e-4, 2e-5}, {2e-3, 2e-5}}, {{2e-6, 3e-8}, {5e-3, 2e-9}}, 20, 0.1},
                   none = {{{SPRY_LAST_RESORT, 0}, {SPRY_LAST_RESORT, 0}},
                           {{1e-6, 1e-9}, {6e-6, 6e-12}},
                           0,
                           0};

static const struct {
  enum { ANY, HERMITIAN, GENERAL } suits;
  int method;
  const char *precond;
  const model *model;
} table[SPRY_CANDIDATES] = {
    {HERMITIAN, SPRY_METHOD_cg, "precond=jacobi", &jacobi},
    {GENERAL, SPRY_METHOD_bicgstab, "precond=jacobi", &jacobi},
    {HERMITIAN, SPRY_METHOD_cg, "precond=amg", &amg},
    {GENERAL, SPRY_METHOD_bicgstab, "precond=amg", &amg},
    {HERMITIAN, SPRY_METHOD_minres, "precond=jacobi", &jacobi},
    {HERMITIAN, SPRY_METHOD_minres, "precond=amg", &amg},
    {GENERAL, SPRY_METHOD_gmres, "precond=ilu", &ilu},
    {ANY, SPRY_METHOD_gmres, "precond=fieldsplit", &split},
    {ANY, SPRY_METHOD_gmres, "precond=lu", &lu},
    {ANY, SPRY_METHOD_gmres, "precond=ilut matching=1", &ilut},
    {ANY, SPRY_METHOD_gmres, "precond=ilut matching=1 drop=1e-10 keep=200", &close},
    {HERMITIAN, SPRY_METHOD_minres, "precond=none", &none},
    {GENERAL, SPRY_METHOD_gmres, "precond=none", &none},
    {ANY, SPRY_METHOD_lsqr, "precond=none", &none},
};

/* A saddle point's spectrum is too wide for a short basis. */
enum { SADDLE_RESTART = 150 };

static bool wants_gmres(const spry_options *o) {
  return o->precond == SPRY_PRECOND_fieldsplit || o->precond == SPRY_PRECOND_lu;
}

bool spry_spoils_symmetry(const spry_options *o) {
  return wants_gmres(o) || o->precond == SPRY_PRECOND_ilut ||
         (o->matching && (o->precond == SPRY_PRECOND_ilu || o->precond == SPRY_PRECOND_fsai));
}

/* minres needs a definite preconditioner, which multigrid is only of another matrix. */
static bool pick_precond(const spry_candidates *c, int row, spry_options *o) {
  spry_options_parse(o, SPRY_FOR_SOLVER, table[row].precond);
  o->drop = fmin(o->drop, c->asked->drop); /* a later candidate never drops more */
  if (o->keep < c->asked->keep) o->keep = c->asked->keep;
  if (o->precond == SPRY_PRECOND_amg) return o->method != SPRY_METHOD_minres || c->source != c->A;
  return !spry_method_for(o)->is_hermitian || o->precond == SPRY_PRECOND_jacobi ||
         o->precond == SPRY_PRECOND_none;
}

/* An inner Krylov method makes the preconditioner vary, and a callback may. */
static bool fit_method(const spry_candidates *c, spry_options *o) {
  const spry_precond *given = spry_precond_of(c->given);
  const bool varies = spry_precond_varies(given ? &given->options : o);
  if (wants_gmres(o) && o->method != SPRY_METHOD_gmres) return o->method == SPRY_METHOD_lsqr;
  if (o->method == SPRY_METHOD_cg && varies) o->method = SPRY_METHOD_fcg;
  if (o->method == SPRY_METHOD_gmres && (varies || (c->given && c->given->calls_user)))
    o->method = SPRY_METHOD_fgmres;
  if (o->precond == SPRY_PRECOND_fieldsplit &&
      o->restart == spry_mat_context(c->A)->defaults.restart)
    o->restart = SADDLE_RESTART;
  return !varies || spry_method_for(o)->is_flexible || o->method == SPRY_METHOD_lsqr;
}

static bool has_choice(const spry_candidates *c) {
  return spry_picks_precond(c) && spry_has_entries(c->source);
}

/* Whether the row suits this solver, and its options if so. What the user has named stays. */
static bool options_for(const spry_candidates *c, int row, spry_options *o) {
  const bool picks_method = c->asked->method == SPRY_AUTO;
  *o = *c->asked;
  if (picks_method && table[row].suits == (c->is_hermitian ? GENERAL : HERMITIAN)) return false;
  if (table[row].method == SPRY_METHOD_lsqr && !(has_choice(c) && spry_has_entries(c->A)))
    return false;
  if (picks_method) o->method = spry_mat_is_square(c->A) ? table[row].method : SPRY_METHOD_lsqr;
  if (has_choice(c) && o->method != SPRY_METHOD_lsqr && !pick_precond(c, row, o)) return false;
  if (o->precond == SPRY_AUTO) o->precond = SPRY_PRECOND_none;
  if (picks_method && !fit_method(c, o)) return false;
  o->restart = spry_restart_for(c->A, o);
  return true;
}

/* Where only the methods differ, they go in the table's order. */
static void estimate(const spry_candidates *c, int row, spry_side side, spry_candidate *k) {
  const model *m = table[row].model;
  k->solve_seconds = row + 1;
  if (!has_choice(c)) return;
  const double entries = spry_entries_to_price(c->source);
  double iterations = m->iterations + m->per_root * sqrt((double)spry_total_rows(c->A));
  /* Restarted GMRES loses much of what a short recurrence had. */
  if (c->is_hermitian && k->options.precond == SPRY_PRECOND_ilut) iterations *= 4;
  k->set_up_seconds = m->set_up[side].fixed + m->set_up[side].each * entries;
  k->iteration_seconds = (spry_method_for(&k->options)->is_hermitian ? 1 : 2) *
                         (m->iteration[side].fixed + m->iteration[side].each * entries);
  k->solve_seconds = iterations * k->iteration_seconds;
}

static int row_with(const spry_candidates *c, int64_t precond) {
  for (int row = 0; row < SPRY_CANDIDATES; row++)
    if (c->all[row].standing != SPRY_UNSUITED && c->all[row].options.precond == precond) return row;
  return SPRY_NO_CANDIDATE;
}

const spry_candidate *spry_candidate_with(const spry_candidates *c, int64_t precond) {
  const int row = row_with(c, precond);
  return row == SPRY_NO_CANDIDATE ? NULL : &c->all[row];
}

bool spry_seems_singular(const spry_candidates *c) {
  const spry_candidate *direct = spry_candidate_with(c, SPRY_PRECOND_lu);
  return direct && direct->standing == SPRY_FAILED && c->source == c->A;
}

/* The looks at the matrix that only a candidate which is about to be taken is worth. */
static spry_status check(spry_candidates *c, spry_candidate *k) {
  bool suits = true;
  if (has_choice(c) && k->options.precond == SPRY_PRECOND_amg)
    SPRY_TRY(spry_suits_amg(c->source, false, &suits));
  if (has_choice(c) && k->options.precond == SPRY_PRECOND_fieldsplit)
    SPRY_TRY(spry_suits_fieldsplit(c->source, &suits));
  k->standing = suits ? SPRY_AVAILABLE : SPRY_UNSUITED;
  return SPRY_OK;
}

/* Whoever gives a second matrix, or fields, wants more than Jacobi. */
static spry_status pick_first(spry_candidates *c, int *first) {
  const int split_row = row_with(c, SPRY_PRECOND_fieldsplit),
            amg_row = row_with(c, SPRY_PRECOND_amg);
  bool takes_amg = c->source != c->A;
  for (*first = 0; c->all[*first].standing == SPRY_UNSUITED;) ++*first;
  if (!has_choice(c)) return SPRY_OK;
  bool has_fields = spry_fields_of(c->source)->labels;
  SPRY_TRY(spry_allreduce_or(c->A->comm, &has_fields));
  if (split_row != SPRY_NO_CANDIDATE && has_fields) {
    SPRY_TRY(check(c, &c->all[split_row]));
    if (c->all[split_row].standing == SPRY_AVAILABLE) return *first = split_row, SPRY_OK;
  }
  if (amg_row == SPRY_NO_CANDIDATE) return SPRY_OK;
  if (!takes_amg) SPRY_TRY(spry_suits_amg(c->A, true, &takes_amg));
  if (takes_amg) *first = amg_row;
  return SPRY_OK;
}

spry_status spry_list_candidates(spry_candidates *c, int *first) {
  bool is_on_host = spry_mat_side(c->source) == SPRY_ON_HOST;
  SPRY_TRY(spry_allreduce_or(c->A->comm, &is_on_host));
  c->lu_exceeds = 0;
  for (int row = 0; row < SPRY_CANDIDATES; row++) {
    spry_candidate *k = &c->all[row];
    *k = (spry_candidate){0};
    bool is_new = options_for(c, row, &k->options);
    for (const spry_candidate *other = c->all; other < k && is_new; other++)
      is_new =
          other->standing == SPRY_UNSUITED || !spry_options_agree(&other->options, &k->options);
    k->standing = is_new ? SPRY_UNCHECKED : SPRY_UNSUITED;
    if (is_new) estimate(c, row, is_on_host ? SPRY_ON_HOST : SPRY_ON_DEVICE, k);
  }
  SPRY_TRY(pick_first(c, first));
  c->all[*first].standing = SPRY_AVAILABLE;
  return SPRY_OK;
}

static bool is_open(const spry_candidate *k) {
  return k->standing == SPRY_UNCHECKED || k->standing == SPRY_AVAILABLE;
}

static bool awaits_estimate(const spry_candidates *c, const spry_candidate *k) {
  return has_choice(c) && k->options.precond == SPRY_PRECOND_lu && k->standing == SPRY_UNCHECKED;
}

/* Estimating the fill takes an ordering, so it waits until the budget has doubled. */
static spry_status estimate_lu(spry_candidates *c, spry_candidate *k, double budget) {
  double seconds;
  budget = (budget - spry_seconds_of(c, k)) * (double)c->columns;
  if (budget <= 2 * c->lu_exceeds) return SPRY_OK;
  SPRY_TRY(spry_estimate_lu(c->source, budget, &seconds));
  c->lu_exceeds = budget;
  if (isinf(seconds)) return SPRY_OK;
  k->set_up_seconds += seconds;
  k->standing = SPRY_AVAILABLE;
  return SPRY_OK;
}

static int cheapest(const spry_candidates *c, const bool *is_allowed, double budget) {
  int pick = SPRY_NO_CANDIDATE;
  for (int row = SPRY_CANDIDATES - 1; row >= 0; row--) {
    const spry_candidate *k = &c->all[row];
    if (is_allowed[row] && is_open(k) && !awaits_estimate(c, k) && spry_seconds_of(c, k) <= budget)
      pick = row, budget = spry_seconds_of(c, k);
  }
  return pick;
}

static spry_status pick_among(spry_candidates *c, const bool *is_allowed, double budget,
                              int *pick) {
  while ((*pick = cheapest(c, is_allowed, budget)) != SPRY_NO_CANDIDATE &&
         c->all[*pick].standing == SPRY_UNCHECKED)
    SPRY_TRY(check(c, &c->all[*pick]));
  const int row = row_with(c, SPRY_PRECOND_lu);
  if (row == SPRY_NO_CANDIDATE || !is_allowed[row] || !awaits_estimate(c, &c->all[row]))
    return SPRY_OK;
  if (*pick != SPRY_NO_CANDIDATE) budget = spry_seconds_of(c, &c->all[*pick]);
  SPRY_TRY(estimate_lu(c, &c->all[row], budget));
  *pick = cheapest(c, is_allowed, budget);
  return SPRY_OK;
}

spry_status spry_quickest_candidate(spry_candidates *c, int *pick) {
  bool is_allowed[SPRY_CANDIDATES];
  for (int row = 0; row < SPRY_CANDIDATES; row++) is_allowed[row] = true;
  return pick_among(c, is_allowed, HUGE_VAL, pick);
}

/* One that was left as too slow gets a second turn, but only from one that is on its first. Nothing
 * beats CG with the same preconditioner, and no preconditioner at all helps only a singular matrix.
 */
static bool could_beat(const spry_candidates *c, int row, int slow) {
  const spry_options *o = &c->all[row].options, *present = &c->all[slow].options;
  if (c->all[row].visits > 0) return c->all[slow].visits == 1 && row != slow;
  if (!has_choice(c)) return !spry_method_for(present)->is_hermitian;
  if (row <= slow) return false;
  if (o->precond != SPRY_PRECOND_none) return o->method != SPRY_METHOD_minres;
  return present->precond == SPRY_PRECOND_none || spry_seems_singular(c);
}

spry_status spry_quicker_candidate(spry_candidates *c, int slow, double seconds, int *pick) {
  bool is_allowed[SPRY_CANDIDATES];
  for (int row = 0; row < SPRY_CANDIDATES; row++) is_allowed[row] = could_beat(c, row, slow);
  return pick_among(c, is_allowed, seconds, pick);
}

/* If A's own factors do not solve the system, it has no solution. */
spry_status spry_candidate_after(spry_candidates *c, int row, bool was_slow, int *pick) {
  spry_candidate *k = &c->all[row];
  const bool was_direct =
      has_choice(c) && k->options.precond == SPRY_PRECOND_lu && c->source == c->A;
  if (was_slow && !was_direct) return spry_quicker_candidate(c, row, SPRY_HOPELESS / 2, pick);
  k->standing = SPRY_FAILED;
  *pick = SPRY_CANDIDATES - 1;
  return was_direct && is_open(&c->all[*pick]) ? SPRY_OK : spry_quickest_candidate(c, pick);
}

/* A zero on the diagonal is the sign of a saddle point. */
void spry_rule_out(spry_candidates *c, int failed, spry_status status) {
  const spry_options *o = &c->all[failed].options;
  for (spry_candidate *k = c->all; k < c->all + SPRY_CANDIDATES; k++) {
    if (is_open(k) && k->options.precond == o->precond && k->options.drop == o->drop &&
        k->options.keep == o->keep && (has_choice(c) || k == c->all + failed))
      k->standing = SPRY_FAILED;
    if (k->options.precond == SPRY_PRECOND_fieldsplit && !k->visits &&
        status == SPRY_ERR_ZERO_PIVOT)
      k->set_up_seconds = k->solve_seconds = 0;
  }
}

bool spry_has_other_candidate(const spry_candidates *c, int present) {
  for (int row = 0; row < SPRY_CANDIDATES; row++)
    if (row != present && is_open(&c->all[row]) && !awaits_estimate(c, &c->all[row])) return true;
  return false;
}
