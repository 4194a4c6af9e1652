#include "comm/sharing.h"
#include "context/transfer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

/* Mapping and pinning memory take longer than copying it, so one small block serves all moves. */
enum { BLOCK_BYTES = 32 << 20, PAGE = 4096 };

void spry_sharing_destroy(spry_sharing *s) {
  if (!s || --s->references > 0) return;
  if (s->is_pinned) spry_gpu_unpin(s->slots);
  if (s->slots) shmdt(s->slots);
  if (s->sharers) s->sharers->close(s->sharers);
  spry_context_destroy(s->leaders);
  free(s->counts);
  free(s->copies);
  free(s);
}

static bool leads(const spry_sharing *s) { return s->sharers->rank == 0; }

static bool has_real_gpu(const spry_context *ctx) {
  return spry_has_device(ctx) && ctx->options.backend != SPRY_BACKEND_CHECKED;
}

/* Ranks may number their GPUs differently. The checked backend's are what their numbers say. */
static spry_status identify(const spry_comm *comm, const spry_context *ctx, int gpu, int *colour) {
  *colour = SPRY_GPU_IDENTITIES + (gpu < 0 ? 1024 + comm->rank : gpu);
  if (gpu >= 0 && !spry_has_device(ctx)) *colour = ctx->comm->denied_gpu - 1;
  return gpu >= 0 && has_real_gpu(ctx) ? spry_gpu_identify(gpu, colour) : SPRY_OK;
}

static spry_status find_leaders(spry_comm *comm, spry_sharing *s) {
  spry_options options;
  spry_options_reset(&options);
  options.backend = SPRY_BACKEND_HOST;
  if (leads(s)) SPRY_TRY(spry_open_context(&options, NULL, &s->leaders));
  spry_comm *leaders;
  SPRY_TRY(spry_meet(comm));
  SPRY_TRY(comm->split(comm, leads(s) ? 0 : -1, false, &leaders));
  if (leaders) spry_attach_comm(s->leaders, leaders);

  int first = comm->rank;
  SPRY_TRY(spry_meet(comm));
  SPRY_TRY(s->sharers->broadcast(s->sharers, 0, &first, sizeof first));
  spry_scalar counts = spry_complex(leads(s), comm->rank != first + s->sharers->rank);
  SPRY_TRY(spry_allreduce_sum(comm, &counts, 1));
  s->leader_count = (int)counts.re;
  s->is_consecutive = counts.im == 0;
  return SPRY_OK;
}

static char *attach(int id) {
  void *block = shmat(id, NULL, 0);
  return (intptr_t)block == -1 ? NULL : block;
}

/* System V's memory has no file, which a container's small /dev/shm could cut short, and goes with
 * its last user. In another container the same id may be another block, which has another maker. */
static spry_status share_memory(spry_comm *comm, spry_sharing *s) {
  struct shmid_ds found;
  int block[] = {leads(s) ? shmget(IPC_PRIVATE, BLOCK_BYTES, 0600) : -1, getpid()};
  if (block[0] >= 0) {
    s->slots = attach(block[0]);
    shmctl(block[0], IPC_RMID, NULL);
  }
  SPRY_TRY(s->sharers->broadcast(s->sharers, 0, block, sizeof block));
  if (!leads(s) && shmctl(block[0], IPC_STAT, &found) == 0 && found.shm_segsz == BLOCK_BYTES &&
      found.shm_cpid == block[1])
    s->slots = attach(block[0]);
  s->slot_bytes = (int64_t)BLOCK_BYTES / 2 / s->sharers->size / PAGE * PAGE;
  bool lacks_memory = !s->slots || s->slot_bytes == 0;
  SPRY_TRY(spry_allreduce_or(comm, &lacks_memory));
  if (lacks_memory && s->slots) shmdt(s->slots), s->slots = NULL;
  return SPRY_OK;
}

static spry_status fill_in(spry_comm *comm, const spry_context *ctx, int gpu, spry_sharing **made) {
  int colour;
  SPRY_NEW(*made);
  spry_sharing *s = *made;
  *s = (spry_sharing){.references = 1, .gpu = gpu};
  SPRY_TRY(identify(comm, ctx, gpu, &colour));
  SPRY_TRY(spry_meet(comm));
  SPRY_TRY(comm->split(comm, colour, true, &s->sharers));
  s->counts = spry_new((size_t)s->sharers->size * sizeof *s->counts);
  s->copies = spry_new((size_t)s->sharers->size * sizeof *s->copies);
  if (!s->counts || !s->copies) return SPRY_PASS(SPRY_ERR_MEMORY);
  SPRY_TRY(find_leaders(comm, s));
  if (s->leader_count < comm->size) SPRY_TRY(share_memory(comm, s));
  s->is_pinned = s->slots && leads(s) && has_real_gpu(ctx) && spry_gpu_pin(s->slots, BLOCK_BYTES);
  return SPRY_OK;
}

/* By default, it takes only ranks that would wait for turns. */
static int gpu_to_share(const spry_context *ctx, const spry_options *options) {
  const bool shares = options->consolidate == SPRY_ALWAYS
                          ? spry_has_device(ctx) || (ctx->comm && ctx->comm->denied_gpu)
                          : options->consolidate == SPRY_AUTO && has_real_gpu(ctx);
  return shares ? (int)ctx->options.device : -1;
}

spry_status spry_find_sharing(spry_comm *comm, const spry_context *ctx, const spry_options *options,
                              spry_sharing **sharing) {
  const int gpu = gpu_to_share(ctx, options);
  *sharing = NULL;
  if (!comm) return SPRY_OK;
  spry_scalar ranks[] = {spry_real(gpu >= 0),
                         spry_real(!comm->sharing || comm->sharing->gpu != gpu)};
  SPRY_TRY(spry_allreduce_sum(comm, ranks, 2));
  if (ranks[0].re < 2 || !comm->split) return SPRY_OK;
  if (ranks[1].re > 0) {
    spry_sharing *made = NULL;
    const spry_status status = SPRY_COLLECTIVELY(comm, fill_in(comm, ctx, gpu, &made));
    spry_sharing_destroy(status == SPRY_OK ? comm->sharing : made);
    SPRY_TRY(status);
    comm->sharing = made;
  }
  *sharing = comm->sharing->slots ? comm->sharing : NULL;
  return SPRY_OK;
}

spry_status spry_count_shared(spry_comm *comm, spry_sharing *s, int64_t count, int64_t *total) {
  spry_comm *sharers = s->sharers;
  for (int rank = 0; rank < sharers->size; rank++)
    s->counts[rank] = rank == sharers->rank ? (double)count : 0;
  SPRY_TRY(spry_meet(comm));
  SPRY_TRY(sharers->reduce(sharers, SPRY_SUM, s->counts, sharers->size));
  *total = 0;
  for (int rank = 0; rank < sharers->size; rank++) *total += (int64_t)s->counts[rank];
  return SPRY_OK;
}

/* A move goes in rounds. In each, the ranks work on one of their slots while the leader's GPU works
 * on the other, and then they meet. */
typedef struct {
  spry_sharing *s;
  bool to_leader;
  const spry_own_items *part;
  spry_context *ctx;
  spry_side side;
  char *array;
  int64_t step; /* the items of a slot */
  int started;  /* the copies under way */
} move;

static char *slot_of(const move *m, int rank, int64_t round) {
  return m->s->slots + (INT64_C(2) * rank + round % 2) * m->s->slot_bytes;
}

static int64_t items_in(const move *m, int rank, int64_t round) {
  const int64_t left = (int64_t)m->s->counts[rank] - round * m->step;
  return left < 0 ? 0 : left < m->step ? left : m->step;
}

static void copy_own(const move *m, int64_t round) {
  const int rank = m->s->sharers->rank;
  const int64_t count = items_in(m, rank, round);
  const int threads = spry_threads(m->ctx, count / 8);
#pragma omp parallel for num_threads(threads)
  for (int thread = 0; thread < threads; thread++) {
    const int64_t first = count * thread / threads, end = count * (thread + 1) / threads;
    if (end > first)
      m->part->copy(m->part->data, round * m->step + first, end - first,
                    slot_of(m, rank, round) + first * m->part->item_bytes);
  }
}

static spry_status start_copies(move *m, int64_t round) {
  int64_t first = round * m->step;
  for (int rank = 0; leads(m->s) && rank < m->s->sharers->size;
       first += (int64_t)m->s->counts[rank++]) {
    const size_t bytes = (size_t)(items_in(m, rank, round) * m->part->item_bytes);
    if (bytes == 0) continue;
    char *slot = slot_of(m, rank, round), *place = m->array + first * m->part->item_bytes;
    spry_async_copy *copy = &m->s->copies[m->started];
    *copy = m->to_leader ? (spry_async_copy){SPRY_ON_DEVICE, slot, place, .bytes = bytes}
                         : (spry_async_copy){SPRY_ON_HOST, place, slot, .bytes = bytes};
    if (m->side == SPRY_ON_HOST) {
      memcpy(copy->target, copy->source, bytes);
    } else {
      SPRY_TRY(spry_start_copy(m->ctx, copy));
      m->started++;
    }
  }
  return SPRY_OK;
}

/* Passes on `status`, unless a copy fails. */
static spry_status finish_copies(move *m, spry_status status) {
  spry_device *device = &m->ctx->on[SPRY_ON_DEVICE];
  for (spry_async_copy *copy = m->s->copies; m->started > 0; m->started--) {
    const spry_status finished = device->backend->transfers.finish_copy(device, copy++);
    if (finished != SPRY_OK) status = finished;
  }
  return status;
}

/* A failure ends it for all the sharers, but only the leader returns it. */
static spry_status run_rounds(move *m, int64_t rounds) {
  spry_comm *sharers = m->s->sharers;
  spry_status status = m->to_leader ? SPRY_OK : start_copies(m, 0);
  for (int64_t round = 0; round < rounds; round++) {
    if (m->to_leader) copy_own(m, round);
    status = finish_copies(m, status);
    double failures = status != SPRY_OK;
    SPRY_TRY(sharers->reduce(sharers, SPRY_SUM, &failures, 1));
    if (failures > 0) break;
    status = start_copies(m, m->to_leader ? round : round + 1);
    if (!m->to_leader) copy_own(m, round);
  }
  return finish_copies(m, status);
}

spry_status spry_move_shared(spry_comm *comm, spry_sharing *s, bool to_leader,
                             const spry_own_items *part, spry_context *ctx, spry_side side,
                             void *array) {
  move m = {s, to_leader, part, ctx, side, array, s->slot_bytes / part->item_bytes, 0};
  int64_t total, most = 0;
  SPRY_TRY(spry_count_shared(comm, s, part->count, &total));
  for (int rank = 0; rank < s->sharers->size; rank++)
    if (s->counts[rank] > (double)most) most = (int64_t)s->counts[rank];
  SPRY_TRY(run_rounds(&m, (most + m.step - 1) / m.step));
  return spry_meet(comm);
}
