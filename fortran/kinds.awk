# Writes a Fortran source out for each kind. Every source goes through this on its way to the
# compiler, and is itself valid Fortran to a linter. These comments, which nest, direct it:
#
#   !@ for s d c z i l    the lines up to "!@ end", for each of these kinds of value
#   !@ for int32 int64    the same for each kind of index, which replaces II
#   !@ for NAME in a b    the same for each of these words, which replaces NAME
#   !@ for A:B in a:b c:d the same for several placeholders at once
#   !@ & e:f              more words for the directive above
#   !@ if c z             the lines up to "!@ else" or "!@ end", for these kinds or words only
#   !@ include FILE       the lines of that file, whose path starts at this one's folder
#   !@ interface NAME a_* a generic name for the module's procedures that match any such pattern
#   !@ generic NAME a_*   the same within a type, of which they become private bindings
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
  for (i = 1; i <= written; i++) print text[i] ~ /^ *!@/ ? gathered(i) : text[i]
}

function take(path, count,    word) {
  if ($1 == "!@" && $2 == "&") return source[lines] = source[lines] substr($0, index($0, "&") + 1)
  source[++lines] = $0
  file[lines] = path
  number[lines] = count
  if ($1 != "!@" || $2 ~ /^(include|interface|generic)$/) return lines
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

function follow(line, kind, words,    field, count, is_named, names, i, applies, turn) {
  count = split(filled(line, kind, words), field)
  is_named = field[4] == "in"
  names = is_named ? field[3] : "II"
  turn = line in middle ? middle[line] : end[line]
  for (i = is_named ? 5 : 3; i <= count; i++) {
    if (field[2] == "if") applies += index(" " kind words " ", " " field[i] " ")
    else if (!is_named && field[i] in row) expand(line + 1, turn - 1, field[i], words)
    else expand(line + 1, turn - 1, kind, words paired(line, names, field[i]))
  }
  if (field[2] == "for") return
  if (applies) expand(line + 1, turn - 1, kind, words)
  else expand(turn + 1, end[line] - 1, kind, words)
}

function paired(line, names, values,    name, value, count, i, pairs) {
  count = split(names, name, ":")
  if (split(values, value, ":") != count) fail(line, values " does not fit " names)
  for (i = 1; i <= count; i++) pairs = pairs " " name[i] " " value[i]
  return pairs
}

function filled(line, kind, words,    result, replacement, i, name) {
  result = source[line]
  if (kind != "" && split(row[kind], replacement))
    for (i = 1; i <= columns; i++) gsub(placeholder[i], replacement[i], result)
  for (i = split(words, replacement); i > 0; i -= 2) gsub(replacement[i - 1], replacement[i], result)
  gsub(/[(]DIMS_0[)]/, "", result)
  gsub(/DIMS_1/, ":", result)
  gsub(/DIMS_2/, ":, :", result)
  name = file[line]
  sub(/.*\//, "", name)
  gsub(/HERE/, "\"" name ":" number[line] (kind == "" ? "" : " " kind) "\"", result)
  return result
}

# Line markers make the compiler's messages point into the source.
function write(line, kind, words,    field, count) {
  if (line != following || file[line] != file[line - 1] || number[line] != number[line - 1] + 1)
    text[++written] = "# " number[line] " \"" file[line] "\""
  text[++written] = filled(line, kind, words)
  origin[written] = line
  following = text[written] ~ /^ *!@/ ? 0 : line + 1
  count = split(text[written], field)
  if (text[written] ~ /^(  )?end (subroutine|function) / && !is_listed[field[count]]++)
    procedure[++procedures] = field[count]
}

function gathered(at,    field, count, i, pattern, result) {
  count = split(text[at], field)
  for (i = 4; i <= count; i++) pattern = pattern (i > 4 ? "|" : "") field[i]
  gsub(/[*]/, ".*", pattern)
  for (i = 1; i <= procedures; i++) {
    if (procedure[i] !~ "^(" pattern ")$") continue
    if (field[2] == "interface") result = result "\nmodule procedure " procedure[i]
    else result = result "\nprocedure, private :: " procedure[i] "\ngeneric :: " field[3] " => " procedure[i]
  }
  if (result == "") fail(origin[at], "no procedure matches " pattern)
  return field[2] == "interface" ? "interface " field[3] result "\nend interface" : result
}
