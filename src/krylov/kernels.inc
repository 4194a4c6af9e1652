/* Each file holds the rules and the sweeps of the methods in krylov/ that share its name. It gives
 * the rules where RULE is defined, and else the sweeps. */
#include "krylov/bicg.inc"
#include "krylov/bicgstab.inc"
#include "krylov/bicgstabl.inc"
#include "krylov/cg.inc"
#include "krylov/gcr.inc"
#include "krylov/gmres.inc"
#include "krylov/lsqr.inc"
#include "krylov/minres.inc"
