# Writes a Fortran source out for each kind. Every source goes through this on its way to the
# compiler, and is itself valid Fortran to a linter. These comments, which nest, direct it:
#
#   !@ for s d c z i l    the lines up to "!@ end", for each of these kinds of value
#   !@ for int32 int64    the same for each kind of index, which replaces II
#   !@ for NAME in a b    the same for each of these words, which replaces NAME
#   !@ if c z             the lines up to "!@ else" or "!@ end", for these kinds or words only
#   !@ include FILE       the lines of that file, whose path starts at this one's folder
#
# The table below has what replaces each placeholder, also within a name. HERE becomes a string that
# tells the file, the line and the kind. (DIMS_0), (DIMS_1) and (DIMS_2) declare a rank.
BEGIN {
  columns = split("KK RR VALUE_TAG VALUE_KIND type[(]VALUE_T[)]|VALUE_TYPE type[(]MODULUS_T[)]",
                  placeholder)
  row["s"] = "s s spry_f32 real32 real(real32)    real(real32)"
  row["d"] = "d d spry_f64 real64 real(real64)    real(real64)"
  row["c"] = "c s spry_c32 real32 complex(real32) real(real32)"
  row["z"] = "z d spry_c64 real64 complex(real64) real(real64)"
  row["i"] = "i i spry_i32 int32  integer(int32)  integer(int32)"
  row["l"] = "l l spry_i64 int64  integer(int64)  integer(int64)"
  row["b"] = "b - -        -      logical         -"
  row["t"] = "t - -        -      character(*)    -"
}

$1 == "!@" && $2 == "include" {
  path = FILENAME
  sub(/[^\/]*$/, $3, path)
  for (count = 0; (getline <path) > 0;) take(path, ++count)
  if (count == 0) fail(take(FILENAME, FNR), "there is no file " path)
  next
}
{ take(FILENAME, FNR) }

END {
  if (failed) exit 1
  if (depth > 0) fail(opened[depth], "this directive has no end")
  expand(1, lines, "", "")
}

function take(path, count,    word) {
  source[++lines] = $0
  file[lines] = path
  number[lines] = count
  if ($1 != "!@" || $2 == "include") return lines
  if ($2 == "for" || $2 == "if") {
    opened[++depth] = lines
    for (word = 3; word <= NF && $2 == "for" && $4 != "in"; word++)
      if (!($word in row) && $word !~ /^int(32|64)$/) fail(lines, "there is no kind " $word)
  } else if ($2 == "else" && depth > 0) middle[opened[depth]] = lines
  else if ($2 == "end" && depth > 0) end[opened[depth--]] = lines
  else fail(lines, "this directive is unknown, or out of place")
}

function fail(line, cause) {
  print file[line] ":" number[line] ": " cause >"/dev/stderr"
  exit failed = 1
}

# `words` lists a placeholder and its replacement for each loop that is not over kinds of value.
function expand(line, last, kind, words) {
  for (; line <= last; line++) {
    if (!(line in end)) write(line, kind, words)
    else {
      follow(line, kind, words)
      line = end[line]
    }
  }
}

function follow(line, kind, words,    field, count, is_named, i, applies, turn) {
  count = split(source[line], field)
  is_named = field[4] == "in"
  turn = line in middle ? middle[line] : end[line]
  for (i = is_named ? 5 : 3; i <= count; i++) {
    if (field[2] == "if") applies += index(" " kind words " ", " " field[i] " ")
    else if (!is_named && field[i] in row) expand(line + 1, turn - 1, field[i], words)
    else expand(line + 1, turn - 1, kind, words " " (is_named ? field[3] : "II") " " field[i])
  }
  if (field[2] == "for") return
  if (applies) expand(line + 1, turn - 1, kind, words)
  else expand(turn + 1, end[line] - 1, kind, words)
}

# Line markers make the compiler's messages point into the source.
function write(line, kind, words,    text, replacement, i, name) {
  if (line != following || file[line] != file[line - 1]) print "# " number[line] " \"" file[line] "\""
  following = line + 1
  text = source[line]
  if (kind != "" && split(row[kind], replacement))
    for (i = 1; i <= columns; i++) gsub(placeholder[i], replacement[i], text)
  for (i = split(words, replacement); i > 0; i -= 2) gsub(replacement[i - 1], replacement[i], text)
  gsub(/[(]DIMS_0[)]/, "", text)
  gsub(/DIMS_1/, ":", text)
  gsub(/DIMS_2/, ":, :", text)
  name = file[line]
  sub(/.*\//, "", name)
  gsub(/HERE/, "\"" name ":" number[line] (kind == "" ? "" : " " kind) "\"", text)
  print text
}
