/* A hierarchy's summary and its table of levels. */
#include "precond/amg/hierarchy.h"

#include <stdio.h>

static void write_table(spry_hierarchy *h, double bytes) {
  char *end = h->report.table + sizeof h->report.table, *at = h->report.table;
  at += snprintf(at, (size_t)(end - at), "%5s %12s %14s %8s %12s%s\n", "level", "rows", "entries",
                 "a row", "memory, MB", h->comm ? "  ranks" : "");
  for (const spry_amg_level *l = h->levels; l < h->levels + h->count; l++) {
    const spry_level *r = &l->report;
    at += snprintf(at, (size_t)(end - at), "%5d %12" PRId64 " %14" PRId64 " %8.1f %12.2f",
                   (int)(l - h->levels), r->rows, r->entries,
                   (double)r->entries / fmax(1, (double)r->rows), (double)r->bytes / 1e6);
    if (h->comm) at += snprintf(at, (size_t)(end - at), " %6" PRId64, r->ranks);
    const bool is_plain = l->restriction && !l->galerkin.smooths_P;
    at += snprintf(at, (size_t)(end - at), "%s\n",
                   l->is_solved      ? "  solved"
                   : !l->restriction ? "  only smoothed"
                   : is_plain        ? "  plain transfers"
                                     : "");
  }
  snprintf(at, (size_t)(end - at), "operator complexity %.2f, and %.2f MB beside the matrix\n",
           h->complexity, bytes / 1e6);
}

spry_status spry_report_hierarchy(spry_hierarchy *h) {
  double entries = 0, bytes = 0;
  for (spry_amg_level *l = h->levels; l < h->levels + h->count; l++) {
    const spry_sparse *own = &l->rows.local->shape;
    spry_scalar sums[] = {spry_complex(own->rows, own->nnz),
                          spry_complex((double)l->report.bytes, own->rows > 0)};
    SPRY_TRY(spry_allreduce_sum(h->comm, sums, 2));
    l->report = (spry_level){(int64_t)sums[0].re, (int64_t)sums[0].im, (int64_t)sums[1].re,
                             .ranks = (int64_t)sums[1].im};
    h->report.each[l - h->levels] = l->report;
    entries += sums[0].im, bytes += sums[1].re;
  }
  h->complexity = entries / fmax(1, (double)h->levels->report.entries);
  h->report.count = h->count;
  write_table(h, bytes);
  return SPRY_OK;
}

void spry_summarise_hierarchy(const spry_hierarchy *h, spry_precond *M) {
  char coarse[64] = "", nodes[64] = "";
  spry_options inner;
  M->levels = &h->report;
  if (h->coarse.precond && spry_child_options(&M->options, SPRY_CHILD_coarse, &inner))
    snprintf(coarse, sizeof coarse, ", coarse solver %s%s%s",
             inner.method ? spry_method_name(&inner) : "", inner.method ? " with " : "",
             spry_precond_of(h->coarse.precond)->name);
  if (h->nodes.size > 1)
    snprintf(nodes, sizeof nodes, ", %d unknowns a node%s%s", h->nodes.size,
             h->nodes.is_by_component ? " by component" : "",
             h->has_found_rotations ? ", rotations found" : "");
  snprintf(M->summary, sizeof M->summary,
           "amg (%d level%s, complexity %.2f, %c cycle, %s%s%s%s%s%s)", h->count,
           h->count > 1 ? "s" : "", h->complexity, M->options.cycle == SPRY_W_CYCLE ? 'W' : 'V',
           h->uses_l1 ? "l1-jacobi" : "chebyshev", spry_is_rounded(h) ? ", single precision" : "",
           coarse, nodes, h->is_stretched ? ", stretched elements" : "",
           h->ignores_modes ? ", without the coordinates, which fit no numbering" : "");
}
