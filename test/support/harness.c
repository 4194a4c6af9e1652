#include "context/context.h"

#include "harness.h"

#include <setjmp.h>
#include <stdarg.h>

enum { PASSED, FAILED, SKIPPED, EXIT_SKIP = 77 };

static const test_variant plain = {SPRY_F64, SPRY_CSR, -1, SPRY_HOST};

spry_context *ctx;
test_variant variant;

static const test_runner *runner;
static test_case *tests, **last_test = &tests;
static jmp_buf leave_test;
static char latest_note[512];

struct owned {
  void *object;
  void (*destroy)(void *);
  owned *below;
};

static owned *top, *before_variants;

void register_test(test_case *test) {
  *last_test = test;
  last_test = &test->next;
}

void note(const char *format, ...) {
  va_list values;
  va_start(values, format);
  vsnprintf(latest_note, sizeof latest_note, format, values);
  va_end(values);
}

void fail_at(const char *file, int line, const char *format, ...) {
  va_list values;
  va_start(values, format);
  printf("%s:%d: with %s %s (width %d) from state %s: ", file, line, spry_type_name(variant.type),
         spry_format_name(variant.format), variant.width, spry_state_name(variant.state));
  vprintf(format, values);
  if (*latest_note) printf(" (%s)", latest_note);
  putchar('\n');
  va_end(values);
  if (runner->on_failure) runner->on_failure();
  longjmp(leave_test, FAILED);
}

void skip(const char *why) {
  if (!runner->is_quiet) printf("  (%s)\n", why);
  longjmp(leave_test, SKIPPED);
}

bool is_error(spry_status got, spry_status wanted, const char *call, const char *text) {
  const size_t name_length = strcspn(call, "(");
  const char *message = spry_last_error();
  const bool names_call = strncmp(call, "spry_", 5) != 0 ||
                          (strncmp(message, call, name_length) == 0 && message[name_length] == ':');
  return got == wanted && names_call && strstr(message, text);
}

bool backend_is(const char *name) { return strcmp(spry_context_backend(ctx), name) == 0; }

bool uses_cusparse(void) {
  return backend_is("cuda") && ctx->options.engine == SPRY_ENGINE_CUSPARSE &&
         variant.type != SPRY_I32;
}

bool replays_graphs(void) {
  return !backend_is("host") && !uses_cusparse() && !ctx->options.verify;
}

spry_counters counters(void) {
  spry_counters now;
  OK(spry_context_counters(ctx, &now));
  return now;
}

void *own(void *object, void (*destroy)(void *)) {
  owned *entry = malloc(sizeof *entry);
  CHECK(entry);
  *entry = (owned){object, destroy, top};
  top = entry;
  return object;
}

const owned *latest_owned(void) { return top; }

void destroy_down_to(const owned *bottom) {
  while (top != bottom) {
    owned *entry = top;
    top = entry->below;
    entry->destroy(entry->object);
    free(entry);
  }
}

static void destroy_vec(void *x) { spry_vec_destroy(x); }
static void destroy_mat(void *A) { spry_mat_destroy(A); }
static void destroy_solver(void *solver) { spry_solver_destroy(solver); }

spry_vec *own_vec(spry_vec *x) { return own(x, destroy_vec); }
spry_mat *own_mat(spry_mat *A) { return own(A, destroy_mat); }
spry_solver *own_solver(spry_solver *solver) { return own(solver, destroy_solver); }

void *scratch(int64_t count, size_t size) {
  void *memory = calloc((size_t)count + 1, size);
  CHECK(memory);
  return own(memory, free);
}

void use_options(const char *options) {
  spry_context *fresh;
  OK(runner->create_context(options, &fresh));
  spry_context_destroy(ctx);
  ctx = fresh;
}

int format_count(void) {
  int count = 0;
  while (spry_format_name((spry_format)count)) count++;
  return count;
}

static int digit(int axes, int *number, int base) {
  const int lowest = *number % base;
  if (!(axes & IN_STEP)) *number /= base;
  return lowest;
}

/* Of axes that move in step. A brief run meets each value of each axis, though not each pair. */
static int steps_along(int axes, bool is_brief, int types, int layouts) {
  if (!is_brief) return 3 * types > layouts ? 3 * types : layouts;
  if (axes & FORMATS) return layouts;
  return axes & (TYPES | FLOATS) ? types : 3;
}

bool next_variant(int axes, int *step) {
  const bool is_brief = getenv("SPRY_TEST_BRIEF");
  if (is_brief) axes |= IN_STEP;
  if (*step == 0) before_variants = top;
  destroy_down_to(before_variants);
  int rest = (*step)++;
  const int types = axes & TYPES ? 5 : 4, formats = format_count();
  variant = plain;
  if (axes & (TYPES | FLOATS)) variant.type = (spry_type)(SPRY_F32 + digit(axes, &rest, types));
  if (axes & STATES) variant.state = (spry_state)(SPRY_HOST + digit(axes, &rest, 3));
  if (axes & FORMATS) {
    const int layout = digit(axes, &rest, formats + 1); /* the last is a narrow HYB */
    variant.format = layout == formats ? SPRY_HYB : (spry_format)layout;
    variant.width = layout == formats ? 2 : -1;
  }
  const bool exists =
      axes & IN_STEP ? rest < steps_along(axes, is_brief, types, formats + 1) : rest == 0;
  if (!exists) variant = plain;
  return exists;
}

static int attempt(const test_case *test) {
  switch (setjmp(leave_test)) {
  case PASSED: break;
  case SKIPPED: return SKIPPED;
  default: return FAILED;
  }
  variant = plain;
  seed(0); /* so that a test draws the same numbers whatever ran before it */
  *latest_note = 0;
  if (runner->on_start) runner->on_start(test->name);
  use_options("");
  test->run();
  OK(spry_context_wait(ctx));
  destroy_down_to(NULL);
  CHECK(counters().host.bytes == 0 && counters().device.bytes == 0 && ctx->references == 1);
  return PASSED;
}

static bool is_chosen(const test_case *test, int count, char **words) {
  bool any_named = false, named = false;
  for (int i = 0; i < count; i++) {
    const bool excludes = words[i][0] == '-';
    const bool matches =
        strstr(strchr(words[i], '/') ? test->file : test->name, words[i] + excludes);
    if (excludes && matches) return false;
    any_named |= !excludes;
    named |= matches;
  }
  return named || !any_named;
}

int run_tests(const test_runner *given, int argc, char **argv) {
  runner = given;
  const spry_status status = runner->create_context("", &ctx);
  if (status != SPRY_OK) {
    puts(spry_last_error());
    return status == SPRY_ERR_NO_DEVICE || status == SPRY_ERR_NO_CUDA ? EXIT_SKIP : EXIT_FAILURE;
  }
  if (!runner->is_quiet)
    printf("backend %s: %s\n", spry_context_backend(ctx), spry_context_device(ctx));
  int outcomes[3] = {0};
  for (const test_case *test = tests; test; test = test->next) {
    if (!is_chosen(test, argc - 1, argv + 1)) continue;
    const double start = spry_now();
    const int outcome = attempt(test);
    destroy_down_to(NULL);
    outcomes[outcome]++;
    if (runner->is_quiet) continue;
    printf("%s %s (%.1f s)\n", (const char *[]){"ok  ", "FAIL", "skip"}[outcome], test->name,
           spry_now() - start);
    fflush(stdout);
  }
  spry_context_destroy(ctx);
  if (!runner->is_quiet)
    printf("%d passed, %d failed, %d skipped\n", outcomes[PASSED], outcomes[FAILED],
           outcomes[SKIPPED]);
  return outcomes[FAILED] > 0 || outcomes[PASSED] == 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
