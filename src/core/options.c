#include "core/options.h"
#include "core/random.h"
#include "core/text.h"
#include "core/value.h"

#include <stdio.h>
#include <string.h>

typedef struct {
  const char *name;
  size_t offset, bytes;
  spry_option_scope scope;
  enum { CHOICE, INTEGER, REAL, DEVICES } kind;
  const char *const *choices;
  double least, most;
  const char *default_value, *help;
} option_row;

#define QUOTED(name) #name,
#define SPACED(name) " " #name
#define NAMED(id, name) name,
#define FIELD(field) #field, offsetof(spry_options, field), sizeof((spry_options *)0)->field
#define FOR_CONTEXT(field) FIELD(field), SPRY_FOR_CONTEXT
#define FOR_SOLVER(field) FIELD(field), SPRY_FOR_SOLVER
#define FOR_ANY_SOLVER(field) FIELD(field), SPRY_FOR_INNER_SOLVER
#define ONE_OF(...) CHOICE, (const char *const[]){__VA_ARGS__ NULL}, 0, 0
#define RANGE(kind, least, most) kind, NULL, least, most

static const option_row table[] = {
    {FOR_CONTEXT(backend), ONE_OF("auto", "cuda", "host", "checked", ), "auto",
     "where operations run; auto is cuda if a GPU answers, else host"},
    {FOR_CONTEXT(engine), ONE_OF("auto", "cusparse", "native", ), "auto",
     "whose kernels run on the GPU; auto takes the fastest that repeat bit for bit"},
    {FOR_CONTEXT(device), RANGE(INTEGER, -1, 1023), "-1",
     "which of the visible GPUs to use; -1 is the first, or under MPI the next in turn"},
    {FOR_CONTEXT(threads), RANGE(INTEGER, 0, 1024), "0",
     "threads for work on the host; 0 leaves it to OpenMP, or under MPI shares out the cores"},
    {FOR_CONTEXT(memory_limit), RANGE(INTEGER, 0, 1e15), "0",
     "the most device memory to allocate, in bytes; 0 sets no limit"},
    {FOR_CONTEXT(profile), RANGE(INTEGER, 0, 1), "0",
     "whether to time each operation, which waits for it, and mark it as an NVTX range"},
    {FOR_CONTEXT(verify), RANGE(INTEGER, 0, 1), "0",
     "whether to repeat each device operation on the host, and fail if they disagree"},
    {FOR_CONTEXT(format), ONE_OF(SPRY_FORMATS(QUOTED)), "csr",
     "the format of a matrix for which none is named"},
    {FOR_CONTEXT(hyb_width), RANGE(INTEGER, -1, INT32_MAX), "-1",
     "the width of HYB's ELL part; -1 chooses it from the row lengths"},
    {FOR_CONTEXT(layout), ONE_OF("auto", "binned", "banded", "patches", "packed", "sorted", ),
     "auto", "how the GPU holds a matrix for SpMV; one that cannot hold it gives way to packed"},
    {FOR_CONTEXT(tune), ONE_OF("off", "quick", "full", ), "off",
     "choose each matrix's layout by timing them all, and with full its launch shape too"},
    {FOR_CONTEXT(first_gpu), RANGE(INTEGER, 0, 1023), "0",
     "under MPI, the first of a node's GPUs that its ranks share out"},
    {FOR_CONTEXT(last_gpu), RANGE(INTEGER, -1, 1023), "-1",
     "under MPI, the last of them; -1 is the last that is visible"},
    {FOR_CONTEXT(ranks_per_gpu), RANGE(INTEGER, 0, INT32_MAX), "0",
     "under MPI, the most ranks on a GPU, after which they take the host backend; 0 sets no limit"},
    {FOR_CONTEXT(weight), RANGE(REAL, 0, 1e9), "1", "under MPI, this rank's share of the rows"},
    {FOR_CONTEXT(host_weight), RANGE(REAL, 0, 1e9), "1",
     "under MPI, a factor on the weight of a rank with the host backend"},
    {FOR_CONTEXT(halo), ONE_OF("auto", "host", "device", ), "auto",
     "the memory that MPI sends halos from; auto is the device's if MPI reports at run time that "
     "it can"},
    {FOR_ANY_SOLVER(method), ONE_OF("auto", SPRY_METHODS(QUOTED)), "auto",
     "the Krylov method; auto picks from the matrix, and moves on if that fails or is slow"},
    {FOR_ANY_SOLVER(restart), RANGE(INTEGER, 1, INT32_MAX), "30",
     "the iterations after which gmres, fgmres and gcr start afresh"},
    {FOR_ANY_SOLVER(ell), RANGE(INTEGER, 1, SPRY_MAX_ELL), "2",
     "the degree of bicgstabl's polynomial"},
    {FOR_ANY_SOLVER(rtol), RANGE(REAL, 0, 1), "1e-8",
     "the residual to reach, relative to what the criterion names"},
    {FOR_SOLVER(atol), RANGE(REAL, 0, DBL_MAX), "0", "a residual that is small enough in any case"},
    {FOR_SOLVER(criterion), ONE_OF("auto", "rhs", "initial", "backward", "backward-inf", ), "auto",
     "what rtol is relative to: |b|, the guess's residual, or |A| |x| + |b| in the 2- or the "
     "infinity norm; auto is |b|, with the rows both as they are and scaled alike"},
    {FOR_ANY_SOLVER(maxit), RANGE(INTEGER, 0, 1e15), "10000", "the most iterations to run"},
    {FOR_SOLVER(precision), ONE_OF("full", "mixed", ), "full",
     "mixed runs the method and the preconditioner in single precision, for an answer in double"},
    {FOR_SOLVER(nullspace), ONE_OF("auto", "none", "constant", ), "auto",
     "constant projects the constants out of b and x; auto finds them, and reports a b that has a "
     "part in them as inconsistent"},
    {FOR_SOLVER(guesses), RANGE(INTEGER, 0, SPRY_MAX_GUESSES), "0",
     "how many of the latest solutions to keep, whose best combination improves each guess"},
    {FOR_SOLVER(lag), RANGE(INTEGER, 0, 1), "0",
     "whether new values keep the preconditioner for as long as that is cheaper than a refresh"},
    {FOR_SOLVER(batch), RANGE(INTEGER, 0, SPRY_MAX_BATCH), "0",
     "the iterations between convergence checks; 0 chooses by their cost"},
    {FOR_SOLVER(replay), RANGE(INTEGER, 0, 1), "1",
     "whether the GPU replays iterations as a CUDA graph"},
    {FOR_SOLVER(consolidate), ONE_OF("auto", "0", "1", ), "auto",
     "under MPI, whether one of the ranks that share a GPU solves for them all; 1 adds to auto "
     "those "
     "that ranks_per_gpu keeps off it, and the checked backend"},
    {FOR_SOLVER(devices), RANGE(DEVICES, 0, 1023), "none",
     "the GPUs over which one process spreads a solve; none keeps it on the context's"},
    {FOR_ANY_SOLVER(precond), ONE_OF("auto", SPRY_PRECONDS(NAMED)), "auto",
     "the preconditioner; auto starts with amg where it expects that to be quicker, and else with "
     "jacobi"},
    {FOR_ANY_SOLVER(zero_as_one), RANGE(INTEGER, 0, 1), "0",
     "whether jacobi and chebyshev take a zero on the diagonal for 1, in place of an error"},
    {FOR_ANY_SOLVER(block_size), RANGE(INTEGER, 0, SPRY_MAX_BLOCK_SIZE), "0",
     "the rows in each block of block-jacobi or node of amg; 0 is 4 for the first, and for amg "
     "that of the matrix's modes, or else what it finds"},
    {FOR_ANY_SOLVER(degree), RANGE(INTEGER, 1, SPRY_MAX_DEGREE), "3",
     "the SpMVs in one application of chebyshev, or in one smoothing of amg"},
    {FOR_ANY_SOLVER(fill), RANGE(INTEGER, 0, INT32_MAX), "0",
     "the levels of fill in ilu and ic, and the further powers of the pattern in fsai"},
    {FOR_ANY_SOLVER(relax), RANGE(REAL, 0, 1), "0",
     "the share of the dropped fill that ilu adds to the diagonal; 1 is modified ILU"},
    {FOR_ANY_SOLVER(drop), RANGE(REAL, 0, 1), "1e-4",
     "ilut drops entries below this share of their row's norm"},
    {FOR_ANY_SOLVER(keep), RANGE(INTEGER, 0, INT32_MAX), "20",
     "the most entries that ilut adds to a row of each factor"},
    {FOR_ANY_SOLVER(scaling), ONE_OF("none", "diagonal", "rows", "columns", "both", ), "none",
     "ilut weighs entries as if A were scaled by its diagonal, or by these sums of magnitudes"},
    {FOR_ANY_SOLVER(shift), RANGE(REAL, 0, 1e6), "0",
     "before factorising, adds to each diagonal entry this share of its row's largest entry"},
    {FOR_ANY_SOLVER(sweeps), RANGE(INTEGER, 0, 1000), "0",
     "Jacobi sweeps in place of each triangular solve with a factor; 0 solves exactly"},
    {FOR_ANY_SOLVER(ordering), ONE_OF("natural", "multicolour", "rcm", ), "natural",
     "the order in which to factorise"},
    {FOR_ANY_SOLVER(matching), RANGE(INTEGER, 0, 1), "0",
     "whether to permute large entries to the diagonal and equilibrate before factorising"},
    {FOR_ANY_SOLVER(overlap), RANGE(INTEGER, 0, 100), "0",
     "under MPI, the layers of other ranks' rows that each rank's factorisation takes in"},
    {FOR_ANY_SOLVER(cycle), ONE_OF("v", "w", ), "v",
     "whether amg visits each coarser level once or twice"},
    {FOR_ANY_SOLVER(smoother), ONE_OF("auto", "chebyshev", "l1-jacobi", ), "auto",
     "amg's smoother; auto is chebyshev if the matrix is Hermitian"},
    {FOR_ANY_SOLVER(strength), RANGE(REAL, 0, 0.9), "0.25",
     "amg aggregates along entries above this share of the largest near them, or above its square "
     "root on stretched elements"},
    {FOR_ANY_SOLVER(rotations), RANGE(INTEGER, 0, 1), "1",
     "whether amg looks for the rotations of a solid that has no modes or coordinates"},
    {FOR_ANY_SOLVER(coarsest), RANGE(INTEGER, 1, 4096), "100",
     "the most rows of a level that amg leaves to its coarse solver"},
    {FOR_ANY_SOLVER(gather), RANGE(INTEGER, 0, INT32_MAX), "5000",
     "under MPI, amg moves a level to fewer ranks if each would have fewer rows than this"},
    {FOR_ANY_SOLVER(single), ONE_OF("auto", "0", "1", ), "auto",
     "whether amg's cycle runs in single precision under a method in double; auto does so on a "
     "large matrix, where that costs no iterations"},
    {FOR_ANY_SOLVER(split), ONE_OF("auto", "additive", "multiplicative", "schur", ), "auto",
     "how fieldsplit combines its fields; auto is additive under a Hermitian method, schur for a "
     "saddle point, and else multiplicative"},
    {FOR_ANY_SOLVER(schur), ONE_OF("auto", "diagonal", "lsc", "given", ), "auto",
     "fieldsplit's Schur complement: the diagonal of B D^-1 B^T, the least-squares commutator, or "
     "your matrix; auto is yours, or else the diagonal with terms for mass and convection"},
};

enum { OPTION_COUNT = sizeof table / sizeof *table };

const char *spry_method_name(const spry_options *options) {
  static const char *const names[] = {"auto", SPRY_METHODS(QUOTED)};
  return names[options->method];
}

int64_t spry_option_count(void) { return OPTION_COUNT; }

/* Options have no padding. */
bool spry_options_agree(const spry_options *a, const spry_options *b) {
  return memcmp((const char *)a, (const char *)b, sizeof *a) == 0;
}

const char *spry_differing_option(const spry_options *a, const spry_options *b, int64_t index) {
  const option_row *row = &table[index];
  return memcmp((const char *)a + row->offset, (const char *)b + row->offset, row->bytes)
             ? row->name
             : NULL;
}

double spry_solver_options_digest(const spry_options *options) {
  double digest = 0;
  uint64_t bits;
  for (size_t at = offsetof(spry_options, method); at < sizeof *options; at += sizeof bits) {
    memcpy(&bits, (const char *)options + at, sizeof bits);
    digest += spry_random(at, bits);
  }
  return digest;
}

static spry_option describe(const option_row *row) {
  spry_option out = {.name = row->name, .default_value = row->default_value, .help = row->help};
  if (row->kind == CHOICE)
    for (const char *const *choice = row->choices; *choice; choice++)
      spry_list_append(out.accepts, sizeof out.accepts, *choice);
  else if (row->kind == DEVICES)
    snprintf(out.accepts, sizeof out.accepts, "none, all, or up to %d numbers, such as 0,1,2",
             SPRY_MAX_DEVICES);
  else
    snprintf(out.accepts, sizeof out.accepts, "%s from %.10g to %.10g",
             row->kind == REAL ? "a number" : "an integer", row->least, row->most);
  return out;
}

spry_status spry_option_describe(int64_t index, spry_option *option) {
  SPRY_NOT_NULL(option);
  SPRY_REQUIRE(index >= 0 && index < OPTION_COUNT, "there is no option %" PRId64, index);
  *option = describe(&table[index]);
  return SPRY_OK;
}

static bool parse_value(const option_row *row, spry_word word, double *value) {
  if (row->kind == CHOICE) {
    *value = spry_word_find(word, row->choices);
    return *value >= 0;
  }
  const locale_t locale = spry_enter_c_locale();
  const bool is_number = spry_word_number(word, value);
  spry_leave_c_locale(locale);
  return is_number && *value >= row->least && *value <= row->most &&
         (row->kind == REAL || *value == floor(*value));
}

static bool parse_devices(const option_row *row, spry_word word, spry_device_list *list) {
  *list = (spry_device_list){spry_word_is(word, "all") ? SPRY_ALL_DEVICES : 0, {0}};
  if (list->count || spry_word_is(word, "none")) return true;
  for (const char *at = word.text, *const end = at + word.length; at <= end;) {
    const char *comma = memchr(at, ',', (size_t)(end - at));
    const spry_word number = {at, (size_t)((comma ? comma : end) - at)};
    double ordinal;
    if (list->count == SPRY_MAX_DEVICES || !number.length || !parse_value(row, number, &ordinal))
      return false;
    list->ordinals[list->count++] = (int16_t)ordinal;
    at += number.length + 1;
  }
  return true;
}

static void store(spry_options *options, const option_row *row, double value) {
  void *field = (char *)options + row->offset;
  if (row->kind == REAL)
    *(double *)field = value;
  else
    *(int64_t *)field = (int64_t)value;
}

/* Returns whether the word was a value for the row. */
static bool parse_into(spry_options *options, const option_row *row, spry_word word) {
  double value;
  if (row->kind == DEVICES) return parse_devices(row, word, &options->devices);
  return parse_value(row, word, &value) && (store(options, row, value), true);
}

/* Returns whether there was room. */
static bool store_nested(spry_options *options, spry_nested_option given) {
  spry_nested_option *at = options->nested, *const last = at + SPRY_MAX_NESTED - 1;
  while (at < last && (at->path != given.path ? at->path > given.path : at->option > given.option))
    at++;
  if (at->path != given.path || at->option != given.option) {
    if (last->path) return false;
    memmove(at + 1, at, (size_t)(last - at) * sizeof *at);
  }
  *at = given;
  return true;
}

/* Takes the names of children off the front of an option's name. */
static spry_status take_path(spry_word *name, int32_t *path) {
  static const char *const children[] = {SPRY_CHILDREN(QUOTED) NULL};
  const spry_word whole = *name;
  int32_t digit = 1;
  for (const char *dot; (dot = memchr(name->text, '.', name->length)); digit *= SPRY_CHILD_BASE) {
    const spry_word child = {name->text, (size_t)(dot - name->text)};
    const int number = spry_word_find(child, children);
    SPRY_REQUIRE(number >= 0, "unknown inner solver '%.*s' in option '%.*s'; there are:%s",
                 SPRY_QUOTE(child), SPRY_QUOTE(whole), SPRY_CHILDREN(SPACED));
    SPRY_REQUIRE(digit < pow(SPRY_CHILD_BASE, SPRY_MAX_DEPTH),
                 "option '%.*s' nests more than %d solvers deep", SPRY_QUOTE(whole),
                 SPRY_MAX_DEPTH);
    *path += digit * (number + 1);
    *name = (spry_word){dot + 1, name->length - child.length - 1};
  }
  return SPRY_OK;
}

static spry_status find(spry_word name, spry_option_scope scope, const option_row **found) {
  char names[1024] = "";
  for (const option_row *row = table; row < table + OPTION_COUNT; row++) {
    if (spry_word_is(name, row->name)) {
      SPRY_REQUIRE(row->scope >= scope, "option %s can be set only %s", row->name,
                   row->scope == SPRY_FOR_CONTEXT ? "when the context is created"
                                                  : "for the outermost solver");
      *found = row;
      return SPRY_OK;
    }
    if (row->scope >= scope) spry_list_append(names, sizeof names, row->name);
  }
  return SPRY_FAIL(SPRY_ERR_ARGUMENT, "unknown option '%.*s'; the options are %s", SPRY_QUOTE(name),
                   names);
}

static spry_status set(spry_options *options, spry_option_scope scope, spry_word name,
                       spry_word word) {
  const option_row *row = NULL;
  spry_word leaf = name;
  int32_t path = 0;
  double value;
  SPRY_TRY(take_path(&leaf, &path));
  SPRY_TRY(find(leaf, path ? SPRY_FOR_INNER_SOLVER : scope, &row));
  if (!(path ? parse_value(row, word, &value) : parse_into(options, row, word))) {
    const spry_option described = describe(row);
    return SPRY_FAIL(SPRY_ERR_ARGUMENT, "bad value '%.*s' for option %.*s%s, which takes %s",
                     SPRY_QUOTE(word), (int)(leaf.text - name.text), name.text, row->name,
                     described.accepts);
  }
  SPRY_REQUIRE(!path ||
                   store_nested(options, (spry_nested_option){path, (int32_t)(row - table), value}),
               "more than %d options are set for inner solvers", SPRY_MAX_NESTED);
  return SPRY_OK;
}

void spry_options_reset(spry_options *options) {
  *options = (spry_options){0};
  for (const option_row *row = table; row < table + OPTION_COUNT; row++)
    parse_into(options, row, (spry_word){row->default_value, strlen(row->default_value)});
}

spry_status spry_options_parse(spry_options *options, spry_option_scope scope, const char *text) {
  if (!text) return SPRY_OK;
  for (spry_word word; (word = spry_next_word(&text)).length;) {
    const char *equals = memchr(word.text, '=', word.length);
    SPRY_REQUIRE(equals, "'%.*s' is not of the form name=value", SPRY_QUOTE(word));
    const spry_word name = {word.text, (size_t)(equals - word.text)};
    SPRY_TRY(set(options, scope, name, (spry_word){equals + 1, word.length - name.length - 1}));
  }
  return SPRY_OK;
}

bool spry_child_options(const spry_options *parent, spry_child child, spry_options *options) {
  bool is_set = false;
  for (const spry_nested_option *o = parent->nested; o < parent->nested + SPRY_MAX_NESTED; o++) {
    if (o->path % SPRY_CHILD_BASE != (int)child) continue;
    if (!is_set) spry_options_reset(options);
    is_set = true;
    if (o->path < SPRY_CHILD_BASE)
      store(options, &table[o->option], o->value);
    else
      store_nested(options, (spry_nested_option){o->path / SPRY_CHILD_BASE, o->option, o->value});
  }
  return is_set;
}

bool spry_has_inner_method(const spry_options *options) {
  bool has_method = false;
  for (const spry_nested_option *o = options->nested; o < options->nested + SPRY_MAX_NESTED; o++)
    has_method |= o->path && table[o->option].offset == offsetof(spry_options, method) &&
                  o->value != SPRY_AUTO;
  return has_method;
}
