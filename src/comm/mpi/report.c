/* The summary and the profile, which rank 0 prints for all. */
#include "comm/mpi/communicator.h"

#include <stdlib.h>
#include <string.h>

/* How the summary shows a rank. */
typedef struct {
  char node[MPI_MAX_PROCESSOR_NAME], backend[16], device[256];
  int gpu, sharers, threads;
  bool is_direct;
  double weight;
} rank_info;

static spry_status describe_rank(const spry_context *ctx, rank_info *self) {
  const spry_options *options = &ctx->options;
  *self = (rank_info){.gpu = (int)options->device,
                      .threads = (int)options->threads,
                      .is_direct = ctx->comm->takes_device_memory,
                      .weight = spry_rank_weight(ctx)};
  snprintf(self->backend, sizeof self->backend, "%s", spry_context_backend(ctx));
  snprintf(self->device, sizeof self->device, "%s", spry_context_device(ctx));
  int length;
  SPRY_MPI(MPI_Get_processor_name, self->node, &length);
  MPI_Comm gpu;
  return spry_mpi_gpu_comm(ctx, &gpu, &self->sharers);
}

static void print_ranks(const rank_info *infos, int count, FILE *stream) {
  char library[MPI_MAX_LIBRARY_VERSION_STRING] = "";
  int length, width = (int)strlen("node");
  MPI_Get_library_version(library, &length);
  fprintf(stream, "Spry %s with %d rank%s, on %.*s\n", spry_version(), count, count == 1 ? "" : "s",
          (int)strcspn(library, ",\n"), library);
  for (const rank_info *m = infos; m < infos + count; m++)
    if ((int)strlen(m->node) > width) width = (int)strlen(m->node);
  fprintf(stream, "rank  %-*s  backend  threads  weight  halo from  device\n", width, "node");
  for (int rank = 0; rank < count; rank++) {
    const rank_info *m = &infos[rank];
    fprintf(stream, "%4d  %-*s  %-7s  %7d  %6g  %-9s  %s", rank, width, m->node, m->backend,
            m->threads, m->weight, m->is_direct ? "device" : "host", m->device);
    if (m->sharers > 0) fprintf(stream, ", GPU %d", m->gpu);
    if (m->sharers > 1) fprintf(stream, ", shared by %d ranks", m->sharers);
    fputc('\n', stream);
  }
}

#define LOCAL_ARRAY __attribute__((cleanup(free_array)))
static void free_array(void *array) { free(*(void **)array); }

static spry_status print_summary(spry_context *ctx, spry_mpi_comm *mpi, FILE *stream) {
  const bool is_root = mpi->table.rank == 0;
  LOCAL_ARRAY rank_info *infos = is_root ? spry_new((size_t)mpi->table.size * sizeof *infos) : NULL;
  if (is_root && !infos) return SPRY_ERR_MEMORY;
  rank_info self;
  SPRY_TRY(describe_rank(ctx, &self));
  SPRY_TRY(spry_meet(&mpi->table));
  SPRY_MPI(MPI_Gather, &self, sizeof self, MPI_BYTE, infos, sizeof self, MPI_BYTE, 0, mpi->all);
  if (is_root) print_ranks(infos, mpi->table.size, stream);
  return SPRY_OK;
}

/* Prints a line on a figure that each rank has. */
static spry_status print_spread(spry_comm *comm, const char *name, double value, int decimals,
                                FILE *stream) {
  double extremes[] = {-value, value}, sum = value;
  SPRY_TRY(comm->reduce(comm, SPRY_MAX, extremes, 2));
  SPRY_TRY(comm->reduce(comm, SPRY_SUM, &sum, 1));
  if (comm->rank == 0)
    fprintf(stream, "%-18s %14.*f %14.*f %14.*f\n", name, decimals, -extremes[0], decimals,
            sum / comm->size, decimals, extremes[1]);
  return SPRY_OK;
}

static void print_heading(const spry_comm *comm, const char *title, FILE *stream) {
  if (comm->rank == 0) fprintf(stream, "%-18s %14s %14s %14s\n", title, "min", "mean", "max");
}

static spry_status print_counters(spry_comm *comm, const spry_counters *c, FILE *stream) {
#define COUNT(field) \
  { #field, (double)c->field, 0 }
  const struct {
    const char *name;
    double value;
    int decimals;
  } figures[] = {COUNT(uploads),
                 COUNT(upload_bytes),
                 COUNT(downloads),
                 COUNT(download_bytes),
                 COUNT(host_calls),
                 COUNT(native_calls),
                 COUNT(cusparse_calls),
                 COUNT(cublas_calls),
                 COUNT(replays),
                 COUNT(plans_built),
                 COUNT(plans_refreshed),
                 {"transfer_s", c->transfer_seconds, 6},
                 {"plan_s", c->plan_seconds, 6},
                 {"solve_s", c->solve_seconds, 6},
                 {"host_peak_bytes", (double)c->host.peak_bytes, 0},
                 {"device_peak_bytes", (double)c->device.peak_bytes, 0}};
  print_heading(comm, "counter", stream);
  for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
    SPRY_TRY(print_spread(comm, figures[i].name, figures[i].value, figures[i].decimals, stream));
  return SPRY_OK;
}

/* Takes the operation off the list, and returns its time; 0 if this rank never ran it. */
static double take_seconds(const char *name, spry_profile_row *rows, int64_t *count) {
  for (int64_t i = 0; i < *count; i++) {
    if (strcmp(rows[i].name, name) != 0) continue;
    const double seconds = rows[i].seconds;
    memmove(rows + i, rows + i + 1, (size_t)(--*count - i) * sizeof *rows);
    return seconds;
  }
  return 0;
}

/* Ranks may have run different operations, so the first that has one left names the next. */
static spry_status print_operations(spry_comm *comm, spry_profile_row *rows, int64_t count,
                                    FILE *stream) {
  for (bool is_first = true;; is_first = false) {
    double minus_root = count > 0 ? -comm->rank : -comm->size;
    SPRY_TRY(comm->reduce(comm, SPRY_MAX, &minus_root, 1));
    if (-minus_root == comm->size) return SPRY_OK;
    char name[64] = "";
    if (count > 0) snprintf(name, sizeof name, "%s", rows->name);
    SPRY_TRY(comm->broadcast(comm, (int)-minus_root, name, sizeof name));
    if (is_first && comm->rank == 0) fputc('\n', stream);
    if (is_first) print_heading(comm, "operation, in ms", stream);
    SPRY_TRY(print_spread(comm, name, 1e3 * take_seconds(name, rows, &count), 3, stream));
  }
}

static spry_status print_profile(spry_context *ctx, spry_mpi_comm *mpi, FILE *stream) {
  const int64_t count = spry_profile_count(ctx);
  LOCAL_ARRAY spry_profile_row *rows = spry_new((size_t)(count + 1) * sizeof *rows);
  if (!rows) return SPRY_ERR_MEMORY;
  for (int64_t i = 0; i < count; i++) spry_profile_describe(ctx, i, &rows[i]);
  SPRY_TRY(spry_meet(&mpi->table));
  SPRY_TRY(print_counters(&mpi->table, &ctx->counters, stream));
  return print_operations(&mpi->table, rows, count, stream);
}

typedef spry_status printer(spry_context *, spry_mpi_comm *, FILE *);

static spry_status print_and_flush(printer *print, spry_context *ctx, spry_mpi_comm *mpi,
                                   FILE *stream) {
  if (mpi->table.rank != 0) return print(ctx, mpi, stream);
  SPRY_NOT_NULL(stream);
  SPRY_TRY(print(ctx, mpi, stream));
  if (fflush(stream) == 0 && !ferror(stream)) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_FILE, "cannot write to the stream");
}

static spry_status report(printer *print, spry_context *ctx, FILE *stream) {
  spry_mpi_comm *mpi;
  SPRY_TRY(spry_find_mpi_comm(ctx, &mpi));
  return SPRY_COLLECTIVELY(&mpi->table, print_and_flush(print, ctx, mpi, stream));
}

spry_status spry_mpi_print_summary(spry_context *ctx, FILE *stream) {
  return SPRY_PASS(report(print_summary, ctx, stream));
}

spry_status spry_mpi_print_profile(spry_context *ctx, FILE *stream) {
  return SPRY_PASS(report(print_profile, ctx, stream));
}
