/* The spry-mpi program: its commands, and how its ranks begin and end collectively. */
#include "cli/mpi/ranks.h"

#include <limits.h>

static const command bench = {
    "bench",
    "[MATRIX...]",
    "time an SpMV, its diagonal block and its halo alone, and an iteration of cg and of cg1;\n"
    "      on one rank, also the SpMV and cg without MPI",
    "",
    0,
    INT_MAX,
    run_distributed_bench};

const program this_program = {
    "spry-mpi", "Sparse linear algebra on many GPUs. Start it as: mpirun -np RANKS spry-mpi ...",
    " partition summary ",
    "  --partition      blocks (the default), metis, or a file that has each row's rank, from 0\n"
    "  --summary        first print each rank's node, backend, threads, weight and device\n",
    (const command *const[]){&spmv_command, &solve_command, &bench, &bench_solve_command, NULL}};

static int rank, ranks;

void begin_program(void) {
  int provided; /* OpenMP's threads never call MPI */
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (!is_root() && !freopen("/dev/null", "w", stdout)) fail(EXIT_FAULT, "cannot open /dev/null");
}

bool is_root(void) { return rank == ROOT; }

/* A rank that ends joins the others' next error check. Returns the rank whose status counts: the
 * first with a message, or else the first that ends, or else `ranks` for none. */
static int find_speaker(bool ends, bool complains) {
  int first[] = {complains ? rank : ranks, ends ? rank : ranks};
  MPI_Allreduce(MPI_IN_PLACE, first, 2, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  return first[0] < ranks ? first[0] : first[1];
}

static _Noreturn void end_as(int speaker, int exit_status, const char *complaint) {
  char text[COMPLAINT_BYTES] = "";
  if (complaint) snprintf(text, sizeof text, "%s", complaint);
  MPI_Bcast(&exit_status, 1, MPI_INT, speaker, MPI_COMM_WORLD);
  MPI_Bcast(text, sizeof text, MPI_CHAR, speaker, MPI_COMM_WORLD);
  if (is_root() && *text && speaker == ROOT) fprintf(stderr, "spry-mpi: %s\n", text);
  if (is_root() && *text && speaker != ROOT)
    fprintf(stderr, "spry-mpi: on rank %d, %s\n", speaker, text);
  fflush(stdout); /* mpirun kills the rest once a rank has exited with an error */
  MPI_Finalize();
  exit(exit_status);
}

void check_other_ranks(void) {
  const int speaker = find_speaker(false, false);
  if (speaker < ranks) end_as(speaker, EXIT_FAULT, NULL);
}

void end_program(int exit_status, const char *complaint) {
  end_as(find_speaker(true, complaint != NULL), exit_status, complaint);
}

int64_t from_root(int64_t value) {
  check_other_ranks();
  MPI_Bcast(&value, 1, MPI_INT64_T, ROOT, MPI_COMM_WORLD);
  return value;
}

static double combined(MPI_Op how, double value) {
  check_other_ranks();
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, how, MPI_COMM_WORLD);
  return value;
}

double most_of(double value) { return combined(MPI_MAX, value); }
double sum_of(double value) { return combined(MPI_SUM, value); }
int64_t total_of(int64_t count) { return (int64_t)sum_of((double)count); }

static uint32_t hashed(uint32_t hash, const char *word) {
  for (const char *c = word; c && *c; c++) hash = 31 * hash + (unsigned char)*c;
  return 31 * hash + (word != NULL);
}

/* mpirun can give each rank its own words, and ranks with different tasks would wait forever. */
static void require_same_task(const arguments *args) {
  char switches[64];
  snprintf(switches, sizeof switches, "%d %d %d %d", args->type, args->op, args->profile,
           args->summary);
  const char *const words[] = {switches,           args->command,        args->x,
                               args->rhs,          args->output,         args->partition,
                               args->coordinates,  args->modes,          args->fields,
                               args->schur_matrix, args->precond_matrix, args->null_vectors};
  uint32_t hash = 0;
  for (size_t i = 0; i < sizeof words / sizeof *words; i++) hash = hashed(hash, words[i]);
  for (int i = 0; i < args->operand_count; i++) hash = hashed(hash, args->operands[i]);
  const double most = most_of(hash), least = -most_of(-(double)hash);
  if (most != least)
    fail(EXIT_BAD_INPUT,
         "the ranks' command lines may differ only in the library's options, and not in --profile");
}

/* These reports are tables, which would spoil JSON. */
static FILE *table_stream(const arguments *args) {
  return args->json ? stderr : report_stream(args);
}

static void print_blank_line(const arguments *args) {
  if (!args->json) fputc('\n', report_stream(args));
}

spry_context *open_context(const arguments *args) {
  require_same_task(args);
  spry_context *ctx;
  COLLECTIVELY(spry_mpi_context_create(MPI_COMM_WORLD, args->options, &ctx));
  if (!args->summary) return ctx;
  COLLECTIVELY(spry_mpi_print_summary(ctx, table_stream(args)));
  print_blank_line(args);
  return ctx;
}

void print_profile(const arguments *args, spry_context *ctx) {
  if (!args->profile) return;
  print_blank_line(args);
  COLLECTIVELY(spry_mpi_print_profile(ctx, table_stream(args)));
}
