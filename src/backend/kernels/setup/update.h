/* New values for stored entries. They are dealt into buckets by their slots, and one worker takes
 * each bucket in the order given: so repeats need no atomics, and their sums are reproducible. */
#pragma once

#include "backend/kernels/setup/common.h"
#include "backend/kernels/update.h"

/* What has no slot goes in one more bucket. */
SETUP_KERNEL(locate_pair, MATRICES(A), ARRAYS(rows, columns, slots, buckets),
             FIELDS(int64_t base, bucket_count)) {
  const int32_t slot =
      spry_slot_named(&p->A, p->rows.type, p->base, p->rows.data, p->columns.data, w.i);
  indices(p->slots)[w.i] = slot;
  indices(p->buckets)[w.i] = (int32_t)(slot < 0 ? p->bucket_count : slot % p->bucket_count);
}

SETUP_KERNEL(update_bucket, MATRICES(C), ARRAYS(values, slots, offsets, order), FIELDS(bool adds)) {
  for (int32_t n = indices(p->offsets)[w.i]; n < indices(p->offsets)[w.i + 1]; n++) {
    const int32_t k = indices(p->order)[n];
    spry_update_slot(&p->C, indices(p->slots)[k], p->adds, spry_load(p->C.type, p->values.data, k));
  }
}
