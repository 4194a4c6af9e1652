# Writes each fenced block of the given Markdown pages to a file in the current folder.
#
#   sh           NUMBER-PAGE.sh, so that the names sort in the order of reading
#   output       the name of the latest sh block, with .expected added
#   KIND NAME    NAME
#   c, cuda, fortran    fragments/PAGE-HEADING.KIND
FNR == 1 {
  page = FILENAME
  gsub(/.*\/|\.md$/, "", page)
}

/^```/ && !is_fenced {
  is_fenced = 1
  kind = substr($1, 4)
  if (NF > 1) file = $2
  else if (kind == "sh") file = script = sprintf("%03d-%s.sh", ++scripts, page)
  else if (kind == "output") file = script ".expected"
  else if (kind ~ /^(c|cuda|fortran)$/) file = "fragments/" page heading "." kind
  else file = "/dev/null"
  next
}
/^```/ { is_fenced = 0; next }
is_fenced { print >file; next }

/^# / { heading = "" }
/^##+ / {
  heading = tolower($0)
  gsub(/[^a-z0-9]+/, "-", heading)
}
