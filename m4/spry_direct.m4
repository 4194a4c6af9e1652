# SPRY_SUPERLU
# ------------
# Sets the conditional SUPERLU and substitutes SUPERLU_CFLAGS and SUPERLU_LIBS; spry_superlu says
# what was found.
AC_DEFUN([SPRY_SUPERLU], [
AC_ARG_WITH([superlu],
  [AS_HELP_STRING([--without-superlu],
    [leave out precond=lu; by default it is built if SuperLU is found])],
  [], [with_superlu=auto])
AC_ARG_VAR([SUPERLU_CFLAGS], [compiler flags that find slu_ddefs.h])
AC_ARG_VAR([SUPERLU_LIBS], [linker flags for SuperLU])

spry_superlu="no (turned off)"
AS_CASE([$with_superlu],
  [no], [],
  [yes|auto], [_SPRY_SUPERLU_LIBRARY],
  [AC_MSG_ERROR([--with-superlu takes no folder; set SUPERLU_CFLAGS and SUPERLU_LIBS])])
AS_CASE([$spry_superlu/$with_superlu],
  [yes*], [AC_DEFINE([SPRY_HAVE_SUPERLU], [1], [Define if precond=lu is built.])],
  [*/yes], [SPRY_MISSING([SuperLU was asked for, but was not found.
SUPERLU_CFLAGS and SUPERLU_LIBS may name one], [libsuperlu-dev], [SuperLU-devel])],
  [SUPERLU_CFLAGS= SUPERLU_LIBS=])
AM_CONDITIONAL([SUPERLU], [test -n "$SUPERLU_LIBS"])
])

# Distributions put the headers in folders of their own. Those would not pass Spry's warnings.
AC_DEFUN([_SPRY_SUPERLU_LIBRARY], [
for spry_folder in /usr/include/superlu /usr/include/SuperLU; do
  AS_IF([test -z "$SUPERLU_CFLAGS$SUPERLU_LIBS" && test -f $spry_folder/slu_ddefs.h],
    [SUPERLU_CFLAGS=-I$spry_folder])
done
SUPERLU_CFLAGS=`echo " $SUPERLU_CFLAGS" | sed 's/ -I/ -isystem /g'`
: "${SUPERLU_LIBS:=-lsuperlu}"

spry_saved_CPPFLAGS=$CPPFLAGS spry_saved_LIBS=$LIBS
CPPFLAGS="$CPPFLAGS $SUPERLU_CFLAGS" LIBS="$SUPERLU_LIBS $LIBS"
AC_MSG_CHECKING([for SuperLU 5 or later, with 32-bit indices])
AC_LINK_IFELSE(
  [AC_LANG_PROGRAM([[#include <slu_ddefs.h>
                     _Static_assert(SUPERLU_MAJOR_VERSION >= 5 && sizeof(int_t) == 4, "");]],
                   [[dgstrf(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);]])],
  [AC_MSG_RESULT([yes])
   spry_superlu="yes ($SUPERLU_LIBS)"],
  [AC_MSG_RESULT([no])
   spry_superlu="no (SuperLU 5 or later, with 32-bit indices, was not found)"])
CPPFLAGS=$spry_saved_CPPFLAGS LIBS=$spry_saved_LIBS
])

# SPRY_METIS
# ----------
# Substitutes METIS_LIBS; spry_metis says what was found.
AC_DEFUN([SPRY_METIS], [
AC_ARG_WITH([metis],
  [AS_HELP_STRING([--without-metis],
    [neither order nor partition with METIS; by default it is used if it is found])],
  [], [with_metis=auto])
AS_IF([test "$with_metis" != no],
  [AC_CHECK_HEADER([metis.h], [AC_CHECK_LIB([metis], [METIS_SetDefaultOptions], [METIS_LIBS=-lmetis])])])
AS_IF([test -n "$METIS_LIBS"],
  [spry_metis=yes
   AC_DEFINE([SPRY_HAVE_METIS], [1], [Define if METIS orders and partitions.])],
  [test "$with_metis" = no], [spry_metis="no (turned off)"],
  [test "$with_metis" = auto], [spry_metis="no (METIS 5 was not found)"],
  [SPRY_MISSING([METIS was asked for, but was not found], [libmetis-dev], [metis-devel])])
AC_SUBST([METIS_LIBS])
])
