# SPRY_PETSC
# ----------
# Looks for PETSc, after MPI. Sets the conditional PETSC and substitutes PETSC_CFLAGS and PETSC_LIBS;
# spry_petsc says what was found.
AC_DEFUN([SPRY_PETSC], [
AC_ARG_WITH([petsc],
  [AS_HELP_STRING([--without-petsc],
    [leave out libspry_petsc; by default it is built if pkg-config finds PETSc])],
  [], [with_petsc=auto])
AC_ARG_VAR([PKG_CONFIG_PATH], [more folders for pkg-config, such as that of PETSc.pc])
AC_ARG_VAR([PETSC_CFLAGS], [compiler flags for PETSc, in place of pkg-config's])
AC_ARG_VAR([PETSC_LIBS], [linker flags for PETSc, in place of pkg-config's])

spry_petsc_problem=
AS_CASE([$with_petsc/$spry_mpi/$enable_shared],
  [no/*], [spry_petsc_problem="turned off"],
  [yes/no*|auto/no*], [spry_petsc_problem="it needs MPI"],
  [*/no], [spry_petsc_problem="it needs shared libraries"],
  [yes/*|auto/*], [_SPRY_PETSC_LIBRARY],
  [AC_MSG_ERROR([--with-petsc takes no folder; set PKG_CONFIG_PATH=$with_petsc/lib/pkgconfig])])

AS_IF([test -z "$spry_petsc_problem"],
  [spry_petsc="yes ($PETSC_LIBS)"],
  [test "$with_petsc" != yes],
  [spry_petsc="no ($spry_petsc_problem)"
   PETSC_CFLAGS= PETSC_LIBS=],
  [SPRY_MISSING([PETSc was asked for, but $spry_petsc_problem.
PKG_CONFIG_PATH, or PETSC_CFLAGS and PETSC_LIBS, may name one],
    [libpetsc-real-dev and pkg-config], [petsc-openmpi-devel])])
AM_CONDITIONAL([PETSC], [test -z "$spry_petsc_problem"])
])

# PETSc's headers would not pass Spry's warnings. They refuse another MPI than PETSc's own.
AC_DEFUN([_SPRY_PETSC_LIBRARY], [
AS_IF([test -z "$PETSC_CFLAGS$PETSC_LIBS"], [
  PETSC_CFLAGS=`${PKG_CONFIG:-pkg-config} --cflags-only-I PETSc 2>&AS_MESSAGE_LOG_FD`
  PETSC_LIBS=`${PKG_CONFIG:-pkg-config} --libs PETSc 2>&AS_MESSAGE_LOG_FD`])
PETSC_CFLAGS=`echo " $PETSC_CFLAGS" | sed 's/ -I/ -isystem /g'`
PETSC_LIBS=`echo $PETSC_LIBS`

spry_saved_CPPFLAGS=$CPPFLAGS spry_saved_LIBS=$LIBS
CPPFLAGS="$CPPFLAGS $MPI_CFLAGS $PETSC_CFLAGS" LIBS="$PETSC_LIBS $MPI_LIBS $LIBS"
AC_MSG_CHECKING([for PETSc 3.18 or later, on this MPI, in single or double precision])
AC_LINK_IFELSE(
  [AC_LANG_PROGRAM([[#include <petsc/private/pcimpl.h>
                     #ifdef PETSC_HAVE_MPIUNI
                     #error PETSc was built without MPI
                     #endif
                     _Static_assert(PETSC_VERSION_GE(3, 18, 0), "PETSc is too old");
                     _Static_assert(sizeof(PetscReal) == 4 || sizeof(PetscReal) == 8, "");]],
                   [[return PCRegister("", 0);]])],
  [AC_MSG_RESULT([yes])],
  [AC_MSG_RESULT([no])
   AS_IF([test -z "$PETSC_LIBS"],
     [spry_petsc_problem="pkg-config does not find it"],
     [spry_petsc_problem="the one found is too old, on another MPI or of another precision; see config.log"])])
CPPFLAGS=$spry_saved_CPPFLAGS LIBS=$spry_saved_LIBS
])
