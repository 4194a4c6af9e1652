/* What the harnesses share. A broken promise aborts, and libFuzzer keeps the input. */
#pragma once

#include <spry.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each harness defines this. The text has a zero after its `size` bytes, and may hold others. */
void fuzz(const char *text, size_t size);

extern spry_context *ctx;

_Noreturn void broken(const char *file, int line, const char *promise);
#define CHECK(promise) ((promise) ? (void)0 : broken(__FILE__, __LINE__, #promise))
#define OK(call) CHECK((call) == SPRY_OK)

/* Whether the call went well. If not, it must have blamed the input, or the memory, and said why.
 */
bool accepted(spry_status status, const char *call);

/* The input's size picks the type, so that a seed is an ordinary file. */
static inline spry_type type_for(size_t size) { return (spry_type)(size % (SPRY_I32 + 1)); }

/* files.c */

/* Reads the text as a matrix and as a block. */
void check_file(const char *text, size_t size);

/* A CSR matrix must be sound, and come back the same from each kind of file. */
void check_matrix(spry_mat *A);
