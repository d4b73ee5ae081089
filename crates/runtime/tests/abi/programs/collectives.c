/* Reductions, selections and broadcasts by every algorithm, against a serial evaluation.
 * Phase 0 has all connections. */
#include <complex.h>
#include <math.h>

#include "common.h"

static word algorithm;

#define SUM(a, b) ((a) + (b))
#define PRODUCT(a, b) ((a) * (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define AND(a, b) ((a) & (b))
#define OR(a, b) ((a) | (b))
#define XOR(a, b) ((a) ^ (b))
#define EQV(a, b) (~((a) ^ (b)))
#define SAME(a, b) ((a) == (b))

/* Rank `r` gives `value`. Every third rank then abstains, and holds only the identity. */
#define REDUCE(type, category, kind, op, combine, value)                      \
  for (int abstaining = 0; abstaining < 3; abstaining++) {                     \
    type all[ranks], mine[2];                                                  \
    int present[ranks];                                                        \
    current_case = __LINE__;                                                   \
    for (word r = 0; r < ranks; r++) all[r] = (value), present[r] = !abstaining || r % 3 != 1; \
    int gives = present[me];                                                   \
    mine[0] = mine[1] = all[me];                                               \
    if (!gives && abstaining == 2) ccopt_reduce_begin(mine, 2, category, kind, op), gives = 1; \
    ccopt_reduce(0, algorithm, mine, 2, category, kind, op, gives);            \
    for (word span = 1; span < ranks; span *= 2)                               \
      for (word r = 0; r + span < ranks; r += 2 * span)                        \
        if (present[r + span]) {                                               \
          all[r] = present[r] ? combine(all[r], all[r + span]) : all[r + span]; \
          present[r] = 1;                                                      \
        }                                                                      \
    CHECK(mine[0] == all[0] && mine[1] == all[0]);                             \
  }

#define ARITHMETIC(type, category, kind, value)                \
  REDUCE(type, category, kind, CCOPT_SUM, SUM, value)          \
  REDUCE(type, category, kind, CCOPT_PRODUCT, PRODUCT, value)
#define ORDERED(type, category, kind, value)                \
  ARITHMETIC(type, category, kind, value)                   \
  REDUCE(type, category, kind, CCOPT_MAX, MAX, -(value))    \
  REDUCE(type, category, kind, CCOPT_MAX, MAX, (value) - 9) \
  REDUCE(type, category, kind, CCOPT_MIN, MIN, value)
#define BITWISE(type, category, kind, equivalence, value)  \
  REDUCE(type, category, kind, CCOPT_AND, AND, value)      \
  REDUCE(type, category, kind, CCOPT_OR, OR, value)        \
  REDUCE(type, category, kind, CCOPT_XOR, XOR, value)      \
  REDUCE(type, category, kind, CCOPT_EQV, equivalence, value)
#define INTEGERS(type)                                            \
  ORDERED(type, CCOPT_INTEGER, sizeof(type), (r * 37 + 11) % 23 | 1) \
  BITWISE(type, CCOPT_INTEGER, sizeof(type), EQV, -5 - r * 8)
#define REALS(type, kind)                                    \
  ORDERED(type, CCOPT_REAL, kind, (type)7 / (r * 5 % 7 + 3)) \
  ARITHMETIC(_Complex type, CCOPT_COMPLEX, kind, (type)7 / (r + 3) + I * ((type)r / 9))

static void types(void) {
  INTEGERS(int8_t) INTEGERS(int16_t) INTEGERS(int32_t) INTEGERS(int64_t) INTEGERS(__int128)
  BITWISE(int8_t, CCOPT_LOGICAL, 1, SAME, r != 2)
  BITWISE(int32_t, CCOPT_LOGICAL, 4, SAME, r % 3 != 1)
  BITWISE(int64_t, CCOPT_LOGICAL, 8, SAME, r == 3)
  REALS(float, 4) REALS(double, 8) REALS(_Float128, 16)
#ifdef __x86_64__
  REALS(long double, 10)
#endif
}

static void not_a_number(void) {
  double x[2] = {me == ranks - 1 ? -3 : NAN, NAN};
  ccopt_reduce(0, algorithm, x, 2, CCOPT_REAL, 8, CCOPT_MAX, me != 0 || ranks == 1);
  CHECK(x[0] == -3 && isnan(x[1]));
  ccopt_reduce(0, algorithm, x, 2, CCOPT_REAL, 8, CCOPT_MIN, 0);
  CHECK(x[0] == INFINITY && x[1] == INFINITY);

  x[0] = me == ranks - 1 ? NAN : me, x[1] = me;
  ccopt_reduce(0, algorithm, x, 2, CCOPT_REAL, 8, CCOPT_MAX + CCOPT_KEEP_NAN, 1);
  CHECK(isnan(x[0]) && x[1] == ranks - 1);
  x[0] = -me;
  ccopt_reduce(0, algorithm, x, 1, CCOPT_REAL, 8, CCOPT_MAX + CCOPT_KEEP_NAN,
               me == ranks / 2 ? CCOPT_MET_NAN : 1);
  CHECK(x[0] == -(ranks / 2));
}

static void selection(void) {
  word key[2] = {me > 0 ? -1 : -2, me % 3}, winner = ranks > 2 ? 2 : ranks - 1;
  char data[3] = {me, me, me};
  ccopt_select(0, algorithm, key, 2, data, 3);
  CHECK(data[0] == winner && data[2] == winner && key[1] == winner);
}

/* Larger than every buffer of the transport, and then more messages than those hold. */
static void volume(void) {
  word count = 100001, *values = malloc(8 * count);
  for (word i = 0; i < count; i++) values[i] = i * (me + 1);
  ccopt_broadcast(0, algorithm, values, 8 * count);
  for (word i = 0; i < count; i++) CHECK(values[i] == i);
  for (word i = 0; i < count; i++) values[i] = i + me;
  ccopt_reduce(0, algorithm, values, count, CCOPT_INTEGER, 8, CCOPT_SUM, 1);
  for (word i = 0; i < count; i++) CHECK(values[i] == i * ranks + ranks * (ranks - 1) / 2);
  for (word i = 0; i < 5000; i++) {
    values[0] = me ? -1 : i;
    ccopt_broadcast(0, algorithm, values, 8 + i % 90);
    CHECK(values[0] == i);
  }
  ccopt_broadcast(0, algorithm, NULL, 0);
  free(values);
}

int main(int argc, char **argv) {
  start(argv);
  ccopt_setup(0, 0, NULL);
  for (algorithm = 0; algorithm < 3; algorithm++) types(), not_a_number(), selection(), volume();
  ccopt_finish();
  puts("done");
}
