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

# Writes a saddle point to flow.mtx, in which every third row is a constraint, its fields to flow.txt,
# and B B^T, its Schur complement but for the sign, to schur.mtx.
write_saddle_point() {
  {
    printf '%s\n' '%%MatrixMarket matrix coordinate real symmetric' '12 12 19'
    for row in 1 2 4 5 7 8 10 11; do echo "$row $row 1"; done
    for row in 3 6 9 12; do printf '%s\n' "$row $((row - 2)) 1" "$row $((row - 1)) $row"; done
    printf '%s\n' '4 3 -1' '7 6 -1' '10 9 -1'
  } >flow.mtx
  seq 12 | awk '{ print $1 % 3 == 0 }' >flow.txt
  printf '%s\n' '%%MatrixMarket matrix coordinate real symmetric' '4 4 7' '1 1 11' '2 2 38' '3 3 83' \
    '4 4 145' '2 1 -1' '3 2 -1' '4 3 -1' >schur.mtx
}

# Writes a singular matrix to free.mtx, its null vector to ones.txt, and a b with no x to heat.txt.
write_free_rod() {
  printf '%s\n' '%%MatrixMarket matrix coordinate real symmetric' '3 3 5' '1 1 1' '2 1 -1' '2 2 2' \
    '3 2 -1' '3 3 1' >free.mtx
  printf '%s\n' 1 1 1 >ones.txt
  printf '%s\n' 0 0 3 >heat.txt
}
