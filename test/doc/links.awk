# Prints each relative link in the given Markdown pages that leads to no file, or to no heading.
# Run it from the top of the sources, on every page.
/^ *```/ { is_fenced = !is_fenced }
is_fenced { next }

# As GitHub makes them.
/^#+ / {
  anchor = tolower($0)
  gsub(/^#+ |[^a-z0-9_ -]/, "", anchor)
  gsub(/ /, "-", anchor)
  is_heading[FILENAME "#" anchor]
}

{
  folder = FILENAME
  sub(/[^\/]*$/, "", folder)
  for (rest = $0; match(rest, /\]\([^)]+\)/); rest = substr(rest, RSTART + RLENGTH)) {
    link = substr(rest, RSTART + 2, RLENGTH - 3)
    if (link ~ /^[a-z]+:/) continue
    target = (link ~ /^#/ ? FILENAME : folder) link
    sub(/^[^\/]+\/\.\.\//, "", target)
    source_of[target] = FILENAME ":" FNR
  }
}

END {
  for (target in source_of)
    if (target ~ /#/ ? !(target in is_heading) : system("test -e '" target "'"))
      print source_of[target] ": there is no " target
}
