/* Tells whether a PETSc file's values of 8 or 16 bytes are wide or pairs: real numbers, or complex
 * ones of half the precision. Any bits fit both, so this compares the two descriptions' lengths.
 *
 * A value's high half is a real part, or the top of a wide number, whose exponent has 3 or 4 more
 * bits. The wrong reading gives round numbers far exponents or more digits. The low half is an
 * imaginary part, or the wide number's further digits, which give it a random exponent.
 *
 * Lengths are in bits. The weights favour the common builds, and test/io/petsc.c holds them to it.
 */
#include "io/petsc.h"

#include <float.h>
#include <limits.h>
#include <stdlib.h>

enum { MOST_SAMPLES = 64, MOST_VISITS = 1 << 16 };

/* The bits of a value's halves, each at the top of its word and without its sign. */
typedef struct {
  uint64_t high, low;
  double wide; /* the size of the whole, as one number */
} halves;

/* Nonzero values with distinct high halves, since a repeat tells nothing new. */
typedef struct {
  halves values[MOST_SAMPLES];
  int count;
} sample;

static halves halves_at(const unsigned char *at, int bytes) {
  const double wide = fabs(spry_petsc_real(at, bytes));
  if (bytes == 16)
    return (halves){spry_big_endian_64(at) << 1, spry_big_endian_64(at + 8) << 1, wide};
  return (halves){(uint64_t)spry_big_endian_32(at) << 33,
                  (uint64_t)spry_big_endian_32(at + 4) << 33, wide};
}

static void add(sample *s, halves value) {
  int k = 0;
  while (k < s->count &&
         (s->values[k].high != value.high || (value.high == 0 && s->values[k].low != value.low)))
    k++;
  if (k == s->count || s->values[k].low == 0) s->values[k] = value;
  s->count += k == s->count;
}

/* Strides, so that the first values to be visited come from all over the object. */
static void add_from(sample *s, const spry_petsc_file *f, const spry_petsc_object *o) {
  const unsigned char *values = (const unsigned char *)f->bytes.data + o->values;
  const int64_t stride = o->entries / MOST_SAMPLES | 1;
  for (int64_t first = 0, visits = 0; first < stride && visits < MOST_VISITS; first++)
    for (int64_t k = first; k < o->entries; k += stride) {
      if (s->count == MOST_SAMPLES) return;
      const halves value = halves_at(values + k * f->value_bytes, f->value_bytes);
      if (value.high != 0 || value.low != 0) add(s, value), visits++;
    }
}

/* A half, read with some number of bits for the exponent. */
typedef struct {
  int exponent;
  int digits, room; /* the fraction's bits up to its last one, and all of them */
  bool is_normal;   /* and within double's range */
  double size;
} number;

static number decode(uint64_t bits, int bytes, int exponent_bits) {
  const int field = (int)(bits >> (64 - exponent_bits)), most = (1 << exponent_bits) - 1;
  const uint64_t fraction = bits << exponent_bits;
  number x = {field - most / 2, .room = 4 * bytes - 1 - exponent_bits};
  for (uint64_t rest = fraction; rest != 0; rest <<= 1) x.digits++;
  x.is_normal = field > 0 && field < most && abs(x.exponent) < DBL_MAX_EXP;
  x.size = x.is_normal ? ldexp(1 + (double)fraction * 0x1p-64, x.exponent) : 0;
  return x;
}

/* Whether it has three decimal digits, to within a rounding to that many bits. */
static bool is_short_decimal(double size, int bits) {
  if (!(size > 1e-300 && size < 1e300)) return false;
  const double scaled = size / pow(10, floor(log10(size)) - 2);
  return fabs(scaled - round(scaled)) <= ldexp(scaled, bits < 50 ? -bits : -50);
}

/* Its low half is accounted for. */
static bool is_plain_double(double size) {
  return (size >= 1 && size < 0x1p32 && size == floor(size)) ||
         is_short_decimal(size, DBL_MANT_DIG);
}

static double bits_in(int integer) { return log2(1 + abs(integer)); }

/* The bits that tell a number. A round one needs two of its first place, its last and its length.
 * It is suspect if it only just ends within the half, as a number that was rounded there does. */
static double length_of(number x, bool may_be_rounded, bool is_decimal) {
  if (!x.is_normal) return x.room + 24;
  const int last_place = x.exponent - x.digits;
  const double first = bits_in(x.exponent), last = bits_in(last_place), span = bits_in(x.digits);
  const bool is_suspect = x.digits > x.room - 3 && !(last_place >= 0 && x.exponent < 32);
  double bits = x.digits + first + last + span - fmax(first, fmax(last, span)) + 3 * is_suspect;
  if (may_be_rounded) bits = fmin(bits, x.room + first);
  if (x.digits < FLT_MANT_DIG && x.room >= FLT_MANT_DIG) bits = fmin(bits, FLT_MANT_DIG + first);
  return is_decimal ? fmin(bits, 10 + first) : bits;
}

/* One reading of the high halves. */
typedef struct {
  number numbers[MOST_SAMPLES];
  int count;
  double bits; /* the sum of their lengths */
} reading;

static void extend(reading *r, number x, bool may_be_rounded, bool is_decimal) {
  r->numbers[r->count++] = x;
  r->bits += length_of(x, may_be_rounded, is_decimal);
}

/* Whether each is a few times the least, as in a Laplacian of any scale. */
static bool is_stencil(const reading *r) {
  double least = HUGE_VAL;
  for (int k = 0; k < r->count; k++) least = fmin(least, r->numbers[k].size);
  for (int k = 0; k < r->count; k++) {
    const double ratio = r->numbers[k].size / least;
    if (!(ratio < 12 && fabs(ratio - round(ratio)) < 1e-6)) return false;
  }
  return r->count > 1;
}

/* Multiples of one power of two need no exponents. A scale that is far from 1 costs extra. */
static double total_length(const reading *r) {
  if (r->count == 0) return 0;
  int sum = 0, highest = INT_MIN, unit = INT_MAX;
  double distance = HUGE_VAL;
  for (const number *x = r->numbers; x < r->numbers + r->count; x++) {
    sum += x->exponent;
    if (x->exponent > highest) highest = x->exponent;
    if (x->exponent - x->digits < unit) unit = x->exponent - x->digits;
    distance = fmin(distance, abs(x->exponent));
  }
  const double as_multiples = sum + r->count * (0.5 - unit) + 2 * bits_in(unit);
  const double bits = highest - unit < 22 ? fmin(r->bits, as_multiples) : r->bits;
  return bits + fmin(4, fmax(0, distance - 24) / 2) - 8 * is_stencil(r);
}

static int exponent_bits_of_half(int bytes) { return bytes == 8 ? 8 : 11; }

static bool repeats_low_half(const sample *s, int k) {
  for (int j = 0; j < k; j++)
    if (s->values[j].low == s->values[k].low) return true;
  return false;
}

/* The bits that the low halves save as imaginary parts, whose exponents lie near the real part's or
 * near one another. Some of them are `strays`, which look more like random bits. */
static double saving_of_low_halves(const sample *s, int bytes, int *strays) {
  const int exponent_bits = exponent_bits_of_half(bytes);
  double sum = 0;
  for (int k = 0, previous = 0; k < s->count; k++) {
    const halves value = s->values[k];
    if (value.low == 0 || (bytes == 8 && is_plain_double(value.wide))) continue;
    const number re = decode(value.high, bytes, exponent_bits);
    const number im = decode(value.low, bytes, exponent_bits);
    const bool is_new = !repeats_low_half(s, k);
    int gap = abs(im.exponent - (value.high == 0 ? 0 : re.exponent));
    if (is_new && abs(im.exponent - previous) < gap) gap = abs(im.exponent - previous);
    const bool is_round = re.digits < 12 && (im.digits < 8 || is_short_decimal(im.size, im.room));
    const double saving =
        im.is_normal ? exponent_bits - 3.4 - 4 * log2(1 + gap / 16.0) + 8 * (is_round && gap < 16)
                     : -8;
    /* A wide number that was widened from a narrower type may end in the bits of a two. */
    const bool is_telling = is_new && (im.size != 2 || is_round);
    if (is_telling || saving < 0) sum += saving;
    if (im.is_normal) previous = im.exponent;
    *strays += saving < 0 || (im.size == 2 && !is_round);
  }
  return sum;
}

/* The bits that the sample saves as pairs; negative if it is shorter as wide numbers. */
static double saving_of_pairs(const sample *s, int bytes) {
  int strays = 0;
  double saving = saving_of_low_halves(s, bytes, &strays);
  reading wide = {0}, pairs = {0};
  for (const halves *value = s->values; value < s->values + s->count; value++) {
    if (value->high == 0) { /* an imaginary number, or a wide one that has all but underflowed */
      saving += 8;
      continue;
    }
    const number re = decode(value->high, bytes, exponent_bits_of_half(bytes));
    number top = decode(value->high, bytes, bytes == 8 ? 11 : 15);
    top.size = value->wide;
    const bool goes_on = value->low != 0;
    extend(&wide, top, goes_on || 8 * strays > s->count,
           goes_on && is_short_decimal(top.size, DBL_MANT_DIG));
    extend(&pairs, re, true, is_short_decimal(re.size, re.room));
  }
  return saving + total_length(&wide) - total_length(&pairs);
}

/* Zeros and twos have the same bits in every precision. */
static bool reads_alike(const sample *s) {
  return s->count == 0 || (s->count == 1 && s->values[0].wide == 2 && s->values[0].low == 0);
}

spry_status spry_petsc_weigh(spry_petsc_file *f, spry_petsc_evidence *evidence) {
  sample s = {0};
  for (spry_petsc_object o = {0}; o.end < f->size;) {
    SPRY_TRY(spry_petsc_next(f, &o));
    add_from(&s, f, &o);
  }
  /* The rare build must gain on each value, so that no bias of the model adds up to a verdict. */
  const double gain = (f->value_bytes == 8 ? 1 : -1) * saving_of_pairs(&s, f->value_bytes);
  *evidence = reads_alike(&s)              ? SPRY_EITHER_BUILD
              : gain < 2.4 + s.count / 8.0 ? SPRY_COMMON_BUILD
              : gain < 20 + 1.5 * s.count  ? SPRY_DOUBTFUL_BUILD
                                           : SPRY_RARE_BUILD;
  return SPRY_OK;
}
