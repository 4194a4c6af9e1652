/* The programs spry and spry-mpi. They use only the public API. */
#pragma once

#include <spry.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_DONE, EXIT_NO_ANSWER, EXIT_BAD_INPUT, EXIT_FAULT };
enum { COMPLAINT_BYTES = 8192, MOST_OUTPUTS = 3 };

typedef struct {
  const char *command;
  char **operands; /* the words after the command that are not options */
  int operand_count;
  char options[2048]; /* for the context */
  spry_type type;
  spry_op op;
  const char *x, *rhs, *output, *history, *plot, *matrices, *columns, *order, *cases, *partition;
  const char *coordinates, *modes, *fields, *schur_matrix, *precond_matrix, *null_vectors;
  const char *block_size; /* which is among the options too */
  bool json, profile, summary, hierarchy, all_formats, lower, upper, unit;
} arguments;

typedef struct {
  const char *name, *usage, *summary;
  const char *flags;                 /* its own, besides those that all take, each between blanks */
  int least_operands, most_operands; /* of two that are needed, the second is the output */
  int (*run)(const arguments *);
} command;

extern const command info_command, show_command, convert_command, spmv_command, trsv_command,
    solve_command;

/* What sets the programs apart: see serial.c, and mpi/ranks.c. */
typedef struct {
  const char *name, *purpose;
  const char *flags, *help_on_flags; /* those that all its commands take */
  const command *const *commands;    /* up to a NULL */
} program;

extern const program this_program;

void begin_program(void);

/* Whether this is the process that prints and touches files. */
bool is_root(void);

/* Comes before each collective call, and ends the program if another rank has failed. */
void check_other_ranks(void);

/* The root's value, on every rank. */
int64_t from_root(int64_t value);

/* The sum of all ranks' counts. */
int64_t total_of(int64_t count);

/* Ends every rank with the same status, after printing the complaint if there is one. */
_Noreturn void end_program(int exit_status, const char *complaint);

/* Prints the context's counters and its profile by operation, if --profile was given. */
void print_profile(const arguments *args, spry_context *ctx);

void parse_arguments(const command *cmd, int count, char **words, arguments *args);

int run_bench(const arguments *args);

/* Both end the program with a message; `check` only if the status is an error. Any rank may call
 * them alone. */
_Noreturn void fail(int exit_status, const char *format, ...) __attribute__((format(printf, 2, 3)));
void check(spry_status status);
#define COLLECTIVELY(collective_call) (check_other_ranks(), check(collective_call))

/* The library's latest error without the call's name, which means nothing on the command line. */
const char *last_cause(void);

/* calloc, which ends the program if it fails. */
void *zeroed(int64_t count, size_t size);

double wall_seconds(void);

void print_note(const char *source, const spry_file_info *info);

/* These print the note that the reader has. The second also gives the source's right-hand sides, if
 * B is not NULL. */
spry_mat *read_matrix(spry_context *ctx, const char *source, spry_type type, spry_format format);
spry_mat *read_system(spry_context *ctx, const char *source, spry_type type, spry_format format,
                      spry_block *B);
spry_status read_block(spry_context *ctx, const char *path, spry_type type, int64_t least_cols,
                       spry_block *X);

/* Fails now if a file could not be written later, or should not be, so that a slip in a path costs
 * neither work nor data. */
void check_outputs(const arguments *args);

/* From the guard on, a signal that would end the program first removes any temporary file from
 * those folders. A handler of one's own does the same with end_by_signal(). */
void expect_temporary_in(const char *folder);
void guard_temporaries(void);
void end_by_signal(int number);

bool is_stdout(const char *path);

/* Standard output, unless a file goes there. */
FILE *report_stream(const arguments *args);

/* Any bytes as the inside of a JSON string, and as the text of an XML element. What is not UTF-8,
 * or has no place in XML, is replaced. */
void print_json_text(FILE *stream, const char *text, size_t length);
void print_xml_text(FILE *stream, const char *text, size_t length);

/* A record goes out as a JSON object on one line, or as a line for each field. */
typedef struct {
  FILE *stream;
  bool json;
  int fields;
} record;

record begin_record(const arguments *args);
void put_text(record *r, const char *name, const char *value);
void put_integer(record *r, const char *name, int64_t value);
void put_number(record *r, const char *name, double value);
void put_flag(record *r, const char *name, bool value);
void put_lines(record *r, const char *name, const char *lines); /* in JSON, a list */
void end_record(record *r);

/* The rows of op(A) on all ranks. */
int64_t total_rows(spry_op op, const spry_mat *A);

/* The fields that say what ran where. put_matrix() starts with those of put_shape(). */
void put_shape(record *r, const char *source, const spry_mat *A);
void put_matrix(record *r, const char *source, const spry_mat *A);
void put_backend(record *r, const spry_context *ctx);
