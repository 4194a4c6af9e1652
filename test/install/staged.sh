# shellcheck shell=sh
# For the tests of the install that `make check` stages: says where it is, and makes a scratch folder.
unset SPRY_OPTIONS
export LC_ALL=C OMP_WAIT_POLICY=passive
srcdir=$(cd "${srcdir:?}" && pwd)
stage=$PWD/test/install/stage
lib=$stage${libdir:?}
export LD_LIBRARY_PATH="$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() { echo "$@" && exit 1; }
has_program() { command -v "${1%% *}" >/dev/null; }
has_package() { [ -f "$lib/pkgconfig/$1.pc" ]; }

# The ways in which the libraries were built
linkages() {
  [ ! -f "$lib/libspry.so" ] || echo shared
  [ ! -f "$lib/libspry.a" ] || echo static
}

# run_example NAME LINKAGE PROGRAM: the program is linked in that way, and gives the right answer
run_example() (
  echo "$1, $2"
  if objdump -p "$3" | grep -q 'NEEDED *libspry'; then linked=shared; else linked=static; fi
  [ $linked = "$2" ] || fail "$3 is $linked"
  cd "$work" || exit
  case $1 in
  first) "$3" gen:poisson2d:10 | grep '^x\[0\] = 1.0000 after' ;;
  first_fortran)
    echo "&spry precond='ic' /" >options.nml
    "$3" options.nml | grep '^x(1) = 1.0000 after 1 iter'
    ;;
  distributed* | psb*)
    has_program "${MPIRUN-mpirun}" || exit 0
    # shellcheck source=test/support/mpi.sh
    . "$srcdir/test/support/mpi.sh"
    on_ranks 2 "$3"
    ;;
  *) "$3" ;; # the others check their own results, as those on ranks do
  esac
)
