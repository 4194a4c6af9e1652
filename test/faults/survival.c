#include "survival.h"

#include <float.h>

const char *subject = "";

static void forget_subject(void *unused) {
  (void)unused;
  subject = "";
}

static void begin(survival *s) {
  own(NULL, forget_subject);
  plant_faults();
  s->before = blank_portrait(), s->after = blank_portrait(), s->now = blank_portrait();
  s->bottom = latest_owned();
  s->held = counters();
  s->usual_state = variant.state;
  variant.state = backend_is("checked") ? SPRY_HOST : SPRY_DEV;
  s->purpose = WITHOUT_CALL;
}

/* With less memory a call may take another route, which rounds in another way. */
static double rounding_between_routes(void) {
  return strstr(subject, "single=1") ? 100 * FLT_EPSILON : 1e4 * epsilon();
}

static void inspect(survival *s) {
  own_mat(scene.new_mat), own_vec(scene.new_vec), own_solver(scene.new_solver);
  const bool has_results = s->calls > 0 && s->status == SPRY_OK;
  if (!has_results && scene.check_failure) scene.check_failure();
  portrait *model = has_results ? s->after : s->before;
  portray(has_results, s->purpose < LOOKING ? model : s->now);
  if (s->purpose >= LOOKING) expect_likeness(s->now, model, rounding_between_routes());
}

static void clear_away(const survival *s) {
  destroy_down_to(s->bottom);
  const spry_counters now = counters();
  CHECK(now.host.bytes == s->held.host.bytes && now.device.bytes == s->held.device.bytes);
  CHECK(now.holders == s->held.holders);
}

/* A fault that the call tries to get round is then made to last, so that the detour fails too. */
static bool choose_next(survival *s) {
  const bool is_past_the_last = s->purpose == LOOKING && s->outcome.status == SPRY_OK;
  if (is_past_the_last) {
    if (variant.state == SPRY_DEV) return false;
    variant.state++;
    s->purpose = WITHOUT_CALL, s->victim = 0;
  } else if (s->purpose == WITHOUT_CALL) {
    s->purpose = WITHOUT_FAULT;
  } else if (s->purpose == LOOKING && s->status != SPRY_OK) {
    s->purpose = RETRYING;
  } else {
    s->outcome.lasts = s->outcome.has_successor && !s->outcome.lasts;
    s->victim += !s->outcome.lasts;
    s->purpose = LOOKING;
  }
  return true;
}

bool next_run(survival *s) {
  if (s->purpose == NOT_BEGUN) {
    begin(s);
  } else {
    inspect(s);
    clear_away(s);
    if (!choose_next(s)) {
      CHECK_THAT(s->faults > 0 || !backend_is("checked"), "the call has nothing that can fail");
      variant.state = s->usual_state;
      return false;
    }
  }
  note("line %d, %s %s, %s fault %ld%s", s->line, s->text, subject,
       s->outcome.lasts ? "lasting" : "passing", (long)s->victim,
       s->purpose == RETRYING ? ", tried again" : "");
  scene = (call_scene){0};
  seed(0);
  s->calls = 0;
  return true;
}

bool wants_call(survival *s) {
  if (s->calls > 0) return s->purpose == RETRYING && s->status != SPRY_OK;
  if (s->purpose >= LOOKING) countdown = s->victim, fault.lasts = s->outcome.lasts;
  return s->purpose != WITHOUT_CALL;
}

void judge(survival *s, spry_status status) {
  const planted_fault struck = fault;
  stop_faults();
  if (s->calls++ == 0) s->outcome = struck;
  s->status = status;
  s->faults += struck.status != SPRY_OK;
  if (status == SPRY_OK) {
    CHECK_THAT(struck.status != SPRY_ERR_DEVICE, "a failed copy went unnoticed");
    return;
  }
  CHECK_THAT(is_error(status, struck.status, s->text, "planted"), "status %d after %d: %s", status,
             struck.status, spry_last_error());
  CHECK(!scene.new_mat && !scene.new_vec && !scene.new_solver);
}
