/* A five-point stencil on an n by n grid, as the compiler would emit it. It prints a checksum.
 * Arguments: the description, n, the steps, "block" or "cyclic", and "static" or "persistent". */
#include "common.h"

/* The elements that this rank owns of column j, from row i. */
static uint64_t *column(const ccopt_array *array, word i, word j) {
  return (uint64_t *)array->base + offset_of(array, 2, (word[]){i, j});
}

#define FOR_OWNED(i, runs) for (word i = runs.base; i < runs.base + runs.width; i += runs.step)

int main(int argc, char **argv) {
  start(argv);
  word n = atol(argv[2]), steps = atol(argv[3]), cyclic = !strcmp(argv[4], "cyclic");
  word run_time_scds = strcmp(argv[5], "static") ? 4 : 0, width = !cyclic;
  word halo[] = {width, width, width, width};
  const ccopt_mapping *mapping = cube(2, n, cyclic ? CCOPT_CYCLIC : CCOPT_BLOCK);
  ccopt_array *u = ccopt_allocate("stencil:1", mapping, 8, halo, 1);
  ccopt_array *v = ccopt_allocate("stencil:2", mapping, 8, halo, 1);
  ccopt_runs rows, columns;
  ccopt_owned_runs(mapping, 0, 2, n - 1, 1, 0, &rows);
  ccopt_owned_runs(mapping, 1, 2, n - 1, 1, 0, &columns);
  word count = (rows.width + rows.step - 1) / rows.step;
  FOR_OWNED(j, columns) FOR_OWNED(i, rows) *column(u, i, j) = i * i * j + 3 * j;

  scd shifts[4];
  ccopt_scd words[4];
  for (int s = 0; s < 4; s++) {
    shifts[s] = shift(mapping, 2, n - 1, cyclic ? CCOPT_BUFFER : CCOPT_HALO, s / 2, s % 2 * 2 - 1);
    shifts[s].lower[0] = shifts[s].lower[1] = 2;
    words[s] = encode(&shifts[s]);
  }
  for (word step = 0; step < steps; step++) {
    ccopt_array *arrays[8], *old = u;
    for (int s = 0; s < 4; s++) arrays[2 * s] = u, arrays[2 * s + 1] = cyclic ? ccopt_buffer(words[s]) : u;
    ccopt_setup(0, run_time_scds, words);
    ccopt_exchange(0, 4, words, arrays);
    FOR_OWNED(j, columns) {
      word i = rows.base;
      uint64_t *up = column(arrays[1], i - width, j), *down = column(arrays[3], i + width, j);
      uint64_t *left = column(arrays[5], i, j - width), *right = column(arrays[7], i, j + width);
      uint64_t *out = column(v, i, j);
      for (word k = 0; k < count; k++) out[k] = up[k] + 3 * down[k] + 5 * left[k] + 7 * right[k];
    }
    for (int s = 0; s < 4 * cyclic; s++) ccopt_free(arrays[2 * s + 1]);
    u = v, v = old;
  }

  uint64_t sum = 0;
  FOR_OWNED(j, columns) FOR_OWNED(i, rows) sum += *column(u, i, j) * (i + n * j);
  ccopt_setup(1, 0, NULL);
  ccopt_reduce(1, CCOPT_TREE, &sum, 1, CCOPT_INTEGER, 8, CCOPT_SUM, 1);
  ccopt_finish();
  printf("%lu\n", sum);
}
