/* All set-up kernels, for the backends. */
#pragma once

#include "backend/kernels/setup/aggregates.h"
#include "backend/kernels/setup/algebra.h"
#include "backend/kernels/setup/assembly.h"
#include "backend/kernels/setup/components.h"
#include "backend/kernels/setup/copies.h"
#include "backend/kernels/setup/dense.h"
#include "backend/kernels/setup/fields.h"
#include "backend/kernels/setup/inverses.h"
#include "backend/kernels/setup/layout.h"
#include "backend/kernels/setup/nodes.h"
#include "backend/kernels/setup/prolongation.h"
#include "backend/kernels/setup/reordered.h"
#include "backend/kernels/setup/residual.h"
#include "backend/kernels/setup/rotations.h"
#include "backend/kernels/setup/search.h"
#include "backend/kernels/setup/select.h"
#include "backend/kernels/setup/split.h"
#include "backend/kernels/setup/strength.h"
#include "backend/kernels/setup/survey.h"
#include "backend/kernels/setup/truncation.h"
#include "backend/kernels/setup/update.h"

#include <stddef.h>

#define SPRY_SETUP_MEMBER(name, share) spry_##name##_args name;
typedef union {
  SPRY_SETUP_KERNELS(SPRY_SETUP_MEMBER)
} spry_any_setup;

/* What is known of a kernel at run time. Its arguments start with so many matrices and arrays. */
typedef struct {
  const char *name;
  size_t bytes;
  int matrices, arrays;
} spry_setup_info;

static inline spry_setup_info spry_setup_info_of(spry_setup_id id) {
#define SPRY_SETUP_INFO(name, share) \
  {#name, sizeof(spry_##name##_args), name##_matrix_count, name##_array_count},
  static const spry_setup_info infos[] = {SPRY_SETUP_KERNELS(SPRY_SETUP_INFO)};
  return infos[id];
}
