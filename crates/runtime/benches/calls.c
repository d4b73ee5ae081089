/* The CPU time of the calls that a time loop makes, on one rank, against malloc and free. */
#include <time.h>

#include "../tests/abi/programs/common.h"

enum { REPEATS = 1000000 };

#define TIME(name, ...)                                                      \
  do {                                                                       \
    clock_t begin = clock();                                                 \
    for (int repeat = 0; repeat < REPEATS; repeat++) { __VA_ARGS__; }        \
    double each = 1e9 / CLOCKS_PER_SEC * (clock() - begin) / REPEATS;        \
    if (!baseline) baseline = each;                                          \
    printf("%-36s %5.0f ns %5.1f x\n", name, each, each / baseline);         \
  } while (0)

int main(int argc, char **argv) {
  start(argv);
  double baseline = 0;
  const ccopt_mapping *mapping = cube(2, 8, CCOPT_BLOCK);
  word halo[] = {1, 1, 1, 1}, block[] = {1, 8, CCOPT_BLOCK, 0, 1, 1, 8, CCOPT_BLOCK, 0, 1};
  word aligned[] = {1, 8, 1, 8, 1, 1, 0, 0, 1, 0};
  ccopt_array *a = ccopt_allocate("", mapping, 8, halo, 1), *arrays[] = {a, a, a, a, a, a, a, a};
  scd shifts[4], fetch = shift(mapping, 2, 8, CCOPT_BUFFER, 0, 1);
  ccopt_scd words[4], buffer = encode(&fetch);
  for (int s = 0; s < 4; s++) {
    shifts[s] = shift(mapping, 2, 8, CCOPT_HALO, s / 2, s % 2 * 2 - 1);
    words[s] = encode(&shifts[s]);
  }
  ccopt_runs runs;

  TIME("malloc and free", void *volatile memory = malloc(800); free(memory));
  TIME("ccopt_distribute", ccopt_distribute("", 2, block));
  TIME("ccopt_align", ccopt_align("", mapping, 2, aligned));
  TIME("ccopt_owned_runs", ccopt_owned_runs(mapping, 0, 2, 7, 1, 0, &runs));
  TIME("ccopt_allocate and ccopt_free", ccopt_free(ccopt_allocate("", mapping, 8, halo, 0)));
  TIME("ccopt_buffer and ccopt_free", ccopt_free(ccopt_buffer(buffer)));
  TIME("ccopt_store_element", ccopt_store_element("", a, (word[]){3, 4}, &baseline));
  TIME("ccopt_setup, 4 SCDs", ccopt_setup(0, 4, words));
  TIME("ccopt_exchange, 4 SCDs, no message", ccopt_exchange(0, 4, words, arrays));
  ccopt_finish();
}
