/* The communicator's table for threads. One lock guards all that they share. */
#include "comm/threads.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From one rank to another. A sender waits for each message to be taken, so one place will do. */
typedef struct {
  const spry_sendrecv *posted;
  int empty_answers;
} mailbox;

typedef struct world world;

typedef struct {
  spry_comm table; /* first, so that each leads to the other */
  world *world;
  spry_device *device;
  void *operand; /* of the collective call that it is in */
  void *result;
  mailbox from[SPRY_MAX_DEVICES];
} member;

struct world {
  pthread_mutex_t lock;
  pthread_cond_t news;
  int size, open, arrived;
  uint64_t round;
  member members[SPRY_MAX_DEVICES];
};

static member *member_of(spry_comm *table) { return (member *)table; }

/* A collective call, which the last rank to arrive carries out for all. */
typedef struct {
  void (*carry_out)(world *, int argument, int count);
  int argument, count;
  bool answers;
} collective;

static void answer_messages(member *me) {
  for (int rank = 0; rank < me->world->size; rank++) {
    if (!me->from[rank].posted) continue;
    me->from[rank].posted = NULL;
    me->world->members[rank].from[me->table.rank].empty_answers++;
    pthread_cond_broadcast(&me->world->news);
  }
}

static spry_status join(spry_comm *table, collective call, void *operand, void *result) {
  member *me = member_of(table);
  world *w = me->world;
  pthread_mutex_lock(&w->lock);
  me->operand = operand, me->result = result;
  const uint64_t round = w->round;
  if (++w->arrived == w->size) {
    call.carry_out(w, call.argument, call.count);
    w->arrived = 0, w->round++;
    pthread_cond_broadcast(&w->news);
  }
  while (w->round == round) {
    if (call.answers) answer_messages(me);
    pthread_cond_wait(&w->news, &w->lock);
  }
  pthread_mutex_unlock(&w->lock);
  return SPRY_OK;
}

static void copy_from_root(world *w, int root, int bytes) {
  for (int rank = 0; rank < w->size && bytes > 0; rank++)
    if (rank != root) memcpy(w->members[rank].operand, w->members[root].operand, (size_t)bytes);
}

/* In the order of the ranks, so that sums repeat. */
static void combine(world *w, int how, int count) {
  double *results = w->members[0].operand;
  for (int rank = 1; rank < w->size; rank++) {
    const double *values = w->members[rank].operand;
    for (int j = 0; j < count; j++)
      results[j] = how == SPRY_MAX ? fmax(results[j], values[j]) : results[j] + values[j];
  }
  copy_from_root(w, 0, count * (int)sizeof *results);
}

static void transpose(world *w, int unused, int size) {
  (void)unused;
  for (int from = 0; from < size; from++)
    for (int to = 0; to < size; to++)
      ((int64_t *)w->members[to].result)[from] = ((int64_t *)w->members[from].operand)[to];
}

static spry_status reduce(spry_comm *table, spry_combination how, double *values, int count) {
  return join(table, (collective){combine, (int)how, count, how == SPRY_SUM_ANSWERING}, values,
              NULL);
}

static spry_status broadcast(spry_comm *table, int root, void *data, int bytes) {
  return join(table, (collective){copy_from_root, root, bytes, false}, data, NULL);
}

static spry_status exchange_counts(spry_comm *table, const int64_t *sent, int64_t *received) {
  return join(table, (collective){transpose, 0, table->size, false}, (void *)sent, received);
}

static mailbox *outbox(member *me, const spry_sendrecv *sendrecv) {
  return &me->world->members[sendrecv->rank].from[me->table.rank];
}

static spry_status start_sendrecvs(spry_comm *table, spry_sendrecv *sendrecvs, int count) {
  member *me = member_of(table);
  pthread_mutex_lock(&me->world->lock);
  for (int i = 0; i < count; i++) outbox(me, &sendrecvs[i])->posted = &sendrecvs[i];
  pthread_cond_broadcast(&me->world->news);
  pthread_mutex_unlock(&me->world->lock);
  return SPRY_OK;
}

static spry_status copy_message(spry_device *device, const spry_sendrecv *theirs,
                                const spry_sendrecv *ours) {
  const size_t bytes = (size_t)theirs->source_bytes;
  if (bytes == 0) return SPRY_OK;
  SPRY_REQUIRE(theirs->source_bytes == ours->target_bytes, "a message has the wrong length");
  if (device->backend->transfers.copy_peer)
    return device->backend->transfers.copy_peer(device, theirs->source, bytes, ours->target);
  memcpy(ours->target, theirs->source, bytes);
  return SPRY_OK;
}

/* It is called with the lock held, but copies without it. */
static spry_status receive(member *me, const spry_sendrecv *ours) {
  world *w = me->world;
  mailbox *box = &me->from[ours->rank];
  while (!box->posted && !box->empty_answers) pthread_cond_wait(&w->news, &w->lock);
  if (box->empty_answers) return box->empty_answers--, SPRY_OK;
  const spry_sendrecv *theirs = box->posted;
  pthread_mutex_unlock(&w->lock);
  const spry_status status = copy_message(me->device, theirs, ours);
  pthread_mutex_lock(&w->lock);
  box->posted = NULL;
  pthread_cond_broadcast(&w->news);
  return status;
}

/* It goes on after a failure, so that no sender is left waiting. */
static spry_status finish_sendrecvs(spry_comm *table, spry_sendrecv *sendrecvs, int count) {
  member *me = member_of(table);
  spry_status outcome = SPRY_OK;
  pthread_mutex_lock(&me->world->lock);
  for (int i = 0; i < count; i++) {
    const spry_status status = receive(me, &sendrecvs[i]);
    if (status != SPRY_OK) outcome = status;
  }
  for (int i = 0; i < count; i++)
    while (outbox(me, &sendrecvs[i])->posted) pthread_cond_wait(&me->world->news, &me->world->lock);
  pthread_mutex_unlock(&me->world->lock);
  return outcome;
}

/* One thread destroys all the contexts. */
static void leave(spry_comm *table) {
  world *w = member_of(table)->world;
  if (--w->open > 0) return;
  pthread_cond_destroy(&w->news);
  pthread_mutex_destroy(&w->lock);
  free(w);
}

spry_status spry_join_contexts(int count, spry_context *const *contexts) {
  world *w;
  SPRY_NEW(w);
  pthread_mutex_init(&w->lock, NULL);
  pthread_cond_init(&w->news, NULL);
  w->size = w->open = count;
  for (int rank = 0; rank < count; rank++) {
    member *m = &w->members[rank];
    *m = (member){{.rank = rank,
                   .size = count,
                   .takes_device_memory = true,
                   .are_threads = true,
                   .reduce = reduce,
                   .broadcast = broadcast,
                   .exchange_counts = exchange_counts,
                   .start_sendrecvs = start_sendrecvs,
                   .finish_sendrecvs = finish_sendrecvs,
                   .close = leave},
                  .world = w,
                  .device = &contexts[rank]->on[SPRY_ON_DEVICE]};
    snprintf(m->table.name, sizeof m->table.name, "device %d", (int)contexts[rank]->options.device);
    spry_attach_comm(contexts[rank], &m->table);
    for (int peer = 0; peer < count && m->device->backend->transfers.reach; peer++)
      m->device->backend->transfers.reach(m->device, (int)contexts[peer]->options.device);
  }
  return SPRY_OK;
}

/* No thread starts its work until all exist, since it would wait for the others. */
typedef struct {
  pthread_mutex_t gate;
  int error, next_rank;
  void (*work)(void *, int);
  void *data;
} launch;

static void *run_thread(void *data) {
  launch *l = data;
  pthread_mutex_lock(&l->gate);
  const int rank = l->next_rank++;
  pthread_mutex_unlock(&l->gate);
  if (!l->error) l->work(l->data, rank);
  return NULL;
}

spry_status spry_run_threads(int count, void (*work)(void *data, int rank), void *data) {
  launch l = {PTHREAD_MUTEX_INITIALIZER, 0, 1, work, data};
  pthread_t threads[SPRY_MAX_DEVICES];
  int started = 0;
  pthread_mutex_lock(&l.gate);
  while (started < count - 1 &&
         !(l.error = pthread_create(&threads[started], NULL, run_thread, &l)))
    started++;
  pthread_mutex_unlock(&l.gate);
  if (!l.error) work(data, 0);
  while (started > 0) pthread_join(threads[--started], NULL);
  pthread_mutex_destroy(&l.gate);
  return l.error ? SPRY_FAIL(SPRY_ERR_MEMORY, "no thread for a device: %s", strerror(l.error))
                 : SPRY_OK;
}
