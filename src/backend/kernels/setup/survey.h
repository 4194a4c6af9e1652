/* What a sample of the finest level's rows shows of a matrix. It is in CSR, with the ghosts'
 * columns last. */
#pragma once

#include "backend/kernels/setup/nodes.h"
#include "backend/kernels/setup/strength.h"
#include "core/random.h"

/* A row from the k-th of so many equal stretches, so that no grid's period can mislead. */
ON_THIS_SIDE int32_t sampled_row(const spry_sparse *A, int64_t k, int64_t samples) {
  const int64_t first = k * A->rows / samples, end = (k + 1) * A->rows / samples;
  return (int32_t)(first + (int64_t)((double)(end - first) * spry_random(0, (uint64_t)k)));
}

/* A survey asks whether a row is that of a stretched element, and whether it fits each way of
 * numbering nodes of 2 unknowns or more. */
enum {
  SPRY_SURVEYED_ROWS = 256,
  SPRY_LARGEST_NODE = 6,
  SPRY_QUESTIONS = 2 * SPRY_LARGEST_NODE - 1
};
enum { SPRY_IS_STRETCHED };

SPRY_SHARED spry_nodes spry_nodes_in_question(int question, int64_t rows) {
  const int32_t size = (question + 3) / 2;
  const spry_nodes nodes = {rows / size, size, question % 2 == 0};
  return nodes;
}

/* The items are the questions for each sampled row, and each has a bit of `answers`. A column's
 * global number is `first` more than its own, unless it is among the last, which `numbers` lists.
 */
SETUP_ARGUMENTS(survey_row, MATRICES(A), ARRAYS(numbers, answers), FIELDS(int64_t first, all_rows));

ON_THIS_SIDE int64_t number_of(const spry_survey_row_args *p, int32_t j) {
  const int64_t listed = j - (p->A.cols - p->numbers.count);
  return listed < 0 ? p->first + j : (int64_t)reals(p->numbers)[listed];
}

/* The mass matrix along an element's long sides gives large positive links. In a flat element two
 * negative ones then carry the whole diagonal, and in a needle a positive one is the largest. */
ON_THIS_SIDE bool looks_stretched(const spry_sparse *A, int32_t i) {
  const spry_scalar diagonal = diagonal_entry(A, i);
  double positive = 0, most_positive = 0, negative = 0, first = 0, second = 0;
  for (int32_t slot = A->offsets[i]; slot < A->offsets[i + 1]; slot++) {
    const double link = A->columns[slot] == i ? 0 : quotient(value_at(A, slot), diagonal).re;
    positive += fmax(link, 0.0), negative += fmax(-link, 0.0);
    most_positive = fmax(most_positive, link);
    second = fmax(second, fmin(first, -link)), first = fmax(first, -link);
  }
  return positive > 0.3 && negative > positive &&
         (fabs(first + second - 1) < 0.07 || most_positive > 1.5 * first);
}

/* A translation strains nothing, so a row's entries for each other component cancel. */
ON_THIS_SIDE bool couples_components(const spry_survey_row_args *p, spry_nodes nodes, int32_t i) {
  for (int32_t c = 0; c < nodes.size; c++) {
    spry_scalar sum = spry_real(0);
    double sizes = 0;
    if (c == spry_component_of(nodes, number_of(p, i))) continue;
    for (int32_t slot = p->A.offsets[i]; slot < p->A.offsets[i + 1]; slot++)
      if (spry_component_of(nodes, number_of(p, p->A.columns[slot])) == c)
        sum = spry_plus(sum, value_at(&p->A, slot)), sizes += taxicab(value_at(&p->A, slot));
    if (!(100 * taxicab(sum) < sizes)) return false;
  }
  return true;
}

/* The last node that a row reaches, or with the sign -1 the negative of the first. */
ON_THIS_SIDE int64_t furthest_node(const spry_survey_row_args *p, spry_nodes nodes, int32_t i,
                                   int sign) {
  int64_t furthest = INT64_MIN;
  for (int32_t slot = p->A.offsets[i]; slot < p->A.offsets[i + 1]; slot++) {
    const int64_t node = sign * spry_node_of(nodes, number_of(p, p->A.columns[slot]));
    if (node > furthest) furthest = node;
  }
  return furthest;
}

/* Entries also cancel on a stretched grid, but there the next row reaches other nodes. */
ON_THIS_SIDE bool is_like_its_sibling(const spry_survey_row_args *p, spry_nodes nodes, int32_t i) {
  const int32_t j = spry_component_of(nodes, number_of(p, i)) > 0 ? i - 1 : i + 1;
  if (j < 0 || j >= p->A.rows ||
      spry_node_of(nodes, number_of(p, j)) != spry_node_of(nodes, number_of(p, i)))
    return true;
  return furthest_node(p, nodes, i, 1) == furthest_node(p, nodes, j, 1) &&
         furthest_node(p, nodes, i, -1) == furthest_node(p, nodes, j, -1);
}

SETUP_KERNEL_ON(survey_row, survey_row) {
  enum { LONGEST_ROW = 2048 }; /* of a mesh */
  const int question = (int)(w.i / SPRY_SURVEYED_ROWS);
  const int32_t i = sampled_row(&p->A, w.i % SPRY_SURVEYED_ROWS, SPRY_SURVEYED_ROWS);
  const spry_nodes nodes = spry_nodes_in_question(question, p->all_rows);
  if (p->A.offsets[i + 1] - p->A.offsets[i] > LONGEST_ROW || p->all_rows % nodes.size) return;
  if (question == SPRY_IS_STRETCHED
          ? looks_stretched(&p->A, i)
          : couples_components(p, nodes, i) && is_like_its_sibling(p, nodes, i))
    set_bit((uint32_t *)p->answers.data + w.i / 32, (int)(w.i % 32));
}

/* For each sampled row, `links` has two masks: which of its first 32 entries are plainly strong,
 * and which plainly weak. Given `changes`, it only tells whether one has become the other. */
SETUP_KERNEL(class_links, MATRICES(A), ARRAYS(links, changes)) {
  const int32_t i = sampled_row(&p->A, w.i, p->links.count / 2), first = p->A.offsets[i];
  const int32_t length = p->A.offsets[i + 1] - first;
  double diagonal = 0, outside = 0, largest = 0;
  for (int32_t slot = first; slot < first + length; slot++) {
    const double size = magnitude(value_at(&p->A, slot));
    if (p->A.columns[slot] == i)
      diagonal = size;
    else
      outside += size, largest = fmax(largest, size);
  }
  uint32_t strong = 0, weak = 0, *known = (uint32_t *)p->links.data + 2 * w.i;
  for (int32_t k = 0; k < length && k < 32; k++) {
    const double size = magnitude(value_at(&p->A, first + k));
    if (p->A.columns[first + k] == i) continue;
    strong |= (uint32_t)(size > 0.3 * largest && outside > 3 * SPRY_NEGLIGIBLE * diagonal) << k;
    weak |= (uint32_t)(size < 0.03 * largest || outside < SPRY_NEGLIGIBLE * diagonal) << k;
  }
  if (p->changes.data)
    indices(p->changes)[w.i] = (known[0] & weak) || (known[1] & strong);
  else
    known[0] = strong, known[1] = weak;
}
