/* The test suite's frame. Each test gets a fresh context, and fails if it leaves memory behind. */
#pragma once

#include <complex.h>
#include <math.h>
#include <spry.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct test_case {
  const char *name, *file;
  void (*run)(void);
  struct test_case *next;
} test_case;

void register_test(test_case *test);

#define TEST(name)                                                 \
  static void name(void);                                          \
  __attribute__((constructor)) static void register_##name(void) { \
    static test_case test = {#name, __FILE__, name, NULL};         \
    register_test(&test);                                          \
  }                                                                \
  static void name(void)

/* What differs between the programs that run tests. The last three may be left out. */
typedef struct {
  spry_status (*create_context)(const char *options, spry_context **ctx);
  void (*on_start)(const char *test);
  void (*on_failure)(void); /* after the message */
  bool is_quiet;            /* prints only failures */
} test_runner;

/* Runs the tests whose names contain one of the arguments, or whose files' paths do if it has a
 * slash. A leading - excludes tests instead. SPRY_OPTIONS chooses the backend. Returns the
 * program's exit status. */
int run_tests(const test_runner *given, int argc, char **argv);

/* These end the test. */
_Noreturn void fail_at(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
_Noreturn void skip(const char *why);

#define CHECK_THAT(condition, ...) \
  ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, __VA_ARGS__))
#define CHECK(condition) CHECK_THAT(condition, "%s", #condition)
#define OK(call) CHECK_THAT((call) == SPRY_OK, "%s", spry_last_error())

/* The call must fail with this status, and with a message that names the call and has this text. */
#define FAILS(status, text, call)                                                  \
  CHECK_THAT(is_error(call, status, #call, text), "expected '%s', got '%s'", text, \
             spry_last_error())
bool is_error(spry_status got, spry_status wanted, const char *call, const char *text);

/* Says what the test is at, such as its seed. A failure prints the latest note. */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));

extern spry_context *ctx;
bool backend_is(const char *name);
bool uses_cusparse(void);
bool replays_graphs(void); /* which cannot hold a call of cuSPARSE, nor be verified */
spry_counters counters(void);

/* Replaces `ctx` by one with these options on top of the suite's. */
void use_options(const char *options);

/* Has the object destroyed when the test, or the current variant, ends. */
void *own(void *object, void (*destroy)(void *));
spry_vec *own_vec(spry_vec *x);
spry_mat *own_mat(spry_mat *A);
spry_solver *own_solver(spry_solver *solver);
void *scratch(int64_t count, size_t size);

/* For loops whose turns each destroy their own objects. */
typedef struct owned owned;
const owned *latest_owned(void);
void destroy_down_to(const owned *bottom);

/* What fixture.h builds its objects as. A negative width leaves HYB's to the library. */
typedef struct {
  spry_type type;
  spry_format format;
  int width;
  spry_state state;
} test_variant;

extern test_variant variant;

void seed(unsigned value);

int format_count(void);

/* The variants are all combinations of the axes. IN_STEP moves them all at once instead, which
 * still meets each format, and each pair of a type and a state. */
enum { TYPES = 1, FLOATS = 2, FORMATS = 4, STATES = 8, IN_STEP = 16 };
enum {
  EVERYTHING = TYPES | FORMATS | STATES,
  FLOATS_IN_STEP = FLOATS | FORMATS | STATES | IN_STEP
};
bool next_variant(int axes, int *step);
#define FOR_EACH_VARIANT(axes) for (int step_ = 0; next_variant(axes, &step_);)
