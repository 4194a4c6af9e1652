/* The preconditioner "spry" of PETSc. PETSc sets a preconditioner up before it says which method
 * will call it, so the set-up only copies the matrix, and the first application builds the rest. */
#pragma once

#include <petsc/private/pcimpl.h>
#include <spry_mpi.h>
#include <stdbool.h>

#if PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif

#ifdef PETSC_USE_COMPLEX
#define SCALAR_TYPE (sizeof(PetscReal) == sizeof(float) ? SPRY_C32 : SPRY_C64)
#else
#define SCALAR_TYPE (sizeof(PetscReal) == sizeof(float) ? SPRY_F32 : SPRY_F64)
#endif

/* Spry's collective calls fail on all ranks alike. */
#define CALL_SPRY(object, call)                                                                    \
  PetscCheck((call) == SPRY_OK, PetscObjectComm((PetscObject)(object)), PETSC_ERR_LIB, "Spry: %s", \
             spry_last_error())

enum { MOST_OPTIONS = 2048, MOST_TEXT = 512, MOST_BLOCK_SIZE = 32 };

/* Spry's matrix for a Mat or its transpose: a copy, or else an operator that calls the Mat. */
typedef struct {
  spry_mat *matrix;
  PetscObjectId id; /* the Mat and its state, as they were copied */
  PetscObjectState state;
  PetscInt rows, *offsets, *columns; /* this rank's, by which a new pattern is told */
  PetscScalar *values;
  Mat called; /* an operator's Mat, which the PC holds */
  bool is_transposed;
  Vec in, out;
} matrix_copy;

/* What is built on Pmat and Amat, or on their transposes. */
typedef struct {
  matrix_copy P, A;                /* A has no matrix while P serves for both */
  int64_t set_up;                  /* the plug-in's count when P was copied */
  PetscObjectId modes, null_space; /* the MatNullSpaces that Spry has, or 0 */
  int64_t coordinates;             /* the plug-in's count when they were given */
  spry_solver *solver;
  spry_mat *M;
  char solver_defaults[MOST_TEXT], M_defaults[MOST_TEXT]; /* the options that they were made with */
  /* Of all that decides M's options, only these can change while the context lasts. */
  const char *M_method;
  PetscInt M_block_size;
} linear_system;

typedef enum { MODE_AUTO, MODE_SOLVE, MODE_APPLY } plugin_mode;

typedef struct {
  char options[MOST_OPTIONS];
  plugin_mode mode;
  spry_context *ctx;
  linear_system systems[2]; /* the second is transposed */
  int64_t set_ups;
  struct {
    double *values;
    PetscInt dimensions, count;
    int64_t changes;
  } coordinates;
  struct { /* of the latest KSPSolve() */
    bool iterates;
    const char *method; /* Spry's that needs as much of a preconditioner */
    PetscReal rtol, atol;
    Vec guess;
  } ksp;
  struct { /* of the latest application */
    const linear_system *system;
    bool has_solved;
    int64_t count;
    spry_report *reports;
    char failure[MOST_TEXT];
  } latest;
} plugin;

static inline plugin *plugin_of(PC pc) { return pc->data; }

/* The parts of a set-up that -log_view shows, in pc.c. */
extern PetscLogEvent opening_event, copying_event;

/* copy.c */
PetscErrorCode is_stored(Mat A, PetscBool *answer);
PetscErrorCode is_copy_of(const matrix_copy *copy, Mat A, bool *answer);
/* Keeps Spry's matrix if only the values are new, and else makes another. */
PetscErrorCode update_copy(spry_context *ctx, Mat A, bool is_transposed, matrix_copy *copy,
                           bool *is_another);
PetscErrorCode free_copy(matrix_copy *copy);

/* hints.c. Both do nothing if Spry has the hint already. */
PetscErrorCode give_modes(PC pc, linear_system *system);
PetscErrorCode give_null_space(Mat A, bool is_transposed, linear_system *system);

/* options.c */
void share_node(void);
PetscErrorCode open_context(PC pc);
bool user_names(const plugin *self, const char *option);
PetscErrorCode solver_defaults(PC pc, char list[MOST_TEXT]);
PetscErrorCode precond_defaults(PC pc, const char *precond, char list[MOST_TEXT]);

/* apply.c */
PetscErrorCode follow_set_up(PC pc, bool is_transposed);
PetscErrorCode free_system(linear_system *system);
/* Y is the result of one application, or else the guess and then the solution. */
PetscErrorCode apply_block(PC pc, bool is_transposed, bool solves, const spry_block *X,
                           const spry_block *Y);

/* view.c */
PetscErrorCode view_plugin(PC pc, PetscViewer viewer);
