# shellcheck shell=sh
# Sourced by the test of each backend: runs the suite once for each set of options.
set -eu

# Threads that spin while they wait would starve the tests that run beside this one.
export OMP_WAIT_POLICY=passive

# One test wants a locale with a decimal comma, which few machines have ready. LOCPATH hides the
# machine's own locales, so the rest runs in C.
export LC_ALL=C
locales=$(mktemp -d)
trap 'rm -rf "$locales"' EXIT
if localedef -i de_DE -f ISO-8859-1 "$locales/de_DE" 2>/dev/null; then export LOCPATH="$locales"; fi

run_suite() {
  export SPRY_OPTIONS="$1"
  echo "SPRY_OPTIONS=$1"
  # shellcheck disable=SC2086 # a list of words
  test/suite ${SPRY_TEST_FILTER:-}
  said=$(test/context/late_cleanup 2>&1)
  test -z "$said" || { echo "late_cleanup: $said"; exit 1; }
}
