# SPRY_MPI
# --------
# Looks for MPI. Sets the conditional MPI and substitutes MPI_CFLAGS and MPI_LIBS; spry_mpi says
# what was found.
AC_DEFUN([SPRY_MPI], [
AC_ARG_WITH([mpi],
  [AS_HELP_STRING([--without-mpi],
    [leave out libspry_mpi and spry-mpi; by default they are built if MPI is found])],
  [], [with_mpi=auto])
AC_ARG_VAR([MPICC], [MPI's compiler wrapper, which is asked for the next two])
AC_ARG_VAR([MPI_CFLAGS], [compiler flags for MPI])
AC_ARG_VAR([MPI_LIBS], [linker flags for MPI])
AC_ARG_VAR([MPIRUN], [Open MPI's launcher, for the tests])

spry_mpi_problem=
AS_CASE([$with_mpi],
  [no], [spry_mpi_problem="turned off"],
  [yes|auto], [_SPRY_MPI_LIBRARY],
  [AC_MSG_ERROR([--with-mpi takes no folder; set MPICC=$with_mpi/bin/mpicc])])

AS_IF([test -z "$spry_mpi_problem"],
  [spry_mpi="yes (${MPI_LIBS:-through $CC})"
   AC_PATH_PROG([MPIRUN], [mpirun], [], [`dirname "${MPICC:-/usr/bin/mpicc}"`:$PATH])],
  [test "$with_mpi" != yes],
  [spry_mpi="no ($spry_mpi_problem)"
   MPI_CFLAGS= MPI_LIBS= MPIRUN=],
  [SPRY_MISSING([MPI was asked for, but $spry_mpi_problem.
MPICC, or MPI_CFLAGS and MPI_LIBS, may name one], [libopenmpi-dev and openmpi-bin], [openmpi-devel])])
AM_CONDITIONAL([MPI], [test -z "$spry_mpi_problem"])
])

# The wrapper compiles nothing itself, so that libspry cannot come to depend on MPI.
# SPRY_WRAPPER_FLAGS(WRAPPER, COMPILER-VARIABLE, LINKER-VARIABLE)
# ---------------------------------------------------------------
# Sorts the flags of the command that an MPI wrapper would run. Open MPI and MPICH both take -show.
AC_DEFUN([SPRY_WRAPPER_FLAGS], [
for spry_flag in `"$1" -show 2>/dev/null | sed -n 's/ -/\n-/; s/.*\n//p'`; do
  AS_CASE([$spry_flag],
    [-I*|-D*], [$2="${$2:+$$2 }$spry_flag"],
    [$3="${$3:+$$3 }$spry_flag"])
done
])

AC_DEFUN([_SPRY_MPI_LIBRARY], [
AS_IF([test -z "$MPI_CFLAGS$MPI_LIBS"], [
  AC_PATH_PROG([MPICC], [mpicc])
  SPRY_WRAPPER_FLAGS([$MPICC], [MPI_CFLAGS], [MPI_LIBS])])

spry_saved_CPPFLAGS=$CPPFLAGS spry_saved_LIBS=$LIBS
CPPFLAGS="$CPPFLAGS $MPI_CFLAGS" LIBS="$MPI_LIBS $LIBS"
AC_MSG_CHECKING([for MPI 3])
AC_LINK_IFELSE(
  [AC_LANG_PROGRAM([[#include <mpi.h>]], [[return MPI_Ibarrier(MPI_COMM_WORLD, 0);]])],
  [AC_MSG_RESULT([yes])
   AC_CHECK_HEADERS([mpi-ext.h], [], [], [#include <mpi.h>])
   AC_CHECK_FUNCS([MPIX_Query_cuda_support])],
  [AC_MSG_RESULT([no])
   spry_mpi_problem="no library of MPI 3 or later was found"])
CPPFLAGS=$spry_saved_CPPFLAGS LIBS=$spry_saved_LIBS
])
