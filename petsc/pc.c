/* The functions that PETSc calls, and their registration. */
#include "plugin.h"

#include <petsc/private/kspimpl.h>
#include <string.h>

#if PETSC_VERSION_LT(3, 23, 0)
typedef PetscOptionItems *option_items;
#else
typedef PetscOptionItems option_items;
#endif

PetscLogEvent opening_event, copying_event;

static const char *const mode_names[] = {"auto", "solve", "apply"};

static PetscErrorCode close_context(plugin *self) {
  for (int k = 0; k < 2; k++) PetscCall(free_system(&self->systems[k]));
  spry_context_destroy(self->ctx);
  self->ctx = NULL;
  self->latest.system = NULL;
  return PetscFree(self->latest.reports);
}

static PetscErrorCode reset(PC pc) {
  plugin *self = plugin_of(pc);
  PetscCall(close_context(self));
  PetscCall(VecDestroy(&self->ksp.guess));
  self->coordinates.dimensions = 0;
  return PetscFree(self->coordinates.values);
}

static PetscErrorCode destroy(PC pc) {
  PetscCall(reset(pc));
  PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", NULL));
  return PetscFree(pc->data);
}

static PetscErrorCode set_from_options(PC pc, option_items PetscOptionsObject) {
  plugin *self = plugin_of(pc);
  char options[MOST_OPTIONS];
  PetscBool is_set;
  PetscInt mode = self->mode;
  PetscOptionsHeadBegin(PetscOptionsObject, "Spry options");
  PetscCall(PetscOptionsString("-pc_spry_options", "Spry's options, as \"name=value ...\"", NULL,
                               self->options, options, sizeof options, &is_set));
  PetscCall(PetscOptionsEList("-pc_spry_mode",
                              "A whole solve or one application; auto solves under preonly", NULL,
                              mode_names, 3, mode_names[mode], &mode, NULL));
  self->mode = (plugin_mode)mode;
  if (is_set && strcmp(options, self->options) != 0) {
    PetscCheck(strlen(options) < sizeof options - 1, PetscObjectComm((PetscObject)pc),
               PETSC_ERR_ARG_OUTOFRANGE, "-pc_spry_options has over %d bytes", MOST_OPTIONS - 2);
    PetscCall(close_context(self));
    memcpy(self->options, options, sizeof options);
  }
  PetscOptionsHeadEnd();
  return PETSC_SUCCESS;
}

static PetscErrorCode set_coordinates(PC pc, PetscInt dimensions, PetscInt nodes,
                                      PetscReal *values) {
  plugin *self = plugin_of(pc);
  PetscInt count = nodes * dimensions, rows, block_size;
  /* Some programs count rows in place of nodes, and their array still has one point a node. */
  if (pc->pmat) {
    PetscCall(MatGetLocalSize(pc->pmat, &rows, NULL));
    PetscCall(MatGetBlockSize(pc->pmat, &block_size));
    if (nodes == rows) count /= block_size;
  }
  PetscCall(PetscFree(self->coordinates.values));
  PetscCall(PetscMalloc1(count + 1, &self->coordinates.values));
  for (PetscInt k = 0; k < count; k++) self->coordinates.values[k] = values[k];
  self->coordinates.dimensions = dimensions;
  self->coordinates.count = count;
  self->coordinates.changes++;
  return PETSC_SUCCESS;
}

static PetscErrorCode set_up(PC pc) {
  plugin_of(pc)->set_ups++;
  PetscCall(PCSetFailedReason(pc, PC_NOERROR));
  return follow_set_up(pc, false);
}

static bool solves(const plugin *self, bool is_iterated) {
  return self->mode == MODE_AUTO ? !is_iterated : self->mode == MODE_SOLVE;
}

/* Preonly has no use for tolerances, so PETSc has not read their options. */
static PetscErrorCode note_tolerances(plugin *self, KSP ksp) {
  PetscObject object = (PetscObject)ksp;
  PetscReal *rtol = &self->ksp.rtol, *atol = &self->ksp.atol;
  PetscCall(KSPGetTolerances(ksp, rtol, atol, NULL, NULL));
  PetscCall(PetscOptionsGetReal(object->options, object->prefix, "-ksp_rtol", rtol, NULL));
  return PetscOptionsGetReal(object->options, object->prefix, "-ksp_atol", atol, NULL);
}

static PetscErrorCode note_method(plugin *self, KSP ksp) {
  PetscBool is_preonly, is_cg, is_minres;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)ksp, &is_preonly, KSPPREONLY, "none", ""));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)ksp, &is_cg, KSPCG, KSPGROPPCG, KSPPIPECG,
                                      KSPPIPECGRR, KSPPIPELCG, KSPPIPEPRCG, KSPPIPECG2, KSPFCG,
                                      KSPPIPEFCG, KSPCR, KSPPIPECR, KSPNASH, KSPSTCG, KSPGLTR, ""));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)ksp, &is_minres, KSPMINRES, KSPSYMMLQ, ""));
  self->ksp.iterates = !is_preonly;
  self->ksp.method = is_cg ? "cg" : is_minres ? "minres" : "auto";
  self->ksp.rtol = 1;
  return is_preonly ? note_tolerances(self, ksp) : PETSC_SUCCESS;
}

/* The KSP has taken the last solve's failure for this one's, and would not even start. */
static PetscErrorCode forget_failure(PC pc, KSP ksp) {
  if (ksp->reason == KSP_DIVERGED_PC_FAILED) ksp->reason = KSP_CONVERGED_ITERATING;
  return PCSetFailedReason(pc, PC_NOERROR);
}

/* Preonly refuses a guess, which a whole solve can use. So it is hidden until the solve is over. */
static PetscErrorCode before_solve(PC pc, KSP ksp, Vec b, Vec x) {
  plugin *self = plugin_of(pc);
  PetscBool has_guess;
  PetscReal norm;
  (void)b;
  PetscCall(note_method(self, ksp));
  PetscCall(forget_failure(pc, ksp));
  PetscCall(VecDestroy(&self->ksp.guess));
  PetscCall(KSPGetInitialGuessNonzero(ksp, &has_guess));
  if (!has_guess || self->ksp.iterates || !solves(self, false)) return PETSC_SUCCESS;
  PetscCall(VecDuplicate(x, &self->ksp.guess));
  /* A solve that failed has left infinities, from which no later one would recover. */
  PetscCall(VecNorm(x, NORM_1, &norm));
  PetscCall(PetscIsInfOrNanReal(norm) ? VecSet(self->ksp.guess, 0) : VecCopy(x, self->ksp.guess));
  return KSPSetInitialGuessNonzero(ksp, PETSC_FALSE);
}

static PetscErrorCode after_solve(PC pc, KSP ksp, Vec b, Vec x) {
  plugin *self = plugin_of(pc);
  (void)b, (void)x;
  if (self->ksp.guess) PetscCall(KSPSetInitialGuessNonzero(ksp, PETSC_TRUE));
  return VecDestroy(&self->ksp.guess);
}

/* Outside KSPSolve() it stays what it was within, for the viewers of eigenvalues and residuals. */
static PetscErrorCode apply_to_vector(PC pc, bool is_transposed, Vec x, Vec y) {
  const plugin *self = plugin_of(pc);
  const bool is_solve = solves(self, self->ksp.iterates);
  PetscInt rows;
  const PetscScalar *in;
  PetscScalar *out;
  PetscCall(VecGetLocalSize(x, &rows));
  if (is_solve) PetscCall(self->ksp.guess ? VecCopy(self->ksp.guess, y) : VecSet(y, 0));
  PetscCall(VecGetArrayRead(x, &in));
  PetscCall(VecGetArray(y, &out));
  const PetscErrorCode error = apply_block(
      pc, is_transposed, is_solve, &(spry_block){.array = (void *)in, .rows = rows, .cols = 1},
      &(spry_block){.array = out, .rows = rows, .cols = 1});
  PetscCall(VecRestoreArray(y, &out));
  PetscCall(VecRestoreArrayRead(x, &in));
  return error;
}

static PetscErrorCode describe_block(Mat X, const PetscScalar *array, spry_block *block) {
  PetscInt rows, cols, ld;
  PetscCall(MatGetLocalSize(X, &rows, NULL));
  PetscCall(MatGetSize(X, NULL, &cols));
  PetscCall(MatDenseGetLDA(X, &ld));
  *block = (spry_block){.array = (void *)array, .rows = rows, .cols = cols, .ld = ld};
  return PETSC_SUCCESS;
}

/* KSPMatSolve() does not say what its method is, and that may be preonly. */
static PetscErrorCode apply_to_matrix(PC pc, bool is_transposed, Mat X, Mat Y) {
  const plugin *self = plugin_of(pc);
  const bool is_solve = solves(self, self->ksp.iterates && pc->presolvedone > 0);
  const PetscScalar *in;
  PetscScalar *out;
  spry_block blocks[2];
  if (is_solve) PetscCall(MatZeroEntries(Y));
  PetscCall(MatDenseGetArrayRead(X, &in));
  PetscCall(MatDenseGetArray(Y, &out));
  PetscCall(describe_block(X, in, &blocks[0]));
  PetscCall(describe_block(Y, out, &blocks[1]));
  const PetscErrorCode error = apply_block(pc, is_transposed, is_solve, &blocks[0], &blocks[1]);
  PetscCall(MatDenseRestoreArray(Y, &out));
  PetscCall(MatDenseRestoreArrayRead(X, &in));
  return error;
}

static PetscErrorCode apply(PC pc, Vec x, Vec y) { return apply_to_vector(pc, false, x, y); }
static PetscErrorCode apply_transpose(PC pc, Vec x, Vec y) {
  return apply_to_vector(pc, true, x, y);
}
static PetscErrorCode mat_apply(PC pc, Mat X, Mat Y) { return apply_to_matrix(pc, false, X, Y); }
#if PETSC_VERSION_GE(3, 24, 0)
static PetscErrorCode mat_apply_transpose(PC pc, Mat X, Mat Y) {
  return apply_to_matrix(pc, true, X, Y);
}
#endif

static PetscErrorCode create(PC pc) {
  plugin *self;
  PetscCall(PetscNew(&self));
  self->ksp.method = "auto";
  self->ksp.rtol = 1;
  pc->data = self;
  pc->ops->setfromoptions = set_from_options;
  pc->ops->setup = set_up;
  pc->ops->presolve = before_solve;
  pc->ops->postsolve = after_solve;
  pc->ops->apply = apply;
  pc->ops->applytranspose = apply_transpose;
  pc->ops->matapply = mat_apply;
#if PETSC_VERSION_GE(3, 24, 0)
  pc->ops->matapplytranspose = mat_apply_transpose;
#endif
  pc->ops->view = view_plugin;
  pc->ops->reset = reset;
  pc->ops->destroy = destroy;
  PetscCall(PCSetUseAmat(pc, PETSC_TRUE));
  return PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", set_coordinates);
}

/* The loader binds the plug-in to the program's PETSc, whichever it was built for. */
static PetscErrorCode check_build(void) {
  PetscInt major = 0, minor = 0;
  PetscDataType scalar;
  size_t index_bytes, scalar_bytes;
  PetscCall(PetscDataTypeGetSize(PETSC_INT, &index_bytes));
  PetscCall(PetscDataTypeFromString("scalar", &scalar, &(PetscBool){PETSC_FALSE}));
  PetscCall(PetscDataTypeGetSize(scalar, &scalar_bytes));
  const bool has_same_types = index_bytes == sizeof(PetscInt) && scalar == PETSC_SCALAR &&
                              scalar_bytes == sizeof(PetscScalar);
  if (has_same_types) PetscCall(PetscGetVersionNumber(&major, &minor, NULL, NULL));
  PetscCheck(major == PETSC_VERSION_MAJOR && minor == PETSC_VERSION_MINOR, PETSC_COMM_SELF,
             PETSC_ERR_LIB,
             "libspry_petsc was built for PETSc %d.%d with %s scalars and %d-bit indices, which is "
             "not this program's; configure Spry with PKG_CONFIG_PATH set to that of its PETSc",
             PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR, spry_type_name(SCALAR_TYPE),
             8 * (int)sizeof(PetscInt));
  return PETSC_SUCCESS;
}

/* PETSc finds this by the library's name, and calls it on all ranks. */
SPRY_API PetscErrorCode PetscDLLibraryRegister_spry_petsc(void);
PetscErrorCode PetscDLLibraryRegister_spry_petsc(void) {
  PetscCall(check_build());
  share_node();
  PetscCall(PCRegister("spry", create));
  PetscCall(PetscLogEventRegister("SpryOpen", PC_CLASSID, &opening_event));
  return PetscLogEventRegister("SpryCopy", PC_CLASSID, &copying_event);
}
