/* Logs what an MPI program sends. Without CCOPT_TRACE it does nothing.
 *
 * mod.rs appends a wrapper for each call, which passes its arguments to `enter` and `leave`. Those only
 * ask the library questions, through PMPI, so a profiling layer sees just the program's own calls.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <mpi.h>
#include <pthread.h>
#include <search.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* An argument of any type. */
typedef intptr_t word;

/* The file, as trace/file.rs reads it. */
enum { FORMAT = 2 };
enum { START, SEND, RECEIVE, COLLECTIVE, PART, MEMBERS, SETUP, END, PUT, GET, SITE, COMPUTE, FLUSH };
struct record {
    int32_t kind, site, peer, label;
    int64_t amount;
};
enum { ANY = -1, NONE = -2 };
/* The tags of the messages that stand for other calls. */
enum { GROUP_TAG = -2, POST_TAG = -3, COMPLETE_TAG = -4 };

enum role {
    BLOCKS, INITS, FINALIZES, FREES, CANCELS, MESSAGE, PERSISTENT, STARTS, COMPLETES,
    TO_ALL, GATHERS_TO_ALL, FROM_ROOT, TO_ROOT, TO_NEIGHBOURS,
    PUTS, GETS, FETCHES, FENCES, POSTS, OPENS, CLOSES, AWAITS, FLUSHES
};

/* A call, with the positions of its parameters. They count from 1, and 0 is none. */
struct call {
    const char *name;
    enum role role;
    char comm, win, group, dest, source, root, tag, recvtag, buffer, count, counts, type, types, recvcounts, recvtype,
        recvtypes, requests, length, status, flag, outcount, indices;
};

/* What a request does when it starts, or ends. Entries of the trees start with their keys. */
struct request {
    word key[3];
    int is_persistent, is_active, receives, peer, tag;
    int64_t bytes;
    struct members *members;
};

/* Of a communicator or a window. For an intercommunicator, they are the remote ones. */
struct members {
    word key[3];
    int is_current, is_inter, number, me, size, *world;
    /* The groups of a window's epochs of exposure and of access. */
    struct members *epochs[2];
};

struct site {
    word key[3];
    int number;
};

/* A call that is under way. */
struct visit {
    const struct call *call;
    int fortran;
    const word *arguments;
    void *address;
    const char *place, *caller;
    struct request **offered;
};

/* The program's code sets these before a call. Each is "tag<tab>line<tab>file". */
static __thread const char *next_place, *next_caller;
static __thread int depth;
static __thread int64_t resumed, computed;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *path;
static struct record buffer[1024];
static int is_on, buffered, world_rank, communicators, site_count, phase = -1;
/* A tree, behind a cache. */
static struct table {
    void *tree;
    word *recent[64];
} requests, groups, sites;

static void check(int is_well) {
    if (!is_well) {
        fprintf(stderr, "error: cannot write the trace %s: %s\n", path, strerror(errno));
        PMPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void *allocate(size_t count, size_t bytes) {
    void *made = calloc(count + 1, bytes);
    check(made != NULL);
    return made;
}

/* The file stays closed, since all ranks may share one limit on open files. */
static void drain(int flags) {
    int file = open(path, O_WRONLY | O_CREAT | flags, 0666);
    ssize_t bytes = buffered * sizeof *buffer;
    check(file >= 0 && write(file, buffer, bytes) == bytes && close(file) == 0);
    buffered = 0;
}

static void append(struct record record) {
    if (buffered == sizeof buffer / sizeof *buffer) drain(O_APPEND);
    buffer[buffered++] = record;
}

static void note(int kind, int site, int peer, int label, int64_t amount) {
    if (computed >= 1000) append((struct record){COMPUTE, 0, 0, 0, computed}), computed = 0;
    append((struct record){kind, site, peer, label, amount});
}

/* Nanoseconds in which this rank has had a processor. */
int64_t ccopt_virtual_clock(void) __attribute__((weak));
static int64_t now(void) {
    struct timespec time;
    if (ccopt_virtual_clock) return ccopt_virtual_clock();
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static int compare(const void *a, const void *b) { return memcmp(a, b, 3 * sizeof(word)); }

/* The entry with a key. A new one is zero. */
static void *entry(struct table *table, size_t bytes, word a, word b, word c) {
    word key[] = {a, b, c}, **recent = &table->recent[(uint64_t)(a + 3 * b + 5 * c) * UINT64_C(0x9e3779b97f4a7c15) >> 58];
    if (*recent && (*recent)[0] == a && (*recent)[1] == b && (*recent)[2] == c) return *recent;
    void **tree = &table->tree, **found = tfind(key, tree, compare);
    if (!found) check((found = tsearch(memcpy(allocate(0, bytes), key, sizeof key), tree, compare)) != NULL);
    return *recent = *found;
}

#define ARGUMENT(name) (visit->arguments[visit->call->name - 1])
#define ARRAY(name) (visit->call->name ? (int *)ARGUMENT(name) : NULL)
#define NUMBER(name) (!visit->call->name ? 0 : visit->fortran ? *(int *)ARGUMENT(name) : (int)ARGUMENT(name))
#define HANDLE(Kind, Type, name) (visit->fortran ? MPI_##Kind##_f2c(NUMBER(name)) : (MPI_##Type)ARGUMENT(name))
#define ELEMENT(Kind, Type, array, at) (visit->fortran ? MPI_##Kind##_f2c(((int *)(array))[at]) : ((MPI_##Type *)(array))[at])

/* Reads a group, as ranks of the world. */
static void list(struct members *members, MPI_Group group) {
    MPI_Group world;
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_size(group, &members->size);
    int *own = allocate(members->size, sizeof *own);
    for (int member = 0; member < members->size; member++) own[member] = member;
    free(members->world);
    members->world = allocate(members->size, sizeof *own);
    PMPI_Group_translate_ranks(group, members->size, own, world, members->world);
    PMPI_Group_free(&world);
    free(own);
}

static struct members *entry_of(int is_window, word handle) { return entry(&groups, sizeof(struct members), is_window, handle, 0); }

static struct members *members_of(const struct visit *visit) {
    MPI_Comm comm = visit->call->win ? MPI_COMM_NULL : HANDLE(Comm, Comm, comm);
    MPI_Win win = visit->call->win ? HANDLE(Win, Win, win) : MPI_WIN_NULL;
    struct members *members = visit->call->win ? entry_of(1, (word)win) : entry_of(0, (word)comm);
    MPI_Group group;
    if (members->is_current) return members;
    if (visit->call->win) PMPI_Win_get_group(win, &group);
    else {
        PMPI_Comm_test_inter(comm, &members->is_inter);
        PMPI_Comm_rank(comm, &members->me);
        (members->is_inter ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &group);
    }
    list(members, group);
    PMPI_Group_free(&group);
    members->is_current = 1;
    members->number = -1;
    return members;
}

static int in_world(const struct members *members, int peer) {
    return peer == MPI_ANY_SOURCE ? ANY : peer >= 0 && peer < members->size ? members->world[peer] : NONE;
}

/* The number of the call's site. Code that ccopt did not compile has an address for its place. */
static int site_of(const struct visit *visit) {
    word place = visit->place ? (word)visit->place : (word)visit->address;
    struct site *site = entry(&sites, sizeof *site, (word)visit->call, place, (word)visit->caller);
    if (site->number) return site->number;
    char *text, *program;
    Dl_info about;
    struct link_map *object;
    if (visit->place) check(asprintf(&text, "%s\n%s\n%s", visit->call->name, visit->place, visit->caller ? visit->caller : "") > 0);
    else {
        int is_known = dladdr1(visit->address, &about, (void **)&object, RTLD_DL_LINKMAP);
        program = realpath(is_known && *object->l_name ? object->l_name : "/proc/self/exe", NULL);
        unsigned long offset = (word)visit->address - 1 - (is_known ? object->l_addr : 0);
        check(asprintf(&text, "%s\n\t0\t%s+0x%lx\n", visit->call->name, program ? program : "program", offset) > 0);
        free(program);
    }
    note(SITE, site->number = ++site_count, 0, 0, strlen(text));
    for (size_t at = 0, length = strlen(text); at < length; at += sizeof(struct record)) {
        struct record part = {0};
        append(*(struct record *)memcpy(&part, text + at, length - at < sizeof part ? length - at : sizeof part));
    }
    free(text);
    return site->number;
}

static int64_t bytes_of(int count, MPI_Datatype type) {
    MPI_Count size = 0;
    if (count > 0) PMPI_Type_size_x(type, &size);
    return size * count;
}

/* Fortran's MPI_IN_PLACE, under Open MPI and under MPICH. */
extern char mpi_fortran_in_place_ __attribute__((weak));
extern void *MPIR_F_MPI_IN_PLACE __attribute__((weak));

/* What the call sends to a member. In place, an all-to-all sends as much as it receives. */
static int64_t payload(const struct visit *visit, int member) {
    void *in_place = !visit->fortran ? MPI_IN_PLACE : &MPIR_F_MPI_IN_PLACE ? MPIR_F_MPI_IN_PLACE : &mpi_fortran_in_place_;
    struct call call = *visit->call;
    struct visit own = *visit;
    if (call.role == TO_ALL && call.recvcounts && call.buffer && (void *)ARGUMENT(buffer) == in_place)
        call.counts = call.recvcounts, call.type = call.recvtype, call.types = call.recvtypes;
    own.call = &call;
    visit = &own;
    int count = call.counts ? ARRAY(counts)[member] : call.count ? NUMBER(count) : call.type != 0;
    return count <= 0 ? 0 : bytes_of(count, call.types ? ELEMENT(Type, Datatype, ARGUMENT(types), member) : HANDLE(Type, Datatype, type));
}

static void send_to(const struct visit *visit, int peer, int tag, int64_t bytes) {
    if (peer >= 0) note(SEND, site_of(visit), peer, tag, bytes);
}

static void receive_from(int peer, int tag) {
    if (peer != NONE) note(RECEIVE, 0, peer, tag, 0);
}

static int wanted_tag(const struct visit *visit) { return NUMBER(recvtag) == MPI_ANY_TAG ? ANY : NUMBER(recvtag); }

/* A receive has ended. Unless the program ignores its status, that says what a wildcard has matched. */
static void received(const struct visit *visit, int position, const struct members *members, int peer, int tag) {
    void *given = ARRAY(status);
    int is_ignored = visit->fortran ? given == MPI_F_STATUS_IGNORE || given == MPI_F_STATUSES_IGNORE : given == MPI_STATUS_IGNORE;
    if (given && !is_ignored && peer != NONE) {
        const MPI_Status *status = (MPI_Status *)given + position;
        if (peer == ANY) peer = in_world(members, status->MPI_SOURCE);
        if (tag == ANY && status->MPI_TAG >= 0) tag = status->MPI_TAG;
    }
    receive_from(peer, tag);
}

static struct request *request_at(const struct visit *visit, int at) {
    word handle = visit->fortran ? ARRAY(requests)[at] : (word)((MPI_Request *)ARGUMENT(requests))[at];
    return entry(&requests, sizeof(struct request), handle, visit->fortran, 0);
}

static int request_count(const struct visit *visit) { return visit->call->length ? NUMBER(length) : 1; }

/* The sources and the destinations of a communicator's topology. */
static void neighbours(MPI_Comm comm, int counts[2], int *lists[2]) {
    int topology, me, is_weighted;
    PMPI_Topo_test(comm, &topology);
    PMPI_Comm_rank(comm, &me);
    if (topology == MPI_DIST_GRAPH) PMPI_Dist_graph_neighbors_count(comm, &counts[0], &counts[1], &is_weighted);
    else if (topology == MPI_GRAPH) PMPI_Graph_neighbors_count(comm, me, &counts[0]), counts[1] = counts[0];
    else if (topology == MPI_CART) PMPI_Cartdim_get(comm, &counts[0]), counts[1] = counts[0] *= 2;
    for (int way = 0; way < 2; way++) {
        lists[way] = allocate(2 * counts[way], sizeof(int));
        if (topology == MPI_GRAPH) PMPI_Graph_neighbors(comm, me, counts[way], lists[way]);
        for (int at = 0; topology == MPI_CART && at < counts[way]; at += 2) PMPI_Cart_shift(comm, at / 2, 1, &lists[way][at], &lists[way][at + 1]);
    }
    if (topology == MPI_DIST_GRAPH)
        PMPI_Dist_graph_neighbors(comm, counts[0], lists[0], lists[0] + counts[0], counts[1], lists[1], lists[1] + counts[1]);
}

static void to_neighbours(const struct visit *visit) {
    struct members *members = members_of(visit);
    int counts[2] = {0}, *lists[2];
    neighbours(HANDLE(Comm, Comm, comm), counts, lists);
    for (int at = 0; at < counts[1]; at++) send_to(visit, in_world(members, lists[1][at]), GROUP_TAG, payload(visit, at));
    for (int at = 0; at < counts[0]; at++) receive_from(in_world(members, lists[0][at]), GROUP_TAG);
    free(lists[0]);
    free(lists[1]);
}

/* Over an intercommunicator, each rank that gives sends straight to each that gets. */
static void between_groups(const struct visit *visit, const struct members *remote) {
    const struct call *call = visit->call;
    int root = NUMBER(root), is_root = root == MPI_ROOT, gives = is_root == (call->role == FROM_ROOT);
    if (call->root && root == MPI_PROC_NULL) return;
    for (int receives = 0; receives < 2; receives++)
        for (int member = 0; member < remote->size; member++) {
            if (call->root && (receives == gives || (!is_root && member != root))) continue;
            if (receives) receive_from(remote->world[member], GROUP_TAG);
            /* The counts of a reduce-scatter are for the sender's own group. */
            else if (call->counts && !call->recvtype) send_to(visit, remote->world[member], GROUP_TAG, payload(visit, remote->me));
            else send_to(visit, remote->world[member], GROUP_TAG, payload(visit, call->role == GATHERS_TO_ALL ? 0 : member));
        }
}

static void collective(const struct visit *visit) {
    const struct call *call = visit->call;
    struct members *members = members_of(visit);
    int me = members->me, site = site_of(visit);
    if (members->is_inter) return between_groups(visit, members);
    if (members->number < 0) {
        members->number = communicators++;
        for (int first = 0, end = 1; first < members->size; first = end++) {
            while (end < members->size && members->world[end] == members->world[end - 1] + 1) end++;
            note(MEMBERS, 0, members->world[first], members->number, end - first);
        }
    }
    /* The arguments of a gather or a scatter mean something only where they are sent. */
    int sends = !call->root || !call->recvtype || (call->role == FROM_ROOT) == (me == NUMBER(root));
    int varies = call->counts && call->role != GATHERS_TO_ALL;
    for (int member = 0; sends && varies && member < members->size; member++) {
        int64_t bytes = payload(visit, member);
        if (bytes > 0) note(PART, site, member, 0, bytes);
    }
    note(COLLECTIVE, site, NUMBER(root), members->number, sends && !varies ? payload(visit, me) : 0);
}

/* Synchronises with a group of a window: 0 is the one that it is exposed to, and 1 the one that it accesses. */
static void epoch(const struct visit *visit, int which, int sends, int tag) {
    struct members **group = &members_of(visit)->epochs[which];
    if (!*group) *group = allocate(0, sizeof **group);
    if (visit->call->group) list(*group, HANDLE(Group, Group, group));
    for (int member = 0; member < (*group)->size; member++)
        sends ? send_to(visit, (*group)->world[member], tag, 0) : receive_from((*group)->world[member], tag);
}

static void one_sided(const struct visit *visit, int kind) {
    int peer = in_world(members_of(visit), NUMBER(dest));
    if (peer >= 0) note(kind, site_of(visit), peer, 0, payload(visit, 0));
}

static void start(void) {
    const char *directory = getenv("CCOPT_TRACE");
    int size;
    if (!directory || !*directory) return;
    PMPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    /* The program may change its directory. */
    char *absolute = realpath(directory, NULL);
    check(asprintf(&path, "%s/%d.trace", absolute ? absolute : directory, world_rank) > 0);
    free(absolute);
    /* A process may have this code twice, linked and preloaded. */
    if (!ccopt_virtual_clock) unsetenv("CCOPT_TRACE");
    is_on = 1;
    note(START, FORMAT, size, 0, 0);
    drain(O_TRUNC);
}

static void before(struct visit *visit) {
    const struct call *call = visit->call;
    switch (call->role) {
    case FINALIZES:
        note(END, 0, 0, 0, 0);
        drain(O_APPEND);
        is_on = 0;
        break;
    case FREES:
        entry_of(call->win != 0, call->win ? (word)ELEMENT(Win, Win, ARGUMENT(win), 0) : (word)ELEMENT(Comm, Comm, ARGUMENT(comm), 0))->is_current = 0;
        break;
    case CANCELS: request_at(visit, 0)->is_active = 0; break;
    case MESSAGE:
        if (call->dest) send_to(visit, in_world(members_of(visit), NUMBER(dest)), NUMBER(tag), payload(visit, 0));
        break;
    case STARTS:
        for (int at = 0; at < request_count(visit); at++) {
            struct request *request = request_at(visit, at);
            request->is_active = request->is_persistent;
            if (request->is_persistent && !request->receives) send_to(visit, request->peer, request->tag, request->bytes);
        }
        break;
    case COMPLETES:
        /* The call overwrites the handles of those that it ends. */
        visit->offered = allocate(request_count(visit), sizeof *visit->offered);
        for (int at = 0; at < request_count(visit); at++) visit->offered[at] = request_at(visit, at);
        break;
    case TO_ALL: case GATHERS_TO_ALL: case FROM_ROOT: case TO_ROOT: collective(visit); break;
    case TO_NEIGHBOURS: to_neighbours(visit); break;
    case PUTS: one_sided(visit, PUT); break;
    case GETS: one_sided(visit, GET); break;
    case FETCHES: one_sided(visit, PUT), note(FLUSH, 0, 0, 0, 0), one_sided(visit, GET); break;
    case FLUSHES: note(FLUSH, 0, 0, 0, 0); break;
    case FENCES: note(FLUSH, 0, 0, 0, 0), collective(visit); break;
    case POSTS: epoch(visit, 0, 1, POST_TAG); break;
    case OPENS: epoch(visit, 1, 0, POST_TAG); break;
    case CLOSES: note(FLUSH, 0, 0, 0, 0), epoch(visit, 1, 1, COMPLETE_TAG); break;
    default: break;
    }
}

static void after(struct visit *visit) {
    const struct call *call = visit->call;
    if (call->flag && !*ARRAY(flag)) return;
    if (call->role == AWAITS) epoch(visit, 0, 0, COMPLETE_TAG);
    else if (call->role == COMPLETES) {
        const int *indices = ARRAY(indices);
        for (int at = 0; at < (!indices ? request_count(visit) : call->outcount ? *ARRAY(outcount) : 1); at++) {
            int index = indices ? indices[at] - visit->fortran : at;
            struct request *request = index >= 0 && index < request_count(visit) ? visit->offered[index] : NULL;
            if (request && request->is_active && request->receives) received(visit, at, request->members, request->peer, request->tag);
            if (request) request->is_active = 0;
        }
    } else if (call->role == MESSAGE && !call->requests) {
        if (call->source) received(visit, 0, members_of(visit), in_world(members_of(visit), NUMBER(source)), wanted_tag(visit));
    } else if (call->role == MESSAGE || call->role == PERSISTENT) {
        struct request *request = request_at(visit, 0);
        request->members = members_of(visit);
        request->is_persistent = call->role == PERSISTENT;
        request->is_active = !request->is_persistent;
        request->receives = call->source != 0;
        request->peer = in_world(request->members, call->source ? NUMBER(source) : NUMBER(dest));
        request->tag = call->source ? wanted_tag(visit) : NUMBER(tag);
        request->bytes = request->is_persistent ? payload(visit, 0) : 0;
    }
}

/* One call of the library may lead to another, as from Fortran to C. Only the outer one counts. */
/* A virtual rank names this if it fails, or waits for ever. */
extern const char *ccopt_virtual_place __attribute__((weak));

static void enter(struct visit *visit) {
    visit->place = next_place, visit->caller = next_caller;
    next_place = next_caller = NULL;
    if (&ccopt_virtual_place) ccopt_virtual_place = visit->place;
    if (depth++ > 0 || !is_on) return;
    computed += resumed ? now() - resumed : 0;
    pthread_mutex_lock(&lock);
    before(visit);
    pthread_mutex_unlock(&lock);
}

static void leave(struct visit *visit, int error) {
    if (depth == 1 && !error && visit->call->role == INITS) start();
    if (depth == 1 && is_on) {
        pthread_mutex_lock(&lock);
        if (!error) after(visit);
        pthread_mutex_unlock(&lock);
        resumed = now();
    }
    if (&ccopt_virtual_place) ccopt_virtual_place = NULL;
    free(visit->offered);
    depth--;
}

void ccopt_trace_place(const char *place, const char *caller) { next_place = place, next_caller = caller; }

/* Where a network would be set up for a phase. */
void ccopt_trace_setup(int next) {
    if (is_on && next != phase) note(SETUP, next, 0, 0, 0);
    phase = next;
}
