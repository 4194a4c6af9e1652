/* The lock of psb_lock_mod.f90. OpenMP's would tie the library to one runtime, and a program may
 * have threads though Spry was built without. */
#include <pthread.h>

void spry_psb_lock(void);
void spry_psb_unlock(void);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int depth;

void spry_psb_lock(void) {
  if (depth++ == 0) pthread_mutex_lock(&mutex);
}

void spry_psb_unlock(void) {
  if (--depth == 0) pthread_mutex_unlock(&mutex);
}
