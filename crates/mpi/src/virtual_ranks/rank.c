/* Makes one of SMPI's coroutines seem a process of its own.
 *
 * SMPI loads a copy of the program for each rank, but all copies share the C library. So a rank puts its own standard
 * streams and its working directory in place whenever it goes on, and library.c keeps the rest of that library's state.
 */
#define _GNU_SOURCE
#include "rank.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <getopt.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct rank {
    int number, files[3], directory;
    FILE *streams[3];
    /* The call of MPI that it is in, with the rank that it names or a negative number, and its place for the tracer. */
    const char *call, *place;
    int peer;
    /* SimGrid's number for it. */
    long actor;
    struct rank *next;
};

/* What all ranks share. */
static struct all {
    struct rank *first, *last, *running;
    FILE *streams[3], *no_input;
    int first_directory, directory, has_failed, signal;
} *all;

enum stage ccopt_rank_stage;
const char *ccopt_virtual_place;
static struct rank me;
static int ended_with;
static int64_t paused, idle;
static jmp_buf ending;
static FILE **const STREAMS[] = {&stdin, &stdout, &stderr};

#define SHARED(name) ((__typeof__(&name))dlsym(dlopen(NULL, RTLD_LAZY), #name))

static int64_t wall_clock(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

void ccopt_rank_pause(const char *call, int peer, int may_wait) {
    me.call = call, me.peer = peer, me.place = ccopt_virtual_place;
    for (int at = 0; at < 3; at++) me.streams[at] = *STREAMS[at], *STREAMS[at] = all->streams[at];
    paused = may_wait ? wall_clock() : 0;
}

void ccopt_rank_resume(void) {
    all->running = &me, me.call = NULL;
    for (int at = 0; at < 3; at++) *STREAMS[at] = me.streams[at];
    if (all->directory != me.directory) fchdir(all->directory = me.directory);
    if (paused) idle += wall_clock() - paused;
}

int64_t ccopt_virtual_clock(void) { return wall_clock() - idle; }

double MPI_Wtime(void) { return wall_clock() / 1e9; }
double MPI_Wtick(void) { return 1e-9; }
double mpi_wtime_(void) __attribute__((alias("MPI_Wtime")));
double mpi_wtick_(void) __attribute__((alias("MPI_Wtick")));
int MPI_Pcontrol(int level, ...) { return 0; }
void mpi_pcontrol_(void) {}

/* Names a rank's call. A place is "tag<tab>line<tab>file". */
static void tell_call(const struct rank *rank) {
    const char *line = rank->place ? strchr(rank->place, '\t') + 1 : NULL, *file = line ? strchr(line, '\t') + 1 : NULL;
    fprintf(all->streams[2], " in %s", rank->call);
    if (rank->peer >= 0) fprintf(all->streams[2], " with rank %d", rank->peer);
    if (file) fprintf(all->streams[2], " at %s:%d", basename(file), atoi(line));
}

void ccopt_rank_abort(int status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    fflush(NULL);
    fprintf(all->streams[2], "error: rank %d: ", all->running->number);
    vfprintf(all->streams[2], format, values);
    if (all->running->call) tell_call(all->running);
    fputc('\n', all->streams[2]);
    all->has_failed = 1;
    SHARED(exit)(status & 255 ? status : 1);
    abort();
}

static long actor(void) { return ((long (*)(void))dlsym(dlopen(NULL, RTLD_LAZY), "sg_actor_self_get_pid"))(); }

/* The exit handlers write what the ranks have printed. The alarm ends one that the fault has made hang. */
static void crash(int signal) {
    all->signal = signal;
    alarm(10);
    /* Inside a call, SimGrid may have gone on to another rank. */
    for (struct rank *rank = all->first; rank && all->running->call; rank = rank->next)
        if (rank->actor == actor()) all->running = rank;
    ccopt_rank_abort(1, "it got signal %d (%s)", signal, strsignal(signal));
}

/* Runs after the handlers of all ranks, and spares SimGrid taking its simulation apart. */
static void leave(int status, void *unused) {
    enum { MOST_SHOWN = 8 };
    int waiting = 0;
    fflush(NULL);
    for (struct rank *rank = all->first; rank && !all->has_failed; rank = rank->next)
        if (rank->call && strcmp(rank->call, "MPI_Finalize") && waiting++ < MOST_SHOWN) {
            fprintf(all->streams[2], "error: rank %d waits for ever", rank->number);
            tell_call(rank);
            fputc('\n', all->streams[2]);
        }
    if (waiting > MOST_SHOWN) fprintf(all->streams[2], "error: so do %d more ranks\n", waiting - MOST_SHOWN);
    if (all->signal) raise(all->signal);
    _exit(status);
}

/* The copies are loaded in the order of their ranks, and find what they share through the environment. */
__attribute__((constructor(101))) static void load(void) {
    char text[32];
    const char *address = getenv("CCOPT_RANKS");
    if (address) {
        sscanf(address, "%p", &all);
        me.number = all->last->number + 1;
        all->last = all->last->next = &me;
    } else {
        int here = open(".", O_PATH);
        all = malloc(sizeof *all);
        *all = (struct all){&me, &me, &me, {stdin, stdout, stderr}, fopen("/dev/null", "r"), here, here};
        snprintf(text, sizeof text, "%p", all);
        setenv("CCOPT_RANKS", text, 1);
        on_exit(leave, NULL);
    }
    me.directory = all->first_directory;
    /* Only rank 0 has the standard input, as under mpirun. */
    for (int at = 0; at < 3; at++) me.files[at] = fileno(me.streams[at] = at || !me.number ? all->streams[at] : all->no_input);
    ccopt_rank_resume();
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
void __cxa_finalize(void *);
extern void *__dso_handle;

/* SMPI looks for this name first. */
void user_main_(void) {
    int count;
    char **words = arguments(&count);
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    struct sigaction action = {.sa_handler = crash, .sa_flags = SA_ONSTACK | SA_RESETHAND | SA_NODEFER};
    for (size_t at = 0; !me.number && at < sizeof faults / sizeof *faults; at++) sigaction(faults[at], &action, NULL);
    me.actor = actor();
    ccopt_rank_resume();
    if (!setjmp(ending)) ended_with = main(count, words, environ);
    /* Its exit handlers and destructors may still print, or call MPI. */
    __cxa_finalize(__dso_handle);
    if (ccopt_rank_stage == INITIALISED) ccopt_rank_abort(ended_with, "it ended with status %d, before MPI_Finalize", ended_with);
    ccopt_rank_pause(NULL, -1, 0);
    if (ended_with) ((void (*)(int))dlsym(dlopen(NULL, RTLD_LAZY), "smpi_exit"))(ended_with);
}
