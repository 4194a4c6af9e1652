/* Fails the n-th allocation or copy of a call, for every n. */
#pragma once

#include "scene.h"
#include "support/fault_fixture.h"

/* Each run sets the scene anew, and then makes the call with a fault. The call must either get
 * round a lack of memory, or give the fault's status and leave the operands as they were. A second
 * try must give what the call gives with no fault, and nothing may leak.
 *
 * The runs start from every state on the checked backend, and elsewhere from "dev". */
#define SURVIVES(setting, call)                                               \
  for (survival runs_ = {.text = #call, .line = __LINE__}; next_run(&runs_);) \
    for (setting; wants_call(&runs_);) judge(&runs_, call)

typedef struct {
  const char *text;
  int line;

  /* Reading the operands moves them, which could hide a fault from a second try. So each fault gets
   * one run that reads them, and one that tries again at once. */
  enum { NOT_BEGUN, WITHOUT_CALL, WITHOUT_FAULT, LOOKING, RETRYING } purpose;
  int64_t victim; /* the n */
  planted_fault outcome;
  int calls;
  spry_status status;
  int64_t faults;

  portrait *before, *after, *now;
  const owned *bottom;
  spry_counters held;
  spry_state usual_state;
} survival;

bool next_run(survival *s);
bool wants_call(survival *s);
void judge(survival *s, spry_status status);

/* What else to say of a failure, such as the options in use. */
extern const char *subject;
