AC_PREREQ([2.69])
# The one place for the version. The libraries, their sonames and the packages all take it from here.
AC_INIT([Spry], [1.1.0])
AC_CONFIG_SRCDIR([include/spry.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects -Wall -Wno-portability tar-ustar])
AM_SILENT_RULES([yes])

SPRY_TOOLS
AC_PROG_CC
AC_PROG_CXX
m4_define([_LT_LANG_CXX_CONFIG], [])dnl C++ only checks the headers, so libtool need not learn it
SPRY_FORTRAN
LT_INIT([pic-only])
# Libtool would compile each file a second time for the static library, to the same object.
AS_IF([test "$enable_shared" = yes], [AC_SUBST([COMPILE_ONCE], [--tag=disable-static])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])
AM_CONDITIONAL([NATIVE], [test "$cross_compiling" = no])

SPRY_OPENMP
AC_SEARCH_LIBS([hypot], [m])
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_CHECK_HEADER([zlib.h], [AC_SEARCH_LIBS([gzbuffer], [z], [spry_zlib=yes])])
AS_IF([test "$spry_zlib" != yes], [SPRY_MISSING([zlib was not found], [zlib1g-dev], [zlib-devel])])
AC_SEARCH_LIBS([dgelsy_], [lapack openblas flexiblas], [],
  [SPRY_MISSING([LAPACK was not found], [liblapack-dev], [lapack-devel])])

SPRY_SUPERLU
SPRY_METIS
SPRY_CUDA
SPRY_MPI
SPRY_FORTRAN_MPI
SPRY_PETSC

AC_CONFIG_FILES([Makefile package/spry.pc package/spry-mpi.pc package/spry-fortran.pc
  package/spry-mpi-fortran.pc package/spry-psb.pc package/SpryConfigVersion.cmake])
AC_OUTPUT

cat <<EOF

Spry $PACKAGE_VERSION
  prefix      $prefix
  C compiler  $CC $CFLAGS
  libraries   shared: $enable_shared, static: $enable_static
  OpenMP      $spry_openmp
  zlib        $spry_zlib
  LAPACK      $ac_cv_search_dgelsy_
  SuperLU     $spry_superlu
  METIS       $spry_metis
  CUDA        $spry_cuda
  GPUs        ${spry_cuda_archs:-none}
  MPI         $spry_mpi
  PETSc       $spry_petsc
  Fortran     $spry_fortran
    with MPI  $spry_fortran_mpi

EOF
