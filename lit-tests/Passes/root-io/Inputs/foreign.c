#include <unistd.h>

int process_number(void) { return getpid(); }

void count_up(int n, int *values) {
  for (int i = 0; i < n; i++)
    values[i] = i + 1;
}

void old_style_(double *x) { *x = 2.5; }

void thrice_(void (*visit)(int *)) {
  for (int i = 1; i <= 3; i++)
    visit(&i);
}

void add_to_(int *n, int *from, int *to) {
  for (int i = 0; i < *n; i++)
    to[i] += from[i];
}
