# Turns the preprocessed C headers into two modules: spry_constants, with the enumerators, and
# spry_c, with an interface for each function and a type raw_NAME for each struct spry_NAME.
#
# A function spry_NAME that makes a handle also gets a maker, NAME, which has no argument for it.
# Its result is an `outcome`: the status, the handle, and the handle's destructor.
BEGIN {
  RS = ";"
  fortran["int"] = "integer(c_int)"
  fortran["int32_t"] = "integer(c_int32_t)"
  fortran["int64_t"] = "integer(c_int64_t)"
  fortran["double"] = "real(c_double)"
  fortran["char"] = "character(kind=c_char)"
  fortran["spry_c64"] = "complex(c_double_complex)"
  fortran["spry_ticket"] = fortran["int64_t"]

  # These pointers may be null or lead to the device, so they are passed as addresses.
  addresses = " row_offsets col_indices skipped right_hand_sides guesses solutions modes " \
              "fields vectors "
}

{
  gsub(/[ \t\n]+/, " ")
  is_function = sub(/__attribute__\(\(visibility\("default"\)\)\)/, "")
  gsub(/^ +| +$/, "")
}

is_function { write_function(); next }
/^typedef enum .* spry_[a-z_]+$/ { write_enum(); next }
/^typedef [a-z_]+ spry_[a-z_]+\(/ { sub(/\(.*/, ""); is_callback[$NF]; next }
sub(/^typedef struct [{] /, "") { fields = "" }
/^[}] spry_/ { write_struct($2); next }
{ fields = fields ";" $0 }

END {
  if (failed) exit 1
  print "module spry_constants\n  implicit none\n" enums "end module spry_constants\n"
  print "module spry_c\n  use, intrinsic :: iso_c_binding\n  implicit none\n" structs
  print "  interface\n" functions "  end interface"
  print "  type :: outcome\n    integer(c_int) :: status = 0\n    type(c_ptr) :: handle = c_null_ptr"
  print "    procedure(spry_vec_destroy), pointer, nopass :: destroy => null()\n  end type outcome"
  print "contains\n" makers "end module spry_c"
}

# Sets `base`, `is_const`, `stars`, `name`, `extent` and `is_array` from one declaration. An output
# is an array if its header declares it with [].
function parse(declaration,    words) {
  is_const = declaration ~ /^ ?const /
  extent = match(declaration, /\[[0-9]+\]/) ? "(" substr(declaration, RSTART + 1, RLENGTH - 2) ")" : ""
  is_array = declaration ~ /\[\]/
  stars = gsub(/\*/, " ", declaration) + is_array
  gsub(/(^| )const |\[.*/, " ", declaration)
  split(declaration, words, " ")
  base = words[1]
  name = tolower(words[2])
}

function type_of(base) {
  if (base in fortran) return fortran[base]
  print "bindings.awk: add the Fortran type of " base ", for " $0 >"/dev/stderr"
  exit failed = 1
}

function write_enum(    items, count, i) {
  fortran[$NF] = fortran["int"]
  gsub(/.*[{] | [}].*/, "")
  enums = enums "  enum, bind(c)\n"
  count = split(tolower($0), items, / ?, ?/)
  for (i = 1; i <= count; i++) enums = enums "    enumerator :: " items[i] "\n"
  enums = enums "  end enum\n"
}

function write_struct(c_name,    raw, lines, count, i, items, several, j, first) {
  raw = "raw_" substr(c_name, length("spry_") + 1)
  structs = structs "  type, bind(c) :: " raw "\n"
  count = split(fields, lines, ";")
  for (i = 2; i <= count; i++) {
    several = split(lines[i], items, ",")
    for (j = 1; j <= several; j++) {
      parse((j > 1 ? base " " : "") items[j])
      structs = structs "    " (stars ? "type(c_ptr)" : type_of(base)) " :: " name extent zero() "\n"
    }
  }
  structs = structs "  end type " raw "\n"
  fortran[c_name] = "type(" raw ")"
}

function zero() {
  if (stars) return " = c_null_ptr"
  return base == "char" ? " = c_null_char" : fortran[base] ~ /^type/ ? "" : " = 0"
}

function dummy() {
  if (base in is_callback) return "type(c_funptr), value :: " name
  if (stars == 0) return type_of(base) ", value :: " name
  if (stars == 2) return "type(c_ptr), intent(" (is_const_list ? "in" : "out") ") :: " name \
                         (is_const_list ? "(*)" : "")
  if (!(base in fortran) || index(addresses, " " name " ")) return "type(c_ptr), value :: " name
  if (!is_const && is_array) return fortran[base] ", intent(inout) :: " name "(*)"
  if (!is_const) return fortran[base] ", intent(out) :: " name
  return fortran[base] ", intent(in) :: " name (fortran[base] ~ /^(type|complex)/ ? "" : "(*)")
}

function write_function(    parts, count, i, names, dummies, taken, unit, prefix, made, object) {
  count = split($0, parts, /[(,)]/) - 1
  for (i = 2; i <= count && parts[i] != "void"; i++) {
    parse(parts[i])
    if (name == "" || name in taken) name = name "_" i
    sub(/^_/, "argument_", name)
    taken[name]
    is_const_list = parts[i] ~ /\*const \*/
    names = names (i > 2 ? ", &\n        " : "") name
    dummies = dummies "      " dummy() "\n"
    if (stars == 2 && base ~ /^spry_[a-z]+$/) { made = name; object = base }
  }
  parse(parts[1])
  unit = base == "void" && !stars ? "subroutine" : "function"
  # One that only looks up a string may give the length of a Fortran function's result.
  if (base == "char" && is_const) prefix = "pure "
  if (unit == "function")
    dummies = dummies "      " (stars ? "type(c_ptr)" : type_of(base)) " :: " name "\n"
  functions = functions "    " prefix unit " " name "(" names ") bind(c)\n      import\n" dummies \
              "    end " unit " " name "\n"
  if (made != "" && name !~ /_mpi_/) write_maker(names, dummies, made, object) # MPI is not linked
}

function write_maker(names, dummies, made, object,    maker, others) {
  maker = substr(name, length("spry_") + 1)
  others = names
  sub(", &\n +" made "$", "", others) || sub(", &\n +" made ",", ",", others)
  sub("[^\n]* :: " name "\n", "      type(outcome) :: made\n", dummies)
  sub("[^\n]* :: " made "\n", "      type(c_ptr) :: " made "\n", dummies)
  makers = makers "  function " maker "(" others ") result(made)\n" dummies \
           "    made%status = " name "(" names ")\n    made%handle = " made "\n" \
           "    made%destroy => " object "_destroy\n  end function " maker "\n"
}
