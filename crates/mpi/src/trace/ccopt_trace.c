/* Logs what an instrumented MPI program sends. Without CCOPT_TRACE it does nothing.
 *
 * ccopt puts a call of these functions beside each MPI call. They only ask the library questions,
 * through PMPI, so a profiling layer sees just the program's own calls. Handles come as integers:
 * `fortran` says whether they are C's or Fortran's.
 */
#include <errno.h>
#include <mpi.h>
#include <search.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { START, SEND, RECEIVE, COLLECTIVE, PART, MEMBER, SETUP, FLUSH, PUT, GET };

/* As trace/mod.rs reads it. */
struct record {
    int32_t kind, site, peer, communicator;
    int64_t bytes;
};

/* What a communicator's attribute points to. */
struct members {
    int number, size, world[];
};

/* What a request does when it starts, or ends. */
struct request {
    intptr_t handle;
    int is_persistent, is_active, receives, peer;
    int64_t bytes;
};

static FILE *trace;
static int key, communicators, phase = -1;
static void *requests;
/* The requests of the call that is under way. */
static struct request **offered;
static int offers, room;

static void check(int is_well) {
    if (!is_well) {
        fprintf(stderr, "error: cannot write the trace in %s: %s\n", getenv("CCOPT_TRACE"), strerror(errno));
        PMPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void note(int kind, int site, int peer, int communicator, int64_t bytes) {
    struct record record = {kind, site, peer, communicator, bytes};
    check(fwrite(&record, sizeof record, 1, trace) == 1);
}

static int forget(MPI_Comm comm, int keyval, void *members, void *extra) {
    free(members);
    return MPI_SUCCESS;
}

static MPI_Comm communicator(int fortran, intptr_t comm) {
    return fortran ? MPI_Comm_f2c(comm) : (MPI_Comm)comm;
}

static struct members *members_of(MPI_Comm comm) {
    struct members *members;
    int is_known, is_inter, size;
    MPI_Group own, world;
    PMPI_Comm_get_attr(comm, key, &members, &is_known);
    if (is_known) return members;
    PMPI_Comm_test_inter(comm, &is_inter);
    (is_inter ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &own);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_size(own, &size);
    check((members = malloc(sizeof *members + size * sizeof(int))) != NULL);
    members->number = -1;
    members->size = size;
    for (int member = 0; member < size; member++)
        PMPI_Group_translate_ranks(own, 1, &member, world, &members->world[member]);
    PMPI_Group_free(&own);
    PMPI_Group_free(&world);
    PMPI_Comm_set_attr(comm, key, members);
    return members;
}

/* -1 is any rank, and -2 none. */
static int in_world(MPI_Comm comm, int peer) {
    if (peer == MPI_ANY_SOURCE) return -1;
    struct members *members = members_of(comm);
    return peer >= 0 && peer < members->size ? members->world[peer] : -2;
}

static int64_t bytes_of(int fortran, int count, intptr_t type) {
    MPI_Count size = 0;
    if (count > 0) PMPI_Type_size_x(fortran ? MPI_Type_f2c(type) : (MPI_Datatype)type, &size);
    return size * count;
}

static int compare(const void *a, const void *b) {
    intptr_t first = *(const intptr_t *)a, second = *(const intptr_t *)b;
    return (first > second) - (first < second);
}

static struct request *request_at(int fortran, void *handles, int index) {
    intptr_t handle = (intptr_t)(fortran ? MPI_Request_f2c(((MPI_Fint *)handles)[index]) : ((MPI_Request *)handles)[index]);
    struct request **found = tfind(&handle, &requests, compare), *added;
    if (found) return *found;
    check((added = calloc(1, sizeof *added)) != NULL);
    added->handle = handle;
    check(tsearch(added, &requests, compare) != NULL);
    return added;
}

void ccopt_trace_start(void) {
    const char *directory = getenv("CCOPT_TRACE");
    char path[4096];
    int rank, size;
    if (!directory || !*directory) return;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    snprintf(path, sizeof path, "%s/%d.trace", directory, rank);
    check((trace = fopen(path, "wb")) != NULL);
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &key, NULL);
    note(START, 1, size, 0, 0);
    if (phase >= 0) note(SETUP, phase, 0, 0, 0);
}

void ccopt_trace_setup(int next) {
    if (trace && next != phase) note(SETUP, next, 0, 0, 0);
    phase = next;
}

void ccopt_trace_flush(void) {
    if (!trace) return;
    note(FLUSH, 0, 0, 0, 0);
    check(fclose(trace) == 0);
    trace = NULL;
}

void ccopt_trace_send(int fortran, int site, intptr_t comm, int peer, int count, intptr_t type) {
    if (trace && (peer = in_world(communicator(fortran, comm), peer)) >= 0)
        note(SEND, site, peer, 0, bytes_of(fortran, count, type));
}

void ccopt_trace_receive(int fortran, intptr_t comm, int peer) {
    if (trace && (peer = in_world(communicator(fortran, comm), peer)) >= -1) note(RECEIVE, 0, peer, 0, 0);
}

/* After a call that gives a request. */
void ccopt_trace_request(int fortran, void *handle, int is_persistent, int receives, intptr_t comm, int peer, int count,
                         intptr_t type) {
    if (!trace) return;
    struct request *request = request_at(fortran, handle, 0);
    request->is_persistent = is_persistent;
    request->is_active = !is_persistent;
    request->receives = receives;
    request->peer = is_persistent || receives ? in_world(communicator(fortran, comm), peer) : -2;
    request->bytes = is_persistent ? bytes_of(fortran, count, type) : 0;
}

void ccopt_trace_starts(int fortran, int site, int count, void *handles) {
    for (int index = 0; trace && index < count; index++) {
        struct request *request = request_at(fortran, handles, index);
        request->is_active = request->is_persistent;
        if (request->is_persistent && !request->receives && request->peer >= 0)
            note(SEND, site, request->peer, 0, request->bytes);
    }
}

static void end(struct request *request) {
    if (request->is_active && request->receives && request->peer >= -1) note(RECEIVE, 0, request->peer, 0, 0);
    request->is_active = 0;
}

void ccopt_trace_waits(int fortran, int count, void *handles) {
    for (int index = 0; trace && index < count; index++) end(request_at(fortran, handles, index));
}

/* Before a call that may end some requests, and so overwrite their handles. */
void ccopt_trace_offers(int fortran, int count, void *handles) {
    if (!trace) return;
    if (count > room) check((offered = realloc(offered, (room = count) * sizeof *offered)) != NULL);
    for (offers = 0; offers < count; offers++) offered[offers] = request_at(fortran, handles, offers);
}

/* After it. Each pointer is null if the call has no such result. Without `indices`, all requests have ended. */
void ccopt_trace_ends(int fortran, const int *flag, const int *count, const int *indices) {
    if (!trace || (flag && !*flag)) return;
    for (int at = 0; at < (!indices ? offers : count ? *count : 1); at++) {
        int index = indices ? indices[at] - fortran : at;
        if (index >= 0 && index < offers) end(offered[index]);
    }
}

/* A one-sided call, whose bytes go to `target` or, if it `gets`, come from there. */
void ccopt_trace_access(int fortran, int site, intptr_t window, int target, int count, intptr_t type, int gets) {
    MPI_Group own, world;
    int size, peer = -1;
    if (!trace) return;
    PMPI_Win_get_group(fortran ? MPI_Win_f2c(window) : (MPI_Win)window, &own);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_size(own, &size);
    if (target >= 0 && target < size) PMPI_Group_translate_ranks(own, 1, &target, world, &peer);
    PMPI_Group_free(&own);
    PMPI_Group_free(&world);
    if (peer >= 0) note(gets ? GET : PUT, site, peer, 0, bytes_of(fortran, count, type));
}

/* Fortran's MPI_IN_PLACE, under Open MPI and under MPICH. */
extern char mpi_fortran_in_place_ __attribute__((weak));
extern void *MPIR_F_MPI_IN_PLACE __attribute__((weak));

/* Gives `otherwise` if a send buffer is MPI_IN_PLACE. */
intptr_t ccopt_trace_unless_in_place(int fortran, void *buffer, intptr_t usual, intptr_t otherwise) {
    void *in_place = !fortran ? MPI_IN_PLACE : &MPIR_F_MPI_IN_PLACE ? MPIR_F_MPI_IN_PLACE : &mpi_fortran_in_place_;
    return buffer == in_place ? otherwise : usual;
}

/* Whether a collective has one count, its own of `counts`, each of them, or one for its neighbours. */
enum { PLAIN, OWN, EACH, NEIGHBOURS };

/* `sends_as_root` is 1 if only the root sends, 0 if only the others do, and else -1. */
void ccopt_trace_collective(int fortran, int site, int form, intptr_t handle, int root, int count, const int *counts,
                            intptr_t type, int sends_as_root) {
    if (!trace) return;
    MPI_Comm comm = communicator(fortran, handle);
    struct members *members = members_of(comm);
    int me, dimensions = 0, topology, peers[2], is_inter;
    PMPI_Comm_test_inter(comm, &is_inter);
    if (is_inter) return;
    PMPI_Comm_rank(comm, &me);
    if (form == NEIGHBOURS) {
        PMPI_Topo_test(comm, &topology);
        if (topology == MPI_CART) PMPI_Cartdim_get(comm, &dimensions);
        for (int step = 0; step < 4 * dimensions; step++) {
            PMPI_Cart_shift(comm, step / 2 % dimensions, 1, &peers[0], &peers[1]);
            if (step < 2 * dimensions) ccopt_trace_send(fortran, site, handle, peers[step % 2], count, type);
            else ccopt_trace_receive(fortran, handle, peers[step % 2]);
        }
        return;
    }
    if (members->number < 0) {
        members->number = communicators++;
        for (int member = 0; member < members->size; member++) note(MEMBER, 0, members->world[member], members->number, 0);
    }
    int sends = sends_as_root < 0 || sends_as_root == (me == root);
    if (form == OWN) count = counts[me];
    for (int member = 0; form == EACH && sends && member < members->size; member++)
        note(PART, site, member, 0, bytes_of(fortran, counts[member], type));
    note(COLLECTIVE, site, root, members->number, sends && form != EACH ? bytes_of(fortran, count, type) : 0);
}
