# SPRY_FORTRAN
# ------------
# Looks for gfortran or flang, and must come before LT_INIT. Sets the conditionals FORTRAN and
# FLANG, and substitutes SPRY_FCFLAGS and SPRY_FCLIBS; spry_fortran says what was found.
AC_DEFUN([SPRY_FORTRAN], [
AC_REQUIRE([_SPRY_FORTRAN_OPTION])
AC_REQUIRE([AC_PROG_FC])

spry_fortran_problem= spry_has_flang=no
AS_IF([test "$enable_fortran" = no], [spry_fortran_problem="turned off"],
      [test -z "$FC"], [spry_fortran_problem="gfortran was not found"],
      [_SPRY_FORTRAN_COMPILER])

AS_IF([test -z "$spry_fortran_problem"], [spry_fortran="$FC $FCFLAGS"],
  [test "$enable_fortran" != yes], [spry_fortran="no ($spry_fortran_problem)" FC=no],
  [SPRY_MISSING([Fortran was asked for, but $spry_fortran_problem; FC may name one],
    [gfortran], [gcc-gfortran])])
AM_CONDITIONAL([FORTRAN], [test -z "$spry_fortran_problem"])
AM_CONDITIONAL([FLANG], [test "$spry_has_flang" = yes])
])

AC_DEFUN([_SPRY_FORTRAN_OPTION], [
AC_ARG_ENABLE([fortran],
  [AS_HELP_STRING([--disable-fortran],
    [leave out the Fortran modules; by default they are built if a compiler is found])],
  [], [enable_fortran=auto])
AS_IF([test "$enable_fortran" = no], [FC=no])
])

# gfortran warns of its own array descriptors as uninitialised, and fortran/tokens.f90 has a name
# with a leading underscore. flang keeps each thread's variables through its OpenMP library.
AC_DEFUN([_SPRY_FORTRAN_COMPILER], [
AC_LANG_PUSH([Fortran])
ac_ext=F90
_SPRY_FORTRAN_IF([gfortran 12], [defined __GFORTRAN__ && __GNUC__ >= 12],
  [SPRY_FCFLAGS="-std=f2008 -Wall -Wno-maybe-uninitialized -frecursive -fallow-leading-underscore"],
  [_SPRY_FORTRAN_IF([flang 22], [__flang_major__ >= 22],
    [SPRY_FCFLAGS=-Qunused-arguments SPRY_FCLIBS=-lomp spry_has_flang=yes],
    [spry_fortran_problem="$FC is neither a working gfortran 12 or later, nor flang 22 or later"])])
AC_SUBST([SPRY_FCFLAGS], ["$SPRY_FCFLAGS -fimplicit-none"])
AC_SUBST([SPRY_FCLIBS])
AC_LANG_POP([Fortran])
])

# _SPRY_FORTRAN_IF(COMPILER, CONDITION, IF-SO, IF-NOT)
AC_DEFUN([_SPRY_FORTRAN_IF], [
AC_MSG_CHECKING([whether $FC is $1 or later])
AC_LINK_IFELSE([[
#if $2
end
#else
#error
#endif]],
  [AC_MSG_RESULT([yes])
   $3],
  [AC_MSG_RESULT([no])
   $4])
])

# SPRY_FORTRAN_MPI
# ----------------
# Looks for MPI's Fortran modules. Sets the conditional FORTRAN_MPI and substitutes MPI_FCFLAGS and
# MPI_FCLIBS; spry_fortran_mpi says what was found.
AC_DEFUN([SPRY_FORTRAN_MPI], [
AC_ARG_VAR([MPIFC], [MPI's Fortran wrapper, which is asked for the next two])
AC_ARG_VAR([MPI_FCFLAGS], [Fortran compiler flags for MPI])
AC_ARG_VAR([MPI_FCLIBS], [Fortran linker flags for MPI])

AS_IF([test -n "$spry_fortran_problem"], [spry_fortran_mpi="no (it needs Fortran)"],
      [test -n "$spry_mpi_problem"], [spry_fortran_mpi="no (it needs MPI)"],
      [_SPRY_FORTRAN_MPI_MODULES])
AS_IF([test "$spry_fortran_mpi" != yes], [MPI_FCFLAGS= MPI_FCLIBS=])
AM_CONDITIONAL([FORTRAN_MPI], [test "$spry_fortran_mpi" = yes])
])

# The wrapper only gives flags, so it does not matter which compiler OMPI_FC makes it run.
AC_DEFUN([_SPRY_FORTRAN_MPI_MODULES], [
AS_IF([test -z "$MPI_FCFLAGS$MPI_FCLIBS"], [
  AC_PATH_PROG([MPIFC], [mpifort], [], [`dirname "${MPICC:-/usr/bin/mpicc}"`:$PATH])
  SPRY_WRAPPER_FLAGS([$MPIFC], [MPI_FCFLAGS], [MPI_FCLIBS])])

AC_LANG_PUSH([Fortran])
spry_saved_FCFLAGS=$FCFLAGS spry_saved_LIBS=$LIBS
FCFLAGS="$FCFLAGS $MPI_FCFLAGS" LIBS="$MPI_FCLIBS $LIBS"
AC_MSG_CHECKING([for the modules mpi and mpi_f08])
AC_LINK_IFELSE([AC_LANG_PROGRAM([], [[
      use mpi, only: mpi_comm_world
      use mpi_f08, only: mpi_init
      call mpi_init()]])],
  [AC_MSG_RESULT([yes])
   spry_fortran_mpi=yes],
  [AC_MSG_RESULT([no])
   spry_fortran_mpi="no (MPI has no modules that $FC can use)"])
FCFLAGS=$spry_saved_FCFLAGS LIBS=$spry_saved_LIBS
AC_LANG_POP([Fortran])
])
