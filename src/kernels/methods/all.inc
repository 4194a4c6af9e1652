/* Each file holds the rules and the sweeps of the methods in krylov/ that share its name. It gives
 * the rules where RULE is defined, and else the sweeps. */
#include "kernels/methods/bicg.inc"
#include "kernels/methods/bicgstab.inc"
#include "kernels/methods/bicgstabl.inc"
#include "kernels/methods/cg.inc"
#include "kernels/methods/gcr.inc"
#include "kernels/methods/gmres.inc"
#include "kernels/methods/lsqr.inc"
#include "kernels/methods/minres.inc"
