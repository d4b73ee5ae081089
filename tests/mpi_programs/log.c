/* A profiling layer, to be preloaded. It appends each send, start and put to the file that SEND_LOG
 * names, as "source destination bytes" in ranks of the world. Open MPI's Fortran functions call the
 * PMPI ones, so it stands before those too. It shares nothing with ccopt's tracing.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static struct send {
    MPI_Request request;
    int peer, bytes;
} persistent[1024];
static int requests;

static struct send describe(int count, MPI_Datatype type, int peer, MPI_Comm comm) {
    struct send send;
    MPI_Group own, world;
    PMPI_Type_size(type, &send.bytes);
    send.bytes *= count;
    PMPI_Comm_group(comm, &own);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_translate_ranks(own, 1, &peer, world, &send.peer);
    return send;
}

static void note(struct send send) {
    static int file = -1;
    int rank;
    if (file < 0) file = open(getenv("SEND_LOG"), O_WRONLY | O_CREAT | O_APPEND, 0644);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (send.peer != MPI_PROC_NULL) dprintf(file, "%d %d %d\n", rank, send.peer, send.bytes);
}

static void started(int count, MPI_Request *all) {
    for (int at = 0; at < count; at++)
        for (int known = 0; known < requests; known++)
            if (persistent[known].request == all[at]) note(persistent[known]);
}

#define WRAP(Name, parameters, arguments, before, after) \
    int PMPI_##Name parameters { \
        before; \
        int error = ((int(*) parameters)dlsym(RTLD_NEXT, "PMPI_" #Name)) arguments; \
        after; \
        return error; \
    } \
    int MPI_##Name parameters __attribute__((alias("PMPI_" #Name)));
#define SEND const void *data, int count, MPI_Datatype type, int peer, int tag
#define SENT data, count, type, peer, tag
#define NOTE note(describe(count, type, peer, comm))

WRAP(Send, (SEND, MPI_Comm comm), (SENT, comm), NOTE, )
WRAP(Ssend, (SEND, MPI_Comm comm), (SENT, comm), NOTE, )
WRAP(Isend, (SEND, MPI_Comm comm, MPI_Request *request), (SENT, comm, request), NOTE, )
WRAP(Sendrecv, (SEND, void *into, int room, MPI_Datatype as, int from, int with, MPI_Comm comm, MPI_Status *status),
     (SENT, into, room, as, from, with, comm, status), NOTE, )
WRAP(Sendrecv_replace,
     (void *data, int count, MPI_Datatype type, int peer, int tag, int from, int with, MPI_Comm comm, MPI_Status *status),
     (SENT, from, with, comm, status), NOTE, )
WRAP(Send_init, (SEND, MPI_Comm comm, MPI_Request *request), (SENT, comm, request),
     persistent[requests] = describe(count, type, peer, comm), persistent[requests++].request = *request)
WRAP(Put, (const void *data, int count, MPI_Datatype type, int peer, MPI_Aint at, int room, MPI_Datatype as, MPI_Win win),
     (data, count, type, peer, at, room, as, win), note(describe(count, type, peer, MPI_COMM_WORLD)), )
WRAP(Start, (MPI_Request * request), (request), started(1, request), )
WRAP(Startall, (int count, MPI_Request all[]), (count, all), started(count, all), )
