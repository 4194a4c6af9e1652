# SPRY_MISSING(WHAT, DEBIAN_PACKAGES, FEDORA_PACKAGES)
# ----------------------------------------------------
# Stops, and says what to install.
AC_DEFUN([SPRY_MISSING],
  [AC_MSG_ERROR([$1.
Install $2 (Debian, Ubuntu) or $3 (Fedora, RHEL).])])

# SPRY_TOOLS
# ----------
# Requires the programs that the build runs. It must come before AC_PROG_CC, which would stop
# without saying what to install.
AC_DEFUN([SPRY_TOOLS], [
AS_IF([${MAKE-make} --version 2>/dev/null | grep 'GNU Make' >/dev/null], [],
  [SPRY_MISSING([GNU make was not found; if it has another name, set MAKE], [make], [make])])
AS_IF([test -z "$AWK"], [SPRY_MISSING([awk was not found], [mawk], [gawk])])

AC_CHECK_TOOLS([CC], [gcc cc clang])
AS_IF([test -z "$CC"], [SPRY_MISSING([no C compiler was found], [gcc and libc6-dev], [gcc])])
printf '%s\n' '@%:@include <stdio.h>' 'int main(void) { return puts(""); }' >conftest.c
AS_IF([$CC $CPPFLAGS $CFLAGS $LDFLAGS conftest.c $LIBS -o conftest >&AS_MESSAGE_LOG_FD 2>&1], [],
  [SPRY_MISSING([$CC cannot build a program, and config.log says why.
Either a flag is wrong, or the compiler or the C library is missing], [gcc and libc6-dev], [gcc])])
rm -f conftest.c conftest
])
