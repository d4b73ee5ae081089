/* Ends in the way that the second argument names, on the rank in the third (-1 for all).
 * Phase 0 has all connections, and phase 1 has none. Output is buffered. */
#include <signal.h>
#include <unistd.h>

#include "common.h"

static void barrier(word site) {
  word zero = 0;
  ccopt_reduce(site, CCOPT_TREE, &zero, 1, CCOPT_INTEGER, 8, CCOPT_SUM, 1);
}

#define WHEN(name) if (chosen && !strcmp(argv[2], name))

int main(int argc, char **argv) {
  printf("early\n");
  start(argv);
  int chosen = atol(argv[3]) < 0 || atol(argv[3]) == me;
  const ccopt_mapping *mapping = cube(1, 8, CCOPT_BLOCK);
  ccopt_array *a = ccopt_allocate("a.f90:1", mapping, 8, (word[]){0, 0}, 1);
  scd s = shift(mapping, 1, 8, CCOPT_HALO, 0, 1);
  word value = 0;
  ccopt_setup(0, 0, NULL);
  barrier(0);
  if (me == 0) printf("before\n");

  WHEN("stop") ccopt_finish(), ccopt_finish(), fprintf(stderr, "STOP 3\n"), exit(3);
  WHEN("exit") exit(5);
  WHEN("quit") exit(0);
  WHEN("crash") fflush(stdout), fprintf(stderr, "fatal error\n"), abort();
  WHEN("segfault") raise(SIGSEGV);
  WHEN("killed") raise(SIGKILL);
  WHEN("unconnected") ccopt_setup(1, 0, NULL);
  WHEN("flushed") ccopt_flush();
  WHEN("bounds") ccopt_store_element("a.f90:7", a, (word[]){9}, &value);
  WHEN("block") ccopt_distribute("a.f90:2", 1, (word[]){1, 9, CCOPT_BLOCK_K, 2, 4});
  WHEN("processors") ccopt_distribute("a.f90:2", 1, (word[]){1, 9, CCOPT_BLOCK, 0, 5});
  WHEN("align") ccopt_align("a.f90:3", mapping, 1, (word[]){1, 8, 0, 0, 1});
  WHEN("memory") ccopt_allocate("a.f90:4", cube(1, 1L << 58, CCOPT_BLOCK), 8, (word[]){0, 0}, 0);
  WHEN("overflow") ccopt_allocate("a.f90:4", cube(2, 1L << 40, CCOPT_BLOCK), 8, (word[4]){0}, 0);
  WHEN("mismatch") s.bytes = 4, ccopt_exchange(1, 1, (ccopt_scd[]){encode(&s)}, (ccopt_array *[]){a, a});
  WHEN("diverge") barrier(0);
  if (!strcmp(argv[2], "deadlock"))
    ccopt_exchange(1, !chosen, (ccopt_scd[]){encode(&s)}, (ccopt_array *[]){a, a});
  if (!strcmp(argv[2], "busy")) {
    if (chosen) raise(SIGSEGV);
    for (;;) pause();
  }
  WHEN("forever") for (;; barrier(0)) if (me == 0) puts("running"), fflush(stdout);

  barrier(1);
  ccopt_finish();
  printf("after\n");
}
