#include "core/options.h"
#include "core/random.h"
#include "core/text.h"
#include "core/value.h"

#include <float.h>
#include <spry/context.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  const char *name;
  size_t offset;
  spry_option_scope scope;
  enum { CHOICE, INTEGER, REAL } kind;
  const char *const *choices;
  double least, most;
  const char *default_value, *help;
} option_row;

#define QUOTED(name) #name,
#define NAMED(id, name) name,
#define FOR_CONTEXT(field) #field, offsetof(spry_options, field), SPRY_FOR_CONTEXT
#define FOR_SOLVER(field) #field, offsetof(spry_options, field), SPRY_FOR_SOLVER
#define ONE_OF(...) CHOICE, (const char *const[]){__VA_ARGS__ NULL}, 0, 0
#define RANGE(kind, least, most) kind, NULL, least, most

static const option_row table[] = {
    {FOR_CONTEXT(backend), ONE_OF("auto", "cuda", "host", "checked", ), "auto",
     "where operations run; auto is cuda if a GPU answers, else host"},
    {FOR_CONTEXT(engine), ONE_OF("auto", "cusparse", "native", ), "auto",
     "whose kernels run on the GPU; auto takes the fastest repeatable route"},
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
    {FOR_CONTEXT(layout), ONE_OF("auto", "binned", "banded", "packed", "sorted", ), "auto",
     "how the GPU holds a matrix for its products; one that cannot hold it gives way to packed"},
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
    {FOR_SOLVER(method), ONE_OF("auto", SPRY_METHODS(QUOTED)), "auto",
     "the Krylov method; auto picks from the matrix, and moves on if that fails"},
    {FOR_SOLVER(restart), RANGE(INTEGER, 1, INT32_MAX), "30",
     "the iterations after which gmres, fgmres and gcr start afresh"},
    {FOR_SOLVER(ell), RANGE(INTEGER, 1, SPRY_MAX_ELL), "2", "the degree of bicgstabl's polynomial"},
    {FOR_SOLVER(rtol), RANGE(REAL, 0, 1), "1e-8",
     "the residual to reach, relative to what the criterion names"},
    {FOR_SOLVER(atol), RANGE(REAL, 0, DBL_MAX), "0", "a residual that is small enough in any case"},
    {FOR_SOLVER(criterion), ONE_OF("auto", "rhs", "initial", "backward", "backward-inf", ), "auto",
     "what rtol is relative to: |b|, the guess's residual, or |A| |x| + |b| in the 2- or the "
     "infinity norm; auto is |b|, with the rows both as they are and scaled alike"},
    {FOR_SOLVER(maxit), RANGE(INTEGER, 0, 1e15), "10000", "the most iterations to run"},
    {FOR_SOLVER(precision), ONE_OF("full", "mixed", ), "full",
     "mixed runs the method and the preconditioner in single precision, for an answer in double"},
    {FOR_SOLVER(batch), RANGE(INTEGER, 0, SPRY_MAX_BATCH), "0",
     "the iterations between the host's looks at progress; 0 chooses by their cost"},
    {FOR_SOLVER(replay), RANGE(INTEGER, 0, 1), "1",
     "whether the GPU replays iterations as a CUDA graph"},
    {FOR_SOLVER(precond), ONE_OF("auto", SPRY_PRECONDS(NAMED)), "auto",
     "the preconditioner; auto starts with amg on a large matrix that suits it, and else with "
     "jacobi"},
    {FOR_SOLVER(zero_as_one), RANGE(INTEGER, 0, 1), "0",
     "whether jacobi and chebyshev take a zero on the diagonal for 1, in place of an error"},
    {FOR_SOLVER(block_size), RANGE(INTEGER, 0, SPRY_MAX_BLOCK_SIZE), "0",
     "the rows in each block of block-jacobi or node of amg; 0 is 4 for the first, and for amg 1 "
     "or that of the matrix's modes"},
    {FOR_SOLVER(degree), RANGE(INTEGER, 1, SPRY_MAX_DEGREE), "3",
     "the products with the matrix in one application of chebyshev, or in one smoothing of amg"},
    {FOR_SOLVER(fill), RANGE(INTEGER, 0, INT32_MAX), "0",
     "the levels of fill in ilu and ic, and the further powers of the pattern in fsai"},
    {FOR_SOLVER(relax), RANGE(REAL, 0, 1), "0",
     "the share of the dropped fill that ilu adds to the diagonal; 1 is modified ILU"},
    {FOR_SOLVER(drop), RANGE(REAL, 0, 1), "1e-4",
     "ilut drops entries below this share of their row's norm"},
    {FOR_SOLVER(keep), RANGE(INTEGER, 0, INT32_MAX), "20",
     "the most entries that ilut adds to a row of each factor"},
    {FOR_SOLVER(scaling), ONE_OF("none", "diagonal", "rows", "columns", "both", ), "none",
     "ilut weighs entries as if A were scaled by its diagonal, or by these sums of magnitudes"},
    {FOR_SOLVER(shift), RANGE(REAL, 0, 1e6), "0",
     "before factorising, adds to each diagonal entry this share of its row's largest entry"},
    {FOR_SOLVER(sweeps), RANGE(INTEGER, 0, 1000), "0",
     "Jacobi sweeps in place of each triangular solve with a factor; 0 solves exactly"},
    {FOR_SOLVER(ordering), ONE_OF("natural", "multicolour", "rcm", ), "natural",
     "the order in which to factorise"},
    {FOR_SOLVER(matching), RANGE(INTEGER, 0, 1), "0",
     "whether to permute large entries to the diagonal and equilibrate before factorising"},
    {FOR_SOLVER(cycle), ONE_OF("v", "w", ), "v",
     "whether amg visits each coarser level once or twice"},
    {FOR_SOLVER(smoother), ONE_OF("auto", "chebyshev", "l1-jacobi", ), "auto",
     "amg's smoother; auto is chebyshev if the matrix is Hermitian"},
    {FOR_SOLVER(strength), RANGE(REAL, 0, 0.9), "0.25",
     "amg aggregates along entries above this share of the largest near them"},
    {FOR_SOLVER(coarsest), RANGE(INTEGER, 1, 4096), "100",
     "the most rows of a level that amg solves directly"},
    {FOR_SOLVER(gather), RANGE(INTEGER, 0, INT32_MAX), "5000",
     "under MPI, amg moves a level to fewer ranks if each would have fewer rows than this"},
    {FOR_SOLVER(single), RANGE(INTEGER, 0, 1), "0",
     "whether amg keeps its hierarchy in single precision, even where the method runs in double"},
};

enum { OPTION_COUNT = sizeof table / sizeof *table };

const char *spry_method_name(const spry_options *options) {
  static const char *const names[] = {"auto", SPRY_METHODS(QUOTED)};
  return names[options->method];
}

int64_t spry_option_count(void) { return OPTION_COUNT; }

/* Every option is a number of eight bytes. */
bool spry_options_agree(const spry_options *a, const spry_options *b) {
  return memcmp((const char *)a, (const char *)b, sizeof *a) == 0;
}

const char *spry_differing_option(const spry_options *a, const spry_options *b, int64_t index) {
  const size_t at = table[index].offset;
  return memcmp((const char *)a + at, (const char *)b + at, sizeof(int64_t)) ? table[index].name
                                                                             : NULL;
}

double spry_solver_options_digest(const spry_options *options) {
  double digest = 0;
  for (const option_row *row = table; row < table + OPTION_COUNT; row++) {
    uint64_t bits;
    memcpy(&bits, (const char *)options + row->offset, sizeof bits);
    if (row->scope == SPRY_FOR_SOLVER) digest += spry_random(row->offset, bits);
  }
  return digest;
}

static spry_option describe(const option_row *row) {
  spry_option out = {.name = row->name, .default_value = row->default_value, .help = row->help};
  if (row->kind == CHOICE)
    for (const char *const *choice = row->choices; *choice; choice++)
      spry_list_append(out.accepts, sizeof out.accepts, *choice);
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

static spry_status set(spry_options *options, const option_row *row, spry_word word) {
  double value;
  if (!parse_value(row, word, &value)) {
    const spry_option described = describe(row);
    return SPRY_FAIL(SPRY_ERR_ARGUMENT, "bad value '%.*s' for option %s, which takes %s",
                     SPRY_QUOTE(word), row->name, described.accepts);
  }
  void *field = (char *)options + row->offset;
  if (row->kind == REAL)
    *(double *)field = value;
  else
    *(int64_t *)field = (int64_t)value;
  return SPRY_OK;
}

static spry_status find(spry_word name, spry_option_scope scope, const option_row **found) {
  char names[1024] = "";
  for (const option_row *row = table; row < table + OPTION_COUNT; row++) {
    const bool allowed = scope == SPRY_FOR_CONTEXT || row->scope == scope;
    if (spry_word_is(name, row->name)) {
      SPRY_REQUIRE(allowed, "option %s can be set only when the context is created", row->name);
      *found = row;
      return SPRY_OK;
    }
    if (allowed) spry_list_append(names, sizeof names, row->name);
  }
  return SPRY_FAIL(SPRY_ERR_ARGUMENT, "unknown option '%.*s'; the options are %s", SPRY_QUOTE(name),
                   names);
}

spry_status spry_options_reset(spry_options *options) {
  for (const option_row *row = table; row < table + OPTION_COUNT; row++)
    SPRY_TRY(set(options, row, (spry_word){row->default_value, strlen(row->default_value)}));
  return SPRY_OK;
}

spry_status spry_options_parse(spry_options *options, spry_option_scope scope, const char *text) {
  if (!text) return SPRY_OK;
  for (spry_word word; (word = spry_next_word(&text)).length;) {
    const char *equals = memchr(word.text, '=', word.length);
    SPRY_REQUIRE(equals, "'%.*s' is not of the form name=value", SPRY_QUOTE(word));
    const spry_word name = {word.text, (size_t)(equals - word.text)};
    const option_row *row = NULL;
    SPRY_TRY(find(name, scope, &row));
    SPRY_TRY(set(options, row, (spry_word){equals + 1, word.length - name.length - 1}));
  }
  return SPRY_OK;
}
