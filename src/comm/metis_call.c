#include "comm/metis_call.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

/* The values of METIS_OK and METIS_ERROR_MEMORY, since metis.h may be absent. */
enum { DONE = 1, OUT_OF_MEMORY = -3 };

/* METIS seeds rand(), and traps two signals whose handlers it puts back without their flags. All
 * threads share these, so they take turns. */
spry_status spry_call_metis(int (*call)(void *), void *data) {
  static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
  struct sigaction on_abort, on_termination;
  int32_t own_state[32];
  pthread_mutex_lock(&turn);
  sigaction(SIGABRT, NULL, &on_abort);
  sigaction(SIGTERM, NULL, &on_termination);
  char *their_state = initstate(1, (char *)own_state, sizeof own_state);
  const int code = call(data);
  setstate(their_state);
  sigaction(SIGABRT, &on_abort, NULL);
  sigaction(SIGTERM, &on_termination, NULL);
  pthread_mutex_unlock(&turn);
  if (code == OUT_OF_MEMORY) return SPRY_FAIL(SPRY_ERR_MEMORY, "out of host memory in METIS");
  SPRY_REQUIRE(code == DONE, "METIS cannot divide this matrix (its error %d)", code);
  return SPRY_OK;
}
