/* Makes one of SMPI's coroutines seem a process of its own.
 *
 * SMPI loads a copy of the program for each rank, but all copies share the C library. This file stands in for the
 * functions of that library that have a state, or that would stop the other ranks.
 */
#define _GNU_SOURCE
#include "rank.h"
#include <dlfcn.h>
#include <getopt.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum stage ccopt_rank_stage;
static int rank, ended_with;
static int64_t paused, idle;
static jmp_buf ending;

#define SHARED(name) ((__typeof__(&name))dlsym(dlopen(NULL, RTLD_LAZY), #name))

static int64_t wall_clock(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

void ccopt_rank_pause(void) { paused = wall_clock(); }
void ccopt_rank_resume(void) { idle += wall_clock() - paused; }
int64_t ccopt_virtual_clock(void) { return wall_clock() - idle; }

double MPI_Wtime(void) { return wall_clock() / 1e9; }
double MPI_Wtick(void) { return 1e-9; }
double mpi_wtime_(void) __attribute__((alias("MPI_Wtime")));
double mpi_wtick_(void) __attribute__((alias("MPI_Wtick")));
int MPI_Pcontrol(int level, ...) { return 0; }
void mpi_pcontrol_(void) {}

void ccopt_rank_abort(int status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    fflush(NULL);
    fprintf(stderr, "error: rank %d: ", rank);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    SHARED(exit)(status & 255 ? status : 1);
    abort();
}

/* Runs after the handlers of all ranks, and spares SimGrid taking its simulation apart. */
static void leave(int status, void *unused) {
    fflush(NULL);
    _exit(status);
}

/* The copies are loaded in the order of their ranks, and count themselves in the environment. */
__attribute__((constructor(101))) static void load(void) {
    char text[16];
    const char *last = getenv("CCOPT_RANK");
    if (last) rank = atoi(last) + 1;
    else on_exit(leave, NULL);
    snprintf(text, sizeof text, "%d", rank);
    setenv("CCOPT_RANK", text, 1);
}

void exit(int status) {
    ended_with = status;
    longjmp(ending, 1);
}

/* SimGrid takes some options for its own, so the arguments come in a file, each ended by a zero byte. */
static char **arguments(int *count) {
    char **words = NULL;
    FILE *file = fopen(getenv("CCOPT_ARGUMENTS"), "r");
    for (*count = 0;; ++*count) {
        size_t room = 0;
        words = realloc(words, (*count + 1) * sizeof *words);
        words[*count] = NULL;
        if (getdelim(&words[*count], &room, 0, file) < 0) break;
    }
    words[*count] = NULL;
    fclose(file);
    return words;
}

int main(int, char **, char **);

/* SMPI looks for this name first. */
void user_main_(void) {
    int count;
    char **words = arguments(&count);
    if (!setjmp(ending)) ended_with = main(count, words, environ);
    if (ccopt_rank_stage == INITIALISED) ccopt_rank_abort(ended_with, "it ended with status %d, before MPI_Finalize", ended_with);
    if (ended_with) ((void (*)(int))dlsym(dlopen(NULL, RTLD_LAZY), "smpi_exit"))(ended_with);
}

/* Only rank 0 has the standard input, as under mpirun. */
ssize_t read(int file, void *into, size_t bytes) { return file == 0 && rank > 0 ? 0 : SHARED(read)(file, into, bytes); }

unsigned sleep(unsigned seconds) { return 0; }
int usleep(useconds_t microseconds) { return 0; }

static struct random_data *generator(void) {
    static struct random_data data;
    static int32_t state[32];
    if (!data.state) initstate_r(1, (char *)state, sizeof state, &data);
    return &data;
}

long random(void) {
    int32_t value;
    return random_r(generator(), &value), value;
}

int rand(void) { return random(); }
void srandom(unsigned seed) { srandom_r(seed, generator()); }
void srand(unsigned seed) { srandom(seed); }

static struct drand48_data congruence;
void srand48(long seed) { srand48_r(seed, &congruence); }
#define DRAW(Type, name) \
    Type name(void) { \
        Type value; \
        return name##_r(&congruence, &value), value; \
    }
DRAW(double, drand48)
DRAW(long, lrand48)
DRAW(long, mrand48)

char *strtok(char *text, const char *separators) {
    static char *rest;
    return strtok_r(text, separators, &rest);
}

char *optarg;
int optind = 1, opterr = 1, optopt;

/* An `optind` of 0 has the library forget the rank before. */
#define PARSE(name, ...) \
    static int is_started; \
    *SHARED(optind) = !is_started++ && optind == 1 ? 0 : optind, *SHARED(opterr) = opterr; \
    int option = SHARED(name)(count, words, letters, ##__VA_ARGS__); \
    optind = *SHARED(optind), optarg = *SHARED(optarg), optopt = *SHARED(optopt); \
    return option;
int getopt(int count, char *const *words, const char *letters) { PARSE(getopt) }
int posix_getopt(int count, char *const *words, const char *letters) __asm__("__posix_getopt") __attribute__((alias("getopt")));
int getopt_long(int count, char *const *words, const char *letters, const struct option *all, int *index) { PARSE(getopt_long, all, index) }
int getopt_long_only(int count, char *const *words, const char *letters, const struct option *all, int *index) { PARSE(getopt_long_only, all, index) }
