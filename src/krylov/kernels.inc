/* Each file gives its methods' scalar updates where SCALAR_UPDATE is defined, and otherwise their
 * fused vector kernels. */
#include "krylov/bicg.inc"
#include "krylov/bicgstab.inc"
#include "krylov/bicgstabl.inc"
#include "krylov/cg.inc"
#include "krylov/gcr.inc"
#include "krylov/gmres.inc"
#include "krylov/lsqr.inc"
#include "krylov/minres.inc"
