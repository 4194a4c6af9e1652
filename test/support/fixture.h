/* Vectors and matrices in the current variant, and reference arithmetic in higher precision that
 * shares no code with the library. */
#pragma once

#include "harness.h"

typedef long double _Complex number;

#define NUMBERS(...) \
  (int64_t)(sizeof((number[]){__VA_ARGS__}) / sizeof(number)), (number[]) { __VA_ARGS__ }

bool is_complex(void);
double epsilon(void); /* 0 for integers */
/* NaN, or the nearest that an integer has to it. */
number junk(void);

/* Seeded anew for each test, and by seed(). A value is one that the variant's type holds exactly.
 */
int64_t random_below(int64_t limit);
int64_t *shuffled(int64_t n); /* 0 to n - 1 */
number random_value(void);
number *random_values(int64_t count);

void *typed_array(int64_t count, const number *values);
number element(const void *array, int64_t i);

/* Read and write through a pointer of either side, without touching any counter. */
void peek(spry_side side, const void *source, int64_t count, number *values);
void poke(spry_side side, int64_t count, const number *values, void *target);

spry_vec *vec(int64_t size, const number *values);
spry_vec *constant(int64_t size, number value);
spry_vec *index_vector(spry_type type, int64_t count, const int64_t *values);
number *contents(spry_vec *x);
#define VEC(...) vec(NUMBERS(__VA_ARGS__))

/* Each element must be within `tolerance` of its value, so NaN never passes. */
void expect_at(const char *file, int line, spry_vec *x, double tolerance, int64_t size,
               const number *values);
#define EXPECT_NEAR(x, tolerance, ...) expect_at(__FILE__, __LINE__, x, tolerance, __VA_ARGS__)
#define EXPECT(x, ...) EXPECT_NEAR(x, 0, NUMBERS(__VA_ARGS__))

/* A list of entries, from 0, which the references work on. */
typedef struct {
  int64_t rows, cols, count, capacity;
  int64_t *row, *col;
  number *value;
} entries;

entries no_entries(int64_t rows, int64_t cols, int64_t capacity);
void add_entry(entries *list, int64_t i, int64_t j, number value);
entries dense_entries(int64_t rows, int64_t count, const number *values); /* leaves zeros out */
entries tridiagonal(int64_t n, number below, number on, number above);
entries second_difference(int64_t n);
/* In row order, with empty rows, nearly full rows and stored zeros. */
entries random_entries(int64_t rows, int64_t cols, int percent);
entries entries_after(spry_op op, entries list);
entries merged(entries list, spry_repeats repeats); /* in row order, with no repeats */

/* Row i has up to length(i) entries; the k-th is in column(i, k), if that is inside the matrix. */
typedef struct {
  int64_t rows, cols;
  int64_t (*length)(int64_t i);
  int64_t (*column)(int64_t i, int64_t k);
} row_pattern;

entries entries_on(const row_pattern *p); /* with random values */

/* Replaces `ctx` by one for each layout, where there are layouts, and else goes round once. */
bool next_layout(const char **name);
#define FOR_EACH_GPU_LAYOUT(name) for (const char *name = NULL; next_layout(&name);)
bool has_layouts(void);

spry_mat *mat(entries list);
spry_mat *read_mat(const char *source);
/* The matrix's entries in row order, through spry_mat_pattern. */
entries entries_of(spry_mat *A);
void expect_entries(spry_mat *A, double tolerance, entries wanted); /* in row order */
#define MAT(rows, ...) mat(dense_entries(rows, NUMBERS(__VA_ARGS__)))
spry_mat *small_sample(void); /* (1 0 2; 0 0 0; 3 4 5) */

number *reference_product(entries list, const number *x);
long double reference_norm(int64_t size, const number *x);

/* spry_spmv or its complex twin, whichever the scalars need. */
spry_status spmv(number alpha, spry_mat *A, spry_vec *x, number beta, spry_vec *y);
spry_vec *product(spry_mat *A, spry_vec *x);
spry_status apply_matrix(void *A, spry_op op, spry_vec *x, spry_vec *y); /* as a callback */

/* A path that is removed with the test's objects; with text, the file is made too. */
const char *temporary_file(const char *suffix, const char *text);
