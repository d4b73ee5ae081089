/* What the test programs share: starting, checking, addressing and building SCDs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ccopt.h"

typedef int64_t word;

static word me, ranks;
/* Names the case in a failed check. */
static word current_case;

#define CHECK(condition)                                                                  \
  do {                                                                                    \
    if (!(condition)) {                                                                   \
      fprintf(stderr, "%s:%d: case %ld, rank %ld: %s\n", __FILE__, __LINE__, current_case, \
              me, #condition);                                                            \
      abort();                                                                            \
    }                                                                                     \
  } while (0)

/* The first argument of every program is the file of its description. */
static inline void start(char **argv) {
  FILE *file = fopen(argv[1], "r");
  char *text = NULL;
  size_t room = 0;
  word length = getline(&text, &room, file);
  fclose(file);
  ccopt_start(text, length);
  free(text);
  me = ccopt_rank();
  ranks = ccopt_ranks();
}

static inline word modulo(word a, word b) { return (a % b + b) % b; }
static inline word floor_div(word a, word b) { return (a - modulo(a, b)) / b; }

/* The formula of ccopt.h, in elements. */
static inline word offset_of(const ccopt_array *array, int rank, const word *index) {
  word offset = 0;
  for (int d = 0; d < rank; d++) {
    ccopt_dimension m = array->dimensions[d];
    word slot = index[d], cell = m.cell_stride * index[d] + m.cell_offset, s = labs(m.cell_stride);
    if (m.block)
      slot = floor_div(cell, m.block * m.processors) * ((m.block + s - 1) / s) +
             modulo(cell, m.block) / s;
    offset += (slot - m.origin) * m.stride;
  }
  return offset;
}

typedef struct { word constant, coefficients[3], modulus, scale, base; } subscript;

typedef struct {
  word direction, landing, bytes, flagged;
  const ccopt_mapping *array, *home;
  int variables, rank, home_rank;
  word lower[3], upper[3], tracked[3];
  subscript at[3], home_at[3];
  word words[80];
} scd;

static inline ccopt_scd encode(scd *s) {
  word head[] = {0, s->direction, s->landing, s->bytes, s->flagged, (word)s->array, (word)s->home,
                 s->variables};
  word *next = (word *)memcpy(s->words, head, sizeof head) + 8;
  for (int v = 0; v < s->variables; v++) *next++ = s->lower[v], *next++ = s->upper[v];
  for (int d = 0; d < s->rank + s->home_rank; d++) {
    subscript *at = d < s->rank ? &s->at[d] : &s->home_at[d - s->rank];
    *next++ = at->constant;
    for (int v = 0; v < s->variables; v++) *next++ = at->coefficients[v];
    *next++ = at->modulus, *next++ = at->scale, *next++ = at->base;
  }
  for (int d = 0; d < s->rank; d++) *next++ = s->tracked[d];
  s->words[0] = next - s->words;
  return s->words;
}

/* An array of doubles with bounds 1:n in each dimension, over the default grid. */
static inline const ccopt_mapping *cube(int rank, word n, word format) {
  word words[15];
  for (int d = 0; d < rank; d++)
    memcpy(words + 5 * d, (word[]){1, n, format, 1, ccopt_default_extent(rank, d)}, 40);
  return ccopt_distribute("cube:1", rank, words);
}

/* The owners of each element of a cube fetch the one `distance` on in `dimension`. */
static inline scd shift(const ccopt_mapping *mapping, int rank, word n, word landing,
                        int dimension, word distance) {
  scd s = {CCOPT_FETCH, landing, 8, 0, mapping, mapping, rank, rank, rank};
  for (int d = 0; d < rank; d++) {
    s.lower[d] = 1, s.upper[d] = n, s.tracked[d] = d;
    s.at[d].coefficients[d] = s.home_at[d].coefficients[d] = 1;
  }
  s.at[dimension].constant = distance;
  return s;
}
