# shellcheck shell=sh
# For the tests of the spry program: moves to a scratch folder, and defines the checks.
unset SPRY_OPTIONS
spry=$PWD/spry
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

# expect STATUS PATTERN ARGUMENTS...
expect() {
  wanted=$1 pattern=$2
  shift 2
  status=0
  "$spry" "$@" >output 2>&1 || status=$?
  if [ "$status" -ne "$wanted" ] || ! grep -Eq -- "$pattern" output; then
    echo "spry $*: expected status $wanted and /$pattern/, got status $status and:"
    cat output
    exit 1
  fi
}

# holds FILE VALUES: the lines after a Matrix Market array's header, joined by commas
holds() {
  values=$(tail -n +3 "$1" | paste -sd,)
  [ "$values" = "$2" ] || { echo "$1 holds $values, not $2"; exit 1; }
}

iterations() { awk '$1 == "iterations" { print $2 }' output; }

# Writes a matrix to body.mtx, where it has no modes, and its nodes' coordinates to body.txt.
write_elastic_body() {
  "$spry" convert gen:elasticity3d:6 body.mtx >output
  seq 0 215 | awk '{ print $1 % 6, int($1 / 6) % 6, int($1 / 36) }' >body.txt
}
