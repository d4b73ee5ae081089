/* Random mapped arrays, with owners found straight from the HPF definitions. */
#include "common.h"

/* Every rank draws the same numbers. */
static uint64_t state;

static inline uint64_t mix(uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

static inline word pick(word least, word most) {
  return least + mix(state += 0x9e3779b97f4a7c15) % (most - least + 1);
}

static inline word pick_stride(void) { return (word[]){1, 1, 1, 1, -1, -1, 2, -2, 3}[pick(0, 8)]; }

/* Runs its body for each point of a box, first index fastest. */
#define FOR_BOX(point, count, lower, upper)                                          \
  for (word point[3], more_ = first_point(point, count, lower, upper); more_; \
       more_ = next_point(point, count, lower, upper))

static inline int first_point(word *point, int count, const word *lower, const word *upper) {
  for (int d = 0; d < count; d++)
    if ((point[d] = lower[d]) > upper[d]) return 0;
  return 1;
}

static inline int next_point(word *point, int count, const word *lower, const word *upper) {
  for (int d = 0; d < count; d++) {
    if (point[d]++ < upper[d]) return 1;
    point[d] = lower[d];
  }
  return 0;
}

typedef struct { word lower, upper, format, k, processors; } distribution;
typedef struct { word dimension, stride, offset; } alignment;

typedef struct {
  int rank, axes, distributed;
  word lower[3], upper[3];
  distribution template[4];
  alignment aligned[4];
  const ccopt_mapping *mapping;
} model;

static inline model random_model(int rank, word longest, int cyclic) {
  model m = {rank};
  word spare = ranks, words[18];
  for (int d = 0; d < rank; d++) {
    words[2 * d] = m.lower[d] = pick(-3, 3);
    words[2 * d + 1] = m.upper[d] = m.lower[d] + pick(longest / 4, longest) - 1;
    if (pick(0, 30) == 0) words[2 * d + 1] = m.upper[d] = m.lower[d] - pick(0, 1);
    m.aligned[m.axes++] = (alignment){d, pick_stride(), pick(-4, 4)};
  }
  if (pick(0, 3) == 0) m.aligned[m.axes++] = (alignment){pick(-2, -1), 0, pick(0, 8)};
  int other = pick(0, m.axes - 1);
  alignment first = m.aligned[0];
  m.aligned[0] = m.aligned[other], m.aligned[other] = first;
  for (int t = 0; t < m.axes; t++) {
    alignment a = m.aligned[t];
    word x = a.dimension < 0 ? 0 : a.stride * m.lower[a.dimension] + a.offset;
    word y = a.dimension < 0 ? 8 : a.stride * m.upper[a.dimension] + a.offset;
    distribution d = {(x < y ? x : y) - pick(0, 3), (x < y ? y : x) + pick(0, 3)};
    d.format = (word[]){0, 1, 1, 1, 2, 3, 3, 3}[pick(0, cyclic ? 7 : 4)];
    d.processors = pick(spare > 1 ? 2 : 1, spare);
    d.k = d.format == CCOPT_CYCLIC ? (pick(0, 1) ? 1 : pick(2, 7))
                                   : (d.upper - d.lower) / d.processors + 1;
    if (d.format == CCOPT_BLOCK_K) d.k += pick(0, 3);
    if (d.format) spare /= d.processors, m.distributed = 1;
    m.template[t] = d;
  }
  memcpy(words + 2 * rank, m.aligned, m.axes * sizeof(alignment));
  m.mapping = ccopt_align("model:2", ccopt_distribute("model:1", m.axes, (word *)m.template), rank,
                          words);
  return m;
}

static inline int inside(const model *m, const word *index) {
  for (int d = 0; d < m->rank; d++)
    if (index[d] < m->lower[d] || index[d] > m->upper[d]) return 0;
  return 1;
}

/* Whether `rank` is at the place of the indices. Those of collapsed dimensions are ignored. */
static inline int is_home(const model *m, word rank, const word *index) {
  for (int t = 0; t < m->axes; t++) {
    distribution d = m->template[t];
    alignment a = m->aligned[t];
    if (d.format == CCOPT_COLLAPSED) continue;
    word coordinate = rank % d.processors, i = a.dimension < 0 ? 0 : index[a.dimension];
    rank /= d.processors;
    if (a.dimension >= 0 && (i < m->lower[a.dimension] || i > m->upper[a.dimension])) return 0;
    if (a.dimension != CCOPT_REPLICATED &&
        (a.stride * i + a.offset - d.lower) / d.k % d.processors != coordinate)
      return 0;
  }
  return rank == 0 || !m->distributed;
}

static inline int owns(const model *m, const word *index) {
  return inside(m, index) && is_home(m, me, index);
}

/* An array, in the runtime's storage or in a view whose dimensions run backwards. */
typedef struct {
  model m;
  word bytes, strides[3];
  ccopt_array *handle;
  char *memory, *first;
} array;

static inline array make_array(model m, word bytes, int may_view) {
  array a = {m, bytes};
  word halo[6], size = bytes + 1;
  if (m.distributed || !may_view) {
    for (int d = 0; d < 6; d++) halo[d] = pick(0, 2);
    a.handle = ccopt_allocate("model:3", m.mapping, bytes, halo, 0);
    return a;
  }
  for (int d = 0; d < m.rank; d++) a.strides[d] = -size, size *= m.upper[d] - m.lower[d] + 1;
  a.memory = malloc(size + bytes);
  a.first = a.memory + size;
  a.handle = ccopt_view(m.mapping, bytes, a.first, a.strides);
  return a;
}

static inline void free_array(array *a) {
  ccopt_free(a->handle);
  free(a->memory);
}

static inline char *element(const array *a, const word *index) {
  if (!a->memory) return (char *)a->handle->base + a->bytes * offset_of(a->handle, a->m.rank, index);
  char *at = a->first;
  for (int d = 0; d < a->m.rank; d++) at += (index[d] - a->m.lower[d]) * a->strides[d];
  return at;
}

static inline uint64_t hash(int rank, const word *index, word version) {
  uint64_t h = version;
  for (int d = 0; d < rank; d++) h = mix(h + 12345) + index[d];
  return mix(h);
}

/* An element's value follows from its indices and a version. */
static inline void put(const array *a, char *at, const word *index, word version) {
  uint64_t h = hash(a->m.rank, index, version);
  for (word b = 0; b < a->bytes; b++) at[b] = (h >> b % 8 * 8) + b / 8 + b / 2048;
}

static inline int holds(const array *a, const char *at, const word *index, word version) {
  char expected[a->bytes];
  put(a, expected, index, version);
  return !memcmp(at, expected, a->bytes);
}

static inline void fill(const array *a, word version) {
  FOR_BOX(i, a->m.rank, a->m.lower, a->m.upper)
    if (owns(&a->m, i)) put(a, element(a, i), i, version);
}

static inline void evaluate(const subscript *at, int rank, int variables, const word *point,
                            int wraps, word *index) {
  for (int d = 0; d < rank; d++) {
    word x = at[d].constant;
    for (int v = 0; v < variables; v++) x += at[d].coefficients[v] * point[v];
    index[d] = !at[d].modulus ? x : at[d].base + at[d].scale * (wraps ? modulo(x, at[d].modulus) : x);
  }
}
