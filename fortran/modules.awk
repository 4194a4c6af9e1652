# Writes the rules that compile each module before its users, from sources that kinds.awk has
# expanded. gfortran leaves an unchanged module file alone, so its users are not compiled again.
FNR == 1 {
  print "ordered += " FILENAME
  object = FILENAME
  sub(/\.expanded\.f90$/, object ~ /^fortran\// ? ".lo" : ".o", object)
}

{
  $0 = tolower($0)
  sub(/!.*/, "")
  gsub(/[,:()]/, " ")
}

$1 == "module" && NF == 2 {
  maker[$2] = object
  print folder "/" $2 ".mod: " object " ; @test -f $@"
  if (object ~ /\.lo$/) print "library_modules += " folder "/" $2 ".mod"
}
$1 == "use" { uses[object, $2] }
$1 == "submodule" { extends[object, $2] }

END {
  for (pair in uses) if (is_made_elsewhere(pair)) print user ": " folder "/" name ".mod"
  for (pair in extends) if (is_made_elsewhere(pair)) print user ": " maker[name]
}

function is_made_elsewhere(pair,    parts) {
  split(pair, parts, SUBSEP)
  user = parts[1]
  name = parts[2]
  return name in maker && maker[name] != user
}
