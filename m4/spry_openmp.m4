# SPRY_OPENMP
# -----------
# Substitutes OPENMP_CFLAGS and OPENMP_LIBS; spry_openmp says what was found.
AC_DEFUN([SPRY_OPENMP], [
AC_OPENMP
AS_IF([test "$enable_openmp" = no], [spry_openmp="no (turned off)"],
      [test "$ac_cv_prog_c_openmp" = unsupported],
      [spry_openmp="no (clang needs libomp-dev or libomp-devel), so the host uses one thread"],
      [_SPRY_OPENMP_LIBRARY
       spry_openmp="yes ($OPENMP_LIBS)"])
AS_CASE([$spry_openmp], [no*], [OPENMP_CFLAGS="-Wno-unknown-pragmas -Wno-unused-parameter"])
AC_SUBST([OPENMP_LIBS])
])

# Another compiler may link a static libspry, and -fopenmp would give it that compiler's runtime:
# gfortran's libgomp lacks what clang's code calls. So the C compiler is asked to name its own.
AC_DEFUN([_SPRY_OPENMP_LIBRARY], [
AC_MSG_CHECKING([for the OpenMP runtime])
echo 'int main(void) { return 0; }' >conftest.c
spry_link_words () {
  $CC "$[]@" '-@%:@@%:@@%:@' conftest.c 2>&1 | tr -d '"' | tr ' ' '\n' | grep '^-@<:@lL@:>@'
}
spry_link_words >conftest.plain
OPENMP_LIBS=`spry_link_words $CFLAGS $OPENMP_CFLAGS | grep -vxFf conftest.plain | sort -u`
OPENMP_LIBS=`echo ${OPENMP_LIBS:-$OPENMP_CFLAGS}`
rm -f conftest.c conftest.plain
AC_MSG_RESULT([$OPENMP_LIBS])
])
