/* Sends random nested datatypes in several ways, and prints a checksum of what each rank then holds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 1 << 18, RANKS = 3 };
static unsigned char from[BYTES], to[BYTES];
static unsigned seed = 1;

static int pick(int range) { return (seed = seed * 1103515245 + 12345) / 65536 % range; }

static MPI_Datatype make(int depth) {
    MPI_Datatype basics[] = {MPI_CHAR, MPI_INT, MPI_DOUBLE}, made;
    if (depth == 0) return basics[pick(3)];
    MPI_Datatype old = make(depth - 1), olds[] = {old, basics[pick(3)]};
    MPI_Aint lb, extent;
    MPI_Type_get_extent(old, &lb, &extent);
    int lengths[] = {1 + pick(2), 1}, places[] = {pick(2), 4}, sizes[] = {3, 4}, starts[] = {1, pick(3)};
    MPI_Aint bytes[] = {8 * pick(2), (lb + 3 * extent + 15) / 8 * 8};
    switch (pick(7)) {
    case 0: MPI_Type_contiguous(1 + pick(3), old, &made); break;
    case 1: MPI_Type_vector(2, lengths[0], 3, old, &made); break;
    case 2: MPI_Type_indexed(2, lengths, places, old, &made); break;
    case 3: MPI_Type_create_subarray(2, sizes, lengths, starts, pick(2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN, old, &made); break;
    case 4: MPI_Type_create_resized(old, lb, extent + 8, &made); break;
    default:
        /* MPIs differ on a structure that mixes set bounds with others. */
        if (depth > 1) olds[1] = old;
        MPI_Type_create_struct(2, lengths, bytes, olds, &made);
    }
    return made;
}

static unsigned held(void) {
    unsigned sum = 0;
    for (int at = 0; at < BYTES; at++) sum = sum * 31 + to[at];
    memset(to, 0, BYTES);
    return sum;
}

int main(int argc, char **argv) {
    int me;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    for (int at = 0; at < BYTES; at++) from[at] = 1 + (at + 17 * me) % 251;
    for (int round = 0; round < 60; round++) {
        MPI_Datatype type = make(1 + round % 2);
        MPI_Aint lb, extent;
        int count = 1 + pick(3), size, next = (me + 1) % RANKS, last = (me + RANKS - 1) % RANKS;
        unsigned sums[6];
        MPI_Type_commit(&type);
        MPI_Type_size(type, &size);
        MPI_Type_get_extent(type, &lb, &extent);
        MPI_Sendrecv(from, count, type, next, 0, to, count, type, last, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE), sums[0] = held();
        MPI_Alltoall(from, count, type, to, count, type, MPI_COMM_WORLD), sums[1] = held();
        MPI_Allgather(from, count, type, to, count, type, MPI_COMM_WORLD), sums[2] = held();
        MPI_Scatter(from, count, type, to, count, type, 1, MPI_COMM_WORLD), sums[3] = held();
        MPI_Bcast(me == 2 ? from : to, count, type, 2, MPI_COMM_WORLD), sums[4] = held();
        memcpy(to, from, BYTES);
        MPI_Sendrecv_replace(to, count, type, next, 0, last, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE), sums[5] = held();
        if (me == 1) printf("%d: %d bytes at %ld in %ld: %x %x %x %x %x %x\n", round, size, (long)lb, (long)extent, sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]);
        MPI_Type_free(&type);
    }
    MPI_Finalize();
}
