# shellcheck shell=sh
# Sourced by the tests that start ranks, which are skipped in a build without MPI.
command -v "${MPIRUN-mpirun}" >/dev/null || exit 77

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# There may be fewer cores than ranks, so nothing may spin while it waits.
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
export OMPI_MCA_mpi_yield_when_idle=1 OMP_WAIT_POLICY=passive

# On one machine, the search for networks and remote shells only takes time. Containers often forbid
# one process to read another's memory.
export OMPI_MCA_plm=isolated OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=sm
export OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_odls_base_sigkill_timeout=0
export HWLOC_COMPONENTS=-gl,-opencl,-pci,-linuxio

# Open MPI leaks. Only the slow unwinder sees past its plug-ins, which are unloaded by then.
LSAN_OPTIONS=suppressions=$(cd "${srcdir:?}" && pwd)/test/support/mpi.supp
export LSAN_OPTIONS="$LSAN_OPTIONS:print_suppressions=0:fast_unwind_on_malloc=0"

# on_ranks N COMMAND...: a hang ends with status 124, after SPRY_TEST_TIMEOUT seconds
on_ranks() {
  timeout -k 5 "${SPRY_TEST_TIMEOUT:-300}" "${MPIRUN-mpirun}" --quiet --stdin none -np "$@"
}
