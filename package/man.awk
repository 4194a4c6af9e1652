# Writes the man page. The first file is the output of `spry --help`, and the second is a template,
# in which a line @NAME@ stands for that part of the help.
function roff(text) {
  sub(/^ +/, "", text)
  gsub(/\\/, "\\e", text)
  gsub(/-/, "\\-", text)
  return text ~ /^[.']/ ? "\\&" text : text
}

function add(text) { parts[part] = parts[part] text "\n" }

FNR == NR {
  if (FNR == 1) {
    part = "PURPOSE"
    add(roff($0))
  } else if (/^  spry /) {
    part = "COMMANDS"
    add(".HP\n\\fB" roff($1 " " $2) "\\fR")
    $1 = $2 = ""
    if (/[^ ]/) add(roff($0))
    in_usage = 1
  } else if (in_usage && !/^ +\[/) {
    add(".IP\n" roff($0))
    in_usage = 0
  } else if (/^  -/) {
    part = "OPTIONS"
    add(".TP\n\\fB" roff($1) "\\fR")
    sub(/^ +[^ ]+/, "")
    add(roff($0))
  } else if (!NF) {
    starts_paragraph = 1
  } else if (/^ /) {
    add((part == "OPTIONS" ? ".br\n" : "") roff($0))
  } else {
    if (starts_paragraph || part == "OPTIONS") {
      part = /^Exit status/ ? "STATUS" : /:$/ ? "OPTIONS" : part
      add(".PP")
    }
    add(roff($0))
    starts_paragraph = 0
  }
  next
}

/^@[A-Z]+@$/ {
  gsub(/@/, "")
  if (!($0 in parts)) {
    print "man.awk: the help has no part " $0 >"/dev/stderr"
    exit 1
  }
  printf "%s", parts[$0]
  next
}

{
  sub(/@VERSION@/, version)
  print
}
