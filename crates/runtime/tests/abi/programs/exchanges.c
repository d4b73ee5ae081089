/* Random exchanges, streams and single elements, checked element by element.
 * Arguments: the description, and the number of cases. Phase 0 has no compiled
 * connections, and phase 1 has them all. */
#include "model.h"

static word checked;

/* Most cases are small. Some have messages of many parcels, or elements larger than one. */
static array random_array(int cyclic, int may_view) {
  int rank = pick(1, 3), size = pick(0, 19);
  word longest = (word[]){0, 60, 14, 6}[rank], bytes = (word[]){1, 3, 4, 8, 16}[pick(0, 4)];
  if (size == 0) longest = (word[]){0, 40000, 220, 36}[rank], bytes = 53;
  if (size == 1) rank = 1, longest = 24, bytes = 70001;
  return make_array(random_model(rank, longest, cyclic), bytes, may_view);
}

static subscript circular(const model *m, int d, int variable, word distance) {
  word extent = m->upper[d] - m->lower[d] + 1;
  subscript s = {distance - m->lower[d], {0}, extent > 0 ? extent : 1, 1, m->lower[d]};
  s.coefficients[variable] = 1;
  return s;
}

static subscript random_subscript(const model *m, int d, int variable, int wraps) {
  subscript s = {m->lower[d] + pick(0, 2)};
  if (wraps && pick(0, 3) == 0) return circular(m, d, variable, pick(-9, 9));
  if (pick(0, 9) > 0 && (s.coefficients[variable] = pick_stride()) < 0) s.constant = m->upper[d];
  return s;
}

static scd random_scd(const array *a, const model *home, word direction) {
  const model *m = &a->m;
  scd s = {direction, CCOPT_BUFFER, a->bytes, direction && pick(0, 1), m->mapping, home->mapping,
           m->rank, m->rank, home->rank};
  int turn = pick(0, 2), home_turn = pick(0, 2);
  for (int d = 0; d < m->rank; d++) {
    int v = (d + turn) % m->rank;
    s.lower[v] = pick(-2, 2), s.upper[v] = m->upper[d] - m->lower[d] + pick(-2, 2);
    s.at[d] = random_subscript(m, d, v, 1);
    s.tracked[d] = pick(0, 4) ? v : -1;
  }
  if (!direction && m->rank > 1 && pick(0, 7) == 0)
    s.at[0].coefficients[0] = s.at[0].coefficients[1] = 1, s.tracked[0] = -1;
  for (int d = 0; d < home->rank; d++)
    s.home_at[d] = random_subscript(home, d, (d + home_turn) % m->rank, 0);
  return s;
}

/* Whether `user` uses an element at `point`; if so, which, and where its buffer has it. */
static int uses(const scd *s, const array *a, const model *home, word user, const word *point,
                word *index, word *place) {
  word at_home[3];
  evaluate(s->at, s->rank, s->variables, point, 1, index);
  evaluate(s->home_at, s->home_rank, s->variables, point, 1, at_home);
  for (int d = 0; d < s->rank; d++) {
    const word *c = s->at[d].coefficients;
    place[d] = !(c[0] | c[1] | c[2]) ? 0 : s->tracked[d] < 0 ? index[d] : point[s->tracked[d]];
  }
  return inside(&a->m, index) && is_home(home, user, at_home);
}

static word linear(const model *m, const word *index) {
  word at = 0;
  for (int d = m->rank; d--;) at = at * (m->upper[d] - m->lower[d] + 1) + index[d] - m->lower[d];
  return at;
}

/* Fetches see the values from before the exchange, and the last store to an element wins. */
static void buffers(void) {
  array a = random_array(1, 1);
  int count = pick(1, 3);
  model homes[3];
  scd s[3];
  ccopt_scd words[3];
  for (int n = 0; n < count; n++) {
    int rank = pick(1, 2);
    homes[n] = pick(0, 1) ? a.m : random_model(rank, rank == 1 ? 60 : 14, 1);
    s[n] = random_scd(&a, &homes[n], pick(0, 1));
    words[n] = encode(&s[n]);
  }
  for (word version = 10; version <= 20; version += 10) {
    ccopt_array *arrays[6];
    char *stored = calloc(inside(&a.m, a.m.upper) ? linear(&a.m, a.m.upper) + 1 : 1, 1);
    word index[3], place[3];
    fill(&a, version);
    for (int n = 0; n < count; n++) {
      arrays[2 * n] = a.handle;
      ccopt_array *buffer = arrays[2 * n + 1] = ccopt_buffer(words[n]);
      if (s[n].direction == CCOPT_FETCH) continue;
      FOR_BOX(point, s[n].variables, s[n].lower, s[n].upper) {
        for (word user = 0; user < ranks; user++) {
          if (!uses(&s[n], &a, &homes[n], user, point, index, place)) continue;
          if (s[n].flagged && hash(a.m.rank, place, version + n) % 3 == 0) break;
          stored[linear(&a.m, index)] = n + 1;
          if (user != me) break;
          word at = offset_of(buffer, a.m.rank, place);
          put(&a, (char *)buffer->base + at * a.bytes, index, version + n + 1);
          if (s[n].flagged) buffer->written[at] = 1;
          break;
        }
      }
    }
    ccopt_setup(0, count, words);
    ccopt_exchange(0, count, words, arrays);
    for (int n = 0; n < count; n++) {
      ccopt_array *buffer = arrays[2 * n + 1];
      FOR_BOX(point, s[n].variables, s[n].lower, s[n].upper) {
        if (s[n].direction || !uses(&s[n], &a, &homes[n], me, point, index, place)) continue;
        char *at = (char *)buffer->base + offset_of(buffer, a.m.rank, place) * a.bytes;
        CHECK(holds(&a, at, index, version));
        checked++;
      }
      ccopt_free(buffer);
    }
    FOR_BOX(i, a.m.rank, a.m.lower, a.m.upper)
      if (owns(&a.m, i)) CHECK(holds(&a, element(&a, i), i, version + stored[linear(&a.m, i)]));
    free(stored);
  }
  free_array(&a);
}

/* Halos that are periodic, wider than a block, or wider than the room that was allocated. */
static void halos(void) {
  array a = random_array(0, 0);
  int count = pick(1, 4), rank = a.m.rank;
  scd s[4];
  ccopt_scd words[4];
  ccopt_array *arrays[8];
  for (int n = 0; n < count; n++) {
    s[n] = shift(a.m.mapping, rank, 0, CCOPT_HALO, 0, 0);
    s[n].bytes = a.bytes;
    for (int d = 0; d < rank; d++) {
      s[n].lower[d] = a.m.lower[d] + pick(0, 1), s[n].upper[d] = a.m.upper[d] - pick(0, 1);
      s[n].at[d].constant = pick(0, 1) ? pick(-1, 1) : pick(-7, 7);
      if (pick(0, 1)) s[n].at[d] = circular(&a.m, d, d, s[n].at[d].constant);
    }
    words[n] = encode(&s[n]);
    arrays[2 * n] = arrays[2 * n + 1] = a.handle;
  }
  for (word version = 1; version <= 3; version++) {
    fill(&a, version);
    ccopt_setup(0, count, words);
    ccopt_exchange(0, count, words, arrays);
    for (int n = 0; n < count; n++) {
      FOR_BOX(point, rank, s[n].lower, s[n].upper) {
        word index[3], place[3];
        if (!uses(&s[n], &a, &a.m, me, point, index, place)) continue;
        evaluate(s[n].at, rank, rank, point, 0, place);
        CHECK(holds(&a, element(&a, place), index, version));
        checked++;
      }
    }
  }
  free_array(&a);
}

/* Reads a section, writes it, and then rewrites only its even elements. */
static void streams(void) {
  array a = random_array(1, 1);
  int rank = a.m.rank;
  scd s = {0, CCOPT_STREAM, a.bytes, 0, a.m.mapping, a.m.mapping, rank, rank, rank};
  for (int d = 0; d < rank; d++) {
    word stride = s.at[d].coefficients[d] = pick_stride();
    s.at[d].constant = stride > 0 ? a.m.lower[d] : a.m.upper[d];
    s.upper[d] = floor_div(a.m.upper[d] - a.m.lower[d], labs(stride));
    s.tracked[d] = d;
  }
  fill(&a, 0);
  for (int pass = 0; pass < 3; pass++) {
    s.direction = pass > 0, s.flagged = pass == 2;
    ccopt_scd words = encode(&s);
    ccopt_setup(0, 1, &words);
    ccopt_stream *stream = ccopt_stream_open(0, words, a.handle);
    word point[3], index[3], count, more = first_point(point, rank, s.lower, s.upper);
    for (char *chunk; (count = ccopt_stream_next(stream, (void **)&chunk));) {
      CHECK(count * a.bytes <= 1 << 20);
      for (word n = 0; n < count; n++, more = next_point(point, rank, s.lower, s.upper)) {
        CHECK(more);
        if (me > 0) continue;
        evaluate(s.at, rank, rank, point, 1, index);
        if (pass != 1) CHECK(holds(&a, chunk + n * a.bytes, index, pass / 2));
        if (pass == 1 || index[0] % 2 == 0) put(&a, chunk + n * a.bytes, index, pass);
        checked++;
      }
    }
    CHECK(!more);
  }
  FOR_BOX(i, rank, a.m.lower, a.m.upper) {
    int in_section = 1;
    for (int d = 0; d < rank; d++) in_section &= (i[d] - s.at[d].constant) % s.at[d].coefficients[d] == 0;
    if (owns(&a.m, i)) CHECK(holds(&a, element(&a, i), i, in_section * (i[0] % 2 ? 1 : 2)));
  }
  free_array(&a);
}

static int in_runs(const model *m, int d, word index) {
  ccopt_runs r;
  ccopt_owned_runs(m->mapping, d, m->lower[d], m->upper[d], 1, 0, &r);
  for (word q = 0; q < r.runs; q++) {
    word first = -floor_div(-r.base - q * r.pitch, r.divisor);
    word last = floor_div(r.base + q * r.pitch + r.width - 1, r.divisor);
    if (first <= index && index <= last && (index - first) % r.step == 0) return 1;
  }
  return 0;
}

static void elements(void) {
  array a = random_array(1, 1);
  fill(&a, 0);
  ccopt_setup(1, 0, NULL);
  for (word version = 1; version <= 6 && inside(&a.m, a.m.lower); version++) {
    word index[3], by_index = ccopt_membership(a.m.mapping) > 0, by_runs = by_index;
    char value[a.bytes];
    for (int d = 0; d < a.m.rank; d++) {
      index[d] = pick(a.m.lower[d], a.m.upper[d]);
      by_index &= ccopt_owns_index(a.m.mapping, d, index[d]);
      by_runs &= in_runs(&a.m, d, index[d]);
    }
    CHECK(by_index == owns(&a.m, index) && by_runs == by_index);
    put(&a, value, index, version);
    ccopt_store_element("elements:1", a.handle, index, value);
    if (by_index) CHECK(holds(&a, element(&a, index), index, version));
    memset(value, 1, a.bytes);
    ccopt_broadcast_element(1, version % 3, a.handle, index, value);
    CHECK(holds(&a, value, index, version));
    memset(value, 1, a.bytes);
    ccopt_collect_element(1, a.handle, index, value);
    CHECK(me ? !value[0] && !value[a.bytes - 1] : holds(&a, value, index, version));
  }
  free_array(&a);
}

int main(int argc, char **argv) {
  start(argv);
  for (current_case = 0; current_case < atol(argv[2]); current_case++) {
    state = mix(current_case * 100 + ranks);
    (void (*[])(void)){buffers, halos, buffers, streams, elements}[current_case % 5]();
  }
  ccopt_finish();
  printf("%ld\n", checked);
}
