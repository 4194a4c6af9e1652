/* What the Fortran modules need of threads. OpenMP would tie the library to one runtime, and a
 * program may have threads though Spry was built without. */
#include <pthread.h>
#include <stdbool.h>

#include "support.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int depth;

void spry_fortran_lock(void) {
  if (depth++ == 0) pthread_mutex_lock(&mutex);
}

void spry_fortran_unlock(void) {
  if (--depth == 0) pthread_mutex_unlock(&mutex);
}

static pthread_key_t key;
static bool has_key; /* without one, a thread's data just stay */
static _Thread_local void *own_data;
static _Thread_local spry_fortran_destructor *own_destructor;

static void end_thread(void *data) {
  own_data = NULL;
  own_destructor(data);
}

static void create_key(void) { has_key = pthread_key_create(&key, end_thread) == 0; }

void *spry_fortran_thread_data(void) { return own_data; }

void spry_fortran_set_thread_data(void *data, spry_fortran_destructor *destroy) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  own_data = data;
  own_destructor = destroy;
  pthread_once(&once, create_key);
  if (has_key) pthread_setspecific(key, data);
}
